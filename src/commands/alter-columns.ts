// Adding, changing and dropping the columns of a table. None of it rewrites a file.

import { contentsOf } from '../catalog/catalog.js';
import { inDeclaredOrder, isManaged, type TableDefinition } from '../catalog/definitions.js';
import { declaredSql, hasLimits, limitOf, type TableColumn, withoutLimits } from '../core/declared-types.js';
import { SqlError, unsupported } from '../core/errors.js';
import { findNamed, sameName } from '../core/names.js';
import { childTypes, type DataType, isNested } from '../core/types.js';
import type { StatementContext } from '../engine/statement-context.js';
import { isLosslessCast } from '../functions/cast/rules.js';
import { call } from '../logical/build.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { filter, keepColumns, outputOf, type Plan } from '../logical/plan.js';
import type { ColumnChange, ObjectName } from '../logical/statement.js';
import {
  foldersOf,
  partitionFieldsOf,
  partitionIn,
  storageKeyOf,
  storageOf,
  widenedStorage,
  withAddedColumn,
} from '../tables/stored-columns.js';
import { columnNamed, defaultOf, shapeOf, tableLayoutOf } from './columns.js';
import { assertWritableColumns } from './managed-writes.js';
import { runForWrite } from './new-rows.js';
import { assertDistinctNames } from './object-names.js';
import type { Command } from './output.js';
import { inTurn, partitionsLast, requireManagedTable, requireStoredTable } from './tables.js';

/** A table with its columns spelled out, though they may have been inferred from its files. */
type Shaped = TableDefinition & Required<Pick<TableDefinition, 'columns'>>;

function altering(
  name: ObjectName,
  outer: StatementContext,
  alter: (table: Shaped, context: StatementContext) => Shaped | Promise<Shaped>,
): Promise<void> {
  return inTurn(name, outer, async (context) => {
    const old = requireStoredTable(name, context);
    const { schema: columns } = await tableLayoutOf(old, context);
    const put = await alter({ ...old, columns }, context);
    const storesOtherwise = isManaged(old) && storageKeyOf(put) !== storageKeyOf(old);
    if (storesOtherwise) await assertWritableColumns(put, context);
    await context.commit({
      put,
      rows: storesOtherwise ? { table: put, edit: (editor) => editor.reshapeTails(old) } : undefined,
    });
    await context.engine.cache.revalidate(old.id, context.settings);
  });
}

const isPartitionColumn = ({ partitionedBy = [] }: TableDefinition, { name }: TableColumn) =>
  partitionedBy.some((other) => sameName(other, name));

const fixedByFiles = (name: string) =>
  new SqlError(
    'NOT_SUPPORTED_CHANGE_COLUMN',
    `The name and type of \`${name}\` are fixed by the files of this external table. Copy it into the store with CREATE TABLE ... AS.`,
  );

function storageWithAdded(table: Shaped, added: readonly TableColumn[], context: StatementContext) {
  const hasRows = contentsOf(context.loader.snapshot, table.id).rowCount > 0;
  let storage = storageOf(table);
  for (const column of added) {
    const value = evaluateConstant(defaultOf(column, context));
    if (value === null && !column.nullable && hasRows)
      throw new SqlError(
        'NOT_NULL_ASSERT_VIOLATION',
        `\`${column.name}\` is NOT NULL, so it needs a DEFAULT for the rows that the table has.`,
      );
    storage = withAddedColumn(storage, column, value);
  }
  return storage;
}

export const addColumns: Command<'AddColumns'> = ({ name, columns, ifNotExists }, outer) =>
  altering(name, outer, async (table, context) => {
    const added = ifNotExists ? columns.filter((column) => !findNamed(table.columns, column.name)) : columns;
    const { partitionedBy } = await shapeOf(table, context);
    const grown = { ...table, columns: partitionsLast([...table.columns, ...added], partitionedBy) };
    if (isManaged(table)) return { ...grown, storage: storageWithAdded(table, added, context) };
    if (added.some((column) => column.default !== undefined))
      throw unsupported('Adding a column with a default to an external table', name.span);
    return grown;
  });

export const dropColumns: Command<'DropColumns'> = ({ name, columns: names, ifExists }, outer) =>
  altering(name, outer, (table, context) => {
    requireManagedTable(name, 'DROP COLUMN', context);
    const present = ifExists ? names.filter((column) => findNamed(table.columns, column)) : names;
    const dropped = present.map((column) => columnNamed(table.columns, column));
    const partitionColumn = dropped.find((column) => isPartitionColumn(table, column));
    if (partitionColumn) throw unsupported(`Dropping the partition column \`${partitionColumn.name}\``);
    const storage = storageOf(table);
    const stored = storage.columns.filter((_, i) => !dropped.includes(table.columns[i]));
    if (stored.length === 0) throw unsupported('Dropping all columns but the partition columns');
    const columns = table.columns.filter((column) => !dropped.includes(column));
    const declared = inDeclaredOrder(table.columns, table).filter((column) => !dropped.includes(column));
    const partitionPlaces = table.partitionPlaces && partitionFieldsOf(table).map((column) => declared.indexOf(column));
    return { ...table, columns, partitionPlaces, storage: { ...storage, columns: stored } };
  });

