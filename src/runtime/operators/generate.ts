// Expand and Generate, which make several rows of one and keep them together.

import { arena, scratch, withScratch } from '../../columnar/allocator.js';
import { concat } from '../../columnar/concat.js';
import { fieldOf, pickedOrNull } from '../../columnar/interleave.js';
import type { Ranges } from '../../columnar/lists.js';
import { rangesOf } from '../../columnar/lists.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { gather, sliceBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import { numberVector, storedChildTypes, type Vector } from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import type { ExpandExec, GenerateExec } from '../../physical/plan.js';
import { Program, projectionOf } from '../kernels/expression.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { emitInBatches } from './emit.js';

export function expandStep(
  { columns, projections, isUnordered }: ExpandExec,
  input: readonly Column[],
  next: Step,
  task: TaskContext,
): Step {
  const variants = columns.map((_, i) =>
    projectionOf(
      projections.map((exprs) => exprs[i]),
      input,
      task,
    ),
  );
  const count = projections.length;
  return {
    push(batch) {
      if (count === 1 || isUnordered) {
        const values = variants.map((variantsOf) => variantsOf(batch));
        return projections.every((_, i) =>
          withScratch(() =>
            next.push({ rowCount: batch.rowCount, columns: [...batch.columns, ...values.map((each) => each[i])] }),
          ),
        );
      }
      const rowCount = batch.rowCount * count;
      const rows = new Int32Array(rowCount).map((_, i) => i / count);
      const picks = rows.map((row, i) => (i % count) * batch.rowCount + row);
      const added = gather(
        variants.map((variantsOf) => concat(variantsOf(batch))),
        picks,
        arena,
      );
      return emitInBatches({ rowCount, columns: [...gather(batch.columns, rows, arena), ...added] }, next, task);
    },
    finish: () => next.finish(),
  };
}

/** Goes through the elements of lists, a batch at a time. */
class Unrolling {
  #row = 0;
  /** In the list of that row. */
  #position = 0;

  constructor(
    private readonly ranges: Ranges,
    private readonly isOuter: boolean,
  ) {}

  get isDone(): boolean {
    return this.#row === this.ranges.length;
  }

  /** For each row that comes out: its input row, and its element, or -1 for a list that has none. Gives their number. */
  fill(rows: Int32Array, picks: Int32Array): number {
    const { length, starts, ends } = this.ranges;
    const { isOuter } = this;
    let row = this.#row;
    let position = this.#position;
    let count = 0;
    for (; row < length && count < rows.length; row++) {
      const first = starts[row] + position;
      const stop = Math.min(ends[row], first + rows.length - count);
      if (isOuter && first === stop) {
        rows[count] = row;
        picks[count++] = -1;
      }
      for (let at = first; at < stop; at++) {
        rows[count] = row;
        picks[count++] = at;
      }
      position = stop < ends[row] ? stop - starts[row] : 0;
      if (position > 0) break;
    }
    this.#row = row;
    this.#position = position;
    return count;
  }
}

function positionsInLists({ starts }: Ranges, rows: Int32Array, picks: Int32Array): Vector {
  const positions = scratch.allocate(Int32Array, rows.length);
  const nulls = scratch.allocate(Uint8Array, rows.length);
  for (let i = 0; i < rows.length; i++) {
    nulls[i] = picks[i] >>> 31;
    positions[i] = picks[i] < 0 ? 0 : picks[i] - starts[rows[i]];
  }
  return numberVector(positions, unlessEmpty(nulls));
}

export function generateStep(
  { source, shape, columns }: GenerateExec,
  input: readonly Column[],
  next: Step,
  task: TaskContext,
): Step {
  const program = new Program([source], input, task);
  const [elementType] = storedChildTypes(source.type);
  const fieldColumns = columns.slice(Number(shape.hasPosition));
  const { batchRows } = task.settings;

  function pushNext(batch: Batch, ranges: Ranges, unrolling: Unrolling): boolean {
    const allRows = scratch.allocate(Int32Array, batchRows);
    const allPicks = scratch.allocate(Int32Array, batchRows);
    const rowCount = unrolling.fill(allRows, allPicks);
    if (rowCount === 0) return true;
    const rows = allRows.subarray(0, rowCount);
    const picks = allPicks.subarray(0, rowCount);
    const elements = shape.isOuter
      ? pickedOrNull(ranges.elements, picks, elementType)
      : gather([ranges.elements], picks)[0];
    const added = shape.unpacks ? fieldColumns.map(({ type }, i) => fieldOf(elements, i, type)) : [elements];
    if (shape.hasPosition) added.unshift(positionsInLists(ranges, rows, picks));
    return next.push({ rowCount, columns: [...gather(batch.columns, rows), ...added] });
  }

  /** Gives the number of input rows that it took, or 0 when no more rows are wanted. */
  function pushPiece(whole: Batch, firstRow: number): number {
    const { rowCount, columns: lists } = program.evaluate(whole, firstRow);
    const batch = sliceBatch(whole, firstRow, firstRow + rowCount);
    const ranges = rangesOf(lists[0]);
    for (const unrolling = new Unrolling(ranges, shape.isOuter); !unrolling.isDone; ) {
      task.checkCancelled();
      if (!withScratch(() => pushNext(batch, ranges, unrolling))) return 0;
    }
    return rowCount;
  }

  return {
    push(batch) {
      for (let row = 0; row < batch.rowCount; ) {
        const taken = withScratch(() => pushPiece(batch, row));
        if (taken === 0) return false;
        row += taken;
      }
      return true;
    },
    finish: () => next.finish(),
  };
}
