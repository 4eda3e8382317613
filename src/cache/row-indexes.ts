// Indexes on the integer columns of a large cache entry, so that a scan which wants few values reads only their rows.
// One is built in the background after a scan that it would have helped. Like a dictionary it is only ever a shortcut: it
// uses spare memory, goes first when memory is short, and leaves the blocks that it has not seen to be scanned whole.

import { BumpAllocator, withScratch } from '../columnar/allocator.js';
import type { Extent } from '../columnar/pool.js';
import { cancelled } from '../core/errors.js';
import { findRows, foundBytesOf, type PickedRows, runsOf } from '../runtime/indexes/look-up.js';
import { buildRowIndex, type IndexStep, type RowIndex, type RowIndexRequest } from '../runtime/indexes/row-index.js';
import { type WantedValues, wantedShareOf } from '../runtime/indexes/wanted-values.js';
import type { Execution, Runtime } from '../runtime/scheduler/execution.js';
import type { Block } from '../storage/block.js';
import type { BlockStore, Spare } from '../storage/block-store.js';
import { isDueForTry } from './back-off.js';
import { rowCountOfBlocks } from './rows/blocks.js';
import { buildSpare } from './spares.js';

/** Fewer rows are scanned in about the time of a look-up. */
const MIN_BATCHES = 8;
/** A look-up takes several times as long for each row as a scan does, and runs on one thread alone. */
const MAX_SHARE_ON_ONE_THREAD = 0.2;
const MAX_PICKED_ROWS = 1 << 20;
/** An index has a place for each value in the column's range, used or not. */
const MAX_VALUES_PER_ROW = 2;
/** An index is made again once this share of the rows that a scan reads is new to it. */
const MAX_UNSEEN_SHARE = 0.25;
/** Beside an index that helps, another is worth building if it would leave this share of its rows. */
const MAX_SHARE_OF_PICKED = 0.2;

/** By block, the only rows that can pass a scan's filters. A block that is absent is read whole. */
export type Picks = ReadonlyMap<Block, PickedRows>;

class ColumnIndex implements Spare {
  readonly #firstRows = new WeakMap<Block, number>();

  constructor(
    readonly index: RowIndex,
    blocks: readonly Block[],
    readonly byteCount: number,
    readonly drop: () => void,
  ) {
    let firstRow = 0;
    for (const block of blocks) {
      this.#firstRows.set(block, firstRow);
      firstRow += block.summary.rowCount;
    }
  }

