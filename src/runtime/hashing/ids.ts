// Working with an id for each row. Ids count from 0, and NOT_FOUND is the only negative one.
import { arena, scratch } from '../../columnar/allocator.js';
import { bit, unrolledLoop } from '../../columnar/loops.js';
import { inSlices } from '../../columnar/slices.js';
import { js } from '../../core/code.js';

const listRows = unrolledLoop<[ids: Int32Array, flip: number, rows: Int32Array]>(
  js`listRows`,
  js`ids, flip, rows`,
  js`rows[carried] = i; carried = (carried + ((ids[i] ^ flip) >>> 31)) | 0;`,
);

/** It turns negative, and so stops, after a row without an id. */
const joinSigns = unrolledLoop<[ids: Int32Array]>(js`joinSigns`, js`ids`, js`carried |= ids[i];`);

export const areAllFound = (ids: Int32Array) => inSlices(joinSigns, ids.length, ids) >= 0;

/** The rows that have an id, or those that have none. They lie in scratch space. */
export function rowsWhere(ids: Int32Array, isFound: boolean): Int32Array {
  const rows = scratch.allocate(Int32Array, ids.length);
  return rows.subarray(0, inSlices(listRows, ids.length, ids, isFound ? -1 : 0, rows));
}

function listFirstRows(start: number, end: number, before: number, ids: Int32Array, first: number, rows: Int32Array) {
  let count = before;
  for (let row = start; row < end; row++) {
    rows[count] = row;
    count += bit(ids[row] === first + count);
  }
  return count;
}

/** For ids that are given out in order of arrival: the row at which each of those from `first` on appears first. */
export function firstRows(ids: Int32Array, first: number): Int32Array {
  const rows = scratch.allocate(Int32Array, ids.length);
  return rows.subarray(0, inSlices(listFirstRows, ids.length, ids, first, rows));
}

function countIds(start: number, end: number, greatest: number, ids: Int32Array, counts: Int32Array): number {
  let maxCount = greatest;
  for (let i = start; i < end; i++) maxCount = Math.max(maxCount, ++counts[ids[i]]);
  return maxCount;
}

/** Turns each count into the sum of those before it. */
export function sumCounts(start: number, end: number, before: number, counts: Int32Array): number {
  let sum = before;
  for (let id = start; id < end; id++) {
    const count = counts[id];
    counts[id] = sum;
    sum += count;
  }
  return sum;
}

function listByPlace(start: number, end: number, _: number, ids: Int32Array, next: Int32Array, rows: Int32Array) {
  for (let row = start; row < end; row++) rows[next[ids[row]]++] = row;
  return 0;
}

function placeByRow(start: number, end: number, _: number, ids: Int32Array, next: Int32Array, places: Int32Array) {
  for (let row = start; row < end; row++) places[row] = next[ids[row]]++;
  return 0;
}

/** Id i has the places from `starts[i]` up to `starts[i + 1]`. `maxCount` is the most that any has. */
type Grouping = Readonly<{ starts: Int32Array; maxCount: number }>;

function countingSort(ids: Int32Array, idCount: number, place: typeof placeByRow, target: Int32Array): Grouping {
  const starts = arena.allocate(Int32Array, idCount + 1);
  // Each id's next place moves on as its rows are entered, and ends where the id after it starts.
  const next = starts.subarray(1);
  const maxCount = inSlices(countIds, ids.length, ids, next);
  inSlices(sumCounts, idCount, next);
  inSlices(place, ids.length, ids, next, target);
  return { starts, maxCount };
}

/** Sorts rows by their ids, keeping the order of those with the same id. `rows` has the row at each place. */
export function groupByIds(ids: Int32Array, idCount: number, allocator = arena): Grouping & { rows: Int32Array } {
  const rows = allocator.allocate(Int32Array, ids.length);
  return { ...countingSort(ids, idCount, listByPlace, rows), rows };
}

/** The same order, given as the place of each row. `places` lies in scratch space. */
export function placesByIds(ids: Int32Array, idCount: number): Grouping & { places: Int32Array } {
  const places = scratch.allocate(Int32Array, ids.length);
  return { ...countingSort(ids, idCount, placeByRow, places), places };
}
