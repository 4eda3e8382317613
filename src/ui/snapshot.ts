// What the Storage page shows: plain data, with secrets already masked.

import type { StatementStatus } from '../engine/statement-record.js';

/** What became of a statement's use of an entry. A partial hit found some partitions and had to compute others. */
export type CacheOutcome = 'hit' | 'partial hit' | 'refreshed' | 'filled' | 'fill failed';

export type PlanNode = Readonly<{
  name: string;
  details: string;
  /** Only the scan of a cache entry has one. */
  outcome?: CacheOutcome | 'cached';
  children: readonly PlanNode[];
}>;

export type Place = 'memory' | 'both' | 'disk' | 'missing';

export type EntrySnapshot = Readonly<{
  id: number;
  name: string;
  /** Such as `MEMORY_AND_DISK`. */
  level: string;
  copies: number;
  isSnapshot: boolean;
  isManual: boolean;
  /** Whether its sources have changed since its rows were made. */
  isOutOfDate: boolean;
  isRefreshing: boolean;
  /** Why filling it failed, if it did. */
  failure: string | undefined;
  /** Where each partition is. Absent until their number is known. */
  partitions: readonly Place[] | undefined;
  rowCount: number;
  memoryBytes: number;
  diskBytes: number;
  hits: number;
  /** The time that its hits saved, less the time of filling it, so it can be negative. */
  savedMs: number;
  evictions: number;
  refreshes: number;
  refreshMs: number;
  /** How it follows changes, in words. Absent until it has a plan. */
  refreshMethod: string | undefined;
  plan: readonly PlanNode[];
}>;

export type UseSnapshot = Readonly<{ name: string; outcome: CacheOutcome; workMs: number; error: string | undefined }>;

export type StatementSnapshot = Readonly<{
  id: number;
  sql: string | undefined;
  description: string | undefined;
  status: StatementStatus;
  error: string | undefined;
  /** Milliseconds since 1970. */
  startedAt: number;
  elapsedMs: number;
  /** The rows that a query gave, or that a write changed. */
  rowCount: number | undefined;
  isQuery: boolean;
  uses: readonly UseSnapshot[];
  misses: readonly Readonly<{ name: string; reason: string; isNearMiss: boolean }>[];
  plan: readonly PlanNode[];
}>;

export type AdviceSnapshot = Readonly<{
  /** That of its last statement. */
  action: 'CACHE' | 'UNCACHE';
  /** To be run in this order. */
  statements: readonly string[];
  savedMs: number;
  estimatedBytes: number;
  reason: string;
}>;

export type StorageSnapshot = Readonly<{
  /** Absent for a temporary store. */
  storePath: string | undefined;
  /** Off-heap blocks under a budget of their own are not among `cacheBytes`. */
  memory: Readonly<{ budgetBytes: number; cacheBytes: number; executionBytes: number }>;
  offHeap: Readonly<{ budgetBytes: number; usedBytes: number }>;
  /** Since the store was opened, so with the entries that are gone. */
  totals: Readonly<{ hits: number; savedMs: number; evictions: number }>;
  entries: readonly EntrySnapshot[];
  advice: readonly AdviceSnapshot[];
  /** Newest first. */
  statements: readonly StatementSnapshot[];
}>;
