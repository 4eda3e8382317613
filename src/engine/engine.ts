// What the sessions of one store share: memory, workers, the catalog and the cache.

import { availableParallelism, totalmem } from 'node:os';
import { join } from 'node:path';
import type { Entry } from '../cache/entry.js';
import { displayNameOf } from '../cache/entry.js';
import { entryUsesOf } from '../cache/entry-uses.js';
import { FrameEntries } from '../cache/frame-entries.js';
import { CacheManager } from '../cache/manager.js';
import type { Catalog, Change } from '../catalog/catalog.js';
import { DEFAULT_DATABASE } from '../catalog/definitions.js';
import { RetiredFiles } from '../catalog/retired-files.js';
import { MemoryPool } from '../columnar/pool.js';
import { oncePer } from '../core/once.js';
import type { Settings } from '../core/settings.js';
import { digest } from '../logical/canonical.js';
import { Runtime } from '../runtime/scheduler/execution.js';
import { WorkerPool } from '../runtime/scheduler/worker-pool.js';
import { Listings } from '../sources/listings.js';
import { BlockStore } from '../storage/block-store.js';
import type { WrittenBlock } from '../storage/block-writer.js';
import { Afterwork } from './afterwork.js';
import { publishCacheWork } from './channels.js';
import { Compactor } from './compactor.js';
import { DeferredWork } from './deferred-work.js';
import { RecentPlans } from './plans/recent-plans.js';
import { TableReaders } from './providers/managed.js';
import type { Restrictions } from './restrictions.js';
import type { TemporaryObject, TemporaryView } from './session-state.js';
import { Turns } from './turns.js';

export type EngineOptions = Readonly<{
  catalog: Catalog;
  memoryBytes?: number;
  threads?: number;
  settings: Settings;
  restrictions: Restrictions;
}>;

export type MemoryUsage = Readonly<{ budgetBytes: number; cacheBytes: number; executionBytes: number }>;

/** The rest is for the JavaScript heaps, batches in flight and the program around us. */
const DEFAULT_MEMORY_SHARE = 0.5;

const defaultMemoryBytes = () =>
  Math.floor(Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) * DEFAULT_MEMORY_SHARE);

export class Engine {
  readonly restrictions: Restrictions;
  readonly catalog: Catalog;
  readonly runtime: Runtime;
  readonly store: BlockStore;
  readonly cache: CacheManager;
  readonly frames: FrameEntries;
  readonly plans = new RecentPlans();
  readonly readers: TableReaders;
  readonly retiredFiles: RetiredFiles;
  readonly compactor: Compactor;
  /** Writers to one name or path take turns. */
  readonly writers = new Turns();
  readonly deferred = new DeferredWork();
  readonly afterwork = new Afterwork();
  readonly listings = new Listings();
  /** The views of `CACHE TABLE ... AS` statements from earlier runs. Their names resolve last. */
  readonly restoredViews = new Map<string, TemporaryView>();
  /** Global temporary views, by lower-case name. */
  readonly globalViews = new Map<string, TemporaryObject>();
  /** The sums for the entries that are gone. */
  readonly droppedUsage = { hits: 0, savedMs: 0, evictions: 0 };
  maxDiskBytes: number;
  sessionCount = 0;

  readonly #cleanups = new Set<() => void>();

  constructor({
    catalog,
    memoryBytes = defaultMemoryBytes(),
    threads = availableParallelism(),
    settings,
    restrictions,
  }: EngineOptions) {
    this.restrictions = restrictions;

    const workers = new WorkerPool(threads);
    this.catalog = catalog;
    this.readers = new TableReaders(catalog);
    this.retiredFiles = new RetiredFiles(catalog);
    this.compactor = new Compactor({ catalog, workers, readers: this.readers, retiredFiles: this.retiredFiles });
    const spillPath = (current: Settings) => this.store.files.spillPath(this.blockFolders(current));
    this.runtime = new Runtime(new MemoryPool(memoryBytes), workers, spillPath);
    this.maxDiskBytes = settings.get('hearth.cache.maxDiskBytes');
    this.store = new BlockStore({
      pool: this.runtime.pool,
      isDurable: catalog.isDurable,
      copyToDisk: (request) =>
        workers.run(this.store, { kind: 'copyBlock', request }, () => undefined) as Promise<WrittenBlock>,
    });
    this.cache = new CacheManager({
      runtime: this.runtime,
      store: this.store,
      retiredFiles: this.retiredFiles,
      foldersFor: (current) => this.blockFolders(current),
      onDropped: (entry) => this.#forget(entry),
      onRefreshedInBackground: ({ metrics }) => publishCacheWork(entryUsesOf(metrics), this),
    });
    this.frames = new FrameEntries(this.cache);
    this.applySettings(settings);
  }

