// What to cache and what to drop, from a session's measured history.

import { randomUUID } from 'node:crypto';
import type { MemoryPool } from '../../columnar/pool.js';
import { withoutSecrets } from '../../core/secrets.js';
import type { Settings } from '../../core/settings.js';
import { StorageLevel } from '../../core/storage-level.js';
import { isNumberLike, quoteIdentifier } from '../../core/types.js';
import { planKey } from '../../logical/canonical.js';
import { identifierSql } from '../../logical/expression-sql.js';
import type { Origin } from '../../logical/plan.js';
import { outputOf, type Plan, type View } from '../../logical/plan.js';
import { allPlansOf } from '../../logical/walk.js';
import { withoutViews } from '../../optimizer/cache/match.js';
import { nameOfLeaf } from '../../optimizer/cache/miss.js';
import { selectBlockOf } from '../../optimizer/cache/select-block.js';
import { planSql, type TableNamer, unusedName } from '../../optimizer/cache/to-sql.js';
import { estimateOf } from '../../optimizer/estimates.js';
import { optimize } from '../../optimizer/optimize.js';
import { contentsOf, displayNameOf, type Entry } from '../entry.js';
import type { QueryRecord } from '../history.js';
import type { CacheManager } from '../manager.js';
import { findSharedWork, type SharedWork } from './shared-work.js';

export type Advice = Readonly<{
  action: 'CACHE' | 'UNCACHE';
  statement: string;
  uses: number;
  savedMs: number;
  estimatedBytes: number;
  reason: string;
}>;

/** What advice needs to know of a session. */
export type AdviceScope = Readonly<{
  cache: CacheManager;
  pool: MemoryPool;
  settings: Settings;
  /** The session's recent queries, oldest first. */
  history: QueryRecord[];
  /** The names of all tables and views. */
  takenNames(): Set<string>;
  /** How a query of the session would name this table or view. */
  nameOf(origin: Origin | undefined): readonly string[] | undefined;
  /** Rejects unless the query is valid in the session. */
  check(sql: string): Promise<unknown>;
}>;

const NUMBER_BYTES = 6;
const OTHER_BYTES = 20;
/** Smaller differences between two timings are noise. */
const MIN_MEASURABLE_MS = 5;
/** An automatic entry gets this many queries to be used in. */
const AUTO_TRIAL_QUERIES = 20;

const BETTER_LEVELS = new Map([
  ['MEMORY_ONLY', 'MEMORY_AND_DISK_SER'],
  ['MEMORY_ONLY_SER', 'MEMORY_AND_DISK_SER'],
  ['MEMORY_AND_DISK', 'MEMORY_AND_DISK_SER'],
]);

const estimatedBytesOf = (plan: Plan) =>
  estimateOf(optimize(withoutViews(plan), true)).rowCount *
  outputOf(plan).reduce((sum, { type }) => sum + (isNumberLike(type) ? NUMBER_BYTES : OTHER_BYTES), 0);

const viewsOf = (records: readonly QueryRecord[]) =>
  records.flatMap(({ plan }) => allPlansOf(plan)).filter((plan): plan is View => plan.kind === 'View');

function tableNamer(records: readonly QueryRecord[], scope: AdviceScope): TableNamer {
  const views = new Map(viewsOf(records).map((view) => [view.inputs[0], view]));
  return (leaf) => {
    if (leaf.kind !== 'Scan' && leaf.kind !== 'InMemoryRelation') return undefined;
    const parts = scope.nameOf(views.get(leaf)?.origin);
    if (parts) return { sql: parts.map(identifierSql).join('.'), name: parts.at(-1)! };
    if (leaf.kind !== 'Scan') return undefined;
    return { sql: `${leaf.table.format}.${quoteIdentifier(leaf.table.label)}`, name: 'file' };
  };
}

const isWork = ({ kind }: Plan) => kind === 'Scan' || kind === 'Range' || kind === 'Join';

/** The work that the session repeats and that the cache does not yet spare it. */
function openWork(records: readonly QueryRecord[], { cache, settings }: AdviceScope): SharedWork[] {
  const withReuse = settings.with('hearth.cache.reuse', 'true');
  return findSharedWork(records.filter(({ plan }) => allPlansOf(cache.rematch(plan, withReuse)).some(isWork)));
}

async function cacheAdvice(
  { plan, records, savedMs }: SharedWork,
  names: Set<string>,
  scope: AdviceScope,
): Promise<Advice[]> {
  const [leaf] = selectBlockOf(plan).leaves;
  const tables = selectBlockOf(leaf.kind === 'Aggregate' ? leaf.inputs[0] : plan).leaves.map(nameOfLeaf);
  let sql: string;
  try {
    sql = planSql(plan, tableNamer(records, scope));
    // Its tables may be gone by now.
    await scope.check(sql);
  } catch {
    return [];
  }
  // Shown with its secret masked, the statement would cache other rows.
  if (withoutSecrets(sql) !== sql) return [];
  const estimatedBytes = estimatedBytesOf(plan);
  const fits = estimatedBytes < scope.pool.budgetBytes / 2;
  const name = unusedName(`${tables[0].match(/\w+/g)?.at(-1) ?? 'query'}_cache`, names);
  const work = tables.length > 1 ? `joined ${tables.join(', ')}` : `read ${tables[0]}`;
  const kept =
    leaf.kind === 'Aggregate'
      ? 'They all aggregate it alike, so this keeps the groups'
      : 'This keeps only the rows and columns that they need';
  return [
    {
      action: 'CACHE',
      uses: records.length,
      savedMs,
      estimatedBytes,
      statement: `CACHE TABLE ${identifierSql(name)}${fits ? '' : " OPTIONS ('storageLevel' 'MEMORY_AND_DISK_SER')"} AS ${sql}`,
      reason: `${records.length} queries ${work}. ${kept}${fits ? '' : ', compressed, since it is large for the memory'}.`,
    },
  ];
}

