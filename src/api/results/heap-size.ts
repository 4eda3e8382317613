// Refuses to turn more rows into JavaScript values than the heap takes, since running out of it ends the process.
import { getHeapStatistics } from 'node:v8';
import type { Batch, Vector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';

/** About what V8 needs for an array or object without its items, and for a boxed value with its slot. */
const CONTAINER_BYTES = 64;
const VALUE_BYTES = 48;
const MAX_HEAP_SHARE = 0.6;

let maxBytes: number | undefined;

function bytesPerValue(vector: Vector): number {
  if (vector.form === 'indexed') return bytesPerValue(vector.base);
  if (vector.form === 'struct') return bytesPerRow(vector.fields);
  if (vector.form !== 'text' && vector.form !== 'list') return VALUE_BYTES;
  const meanLength = (vector.offsets[vector.length] - vector.offsets[0]) / Math.max(vector.length, 1);
  return vector.form === 'text'
    ? VALUE_BYTES + meanLength
    : CONTAINER_BYTES + meanLength * bytesPerValue(vector.elements);
}

const bytesPerRow = (columns: readonly Vector[]): number =>
  columns.reduce((sum, column) => sum + bytesPerValue(column), CONTAINER_BYTES);

/** `copies` is how many forms of each value the conversion holds at once. */
export function assertFitsHeap(batches: readonly Batch[], copies = 1): void {
  const byteCount = copies * batches.reduce((sum, { rowCount, columns }) => sum + rowCount * bytesPerRow(columns), 0);
  maxBytes ??= getHeapStatistics().heap_size_limit * MAX_HEAP_SHARE;
  if (byteCount <= maxBytes) return;
  throw new SqlError(
    'LIMIT_EXCEEDED.RESULT',
    `As JavaScript values the result would take about ${Math.round(byteCount / 2 ** 20)} MB, too much for the heap. Use stream(), toArrow() or a LIMIT.`,
  );
}
