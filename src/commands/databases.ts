// CREATE, ALTER, DROP and USE of databases.
import { CATALOG_NAME, type DatabaseDefinition, DEFAULT_DATABASE, GLOBAL_DATABASE } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { Notes, NotesChange, ObjectName } from '../logical/statement.js';
import { databaseNotFound } from './object-names.js';
import type { Command } from './output.js';
import { drop } from './tables.js';

export function databaseName({ parts, span }: ObjectName): string {
  const names = parts.map((part) => part.toLowerCase());
  if (names.length > (names[0] === CATALOG_NAME ? 2 : 1)) throw databaseNotFound(names.join('.'), span);
  return names.at(-1)!;
}

export function requireDatabase(name: ObjectName, { engine }: StatementContext): DatabaseDefinition {
  const database = engine.catalog.snapshot.databases.get(databaseName(name));
  if (!database) throw databaseNotFound(databaseName(name), name.span);
  return database;
}

export function withNotes<T extends Notes>(object: T, { comment, properties, unset = [] }: NotesChange): T {
  const { comment: asProperty = object.comment, ...all } = { ...object.properties, ...properties };
  const kept = Object.entries(all).filter(([key]) => !unset.includes(key));
  return {
    ...object,
    comment: unset.includes('comment') ? undefined : (comment ?? asProperty),
    properties: Object.fromEntries(kept),
  };
}

export const createDatabase: Command<'CreateDatabase'> = async (
  { name: written, ifNotExists, comment, properties },
  { engine: { catalog } },
) => {
  const name = databaseName(written);
  if (!/^\w+$/.test(name) || name === GLOBAL_DATABASE)
    throw new SqlError(
      'INVALID_SCHEMA_OR_RELATION_NAME',
      `A database's name has only letters, digits and _, and is not ${GLOBAL_DATABASE}.`,
      written.span,
    );
  if (!catalog.snapshot.databases.has(name)) catalog.putDatabase({ kind: 'database', name, comment, properties });
  else if (!ifNotExists)
    throw new SqlError('SCHEMA_ALREADY_EXISTS', `A database \`${name}\` already exists.`, written.span);
};

export const alterDatabase: Command<'AlterDatabase'> = async (statement, context) =>
  context.engine.catalog.putDatabase(withNotes(requireDatabase(statement.name, context), statement));

export const dropDatabase: Command<'DropDatabase'> = async ({ name: written, ifExists, cascades }, context) => {
  const { catalog } = context.engine;
  if (ifExists && !catalog.snapshot.databases.has(databaseName(written))) return;
  const { name, routines = [] } = requireDatabase(written, context);
  if (routines.length > 0 && !cascades)
    throw new SqlError('SCHEMA_NOT_EMPTY', `The database \`${name}\` has functions. Drop them, or add CASCADE.`);
  if (name === DEFAULT_DATABASE)
    throw new SqlError('UNSUPPORTED_FEATURE.DROP_DATABASE', 'The default database cannot be dropped.', written.span);
  for (const object of catalog.snapshot.objects.values())
    if (cascades && object.database === name)
      await drop(
        { kind: 'Drop', name: { parts: [name, object.name] }, objectKind: object.kind, ifExists: true },
        context,
      );
  catalog.dropDatabase(name);
};

export const use: Command<'Use'> = async ({ name, isCatalog }, context) => {
  if (name.parts.join('.').toLowerCase() === CATALOG_NAME) return;
  if (isCatalog) throw new SqlError('CATALOG_NOT_FOUND', `The only catalog is ${CATALOG_NAME}.`);
  context.session.database = requireDatabase(name, context).name;
};
