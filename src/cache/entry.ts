// A cache entry: a definition, a storage level, and the rows for the latest versions of the definition's sources.
import type { StorageLevel } from '../core/storage-level.js';
import type { Origin, View } from '../logical/plan.js';
import type { Block } from '../storage/block.js';
import { diskBytesOf, memoryBytesOf } from '../storage/block.js';
import type { Definition } from './definition.js';
import type { Dictionaries } from './dictionaries.js';
import type { FillPlan } from './entry-relation.js';
import type { PartRows } from './refresh/part-rows.js';
import type { RowIndexes } from './row-indexes.js';
import type { CachedRows } from './rows/cached-rows.js';
import type { Usage } from './rows/rows-spec.js';
import type { Sources } from './sources.js';

export type EntrySpec = Readonly<{
  /** Absent for a DataFrame. */
  name: string | undefined;
  level: StorageLevel;
  /** It ignores changes to its sources until REFRESH TABLE. */
  isManual: boolean;
  /** Made by hearth.cache.auto. It gives way to all other entries. */
  isAutomatic?: boolean;
  /** The size that advice expected of an automatic entry. Until it is filled, it is chosen as if it were, at this size. */
  expectedRows?: number;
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
  /** The plan that made them, and the rows of all its parts. */
  fillPlan?: FillPlan;
  readonly parts: PartRows;
  dictionaries?: Dictionaries;
  indexes?: RowIndexes;
  /** While it refreshes in the background: a guess at the cost of that. */
  backgroundWork?: number;
  isDropped?: true;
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

/** What the entry holds now. `blocks` has a place for each partition. The bytes include what it keeps for refreshing. */
export function contentsOf({ rows, parts }: Entry) {
  const blocks = rows?.blocks() ?? [];
  const allBlocks = [...blocks, ...parts.supporting.flatMap((supporting) => supporting.blocks())];
  const total = (among: typeof blocks, measure: (block: Block) => number) =>
    among.reduce((sum, block) => sum + (block ? measure(block) : 0), 0);
  return {
    blocks,
    rowCount: total(blocks, ({ summary }) => summary.rowCount),
    memoryBytes: total(allBlocks, memoryBytesOf),
    diskBytes: total(allBlocks, diskBytesOf),
  };
}
