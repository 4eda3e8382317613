// What the catalog of the DataFrame API tells of databases, tables, columns and functions, in Spark's columns.
import { pathToFileURL } from 'node:url';
import type { Entry } from '../cache/entry.js';
import type { DatabaseDefinition } from '../catalog/definitions.js';
import { CATALOG_NAME, DEFAULT_DATABASE, isManaged } from '../catalog/definitions.js';
import { declaredName } from '../core/declared-types.js';
import { arrayType, BOOLEAN, field, STRING } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { NamedObject } from '../engine/name-loader.js';
import type { StatementContext } from '../engine/statement-context.js';
import { findFunction, publicFunctionNames } from '../functions/registry.js';
import type { Plan, View } from '../logical/plan.js';
import type { ObjectName } from '../logical/statement.js';
import { parseName } from '../parser/parse.js';
import { shapeOf } from './columns.js';
import { requireDatabase } from './databases.js';
import type { Output } from './output.js';
import { outputOfRows } from './output.js';
import { matcherOf, objectsIn } from './show.js';

export type Listing =
  | Readonly<{ subject: 'databases'; pattern?: string }>
  | Readonly<{ subject: 'tables' | 'functions'; database?: string; pattern?: string }>
  | Readonly<{ subject: 'columns'; name: string }>;

const text = (name: string) => field(name, STRING);
const flag = (name: string) => field(name, BOOLEAN, false);
const PLACE = [text('name'), text('catalog'), field('namespace', arrayType(STRING)), text('description')];

export const describedDatabases = (databases: readonly DatabaseDefinition[], { engine }: StatementContext) =>
  outputOfRows(
    ['name', 'catalog', 'description', 'locationUri'].map(text),
    databases.map(({ name, comment = name === DEFAULT_DATABASE ? 'default database' : '' }) => [
      name,
      CATALOG_NAME,
      comment,
      pathToFileURL(engine.catalog.store.folder).href,
    ]),
  );

export function describedTables(objects: readonly NamedObject[], { loader }: StatementContext): Output {
  const rowOf = (object: NamedObject): Value[] => {
    const namespace = object.database ? [object.database] : [];
    if (object.kind === 'temporaryView' || loader.isTemporary(object))
      return [object.name, null, namespace, null, 'TEMPORARY', true];
    const tableType = object.kind === 'view' ? 'VIEW' : isManaged(object) ? 'MANAGED' : 'EXTERNAL';
    return [object.name, CATALOG_NAME, namespace, object.comment ?? null, tableType, false];
  };
  return outputOfRows([...PLACE, text('tableType'), flag('isTemporary')], objects.map(rowOf));
}

/** As in Spark, a built-in function counts as temporary. */
export type ListedFunction = Readonly<{ name: string; description?: string; database?: string }>;

export function functionsIn(database: ObjectName | undefined, context: StatementContext): ListedFunction[] {
  const { session } = context;
  const { name: parent, routines = [] } = requireDatabase(database ?? { parts: [session.database] }, context);
  return [
    ...publicFunctionNames().map((name) => ({ name, description: findFunction(name)!.doc })),
    ...[...session.functions.keys()].map((name) => ({ name })),
    ...(session.routines ?? []).map(({ name, comment }) => ({ name, description: comment })),
    ...routines.map(({ name, comment }) => ({ name, description: comment, database: parent })),
  ];
}

export const describedFunctions = (functions: readonly ListedFunction[]) =>
  outputOfRows(
    [...PLACE, text('className'), flag('isTemporary')],
    functions.map(({ name, description = null, database }) =>
      database
        ? [name, CATALOG_NAME, [database], description, null, false]
        : [name, null, null, description, null, true],
    ),
  );

export async function describedColumns(object: NamedObject, context: StatementContext): Promise<Output> {
  const { columns, partitionedBy } = await shapeOf(object, context);
  return outputOfRows(
    [
      ...['name', 'description', 'dataType'].map(text),
      ...['nullable', 'isPartition', 'isBucket', 'isCluster'].map(flag),
    ],
    columns.map(({ name, comment = null, type, declared = type, nullable }) => [
      name,
      comment,
      declaredName(declared),
      nullable,
      partitionedBy.includes(name),
      false,
      false,
    ]),
  );
}

/** The entry of a view, of a name that it only reads, or of an equal plan. */
export function entryOf(view: View, { engine, settings }: StatementContext): Entry | undefined {
  for (let plan: Plan = view; plan.kind === 'View'; plan = plan.inputs[0]) {
    const entry = engine.cache.find(plan, settings);
    if (entry) return entry;
  }
  return undefined;
}

export const isTableCached = async (name: ObjectName, context: StatementContext) =>
  entryOf(await context.analyzeObject(context.require(name)), context) !== undefined;

const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : 1);

export async function listCatalog(listing: Listing, context: StatementContext): Promise<Output> {
  if (listing.subject === 'columns')
    return describedColumns(context.require({ parts: parseName(listing.name) }), context);
  const matches = matcherOf(listing.pattern);
  const matching = <T extends { name: string }>(items: Iterable<T>) =>
    [...items].filter(({ name }) => matches(name)).sort(byName);
  if (listing.subject === 'databases')
    return describedDatabases(matching(context.loader.snapshot.databases.values()), context);
  const database = listing.database === undefined ? undefined : { parts: parseName(listing.database) };
  return listing.subject === 'tables'
    ? describedTables(objectsIn({ database, pattern: listing.pattern }, context), context)
    : describedFunctions(matching(functionsIn(database, context)));
}
