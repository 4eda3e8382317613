// CACHE TABLE, UNCACHE TABLE, CLEAR CACHE and REFRESH.

import { displayNameOf } from '../cache/entry.js';
import { SqlError } from '../core/errors.js';
import { StorageLevel } from '../core/storage-level.js';
import type { NamedObject } from '../engine/name-loader.js';
import { rehearsingBeside } from '../engine/rehearsal.js';
import type { TemporaryView } from '../engine/session-state.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { View } from '../logical/plan.js';
import type { QueryText, StatementOf } from '../logical/statement.js';
import { isPathName } from '../sources/formats.js';
import { recordOf } from './cache-records.js';
import type { Command } from './output.js';
import { analyzerOf, putTemporary, setTemporary } from './temporary.js';
import { temporaryViewOf } from './views.js';

/** Unlike other views it gains the columns that its sources gain, so that it always equals a fresh run of its query. */
const cachedViewOf = async (name: string, body: QueryText, context: StatementContext): Promise<TemporaryView> => ({
  ...(await temporaryViewOf(name, body, undefined, context)),
  queryColumns: undefined,
});

function isManualRefresh({ options: { refresh = 'auto' } }: StatementOf<'Cache'>): boolean {
  if (!/^(auto|manual)$/i.test(refresh))
    throw new SqlError('INVALID_ARGUMENT', `The option 'refresh' is 'auto' or 'manual', not '${refresh}'.`);
  return refresh.toLowerCase() === 'manual';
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
  const view = await context.analyzeObject(object);
  const isManual = isManualRefresh(statement);
  const record = await recordOf(object, view, { sql: statement.body?.sql, level: level.name, isManual }, context);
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
    if (!statement.lazy)
      await rehearsingBeside(cache.acquireRows(entry, view, settings).fill(execution), view, context.engine);
    if (record && !existing) catalog.putCacheRecord(record);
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
  const object = created ?? (await context.requireOrAtPath(name));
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
  const object = isPathName(name.parts) ? await context.requireOrAtPath(name) : loader.find(name.parts);
  const unnamed = cache.entries.find(
    (entry) => entry.spec.name === undefined && displayNameOf(entry) === name.parts.join('.'),
  );
  if (!object && !unnamed && !ifExists) throw loader.notFound(name.parts, name.span);
  if (!object) return unnamed && cache.drop(unnamed);
  // A table whose files are gone can still be uncached.
  const view: View | undefined = await context.analyzeObject(object).catch(() => undefined);
  const own = cache.entries.find(({ origin }) => origin === object.id) ?? (view && cache.find(view, settings));
  for (const entry of cache.entries)
    if (entry === own || (!loader.isTemporary(object) && entry.definition.dependencies.has(object.id)))
      cache.drop(entry);
};

export const clearCache: Command<'ClearCache'> = async (_, { engine }) => {
  for (const entry of engine.cache.entries) engine.cache.drop(entry);
  engine.store.files.trim(0);
};

async function refreshSources(object: NamedObject, context: StatementContext): Promise<void> {
  const { loader } = context;
  if (object.kind === 'table') return loader.providerOf(object).refresh();
  // A view that is broken may still name some tables that are not.
  await loader.load(object).catch(() => {});
  // A source without versions is fetched again only under its own name.
  for (const [table, provider] of loader.loadedTables) if (!table.isUnversioned) await provider.refresh();
}

/** Gives the files behind a name new versions, and takes new snapshots of what reads it. */
export const refresh: Command<'Refresh'> = async ({ name }, outer) => {
  const { cache, listings } = outer.engine;
  listings.distrust();
  if (!name) return;
  const context = outer.refreshed();
  const object = await context.requireOrAtPath(name);
  await refreshSources(object, context);
  for (const entry of cache.entries) {
    const { isSnapshot, dependencies } = entry.definition;
    if (!isSnapshot || !dependencies.has(object.id)) continue;
    cache.empty(entry);
    if (!entry.spec.isManual) continue;
    await cache.acquireRows(entry, await entry.spec.analyze(), context.settings).fill(context.execution);
  }
};
