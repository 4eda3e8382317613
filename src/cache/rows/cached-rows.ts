// The rows of one cached plan over one version of its sources. Queries share its fills.
// It keeps blocks only while someone uses it: its cache entry, or a query that is reading it.

import type { RetiredFiles } from '../../catalog/retired-files.js';
import { isTransient, SqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import type { Settings } from '../../core/settings.js';
import type { StorageLevel } from '../../core/storage-level.js';
import type { Field } from '../../core/types.js';
import type { TableStatistics } from '../../logical/table.js';
import { CHUNK_ROWS } from '../../runtime/exchange/chunks.js';
import type { OpenMorsel } from '../../runtime/pipeline/pipeline.js';
import type { BoundQuery, PartitionTest, ScanMorsel, ScannableRows } from '../../runtime/pipeline/scans.js';
import type { Runtime } from '../../runtime/scheduler/execution.js';
import { Execution } from '../../runtime/scheduler/execution.js';
import type { Block, BlockOwner } from '../../storage/block.js';
import { isLossOf } from '../../storage/block-reader.js';
import type { BlockStore } from '../../storage/block-store.js';
import type { Dictionaries } from '../dictionaries.js';
import { inputOfBlock, isWorthPromoting, statisticsOfBlocks } from './blocks.js';
import { directSource, Filler } from './filler.js';
import { Fills } from './fills.js';

/** Counts that carry over from one version of an entry to the next. */
export type Usage = {
  hits: number;
  savedMs: number;
  evictions: number;
  fillMs: number;
  wasFilled: boolean;
  /** How often it has followed a change to its sources, and how long that took in all. */
  refreshes: number;
  refreshMs: number;
};

export const emptyUsage = (): Usage => ({
  hits: 0,
  savedMs: 0,
  evictions: 0,
  fillMs: 0,
  wasFilled: false,
  refreshes: 0,
  refreshMs: 0,
});

export type RowServices = Readonly<{ runtime: Runtime; store: BlockStore; retiredFiles: RetiredFiles }>;

export type RowsSpec = Readonly<{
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
  settings: Settings;
  folders(): readonly string[];
  /** For rows that must never be replaced unasked: what their readers get once a block is lost. */
  lossError?(): SqlError;
}>;

/** 'failed': its plan fails on these versions of its sources. 'lost': it is a snapshot, and a block of it is gone. */
export type RowsState = 'usable' | 'failed' | 'lost';

/** Whether its entry holds it, and if not, what becomes of its files when the last reader has ended. */
type Ownership = 'owned' | 'deletingFiles' | 'keepingFiles';

export abstract class CachedRows implements ScannableRows, BlockOwner {
  readonly level: StorageLevel;
  readonly identity: string;
  readonly version: string;
  readonly schema: readonly Field[];
  readonly createdAt = Date.now();
  state: RowsState = 'usable';
  /** Whether any block of it has been computed. */
  wasFilled = false;
  /** The names of its blocks, if each can be computed alone. */
  abstract readonly partitionNames: readonly string[] | undefined;

  /** The blocks that it references in the store, by partition. */
  protected names: readonly string[] | undefined;
  protected readonly store: BlockStore;
  protected readonly fills: Fills;
  readonly #runtime: Runtime;
  readonly #readers = new Set<Execution>();
  readonly #computedPartitions = new Set<number>();
  readonly #replacesOlderRows: boolean;
  #ownership: Ownership = 'deletingFiles';
  #hasUnsavedBlocks = false;
  #statistics: TableStatistics | undefined;

  constructor(
    protected readonly spec: RowsSpec,
    public plan: BoundQuery,
    { runtime, store, retiredFiles }: RowServices,
  ) {
    this.level = spec.level;
    this.identity = spec.identity;
    this.version = spec.version;
    this.schema = plan.query.root.output;
    this.store = store;
    this.#runtime = runtime;
    this.#replacesOlderRows = spec.usage.wasFilled;
    this.fills = new Fills(
      () => new Filler(this.plan, this, store, new Execution(runtime, spec.settings)),
      () => this.#tidy(),
      retiredFiles,
    );
  }

  /** The names of its blocks as far as they are known without computing anything. */
  protected abstract knownNames(): readonly string[] | undefined;
  /** Computes what must be there before the first partition is read. */
  protected abstract prepare(execution: Execution): Promise<void>;
  protected abstract computeMissing(partition: number, execution: Execution): Promise<Block>;
  abstract mustKeepBlocks(): boolean;
  /** Whether it has blocks that were kept only for the sake of its readers. */
  protected abstract hasOverflowed(): boolean;

  folders = () => this.spec.folders();
  isAutomatic = () => this.spec.isAutomatic;
  isSnapshot = () => this.spec.isSnapshot;
  isBeingRead = () => this.#readers.size > 0;

  onEvicted(): void {
    this.spec.usage.evictions++;
  }

  own(): void {
    this.#ownership = 'owned';
    this.#reference();
  }

  disown(keepOnDisk = false): void {
    this.#ownership = keepOnDisk && !this.spec.isSnapshot ? 'keepingFiles' : 'deletingFiles';
    this.#tidy();
  }

  /** By partition; undefined where one is missing. */
  blocks(): (Block | undefined)[] {
    return this.names?.map((name) => this.store.find(name, this)) ?? [];
  }

  get hasAnyBlock(): boolean {
    return this.names?.some((name) => this.store.find(name, this)) ?? false;
  }

  missingShare(): number {
    if (!this.names) return 1;
    return this.blocks().filter((block) => !block).length / Math.max(1, this.names.length);
  }

  get isFilled(): boolean {
    return this.missingShare() === 0;
  }

  statistics(): TableStatistics {
    if (!this.#statistics && this.isFilled) {
      const summaries = this.blocks().map((block) => block!.summary);
      this.#statistics = statisticsOfBlocks(summaries, this.schema);
    }
    return this.#statistics ?? { rowCount: this.spec.estimatedRows, columns: [] };
  }

  /** Computes whatever is missing. */
  async fill(execution: Execution): Promise<void> {
    await this.#startReading(execution);
    const totalTasks = this.names!.length;
    let doneTasks = 0;
    const fillPartition = async (_name: string, partition: number) => {
      await this.#blockAt(partition, execution);
      execution.onProgress?.({ doneTasks: ++doneTasks, totalTasks });
    };
    await mapOverlapping(this.names!, fillPartition, this.fillsAtOnce);
    await execution.waitFor(this.#prepareDictionaries(this.blocks()));
  }

  async morsels(execution: Execution, ordinals: readonly number[], isNeeded: PartitionTest): Promise<ScanMorsel[]> {
    if (!this.#readers.has(execution)) this.#countHit();
    await this.#startReading(execution);
    const { names } = this;
    const blocks = this.blocks();
    // A scan does not wait for them, but later ones gain.
    void this.#prepareDictionaries(blocks);
    // A single partition is never skipped, since testing its statistics takes as long as filtering it.
    const isSkipped = ({ summary }: Block) =>
      blocks.length > 1 && (summary.rowCount === 0 || !isNeeded(summary.statistics));
    return blocks.flatMap((block, partition): ScanMorsel | [] => {
      if (block && isSkipped(block)) return [];
      return {
        partition,
        rowCount: block?.summary.rowCount ?? Math.min(CHUNK_ROWS, this.spec.estimatedRows),
        statistics: block?.summary.statistics,
        isExpensive: !block,
        isCached: block !== undefined,
        isInMemory: block?.payload?.batch !== undefined,
        open: () => this.#open(partition, ordinals, execution, names),
      };
    });
  }

  protected get fillsAtOnce(): number {
    return this.#runtime.workers.threads * 2;
  }

  protected get threads(): number {
    return this.#runtime.workers.threads;
  }

  /** A fill that fails is not tried again by queries that can do without. */
  protected async awaitFill<T>(fill: Promise<T>, execution: Execution): Promise<T> {
    execution.hasFilled = true;
    try {
      return await execution.waitFor(fill);
    } catch (error) {
      if (!execution.isCancelled && !isTransient(error)) {
        this.state = 'failed';
        execution.hasFailedFill = true;
      }
      throw error;
    }
  }

  protected recordFill(elapsedMs: number, partitions: readonly number[], { metrics }: Execution): void {
    const { usage } = this.spec;
    const isRepeated = partitions.some((partition) => this.#computedPartitions.has(partition));
    if (this.#replacesOlderRows || isRepeated) metrics.recomputedPartitions += partitions.length;
    else usage.fillMs += elapsedMs;
    if (this.#replacesOlderRows) {
      usage.refreshMs += elapsedMs;
      if (!this.wasFilled) usage.refreshes++;
    }
    for (const partition of partitions) this.#computedPartitions.add(partition);
    usage.savedMs -= elapsedMs;
    usage.wasFilled = true;
    this.wasFilled = true;
    this.#hasUnsavedBlocks = true;
  }

  protected release(): void {
    this.releaseNames(this.names ?? []);
    this.names = undefined;
  }

  protected releaseNames(names: readonly string[]): void {
    this.store.release(names, this.#ownership === 'keepingFiles');
  }

  /** The blocks on disk that nobody uses, and whose names start with this hash. */
  protected storedNames(hash: string): string[] {
    if (!this.level.useDisk) return [];
    if (this.store.isDurable) this.store.files.scan(this.folders());
    return this.store.files.unclaimedNamesOf(hash);
  }

  /** The error for a block that is gone, and cannot be computed apart from the others. */
  protected lossError(): SqlError {
    if (this.state === 'lost' && this.spec.lossError) return this.spec.lossError();
    return new SqlError(
      'CACHE_BLOCK_LOST',
      `Part of the cache ${this.spec.name ?? ''} was lost. Run the query again to rebuild it.`,
    );
  }

  async #prepareDictionaries(blocks: readonly (Block | undefined)[]): Promise<void> {
    await this.spec.dictionaries?.prepare(blocks, this.schema, this.spec.settings);
  }

  #countHit(): void {
    const { usage } = this.spec;
    usage.hits++;
    if (this.isFilled) usage.savedMs += usage.fillMs;
  }

  #reference(): void {
    if (this.names) return;
    if (this.level.useDisk && this.store.isDurable) this.store.files.scan(this.folders());
    this.names = this.knownNames();
    this.store.reference(this.names ?? []);
  }

  /** Lets go of what nobody needs any more. */
  #tidy(): void {
    if (this.isBeingRead()) return;
    const isOwned = this.#ownership === 'owned';
    if (!this.fills.isIdle) {
      if (!isOwned) this.fills.cancel();
      return;
    }
    void this.fills.endFiller();
    if (!isOwned || this.hasOverflowed()) this.release();
    if (this.#hasUnsavedBlocks && !this.spec.isSnapshot)
      for (const block of this.blocks()) if (block) this.store.persist(block);
    this.#hasUnsavedBlocks = false;
  }

  async #startReading(execution: Execution): Promise<void> {
    if (this.state === 'lost') throw this.lossError();
    if (!this.#readers.has(execution)) {
      this.#readers.add(execution);
      execution.onEnd(() => {
        this.#readers.delete(execution);
        this.#tidy();
      });
    }
    this.#reference();
    await this.prepare(execution);
  }

  async #blockAt(partition: number, execution: Execution): Promise<Block> {
    const found = this.store.find(this.names![partition], this);
    if (found) return found;
    if (this.spec.isSnapshot && this.#computedPartitions.has(partition)) this.state = 'lost';
    if (this.state === 'lost') throw this.lossError();
    return this.computeMissing(partition, execution);
  }

  /** `names` are those that the scan began with. */
  async #open(
    partition: number,
    ordinals: readonly number[],
    execution: Execution,
    names: readonly string[] | undefined,
  ): Promise<OpenMorsel> {
    if (names !== this.names) throw this.lossError();
    const block = await this.#blockAt(partition, execution);
    const wasEvictedMeanwhile = !block.payload && block.paths.length === 0;
    if (wasEvictedMeanwhile) return this.#open(partition, ordinals, execution, names);
    if (!this.spec.isSnapshot) execution.expiresAt = Math.min(execution.expiresAt, block.summary.expiresAt);
    const opened: OpenMorsel = {
      input: inputOfBlock(block, ordinals, (ordinal) => this.spec.dictionaries?.columnOf(block, ordinal, execution)),
      release: this.store.pin(block),
      onDone: () => {
        execution.metrics.cacheRows += block.summary.rowCount;
      },
      recover: (error) => this.#recover(block, error),
    };
    if (!block.payload && ++block.diskReads > 1) this.#promote(partition, block, execution);
    return opened;
  }

  /** Forgets a block that could not be read. Gives whether opening its partition again is the way on. */
  #recover(block: Block, error: unknown): boolean {
    const { name } = block.summary;
    if (!isLossOf(error, name)) return false;
    if (this.store.find(name, this) === block) this.store.remove(name);
    if (this.spec.isSnapshot) this.state = 'lost';
    // Opening a lost snapshot gives the error that says so.
    return this.partitionNames !== undefined || this.state === 'lost';
  }

  /** Brings a block that is read again and again back into memory, if there is room to spare. */
  #promote(partition: number, block: Block, execution: Execution): void {
    if (!this.level.useMemory || !isWorthPromoting(block, this.#runtime.pool)) return;
    const ordinals = [...this.schema.keys()];
    const source = directSource({
      partition,
      rowCount: block.summary.rowCount,
      open: () => ({ input: inputOfBlock(block, ordinals), release: this.store.pin(block) }),
    });
    const { name, rowNumbers } = block.summary;
    const destination = { ...this.store.destinationFor(name, this), paths: [], rowNumbers };
    // Nobody waits for it, and if it fails the block stays on disk.
    this.fills
      .share(`promotion of ${partition}`, execution, (filler) => filler.compute(source, destination))
      .catch(() => {});
  }
}
