// Parquet files: a split is a row group.
import type { Vector } from '../../columnar/vector.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { type DataType, type Field, field, VOID } from '../../core/types.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import type { FileFormat } from '../format.js';
import { oncePerVersion } from '../per-file.js';
import {
  canRead,
  conform,
  type FileColumn,
  mergingSchemas,
  nullVector,
  positionsOf,
  typeMismatch,
} from '../schema-merge.js';
import { assemble } from './assemble.js';
import { type Chunk, type Footer, readFooter } from './footer.js';
import { decodeChunk, type LeafData } from './pages.js';
import { columnsOf, leavesOf, type StoredColumn } from './schema.js';
import { isAllNull, statisticsOf } from './statistics.js';

/** `columns` follow the table's schema, with a gap for each that the file lacks. */
type Location = Readonly<{ columns: readonly (StoredColumn | undefined)[]; chunks: readonly Chunk[] }>;

const MAX_REMEMBERED_FOOTERS = 64;

const footerOf = oncePerVersion(readFooter, MAX_REMEMBERED_FOOTERS);
const schemaOf = oncePerVersion(async (file): Promise<FileColumn[]> => {
  const footer = await footerOf(file);
  const columns = columnsOf(footer);
  // As in Spark, a column that is marked as always NULL has the type of the integers that would store it.
  const unmarked = footer.elements.map((element) =>
    element.annotation === 'NULL' ? { ...element, annotation: undefined } : element,
  );
  const stored = footer.elements.some(({ annotation }) => annotation === 'NULL')
    ? columnsOf({ ...footer, elements: unmarked })
    : undefined;
  return columns.map((column, i) =>
    isAllNull(footer.rowGroups, column)
      ? { ...field(column.name, VOID), storedType: (stored ?? columns)[i].type }
      : { ...field(column.name, column.type), storedType: stored?.[i].type },
  );
});

/** For each column of the table, the file's column to read. It is undefined where that would give only NULLs. */
function matchedColumns(file: FileVersion, footer: Footer, schema: readonly Field[]): (StoredColumn | undefined)[] {
  const stored = columnsOf(footer);
  const hasDurations = footer.elements.some(({ durationUnit }) => durationUnit);
  // A table that declares a duration as a number, as it must in Spark, gets the stored integers.
  const elements = footer.elements.map(({ durationUnit: _, ...element }) => element);
  const asIntegers = hasDurations ? columnsOf({ ...footer, elements }) : stored;
  const positions = positionsOf(file, stored, schema);
  return schema.map((wanted, i) => {
    const at = positions[i];
    if (at < 0) return undefined;
    const readable = [stored[at], asIntegers[at]].find(({ type }) => canRead(type, wanted.type));
    if (readable || isAllNull(footer.rowGroups, stored[at])) return readable;
    throw typeMismatch(file, stored[at].type, wanted);
  });
}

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
    const columns = matchedColumns(file, footer, schema);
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
      const column = stored[ordinal];
      const { type } = schema[ordinal];
      return column ? readColumn(file, chunks, column, type) : nullVector(type, rowCount);
    });
    if (columns.some(({ length }) => length !== rowCount)) throw new Error('its columns differ in length');
    yield { rowCount, columns };
  },

  loadWriter: async () => (await import('./writer.js')).writer,
};
