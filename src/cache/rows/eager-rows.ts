// Rows that are computed in one run, before the first is read. Another run may cut its partitions elsewhere, so when
// a block is missing there is another run, and a scan that began with the old blocks cannot go on.

import { mapOverlapping } from '../../core/map-overlapping.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Block } from '../../storage/block.js';
import type { BlockDestination } from '../../storage/block-writer.js';
import { CachedRows } from './cached-rows.js';
import type { BlockSource, Filler } from './filler.js';

/** A block of a run. Without a source it is there already. */
export type RunBlock = Pick<BlockDestination, 'name' | 'notes'> & Readonly<{ source?: BlockSource }>;

export abstract class EagerRows extends CachedRows {
  readonly isLazy = false;
  /** The blocks of earlier versions, which it references until its own run is done. */
  #inherited: readonly string[] = [];
  /** Earlier versions that were being read when it began. They may share its blocks. */
  #earlier: readonly EagerRows[] = [];

  /** Gives the blocks of a new run, in order. */
  protected abstract planRun(filler: Filler): Promise<readonly RunBlock[]>;

  mustKeepBlocks(): boolean {
    const isBeingRead = this.isBeingRead() || this.#earlier.some((rows) => rows.isBeingRead());
    return this.spec.isSnapshot || isBeingRead || !this.fills.isIdle;
  }

  override disown(keepOnDisk?: boolean): void {
    this.#earlier = [];
    super.disown(keepOnDisk);
  }

  protected get inherited(): readonly string[] {
    return this.#inherited;
  }

  protected inherit(names: readonly string[], previous?: EagerRows): void {
    this.store.reference(names);
    this.releaseNames(this.#inherited);
    this.#inherited = names;
    if (previous) this.#earlier = [previous, ...previous.#earlier].filter((rows) => rows.isBeingRead());
  }

  /** Called when the blocks of the last plan have all been computed. */
  protected onRunDone(): void {}

  protected override hasOverflowed(): boolean {
    if (this.level.useDisk || this.spec.isSnapshot) return false;
    return this.blocks().some((block) => block !== undefined && block.paths.length > 0);
  }

  protected override release(): void {
    this.inherit([]);
    super.release();
  }

  protected override async prepare(execution: Execution): Promise<void> {
    if (this.isFilled) return;
    if (this.spec.isSnapshot && this.wasFilled) {
      this.state = 'lost';
      throw this.lossError();
    }
    const fill = this.fills.share('all partitions', execution, (filler) => this.#run(filler));
    await this.awaitFill(fill, execution);
  }

  protected async computeMissing(): Promise<Block> {
    throw this.lossError();
  }

  async #run(filler: Filler): Promise<void> {
    const startedAt = performance.now();
    let names: string[] = [];
    const computed: number[] = [];
    const compute = async ({ name, notes, source }: RunBlock, partition: number) => {
      if (!source) return;
      await filler.compute(source, { ...this.store.destinationFor(name, this), notes });
      computed.push(partition);
    };
    try {
      const blocks = await this.planRun(filler);
      names = blocks.map(({ name }) => name);
      this.store.reference(names);
      await mapOverlapping(blocks, compute, this.fillsAtOnce);
    } catch (error) {
      await this.fills.endFiller();
      this.store.release(names);
      throw error;
    }
    await this.fills.endFiller();
    this.release();
    this.names = names;
    this.onRunDone();
    this.recordFill(performance.now() - startedAt, computed, filler.execution);
  }
}
