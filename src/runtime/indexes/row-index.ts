// An index from the integers of a cached column to the rows that have them. Rows are counted through all the parts.
// It is built in short steps, each a job of its own, so that queries get the worker in between.

import { BumpAllocator } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { inSlices } from '../../columnar/slices.js';
import type { Nulls } from '../../columnar/vector.js';
import { sumCounts } from '../hashing/ids.js';

/** The value `min + i` is in the rows from `rows[starts[i]]` up to `rows[starts[i + 1]]`, which ascend. NULLs are left out. */
export type RowIndex = Readonly<{
  min: number;
  max: number;
  starts: Int32Array;
  /** Absent for a column that is in order, where `starts` has the rows themselves. */
  rows: Int32Array | undefined;
  rowCount: number;
  distinctCount: number;
}>;

type Part = Readonly<{ values: Int32Array; nulls: Nulls }>;

/** All values that are not NULL lie from `min` to `max`. */
export type RowIndexRequest = Readonly<{ parts: readonly Part[]; min: number; max: number }>;

export type IndexStep =
  | Readonly<{ kind: 'checkOrder'; values: Int32Array }>
  | Readonly<{ kind: 'clear'; counts: Int32Array }>
  | Readonly<{ kind: 'count'; part: Part; min: number; counts: Int32Array }>
  | Readonly<{ kind: 'sum'; counts: Int32Array }>
  | Readonly<{ kind: 'place'; part: Part; min: number; firstRow: number; next: Int32Array; rows: Int32Array }>;

const NO_NULLS = new Uint8Array(0);

/** It stops with -1 at a value that is below the one before it. */
function findDescent(start: number, end: number, _: number, values: Int32Array): number {
  let descents = 0;
  for (let row = start; row < end; row++) descents |= bit(values[row + 1] < values[row]);
  return 0 - descents;
}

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

/** 'checkOrder' gives 0 for values that are in order, and 'sum' the number of counts that were not 0. */
export function runIndexStep(step: IndexStep): number {
  switch (step.kind) {
    case 'checkOrder':
      return inSlices(findDescent, step.values.length - 1, step.values);
    case 'clear':
      return step.counts.fill(0).length;
    case 'count': {
      const { values, nulls } = step.part;
      return inSlices(countValues, values.length, values, nulls ?? NO_NULLS, step.min, step.counts);
    }
    case 'sum': {
      const distinctCount = inSlices(countDistinct, step.counts.length, step.counts);
      inSlices(sumCounts, step.counts.length, step.counts);
      return distinctCount;
    }
    case 'place': {
      const { part, min, firstRow, next, rows } = step;
      return inSlices(placeRows, part.values.length, part.values, part.nulls ?? NO_NULLS, min, firstRow, next, rows);
    }
  }
}

type RunStep = (step: IndexStep) => Promise<number>;

async function isInOrder(parts: readonly Part[], run: RunStep): Promise<boolean> {
  const followsOn = ({ values, nulls }: Part, i: number) =>
    !nulls && (i === 0 || parts[i - 1].values.at(-1)! <= values[0]);
  if (!parts.every(followsOn)) return false;
  for (const { values } of parts) if ((await run({ kind: 'checkOrder', values })) !== 0) return false;
  return true;
}

/** No part may be empty. Gives nothing if there is no room. Both arrays lie in the one extent that it allocates. */
export async function buildRowIndex(
  { parts, min, max }: RowIndexRequest,
  allocate: (byteCount: number) => Uint8Array | undefined,
  run: RunStep,
): Promise<RowIndex | undefined> {
  const rowCount = parts.reduce((sum, { values }) => sum + values.length, 0);
  const span = max - min + 1;
  const listsRows = !(await isInOrder(parts, run));
  const extent = allocate((span + (listsRows ? rowCount : 0) + 4) * Int32Array.BYTES_PER_ELEMENT);
  if (!extent) return undefined;
  const memory = new BumpAllocator(extent);
  const starts = memory.allocate(Int32Array, span + 1);
  const rows = listsRows ? memory.allocate(Int32Array, rowCount) : undefined;
  // Each value's next place moves on as its rows are entered, and ends where the value after it starts.
  const counts = rows ? starts.subarray(1) : starts;
  await run({ kind: 'clear', counts: starts });
  for (const part of parts) await run({ kind: 'count', part, min, counts });
  const distinctCount = await run({ kind: 'sum', counts });
  let firstRow = 0;
  for (const part of rows ? parts : []) {
    await run({ kind: 'place', part, min, firstRow, next: counts, rows: rows! });
    firstRow += part.values.length;
  }
  return { min, max, starts, rows, rowCount, distinctCount };
}
