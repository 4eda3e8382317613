// Putting temporary views and tables in a session, and taking them out.

import { randomUUID } from 'node:crypto';
import type { EntrySpec } from '../cache/entry.js';
import { GLOBAL_DATABASE } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import type { NamedObject } from '../engine/name-loader.js';
import { isAtPath } from '../engine/path-tables.js';
import type { SessionState, TemporaryObject, TemporaryView } from '../engine/session-state.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { FrameQuery } from '../logical/frame-syntax.js';

export const temporaryObjects = ({ engine, session }: StatementContext) => [
  ...session.temporary.values(),
  ...engine.restoredViews.values(),
  ...engine.globalViews.values(),
];

/** Follows the object through renames, for as long as it exists. */
export function analyzerOf(named: NamedObject, origin: StatementContext): EntrySpec['analyze'] {
  const { id } = named;
  return async () => {
    const context = origin.refreshed();
    if (named.kind === 'table' && isAtPath(named)) return context.analyzeObject(named);
    const object =
      context.engine.catalog.snapshot.objects.get(id) ??
      temporaryObjects(context).find((candidate) => candidate.id === id);
    if (!object) throw new SqlError('TABLE_OR_VIEW_NOT_FOUND', 'The cached table or view was dropped.');
    return context.analyzeObject(object);
  };
}

/** Any new object takes the place of a cache entry of its name from an earlier run. Its blocks may still be found. */
export function displaceRestored(name: string, { engine }: Pick<StatementContext, 'engine'>): void {
  const entry = engine.cache.entries.find(({ origin }) => origin === engine.restoredViews.get(name)?.id);
  engine.restoredViews.delete(name);
  if (entry) engine.cache.drop(entry, true);
}

/** The temporary view of a DataFrame, whose names are bound already. */
export const frameViewOf = (name: string, query: FrameQuery, session: SessionState): TemporaryView => ({
  kind: 'temporaryView',
  searchDatabase: session.database,
  id: randomUUID(),
  name,
  query,
  parameters: new Map(),
  temporaryNames: new Set(),
});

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

export const temporaryOf = (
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
