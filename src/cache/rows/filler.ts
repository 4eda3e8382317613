// Computes the blocks of one cached relation, in an execution of its own, so that no query's cancelling stops it.
import type { Extent } from '../../columnar/pool.js';
import { type Morsel, type Pipeline, pipelineOf } from '../../runtime/pipeline/pipeline.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import { morselOf } from '../../runtime/pipeline/scans.js';
import { pipelinesOf } from '../../runtime/run-plan.js';
import { dispatch } from '../../runtime/scheduler/dispatch.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import { collectStage } from '../../runtime/scheduler/stage.js';
import type { Block, BlockOwner } from '../../storage/block.js';
import type { BlockStore } from '../../storage/block-store.js';

/** A morsel with the pipeline that turns it into a block. */
export type BlockSource = Readonly<{ pipeline: Pipeline; morsel: Morsel }>;

export const directSource = (morsel: Morsel): BlockSource => ({
  morsel,
  pipeline: pipelineOf([morsel])[0],
});

export class Filler {
  #sources: Promise<Map<number, BlockSource>> | undefined;

  constructor(
    private readonly plan: BoundQuery,
    private readonly owner: BlockOwner,
    private readonly store: BlockStore,
    readonly execution: Execution,
  ) {}

  /** For a plan that works row by row. Its join tables are built once, for all partitions. */
  async sourceOf(partition: number): Promise<BlockSource> {
    this.execution.keepsPartitions = true;
    this.#sources ??= this.#prepare().then(
      (sources) => new Map(sources.map((source) => [source.morsel.partition, source])),
    );
    // A split that the plan's filters skip gives an empty block.
    return (await this.#sources).get(partition) ?? directSource(morselOf([]));
  }

  /** For any plan. One that ends in a single partition, as a sort does, is cut up so that it can be read in parallel. */
  async allSources(): Promise<BlockSource[]> {
    const sources = await this.#prepare();
    if (sources.length > 1) return sources;
    const pipelines = sources.map(({ pipeline }) => pipeline);
    const sink = { kind: 'chunks', input: this.plan.query.root.output } as const;
    const chunks = (await collectStage(pipelines, sink, this.execution)).flat();
    return (chunks.length > 0 ? chunks.map((chunk) => [chunk]) : [[]]).map((batches) =>
      directSource(morselOf(batches)),
    );
  }

  async compute(
    { pipeline, morsel }: BlockSource,
    destination: ReturnType<BlockStore['destinationFor']>,
  ): Promise<Block> {
    let extent: Extent | undefined;
    const admit = (byteCount: number) => (extent = this.store.admit(byteCount, this.owner));
    try {
      const { output, elapsedMs } = await dispatch(
        { pipeline, morsels: [morsel], admit },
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

  async #prepare(): Promise<BlockSource[]> {
    return (await pipelinesOf(this.plan, this.execution)).flatMap((pipeline) =>
      pipeline.morsels.map((morsel) => ({ pipeline, morsel })),
    );
  }
}