const meanMs = (records: readonly QueryRecord[]) =>
  records.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0) / records.length;

/** How much longer the queries that ran both with and without the entry took with it. */
function measuredLossMs(entry: Entry, history: readonly QueryRecord[]): number {
  const losses = history
    .filter(({ used, hasFilled }) => used.has(entry) && !hasFilled)
    .flatMap(({ plan, elapsedMs }) => {
      const without = history.filter((other) => other.used.size === 0 && planKey(other.plan) === planKey(plan));
      return without.length > 0 ? [elapsedMs - meanMs(without)] : [];
    });
  return losses.length > 1 && losses.every((loss) => loss > MIN_MEASURABLE_MS) ? losses.reduce((a, b) => a + b) : 0;
}

function entryAdvice(entry: Entry, { history, cache }: AdviceScope): Advice[] {
  const { usage, spec } = entry;
  const { blocks, memoryBytes, diskBytes } = contentsOf(entry);
  const name = identifierSql(displayNameOf(entry));

  const uncache = (reason: string, savedMs = 0): Advice => ({
    action: 'UNCACHE',
    statement: `UNCACHE TABLE ${name}`,
    uses: usage.hits,
    savedMs,
    estimatedBytes: memoryBytes + diskBytes,
    reason,
  });
  const isBuiltOn = cache.entries.some((other) => other !== entry && other.definition.dependencies.has(entry.origin));
  if (usage.hits === 0)
    return history.some(({ endedAt }) => endedAt > entry.createdAt) && !isBuiltOn
      ? [uncache('No query has used it.')]
      : [];
  // Dropping a snapshot would change answers.
  if (entry.definition.isSnapshot || isBuiltOn) return [];
  const lossMs = measuredLossMs(entry, history);
  const { leaves, conditions, values } = selectBlockOf(entry.definition.plan);
  const isGenerated =
    leaves.length === 1 &&
    leaves[0].kind === 'Range' &&
    conditions.length === 0 &&
    [...values.values()].every(({ kind }) => kind === 'Column');
  if (lossMs > 0 || isGenerated)
    return [uncache('Its rows are cheaper to read again from their source than to keep.', lossMs)];
  const level = BETTER_LEVELS.get(spec.level.name);
  if (!level || spec.name === undefined || usage.evictions < Math.max(2, blocks.length / 2)) return [];
  const reason = `Its partitions lost or found no memory ${usage.evictions} times. At ${level} they are smaller, and none is computed twice.`;
  const savedMs = (usage.fillMs * usage.evictions) / Math.max(1, blocks.length);
  return [
    uncache(`${reason} Run this first.`, savedMs),
    {
      ...uncache(reason, savedMs),
      action: 'CACHE',
      statement: `CACHE TABLE ${name} OPTIONS ('storageLevel' '${level}')`,
    },
  ];
}

/** Best first. */
export async function adviceFor(scope: AdviceScope): Promise<Advice[]> {
  const { cache, history } = scope;
  const names = scope.takenNames();
  const advice = cache.entries.flatMap((entry) => entryAdvice(entry, scope));
  for (const work of openWork(history, scope)) advice.push(...(await cacheAdvice(work, names, scope)));
  return advice.sort((a, b) => b.savedMs - a.savedMs);
}

/** Adds lazy entries for repeated work that fits in spare memory, and drops the automatic ones that do not pay. */
export function followAdvice(scope: AdviceScope): void {
  const { cache, pool, history, settings } = scope;
  const trial = history.slice(-AUTO_TRIAL_QUERIES);
  for (const entry of cache.entries.filter(({ spec }) => spec.isAutomatic)) {
    const isIdle =
      trial.length === AUTO_TRIAL_QUERIES &&
      trial.every(({ used, endedAt }) => endedAt > entry.createdAt && !used.has(entry));
    if (!isIdle && entry.usage.evictions === 0) continue;
    cache.drop(entry);
    // The queries that led to it would bring it straight back.
    history.splice(
      0,
      history.length,
      ...history.filter(({ endedAt, used }) => endedAt > entry.createdAt && !used.has(entry)),
    );
  }
  for (const { plan, records } of openWork(
    history.filter(({ isVolatile }) => !isVolatile),
    scope,
  )) {
    if (estimatedBytesOf(plan) > pool.freeBytes / 2) continue;
    const view: View = { kind: 'View', inputs: [plan], name: 'automatic', origin: randomUUID() };
    if (cache.find(view, settings)) continue;
    const spec = {
      name: undefined,
      level: StorageLevel.MEMORY_ONLY,
      isManual: false,
      isAutomatic: true,
      analyze: () => Promise.reject(new Error('It has no definition')),
    };
    cache.add(view, spec, settings, new Set(viewsOf(records).map(({ origin }) => origin)));
  }
}
