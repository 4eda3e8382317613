// The rows of a plan that works row by row on files, on a range, or on other such rows. Each partition is computed when
// it is first needed, may be dropped and computed again alone, and serves every version in which its input is the same.

import { digest } from '../../logical/canonical.js';
import { splitKeyOf } from '../../logical/table.js';
import type { PhysicalPlan } from '../../physical/plan.js';
import type { Morsel } from '../../runtime/pipeline/pipeline.js';
import { type BoundQuery, fileMorsels, type PartitionTest, rangeMorsels } from '../../runtime/pipeline/scans.js';
import type { PartitionStatistics } from '../../runtime/pipeline/skipping.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Block } from '../../storage/block.js';
import { CachedRows } from './cached-rows.js';
import { withSplits } from './fill-scans.js';
import { sourceThrough } from './filler.js';
import { unaffectedIn } from './join-bounds.js';
import type { Lineage } from './lineage.js';
import type { Piece } from './pieces.js';
import type { RowServices, RowsSpec } from './rows-spec.js';

/** A piece of the driver. */
type Input = Piece &
  Readonly<{
    rowCount: number;
    statistics?: PartitionStatistics;
    morsels(isNeeded: PartitionTest, execution: Execution): Promise<Morsel[]> | Morsel[];
  }>;

function piecesOfDriver(driver: PhysicalPlan, plan: BoundQuery<CachedRows>): Input[] {
  switch (driver.kind) {
    case 'FileScan':
      return driver.table.splits.map((split, partition) => ({
        name: splitKeyOf(split),
        rowCount: split.rowCount,
        statistics: split.statistics,
        morsels: (isNeeded) =>
          fileMorsels({ ...driver, table: withSplits(driver.table, [split]) }, isNeeded).map((morsel) => ({
            ...morsel,
            partition,
          })),
      }));
    case 'InMemoryTableScan': {
      const rows = plan.rows.get(driver.relation)!;
      const blocks = rows.blocks();
      return rows.pieces()!.map((piece, partition) => ({
        ...piece,
        rowCount: blocks[partition]?.summary.rowCount ?? piece.span?.liveCount ?? rows.guessedPartitionRows,
        statistics: blocks[partition]?.summary.statistics,
        async morsels(isNeeded, execution) {
          await rows.startReading(execution);
          return rows.morselsAt(partition, driver.ordinals, execution, isNeeded);
        },
      }));
    }
    case 'Range':
      return rangeMorsels(driver).map((morsel, i) => ({
        name: `${i}`,
        rowCount: morsel.rowCount,
        morsels: () => [morsel],
      }));
    default:
      throw new Error(`${driver.kind} cannot drive a plan`);
  }
}

export class PartitionedRows extends CachedRows {
  readonly kind = 'rowWise';
  readonly isLazy = true;
  readonly #inputs: readonly Input[];
  readonly #pieces: readonly Piece[];
  #pendingRows: number | undefined;

  constructor(
    spec: RowsSpec,
    plan: BoundQuery<CachedRows>,
    services: RowServices,
    private readonly lineage: Lineage,
    previous: CachedRows | undefined,
  ) {
    super(spec, plan, services);
    const { prefix, driver } = lineage;
    this.#inputs = piecesOfDriver(driver, plan);
    const standingNameOf = previous instanceof PartitionedRows ? previous.#namesThatStandIn(this) : undefined;
    this.#pieces = this.#inputs.map((input) => ({
      name: standingNameOf?.(input) ?? digest(`${prefix} ${input.name}`),
      span: input.span && { ...input.span, lineage: prefix + input.span.lineage },
    }));
  }

  override pieces(): readonly Piece[] {
    return this.#pieces;
  }

  mustKeepBlocks(): boolean {
    return this.spec.isSnapshot;
  }

  protected knownNames(): readonly string[] {
    return this.#pieces.map(({ name }) => name);
  }

  protected computeMissing(partition: number, execution: Execution): Promise<Block> {
    const fill = this.fills.share(`partition ${partition}`, execution, async (filler) => {
      this.#pendingRows ??= this.blocks().reduce((sum, block, i) => sum + (block ? 0 : this.#inputs[i].rowCount), 0);
      const input = this.#inputs[partition];
      const steps = await this.lineage.stepsFor(filler);
      const morsels = await input.morsels(steps.isNeeded, filler.execution);
      const source = sourceThrough(steps, morsels, Math.max(this.#pendingRows, input.rowCount));
      const block = await filler.compute(source, this.store.destinationFor(this.#pieces[partition].name, this));
      this.recordFill(block.costMs / this.threads, [partition], filler.execution);
      return block;
    });
    return this.awaitFill(fill, execution);
  }

  /** Gives, for a piece of a later version's driver, the name of the block that has its rows. */
  #namesThatStandIn(later: PartitionedRows): (input: Input) => string | undefined {
    const names = new Map(this.#inputs.map(({ name }, partition) => [name, this.#pieces[partition].name]));
    if (this.lineage.prefix === later.lineage.prefix) return ({ name }) => names.get(name);
    const isUnaffected = unaffectedIn(later.lineage.sources, this);
    return ({ name, statistics }) => (isUnaffected(statistics) ? names.get(name) : undefined);
  }
}
