// CREATE TABLE, and dropping and renaming tables and views.

import { randomUUID } from 'node:crypto';
import { alreadyExists, findObject } from '../catalog/catalog.js';
import { GLOBAL_DATABASE, isManaged, type TableDefinition } from '../catalog/definitions.js';
import { assertOutsideStores } from '../catalog/store-guard.js';
import { limitedString, type TableColumn } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { findNamed } from '../core/names.js';
import type { Settings } from '../core/settings.js';
import type { Field } from '../core/types.js';
import { assertNotSpark, newSparkView, usesSpark } from '../engine/providers/spark.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { Column } from '../logical/expression.js';
import { keepColumns, outputOf } from '../logical/plan.js';
import type { ObjectName, StatementOf } from '../logical/statement.js';
import { locationOf, storeOf, withoutAccess } from '../sources/file-system.js';
import { isFormatName, loadFormat } from '../sources/formats.js';
import { isGlob } from '../sources/glob.js';
import { assertSupportedOptions } from '../sources/known-options.js';
import { asNamedIn } from '../sources/like-spark.js';
import { listEntries, listFiles } from '../sources/list-files.js';
import { unmasked } from '../sources/masks.js';
import { isRemote } from '../sources/paths.js';
import { defaultOf, shapeOf } from './columns.js';
import { assertWritableColumns } from './managed-writes.js';
import { assertDistinctNames, storedName, temporaryName } from './object-names.js';
import type { Command } from './output.js';
import { writeRows } from './table-writes.js';
import { displaceRestored, putTemporary, removeTemporary } from './temporary.js';
import { requireView } from './views.js';

const storedColumn = ({ name, type, charLength }: Column): TableColumn => ({
  name,
  type,
  nullable: true,
  declared: charLength === undefined ? undefined : limitedString({ name: 'char', length: charLength }),
});

/** Runs `work` when no other statement is writing to the name, with the catalog as it then is. */
export const inTurn = <T>(
  name: ObjectName,
  context: StatementContext,
  work: (current: StatementContext) => Promise<T>,
) =>
  context.engine.writers.take(
    context.loader.qualify(name.parts).join('.'),
    () => work(context.refreshed()),
    context.execution,
  );

export function requireTable(name: ObjectName, context: StatementContext): TableDefinition {
  const object = context.require(name);
  if (object.kind !== 'table')
    throw new SqlError('EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE', `\`${object.name}\` is a view, not a table.`, name.span);
  assertNotSpark(object);
  return object;
}

export function partitionsLast<F extends Field>(columns: readonly F[], partitionedBy: readonly string[]): F[] {
  assertDistinctNames(columns.map(({ name }) => name));
  assertDistinctNames(partitionedBy);
  const partition = partitionedBy.map((name) => {
    const column = findNamed(columns, name);
    if (!column)
      throw new SqlError(
        'COLUMN_NOT_DEFINED_IN_TABLE',
        `The partition column \`${name}\` is not a column of the table.`,
      );
    return column;
  });
  if (partition.length === columns.length)
    throw new SqlError('ALL_PARTITION_COLUMNS_NOT_ALLOWED', 'A table needs a column that is not a partition column.');
  return [...columns.filter((column) => !partition.includes(column)), ...partition];
}

function definitionOf(
  statement: StatementOf<'CreateTable'>,
  place: Pick<TableDefinition, 'database' | 'name'>,
  settings: Settings,
): TableDefinition {
  const { options, format = 'parquet', comment, properties } = statement;
  assertSupportedOptions(format.toLowerCase(), options);
  const partitionedBy = statement.partitionedBy.map(({ name }) => name);
  const declared = statement.columns && [
    ...statement.columns,
    ...statement.partitionedBy.filter((column) => 'type' in column),
  ];
  return {
    kind: 'table',
    id: randomUUID(),
    ...place,
    comment,
    properties,
    format: format.toLowerCase(),
    options: asNamedIn(settings, options),
    columns: declared && partitionsLast(declared, partitionedBy),
    partitionedBy: partitionedBy.length > 0 ? partitionedBy : undefined,
  };
}

async function prepareLocation(
  { options, columns }: TableDefinition,
  { query, format }: StatementOf<'CreateTable'>,
  context: StatementContext,
): Promise<void> {
  const location = locationOf(options.path, options, context.settings);
  context.engine.restrictions.assertAllowed(location);
  if (query && !isRemote(location.path)) await assertOutsideStores(location.path, false);
  const entries = await listEntries(location);
  if (!format && (entries || isGlob(location.path))) await listFiles({ ...location, refusesLakeTables: true });
  if (query && (await unmasked(entries ?? [])).length > 0)
    throw new SqlError(
      'PATH_ALREADY_EXISTS',
      `${location.path} is not empty, so the table would hold more than the query's rows.`,
    );
  if (entries || !columns || isGlob(location.path)) return;
  if (!isRemote(location.path)) await assertOutsideStores(location.path, false);
  await (await storeOf(location)).createFolder(location);
}

/** Spells out CREATE TABLE ... LIKE. The copy has its own files. */
async function withModel(
  statement: StatementOf<'CreateTable'>,
  context: StatementContext,
): Promise<StatementOf<'CreateTable'>> {
  if (!statement.like) return statement;
  const model = context.require(statement.like);
  const { columns, partitionedBy } = await shapeOf(model, context);
  const source = model.kind === 'table' && !statement.format ? model : undefined;
  const { path: _, ...options } = withoutAccess(source?.options ?? {});
  return {
    ...statement,
    columns,
    partitionedBy: partitionedBy.map((name) => ({ name })),
    format: statement.format ?? source?.format,
    options: { ...options, ...statement.options },
  };
}

