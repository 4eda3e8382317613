// The state of the cache and of a session's recent queries, as plain data.

import type { Advice } from '../cache/advice/advisor.js';
import { displayNameOf, type Entry, holdingsOf } from '../cache/entry.js';
import { pastVerdicts, type QueryRecord } from '../cache/history.js';
import { withoutSecrets } from '../core/secrets.js';
import type { Engine } from '../engine/engine.js';
import type { Block } from '../storage/block.js';
import { planNodesOf } from './plan-nodes.js';
import type { EntrySnapshot, Place, QuerySnapshot, StorageSnapshot } from './snapshot.js';

const MAX_QUERIES = 30;
const MAX_SQL_LENGTH = 10_000;

function placeOf(block: Block | undefined): Place {
  if (!block) return 'missing';
  if (block.paths.length === 0) return 'memory';
  return block.payload ? 'both' : 'disk';
}

export function entrySnapshot(entry: Entry): EntrySnapshot {
  const { id, spec, usage, isSnapshot, current } = entry;
  const { blocks, ...sizes } = holdingsOf(entry);
  return {
    id,
    name: displayNameOf(entry),
    level: spec.level.name,
    copies: spec.level.replication,
    isSnapshot,
    partitions: blocks.map(placeOf),
    ...sizes,
    hits: usage.hits,
    savedMs: usage.savedMs,
    evictions: usage.evictions,
    plan: current ? planNodesOf(current.rows.query) : [],
  };
}

const describedQueries = new WeakMap<QueryRecord, QuerySnapshot>();

function querySnapshot(record: QueryRecord, { cache }: Engine): QuerySnapshot {
  const { sql, endedAt, elapsedMs, rowCount, used, physical } = record;
  const snapshot = describedQueries.get(record) ?? {
    id: String(endedAt),
    sql: sql && withoutSecrets(sql.trim().slice(0, MAX_SQL_LENGTH)),
    endedAt: performance.timeOrigin + endedAt,
    elapsedMs,
    rowCount,
    hits: [...used].map(displayNameOf),
    misses: pastVerdicts(record, cache.entries).filter((verdict) => !verdict.used),
    plan: planNodesOf(physical),
  };
  describedQueries.set(record, snapshot);
  return snapshot;
}

export const storageSnapshot = (
  engine: Engine,
  history: readonly QueryRecord[],
  advice: readonly Advice[],
): StorageSnapshot => ({
  storePath: engine.catalog.isDurable ? engine.catalog.folder : undefined,
  memory: engine.memoryUsage(),
  entries: engine.cache.entries.map(entrySnapshot),
  advice: advice.map((item) => ({ ...item, statement: withoutSecrets(item.statement) })),
  queries: history
    .slice(-MAX_QUERIES)
    .reverse()
    .map((record) => querySnapshot(record, engine)),
});
