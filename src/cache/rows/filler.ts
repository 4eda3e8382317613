// Computes the blocks of one cached relation, in an execution of its own, so that no query's cancelling stops it.
import type { Extent } from '../../columnar/pool.js';
import type { Column } from '../../logical/expression.js';
import { type Morsel, type Pipeline, pipelineOf, workOf } from '../../runtime/pipeline/pipeline.js';
import { type BoundQuery, morselOf } from '../../runtime/pipeline/scans.js';
import { pipelinesOf } from '../../runtime/run-plan.js';
import { dispatch } from '../../runtime/scheduler/dispatch.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import { collectStage } from '../../runtime/scheduler/stage.js';
import { isSmall } from '../../runtime/scheduler/task-planning.js';
import type { Block, BlockOwner } from '../../storage/block.js';
import type { BlockStore } from '../../storage/block-store.js';
import type { BlockDestination } from '../../storage/block-writer.js';
import { overPresentFiles } from './fill-scans.js';
import type { Steps } from './kept-steps.js';

/**
 * Morsels, with the pipeline that turns them into one block. The pipeline's own morsels stand for all the work of which
 * this is a part, and so decide whether that is small enough for the calling thread.
 */
export type BlockSource = Readonly<{ pipeline: Pipeline; morsels: readonly Morsel[] }>;

export const sourceOf = ([pipeline]: readonly Pipeline[]): BlockSource => ({ pipeline, morsels: pipeline.morsels });

export const directSource = (...morsels: Morsel[]): BlockSource => sourceOf(pipelineOf(morsels));

/** `pendingRows` are those of the driver that are to go through the steps, for this block and others. */
export function sourceThrough({ pipeline }: Steps, morsels: readonly Morsel[], pendingRows: number): BlockSource {
  // The plan's filters may skip all of a partition's splits, which gives an empty block.
  if (morsels.length === 0) return directSource(morselOf([]));
  return { pipeline: { ...pipeline, morsels: [{ ...morselOf([]), rowCount: pendingRows }] }, morsels };
}

/** A refresh is a chain of tiny tasks, each of which would wait longer for a worker than it runs. */
const INLINE_SHARE_OF_REFRESH = 0.5;

export class Filler {
  /** A row-wise plan prepares them once, for all the partitions that this fills. */
  steps: Promise<Steps> | undefined;

  constructor(
    private readonly output: readonly Column[],
    private readonly owner: BlockOwner,
    private readonly store: BlockStore,
    readonly execution: Execution,
    private readonly isRefresh: boolean,
  ) {}

  /** For any plan. One that ends in a single partition, as a sort does, is cut up so that it can be read in parallel. */
  async sourcesOf({ query, rows }: BoundQuery): Promise<BlockSource[]> {
    const pipelines = await pipelinesOf({ query: await overPresentFiles(query), rows }, this.execution);
    const sources = pipelines.flatMap((pipeline) =>
      pipeline.morsels.map((morsel) => ({ pipeline, morsels: [morsel] })),
    );
    if (sources.length > 1) return sources;
    const chunks = await this.chunksOf(sources.map(({ pipeline }) => pipeline));
    return chunks.length === 0 ? [directSource(morselOf([]))] : chunks.map((chunk) => directSource(chunk));
  }

  /** Runs pipelines that give the relation's columns. Their rows stay in memory until the filler ends. */
  async chunksOf(pipelines: readonly Pipeline[]): Promise<Morsel[]> {
    const outputs = await collectStage(pipelines, { kind: 'chunks', input: this.output }, this.execution);
    return outputs.flat().map((chunk) => morselOf([chunk]));
  }

  async compute({ pipeline, morsels }: BlockSource, destination: BlockDestination): Promise<Block> {
    let extent: Extent | undefined;
    const admit = (byteCount: number) => (extent = this.store.admit(byteCount, this.owner));
    try {
      const { output, elapsedMs } = await dispatch(
        { pipeline, morsels, admit },
        { kind: 'block', input: this.output, destination },
        this.execution,
        this.#staysHere(pipeline),
      );
      if (!extent && this.owner.level.useMemory) this.owner.onEvicted();
      return this.store.add(output, extent, this.owner, elapsedMs);
    } catch (error) {
      if (extent) this.store.giveBack(extent);
      this.store.abandon(destination);
      throw error;
    }
  }

  #staysHere(pipeline: Pipeline): boolean {
    const { execution } = this;
    if (!this.isRefresh) return isSmall([pipeline], execution);
    return workOf(pipeline) <= execution.settings.get('hearth.execution.inlineRows') * INLINE_SHARE_OF_REFRESH;
  }
}
