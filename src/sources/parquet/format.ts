// Parquet files: a split is a row group.
import type { Vector } from '../../columnar/vector.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { type DataType, field } from '../../core/types.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import type { FileFormat } from '../format.js';
import { oncePerVersion } from '../per-file.js';
import { conform, matchColumns, mergingSchemas, nullVector } from '../schema-merge.js';
import { assemble } from './assemble.js';
import { type Chunk, readFooter } from './footer.js';
import { decodeChunk, type LeafData } from './pages.js';
import { columnsOf, leavesOf, type StoredColumn } from './schema.js';
import { statisticsOf } from './statistics.js';

/** `columns` follow the table's schema, with a gap for each that the file lacks. */
type Location = Readonly<{ columns: readonly (StoredColumn | undefined)[]; chunks: readonly Chunk[] }>;

const MAX_REMEMBERED_FOOTERS = 64;

const footerOf = oncePerVersion(readFooter, MAX_REMEMBERED_FOOTERS);
const schemaOf = oncePerVersion(async (file) =>
  columnsOf(await footerOf(file)).map(({ name, type }) => field(name, type)),
);

async function readColumn(
  file: FileVersion,
  chunks: readonly Chunk[],
  { shape, type }: StoredColumn,
  wanted: DataType,
): Promise<Vector> {
  const leaves = new Map<number, LeafData>();
  for (const leaf of leavesOf(shape)) {
    const chunk = chunks[leaf.chunkIndex];
    leaves.set(leaf.chunkIndex, decodeChunk(await readRange(file, chunk.offset, chunk.byteCount), chunk, leaf));
  }
  return conform(assemble(shape, leaves), type, wanted);
}

export const format: FileFormat = {
  usesTimeZone: false,

  inferSchema: mergingSchemas((file) => schemaOf(file)),

  async splitsOf(file, schema) {
    const footer = await footerOf(file);
    const stored = columnsOf(footer);
    const columns = matchColumns(file, stored, schema).map((at): StoredColumn | undefined => stored[at]);
    const groups = footer.rowGroups.filter(({ rowCount }) => rowCount > 0);
    const statistics = columns.map((column, i) => statisticsOf(groups, column, schema[i].type));
    return groups.map(({ rowCount, chunks }, i) => ({
      rowCount,
      location: { columns, chunks } satisfies Location,
      statistics: statistics.map((byGroup) => byGroup[i]),
    }));
  },

  async *read({ split: { file, location, rowCount }, schema, ordinals }) {
    const { columns: stored, chunks } = location as Location;
    const columns = await mapOverlapping(ordinals, async (ordinal) => {
      const [column, { type }] = [stored[ordinal], schema[ordinal]];
      return column ? readColumn(file, chunks, column, type) : nullVector(type, rowCount);
    });
    if (columns.some(({ length }) => length !== rowCount)) throw new Error('its columns differ in length');
    yield { rowCount, columns };
  },

  loadWriter: async () => (await import('./writer.js')).writer,
};
