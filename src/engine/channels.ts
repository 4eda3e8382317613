// What Hearth publishes on `node:diagnostics_channel`. A message is made only if its channel has a subscriber.

import { channel } from 'node:diagnostics_channel';
import type { EntryUses } from '../cache/entry-uses.js';
import type { SqlError } from '../core/errors.js';
import { withoutSecrets } from '../core/secrets.js';
import type { Metrics } from '../runtime/scheduler/execution.js';
import type { Engine } from './engine.js';
import type { StatementRecord } from './statement-record.js';

type Failure = Readonly<{ condition: string; message: string }>;

/** On `hearth:statement:start`. */
export type StatementStartMessage = Readonly<{
  statementId: number;
  /** For a DataFrame, the text of the `session.sql` that it is built on, if any. */
  sql: string | undefined;
  /** What ran, if that was not `sql` as it stands, such as `Insert into trips`. */
  description: string | undefined;
  /** Milliseconds since 1970. */
  startedAt: number;
}>;

/** On `hearth:statement:end`, after the statement's other messages. */
export type StatementEndMessage = StatementStartMessage &
  Readonly<{
    status: 'finished' | 'failed' | 'cancelled';
    elapsedMs: number;
    /** Only a query has one. */
    rowCount: number | undefined;
    metrics: Metrics | undefined;
    error: Failure | undefined;
  }>;

/** On `hearth:cache:hit`. */
export type CacheHitMessage = Readonly<{ statementId: number; entry: string }>;

/** On `hearth:cache:miss`. */
export type CacheMissMessage = CacheHitMessage & Readonly<{ reason: string; isNearMiss: boolean }>;

/** On `hearth:cache:fill` and `hearth:cache:refresh`. */
export type CacheWorkMessage = Readonly<{
  /** Absent for a refresh in the background. */
  statementId: number | undefined;
  entry: string;
  elapsedMs: number;
  partitionCount: number;
  error: Failure | undefined;
}>;

const starts = channel('hearth:statement:start');
const ends = channel('hearth:statement:end');
const hits = channel('hearth:cache:hit');
const misses = channel('hearth:cache:miss');
const works = { fill: channel('hearth:cache:fill'), refresh: channel('hearth:cache:refresh') };

const HAD_NO_ROWS = 'It had no rows to give, so they had to be computed.';

const failureOf = (error: SqlError | undefined): Failure | undefined =>
  error && { condition: error.condition, message: withoutSecrets(error.reason) };

function startMessageOf({ id, subject, startedAt }: StatementRecord): StatementStartMessage {
  return { statementId: id, sql: subject.sql, description: subject.description, startedAt };
}

export function publishStart(record: StatementRecord): void {
  if (starts.hasSubscribers) starts.publish(startMessageOf(record));
}

export function publishCacheWork(uses: EntryUses, engine: Engine, statementId?: number): void {
  for (const [entry, { work, workMs, partitionCount, error }] of uses) {
    // A statement that only waited for another's work has nothing to report, and nor has work that was cancelled.
    if (!work || !works[work].hasSubscribers || (workMs === 0 && !error)) continue;
    const name = engine.nameOf(entry);
    const message = { statementId, entry: name, elapsedMs: workMs, partitionCount, error: failureOf(error) };
    works[work].publish(message satisfies CacheWorkMessage);
  }
}

function publishHits({ id, uses }: StatementRecord, engine: Engine): void {
  for (const [entry, { read, error }] of uses)
    if (read === 'hit' && !error)
      hits.publish({ statementId: id, entry: engine.nameOf(entry) } satisfies CacheHitMessage);
}

function publishMisses(record: StatementRecord, engine: Engine): void {
  const unfilled = [...record.uses]
    .filter(([, { read, error }]) => read === 'miss' || (read && error))
    .map(([entry, { error }]) => ({ entry, reason: error ? 'Filling it failed.' : HAD_NO_ROWS, isNearMiss: false }));
  for (const { entry, reason, isNearMiss } of [...unfilled, ...record.missesAmong(engine.cache.entries)]) {
    const message = { statementId: record.id, entry: engine.nameOf(entry), reason: withoutSecrets(reason), isNearMiss };
    misses.publish(message satisfies CacheMissMessage);
  }
}

export function publishEnd(record: StatementRecord, engine: Engine): void {
  if (works.fill.hasSubscribers || works.refresh.hasSubscribers) publishCacheWork(record.uses, engine, record.id);
  if (hits.hasSubscribers) publishHits(record, engine);
  if (misses.hasSubscribers) publishMisses(record, engine);
  if (!ends.hasSubscribers) return;
  const { status, elapsedMs, rowCount, metrics, error } = record;
  ends.publish({ ...startMessageOf(record), status, elapsedMs, rowCount, metrics, error: failureOf(error) });
}
