// A join can turn one morsel into any number of rows. For a stream, a task stops after a portion of them, and another
// goes on from that row of the morsel.

import { sliceBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import { emitInBatches } from '../operators/emit.js';
import type { Pipeline } from '../pipeline/pipeline.js';
import { remembersNoRows } from '../pipeline/steps.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';

/** `firstStride` is how many rows are safe to push at once. */
export type Portion = Readonly<{ firstRow: number; firstStride: number }>;

const PORTION_ROWS = 1 << 20;
const MAX_STRIDE_GROWTH = 4;

/** Undefined if a morsel is best done at once, or must be. */
export const firstPortionOf = ({ steps, workPerRow }: Pipeline): Portion | undefined =>
  workPerRow > 1 && steps.every(remembersNoRows)
    ? { firstRow: 0, firstStride: Math.ceil(PORTION_ROWS / workPerRow) || 1 }
    : undefined;

export class Portioner {
  /** Where the next portion starts, once this one is full. */
  next: Portion | undefined;
  #seenRows = 0;
  #givenRows = 0;
  #stride: number;

  constructor(private readonly portion: Portion) {
    this.#stride = portion.firstStride;
  }

  counting(sink: Step): Step {
    return {
      ...sink,
      push: (batch) => {
        this.#givenRows += batch.rowCount;
        return sink.push(batch);
      },
    };
  }

  /** Takes all batches of the morsel, and gives false when the portion is full. */
  emit(batch: Batch, head: Step, task: TaskContext): boolean {
    for (let start = Math.max(0, this.portion.firstRow - this.#seenRows); start < batch.rowCount; ) {
      if (this.#givenRows >= PORTION_ROWS) {
        this.next = { ...this.portion, firstRow: this.#seenRows + start };
        return false;
      }
      const part = sliceBatch(batch, start, start + this.#stride);
      const before = this.#givenRows;
      if (!emitInBatches(part, head, task)) return false;
      start += part.rowCount;
      const fitting = (part.rowCount * PORTION_ROWS) / (this.#givenRows - before);
      this.#stride = Math.ceil(Math.min(this.#stride * MAX_STRIDE_GROWTH, fitting, PORTION_ROWS));
    }
    this.#seenRows += batch.rowCount;
    return true;
  }
}
