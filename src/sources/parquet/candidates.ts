// Finds the rows of a row group that may pass a scan's tests, by Bloom filters, page indexes and dictionaries.
import { scratch, withScratch } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import type { ColumnStatistics } from '../../columnar/statistics.js';
import { vectorOf } from '../../columnar/values.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { intersection, NO_ROWS, type RowSet, RowSetBuilder, rowRange, sizeOf } from '../../core/row-set.js';
import { type DataType, isText, sameType } from '../../core/types.js';
import type { RowTest } from '../format.js';
import { mayContainAny, soughtBytesOf } from './bloom-filter.js';
import { readIndexedPages } from './page-index.js';
import type { RowGroupReader } from './row-group.js';
import type { Leaf } from './schema.js';
import { statisticsReaderOf } from './statistics.js';

/** With fewer rows than this for each entry, testing a dictionary costs too much beside testing the rows. */
const MIN_ROWS_PER_ENTRY = 8;

/** A column that is not nested. `type` is the file's, and `wanted` the table's. */
type FlatColumn = Readonly<{ ordinal: number; leaf: Leaf; type: DataType; wanted: DataType }>;

function flatColumnOf({ columns, request }: RowGroupReader, ordinal: number): FlatColumn | undefined {
  const column = columns.get(ordinal);
  if (column?.shape.kind !== 'leaf') return undefined;
  return { ordinal, leaf: column.shape, type: column.type, wanted: request.schema[ordinal].type };
}

async function passesBloomFilter(test: RowTest, column: FlatColumn, group: RowGroupReader): Promise<boolean> {
  const chunk = group.chunks[column.leaf.chunkIndex];
  const sought = chunk.bloomFilterOffset && soughtBytesOf(test, column.leaf.element, column.type, column.wanted);
  return !sought || mayContainAny(group.request.split.file, chunk, sought);
}

/** Undefined if the column has no page index. */
async function rowsByPageIndex(test: RowTest, column: FlatColumn, group: RowGroupReader): Promise<RowSet | undefined> {
  const { file, rowCount } = group.request.split;
  const chunk = group.chunks[column.leaf.chunkIndex];
  if (!chunk.offsetIndex || !chunk.columnIndex || test.texts) return undefined;
  const read = statisticsReaderOf(column.leaf, column.type, column.wanted);
  const byOrdinal: ColumnStatistics[] = [];
  const rows = new RowSetBuilder();
  for (const { firstRow, endRow, statistics } of await readIndexedPages(file, chunk, rowCount)) {
    byOrdinal[column.ordinal] = read(statistics, endRow - firstRow);
    if (test.mayHold(byOrdinal)) rows.add(firstRow, endRow);
  }
  return rows.build();
}

/** If neither an entry nor NULL passes, no row does before the first page that is stored without the dictionary. */
async function firstRowByDictionary(
  test: RowTest,
  { leaf, type, wanted }: FlatColumn,
  group: RowGroupReader,
): Promise<number> {
  // A test of a range seldom fails for all entries where it holds within their bounds.
  if (!sameType(type, wanted) || !(test.values || isText(type)) || test.texts) return 0;
  const reader = group.readerOf(leaf);
  const entries = await reader.dictionary();
  if (!entries || entries.length * MIN_ROWS_PER_ENTRY > group.request.split.rowCount) return 0;
  const hasMatch = withScratch(() => {
    const all = concatFlat([entries, vectorOf([null], type)], scratch);
    return test.select({ rowCount: all.length, columns: [all] })?.length !== 0;
  });
  return hasMatch ? 0 : reader.skipCodedPages();
}

export async function candidateRows(group: RowGroupReader): Promise<RowSet> {
  const { tests = [], split } = group.request;
  const ofOneColumn = tests.flatMap((test) => {
    const column = test.ordinals.length === 1 && flatColumnOf(group, test.ordinals[0]);
    return column ? [{ test, column }] : [];
  });
  for (const { test, column } of ofOneColumn) if (!(await passesBloomFilter(test, column, group))) return NO_ROWS;
  let rows = rowRange(0, split.rowCount);
  const byPageIndex = await mapOverlapping(ofOneColumn, ({ test, column }) => rowsByPageIndex(test, column, group));
  for (const passing of byPageIndex) rows = intersection(rows, passing ?? rows);
  for (const { test, column } of ofOneColumn) {
    if (sizeOf(rows) === 0) break;
    const firstRow = await group.withRoom(() => firstRowByDictionary(test, column, group));
    rows = intersection(rows, rowRange(firstRow, split.rowCount));
  }
  return rows;
}