  unseenShareOf(blocks: readonly Block[]): number {
    return rowCountOfBlocks(blocks.filter((block) => !this.#firstRows.has(block))) / rowCountOfBlocks(blocks);
  }

  /** The rows last until the execution ends. Undefined if they are too many. */
  pick(wanted: WantedValues, blocks: readonly Block[], maxCount: number, execution: Execution): Picks | undefined {
    const runs = runsOf(this.index, wanted);
    const byteCount = foundBytesOf(this.index, runs, blocks.length);
    // Making room would drop this very index, and perhaps the blocks.
    if (runs.placeCount > maxCount || byteCount > execution.runtime.pool.freeBytes) return undefined;
    const found = findRows(this.index, runs, new BumpAllocator(execution.lastingHolding.allocate(byteCount)));
    const picks = new Map<Block, PickedRows>();
    for (const block of blocks) {
      const firstRow = this.#firstRows.get(block);
      if (firstRow !== undefined) picks.set(block, found(firstRow, block.summary.rowCount));
    }
    return picks;
  }
}

/** Undefined unless all blocks hold the column as 32-bit integers, in a range that an index can cover. */
function requestFor(ordinal: number, blocks: readonly Block[]): RowIndexRequest | undefined {
  const parts: RowIndexRequest['parts'][number][] = [];
  let min = Number.POSITIVE_INFINITY;
  let max = Number.NEGATIVE_INFINITY;
  for (const { payload, summary } of blocks) {
    const column = payload?.batch?.columns[ordinal];
    const { bounds } = summary.statistics[ordinal];
    if (column?.form !== 'number' || !(column.values instanceof Int32Array) || !bounds) return undefined;
    parts.push({ values: column.values, nulls: column.nulls });
    if (bounds[0] === null) continue;
    min = Math.min(min, Number(bounds[0]));
    max = Math.max(max, Number(bounds[1]));
  }
  return min <= max && max - min < rowCountOfBlocks(blocks) * MAX_VALUES_PER_ROW ? { parts, min, max } : undefined;
}

const isIndexable = (block: Block | undefined): block is Block =>
  block?.payload?.batch !== undefined && !block.isRemoved && block.summary.rowCount > 0;

export class RowIndexes {
  readonly #byOrdinal = new Map<number, ColumnIndex>();
  /** By ordinal: the scans that have lacked an index since one last helped. */
  readonly #lackCounts = new Map<number, number>();
  #isBuilding = false;
  #isDropped = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly store: BlockStore,
  ) {}

  /** `all` are the entry's blocks, and `needed` those that their statistics do not rule out. */
  pick(
    wanted: () => readonly WantedValues[],
    all: readonly (Block | undefined)[],
    needed: readonly (Block | undefined)[],
    execution: Execution,
  ): Picks | undefined {
    const blocks = needed.filter(isIndexable);
    const rowCount = rowCountOfBlocks(blocks);
    if (rowCount < execution.settings.get('hearth.execution.batchRows') * MIN_BATCHES) return undefined;
    const maxCount = Math.floor(
      Math.min(MAX_PICKED_ROWS, (rowCount * MAX_SHARE_ON_ONE_THREAD) / this.runtime.workers.threads),
    );
    const candidates = wanted()
      .map((values) => ({ values, expectedCount: this.#expectedCountOf(values, blocks) }))
      .filter(({ expectedCount }) => expectedCount <= maxCount)
      .sort((a, b) => a.expectedCount - b.expectedCount);
    const [best] = candidates;
    const indexed = candidates.find(({ values }) => this.#indexFor(values.ordinal, blocks));
    const wouldGain = best && (!indexed || best.expectedCount < indexed.expectedCount * MAX_SHARE_OF_PICKED);
    if (wouldGain) this.#noteLack(best.values.ordinal, all, execution);
    if (!indexed) return undefined;
    const { values } = indexed;
    this.#lackCounts.delete(values.ordinal);
    const column = this.#byOrdinal.get(values.ordinal)!;
    return withScratch(() => column.pick(values, blocks, maxCount, execution));
  }

  drop(): void {
    this.#isDropped = true;
    this.runtime.workers.cancel(this);
    for (const column of this.#byOrdinal.values()) column.drop();
  }

  #indexFor(ordinal: number, blocks: readonly Block[]): ColumnIndex | undefined {
    const column = this.#byOrdinal.get(ordinal);
    return column && column.unseenShareOf(blocks) <= MAX_UNSEEN_SHARE ? column : undefined;
  }

  /** Infinite for a column that can have no index. */
  #expectedCountOf(wanted: WantedValues, blocks: readonly Block[]): number {
    const index = this.#indexFor(wanted.ordinal, blocks)?.index;
    if (index) return index.rowCount * wantedShareOf(wanted, index.min, index.max, index.distinctCount);
    const request = requestFor(wanted.ordinal, blocks);
    if (!request) return Number.POSITIVE_INFINITY;
    const { min, max } = request;
    return rowCountOfBlocks(blocks) * wantedShareOf(wanted, min, max, max - min + 1);
  }

  /** Rows that keep being replaced outdate each index before it helps, so each try waits for twice as many scans. */
  #noteLack(ordinal: number, all: readonly (Block | undefined)[], execution: Execution): void {
    if (this.#isBuilding) return;
    const lackCount = (this.#lackCounts.get(ordinal) ?? 0) + 1;
    this.#lackCounts.set(ordinal, lackCount);
    if (!isDueForTry(lackCount)) return;
    this.#isBuilding = true;
    const build = () =>
      this.#build(ordinal, all.filter(isIndexable)).finally(() => {
        this.#isBuilding = false;
      });
    execution.onEnd(() => setImmediate(build).unref());
  }

  async #build(ordinal: number, blocks: readonly Block[]): Promise<void> {
    const { store, runtime } = this;
    const request = this.#isDropped ? undefined : requestFor(ordinal, blocks);
    if (!request) return;
    const run = async (step: IndexStep) => {
      if (this.#isDropped) throw cancelled();
      return (await runtime.workers.run(this, { kind: 'rowIndex', step }, () => undefined, 'spare')) as number;
    };
    const keep = (index: RowIndex, extent: Extent) => {
      if (this.#isDropped) return false;
      this.#byOrdinal.get(ordinal)?.drop();
      const column: ColumnIndex = new ColumnIndex(index, blocks, extent.length, () => {
        this.#byOrdinal.delete(ordinal);
        store.removeSpare(column);
        runtime.pool.free(extent);
      });
      this.#byOrdinal.set(ordinal, column);
      store.addSpare(column);
      return true;
    };
    await buildSpare({ build: (allocate) => buildRowIndex(request, allocate, run), blocks, keep }, runtime, store);
  }
}
