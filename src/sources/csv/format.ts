// CSV files: a split is a range of whole records.
import { arena } from '../../columnar/allocator.js';
import { gatherBatch } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import { NONE } from '../../core/csv-records.js';
import { SqlError } from '../../core/errors.js';
import { type Field, isNested, STRING, typeSql } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import type { FileFormat, ReadRequest } from '../format.js';
import { flagOption } from '../options.js';
import { indexOfName, namesOf, nullVector } from '../schema-merge.js';
import { checksFor, corruptColumnOf, malformedRecord } from '../text/malformed.js';
import { type ByteRange, estimateRows } from '../text/source.js';
import { notValid } from '../text/value-parsers.js';
import { ColumnReader } from './columns.js';
import { inferredSpellings, inferSchema, mergesByPosition } from './infer.js';
import { type Layout, layoutOf } from './layout.js';
import { namedCount, type Rows, rangesOf, rowsOf } from './rows.js';
import { survey } from './survey.js';

/** `positions` give each column of the table its field, or NONE. `names` are those of a row's fields. */
type Location = Readonly<{ layout: Layout; range: ByteRange; positions: readonly number[]; names: readonly string[] }>;

/** Columns are matched by name, unless a declared schema plainly renames the header's. */
function matchFields(
  layout: Layout,
  schema: readonly Field[],
  options: Options,
): Pick<Location, 'positions' | 'names'> {
  const declared = namesOf(schema).filter((name) => name !== corruptColumnOf(options));
  const byName = declared.map((name) => indexOfName(layout.names, name));
  const matchCount = byName.filter((position) => position !== NONE).length;
  const areAlike = matchCount > 0 && matchCount >= Math.min(declared.length, namedCount(layout));
  const hasMoved = byName.some((position, i) => position !== NONE && position !== i);
  const isInferred = options.spellings !== undefined && !mergesByPosition(options);
  const usesNames = isInferred || (layout.hasHeader && !flagOption(options, 'enforceSchema') && (areAlike || hasMoved));
  const names = usesNames ? layout.names : declared;
  return { names, positions: schema.map(({ name }) => (declared.includes(name) ? indexOfName(names, name) : NONE)) };
}

async function* read(request: ReadRequest): AsyncIterable<Batch> {
  const { split, schema, ordinals, options } = request;
  const { layout, range, positions, names } = split.location as Location;
  const { mode, corrupt, checked } = checksFor(request);
  const spellings = inferredSpellings(options);
  const readers = checked
    .filter((ordinal) => positions[ordinal] !== NONE)
    .map((ordinal) => {
      const { name, type } = schema[ordinal];
      return {
        ordinal,
        name,
        reader: new ColumnReader(type, positions[ordinal], options, spellings.get(name), request.expiry),
      };
    });
  const invalidValue = ({ records, rows }: Rows, row: number, { name, reader }: (typeof readers)[number]) => {
    const field = records.firstFields[rows[row]] + reader.position;
    const reason = notValid(records.textOf(field), reader.type);
    return malformedRecord(layout.source, { offset: records.offset + records.starts[field], column: name, reason });
  };
  for await (const window of rowsOf({ layout, range, options, names, columnCount: checked.length })) {
    const { records, rows, malformed } = window;
    const vectors = new Map<number, Vector>();
    for (const column of readers) {
      const invalid: number[] = [];
      vectors.set(column.ordinal, column.reader.read(window, invalid));
      if (invalid.length > 0 && mode === 'FAILFAST') throw await invalidValue(window, invalid[0], column);
      for (const row of invalid) malformed.add(rows[row]);
    }
    if (ordinals.includes(corrupt))
      vectors.set(
        corrupt,
        vectorOf(
          Array.from(rows, (record) => (malformed.has(record) ? records.rawTextOf(record) : null)),
          STRING,
        ),
      );
    const columns = ordinals.map((ordinal) => vectors.get(ordinal) ?? nullVector(schema[ordinal].type, rows.length));
    const batch = { rowCount: rows.length, columns };
    yield mode === 'DROPMALFORMED' && malformed.size > 0
      ? gatherBatch(
          batch,
          rows.map((_, row) => row).filter((row) => !malformed.has(rows[row])),
          arena,
        )
      : batch;
  }
}

export const format: FileFormat = {
  usesTimeZone: true,
  inferSchema,
  survey,
  read,

  async splitsOf(file, schema, options) {
    const nested = schema.find(({ type }) => isNested(type));
    if (nested)
      throw new SqlError(
        'UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE',
        `CSV cannot hold \`${nested.name}\`, which is ${typeSql(nested.type)}.`,
      );
    const layout = await layoutOf(file, options);
    const fields = matchFields(layout, schema, options);
    const ranges = await rangesOf(file, layout);
    return ranges.map((range) => ({
      rowCount: estimateRows(layout.source, range, layout.bytesPerRow),
      location: { layout, range, ...fields } satisfies Location,
    }));
  },

  loadWriter: async () => (await import('./writer.js')).writer,
};
