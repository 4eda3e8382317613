// Window results that are the value of another row.
import { arena, tabulate } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import { sequence } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import { type FlatVector, indexedVector, type Vector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import type { RowRanges } from '../definition.js';

/** The rows that count, and for each row how many of them come before it. */
export function countedRows(
  { length, nulls }: FlatVector,
  skipsNulls: boolean,
): { rows: Int32Array; before: Int32Array } {
  const before = sequence(0, length + 1, arena);
  if (!skipsNulls || !nulls) return { rows: before, before };
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) {
    rows[before[row]] = row;
    before[row + 1] = before[row] + 1 - nulls[row];
  }
  return { rows, before };
}

/** Picks the given rows of `values`. The row number one past the last gives NULL. */
export const pickOrNull = (values: FlatVector, rows: Int32Array, type: DataType): Vector =>
  indexedVector(concatFlat([values, vectorOf([null], type)]), rows);

/** The value at `position` of each frame, which counts from 0, or from -1 at the end. */
export function pickInFrames(
  { starts, ends }: RowRanges,
  values: FlatVector,
  type: DataType,
  position: number,
  skipsNulls: boolean,
): Vector {
  const { rows, before } = countedRows(values, skipsNulls);
  const picked = tabulate(Int32Array, starts.length, (row) => {
    const start = starts[row];
    const index = position + before[position < 0 ? ends[row] : start];
    return index >= before[start] && index < before[ends[row]] ? rows[index] : values.length;
  });
  return pickOrNull(values, picked, type);
}
