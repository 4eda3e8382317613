// The rows of a plan that works row by row on a table with numbered rows. Each partition covers a range of numbers,
// whichever files hold them. It is computed from the table only if no blocks of an earlier version can make it.

import { positionsIn, rowRange } from '../../core/row-set.js';
import type { NumberedRows } from '../../logical/table.js';
import type { FileScan } from '../../physical/plan.js';
import type { Morsel } from '../../runtime/pipeline/pipeline.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import { fileMorsels } from '../../runtime/pipeline/scans.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Block } from '../../storage/block.js';
import { isLossOf } from '../../storage/block-reader.js';
import { pathToDriver } from '../refresh/part.js';
import { inputOfBlock, withSelection } from './blocks.js';
import { CachedRows } from './cached-rows.js';
import { withSplits } from './fill-scans.js';
import { directSource, type Filler, sourceThrough } from './filler.js';
import { unaffectedIn } from './join-bounds.js';
import type { Steps } from './kept-steps.js';
import type { Lineage } from './lineage.js';
import type { Merger } from './merging/merger.js';
import type { Piece } from './pieces.js';
import { planRanges, type RangeBlock, rangeBlockNamed } from './range-plan.js';
import type { RowServices, RowsSpec } from './rows-spec.js';

const splitsIn = (numbered: NumberedRows, { seriesId, first, end }: RangeBlock) =>
  numbered.splitsOf(seriesId, rowRange(first, end)).map(({ split }) => split);

export class RangedRows extends CachedRows {
  readonly kind = 'rowWise';
  readonly isLazy = true;
  readonly #driver: FileScan;
  /** By partition. It references the parts that they name, until it has made the block. */
  readonly #ranges: RangeBlock[];
  readonly #numbered: NumberedRows;
  /** The blocks from an earlier process. Those that it has no use for go once it is owned. */
  #foundOnDisk: readonly string[];
  #isCatchingUp: boolean;
  #pendingRows: number | undefined;
  readonly #hasNewJoinInputs: boolean;

  /** A `merger` makes fewer rows of small blocks that are put together. */
  constructor(
    spec: RowsSpec,
    plan: BoundQuery<CachedRows>,
    services: RowServices,
    private readonly lineage: Lineage,
    private readonly merger: Merger | undefined,
    previous: CachedRows | undefined,
  ) {
    super(spec, plan, services);
    const { prefix } = lineage;
    this.#driver = lineage.driver as FileScan;
    const { version } = this.#driver.table;
    const numbered = this.#driver.table.numbered!;
    this.#numbered = numbered;
    this.#foundOnDisk = this.storedNames(prefix);
    this.store.reference(this.#foundOnDisk);
    const inherited = previous instanceof RangedRows ? previous.#rangesThatStandIn(this) : [];
    const stored = this.#foundOnDisk.flatMap((name) => rangeBlockNamed(name, numbered) ?? []);
    const findBlock = (name: string) => this.store.find(name, this);
    const arePartials = merger !== undefined;
    this.#ranges = planRanges({ prefix, version, numbered, arePartials, findBlock }, [...inherited, ...stored]);
    this.store.reference(this.#ranges.flatMap(({ parts = [] }) => parts.map(({ name }) => name)));
    this.#isCatchingUp = inherited.length + stored.length > 0;
    this.#hasNewJoinInputs =
      previous instanceof RangedRows && previous.lineage.prefix !== prefix && inherited.length > 0;
  }

  override own(): void {
    super.own();
    this.store.release(this.#foundOnDisk);
    this.#foundOnDisk = [];
  }

  mustKeepBlocks(): boolean {
    return false;
  }

  override pieces(): readonly Piece[] {
    const lineage = this.lineage.prefix;
    return this.#ranges.map(({ name, seriesId, first, end, liveCount }) => ({
      name,
      span: { lineage, seriesId, first, end, liveCount },
    }));
  }

  protected knownNames(): readonly string[] {
    return this.#ranges.map(({ name }) => name);
  }

