// A cache entry: a definition, a storage level, and the rows for the latest versions of the definition's sources.
import type { StorageLevel } from '../core/storage-level.js';
import type { Origin, View } from '../logical/plan.js';
import type { Block } from '../storage/block.js';
import { diskBytesOf, memoryBytesOf } from '../storage/block.js';
import type { Definition } from './definition.js';
import type { Dictionaries } from './dictionaries.js';
import type { CachedRows, Usage } from './rows/cached-rows.js';
import type { Sources } from './sources.js';

export type EntrySpec = Readonly<{
  /** Absent for a DataFrame. */
  name: string | undefined;
  level: StorageLevel;
  /** It ignores changes to its sources until REFRESH TABLE. */
  isManual: boolean;
  /** Made by hearth.cache.auto. It gives way to all other entries. */
  isAutomatic?: boolean;
  /** The key of its record in the catalog, if it comes back after a restart. */
  recordName?: string;
  /** The session with which the entry of a DataFrame ends. */
  session?: object;
  /** Analyzes its definition as things stand now. Rejects once that is gone. */
  analyze(): Promise<View>;
}>;

/** Only the CacheManager changes an entry. */
export type Entry = {
  /** Ascends. An entry is filled only from older ones, so there are no cycles. */
  readonly id: number;
  readonly origin: Origin;
  readonly usage: Usage;
  /** By `performance.now()`. */
  readonly createdAt: number;
  spec: EntrySpec;
  definition: Definition;
  /** Absent until a statement reads or fills the entry. */
  rows?: CachedRows;
  dictionaries?: Dictionaries;
};

/** What planning may know of the entries. */
export interface EntryView {
  readonly isEmpty: boolean;
  byOrigin(origin: Origin): Readonly<Entry> | undefined;
  /** The entries that read nothing beyond these sources. Snapshots are not among them, since no plan matches one. */
  within(sources: Sources): Readonly<Entry>[];
}

export const displayNameOf = (entry: Entry) =>
  entry.spec.name ?? `${entry.spec.isAutomatic ? 'auto' : 'dataframe'}_${entry.id}`;

/** What the entry holds now. `blocks` has a place for each partition. */
export function contentsOf({ rows }: Entry) {
  const blocks = rows?.blocks() ?? [];
  const total = (measure: (block: Block) => number) =>
    blocks.reduce((sum, block) => sum + (block ? measure(block) : 0), 0);
  return {
    blocks,
    rowCount: total(({ summary }) => summary.rowCount),
    memoryBytes: total(memoryBytesOf),
    diskBytes: total(diskBytesOf),
  };
}
