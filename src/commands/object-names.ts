// The names that CREATE statements give.

import type { Definition } from '../catalog/definitions.js';
import { type Span, SqlError } from '../core/errors.js';
import { repeatedName } from '../core/names.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { ObjectName } from '../logical/statement.js';

export function assertDistinctNames(names: readonly string[]): void {
  const repeated = repeatedName(names);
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
