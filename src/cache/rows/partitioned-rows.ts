// The rows of a plan that works row by row on one input. Each partition is computed when it is first needed, may be
// dropped and computed again alone, and serves every version of the sources in which its input is the same.

import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Block } from '../../storage/block.js';
import type { RowServices, RowsSpec } from './cached-rows.js';
import { CachedRows } from './cached-rows.js';

export class PartitionedRows extends CachedRows {
  constructor(
    spec: RowsSpec,
    plan: BoundQuery,
    services: RowServices,
    readonly partitionNames: readonly string[],
  ) {
    super(spec, plan, services);
  }

  mustKeepBlocks(): boolean {
    return this.spec.isSnapshot;
  }

  protected hasOverflowed(): boolean {
    return false;
  }

  protected knownNames(): readonly string[] {
    return this.partitionNames;
  }

  protected async prepare(): Promise<void> {}

  protected computeMissing(partition: number, execution: Execution): Promise<Block> {
    const fill = this.fills.share(`partition ${partition}`, execution, async (filler) => {
      const source = await filler.sourceOf(partition);
      const block = await filler.compute(source, this.store.destinationFor(this.partitionNames[partition], this));
      this.recordFill(block.costMs / this.threads, [partition], filler.execution);
      return block;
    });
    return this.awaitFill(fill, execution);
  }
}
