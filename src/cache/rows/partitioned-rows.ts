// The rows of a plan that works row by row on files, on a range, or on other such rows. Each partition is computed when
// it is first needed, may be dropped and computed again alone, and serves every version in which its input is the same.

import { digest } from '../../logical/canonical.js';
import type { Split } from '../../logical/table.js';
import { splitKeyOf } from '../../logical/table.js';
import type { FileScan, PhysicalPlan } from '../../physical/plan.js';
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
import type { Merger } from './merging/merger.js';
import type { Piece } from './pieces.js';
import type { RowServices, RowsSpec } from './rows-spec.js';
import { runsOf } from './split-runs.js';

/** A piece of the driver. */
type Input = Piece &
  Readonly<{
    rowCount: number;
    splitKeys?: readonly string[];
    /** Of each split or block in it. */
    statistics: readonly (PartitionStatistics | undefined)[];
    morsels(isNeeded: PartitionTest, execution: Execution): Promise<Morsel[]> | Morsel[];
  }>;

function inputOfSplits(scan: FileScan, splits: readonly Split[], partition: number): Input {
  const splitKeys = splits.map(splitKeyOf);
  return {
    name: splitKeys.join('\n'),
    splitKeys,
    rowCount: splits.reduce((sum, { rowCount }) => sum + rowCount, 0),
    statistics: splits.map(({ statistics }) => statistics),
    morsels: (isNeeded) =>
      fileMorsels({ ...scan, table: withSplits(scan.table, splits) }, isNeeded).map((morsel) => ({
        ...morsel,
        partition,
      })),
  };
}

function piecesOfDriver(driver: PhysicalPlan, plan: BoundQuery<CachedRows>): Input[] {
  switch (driver.kind) {
    case 'FileScan':
      return driver.table.splits.map((split, i) => inputOfSplits(driver, [split], i));
    case 'InMemoryTableScan': {
      const rows = plan.rows.get(driver.relation)!;
      const blocks = rows.blocks();
      return rows.pieces()!.map((piece, partition) => ({
        ...piece,
        rowCount: blocks[partition]?.summary.rowCount ?? piece.span?.liveCount ?? rows.guessedPartitionRows,
        statistics: [blocks[partition]?.summary.statistics],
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
        statistics: [undefined],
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
  /** Whether a partition may have several splits. Its block then notes which, for a later process. */
  readonly #hasRuns: boolean;
  /** The runs from an earlier process. Those that it has no use for go once it is owned. */
  #foundOnDisk: readonly string[] = [];
  #pendingRows: number | undefined;
  #isCatchingUp: boolean;

  constructor(
    spec: RowsSpec,
    plan: BoundQuery<CachedRows>,
    services: RowServices,
    private readonly lineage: Lineage,
    merger: Merger | undefined,
    previous: CachedRows | undefined,
  ) {
    super(spec, plan, services);
    const { prefix, driver, sources } = lineage;
    const earlier = previous instanceof PartitionedRows ? previous : undefined;
    this.#isCatchingUp = earlier?.hasAnyBlock === true;
    const isUnaffected = earlier && earlier.lineage.prefix !== prefix ? unaffectedIn(sources, earlier) : () => true;
    const stands = ({ statistics }: Input) => statistics.every(isUnaffected);
    const earlierInputs = earlier ? earlier.#inputs : [];

    this.#hasRuns = driver.kind === 'FileScan' && spec.role === 'support';
    if (driver.kind === 'FileScan' && this.#hasRuns) {
      const known = [...earlierInputs.filter(stands).map(({ splitKeys }) => splitKeys!), ...this.#runsOnDisk()];
      const runs = runsOf(driver.table.splits, known, merger?.dependsOnOrder === true);
      this.#inputs = runs.map((run, i) => inputOfSplits(driver, run, i));
    } else this.#inputs = piecesOfDriver(driver, plan);

    const earlierNames = new Map(earlierInputs.map(({ name }, i) => [name, earlier!.#pieces[i].name]));
    const newNameOf = ({ name }: Input) => (this.#hasRuns ? `${prefix}.${digest(name)}` : digest(`${prefix} ${name}`));
    this.#pieces = this.#inputs.map((input) => ({
      name: (stands(input) && earlierNames.get(input.name)) || newNameOf(input),
      span: input.span && { ...input.span, lineage: prefix + input.span.lineage },
    }));
  }

  override own(): void {
    super.own();
    this.store.release(this.#foundOnDisk);
    this.#foundOnDisk = [];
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

  protected override async prepare(execution: Execution): Promise<void> {
    if (!this.#isCatchingUp) return;
    this.#isCatchingUp = false;
    await this.catchUp((partition) => this.#inputs[partition].rowCount, execution);
  }

  protected computeMissing(partition: number, execution: Execution): Promise<Block> {
    const fill = this.fills.share(`partition ${partition}`, execution, async (filler) => {
      this.#pendingRows ??= this.blocks().reduce((sum, block, i) => sum + (block ? 0 : this.#inputs[i].rowCount), 0);
      const input = this.#inputs[partition];
      const steps = await this.lineage.stepsFor(filler);
      const morsels = await input.morsels(steps.isNeeded, filler.execution);
      const source = sourceThrough(steps, morsels, Math.max(this.#pendingRows, input.rowCount));
      const destination = this.store.destinationFor(this.#pieces[partition].name, this);
      const block = await filler.compute(source, {
        ...destination,
        notes: this.#hasRuns ? input.splitKeys : undefined,
      });
      this.recordFill(block.costMs / this.threads, [partition], filler.execution);
      return block;
    });
    return this.awaitFill(fill, execution);
  }

  #runsOnDisk(): string[][] {
    this.#foundOnDisk = this.storedNames(this.lineage.prefix);
    this.store.reference(this.#foundOnDisk);
    const notes = this.#foundOnDisk.map((name) => this.store.find(name, this)?.summary.notes as string[] | undefined);
    return notes.filter((splitKeys) => splitKeys !== undefined);
  }
}
