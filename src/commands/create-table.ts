// CREATE TABLE.

import { randomUUID } from 'node:crypto';
import { alreadyExists, findObject } from '../catalog/catalog.js';
import { fileOptionsOf, GLOBAL_DATABASE, isManaged, type TableDefinition } from '../catalog/definitions.js';
import { assertOutsideStores } from '../catalog/store-guard.js';
import { limitedString, type TableColumn } from '../core/declared-types.js';
import { SqlError } from '../core/errors.js';
import { findNamed } from '../core/names.js';
import type { Settings } from '../core/settings.js';
import type { Field } from '../core/types.js';
import { STRING } from '../core/types.js';
import { isExternalDelta } from '../engine/providers/delta.js';
import { assertNotSpark, newSparkView, usesSpark } from '../engine/providers/spark.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { Column } from '../logical/expression.js';
import { keepColumns, outputOf } from '../logical/plan.js';
import type { StatementOf } from '../logical/statement.js';
import { locationOf, storeOf, withoutAccess, withResolvedPaths } from '../sources/file-system.js';
import { isPathName } from '../sources/formats.js';
import { isGlob } from '../sources/glob.js';
import { dialectOf } from '../sources/hive/dialect.js';
import { isOpenCsv } from '../sources/hive/storage.js';
import { assertSupportedOptions } from '../sources/known-options.js';
import { asNamedIn } from '../sources/like-spark.js';
import { listEntries, listFiles } from '../sources/list-files.js';
import { unmasked } from '../sources/masks.js';
import { isRemote } from '../sources/paths.js';
import { defaultOf, shapeOf } from './columns.js';
import { assertWritableColumns } from './managed-writes.js';
import { storedName, temporaryName } from './object-names.js';
import type { Command } from './output.js';
import { assertNotExternalDelta, assertUsableFormat, deltaIsReadOnly, tableStorageOf } from './table-formats.js';
import { writeRows } from './table-writes.js';
import { inTurn, partitionsLast } from './tables.js';
import { displaceRestored, putTemporary } from './temporary.js';

const storedColumn = ({ name, type, charLength }: Column): TableColumn => ({
  name,
  type,
  nullable: true,
  declared: charLength === undefined ? undefined : limitedString({ name: 'char', length: charLength }),
});

/** OpenCSVSerde makes every column a STRING, whatever is declared. */
const asText = (column: TableColumn): TableColumn => ({ ...column, type: STRING, declared: undefined });

/** Unlike Spark's own formats, Delta Lake leaves the partition columns where they are declared. */
function partitionPlacesOf(format: string, declared: readonly Field[], partitionedBy: readonly string[] = []) {
  if (format !== 'delta' || partitionedBy.length === 0) return undefined;
  return partitionedBy.map((name) => declared.indexOf(findNamed(declared, name)!));
}

/** A LOCATION that has a Delta log needs no USING. */
async function withFormatOfLocation(statement: StatementOf<'CreateTable'>, { settings, loader }: StatementContext) {
  if (statement.format || statement.options.path === undefined) return statement;
  const { path } = withResolvedPaths(statement.options, settings);
  const isDelta = await loader.isDeltaTable(locationOf(path, statement.options, settings));
  return isDelta ? { ...statement, format: 'delta' } : statement;
}

/** What is declared is checked against the log and then left out, so that the table follows the log's changes. */
async function followingItsLog(table: TableDefinition, context: StatementContext): Promise<TableDefinition> {
  const location = locationOf(table.options.path, table.options, context.settings);
  if (table.columns && !(await context.loader.isDeltaTable(location))) throw deltaIsReadOnly(location.path);
  await context.loader.snapshotOf(table);
  return { ...table, columns: undefined, partitionedBy: undefined, partitionPlaces: undefined };
}

function definitionOf(
  statement: StatementOf<'CreateTable'>,
  place: Pick<TableDefinition, 'database' | 'name'>,
  settings: Settings,
): TableDefinition {
  const { comment, properties } = statement;
  const { format, options } = tableStorageOf(statement);
  assertSupportedOptions(format, options);
  const partitionedBy = statement.partitionedBy.map(({ name }) => name);
  const typed = statement.partitionedBy.filter((column) => 'type' in column);
  const own = isOpenCsv(options) ? statement.columns?.map(asText) : statement.columns;
  const declared = own && [...own, ...typed];
  return {
    kind: 'table',
    id: randomUUID(),
    ...place,
    comment,
    properties,
    format,
    options: asNamedIn(settings, options),
    columns: declared && partitionsLast(declared, partitionedBy),
    partitionedBy: partitionedBy.length > 0 ? partitionedBy : undefined,
    partitionPlaces: declared && partitionPlacesOf(format, declared, partitionedBy),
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
  if (isPathName(written.name.parts) && !engine.catalog.snapshot.databases.has(written.name.parts[0].toLowerCase()))
    assertNotExternalDelta(written.name, context);
  const statement = await withFormatOfLocation(await withModel(written, context), context);
  const table = definitionOf(statement, storedName(statement.name, context), context.settings);
  const old = findObject(engine.catalog.snapshot, table.database, table.name);
  if (old && statement.ifNotExists) return;
  if (old && (!statement.replace || old.kind !== 'table')) throw alreadyExists(table);
  assertNotSpark(table);
  engine.catalog.assertStorable(table);
  await assertUsableFormat(table);
  for (const column of table.columns ?? []) defaultOf(column, context);
  if (statement.query && table.columns)
    throw new SqlError('PARSE_SYNTAX_ERROR', 'CREATE TABLE takes either columns or a query.', statement.name.span);
  if (isExternalDelta(table) && statement.query) throw deltaIsReadOnly(table.options.path);
  if (table.format === 'hive') dialectOf(fileOptionsOf(table));
  if (isManaged(table) && table.columns) await assertWritableColumns(table, context);
  if (!isManaged(table) && !isExternalDelta(table)) await prepareLocation(table, statement, context);
  if (isExternalDelta(table)) {
    await context.commit({ put: await followingItsLog(table, context), drop: old?.id });
  } else if (statement.query) {
    const plan = await context.analyze(statement.query);
    const schema: Column[] = partitionsLast(outputOf(plan), table.partitionedBy ?? []);
    const partitionPlaces = partitionPlacesOf(table.format, outputOf(plan), table.partitionedBy);
    const filled = { ...table, columns: schema.map(storedColumn), partitionPlaces };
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
  await assertUsableFormat(table);
  if ((isManaged(table) && !table.columns && !usesSpark(table)) || statement.query)
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      'A temporary table needs a path or columns. For a query, use CREATE TEMPORARY VIEW ... AS.',
    );
  await context.loader.snapshotOf(table);
  await putTemporary(
    isExternalDelta(table) ? await followingItsLog(table, context) : table,
    statement.replace,
    context,
  );
};