  protected override release(): void {
    for (const partition of this.#ranges.keys()) this.#releaseParts(partition);
    super.release();
  }

  protected override async prepare(execution: Execution): Promise<void> {
    if (!this.#isCatchingUp) return;
    this.#isCatchingUp = false;
    await this.catchUp((partition) => this.#ranges[partition].liveCount, execution);
  }

  protected computeMissing(partition: number, execution: Execution): Promise<Block> {
    const fill = this.fills.share(`partition ${partition}`, execution, async (filler) => {
      const block = (await this.#fromParts(partition, filler)) ?? (await this.#fromTable(partition, filler));
      this.#releaseParts(partition);
      this.recordFill(block.costMs / this.threads, [partition], filler.execution);
      return block;
    });
    return this.awaitFill(fill, execution);
  }

  #rangesThatStandIn(later: RangedRows): readonly RangeBlock[] {
    if (this.lineage.prefix === later.lineage.prefix) return this.#ranges;
    const isUnaffected = unaffectedIn(later.lineage.sources, this);
    return this.#ranges.filter((range) => this.#statisticsOf(range).every(isUnaffected));
  }

  #missingPartitions(): number[] {
    return [...this.#ranges.keys()].filter((i) => !this.store.find(this.#ranges[i].name, this));
  }

  #rowCountOf(partitions: readonly number[]): number {
    return partitions.reduce((sum, partition) => sum + this.#ranges[partition].liveCount, 0);
  }

  #releaseParts(partition: number): void {
    const { parts } = this.#ranges[partition];
    if (!parts) return;
    this.#ranges[partition] = { ...this.#ranges[partition], parts: undefined };
    this.releaseNames(parts.map(({ name }) => name));
  }

  #destinationOf(partition: number) {
    const range = this.#ranges[partition];
    const keepsEveryRow = pathToDriver(this.plan.query.root).every(
      ({ kind }) => kind === 'Project' || kind === 'FileScan',
    );
    const rowNumbers = keepsEveryRow ? this.#numbered.numbersOf(range) : undefined;
    return { ...this.store.destinationFor(range.name, this), rowNumbers };
  }

  async #fromTable(partition: number, filler: Filler): Promise<Block> {
    const range = this.#ranges[partition];
    this.#pendingRows ??= this.#rowCountOf(this.#missingPartitions().filter((i) => !this.#ranges[i].parts));
    const isOnlyGap = this.#pendingRows === range.liveCount;
    const steps = await (this.#hasNewJoinInputs && isOnlyGap
      ? this.lineage.narrowStepsFor(filler, this.#statisticsOf(range))
      : this.lineage.stepsFor(filler));
    const morsels = this.#numbered.isInMemory(range)
      ? [this.#morselInMemory(range, filler)]
      : await this.#morselsOfSplits(range, steps);
    const source = sourceThrough(steps, morsels, Math.max(this.#pendingRows, range.liveCount));
    return filler.compute(source, this.#destinationOf(partition));
  }

  /** A few new rows go through the steps in less time than it takes to describe them as splits. */
  #morselInMemory(range: RangeBlock, { execution }: Filler): Morsel {
    const batches = this.#numbered.batchesOf(range, this.#driver.ordinals);
    const onDone = () => {
      execution.metrics.sourceRows += range.liveCount;
    };
    return { partition: 0, rowCount: range.liveCount, open: () => ({ input: { kind: 'batches', batches }, onDone }) };
  }

  async #morselsOfSplits(range: RangeBlock, { isNeeded }: Steps): Promise<Morsel[]> {
    const table = await this.#numbered.compacted();
    return fileMorsels({ ...this.#driver, table: withSplits(table, splitsIn(table.numbered!, range)) }, isNeeded);
  }

  #statisticsOf(range: RangeBlock) {
    return splitsIn(this.#numbered, range).map(({ statistics }) => statistics);
  }

  /** Undefined if it has no parts, or one of them is gone. */
  async #fromParts(partition: number, filler: Filler): Promise<Block | undefined> {
    const { parts } = this.#ranges[partition];
    const blocks = parts?.flatMap(({ name }) => this.store.find(name, this) ?? []) ?? [];
    if (!parts || blocks.length < parts.length) return undefined;
    const unpins = blocks.map((block) => this.store.pin(block));
    try {
      const { execution } = filler;
      for (const { summary } of blocks) execution.expiresAt = Math.min(execution.expiresAt, summary.expiresAt);
      const morsels = parts.map((part, i) => this.#morselOf(part, blocks[i]));
      const source = this.merger?.merged(morsels) ?? directSource(...morsels);
      const merged = await filler.compute(source, this.#destinationOf(partition));
      // Eviction weighs a block by what computing it again would take.
      merged.costMs = Math.max(merged.costMs, ...blocks.map(({ costMs }) => costMs));
      return merged;
    } catch (error) {
      if (parts.some(({ name }) => isLossOf(error, name))) return undefined;
      throw error;
    } finally {
      for (const unpin of unpins) unpin();
    }
  }

  /** The rows of an old block that are still live. */
  #morselOf(part: RangeBlock, block: Block): Morsel {
    const { rowCount, rowNumbers } = block.summary;
    const whole = inputOfBlock(block, [...this.schema.keys()]);
    const hasLostRows = this.#numbered.countOf(part) < part.liveCount;
    const input = hasLostRows ? withSelection(whole, positionsIn(rowNumbers!, this.#numbered.numbersOf(part))) : whole;
    return { partition: 0, rowCount, open: () => ({ input }) };
  }
}
