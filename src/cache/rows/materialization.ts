// The rows of one cached plan over one version of its inputs. Queries share its fills.
// It keeps blocks only while someone uses it: its cache entry, or a query that is reading it.

import { randomBytes } from 'node:crypto';
import { mergeStatistics } from '../../columnar/statistics.js';
import { isTransient, SqlError } from '../../core/errors.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import type { Settings } from '../../core/settings.js';
import type { StorageLevel } from '../../core/storage-level.js';
import type { Field } from '../../core/types.js';
import { engineFingerprint } from '../../core/version.js';
import { digest } from '../../logical/canonical.js';
import type { TableStatistics } from '../../logical/table.js';
import type { PhysicalQuery } from '../../physical/plan.js';
import { CHUNK_ROWS } from '../../runtime/exchange/chunks.js';
import type { Morsel, OpenMorsel } from '../../runtime/pipeline/pipeline.js';
import type { PartitionTest, ScannableRelation } from '../../runtime/pipeline/scans.js';
import type { Execution, Runtime } from '../../runtime/scheduler/execution.js';
import type { Block, BlockOwner } from '../../storage/block.js';
import { isLossOf } from '../../storage/block-reader.js';
import type { BlockStore } from '../../storage/block-store.js';
import { directSource, Filler } from './filler.js';
import { type PartitionedRelation, partitionNamesOf } from './lineage.js';

/** Counts that carry over from one version of an entry to the next. */
export type Usage = { hits: number; savedMs: number; evictions: number; fillMs: number; wasFilled: boolean };

export type MaterializationSpec = Readonly<{
  name: string | undefined;
  level: StorageLevel;
  /** The plan's key, or a random one for a snapshot. */
  definitionKey: string;
  version: string;
  /** Its rows cannot be computed again, so they are never dropped. */
  isSnapshot: boolean;
  /** It is computed all at once even if it could be by partition. */
  isWhole: boolean;
  isAutomatic: boolean;
  query: PhysicalQuery;
  estimate: TableStatistics;
  usage: Usage;
  settings: Settings;
  folders(): readonly string[];
}>;

/** A block in memory is guessed to be this many times its file. */
const EXPANSION = 6;

export class Materialization implements ScannableRelation, PartitionedRelation, BlockOwner {
  readonly name: string | undefined;
  readonly level: StorageLevel;
  readonly identity: string;
  readonly query: PhysicalQuery;
  readonly schema: readonly Field[];
  readonly partitionNames: readonly string[] | undefined;
  readonly createdAt = Date.now();
  /** A snapshot that lost a block, and must be replaced by a new run. */
  isBroken = false;
  /** Its plan fails on these versions of its inputs. */
  hasFailed = false;
  /** The blocks that it references; undefined for a whole run that has not been computed. */
  #names: readonly string[] | undefined;
  #isOwned = false;
  #keepsFiles = false;
  #hasNewBlocks = false;
  readonly #replacesRows: boolean;
  readonly #computed = new Set<number>();
  #statistics: TableStatistics | undefined;
  #filler: Filler | undefined;
  readonly #readers = new Set<Execution>();
  /** By partition; -1 for a whole run, and lower numbers for blocks on their way back into memory. */
  readonly #fills = new Map<number, Promise<Block | undefined>>();

  constructor(
    private readonly spec: MaterializationSpec,
    private readonly store: BlockStore,
    private readonly runtime: Runtime,
  ) {
    const definitionKey = `${spec.definitionKey} ${engineFingerprint()}`;
    this.name = spec.name;
    this.#replacesRows = spec.usage.wasFilled;
    this.level = spec.level;
    this.query = spec.query;
    this.schema = spec.query.root.output;
    this.identity = digest(`${definitionKey} ${spec.version}`);
    this.partitionNames = spec.isWhole ? undefined : partitionNamesOf(spec.query, definitionKey);
  }

