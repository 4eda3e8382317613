// JSON files: a split is a range of whole lines, or all of a file whose records span lines.
import { batchOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import type { Value } from '../../core/values.js';
import type { FileFormat, ReadRequest } from '../format.js';
import { checksFor, malformedRecord } from '../text/malformed.js';
import { estimateRows } from '../text/source.js';
import { inferSchema, survey } from './infer.js';
import { type Location, layoutOf, rangesOf, recordsOf } from './records.js';
import { jsonReader, memberFinder } from './values.js';

async function* read(request: ReadRequest): AsyncIterable<Batch> {
  const { split, schema, ordinals, options } = request;
  const { layout, range } = split.location as Location;
  const { mode, corrupt, checked } = checksFor(request);
  const problems: Readonly<{ column: string; reason: string }>[] = [];
  const columns = checked.map((ordinal) => ({
    ordinal,
    find: memberFinder(schema[ordinal], schema),
    convert: jsonReader(schema[ordinal].type, options, (reason) =>
      problems.push({ column: schema[ordinal].name, reason }),
    ),
  }));
  const values: Value[] = schema.map(() => null);
  for await (const records of recordsOf(layout, range, options)) {
    const rows: Value[][] = [];
    for (const { text, offset, members } of records) {
      for (const { ordinal, find, convert } of columns) values[ordinal] = members ? convert(find(members)) : null;
      if (problems.length > 0 && mode === 'FAILFAST')
        throw await malformedRecord(layout.source, { offset, ...problems[0] });
      const isMalformed = problems.splice(0).length > 0 || !members;
      if (isMalformed && corrupt >= 0) values[corrupt] = text;
      if (!isMalformed || mode === 'PERMISSIVE') rows.push(ordinals.map((ordinal) => values[ordinal]));
    }
    yield batchOf(
      rows,
      ordinals.map((ordinal) => schema[ordinal].type),
    );
  }
}

export const format: FileFormat = {
  usesTimeZone: true,
  inferSchema,
  survey,
  read,

  async splitsOf(file, _schema, options) {
    const layout = await layoutOf(file, options);
    const { source } = layout;
    const ranges = await rangesOf(file, layout);
    return ranges.map((range) => ({
      rowCount: estimateRows(source, range, layout.bytesPerRow),
      location: { layout, range } satisfies Location,
    }));
  },

  loadWriter: async () => (await import('./writer.js')).writer,
};
