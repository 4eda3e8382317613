// The rows of a plan that is computed in one run, such as a sort. Another run may cut its partitions elsewhere, so the
// blocks of two runs are never mixed: when one is missing, all are computed again.

import { randomBytes } from 'node:crypto';
import { mapOverlapping } from '../../core/map-overlapping.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Block } from '../../storage/block.js';
import { CachedRows } from './cached-rows.js';
import type { BlockSource, Filler } from './filler.js';

/** A block is named by the identity of its rows, its run, its index and the count of blocks in the run. */
const namesOfRun = (identity: string, run: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${identity}.${run}.${index}.${count}`);

export class WholeRows extends CachedRows {
  readonly partitionNames = undefined;

  mustKeepBlocks(): boolean {
    return this.spec.isSnapshot || this.isBeingRead() || !this.fills.isIdle;
  }

  protected hasOverflowed(): boolean {
    if (this.level.useDisk || this.spec.isSnapshot) return false;
    return this.blocks().some((block) => block !== undefined && block.paths.length > 0);
  }

  /** An earlier process may have left a run on disk. */
  protected knownNames(): readonly string[] | undefined {
    const [stored] = this.storedNames(this.identity);
    if (!stored) return undefined;
    const [, run, , count] = stored.split('.');
    return namesOfRun(this.identity, run, Number(count));
  }

  protected async prepare(execution: Execution): Promise<void> {
    if (this.isFilled) return;
    if (this.spec.isSnapshot && this.wasFilled) {
      this.state = 'lost';
      throw this.lossError();
    }
    const fill = this.fills.share('all partitions', execution, (filler) => this.#computeRun(filler));
    await this.awaitFill(fill, execution);
  }

  protected async computeMissing(): Promise<Block> {
    throw this.lossError();
  }

  async #computeRun(filler: Filler): Promise<void> {
    const startedAt = performance.now();
    let names: string[] = [];
    try {
      const sources = await filler.allSources();
      names = namesOfRun(this.identity, randomBytes(6).toString('hex'), sources.length);
      this.store.reference(names);
      const computeBlock = (source: BlockSource, index: number) =>
        filler.compute(source, this.store.destinationFor(names[index], this));
      await mapOverlapping(sources, computeBlock, this.fillsAtOnce);
    } catch (error) {
      await this.fills.endFiller();
      this.store.release(names);
      throw error;
    }
    await this.fills.endFiller();
    this.release();
    this.names = names;
    this.recordFill(performance.now() - startedAt, [...names.keys()], filler.execution);
  }
}
