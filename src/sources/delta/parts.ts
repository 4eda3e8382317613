// Opens a split of a Delta table: finds the row groups in its range of the file, the names that the file has for the
// columns, and the rows that are not deleted.

import type { RowSet } from '../../core/row-set.js';
import { difference, NO_ROWS, positionsIn, rowRange, sizeOf } from '../../core/row-set.js';
import type { DataType } from '../../core/types.js';
import { field, VOID } from '../../core/types.js';
import type { ColumnOrigin, FileVersion, Split } from '../../logical/table.js';
import type { Footer, RowGroup } from '../parquet/footer.js';
import { footerOf, rowGroupsOf } from '../parquet/format.js';
import type { SplitRequest } from '../read-split.js';
import type { MappedField } from './column-mapping.js';
import { namesByIdIn, renamedFields } from './column-mapping.js';
import { deletedRowsOf } from './deletion-vectors.js';
import { requireFile } from './log-folder.js';
import type { DeltaSplit } from './table.js';

/** A row group belongs to the range in which its middle lies. */
function rangeOf({ chunks }: RowGroup, file: FileVersion, rangeCount: number): number {
  const first = chunks.reduce((least, { offset }) => Math.min(least, offset), file.byteCount);
  const byteCount = chunks.reduce((sum, chunk) => sum + chunk.byteCount, 0);
  return Math.min(rangeCount - 1, Math.floor(((first + byteCount / 2) / file.byteCount) * rangeCount));
}

/** The positions, within a row group, of its rows that are not deleted. */
function selectionOf(deleted: RowSet, firstRow: number, rowCount: number): Split['selection'] {
  const all = rowRange(firstRow, firstRow + rowCount);
  const live = difference(all, deleted);
  return sizeOf(live) === rowCount ? undefined : { positions: positionsIn(all, live), storedRowCount: rowCount };
}

/** The request with the file's names for the columns. Vectors have no names, so the rows come out the same. */
function inNamesOf(footer: Footer, request: SplitRequest): Pick<SplitRequest, 'schema' | 'neededTypes'> {
  const { columns, mapsById } = (request.split.location as DeltaSplit).layout;
  const nameOf = mapsById
    ? namesByIdIn(footer, request.split.file.path)
    : ({ physicalName }: MappedField) => physicalName;
  const renamed = (type: DataType, ordinal: number) =>
    columns[ordinal] ? renamedFields(type, columns[ordinal].type, nameOf) : type;
  return {
    schema: request.schema.map((column, i) =>
      columns[i] ? field(nameOf(columns[i]), renamed(column.type, i)) : column,
    ),
    neededTypes: new Map([...(request.neededTypes ?? [])].map(([ordinal, type]) => [ordinal, renamed(type, ordinal)])),
  };
}

/** The requests for Parquet's reader that give the rows of the split. */
export async function parquetRequestsOf(request: SplitRequest): Promise<SplitRequest[]> {
  const { split, tests = [] } = request;
  const { layout, partitionValues, rangeCount, deletionVector, vectorPath } = split.location as DeltaSplit;
  const file = await requireFile(split.file.path, split.file);
  const footer = await footerOf(file);
  const groups = footer.rowGroups.filter(({ rowCount }) => rowCount > 0);
  const isInRange = (group: RowGroup) => rangeOf(group, file, rangeCount) === split.index;
  if (!groups.some(isInRange)) return [];

  const { schema, neededTypes } = inNamesOf(footer, request);
  const mapping = layout.columns.map((_, i): ColumnOrigin => {
    const value = partitionValues[i];
    return value === undefined ? { kind: 'stored', name: schema[i].name } : { kind: 'constant', value };
  });
  const isRead = (ordinal: number) => mapping[ordinal]?.kind === 'stored' && request.ordinals.includes(ordinal);
  // No file has a column without a name, so nothing is looked up for those that are not read.
  const wanted = mapping.map((_, i) => (isRead(i) ? schema[i] : field('', VOID)));
  const parts = await rowGroupsOf(file, footer, wanted);
  const storedRowCount = groups.reduce((sum, { rowCount }) => sum + rowCount, 0);
  const deleted = deletionVector ? await deletedRowsOf(deletionVector, vectorPath, file, storedRowCount) : NO_ROWS;

  const requests: SplitRequest[] = [];
  let endRow = 0;
  for (const [index, part] of parts.entries()) {
    endRow += part.rowCount;
    const statistics = schema.map((_, i) => (isRead(i) ? part.statistics?.[i] : split.statistics?.[i]));
    if (!isInRange(groups[index]) || !tests.every((test) => test.mayHold(statistics))) continue;
    const selection = selectionOf(deleted, endRow - part.rowCount, part.rowCount);
    const rowCount = selection ? sizeOf(selection.positions) : part.rowCount;
    const own: Split = { ...split, location: part.location, file, index, rowCount, statistics, selection, mapping };
    if (rowCount > 0) requests.push({ ...request, format: 'parquet', schema, neededTypes, split: own });
  }
  return requests;
}
