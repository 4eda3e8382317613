// The state of the cache and of a session's recent statements, as plain data.

import type { Entry } from '../cache/entry.js';
import { contentsOf } from '../cache/entry.js';
import type { FillPlan } from '../cache/entry-relation.js';
import type { EntryUse } from '../cache/entry-uses.js';
import type { SqlError } from '../core/errors.js';
import { withoutSecrets } from '../core/secrets.js';
import type { Engine } from '../engine/engine.js';
import type { StatementRecord } from '../engine/statement-record.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import type { Block } from '../storage/block.js';
import type { Labels } from './plan-nodes.js';
import { planNodesOf } from './plan-nodes.js';
import type {
  AdviceSnapshot,
  CacheOutcome,
  EntrySnapshot,
  Place,
  PlanNode,
  StatementSnapshot,
  StorageSnapshot,
} from './snapshot.js';

const MAX_TEXT_LENGTH = 10_000;

/** All text on the page passes here. It is masked before it is cut, since half of a URL hides that it has a password. */
function shown<T>(data: T, maxLength = MAX_TEXT_LENGTH): T {
  if (typeof data === 'string') return withoutSecrets(data).slice(0, maxLength) as T;
  if (typeof data !== 'object' || data === null) return data;
  if (Array.isArray(data)) return data.map((item) => shown(item, maxLength)) as T;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, shown(value, maxLength)])) as T;
}

function placeOf(block: Block | undefined): Place {
  if (!block) return 'missing';
  if (block.paths.length === 0) return 'memory';
  return block.payload ? 'both' : 'disk';
}

const errorText = (error: SqlError | undefined) => error && `[${error.condition}] ${error.reason}`;

const drawnFills = new WeakMap<FillPlan, PlanNode[]>();

function fillNodesOf(fillPlan: FillPlan, engine: Engine): PlanNode[] {
  const labelOf: Labels = (entry) => ({ name: engine.nameOf(entry), outcome: 'cached' });
  if (!drawnFills.has(fillPlan)) drawnFills.set(fillPlan, planNodesOf(fillPlan.query, labelOf));
  return drawnFills.get(fillPlan)!;
}

function entrySnapshot(entry: Entry, haveSourcesChanged: boolean, { engine, state }: StatementRunner): EntrySnapshot {
  const { id, spec, usage, definition, fillPlan } = entry;
  const isOutOfDate = haveSourcesChanged && (entry.rows!.hasAnyBlock || entry.rows!.isFilled);
  // An entry that never got rows for the old sources starts afresh with the new ones.
  const rows = haveSourcesChanged && !isOutOfDate ? undefined : entry.rows;
  const { blocks, ...sizes } = contentsOf(entry);
  return {
    id,
    name: engine.nameOf(entry),
    level: spec.level.name,
    copies: spec.level.replication,
    isSnapshot: definition.isSnapshot,
    isManual: spec.isManual,
    isOutOfDate,
    isRefreshing: entry.backgroundWork !== undefined,
    failure: rows?.state === 'failed' ? (errorText(rows.failure) ?? '') : undefined,
    partitions: rows?.partitionCount === undefined ? undefined : blocks.map(placeOf),
    ...sizes,
    hits: usage.hits,
    savedMs: usage.savedMs,
    evictions: usage.evictions,
    refreshes: usage.refreshes,
    refreshMs: usage.refreshMs,
    refreshMethod: fillPlan && engine.cache.refreshDescriptionOf(entry, state.settings),
    plan: fillPlan ? fillNodesOf(fillPlan, engine) : [],
  };
}

function outcomeOf({ read, work, error }: EntryUse): CacheOutcome {
  if (error) return 'fill failed';
  if (work === 'refresh') return 'refreshed';
  if (read !== 'hit') return 'filled';
  return work ? 'partial hit' : 'hit';
}

function changedRowCountOf({ metrics, status }: StatementRecord): number | undefined {
  const counts = [metrics?.insertedRows, metrics?.updatedRows, metrics?.deletedRows].filter((n) => n !== undefined);
  return counts.length > 0 && status === 'finished' ? counts.reduce((sum, count) => sum + count) : undefined;
}

function describe(record: StatementRecord, engine: Engine): StatementSnapshot {
  const { id, subject, status, error, startedAt, elapsedMs, rowCount, uses, plan } = record;
  const labelOf: Labels = (entry) => {
    const use = uses.get(entry);
    return { name: engine.nameOf(entry), outcome: use ? outcomeOf(use) : 'cached' };
  };
  return shown({
    id,
    sql: subject.sql?.trim(),
    description: subject.description,
    status,
    error: status === 'failed' ? errorText(error) : undefined,
    startedAt,
    elapsedMs,
    rowCount: error && !rowCount ? undefined : (rowCount ?? changedRowCountOf(record)),
    isQuery: rowCount !== undefined,
    uses: [...uses].map(([entry, use]) => ({
      name: engine.nameOf(entry),
      outcome: outcomeOf(use),
      workMs: use.workMs,
      error: errorText(use.error),
    })),
    misses: record
      .missesAmong(engine.cache.entries)
      .map(({ entry, ...miss }) => ({ name: engine.nameOf(entry), ...miss })),
    plan: plan ? planNodesOf(plan.physical, labelOf) : [],
  });
}

const endedStatements = new WeakMap<StatementRecord, StatementSnapshot>();

function statementSnapshot(record: StatementRecord, engine: Engine): StatementSnapshot {
  const snapshot = endedStatements.get(record) ?? describe(record, engine);
  if (record.status !== 'running') endedStatements.set(record, snapshot);
  return snapshot;
}

export function storageSnapshot(
  runner: StatementRunner,
  advice: readonly AdviceSnapshot[],
  isOutOfDate: (entry: Entry) => boolean,
): StorageSnapshot {
  const { engine, log } = runner;
  const { entries } = engine.cache;
  const memory = engine.memoryUsage();
  const { exemptBytes } = engine.runtime.pool;
  const total = (figure: keyof Engine['droppedUsage']) =>
    entries.reduce((sum, { usage }) => sum + usage[figure], engine.droppedUsage[figure]);
  return {
    storePath: engine.catalog.isDurable ? engine.catalog.store.folder : undefined,
    memory: { ...memory, cacheBytes: Math.max(0, memory.cacheBytes - exemptBytes) },
    offHeap: { budgetBytes: engine.store.offHeapBudgetBytes, usedBytes: exemptBytes },
    totals: { hits: total('hits'), savedMs: total('savedMs'), evictions: total('evictions') },
    entries: shown(entries.map((entry) => entrySnapshot(entry, isOutOfDate(entry), runner))),
    // A statement that was cut would not run.
    advice: shown(advice, Number.POSITIVE_INFINITY),
    statements: log.records.map((record) => statementSnapshot(record, engine)),
  };
}
