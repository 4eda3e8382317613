// CREATE VIEW and ALTER VIEW, and what all CREATE statements share.
import { randomUUID } from 'node:crypto';
import { findObject } from '../../catalog/catalog.js';
import { type Definition, GLOBAL_DATABASE } from '../../catalog/definitions.js';
import { type Span, SqlError } from '../../core/errors.js';
import { outputOf } from '../../logical/plan.js';
import type { ObjectName, QueryText, StatementOf } from '../../logical/statement.js';
import { tablesIn } from '../../logical/syntax.js';
import { allPlansOf } from '../../logical/walk.js';
import type { NamedObject } from '../name-loader.js';
import type { SessionState, TemporaryObject, TemporaryView } from '../session-state.js';
import { StatementContext } from '../statement-context.js';
import type { Command } from './output.js';

export function assertDistinctNames(names: readonly string[]): void {
  const seen = new Set<string>();
  const repeated = names.find((name) => seen.size === seen.add(name.toLowerCase()).size);
  if (repeated !== undefined)
    throw new SqlError('COLUMN_ALREADY_EXISTS', `More than one column is called \`${repeated}\`.`);
}

export function temporaryName({ parts, span }: ObjectName): string {
  if (parts.length > 1)
    throw new SqlError(
      'TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS',
      'The name of a temporary view cannot have a database.',
      span,
    );
  return parts[0].toLowerCase();
}

export const databaseNotFound = (name: string, span?: Span) =>
  new SqlError('SCHEMA_NOT_FOUND', `There is no database \`${name}\`.`, span);

export function storedName(
  { parts, span }: ObjectName,
  { loader }: StatementContext,
): Pick<Definition, 'database' | 'name'> {
  const [database, name] = loader.qualify(parts);
  if (!loader.snapshot.databases.has(database)) throw databaseNotFound(database, span);
  return { database, name };
}

export const alreadyExists = ({ name }: Pick<Definition, 'name'>) =>
  new SqlError('TABLE_OR_VIEW_ALREADY_EXISTS', `A table or view \`${name}\` already exists.`);

/** Any new object takes the place of a cache entry of its name from an earlier run. Its blocks may still be found. */
export function displaceRestored(name: string, { engine }: Pick<StatementContext, 'engine'>): void {
  const entry = engine.cache.entries.find(({ origin }) => origin === engine.restoredViews.get(name)?.id);
  engine.restoredViews.delete(name);
  if (entry) engine.cache.drop(entry, true);
}

export function setTemporary(session: SessionState, name: string, object: TemporaryObject | undefined): void {
  const temporary = new Map(session.temporary);
  if (object) temporary.set(name, object);
  else temporary.delete(name);
  session.temporary = temporary;
}

export function removeTemporary(object: NamedObject, { engine, session }: StatementContext): void {
  if (object.database === GLOBAL_DATABASE) engine.globalViews.delete(object.name);
  else if (session.temporary.get(object.name) === object) setTemporary(session, object.name, undefined);
  else engine.restoredViews.delete(object.name);
}

const temporaryOf = (
  { database, name }: Pick<TemporaryView, 'database' | 'name'>,
  { engine, session }: StatementContext,
) => (database === GLOBAL_DATABASE ? engine.globalViews : session.temporary).get(name);

export async function putTemporary(
  object: TemporaryObject,
  mayReplace: boolean,
  context: StatementContext,
): Promise<void> {
  const old = temporaryOf(object, context);
  if (old && !mayReplace)
    throw new SqlError(
      'TEMP_TABLE_OR_VIEW_ALREADY_EXISTS',
      `A temporary view \`${object.name}\` already exists. Use CREATE OR REPLACE, or drop it first.`,
    );
  if (object.database === GLOBAL_DATABASE) context.engine.globalViews.set(object.name, object);
  else {
    displaceRestored(object.name, context);
    setTemporary(context.session, object.name, object);
  }
  if (old) await context.engine.cache.revalidate(old.id, context.settings);
}

/** `origins` are the tables and views that the body uses. */
async function checkBody(
  { query }: QueryText,
  columns: readonly string[] | undefined,
  replacedId: string | undefined,
  context: StatementContext,
): Promise<{ origins: unknown[]; queryColumns: string[] }> {
  const plan = await context.analyze(query);
  const names = outputOf(plan).map(({ name }) => name);
  if (columns && columns.length !== names.length) {
    const problem = columns.length > names.length ? 'NOT_ENOUGH_DATA_COLUMNS' : 'TOO_MANY_DATA_COLUMNS';
    throw new SqlError(
      `CREATE_VIEW_COLUMN_ARITY_MISMATCH.${problem}`,
      `The view names ${columns.length} columns, but its query has ${names.length}.`,
    );
  }
  assertDistinctNames(columns ?? names);
  const origins = allPlansOf(plan).flatMap((node) => (node.kind === 'View' ? [node.origin] : []));
  if (replacedId && origins.includes(replacedId))
    throw new SqlError('RECURSIVE_VIEW', 'The view would be defined by itself.');
  return { origins, queryColumns: names };
}