  /** Takes stock of the blocks that earlier runs left in a store folder. */
  async findStoredBlocks(settings: Settings): Promise<void> {
    const { files } = this.store;
    const { workers } = this.runtime;
    await files.scanGradually(this.blockFolders(settings));
    files.trim(this.maxDiskBytes);
    // They are likely to be read soon. This thread needs the last core until then.
    if (files.unclaimedNames().length > 1) workers.startUpTo(Math.max(1, workers.threads - 1));
  }

  /** Applies those of a session's settings that concern the whole store. */
  applySettings(settings: Settings): void {
    this.store.offHeapBudgetBytes = settings.get('spark.memory.offHeap.size');
    this.maxDiskBytes = settings.get('hearth.cache.maxDiskBytes');
  }

  memoryUsage(): MemoryUsage {
    const { budgetBytes, usedBytes, exemptBytes } = this.runtime.pool;
    const cacheBytes = this.store.memoryBytes();
    return { budgetBytes, cacheBytes, executionBytes: usedBytes + exemptBytes - cacheBytes };
  }

  /** A statement commits through its context, which first makes sure that it is still wanted. */
  commit(change: Change): void {
    const { retired, touchedSeries } = this.catalog.commit(change);
    this.retiredFiles.add(retired);
    if (change.rows) this.compactor.noteChange(change.rows.table.id, touchedSeries);
  }

  /** Runs `cleanup` when the store closes. Calling the returned function runs it at once instead. */
  onClose(cleanup: () => void): () => void {
    this.#cleanups.add(cleanup);
    return () => {
      if (this.#cleanups.delete(cleanup)) cleanup();
    };
  }

  async close(): Promise<void> {
    const { isDurable } = this.catalog;
    this.afterwork.finish();
    for (const cleanup of this.#cleanups) cleanup();
    this.#cleanups.clear();
    await this.cache.stopRefreshing();
    await this.compactor.close();
    if (isDurable) await this.store.flushed();
    for (const entry of this.cache.entries) this.cache.empty(entry, isDurable);
    await this.runtime.workers.close();
    await this.store.flushed();
    this.store.files.trim(this.maxDiskBytes);
    this.store.files.removeEmptyFolders();
    this.catalog.close();
    this.runtime.pool.dropIdleSlabs();
  }

  readonly blockFolders = oncePer((settings: Settings): readonly string[] => {
    const { folder } = this.catalog.store;
    const local = settings
      .get('spark.local.dir')
      .map((parent) => join(parent, `hearth-blocks-${digest(folder).slice(0, 12)}`));
    return local.length > 0 ? local : [join(folder, 'blocks')];
  });

  /** The name of an entry for people, with its database where the name alone could mean another. */
  nameOf(entry: Entry): string {
    const name = displayNameOf(entry);
    const isItsObject = ({ id }: { id: string }) => id === entry.origin;
    const object = this.catalog.snapshot.objects.get(entry.origin) ?? [...this.globalViews.values()].find(isItsObject);
    if (!object?.database) return name;
    return object.database !== DEFAULT_DATABASE || this.cache.sharesName(entry) ? `${object.database}.${name}` : name;
  }

  #forget({ spec, usage }: Entry): void {
    this.droppedUsage.hits += usage.hits;
    this.droppedUsage.savedMs += usage.savedMs;
    this.droppedUsage.evictions += usage.evictions;
    if (spec.recordName !== undefined && !this.restrictions.isReadOnly) this.catalog.deleteCacheRecord(spec.recordName);
  }
}
