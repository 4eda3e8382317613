// JSON files: a split is a range of whole lines, or all of a file whose records span lines.
import type { FileFormat } from '../format.js';
import { estimateRows } from '../text/source.js';
import { inferSchema, survey } from './infer.js';
import { type Location, layoutOf, rangesOf } from './records.js';
import { read } from './rows.js';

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
