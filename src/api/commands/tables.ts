// CREATE, ALTER, TRUNCATE and DROP of tables.
import { randomUUID } from 'node:crypto';
import { findObject } from '../../catalog/catalog.js';
import { type DataFile, isManaged, type TableDefinition } from '../../catalog/definitions.js';
import { SqlError, unsupported } from '../../core/errors.js';
import type { Field } from '../../core/types.js';
import type { Column } from '../../logical/expression.js';
import { keepColumns, outputOf } from '../../logical/plan.js';
import type { ObjectName, PartitionSpec, StatementOf } from '../../logical/statement.js';
import { locationOf, resolvePath, storeOf } from '../../sources/file-system.js';
import { loadFormat } from '../../sources/formats.js';
import { isGlob } from '../../sources/glob.js';
import { listEntries, unmasked } from '../../sources/list-files.js';
import { writerFor } from '../../sources/writing/partitioned-writer.js';
import type { StatementContext } from '../statement-context.js';
import type { Command } from './output.js';
import { fixedPartitionValues, inPartition, specOf, writeRows } from './table-writes.js';
import {
  alreadyExists,
  assertDistinctNames,
  displaceRestored,
  putTemporary,
  setTemporary,
  storedName,
  temporaryName,
} from './views.js';

const plainField = ({ name, type, nullable }: Field): Field => ({ name, type, nullable });

/** Runs `work` when no other statement is writing to the name, with the catalog as it then is. */
export const inTurn = <T>(
  name: ObjectName,
  context: StatementContext,
  work: (current: StatementContext) => Promise<T>,
) => context.engine.inTurn(context.loader.qualify(name.parts).join('.'), () => work(context.refreshed()));

export function requireTable(name: ObjectName, context: StatementContext): TableDefinition {
  const object = context.require(name);
  if (object.kind !== 'table')
    throw new SqlError('EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE', `\`${object.name}\` is a view, not a table.`, name.span);
  return object;
}

