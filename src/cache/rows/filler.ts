// Computes the blocks of one cached relation, in an execution of its own, so that no query's cancelling stops it.
import type { Extent } from '../../columnar/pool.js';
import { rowRange } from '../../core/row-set.js';
import type { NumberRange, Split, TableSnapshot } from '../../logical/table.js';
import type { FileScan } from '../../physical/plan.js';
import { type Morsel, type Pipeline, pipelineOf } from '../../runtime/pipeline/pipeline.js';
import { type BoundQuery, morselOf } from '../../runtime/pipeline/scans.js';
import { pipelinesOf } from '../../runtime/run-plan.js';
import { dispatch } from '../../runtime/scheduler/dispatch.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import { collectStage } from '../../runtime/scheduler/stage.js';
import type { Block, BlockOwner } from '../../storage/block.js';
import type { BlockStore } from '../../storage/block-store.js';
import type { BlockDestination } from '../../storage/block-writer.js';
import { overPresentFiles, withSplits } from './fill-scans.js';

/** Morsels, with the pipeline that turns them into one block. */
export type BlockSource = Readonly<{ pipeline: Pipeline; morsels: readonly Morsel[] }>;

type SourcesByPartition = Promise<ReadonlyMap<number, BlockSource>>;

export const directSource = (...morsels: Morsel[]): BlockSource => ({ morsels, pipeline: pipelineOf(morsels)[0] });

/** The plan's filters may skip all of a partition's splits, which gives an empty block. */
const sourceIn = async (sources: SourcesByPartition, partition: number) =>
  (await sources).get(partition) ?? directSource(morselOf([]));

function byPartition(pipelines: readonly Pipeline[], partitionOf: (morsel: Morsel) => number) {
  const sources = new Map<number, { pipeline: Pipeline; morsels: Morsel[] }>();
  for (const pipeline of pipelines)
    for (const morsel of pipeline.morsels) {
      const partition = partitionOf(morsel);
      if (!sources.has(partition)) sources.set(partition, { pipeline, morsels: [] });
      sources.get(partition)!.morsels.push(morsel);
    }
  return sources;
}

export class Filler {
  #sources: SourcesByPartition | undefined;
  /** The ranges that `#sources` has. */
  #preparedRanges: ReadonlySet<number> | undefined;

  constructor(
    private readonly plan: BoundQuery,
    private readonly owner: BlockOwner,
    private readonly store: BlockStore,
    readonly execution: Execution,
  ) {}

  /** For a plan that works row by row. Its join tables are built once, for all partitions. */
  sourceOf(partition: number): Promise<BlockSource> {
    this.execution.keepsPartitions = true;
    this.#sources ??= this.#prepare().then((pipelines) => byPartition(pipelines, (morsel) => morsel.partition));
    return sourceIn(this.#sources, partition);
  }

  /**
   * The same for partitions that are ranges of the driver's rows. It prepares only those that are likely to be needed,
   * so that a small change costs little in a large table. If another is needed after all, it prepares every one.
   */
  sourceOfRange(
    partition: number,
    driver: FileScan,
    ranges: readonly NumberRange[],
    likelyNeeded: () => number[],
  ): Promise<BlockSource> {
    this.execution.keepsPartitions = true;
    if (!this.#preparedRanges?.has(partition)) {
      this.#preparedRanges = new Set(this.#preparedRanges ? ranges.keys() : [partition, ...likelyNeeded()]);
      this.#sources = this.#prepareRanges(driver, ranges, this.#preparedRanges);
    }
    return sourceIn(this.#sources!, partition);
  }

  /** For any plan. One that ends in a single partition, as a sort does, is cut up so that it can be read in parallel. */
  async allSources(): Promise<BlockSource[]> {
    const pipelines = await this.#prepare();
    const sources = pipelines.flatMap((pipeline) =>
      pipeline.morsels.map((morsel) => ({ pipeline, morsels: [morsel] })),
    );
    if (sources.length > 1) return sources;
    const sink = { kind: 'chunks', input: this.plan.query.root.output } as const;
    const withRows = sources.map(({ pipeline }) => pipeline);
    const chunks = (await collectStage(withRows, sink, this.execution)).flat();
    if (chunks.length === 0) return [directSource(morselOf([]))];
    return chunks.map((chunk) => directSource(morselOf([chunk])));
  }

  async compute({ pipeline, morsels }: BlockSource, destination: BlockDestination): Promise<Block> {
    let extent: Extent | undefined;
    const admit = (byteCount: number) => (extent = this.store.admit(byteCount, this.owner));
    try {
      const { output, elapsedMs } = await dispatch(
        { pipeline, morsels, admit },
        { kind: 'block', input: this.plan.query.root.output, destination },
        this.execution,
      );
      if (!extent && this.owner.level.useMemory) this.owner.onEvicted();
      return this.store.add(output, extent, this.owner, elapsedMs);
    } catch (error) {
      if (extent) this.store.giveBack(extent);
      this.store.abandon(destination);
      throw error;
    }
  }

  async #prepare(chosen?: ReadonlyMap<FileScan, TableSnapshot>): Promise<Pipeline[]> {
    const { query, rows } = this.plan;
    return pipelinesOf({ query: await overPresentFiles(query, chosen), rows }, this.execution);
  }

  async #prepareRanges(driver: FileScan, ranges: readonly NumberRange[], wanted: Iterable<number>): SourcesByPartition {
    const table = await driver.table.numbered!.compacted();
    const splits: Split[] = [];
    const partitions: number[] = [];
    for (const partition of wanted) {
      const { seriesId, first, end } = ranges[partition];
      for (const { split } of table.numbered!.splitsOf(seriesId, rowRange(first, end))) {
        splits.push(split);
        partitions.push(partition);
      }
    }
    const pipelines = await this.#prepare(new Map([[driver, withSplits(table, splits)]]));
    // A scan numbers its morsels by their splits.
    return byPartition(pipelines, (morsel) => partitions[morsel.partition]);
  }
}
