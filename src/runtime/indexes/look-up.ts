// Finds the rows that have some values through a row index. A few are listed. Many are only marked, since this runs on one
// thread, and the tasks that read them make the lists.

import { type Allocator, scratch } from '../../columnar/allocator.js';
import { unrolledLoop } from '../../columnar/loops.js';
import { pick, subtractInto } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { js } from '../../core/code.js';
import { firstIndexWhere } from '../../core/row-set.js';
import { countSetBits, listSetBits } from '../kernels/masks.js';
import type { RowIndex } from './row-index.js';
import type { WantedValues } from './wanted-values.js';

/** Places in an index, each run from `firsts[i]` up to `ends[i]`. They lie in scratch space. */
export type Runs = Readonly<{ firsts: Int32Array; ends: Int32Array; placeCount: number }>;

/** Some rows of a block. In `marks` its first row has the bit `firstBit`, and the bits around its own mean nothing. */
export type PickedRows = Readonly<{ maxCount: number }> &
  (Readonly<{ rows: Int32Array }> | Readonly<{ marks: Int32Array; firstBit: number }>);

/** Gives those among the rows of one block. */
export type FoundRows = (firstRow: number, rowCount: number) => PickedRows;

/** Sorting a list takes as long for each row as clearing and reading this many marks. */
const MARKS_PER_LISTED_ROW = 1024;

const sumLengths = unrolledLoop<[firsts: Int32Array, ends: Int32Array]>(
  js`sumLengths`,
  js`firsts, ends`,
  js`carried = (carried + ends[i] - firsts[i]) | 0;`,
);

/** The places in `starts` of the wanted values that lie within the index's range. */
function placesOfValues(index: RowIndex, { min, count }: WantedValues, bits: Int32Array): Int32Array {
  const offsets = listSetBits(bits, count);
  const countBelow = (value: number) => firstIndexWhere(offsets.length, (i) => offsets[i] + min >= value);
  const within = offsets.subarray(countBelow(index.min), countBelow(index.max + 1));
  return subtractInto(within, within, index.min - min);
}

export function runsOf(index: RowIndex, wanted: WantedValues): Runs {
  const { starts } = index;
  const min = Math.max(index.min, wanted.min);
  const max = Math.min(index.max, wanted.max);
  if (wanted.bits && min <= max) {
    // Each pass is a loop of its own without branches, so that the processor waits for many cache misses at once.
    const values = placesOfValues(index, wanted, wanted.bits);
    const firsts = pick(starts, values, scratch);
    const ends = pick(starts.subarray(1), values, scratch);
    return { firsts, ends, placeCount: inSlices(sumLengths, values.length, firsts, ends) };
  }
  const [first, end] = min <= max ? [starts[min - index.min], starts[max - index.min + 1]] : [0, 0];
  return { firsts: Int32Array.of(first), ends: Int32Array.of(end), placeCount: end - first };
}

function listedRows({ rows }: RowIndex, { firsts, ends, placeCount }: Runs, memory: Allocator): FoundRows {
  const found = memory.allocate(Int32Array, placeCount);
  for (let run = 0, size = 0; run < firsts.length; run++)
    for (let at = firsts[run]; at < ends[run]; at++) found[size++] = rows ? rows[at] : at;
  if (rows && placeCount > 1) found.sort();
  const placeOf = (row: number) => firstIndexWhere(placeCount, (i) => found[i] >= row);
  return (firstRow, rowCount) => {
    const own = found.subarray(placeOf(firstRow), placeOf(firstRow + rowCount));
    return { rows: subtractInto(memory.allocate(Int32Array, own.length), own, firstRow), maxCount: own.length };
  };
}

function markRows(
  start: number,
  end: number,
  _: number,
  firsts: Int32Array,
  ends: Int32Array,
  rows: Int32Array,
  marks: Int32Array,
): number {
  for (let run = start; run < end; run++)
    for (let at = firsts[run], last = ends[run]; at < last; at++) marks[rows[at] >> 5] |= 1 << rows[at];
  return 0;
}

function markEdges(start: number, end: number, _: number, edges: Int32Array, marks: Int32Array): number {
  for (let i = start; i < end; i++) marks[edges[i] >> 5] ^= 1 << edges[i];
  return 0;
}

/** Sets each bit that has an odd number of edges at or before it. It carries 1 while within a run. */
function fillBetweenEdges(start: number, end: number, wasWithin: number, marks: Int32Array): number {
  let isWithin = wasWithin;
  for (let i = start; i < end; i++) {
    let word = marks[i] ^ isWithin;
    word ^= word << 1;
    word ^= word << 2;
    word ^= word << 4;
    word ^= word << 8;
    word ^= word << 16;
    marks[i] = word;
    isWithin = word >>> 31;
  }
  return isWithin;
}

const markWordsOf = ({ rowCount }: RowIndex) => (rowCount >> 5) + 1;

function markedRows(index: RowIndex, { firsts, ends }: Runs, memory: Allocator): FoundRows {
  const all = memory.allocate(Int32Array, markWordsOf(index)).fill(0);
  if (index.rows) inSlices(markRows, firsts.length, firsts, ends, index.rows, all);
  else {
    for (const edges of [firsts, ends]) inSlices(markEdges, edges.length, edges, all);
    inSlices(fillBetweenEdges, all.length, all);
  }
  return (firstRow, rowCount) => {
    const marks = all.subarray(firstRow >> 5, (firstRow + rowCount + 31) >> 5);
    return { marks, firstBit: firstRow & 31, maxCount: countSetBits(marks) };
  };
}

const isFew = (index: RowIndex, { placeCount }: Runs) => placeCount * MARKS_PER_LISTED_ROW < index.rowCount;

/** What `findRows` takes of its memory, if it is asked for this many blocks. */
export const foundBytesOf = (index: RowIndex, runs: Runs, blockCount: number) =>
  (isFew(index, runs) ? runs.placeCount * 2 + blockCount + 2 : markWordsOf(index) + 2) * Int32Array.BYTES_PER_ELEMENT;

export const findRows = (index: RowIndex, runs: Runs, memory: Allocator) =>
  isFew(index, runs) ? listedRows(index, runs, memory) : markedRows(index, runs, memory);

/** In ascending order, and perhaps in scratch space. */
export function listPicked(picked: PickedRows, rowCount: number): Int32Array {
  if ('rows' in picked) return picked.rows;
  const rows = listSetBits(picked.marks, picked.maxCount, 0 - picked.firstBit);
  const placeOf = (row: number) => firstIndexWhere(rows.length, (i) => rows[i] >= row);
  return rows.subarray(placeOf(0), placeOf(rowCount));
}
