// What past queries would have cost without the cache, and so what its entries have saved.

import { LruMap } from '../../core/lru.js';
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

const shapeKeys = new WeakMap<Plan, string>();

/** Equal for queries that differ only in their constants. */
export function shapeKeyOf({ sql, plan, versions }: QueryRecord): string {
  let key = shapeKeys.get(plan);
  if (key === undefined) {
    const namesIn = (node: Plan) =>
      expressionsOf(node)
        .flatMap(nodesOf)
        .map((part) => ('name' in part ? part.name : ''));
    const text = sql?.replace(/'[^']*'|\b\d+/g, '') ?? allPlansOf(plan).map((node) => `${node.kind} ${namesIn(node)}`);
    key = `${[...versions.keys()]} ${text}`;
    shapeKeys.set(plan, key);
  }
  return key;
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

/** Weighing a plan takes a good part of the time of a hit, so one weighing stands for this many hits of its shape. */
const HITS_PER_SAMPLE = 8;
const MAX_SAMPLES = 200;

const samples = new WeakMap<Entry, LruMap<string, { work: RunWork; hitCount: number }>>();

/** Takes a query that has just read some entries. */
function sampleWork(record: QueryRecord): void {
  const [entry] = record.used;
  if (knownWork.has(record.matched)) return;
  if (!samples.has(entry)) samples.set(entry, new LruMap(MAX_SAMPLES));
  const key = `${record.used.size} ${Math.round(Math.log2(record.rowsRead + 1))} ${shapeKeyOf(record)}`;
  const sample = samples.get(entry)!.get(key);
  if (sample && sample.hitCount++ < HITS_PER_SAMPLE) knownWork.set(record.matched, sample.work);
  else samples.get(entry)!.set(key, { work: runWorkOf(record), hitCount: 1 });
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

/** How long a unit of work took the queries like this one that ran without the cache. The first runs are the slowest. */
function measuredMsPerWork(record: QueryRecord, history: readonly QueryRecord[]): number | undefined {
  const alike = history.filter((other) => other.used.size === 0 && shapeKeyOf(other) === shapeKeyOf(record));
  const rates = alike.map((other) => other.runMs / runWorkOf(other).uncached).sort((a, b) => a - b);
  return rates[(rates.length - 1) >> 1];
}

/** Adds what the query has saved to the entries that it read. Filling and refreshing are taken off as they happen. */
export function creditSavings(record: QueryRecord, history: readonly QueryRecord[], threads: number): void {
  if (record.used.size === 0) return;
  sampleWork(record);
  const entries = [...record.used].filter(({ definition }) => !definition.isSnapshot);
  for (const entry of record.used)
    if (entry.definition.isSnapshot && !record.hasFilled)
      entry.usage.savedMs += snapshotSavingOf(entry, record, threads);
  if (entries.length === 0) return;
  const { actual, uncached } = runWorkOf(record);
  const measured = measuredMsPerWork(record, history);
  const msPerWork = measured ?? Math.min(...entries.map((entry) => msPerWorkOf(entry, threads)));
  // Only times that were both measured can be compared.
  const isTimed = measured !== undefined && !record.hasFilled;
  const savedMs = isTimed ? uncached * msPerWork - record.runMs : Math.max(0, uncached - actual) * msPerWork;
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
