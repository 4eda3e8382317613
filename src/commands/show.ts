// Listing what the catalog holds.

import { CATALOG_NAME, GLOBAL_DATABASE, qualifierOf } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import { BOOLEAN, field, STRING } from '../core/types.js';
import type { NamedObject } from '../engine/name-loader.js';
import type { StatementContext } from '../engine/statement-context.js';
import { publicFunctionNames } from '../functions/registry.js';
import { patternOf } from '../functions/string/pattern.js';
import type { StatementOf } from '../logical/statement.js';
import { shapeOf } from './columns.js';
import { databaseName, requireDatabase } from './databases.js';
import { detailsOf, shownPairs } from './describe.js';
import { type Command, type Output, outputOfRows, outputOfTexts } from './output.js';

/** Spark's patterns are regular expressions separated by `|`, in which `*` is any text. One that is malformed matches nothing. */
export function matcherOf(pattern = '*'): (name: string) => boolean {
  const expressions = pattern
    .trim()
    .split('|')
    .flatMap((part) => {
      try {
        return [patternOf(`(?is)^(?:${part.replace(/\*+/g, '.*')})\\z`)];
      } catch {
        return [];
      }
    });
  return (name) => expressions.some((expression) => expression.test(name));
}

const listOf = (column: string, names: Iterable<string>, pattern: string | undefined) =>
  outputOfTexts(
    [column],
    [...names]
      .filter(matcherOf(pattern))
      .sort()
      .map((name) => [name]),
  );

export const showCatalogs: Command<'ShowCatalogs'> = async ({ pattern }) => listOf('catalog', [CATALOG_NAME], pattern);

export const showDatabases: Command<'ShowDatabases'> = async ({ database, pattern }, context) => {
  const isNested = database && databaseName(database) !== CATALOG_NAME && requireDatabase(database, context);
  return listOf('namespace', isNested ? [] : context.loader.snapshot.databases.keys(), pattern);
};

export const showCurrentDatabase: Command<'ShowCurrentDatabase'> = async (_, { session }) =>
  outputOfTexts(['catalog', 'namespace'], [[CATALOG_NAME, session.database]]);

export const showFunctions: Command<'ShowFunctions'> = async ({ isUserOnly, database, pattern }, context) => {
  const { session } = context;
  const { name: parent, routines = [] } = requireDatabase(database ?? { parts: [session.database] }, context);
  const plain = [
    ...(isUserOnly ? [] : publicFunctionNames()),
    ...session.functions.keys(),
    ...(session.routines ?? []).map(({ name }) => name),
  ];
  const matches = matcherOf(pattern);
  const stored = routines.filter(({ name }) => matches(name)).map(({ name }) => `${CATALOG_NAME}.${parent}.${name}`);
  return listOf('function', [...plain.filter(matches), ...stored], undefined);
};

/** The objects of the database come first, and then the temporary ones. */
export function objectsIn(
  { database, pattern }: Omit<StatementOf<'ShowViews'>, 'kind'>,
  context: StatementContext,
): NamedObject[] {
  const { engine, session, loader } = context;
  const name = database ? databaseName(database) : session.database;
  if (name !== GLOBAL_DATABASE) requireDatabase({ parts: [name], span: database?.span }, context);
  const matches = matcherOf(pattern);
  const groups: NamedObject[][] = [
    [...loader.snapshot.objects.values(), ...engine.globalViews.values()].filter((object) => object.database === name),
    [...new Map<string, NamedObject>([...engine.restoredViews, ...session.temporary]).values()],
  ];
  return groups.flatMap((group) =>
    group.filter((object) => matches(object.name)).sort((a, b) => (a.name < b.name ? -1 : 1)),
  );
}

const headOf = (nameColumn: string) => [
  field('namespace', STRING, false),
  field(nameColumn, STRING, false),
  field('isTemporary', BOOLEAN, false),
];
const rowOf = (object: NamedObject, { loader }: StatementContext) => [
  object.database ?? '',
  object.name,
  loader.isTemporary(object),
];

const listing = (nameColumn: string, objects: readonly NamedObject[], context: StatementContext): Output => ({
  ...outputOfRows(
    headOf(nameColumn),
    objects.map((object) => rowOf(object, context)),
  ),
  shellLines: objects.map(({ name }) => name),
});

export const showTables: Command<'ShowTables'> = async (statement, context) => {
  const objects = objectsIn(statement, context);
  if (!statement.isExtended) return listing('tableName', objects, context);
  const information = (object: NamedObject) =>
    detailsOf(object, context)
      .map(([key, value]) => `${key}: ${value}\n`)
      .join('');
  return outputOfRows(
    [...headOf('tableName'), field('information', STRING, false)],
    objects.map((object) => [...rowOf(object, context), information(object)]),
  );
};

export const showViews: Command<'ShowViews'> = async (statement, context) =>
  listing(
    'viewName',
    objectsIn(statement, context).filter((object) => object.kind === 'view' || context.loader.isTemporary(object)),
    context,
  );

export const showColumns: Command<'ShowColumns'> = async ({ name, database }, context) => {
  const isQualified = name.parts.length > 1;
  if (database && isQualified && name.parts.at(-2)!.toLowerCase() !== databaseName(database))
    throw new SqlError(
      'SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE',
      'SHOW COLUMNS names two different databases.',
      database.span,
    );
  const object = context.require(
    database && !isQualified ? { ...name, parts: [...database.parts, ...name.parts] } : name,
  );
  return outputOfTexts(
    ['col_name'],
    (await shapeOf(object, context)).columns.map((column) => [column.name]),
  );
};

export const showProperties: Command<'ShowProperties'> = async ({ name, key }, context) => {
  const object = context.require(name);
  if (object.kind === 'temporaryView' || context.loader.isTemporary(object)) return outputOfTexts(['key', 'value'], []);
  const options = shownPairs(object.kind === 'table' ? object.options : {}).filter(([option]) => option !== 'path');
  const pairs = [
    ...shownPairs(object.properties),
    ...options.map(([option, value]) => [`option.${option}`, value]),
  ].sort();
  if (key === undefined) return outputOfTexts(['key', 'value'], pairs);
  const missing = [key, `Table ${qualifierOf(object).join('.')} does not have property: ${key}`];
  return outputOfTexts(['key', 'value'], [pairs.find(([other]) => other === key) ?? missing]);
};
