// The rows of one cached plan over one version of its sources. Queries share its fills.
// It keeps blocks only while someone uses it: its cache entry, or a query that is reading it.

import { isTransient, SqlError, toSqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import type { StorageLevel } from '../../core/storage-level.js';
import type { Field } from '../../core/types.js';
import type { TableStatistics } from '../../logical/table.js';
import { CHUNK_ROWS } from '../../runtime/exchange/chunks.js';
import type { PickedRows } from '../../runtime/indexes/look-up.js';
import type { WantedValues } from '../../runtime/indexes/wanted-values.js';
import type { OpenMorsel } from '../../runtime/pipeline/pipeline.js';
import type { BoundQuery, PartitionTest, ScanMorsel, ScannableRows } from '../../runtime/pipeline/scans.js';
import type { Runtime } from '../../runtime/scheduler/execution.js';
import { Execution } from '../../runtime/scheduler/execution.js';
import type { Block, BlockOwner } from '../../storage/block.js';
import { isLossOf } from '../../storage/block-reader.js';
import type { BlockStore } from '../../storage/block-store.js';
import { type EntryUse, useOf } from '../entry-uses.js';
import type { Part } from '../refresh/part.js';
import { batchOfBlock, inputOfBlock, isWorthPromoting, statisticsOfBlocks } from './blocks.js';
import { directSource, Filler } from './filler.js';
import { Fills } from './fills.js';
import type { Piece } from './pieces.js';
import type { RowServices, RowsSpec } from './rows-spec.js';

/** 'failed': its plan fails on these versions of its sources. 'lost': it is a snapshot, and a block of it is gone. */
export type RowsState = 'usable' | 'failed' | 'lost';

/** Whether its entry holds it, and if not, what becomes of its files when the last reader has ended. */
type Ownership = 'owned' | 'deletingFiles' | 'keepingFiles';

/** A row that an index picked passes the filter and goes through all steps, and each of its values misses the processor's cache. */
const PICKED_ROW_WORK = 12;
/** A larger change is applied partition by partition, as scans need them. */
const MAX_EAGER_ROWS = 1 << 16;

export abstract class CachedRows implements ScannableRows, BlockOwner {
  readonly level: StorageLevel;
  readonly identity: string;
  readonly version: string;
  readonly schema: readonly Field[];
  readonly createdAt = Date.now();
  /** Whether any block of it has been computed. */
  wasFilled = false;
  /** Why its last fill failed. */
  #failure: SqlError | undefined;
  /** Whether its pieces are known from the start, and each can be computed alone. */
  abstract readonly isLazy: boolean;
  abstract readonly kind: Part['kind'];

  /** The blocks that it references in the store, by partition. */
  protected names: readonly string[] | undefined;
  protected readonly store: BlockStore;
  protected readonly fills: Fills;
  readonly #runtime: Runtime;
  readonly #readers = new Set<Execution>();
  readonly #computedPartitions = new Set<number>();
  #state: RowsState = 'usable';
  #ownership: Ownership = 'deletingFiles';
  #hasUnsavedBlocks = false;
  #statistics: TableStatistics | undefined;

  constructor(
    protected readonly spec: RowsSpec,
    readonly plan: BoundQuery<CachedRows>,
    { runtime, store, retiredFiles }: RowServices,
  ) {
    this.level = spec.level;
    this.identity = spec.identity;
    this.version = spec.version;
    this.schema = plan.query.root.output;
    this.store = store;
    this.#runtime = runtime;
    const { output } = plan.query.root;
    this.fills = new Fills(
      () => new Filler(output, this, store, new Execution(runtime, spec.settings), spec.isRefresh),
      () => this.#tidy(),
      retiredFiles,
    );
  }

  /** The names of its blocks as far as they are known without computing anything. */
  protected abstract knownNames(): readonly string[] | undefined;
  protected abstract computeMissing(partition: number, execution: Execution): Promise<Block>;
  abstract mustKeepBlocks(): boolean;

  /** Computes what must be there before the first partition is read. */
  protected async prepare(_execution: Execution): Promise<void> {}

  /** Whether it has blocks that were kept only for the sake of its readers. */
  protected hasOverflowed(): boolean {
    return false;
  }

  get state(): RowsState {
    return this.#state;
  }

  protected set state(state: RowsState) {
    this.#state = state;
  }

  get failure(): SqlError | undefined {
    return this.#failure;
  }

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

  /** By partition. They are known at the latest once it is being read. */
  pieces(): readonly Piece[] | undefined {
    return this.names?.map((name) => ({ name }));
  }

  get partitionCount(): number | undefined {
    return this.names?.length;
  }

  get guessedPartitionRows(): number {
    return Math.min(CHUNK_ROWS, this.spec.estimatedRows);
  }

  get hasAnyBlock(): boolean {
    return this.blocks().some(Boolean);
  }

  missingShare(): number {
    const count = this.partitionCount;
    return count === undefined ? 1 : this.blocks().filter((block) => !block).length / Math.max(1, count);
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
    const partitions = [...this.blocks().keys()];
    let doneTasks = 0;
    const fillPartition = async (partition: number) => {
      await this.blockAt(partition, execution);
      execution.onProgress?.({ doneTasks: ++doneTasks, totalTasks: partitions.length });
    };
    await mapOverlapping(partitions, fillPartition, this.fillsAtOnce);
    await execution.waitFor(this.#prepareDictionaries(this.blocks()));
  }

  /** Its pieces and blocks then stay until the execution ends. */
  startReading(execution: Execution): Promise<void> {
    if (this.spec.role === 'result' && !this.#readers.has(execution)) this.#countRead(execution);
    return this.#startReading(execution);
  }

  stopReading(execution: Execution): void {
    if (this.#readers.delete(execution)) this.#tidy();
  }

  async morsels(
    execution: Execution,
    ordinals: readonly number[],
    isNeeded: PartitionTest,
    wanted: () => readonly WantedValues[],
  ): Promise<ScanMorsel[]> {
    await this.startReading(execution);
    const blocks = this.blocks();
    // A scan does not wait for them, but later ones gain.
    void this.#prepareDictionaries(blocks);
    // A single partition is never skipped, since testing its statistics takes as long as filtering it.
    const test = blocks.length > 1 ? isNeeded : undefined;
    const morsels = blocks.flatMap((_, partition) => this.morselsAt(partition, ordinals, execution, test));
    const needed = morsels.map(({ partition }) => blocks[partition]);
    const picked = this.spec.indexes?.pick(wanted, blocks, needed, execution);
    if (!picked) return morsels;
    return morsels.flatMap((morsel, i) => {
      const rows = picked.get(needed[i]!);
      return rows ? this.#narrowed(morsel, needed[i]!, rows, ordinals, execution) : [morsel];
    });
  }

  /** For a reader: the morsel of a partition, or none if it is empty or fails the test. */
  morselsAt(
    partition: number,
    ordinals: readonly number[],
    execution: Execution,
    isNeeded?: PartitionTest,
  ): ScanMorsel[] {
    const { names } = this;
    const block = this.store.find(names![partition], this);
    if (block) this.#noteExpiry(block, execution);
    if (block && isNeeded && (block.summary.rowCount === 0 || !isNeeded(block.summary.statistics))) return [];
    const morsel = {
      partition,
      rowCount: block?.summary.rowCount ?? this.guessedPartitionRows,
      statistics: block?.summary.statistics,
      isExpensive: !block,
      isCached: block !== undefined,
      isInMemory: block?.payload?.batch !== undefined,
      open: () => this.#open(partition, ordinals, execution, names),
    };
    return [morsel];
  }

  /** For a reader. */
  async blockAt(partition: number, execution: Execution): Promise<Block> {
    const found = this.store.find(this.names![partition], this);
    if (found) return found;
    if (this.spec.isSnapshot && this.#computedPartitions.has(partition)) this.state = 'lost';
    if (this.state === 'lost') throw this.lossError();
    return this.computeMissing(partition, execution);
  }

  /** Applies a small change before a scan begins, so that the scan finds every block and can share them out evenly. */
  protected async catchUp(inputRowsOf: (partition: number) => number, execution: Execution): Promise<void> {
    const blocks = this.blocks();
    const missing = [...blocks.keys()].filter((partition) => !blocks[partition]);
    if (missing.reduce((sum, partition) => sum + inputRowsOf(partition), 0) > MAX_EAGER_ROWS) return;
    await mapOverlapping(missing, (partition) => this.blockAt(partition, execution), this.fillsAtOnce);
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
    const use = this.#useBy(execution);
    if (use) use.work ??= this.#isFollowingChange ? 'refresh' : 'fill';
    try {
      return await execution.waitFor(fill);
    } catch (error) {
      if (!execution.isCancelled && !isTransient(error)) {
        this.state = 'failed';
        execution.hasFailedFill = true;
        this.#failure = toSqlError(error);
        if (use) use.error = this.#failure;
      }
      throw error;
    }
  }

  protected recordFill(elapsedMs: number, partitions: readonly number[], execution: Execution): void {
    const { usage, isRefresh, role } = this.spec;
    const { metrics } = execution;
    const use = this.#useBy(execution);
    if (use) use.workMs += elapsedMs;
    if (use) use.partitionCount += partitions.length;
    const isRepeated = partitions.some((partition) => this.#computedPartitions.has(partition));
    if (!isRefresh && !isRepeated) usage.fillMs += elapsedMs;
    else if (role !== 'support') metrics.recomputedPartitions += partitions.length;
    if (isRefresh) usage.refreshMs += elapsedMs;
    if (isRefresh && !this.wasFilled) usage.refreshes++;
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

  get #isFollowingChange(): boolean {
    return this.spec.isRefresh && !this.wasFilled;
  }

  #useBy(execution: Execution): EntryUse | undefined {
    const { entry, role } = this.spec;
    return entry && role !== 'support' ? useOf(entry, execution) : undefined;
  }

  #countRead(execution: Execution): void {
    const { usage } = this.spec;
    // A refresh builds on the rows of the last version, unless the plan can only be computed as a whole.
    const buildsOnOldRows = this.#isFollowingChange && this.kind !== 'whole';
    const isHit = buildsOnOldRows || this.hasAnyBlock || this.isFilled;
    usage.reads++;
    if (isHit) usage.hits++;
    const use = this.#useBy(execution);
    if (use) use.read ??= isHit ? 'hit' : 'miss';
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
    const { usage, role } = this.spec;
    if (role === 'result') usage.wasComplete ||= !this.hasOverflowed() && this.isFilled;
    if (!isOwned || this.hasOverflowed()) this.release();
    if (this.#hasUnsavedBlocks && this.level.useDisk && !this.spec.isSnapshot) this.#save();
    this.#hasUnsavedBlocks = false;
  }

  #save(): void {
    for (const block of this.blocks()) {
      if (!block || block.paths.length > 0) continue;
      if (this.spec.isRefresh) this.store.persistSoon(block);
      else this.store.persist(block);
    }
  }

  #noteExpiry({ summary }: Block, execution: Execution): void {
    if (!this.spec.isSnapshot) execution.expiresAt = Math.min(execution.expiresAt, summary.expiresAt);
  }

  async #startReading(execution: Execution): Promise<void> {
    if (this.state === 'lost') throw this.lossError();
    if (!this.#readers.has(execution)) {
      this.#readers.add(execution);
      execution.onEnd(() => this.stopReading(execution));
    }
    this.#reference();
    await this.prepare(execution);
  }

  /** The morsel of only these rows. They count by their places in this very block, so it stays until the execution ends. */
  #narrowed(
    morsel: ScanMorsel,
    block: Block,
    rows: PickedRows,
    ordinals: readonly number[],
    execution: Execution,
  ): ScanMorsel[] {
    // The whole block counts, as it would without the index.
    const onDone = () => {
      execution.metrics.cacheRows += block.summary.rowCount;
    };
    if (rows.maxCount === 0) {
      onDone();
      return [];
    }
    execution.onEnd(this.store.pin(block));
    const open = (): OpenMorsel => {
      const batch = batchOfBlock(block, ordinals, (ordinal) =>
        this.spec.dictionaries?.columnOf(block, ordinal, execution),
      );
      return { input: { kind: 'picked', batch, rows }, onDone };
    };
    return [{ ...morsel, rowCount: rows.maxCount, weight: rows.maxCount * PICKED_ROW_WORK, open }];
  }

  /** `names` are those that the scan began with. */
  async #open(
    partition: number,
    ordinals: readonly number[],
    execution: Execution,
    names: readonly string[] | undefined,
  ): Promise<OpenMorsel> {
    if (names !== this.names) throw this.lossError();
    const block = await this.blockAt(partition, execution);
    const wasEvictedMeanwhile = !block.payload && block.paths.length === 0;
    if (wasEvictedMeanwhile) return this.#open(partition, ordinals, execution, names);
    this.#noteExpiry(block, execution);
    const opened: OpenMorsel = {
      input: inputOfBlock(block, ordinals, (ordinal) => this.spec.dictionaries?.columnOf(block, ordinal, execution)),
      release: this.store.pin(block),
      onDone: () => {
        if (this.spec.role !== 'support') execution.metrics.cacheRows += block.summary.rowCount;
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
    return this.isLazy || this.state === 'lost';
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
    const { name, rowNumbers, notes } = block.summary;
    const destination = { ...this.store.destinationFor(name, this), paths: [], rowNumbers, notes };
    // Nobody waits for it, and if it fails the block stays on disk.
    this.fills
      .share(`promotion of ${partition}`, execution, (filler) => filler.compute(source, destination))
      .catch(() => {});
  }
}