  folders = () => this.spec.folders();
  isAutomatic = () => this.spec.isAutomatic;
  isSnapshot = () => this.spec.isSnapshot;
  isBeingRead = () => this.#readers.size > 0;
  mustKeepBlocks = () => this.spec.isSnapshot || (!this.partitionNames && (this.isBeingRead() || this.#fills.size > 0));
  onEvicted = () => void this.spec.usage.evictions++;

  /** Its entry takes hold of it. */
  own(): void {
    this.#isOwned = true;
    this.#reference();
  }

  disown(keepOnDisk = false): void {
    [this.#isOwned, this.#keepsFiles] = [false, keepOnDisk && !this.spec.isSnapshot];
    this.#tidy();
  }

  /** By partition; undefined where one is missing. */
  blocks(): (Block | undefined)[] {
    return this.#names?.map((name) => this.store.find(name, this)) ?? [];
  }

  get isFilled(): boolean {
    return this.#names !== undefined && !this.blocks().includes(undefined);
  }

  statistics(): TableStatistics {
    if (!this.#statistics && this.isFilled) {
      const summaries = this.blocks()
        .map((block) => block!.summary)
        .filter(({ rowCount }) => rowCount > 0);
      const columns = this.schema.map(({ type }, i) =>
        mergeStatistics(
          summaries.map(({ statistics }) => statistics[i]),
          type,
        ),
      );
      this.#statistics = { rowCount: summaries.reduce((sum, { rowCount }) => sum + rowCount, 0), columns };
    }
    return this.#statistics ?? this.spec.estimate;
  }

  /** Computes whatever is missing. */
  async fill(execution: Execution): Promise<void> {
    await this.#startReading(execution);
    let doneTasks = 0;
    const fillPartition = async (_: unknown, partition: number) => {
      await this.#blockAt(partition, execution);
      execution.onProgress?.({ doneTasks: ++doneTasks, totalTasks: this.#names!.length });
    };
    await mapOverlapping(this.#names!, fillPartition, this.runtime.workers.threads * 2);
  }

  async morsels(execution: Execution, ordinals: readonly number[], isNeeded: PartitionTest): Promise<Morsel[]> {
    const { usage } = this.spec;
    if (!this.#readers.has(execution))
      [usage.hits, usage.savedMs] = [usage.hits + 1, usage.savedMs + (this.isFilled ? usage.fillMs : 0)];
    await this.#startReading(execution);
    const [names, blocks] = [this.#names, this.blocks()];
    return blocks.flatMap((block, partition) => {
      // A lone partition is as quickly filtered as judged.
      if (block && blocks.length > 1 && (block.summary.rowCount === 0 || !isNeeded(block.summary.statistics)))
        return [];
      const rowCount = block?.summary.rowCount ?? Math.min(CHUNK_ROWS, this.spec.estimate.rowCount);
      return [
        {
          partition,
          rowCount,
          isExpensive: !block,
          isCached: block !== undefined,
          isInMemory: block?.payload?.batch !== undefined,
          open: () => this.#open(partition, ordinals, execution, names),
        },
      ];
    });
  }

  #reference(): void {
    if (this.#names) return;
    if (this.level.useDisk && this.store.isDurable) this.store.files.scan(this.folders());
    this.#names = this.partitionNames ?? this.#storedRun();
    this.store.reference(this.#names ?? []);
  }

  /** The blocks of a whole run are named by identity, run, index and count. */
  #storedRun(): string[] | undefined {
    const [, run, , count] =
      this.store.files
        .unclaimedNames()
        .find((name) => name.startsWith(`${this.identity}.`))
        ?.split('.') ?? [];
    return run ? this.#runNames(run, Number(count)) : undefined;
  }

  #runNames(run: string, count: number): string[] {
    return Array.from({ length: count }, (_, i) => `${this.identity}.${run}.${i}.${count}`);
  }

  #release(): void {
    this.store.release(this.#names ?? [], this.#keepsFiles);
    this.#names = undefined;
  }

  /** Lets go of what nobody needs any more. */
  #tidy(): void {
    if (this.isBeingRead()) return;
    if (this.#fills.size > 0) return void (this.#isOwned || this.#filler?.execution.cancel());
    void this.#filler?.execution.end();
    this.#filler = undefined;
    // A whole run of a level without disk goes there only for the sake of the queries that were reading it.
    const overflowed =
      !this.partitionNames &&
      !this.level.useDisk &&
      !this.spec.isSnapshot &&
      this.blocks().some((block) => block?.paths.length);
    if (!this.#isOwned || overflowed) this.#release();
    if (!this.#hasNewBlocks) return;
    this.#hasNewBlocks = false;
    for (const block of this.spec.isSnapshot ? [] : this.blocks()) if (block) this.store.persist(block);
  }

  async #startReading(execution: Execution): Promise<void> {
    if (!this.#readers.has(execution)) {
      this.#readers.add(execution);
      execution.onEnd(() => {
        this.#readers.delete(execution);
        this.#tidy();
      });
    }
    this.#reference();
    if (!this.partitionNames && !this.isFilled)
      await this.#shared(-1, execution, (filler) => this.#computeWhole(filler));
  }

  /** Joins the fill that is under way, or starts it on this execution's account. */
  #shared(
    key: number,
    execution: Execution,
    compute: (filler: Filler) => Promise<Block | undefined>,
  ): Promise<Block | undefined> {
    if (!this.#fills.has(key)) {
      const filler = (this.#filler ??= new Filler(this.query, this, this.store, this.runtime, this.spec.settings));
      filler.execution.metrics = execution.metrics;
      const filling = compute(filler).finally(() => {
        this.#fills.delete(key);
        this.#tidy();
      });
      this.#fills.set(key, filling);
    }
    if (key < -1) return this.#fills.get(key)!;
    execution.hasFilled = true;
    return execution.waitFor(this.#fills.get(key)!).catch((error) => {
      if (!execution.isCancelled && !isTransient(error)) this.hasFailed = execution.hasFailedFill = true;
      throw error;
    });
  }

  #record(elapsedMs: number, partitions: readonly number[], filler: Filler): void {
    const { usage } = this.spec;
    if (this.#replacesRows || partitions.some((partition) => this.#computed.has(partition)))
      filler.execution.metrics.recomputedPartitions += partitions.length;
    else usage.fillMs += elapsedMs;
    for (const partition of partitions) this.#computed.add(partition);
    usage.savedMs -= elapsedMs;
    usage.wasFilled = this.#hasNewBlocks = true;
  }

  async #computeWhole(filler: Filler): Promise<undefined> {
    const startedAt = performance.now();
    let names: string[] = [];
    try {
      const sources = await filler.allSources();
      names = this.#runNames(randomBytes(6).toString('hex'), sources.length);
      this.store.reference(names);
      await mapOverlapping(
        sources,
        (source, i) => filler.compute(source, this.store.destinationFor(names[i], this)),
        this.runtime.workers.threads * 2,
      );
    } catch (error) {
      await filler.execution.end();
      this.store.release(names);
      throw error;
    } finally {
      this.#filler = undefined;
    }
    await filler.execution.end();
    this.#release();
    this.#names = names;
    this.#record(performance.now() - startedAt, [...names.keys()], filler);
  }

  async #blockAt(partition: number, execution: Execution): Promise<Block> {
    const name = this.#names![partition];
    const found = this.store.find(name, this);
    if (found || !this.partitionNames) return found ?? Promise.reject(this.#lostRun());
    return (await this.#shared(partition, execution, async (filler) => {
      const block = await filler.compute(await filler.sourceOf(partition), this.store.destinationFor(name, this));
      this.#record(block.costMs / this.runtime.workers.threads, [partition], filler);
      return block;
    }))!;
  }

  #lostRun(): SqlError {
    return new SqlError(
      'CACHE_BLOCK_LOST',
      `Part of the cache ${this.name ?? ''} was lost. Run the query again to rebuild it.`,
    );
  }

  async #open(
    partition: number,
    ordinals: readonly number[],
    execution: Execution,
    names: readonly string[] | undefined,
  ): Promise<OpenMorsel> {
    if (names !== this.#names) throw this.#lostRun();
    const block = await this.#blockAt(partition, execution);
    const {
      payload,
      paths,
      summary: { name, rowCount },
    } = block;
    if (!payload && paths.length === 0) return this.#open(partition, ordinals, execution, names);
    if (!this.spec.isSnapshot) execution.expiresAt = Math.min(execution.expiresAt, block.summary.expiresAt);
    const release = this.store.pin(block);
    const onDone = () => void (execution.metrics.cacheRows += rowCount);
    if (payload?.batch)
      return {
        release,
        onDone,
        input: {
          kind: 'batches',
          batches: [{ rowCount, columns: ordinals.map((ordinal) => payload.batch.columns[ordinal]) }],
        },
      };
    if (!payload && ++block.diskReads > 1) this.#promote(partition, block, execution);
    const recover = (error: unknown) => {
      if (!isLossOf(error, name)) return false;
      if (this.store.find(name, this) === block) this.store.remove(name);
      if (this.spec.isSnapshot) this.isBroken = true;
      return this.partitionNames !== undefined && !this.spec.isSnapshot;
    };
    return {
      release,
      onDone,
      recover,
      input: { kind: 'block', request: { name, ordinals, bytes: payload?.bytes, paths } },
    };
  }

  /** Brings a block that is read again and again back into memory, if there is room to spare. */
  #promote(partition: number, block: Block, execution: Execution): void {
    const { pool } = this.runtime;
    if (
      !this.level.useMemory ||
      Number.isFinite(block.summary.expiresAt) ||
      pool.usedBytes + block.fileBytes * EXPANSION > pool.budgetBytes / 2
    )
      return;
    const { name, rowCount } = block.summary;
    const request = { name, ordinals: this.schema.map((_, i) => i), paths: block.paths };
    const source = directSource({
      partition,
      rowCount,
      open: () => ({ input: { kind: 'block', request }, release: this.store.pin(block) }),
    });
    this.#shared(-2 - partition, execution, (filler) =>
      filler.compute(source, { ...this.store.destinationFor(name, this), paths: [] }),
    ).catch(() => {});
  }
}
