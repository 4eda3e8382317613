// What the Storage page shows: plain data, with secrets already masked.

export type PlanNode = Readonly<{ name: string; details: string; isCacheHit: boolean; children: readonly PlanNode[] }>;

export type Place = 'memory' | 'both' | 'disk' | 'missing';

export type EntrySnapshot = Readonly<{
  id: number;
  name: string;
  /** Such as `MEMORY_AND_DISK`. */
  level: string;
  copies: number;
  isSnapshot: boolean;
  /** Where each partition is. Empty until their number is known. */
  partitions: readonly Place[];
  rowCount: number;
  memoryBytes: number;
  diskBytes: number;
  hits: number;
  /** The time that its hits saved, less the time of filling it, so it can be negative. */
  savedMs: number;
  evictions: number;
  plan: readonly PlanNode[];
}>;

export type QuerySnapshot = Readonly<{
  id: string;
  /** Absent for a DataFrame. */
  sql: string | undefined;
  /** Milliseconds since 1970. */
  endedAt: number;
  elapsedMs: number;
  rowCount: number;
  /** The names of the entries that it read. */
  hits: readonly string[];
  misses: readonly Readonly<{ name: string; reason: string; isNearMiss: boolean }>[];
  plan: readonly PlanNode[];
}>;

export type AdviceSnapshot = Readonly<{
  action: 'CACHE' | 'UNCACHE';
  statement: string;
  savedMs: number;
  estimatedBytes: number;
  reason: string;
}>;

export type StorageSnapshot = Readonly<{
  /** Absent for a temporary store. */
  storePath: string | undefined;
  memory: Readonly<{ budgetBytes: number; cacheBytes: number; executionBytes: number }>;
  entries: readonly EntrySnapshot[];
  advice: readonly AdviceSnapshot[];
  /** Newest first. */
  queries: readonly QuerySnapshot[];
}>;
