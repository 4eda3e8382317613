// Bringing back the cache entries that a store recorded in an earlier run.
import type { CacheRecord } from '../catalog/definitions.js';
import { StorageLevel } from '../core/storage-level.js';
import { StatementContext } from '../engine/statement-context.js';
import { parseQuery } from '../parser/parse.js';
import { analyzerOf, cachedViewOf } from './cache.js';

async function restoreEntry(
  { name, objectId, sql, searchDatabase, level, isManual }: CacheRecord,
  opening: StatementContext,
): Promise<void> {
  const { engine, settings, session, execution } = opening;
  const context = new StatementContext(engine, { ...session, database: searchDatabase ?? session.database }, execution);
  const object =
    sql === undefined
      ? engine.catalog.snapshot.objects.get(objectId!)!
      : await cachedViewOf(name, { query: parseQuery(sql), sql }, context);
  const view = await context.analyzeObject(object);
  if (object.kind === 'temporaryView') engine.restoredViews.set(name, object);
  const spec = {
    name: object.name,
    level: StorageLevel.fromString(level),
    isManual,
    recordName: name,
    analyze: analyzerOf(object, context),
  };
  engine.cache.rowsOf(engine.cache.add(view, spec, settings), view, settings);
}

/** An entry whose sources are missing is left for a later run, in which they may be back. */
export async function restoreCache(context: StatementContext): Promise<void> {
  for (const record of context.engine.catalog.cacheRecords()) await restoreEntry(record, context).catch(() => {});
}
