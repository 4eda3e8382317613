// How the columns of a managed table lie in its files. A column keeps its id and its stored name for life, so renaming,
// dropping or widening it rewrites no file.

import { randomBytes } from 'node:crypto';
import { batchOf, readerOf } from '../columnar/values.js';
import { type Batch, baseOf, indexedVector, type Vector } from '../columnar/vector.js';
import type { TableColumn } from '../core/declared-types.js';
import { type DataType, type Field, field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Options } from '../logical/syntax.js';
import type { TableLayout } from '../logical/table.js';
import { partitionFolder } from '../sources/partitions.js';
import { conform } from '../sources/schema-merge.js';
import type { DataFile, Partition } from './contents.js';
import { decodeRows, encodeRows, type JsonValue } from './tail-rows.js';

/** `initial` is its value in the rows that were there when it was added, if that is not NULL. */
export type ColumnStorage = Readonly<{ id: number; name: string; initial?: JsonValue }>;

/** `columns` follow the table's, without its partition columns. Ids ascend, and none is used twice. */
export type TableStorage = Readonly<{ columns: readonly ColumnStorage[]; lastId: number }>;

/** What this folder needs of a table's definition. */
export type ManagedTable = Readonly<{
  id: string;
  format: string;
  options: Options;
  columns?: readonly TableColumn[];
  partitionedBy?: readonly string[];
  /** Absent until the columns first change. Until then the files have them under their own names. */
  storage?: TableStorage;
}>;

export type StoredColumn = Field & ColumnStorage;

export const dataColumnsOf = ({ columns = [], partitionedBy = [] }: ManagedTable) =>
  columns.slice(0, columns.length - partitionedBy.length);

export const partitionFieldsOf = ({ columns = [], partitionedBy = [] }: ManagedTable) =>
  columns.slice(columns.length - partitionedBy.length);

export const layoutOf = ({ columns = [], partitionedBy = [] }: ManagedTable): TableLayout => ({
  schema: columns,
  partitionColumnCount: partitionedBy.length,
});

export const storedTypesOf = (table: ManagedTable): DataType[] => dataColumnsOf(table).map(({ type }) => type);

export function storageOf(table: ManagedTable): TableStorage {
  if (table.storage) return table.storage;
  const columns = dataColumnsOf(table).map(({ name }, i) => ({ id: i + 1, name }));
  return { columns, lastId: columns.length };
}

/** The columns under the names that the files have for them. */
export function storedColumnsOf(table: ManagedTable): StoredColumn[] {
  const types = storedTypesOf(table);
  return storageOf(table).columns.map((column, i) => ({ ...field(column.name, types[i]), ...column }));
}

/** Equal for two definitions of a table that store their rows alike. */
export const storageKeyOf = (table: ManagedTable) => JSON.stringify(storedColumnsOf(table));

/** Describes a file that is written with the table's present columns. */
export function dataFileOf(name: string, table: ManagedTable): DataFile {
  const { columns, lastId } = storageOf(table);
  return { name, lastColumnId: lastId, columnCount: columns.length };
}

export const holdsDroppedColumn = (file: DataFile, table: ManagedTable) =>
  storageOf(table).columns.filter(({ id }) => id <= file.lastColumnId).length < file.columnCount;

const jsonOf = (single: Vector, type: DataType) => encodeRows({ rowCount: 1, columns: [single] }, [type])[0][0];
const initialVectorOf = ({ initial = null, type }: StoredColumn) => decodeRows([[initial]], [type]).columns[0];

export const initialValueOf = (column: StoredColumn): Value => readerOf(initialVectorOf(column), column.type)(0);

/** Its stored name is new, so it shows nothing of a dropped column that had its name. */
export function withAddedColumn({ columns, lastId }: TableStorage, { name, type }: Field, value: Value): TableStorage {
  const id = lastId + 1;
  const initial = value === null ? undefined : jsonOf(batchOf([[value]], [type]).columns[0], type);
  return { columns: [...columns, { id, name: `${name}_${randomBytes(6).toString('hex')}`, initial }], lastId: id };
}

export function widenedStorage(column: ColumnStorage, from: DataType, to: DataType): ColumnStorage {
  if (column.initial === undefined) return column;
  const [single] = decodeRows([[column.initial]], [from]).columns;
  return { ...column, initial: jsonOf(conform(single, from, to), to) };
}

/** Gives rows that have the columns of `before` those of `after`. */
export function reshaped({ rowCount, columns }: Batch, before: ManagedTable, after: ManagedTable): Batch {
  const old = storedColumnsOf(before);
  const vectorFor = (column: StoredColumn) => {
    const place = old.findIndex(({ id }) => id === column.id);
    if (place >= 0) return conform(columns[place], old[place].type, column.type);
    return indexedVector(baseOf(initialVectorOf(column)), new Uint8Array(rowCount));
  };
  return { rowCount, columns: storedColumnsOf(after).map(vectorFor) };
}

/** A series keeps only the values of its `key=value` folders, so that a partition column can be renamed. */
export const partitionIn = (folders: readonly string[]): Partition =>
  folders.map((folder) => folder.slice(folder.indexOf('=') + 1));

export function foldersOf(partition: Partition, table: ManagedTable): string[] {
  return partitionFieldsOf(table).map((column, i) =>
    partitionFolder(column, null).replace(/[^=]*$/, () => partition[i]),
  );
}
