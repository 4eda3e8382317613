// What past queries would have cost without the cache, and so what its entries have saved.

import { nodesOf } from '../../core/tree.js';
import type { Plan } from '../../logical/plan.js';
import { expressionsOf, outputOf } from '../../logical/plan.js';
import { allPlansOf } from '../../logical/walk.js';
import { estimateOf } from '../../optimizer/estimates.js';
import { allNodesOf } from '../../physical/plan.js';
import type { Entry } from '../entry.js';
import type { QueryRecord } from '../history.js';
import { fillWorkOf, USUAL_MS_PER_WORK, workOf } from './work.js';

/** The work of a query as it ran, and as it would have run with no cache. */
export type RunWork = Readonly<{ readShare: number; actual: number; uncached: number }>;

/** A LIMIT or a selective filter reads only some of the rows, and would do so with or without a cache. */
function readShareOf({ matched, rowsRead }: QueryRecord): number {
  const leaves = allPlansOf(matched).filter(({ kind }) => kind === 'Scan' || kind === 'InMemoryRelation');
  const rowCount = leaves.reduce((sum, leaf) => sum + estimateOf(leaf).rowCount, 0);
  return rowCount > 0 ? Math.min(1, rowsRead / rowCount) : 1;
}

/** By the matched plan, which a query that runs again shares with its earlier runs. */
const knownWork = new WeakMap<Plan, RunWork>();

export function runWorkOf(record: QueryRecord): RunWork {
  let work = knownWork.get(record.matched);
  if (!work) {
    const readShare = readShareOf(record);
    const uncached = workOf(record.plan, readShare);
    work = { readShare, uncached, actual: record.used.size > 0 ? workOf(record.matched, readShare) : uncached };
    knownWork.set(record.matched, work);
  }
  return work;
}

const fillWorks = new WeakMap<Plan, number>();

/** How long a unit of work took when the entry was filled. */
function msPerWorkOf(entry: Entry, threads: number): number {
  const { definition, usage, rows } = entry;
  if (usage.fillMs === 0 || !rows) return USUAL_MS_PER_WORK;
  const { plan } = definition;
  if (!fillWorks.has(plan)) fillWorks.set(plan, fillWorkOf(plan, rows.statistics().rowCount));
  // Partitions are filled side by side, and `fillMs` adds up their times.
  return usage.fillMs / Math.min(threads, Math.max(1, rows.blocks().length)) / fillWorks.get(plan)!;
}

const shapeKeys = new WeakMap<Plan, string>();

/** Equal for queries that differ only in their constants. */
function shapeKeyOf({ plan }: QueryRecord): string {
  if (!shapeKeys.has(plan)) {
    const outline = (node: Plan) =>
      expressionsOf(node).map((expr) => nodesOf(expr).map((part) => ('name' in part ? part.name : '')));
    shapeKeys.set(
      plan,
      allPlansOf(plan)
        .map((node) => `${node.kind === 'View' ? node.origin : node.kind}${outline(node)}`)
        .join(),
    );
  }
  return shapeKeys.get(plan)!;
}

/** How long a unit of work took the queries like this one that ran without the cache. The first runs are the slowest. */
function measuredMsPerWork(record: QueryRecord, history: readonly QueryRecord[]): number | undefined {
  const alike = history.filter((other) => other.used.size === 0 && shapeKeyOf(other) === shapeKeyOf(record));
  const rates = alike.map((other) => other.runMs / runWorkOf(other).uncached).sort((a, b) => a - b);
  return rates[(rates.length - 1) >> 1];
}

/** Adds what the query has saved to the entries that it read. Filling and refreshing are taken off as they happen. */
export function creditSavings(record: QueryRecord, history: readonly QueryRecord[], threads: number): void {
  const entries = [...record.used].filter(({ definition }) => !definition.isSnapshot);
  for (const entry of record.used)
    if (entry.definition.isSnapshot && !record.hasFilled)
      entry.usage.savedMs += snapshotSavingOf(entry, record, threads);
  if (entries.length === 0) return;
  const { actual, uncached } = runWorkOf(record);
  const msPerWork =
    measuredMsPerWork(record, history) ?? Math.min(...entries.map((entry) => msPerWorkOf(entry, threads)));
  const savedMs = Math.max(0, uncached - actual) * msPerWork;
  for (const { usage } of entries) usage.savedMs += savedMs / entries.length;
}

/** Its definition is not part of the query's plan, so the columns that the query reads of it are looked up. */
function snapshotSavingOf(entry: Entry, record: QueryRecord, threads: number): number {
  const { plan } = entry.definition;
  const scans = allNodesOf(record.physical).filter((node) => node.kind === 'InMemoryTableScan');
  const own = scans.filter(({ relation }) => relation.identity === entry.rows?.identity);
  const needs = own.flatMap(({ ordinals }) => ordinals.flatMap((ordinal) => outputOf(plan)[ordinal] ?? []));
  return workOf(plan, runWorkOf(record).readShare, needs) * msPerWorkOf(entry, threads);
}
