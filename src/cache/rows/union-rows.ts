// The rows of a UNION ALL, which are those of its branches. It has no blocks of its own.

import type { InMemoryTableScan } from '../../physical/plan.js';
import type { BoundQuery, PartitionTest, ScanMorsel } from '../../runtime/pipeline/scans.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Block } from '../../storage/block.js';
import { CachedRows } from './cached-rows.js';
import type { Piece } from './pieces.js';
import type { RowServices, RowsSpec } from './rows-spec.js';

export class UnionRows extends CachedRows {
  readonly kind = 'union';
  readonly isLazy: boolean;
  readonly #branches: readonly CachedRows[];

  constructor(spec: RowsSpec, plan: BoundQuery<CachedRows>, services: RowServices) {
    super(spec, plan, services);
    this.#branches = plan.query.root.inputs.map((scan) => plan.rows.get((scan as InMemoryTableScan).relation)!);
    this.isLazy = this.#branches.every(({ isLazy }) => isLazy);
  }

  override get state() {
    return this.#branches.some(({ state }) => state === 'failed') ? 'failed' : 'usable';
  }

  override pieces(): readonly Piece[] | undefined {
    const pieces = this.#branches.map((branch) => branch.pieces());
    return pieces.includes(undefined) ? undefined : pieces.flatMap((own) => own!);
  }

  override get partitionCount(): number | undefined {
    const counts = this.#branches.map(({ partitionCount }) => partitionCount);
    return counts.includes(undefined) ? undefined : counts.reduce((sum, count) => sum! + count!, 0);
  }

  override blocks(): (Block | undefined)[] {
    return this.#branches.flatMap((branch) => branch.blocks());
  }

  override blockAt(partition: number, execution: Execution): Promise<Block> {
    const { branch, own } = this.#placeOf(partition);
    return branch.blockAt(own, execution);
  }

  override morselsAt(
    partition: number,
    ordinals: readonly number[],
    execution: Execution,
    isNeeded?: PartitionTest,
  ): ScanMorsel[] {
    const { branch, own } = this.#placeOf(partition);
    return branch.morselsAt(own, ordinals, execution, isNeeded).map((morsel) => ({ ...morsel, partition }));
  }

  override stopReading(execution: Execution): void {
    for (const branch of this.#branches) branch.stopReading(execution);
    super.stopReading(execution);
  }

  mustKeepBlocks(): boolean {
    return false;
  }

  protected knownNames(): readonly string[] {
    return [];
  }

  protected override async prepare(execution: Execution): Promise<void> {
    for (const branch of this.#branches) await branch.startReading(execution);
  }

  protected async computeMissing(): Promise<Block> {
    throw this.lossError();
  }

  #placeOf(partition: number): { branch: CachedRows; own: number } {
    let own = partition;
    for (const branch of this.#branches) {
      const count = branch.partitionCount ?? 0;
      if (own < count) return { branch, own };
      own -= count;
    }
    throw this.lossError();
  }
}
