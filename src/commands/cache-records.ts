// The records by which CACHE TABLE entries come back when their store opens again.

import { randomUUID } from 'node:crypto';
import type { Parameters } from '../analyzer/context.js';
import { definitionKeyOf } from '../cache/definition.js';
import { originsOf } from '../cache/sources.js';
import type { CacheRecord } from '../catalog/definitions.js';
import { DEFAULT_DATABASE } from '../catalog/definitions.js';
import { secretInQuery } from '../catalog/secret-options.js';
import { pauser } from '../core/pauses.js';
import { StorageLevel } from '../core/storage-level.js';
import type { NamedObject } from '../engine/name-loader.js';
import type { TemporaryObject, TemporaryView } from '../engine/session-state.js';
import { newSessionState } from '../engine/session-state.js';
import { StatementContext } from '../engine/statement-context.js';
import { evaluateConstant } from '../logical/evaluate.js';
import { literal } from '../logical/expression.js';
import { expressionSql } from '../logical/expression-sql.js';
import type { View } from '../logical/plan.js';
import { parseExpression, parseQuery } from '../parser/parse.js';
import { constantIn } from './constants.js';
import { analyzerOf } from './temporary.js';

const NO_COLUMNS = { column: () => '', subquery: () => '' };

function storedParameters(parameters: Parameters): CacheRecord['parameters'] {
  if (parameters.size === 0) return undefined;
  return [...parameters].map(([name, value]) => [name, expressionSql(value, NO_COLUMNS)]);
}

function restoredParameters({ parameters = [] }: CacheRecord, context: StatementContext): Parameters {
  const literalOfSql = (sql: string) => {
    const expr = constantIn(parseExpression(sql), context)!;
    return literal(evaluateConstant(expr), expr.type);
  };
  return new Map(parameters.map(([name, sql]) => [name, literalOfSql(sql)]));
}

function viewOfRecord(record: CacheRecord, sql: string, context: StatementContext): TemporaryView {
  const parameters = restoredParameters(record, context);
  const texts = Object.fromEntries([...parameters].map(([name, { value }]) => [name, value]));
  return {
    kind: 'temporaryView',
    id: randomUUID(),
    name: record.name,
    query: parseQuery(sql, texts),
    parameters,
    searchDatabase: record.searchDatabase ?? DEFAULT_DATABASE,
    temporaryNames: new Set(record.temporaryNames),
    isRestored: true,
  };
}

/**
 * Whether a new session would find the same plan in the record. It would not if the query rests on something that ends
 * with this session: a temporary view that has no record of its own, a variable or a temporary function.
 */
async function meansTheSameLater(
  record: CacheRecord,
  sql: string,
  view: View,
  context: StatementContext,
): Promise<boolean> {
  const { engine, session, execution } = context;
  const isRecorded = ({ id }: TemporaryObject) => engine.cache.byOrigin(id)?.spec.recordName !== undefined;
  const temporary = new Map([...session.temporary].filter(([, object]) => isRecorded(object)));
  const later = new StatementContext(engine, { ...newSessionState(session.settings), temporary }, execution);
  try {
    const restored = await later.analyzeObject(viewOfRecord(record, sql, later));
    const readsGlobalView = [...engine.globalViews.values()].some(({ id }) => originsOf(view).has(id));
    return !readsGlobalView && definitionKeyOf(restored) === definitionKeyOf(view);
  } catch (error) {
    if (execution.isCancelled) throw error;
    return false;
  }
}

/** What brings the entry of `object` back after a restart, if anything can. `sql` is that of a CACHE TABLE ... AS. */
export async function recordOf(
  object: NamedObject,
  view: View,
  { sql, level, isManual }: Pick<CacheRecord, 'sql' | 'level' | 'isManual'>,
  context: StatementContext,
): Promise<CacheRecord | undefined> {
  const { restrictions, catalog } = context.engine;
  if (restrictions.isReadOnly || !catalog.isDurable) return undefined;
  if (!context.loader.isTemporary(object)) return { name: object.id, objectId: object.id, level, isManual };
  if (sql === undefined || object.kind !== 'temporaryView' || secretInQuery(object.query)) return undefined;
  const record: CacheRecord = {
    name: object.name,
    level,
    isManual,
    sql,
    searchDatabase: object.searchDatabase,
    temporaryNames: [...object.temporaryNames],
    parameters: storedParameters(object.parameters),
  };
  return (await meansTheSameLater(record, sql, view, context)) ? record : undefined;
}

function objectOfRecord(record: CacheRecord, context: StatementContext): NamedObject | undefined {
  if (record.sql === undefined) return context.loader.snapshot.objects.get(record.objectId!);
  try {
    return viewOfRecord(record, record.sql, context);
  } catch {
    return undefined;
  }
}

async function restoreEntry(record: CacheRecord, object: NamedObject, context: StatementContext): Promise<void> {
  const { engine, settings } = context;
  const view = await context.analyzeObject(object);
  const spec = {
    name: object.name,
    level: StorageLevel.fromString(record.level),
    isManual: record.isManual,
    recordName: record.name,
    analyze: analyzerOf(object, context),
  };
  engine.cache.restoreRows(engine.cache.add(view, spec, settings), view, settings);
}

/** An entry whose sources are missing is left for a later run, in which they may be back. */
export async function restoreCache(context: StatementContext): Promise<void> {
  const { cache, catalog, restoredViews } = context.engine;
  await context.engine.findStoredBlocks(context.settings);
  const pause = pauser();
  const objects = new Map<CacheRecord, NamedObject>();
  // All names come first, since an entry may read one that was recorded after it.
  for (const record of catalog.cacheRecords()) {
    const object = objectOfRecord(record, context);
    if (object) objects.set(record, object);
    if (object?.kind === 'temporaryView') restoredViews.set(record.name, object);
    await pause();
  }
  for (const [record, object] of objects) {
    await restoreEntry(record, object, context).catch(() => restoredViews.delete(record.name));
    await pause();
  }
  for (const entry of cache.entries) {
    // It may have been filled from an entry that it does not name. Its first use plans that again, and finds its blocks.
    if (!entry.rows?.hasAnyBlock) cache.empty(entry, true);
    await pause();
  }
}
