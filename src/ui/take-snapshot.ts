// The state of the cache and of a session's recent queries, as plain data.

import type { Advice } from '../cache/advice/scope.js';
import { contentsOf, displayNameOf, type Entry } from '../cache/entry.js';
import { pastVerdicts, type QueryRecord } from '../cache/history.js';
import { withoutSecrets } from '../core/secrets.js';
import type { Engine } from '../engine/engine.js';
import type { Block } from '../storage/block.js';
import { planNodesOf } from './plan-nodes.js';
import type { EntrySnapshot, Place, QuerySnapshot, StorageSnapshot } from './snapshot.js';

const MAX_QUERIES = 30;
const MAX_TEXT_LENGTH = 10_000;

/** All text on the page passes here. It is masked before it is cut, since half of a URL hides that it has a password. */
function shown<T>(data: T): T {
  if (typeof data === 'string') return withoutSecrets(data).slice(0, MAX_TEXT_LENGTH) as T;
  if (typeof data !== 'object' || data === null) return data;
  if (Array.isArray(data)) return data.map(shown) as T;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, shown(value)])) as T;
}

function placeOf(block: Block | undefined): Place {
  if (!block) return 'missing';
  if (block.paths.length === 0) return 'memory';
  return block.payload ? 'both' : 'disk';
}

export function entrySnapshot(entry: Entry): EntrySnapshot {
  const { id, spec, usage, definition, rows } = entry;
  const { blocks, ...sizes } = contentsOf(entry);
  return {
    id,
    name: displayNameOf(entry),
    level: spec.level.name,
    copies: spec.level.replication,
    isSnapshot: definition.isSnapshot,
    partitions: blocks.map(placeOf),
    ...sizes,
    hits: usage.hits,
    savedMs: usage.savedMs,
    evictions: usage.evictions,
    plan: rows ? planNodesOf(rows.plan.query) : [],
  };
}

const describedQueries = new WeakMap<QueryRecord, QuerySnapshot>();

function querySnapshot(record: QueryRecord, { cache }: Engine): QuerySnapshot {
  const { sql, endedAt, elapsedMs, rowCount, used, physical } = record;
  const snapshot =
    describedQueries.get(record) ??
    shown({
      id: String(endedAt),
      sql: sql?.trim(),
      endedAt: performance.timeOrigin + endedAt,
      elapsedMs,
      rowCount,
      hits: [...used].map(displayNameOf),
      misses: pastVerdicts(record, cache.entries).filter((verdict) => !verdict.used),
      plan: planNodesOf(physical),
    });
  describedQueries.set(record, snapshot);
  return snapshot;
}

export const storageSnapshot = (
  engine: Engine,
  history: readonly QueryRecord[],
  advice: readonly Advice[],
): StorageSnapshot => ({
  storePath: engine.catalog.isDurable ? engine.catalog.store.folder : undefined,
  memory: engine.memoryUsage(),
  entries: shown(engine.cache.entries.map(entrySnapshot)),
  advice: shown(advice),
  queries: history
    .slice(-MAX_QUERIES)
    .reverse()
    .map((record) => querySnapshot(record, engine)),
});