async function createStoredTable(written: StatementOf<'CreateTable'>, context: StatementContext): Promise<void> {
  const { engine } = context;
  const statement = await withModel(written, context);
  const table = definitionOf(statement, storedName(statement.name, context), context.settings);
  const old = findObject(engine.catalog.snapshot, table.database, table.name);
  if (old && statement.ifNotExists) return;
  if (old && (!statement.replace || old.kind !== 'table')) throw alreadyExists(table);
  assertNotSpark(table);
  engine.catalog.assertStorable(table);
  await loadFormat(table.format);
  for (const column of table.columns ?? []) defaultOf(column, context);
  if (statement.query && table.columns)
    throw new SqlError('PARSE_SYNTAX_ERROR', 'CREATE TABLE takes either columns or a query.', statement.name.span);
  if (!isManaged(table)) await prepareLocation(table, statement, context);
  else if (table.columns) await assertWritableColumns(table, context);
  if (statement.query) {
    const plan = await context.analyze(statement.query);
    const schema: Column[] = partitionsLast(outputOf(plan), table.partitionedBy ?? []);
    const filled = { ...table, columns: schema.map(storedColumn) };
    const layout = { schema, partitionColumnCount: table.partitionedBy?.length ?? 0 };
    if (isManaged(filled)) await assertWritableColumns(filled, context);
    const write = { rows: keepColumns(plan, schema), layout, replacedId: old?.id };
    await writeRows(filled, write, context, { put: filled, drop: old?.id });
  } else {
    await context.loader.snapshotOf(table);
    await context.commit({ put: table, drop: old?.id });
  }
  displaceRestored(table.name, context);
  if (old) await engine.cache.revalidate(old.id, context.settings);
}

export const createTable: Command<'CreateTable'> = async (statement, context) => {
  if (!statement.temporary) return inTurn(statement.name, context, (current) => createStoredTable(statement, current));
  const place = { database: statement.isGlobal ? GLOBAL_DATABASE : '', name: temporaryName(statement.name) };
  const definition = definitionOf(statement, place, context.settings);
  const table = usesSpark(definition) ? newSparkView(definition) : definition;
  if ((isManaged(table) && !table.columns && !usesSpark(table)) || statement.query)
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      'A temporary table needs a path or columns. For a query, use CREATE TEMPORARY VIEW ... AS.',
    );
  await context.loader.snapshotOf(table);
  await putTemporary(table, statement.replace, context);
};

export const drop: Command<'Drop'> = ({ name, objectKind, ifExists }, outer) =>
  inTurn(name, outer, async (context) => {
    const { engine, loader } = context;
    const object = ifExists ? loader.find(name.parts) : context.require(name);
    if (!object) return;
    if (loader.isTemporary(object)) removeTemporary(object, context);
    else if (object.kind === objectKind) await context.commit({ drop: object.id });
    else
      throw new SqlError(
        'WRONG_COMMAND_FOR_OBJECT_TYPE',
        `\`${object.name}\` is a ${object.kind}. Use DROP ${object.kind.toUpperCase()}.`,
        name.span,
      );
    await engine.cache.revalidate(object.id, context.settings);
  });

export const rename: Command<'Rename'> = ({ name, objectKind, newName }, outer) =>
  inTurn(name, outer, async (context) => {
    const { engine, loader } = context;
    const object = objectKind === 'view' ? requireView(name, context) : context.require(name);
    if (object.kind === 'temporaryView' || (object.kind === 'table' && loader.isTemporary(object))) {
      await putTemporary(
        { ...object, name: temporaryName(object.database ? { parts: newName.parts.slice(-1) } : newName) },
        false,
        context,
      );
      removeTemporary(object, context);
    } else {
      const place = storedName(
        newName.parts.length > 1 ? newName : { parts: [object.database, ...newName.parts] },
        context,
      );
      if (findObject(loader.snapshot, place.database, place.name)) throw alreadyExists(place);
      await context.commit({ put: { ...object, ...place } });
    }
    const own = engine.cache.byOrigin(object.id);
    if (own) engine.cache.rename(own, newName.parts.at(-1)!);
    await engine.cache.revalidate(object.id, context.settings);
  });

/** `action` names the statement that needs one. */
export function requireManagedTable(name: ObjectName, action: string, context: StatementContext): TableDefinition {
  const refusal = () =>
    new SqlError(
      'UNSUPPORTED_FEATURE.TABLE_OPERATION',
      `${action} needs a table that the store keeps, and this one is in files outside it. Copy it in with CREATE TABLE ... AS SELECT, or replace its rows with INSERT OVERWRITE.`,
      name.span,
    );
  const object = context.loader.find(name.parts);
  const isPath = !object && name.parts.length === 2 && isFormatName(name.parts[0]);
  if (isPath || (object?.kind === 'table' && !isManaged(object))) throw refusal();
  return requireStoredTable(name, context);
}

export function requireStoredTable(name: ObjectName, context: StatementContext): TableDefinition {
  const table = requireTable(name, context);
  if (context.loader.isTemporary(table))
    throw new SqlError(
      'EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE',
      `\`${table.name}\` is a temporary view, not a table.`,
      name.span,
    );
  return table;
}