export async function temporaryViewOf(
  name: string,
  body: QueryText,
  columns: readonly string[] | undefined,
  context: StatementContext,
  database?: string,
): Promise<TemporaryView> {
  const { loader, parameters } = context;
  const { queryColumns } = await checkBody(body, columns, temporaryOf({ database, name }, context)?.id, context);
  const used = tablesIn(body.query).flatMap((table) => (table.name.length === 1 && loader.find(table.name)) || []);
  const temporaryNames = new Set(used.filter((object) => loader.isTemporary(object)).map((object) => object.name));
  return {
    kind: 'temporaryView',
    id: randomUUID(),
    database,
    name,
    query: body.query,
    columns,
    queryColumns,
    searchDatabase: loader.state.database,
    parameters,
    temporaryNames,
  };
}

async function createStoredView(
  {
    name,
    body,
    columns,
    columnComments,
    comment,
    properties,
    evolves,
    replace,
    ifNotExists,
  }: StatementOf<'CreateView'>,
  context: StatementContext,
): Promise<void> {
  const { engine, session, parameters } = context;
  const place = storedName(name, context);
  const existing = () => findObject(engine.catalog.snapshot, place.database, place.name);
  const { origins, queryColumns } = await checkBody(body, columns, existing()?.id, context);
  const temporary = [
    ...session.temporary.values(),
    ...engine.restoredViews.values(),
    ...engine.globalViews.values(),
  ].find(({ id }) => origins.includes(id));
  if (temporary)
    throw new SqlError(
      'INVALID_TEMP_OBJ_REFERENCE',
      `A stored view cannot use the temporary view \`${temporary.name}\`.`,
    );
  if (session.variables?.size || session.routines?.length)
    await new StatementContext(
      engine,
      { ...session, variables: undefined, routines: undefined },
      context.execution,
      parameters,
    )
      .analyze(body.query)
      .catch(() => {
        throw new SqlError(
          'INVALID_TEMP_OBJ_REFERENCE',
          'A stored view cannot use a variable or a temporary function.',
        );
      });
  if (parameters.size > 0)
    throw new SqlError(
      'UNSUPPORTED_FEATURE.PARAMETER_MARKER_IN_UNEXPECTED_STATEMENT',
      'A stored view cannot have parameters.',
    );
  const old = existing();
  if (old && ifNotExists) return;
  if (old && (!replace || old.kind !== 'view')) throw alreadyExists(place);
  const shape = {
    columns,
    columnComments,
    queryColumns: evolves ? undefined : queryColumns,
    searchDatabase: context.loader.state.database,
  };
  engine.commit({
    put: { kind: 'view', id: randomUUID(), ...place, ...shape, sql: body.sql, comment, properties },
    drop: old?.id,
  });
  displaceRestored(place.name, context);
  if (old) await engine.cache.revalidate(old.id, context.settings);
}

export const createView: Command<'CreateView'> = async (statement, context) => {
  const { name, body, columns, columnComments, isGlobal, replace, ifNotExists, temporary } = statement;
  if (ifNotExists && (replace || temporary))
    throw new SqlError(
      replace ? '_LEGACY_ERROR_TEMP_0052' : '_LEGACY_ERROR_TEMP_0053',
      `IF NOT EXISTS does not go with ${replace ? 'OR REPLACE' : 'TEMPORARY'}.`,
    );
  if (!temporary) return createStoredView(statement, context);
  const view = await temporaryViewOf(
    temporaryName(name),
    body,
    columns,
    context,
    isGlobal ? GLOBAL_DATABASE : undefined,
  );
  await putTemporary({ ...view, columnComments }, replace, context);
};

export function requireView(name: ObjectName, context: StatementContext): NamedObject {
  const object = context.require(name);
  if (object.kind === 'table' && !context.loader.isTemporary(object))
    throw new SqlError('EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE', `\`${object.name}\` is a table, not a view.`, name.span);
  return object;
}

export const alterView: Command<'AlterView'> = async ({ name, body }, context) => {
  const old = requireView(name, context);
  const head = { kind: 'CreateView', body, replace: true, ifNotExists: false } as const;
  if (old.kind === 'view')
    await createView({ ...head, name, temporary: false, comment: old.comment, properties: old.properties }, context);
  else
    await createView(
      { ...head, name: { parts: [old.name] }, temporary: true, isGlobal: old.database === GLOBAL_DATABASE },
      context,
    );
};
