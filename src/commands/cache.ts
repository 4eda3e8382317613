// CACHE TABLE, UNCACHE TABLE, CLEAR CACHE and REFRESH.

import { displayNameOf, type EntrySpec } from '../cache/entry.js';
import type { CacheRecord } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import { StorageLevel } from '../core/storage-level.js';
import type { NamedObject } from '../engine/name-loader.js';
import type { TemporaryView } from '../engine/session-state.js';
import { isSparkView, reloadSparkView } from '../engine/spark-views.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { View } from '../logical/plan.js';
import type { QueryText, StatementOf } from '../logical/statement.js';
import type { Command } from './output.js';
import { putTemporary, setTemporary, temporaryObjects } from './temporary.js';
import { temporaryViewOf } from './views.js';

/** Unlike other views it gains the columns that its sources gain, so that it always equals a fresh run of its query. */
export const cachedViewOf = async (
  name: string,
  body: QueryText,
  context: StatementContext,
): Promise<TemporaryView> => ({
  ...(await temporaryViewOf(name, body, undefined, context)),
  queryColumns: undefined,
});

/** Follows the object through renames, for as long as it exists. */
export function analyzerOf({ id }: NamedObject, origin: StatementContext): EntrySpec['analyze'] {
  return async () => {
    const context = origin.refreshed();
    const object =
      context.engine.catalog.snapshot.objects.get(id) ??
      temporaryObjects(context).find((candidate) => candidate.id === id);
    if (!object) throw new SqlError('TABLE_OR_VIEW_NOT_FOUND', 'The cached table or view was dropped.');
    return context.analyzeObject(object);
  };
}

function isManualRefresh({ options: { refresh = 'auto' } }: StatementOf<'Cache'>): boolean {
  if (!/^(auto|manual)$/i.test(refresh))
    throw new SqlError('INVALID_ARGUMENT', `The option 'refresh' is 'auto' or 'manual', not '${refresh}'.`);
  return refresh.toLowerCase() === 'manual';
}

/** What brings the entry back after a restart, unless it rests on something that ends with the session. */
function recordOf(
  { body, name }: StatementOf<'Cache'>,
  object: NamedObject,
  context: StatementContext,
): Pick<CacheRecord, 'name' | 'objectId' | 'sql' | 'searchDatabase'> | undefined {
  if (context.engine.restrictions.isReadOnly) return undefined;
  if (!context.loader.isTemporary(object)) return { name: object.id, objectId: object.id };
  return body && context.parameters.size === 0
    ? { name: name.parts[0].toLowerCase(), sql: body.sql, searchDatabase: context.session.database }
    : undefined;
}

async function cacheObject(
  statement: StatementOf<'Cache'>,
  object: NamedObject,
  level: StorageLevel,
  context: StatementContext,
): Promise<void> {
  const {
    engine: { cache, catalog },
    settings,
    execution,
  } = context;
  const [view, isManual, record] = [
    await context.analyzeObject(object),
    isManualRefresh(statement),
    recordOf(statement, object, context),
  ];
  const equal = cache.find(view, settings);
  if (equal?.spec.isAutomatic) cache.drop(equal);
  const existing = !equal?.spec.isAutomatic && (!isManual || equal?.origin === view.origin) ? equal : undefined;
  if (existing && isManual && !existing.spec.isManual)
    throw new SqlError(
      'INVALID_ARGUMENT',
      `\`${object.name}\` is already cached without manual refresh. UNCACHE it first.`,
    );
  const spec = {
    name: statement.name.parts.at(-1),
    level,
    isManual,
    recordName: record?.name,
    analyze: analyzerOf(object, context),
  };
  const entry = existing ?? cache.add(view, spec, settings);
  try {
    if (!statement.lazy) await cache.rowsOf(entry, view, settings).fill(execution);
    if (record && !existing) catalog.putCacheRecord({ ...record, level: level.name, isManual });
  } catch (error) {
    if (!existing) cache.drop(entry);
    throw error;
  }
}

export const cacheTable: Command<'Cache'> = async (statement, context) => {
  const { name, body, options } = statement;
  const level =
    options.storagelevel === undefined
      ? context.settings.get('spark.sql.defaultCacheStorageLevel')
      : StorageLevel.fromString(options.storagelevel);
  if (body && name.parts.length > 1)
    throw new SqlError(
      '_LEGACY_ERROR_TEMP_0037',
      'CACHE TABLE ... AS makes a temporary view, whose name cannot have a database.',
      name.span,
    );
  const created = body && (await cachedViewOf(name.parts[0].toLowerCase(), body, context));
  const object = created ?? context.require(name);
  if (created) await putTemporary(created, false, context);
  try {
    if (level !== StorageLevel.NONE) await cacheObject(statement, object, level, context);
  } catch (error) {
    if (created) setTemporary(context.session, created.name, undefined);
    throw error;
  }
};

/** As in Spark, uncaching a stored table or view also drops the entries that are built on it. */
export const uncacheTable: Command<'Uncache'> = async ({ name, ifExists }, context) => {
  const {
    engine: { cache },
    loader,
    settings,
  } = context;
  const object = loader.find(name.parts);
  const unnamed = cache.entries.find(
    (entry) => entry.spec.name === undefined && displayNameOf(entry) === name.parts.join('.'),
  );
  if (!object && !unnamed && !ifExists) throw loader.notFound(name.parts, name.span);
  if (!object) return unnamed && cache.drop(unnamed);
  // A table whose files are gone can still be uncached.
  const view: View | undefined = await context.analyzeObject(object).catch(() => undefined);
  const own = cache.entries.find(({ origin }) => origin === object.id) ?? (view && cache.find(view, settings));
  for (const entry of cache.entries)
    if (entry === own || (!loader.isTemporary(object) && entry.dependencies.has(object.id))) cache.drop(entry);
};

export const clearCache: Command<'ClearCache'> = async (_, { engine }) => {
  for (const entry of engine.cache.entries) engine.cache.drop(entry);
  engine.store.files.trim(0);
};

/** Other entries are always fresh, so only snapshots have anything to do. */
export const refresh: Command<'Refresh'> = async ({ name }, outer) => {
  outer.engine.listings.distrust();
  if (!name) return;
  const context = outer.refreshed();
  const { cache } = context.engine;
  const object = context.require(name);
  const { id } = object;
  if (object.kind === 'table' && isSparkView(object))
    await reloadSparkView(object, context.settings.get('spark.sql.session.timeZone'));
  for (const entry of cache.entries.filter(({ isSnapshot, dependencies }) => isSnapshot && dependencies.has(id))) {
    cache.empty(entry);
    if (entry.spec.isManual)
      await cache.rowsOf(entry, await entry.spec.analyze(), context.settings).fill(context.execution);
  }
};
