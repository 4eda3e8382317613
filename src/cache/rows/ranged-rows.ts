// The rows of a plan that works row by row on a table with numbered rows. Each partition covers a range of numbers,
// whichever files hold them. It is computed from the table only if no blocks of an earlier version can make it.

import { mapOverlapping } from '../../core/map-overlapping.js';
import { positionsIn } from '../../core/row-set.js';
import type { NumberedRows } from '../../logical/table.js';
import type { Morsel } from '../../runtime/pipeline/pipeline.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Block } from '../../storage/block.js';
import { isLossOf } from '../../storage/block-reader.js';
import { inputOfBlock, withSelection } from './blocks.js';
import { CachedRows, type RowServices, type RowsSpec } from './cached-rows.js';
import { directSource, type Filler } from './filler.js';
import type { RangeLineage } from './lineage.js';
import { planRanges, type RangeBlock, rangeBlockNamed } from './range-plan.js';

/** A change of up to this many rows is applied before a scan begins, so that the scan finds every block. */
const MAX_EAGER_ROWS = 1 << 16;

export class RangedRows extends CachedRows {
  readonly partitionNames: readonly string[];
  /** By partition. It references the parts that they name, until it has made the block. */
  readonly #ranges: RangeBlock[];
  readonly #numbered: NumberedRows;
  /** The blocks from an earlier process. Those that it has no use for go once it is owned. */
  #foundOnDisk: readonly string[];
  #isCatchingUp: boolean;

  constructor(
    spec: RowsSpec,
    plan: BoundQuery,
    services: RowServices,
    private readonly lineage: RangeLineage,
    previous: CachedRows | undefined,
  ) {
    super(spec, plan, services);
    const { prefix, driver } = lineage;
    const numbered = driver.table.numbered!;
    this.#numbered = numbered;
    this.#foundOnDisk = this.storedNames(prefix);
    this.store.reference(this.#foundOnDisk);
    const inherited = previous instanceof RangedRows && previous.lineage.prefix === prefix ? previous.#ranges : [];
    const stored = this.#foundOnDisk.flatMap((name) => rangeBlockNamed(name, numbered) ?? []);
    const findBlock = (name: string) => this.store.find(name, this);
    this.#ranges = planRanges({ prefix, version: driver.table.version, numbered, findBlock }, [
      ...inherited,
      ...stored,
    ]);
    this.partitionNames = this.#ranges.map(({ name }) => name);
    this.store.reference(this.#ranges.flatMap(({ parts = [] }) => parts.map(({ name }) => name)));
    this.#isCatchingUp = inherited.length + stored.length > 0;
  }

  override own(): void {
    super.own();
    this.store.release(this.#foundOnDisk);
    this.#foundOnDisk = [];
  }

  mustKeepBlocks(): boolean {
    return false;
  }

  protected hasOverflowed(): boolean {
    return false;
  }

  protected knownNames(): readonly string[] {
    return this.partitionNames;
  }

  protected override release(): void {
    for (const partition of this.#ranges.keys()) this.#releaseParts(partition);
    super.release();
  }

  protected async prepare(execution: Execution): Promise<void> {
    if (!this.#isCatchingUp) return;
    this.#isCatchingUp = false;
    const missing = this.#missingPartitions();
    const rowCount = missing.reduce((sum, partition) => sum + this.#ranges[partition].liveCount, 0);
    if (rowCount > MAX_EAGER_ROWS) return;
    const fillPartition = async (partition: number) =>
      this.store.find(this.partitionNames[partition], this) ?? this.computeMissing(partition, execution);
    await mapOverlapping(missing, fillPartition, this.fillsAtOnce);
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

  #missingPartitions(): number[] {
    return [...this.partitionNames.keys()].filter((i) => !this.store.find(this.partitionNames[i], this));
  }

  #releaseParts(partition: number): void {
    const { parts } = this.#ranges[partition];
    if (!parts) return;
    this.#ranges[partition] = { ...this.#ranges[partition], parts: undefined };
    this.releaseNames(parts.map(({ name }) => name));
  }

  #destinationOf(partition: number) {
    const range = this.#ranges[partition];
    const rowNumbers = this.lineage.keepsEveryRow ? this.#numbered.numbersOf(range) : undefined;
    return { ...this.store.destinationFor(range.name, this), rowNumbers };
  }

  async #fromTable(partition: number, filler: Filler): Promise<Block> {
    const likelyNeeded = () => this.#missingPartitions().filter((missing) => !this.#ranges[missing].parts);
    const source = await filler.sourceOfRange(partition, this.lineage.driver, this.#ranges, likelyNeeded);
    return filler.compute(source, this.#destinationOf(partition));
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
      const merged = await filler.compute(directSource(...morsels), this.#destinationOf(partition));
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
