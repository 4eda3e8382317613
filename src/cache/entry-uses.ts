// What one statement, or one refresh in the background, has done with each entry.

import type { SqlError } from '../core/errors.js';
import type { Execution, Metrics } from '../runtime/scheduler/execution.js';
import type { Entry } from './entry.js';

export type EntryUse = {
  /** A read is a hit if the entry had rows to give, even if others had to be computed. */
  read?: 'hit' | 'miss';
  /** Why it had partitions computed: because they were missing, or because the sources had changed. */
  work?: 'fill' | 'refresh';
  workMs: number;
  partitionCount: number;
  /** Why that work failed. */
  error?: SqlError;
};

export type EntryUses = ReadonlyMap<Entry, Readonly<EntryUse>>;

/** A fill has an execution of its own, but the metrics of the statement that started it. */
const usesByMetrics = new WeakMap<Metrics, Map<Entry, EntryUse>>();
const NO_USES: EntryUses = new Map();

export const entryUsesOf = (metrics: Metrics): EntryUses => usesByMetrics.get(metrics) ?? NO_USES;

/** The caller adds to what this gives. */
export function useOf(entry: Entry, { metrics }: Execution): EntryUse {
  const uses = usesByMetrics.get(metrics) ?? new Map<Entry, EntryUse>();
  usesByMetrics.set(metrics, uses);
  const use = uses.get(entry) ?? { workMs: 0, partitionCount: 0 };
  uses.set(entry, use);
  return use;
}
