// What cached rows are told when they are made.

import type { RetiredFiles } from '../../catalog/retired-files.js';
import type { SqlError } from '../../core/errors.js';
import type { Settings } from '../../core/settings.js';
import type { StorageLevel } from '../../core/storage-level.js';
import type { Runtime } from '../../runtime/scheduler/execution.js';
import type { BlockStore } from '../../storage/block-store.js';
import type { Dictionaries } from '../dictionaries.js';
import type { Entry } from '../entry.js';
import type { RowIndexes } from '../row-indexes.js';

/** Counts that carry over from one version of an entry to the next. */
export type Usage = {
  reads: number;
  /** The reads that found rows. The one that fills a lazy entry is not among them. */
  hits: number;
  savedMs: number;
  evictions: number;
  fillMs: number;
  wasFilled: boolean;
  /** Whether it has ever had all of its blocks. */
  wasComplete: boolean;
  /** How often it has followed a change to its sources, and how long that took in all. */
  refreshes: number;
  refreshMs: number;
};

export const emptyUsage = (): Usage => ({
  reads: 0,
  hits: 0,
  savedMs: 0,
  evictions: 0,
  fillMs: 0,
  wasFilled: false,
  wasComplete: false,
  refreshes: 0,
  refreshMs: 0,
});

export type RowServices = Readonly<{ runtime: Runtime; store: BlockStore; retiredFiles: RetiredFiles }>;

/** The rows of an entry, those of one branch of its union, or those that only serve to make others. */
export type Role = 'result' | 'branch' | 'support';

export type RowsSpec = Readonly<{
  role: Role;
  /** Absent for a checkpoint. */
  entry?: Entry;
  /** Whether its entry has had rows for an earlier version. */
  isRefresh: boolean;
  name: string | undefined;
  level: StorageLevel;
  /** Two CachedRows have the same identity if they hold the same rows, also in different processes. */
  identity: string;
  version: string;
  /** Its rows cannot be computed again, so they are never dropped. */
  isSnapshot: boolean;
  isAutomatic: boolean;
  estimatedRows: number;
  usage: Usage;
  /** They too carry over from one version of an entry to the next. */
  dictionaries?: Dictionaries;
  indexes?: RowIndexes;
  settings: Settings;
  folders(): readonly string[];
  /** For rows that must never be replaced unasked: what their readers get once a block is lost. */
  lossError?(): SqlError;
}>;