export function partitionsLast<F extends Field>(columns: readonly F[], partitionedBy: readonly string[]): F[] {
  assertDistinctNames(columns.map(({ name }) => name));
  assertDistinctNames(partitionedBy);
  const partition = partitionedBy.map((name) => {
    const column = columns.find((candidate) => candidate.name.toLowerCase() === name.toLowerCase());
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
): TableDefinition {
  const { options, format = 'parquet' } = statement;
  const partitionedBy = statement.partitionedBy.map(({ name }) => name);
  const declared = statement.columns && [
    ...statement.columns,
    ...statement.partitionedBy.filter((column) => 'type' in column),
  ];
  return {
    kind: 'table',
    id: randomUUID(),
    ...place,
    format: format.toLowerCase(),
    options: options.path === undefined ? options : { ...options, path: resolvePath(options.path) },
    columns: declared && partitionsLast(declared, partitionedBy),
    partitionedBy: partitionedBy.length > 0 ? partitionedBy : undefined,
  };
}

async function prepareLocation(
  { options, columns }: TableDefinition,
  hasQuery: boolean,
  context: StatementContext,
): Promise<void> {
  const location = locationOf(options.path, options, context.settings);
  const entries = await listEntries(location);
  if (hasQuery && (await unmasked(entries ?? [])).length > 0)
    throw new SqlError(
      'PATH_ALREADY_EXISTS',
      `${location.path} is not empty, so the table would hold more than the query's rows.`,
    );
  if (!entries && columns && !isGlob(location.path)) await (await storeOf(location)).createFolder(location);
}

async function createStoredTable(statement: StatementOf<'CreateTable'>, context: StatementContext): Promise<void> {
  const { engine } = context;
  const table = definitionOf(statement, storedName(statement.name, context));
  const old = findObject(engine.catalog.snapshot, table.database, table.name);
  if (old && statement.ifNotExists) return;
  if (old && (!statement.replace || old.kind !== 'table')) throw alreadyExists(table);
  await loadFormat(table.format);
  const commit = (put: TableDefinition, add?: readonly DataFile[]) => {
    if (findObject(engine.catalog.snapshot, table.database, table.name)?.id !== old?.id) throw alreadyExists(table);
    engine.commit({ put, add, drop: old?.id });
  };
  if (statement.query && table.columns)
    throw new SqlError('PARSE_SYNTAX_ERROR', 'CREATE TABLE takes either columns or a query.', statement.name.span);
  if (!isManaged(table)) await prepareLocation(table, statement.query !== undefined, context);
  else if (table.columns)
    await writerFor(
      specOf(table, { schema: table.columns, partitionColumnCount: table.partitionedBy?.length ?? 0 }, context),
    );
  if (statement.query) {
    const plan = await context.analyze(statement.query);
    const schema: Column[] = partitionsLast(outputOf(plan), table.partitionedBy ?? []);
    const filled = { ...table, columns: schema.map((column) => ({ ...plainField(column), nullable: true })) };
    const layout = { schema, partitionColumnCount: table.partitionedBy?.length ?? 0 };
    await writeRows(filled, { plan: keepColumns(plan, schema), layout }, context, ({ add }) => commit(filled, add));
  } else {
    await context.loader.fileTable(table);
    commit(table, []);
  }
  displaceRestored(table.name, context);
  if (old) await engine.cache.revalidate(old.id, context.settings);
}

export const createTable: Command<'CreateTable'> = async (statement, context) => {
  if (!statement.temporary) return inTurn(statement.name, context, (current) => createStoredTable(statement, current));
  const table = definitionOf(statement, { database: '', name: temporaryName(statement.name) });
  if (isManaged(table) || statement.query)
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      'A temporary table needs a path. For a query, use CREATE TEMPORARY VIEW ... AS.',
    );
  await context.loader.fileTable(table);
  await putTemporary(table, statement.replace, context);
};

export const drop: Command<'Drop'> = ({ name, objectKind, ifExists }, outer) =>
  inTurn(name, outer, async (context) => {
    const { engine, loader, session } = context;
    const object = ifExists ? loader.find(name.parts) : context.require(name);
    if (!object) return;
    if (session.temporary.get(object.name) === object) setTemporary(session, object.name, undefined);
    else if (loader.isTemporary(object)) engine.restoredViews.delete(object.name);
    else if (object.kind === objectKind) engine.commit({ drop: object.id });
    else
      throw new SqlError(
        'WRONG_COMMAND_FOR_OBJECT_TYPE',
        `\`${object.name}\` is a ${object.kind}. Use DROP ${object.kind.toUpperCase()}.`,
        name.span,
      );
    await engine.cache.revalidate(object.id, context.settings);
  });

export const rename: Command<'Rename'> = ({ name, newName }, outer) =>
  inTurn(name, outer, async (context) => {
    const { engine, loader, session } = context;
    const object = context.require(name);
    if (object.kind === 'temporaryView' || (object.kind === 'table' && loader.isTemporary(object))) {
      await putTemporary({ ...object, name: temporaryName(newName) }, false, context);
      setTemporary(session, object.name, undefined);
    } else {
      const place = storedName(newName, context);
      if (findObject(engine.catalog.snapshot, place.database, place.name)) throw alreadyExists(place);
      engine.commit({ put: { ...object, ...place } });
    }
    const own = engine.cache.entries.find(({ origin }) => origin === object.id);
    if (own) own.spec = { ...own.spec, name: newName.parts.at(-1) };
    await engine.cache.revalidate(object.id, context.settings);
  });

export const addColumns: Command<'AddColumns'> = ({ name, columns: added }, outer) =>
  inTurn(name, outer, async (context) => {
    const table = requireTable(name, context);
    if (context.loader.isTemporary(table)) throw unsupported('Adding columns to a temporary view', name.span);
    const { schema, partitionColumnCount } = await context.loader.fileTable(table);
    const partitionedBy = schema.slice(schema.length - partitionColumnCount).map((column) => column.name);
    context.engine.commit({
      put: { ...table, columns: partitionsLast([...(table.columns ?? schema), ...added], partitionedBy) },
    });
    await context.engine.cache.revalidate(table.id, context.settings);
  });

const removeFiles = (name: ObjectName, partition: PartitionSpec, mustMatch: boolean, outer: StatementContext) =>
  inTurn(name, outer, async (context) => {
    const table = requireTable(name, context);
    if (!isManaged(table)) throw unsupported('Deleting the files of an external table', name.span);
    const replaces = inPartition(
      fixedPartitionValues(partition, await context.loader.fileTable(table), context),
      context,
    );
    if (mustMatch && !context.loader.snapshot.files.get(table.id)?.some(replaces))
      throw new SqlError('PARTITIONS_NOT_FOUND', `\`${table.name}\` has no such partition.`);
    context.engine.commit({ put: table, replaces });
  });

export const truncate: Command<'Truncate'> = ({ name, partition }, context) =>
  removeFiles(name, partition, false, context);

export const dropPartition: Command<'DropPartition'> = async ({ name, partition, ifExists }, context) => {
  if (partition.length === 0 || partition.some(({ value }) => !value))
    throw new SqlError('PARSE_SYNTAX_ERROR', 'Write DROP PARTITION (column = value).', name.span);
  await removeFiles(name, partition, !ifExists, context);
};