/** Whether each value of the one declared type is also, unchanged, a value of the other. */
function canWiden(from: DataType, to: DataType): boolean {
  if (isNested(from)) {
    const fieldNames = (type: DataType) => (type.kind === 'struct' ? type.fields.map(({ name }) => name) : []);
    if (from.kind !== to.kind || JSON.stringify(fieldNames(from)) !== JSON.stringify(fieldNames(to))) return false;
    return childTypes(from).every((child, i) => canWiden(child, childTypes(to)[i]));
  }
  const oldLimit = limitOf(from);
  const limit = limitOf(to);
  if (limit?.name === 'char') return declaredSql(from) === declaredSql(to);
  if (limit) return oldLimit !== undefined && oldLimit.length <= limit.length;
  return isLosslessCast(from, to) || (from.kind === 'date' && to.kind === 'timestamp_ntz');
}

const withColumn = (table: Shaped, place: number, change: Partial<TableColumn>): Shaped => ({
  ...table,
  columns: table.columns.with(place, { ...table.columns[place], ...change }),
});

function retyped(table: Shaped, place: number, declared: DataType): Shaped {
  const column = table.columns[place];
  const old = column.declared ?? column.type;
  if (declaredSql(old) === declaredSql(declared)) return table;
  if (!isManaged(table)) throw fixedByFiles(column.name);
  const refusal = (reason: string) => new SqlError('NOT_SUPPORTED_CHANGE_COLUMN', `\`${column.name}\` ${reason}.`);
  if (isPartitionColumn(table, column)) throw refusal('is a partition column, so its type is fixed');
  if (!canWiden(old, declared))
    throw refusal(
      `is ${declaredSql(old)}, and ${declaredSql(declared)} does not hold all of its values unchanged. Use CREATE OR REPLACE TABLE ... AS with a CAST`,
    );
  const type = withoutLimits(declared);
  const storage = storageOf(table);
  const columns = storage.columns.with(place, widenedStorage(storage.columns[place], column.type, type));
  const changed = withColumn(table, place, { type, declared: hasLimits(declared) ? declared : undefined });
  return { ...changed, storage: { ...storage, columns } };
}

function renamed(table: Shaped, place: number, name: string): Shaped {
  const old = table.columns[place].name;
  if (!isManaged(table) && sameName(old, name)) return table;
  if (!isManaged(table)) throw fixedByFiles(old);
  const partitionedBy = table.partitionedBy?.map((other) => (sameName(other, old) ? name : other));
  const changed = { ...withColumn(table, place, { name }), partitionedBy, storage: storageOf(table) };
  assertDistinctNames(changed.columns.map((column) => column.name));
  const partitions = table.partitions?.map((path) => foldersOf(partitionIn(path.split('/')), changed).join('/'));
  return { ...changed, partitions };
}

async function assertNoNullAt(place: number, name: ObjectName, context: StatementContext): Promise<void> {
  const table = requireStoredTable(name, context);
  const rows = await context.analyzeObject(table);
  const column = outputOf(rows)[place];
  const withNull = keepColumns(filter(rows, [call('isnull', column)]), [column]);
  const first: Plan = { kind: 'Limit', inputs: [withNull], limit: 1, offset: 0 };
  for await (const { rowCount } of runForWrite(first, ({ origin }) => origin === table.id, context))
    if (rowCount > 0)
      throw new SqlError('NOT_NULL_ASSERT_VIOLATION', `\`${column.name}\` holds a NULL, so it cannot be NOT NULL.`);
}

function changed(table: Shaped, place: number, { name: _, newName, newType, ...notes }: ColumnChange): Shaped {
  const noted = withColumn(table, place, notes);
  const typed = newType ? retyped(noted, place, newType) : noted;
  return newName === undefined ? typed : renamed(typed, place, newName);
}

export const alterColumns: Command<'AlterColumns'> = ({ name, changes }, outer) =>
  altering(name, outer, async (old, context) => {
    let table = old;
    for (const change of changes) {
      const place = table.columns.indexOf(columnNamed(table.columns, change.name));
      table = changed(table, place, change);
      defaultOf(table.columns[place], context);
      if (change.nullable === false) await assertNoNullAt(place, name, context);
    }
    return table;
  });
