// An index from the integers of a cached column to the rows that have them. Rows are counted through all the parts.

import { BumpAllocator } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { inSlices } from '../../columnar/slices.js';
import type { Nulls } from '../../columnar/vector.js';
import { sumCounts } from '../hashing/ids.js';
import type { Lease } from '../pipeline/sinks.js';

/** The value `min + i` is in the rows from `rows[starts[i]]` up to `rows[starts[i + 1]]`, which ascend. NULLs are left out. */
export type RowIndex = Readonly<{
  min: number;
  max: number;
  starts: Int32Array;
  rows: Int32Array;
  rowCount: number;
  distinctCount: number;
}>;

/** All values that are not NULL lie from `min` to `max`. */
export type RowIndexRequest = Readonly<{
  parts: readonly Readonly<{ values: Int32Array; nulls: Nulls }>[];
  min: number;
  max: number;
}>;

const NO_NULLS = new Uint8Array(0);

export const rowIndexBytesOf = (rowCount: number, span: number) => (rowCount + span + 4) * Int32Array.BYTES_PER_ELEMENT;

function countValues(
  start: number,
  end: number,
  _: number,
  values: Int32Array,
  nulls: Uint8Array,
  min: number,
  counts: Int32Array,
): number {
  const hasNulls = nulls.length > 0;
  for (let row = start; row < end; row++) if (!hasNulls || nulls[row] === 0) counts[values[row] - min]++;
  return 0;
}

function countDistinct(start: number, end: number, before: number, counts: Int32Array): number {
  let distinctCount = before;
  for (let i = start; i < end; i++) distinctCount += bit(counts[i] > 0);
  return distinctCount;
}

function placeRows(
  start: number,
  end: number,
  _: number,
  values: Int32Array,
  nulls: Uint8Array,
  min: number,
  firstRow: number,
  next: Int32Array,
  rows: Int32Array,
): number {
  const hasNulls = nulls.length > 0;
  for (let row = start; row < end; row++)
    if (!hasNulls || nulls[row] === 0) rows[next[values[row] - min]++] = firstRow + row;
  return 0;
}

/** Gives nothing if there is no room. Both arrays lie in the one extent that it leases. */
export function buildRowIndex({ parts, min, max }: RowIndexRequest, lease: Lease): RowIndex | undefined {
  const rowCount = parts.reduce((sum, { values }) => sum + values.length, 0);
  const span = max - min + 1;
  const extent = lease(rowIndexBytesOf(rowCount, span), 'cache');
  if (!(extent instanceof Uint8Array)) return undefined;
  const memory = new BumpAllocator(extent);
  const starts = memory.allocate(Int32Array, span + 1).fill(0);
  const rows = memory.allocate(Int32Array, rowCount);
  // Each value's next place moves on as its rows are entered, and ends where the value after it starts.
  const next = starts.subarray(1);
  for (const { values, nulls } of parts) inSlices(countValues, values.length, values, nulls ?? NO_NULLS, min, next);
  const distinctCount = inSlices(countDistinct, span, next);
  inSlices(sumCounts, span, next);
  let firstRow = 0;
  for (const { values, nulls } of parts) {
    inSlices(placeRows, values.length, values, nulls ?? NO_NULLS, min, firstRow, next, rows);
    firstRow += values.length;
  }
  return { min, max, starts, rows, rowCount, distinctCount };
}
