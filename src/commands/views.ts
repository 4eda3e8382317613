// CREATE VIEW and ALTER VIEW.
import { randomUUID } from 'node:crypto';
import { originsOf } from '../cache/sources.js';
import { alreadyExists, findObject } from '../catalog/catalog.js';
import { GLOBAL_DATABASE } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import type { NamedObject } from '../engine/name-loader.js';
import type { TemporaryView } from '../engine/session-state.js';
import { StatementContext } from '../engine/statement-context.js';
import { outputOf } from '../logical/plan.js';
import type { ObjectName, QueryText, StatementOf } from '../logical/statement.js';
import { tablesIn } from '../logical/syntax.js';
import { assertDistinctNames, storedName, temporaryName } from './object-names.js';
import type { Command } from './output.js';
import { displaceRestored, putTemporary, temporaryObjects, temporaryOf } from './temporary.js';

/** `origins` are the tables and views that the body uses. */
async function checkBody(
  { query }: QueryText,
  columns: readonly string[] | undefined,
  replacedId: string | undefined,
  context: StatementContext,
): Promise<{ origins: ReadonlySet<unknown>; queryColumns: string[] }> {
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
  const origins = originsOf(plan);
  if (replacedId && origins.has(replacedId))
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
  const temporary = temporaryObjects(context).find(({ id }) => origins.has(id));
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
  await context.commit({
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
