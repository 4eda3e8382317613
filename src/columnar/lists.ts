// Arrays and maps as ranges of their elements' vector, so that functions on them copy no element.
// All results may lie in scratch space.

import { copyArray, scratch } from './allocator.js';
import { eitherFlag, flaggedRows, unlessEmpty } from './null-flags.js';
import type { Room } from './room.js';
import { flatten, gather, nullsOf, pick, slice } from './select.js';
import { inSlices } from './slices.js';
import type { ListVector, Nulls, NumberVector, Vector } from './vector.js';
import { baseOf, listVector } from './vector.js';

/** Row i has the elements from `starts[i]` up to `ends[i]`. A NULL row has none, and two rows may share some. */
export type Ranges = Readonly<{
  length: number;
  starts: Int32Array;
  ends: Int32Array;
  nulls: Nulls;
  elements: Vector;
}>;

/** A pick, with what lambdas and copies will need for its element. */
const BYTES_PER_PICK = 16;

function emptyNulls(start: number, end: number, _: number, nulls: Uint8Array, starts: Int32Array, ends: Int32Array) {
  for (let row = start; row < end; row++) ends[row] ^= (ends[row] ^ starts[row]) & -nulls[row];
  return 0;
}

/** The rows that `alsoNull` flags count as NULL too. */
export function rangesOf(lists: Vector, alsoNull: Nulls = null): Ranges {
  const { offsets, elements } = baseOf(lists) as ListVector;
  const bounds = [offsets.subarray(0, -1), offsets.subarray(1)];
  const [starts, ownEnds] = lists.form === 'indexed' ? bounds.map((all) => pick(all, lists.rows, scratch)) : bounds;
  const nulls = unlessEmpty(eitherFlag(nullsOf(lists), alsoNull));
  const ends = nulls ? copyArray(ownEnds, scratch) : ownEnds;
  if (nulls) inSlices(emptyNulls, lists.length, nulls, starts, ends);
  return { length: lists.length, starts, ends, nulls, elements };
}

function addSizes(start: number, end: number, total: number, starts: Int32Array, ends: Int32Array): number {
  let count = total;
  for (let row = start; row < end; row++) count += ends[row] - starts[row];
  return count;
}

export const elementCount = ({ length, starts, ends }: Ranges) => inSlices(addSizes, length, starts, ends);

/** An array for this many picks. */
export function newPicks(count: number, room: Room): Int32Array {
  room.reserve(count * BYTES_PER_PICK);
  return scratch.allocate(Int32Array, count);
}

/** Offsets for this many lists, of which only the first is set. */
export function newOffsets(length: number): Int32Array {
  const offsets = scratch.allocate(Int32Array, length + 1);
  offsets[0] = 0;
  return offsets;
}

function listPicks(
  start: number,
  end: number,
  _: number,
  starts: Int32Array,
  ends: Int32Array,
  offsets: Int32Array,
  picks: Int32Array,
): number {
  let count = offsets[start];
  for (let row = start; row < end; row++) {
    for (let at = starts[row]; at < ends[row]; at++) picks[count++] = at;
    offsets[row + 1] = count;
  }
  return 0;
}

function shiftOffsets(
  start: number,
  end: number,
  _: number,
  starts: Int32Array,
  ends: Int32Array,
  offsets: Int32Array,
) {
  const first = starts[0];
  for (let row = start; row < end; row++) {
    if (starts[row] - first !== offsets[row]) return -1;
    offsets[row + 1] = ends[row] - first;
  }
  return 0;
}

/** The lists with offsets from 0, and with just their own elements. */
export function listsOf(ranges: Ranges, room: Room): ListVector {
  const { length, starts, ends, nulls, elements } = ranges;
  const offsets = newOffsets(length);
  const areAdjacent = length > 0 && inSlices(shiftOffsets, length, starts, ends, offsets) === 0;
  if (areAdjacent) return listVector(offsets, slice(elements, starts[0], ends[length - 1]), nulls);
  const picks = newPicks(elementCount(ranges), room);
  inSlices(listPicks, length, starts, ends, offsets, picks);
  return listVector(offsets, gather([elements], picks)[0], nulls);
}

/** Lists of some elements. `picks` may be longer than the offsets need. */
export const pickedLists = (elements: Vector, offsets: Int32Array, picks: Int32Array, nulls: Nulls) =>
  listVector(offsets, gather([elements], picks.subarray(0, offsets[offsets.length - 1]))[0], nulls);

function fillOwners(start: number, end: number, _: number, offsets: Int32Array, owners: Int32Array): number {
  for (let row = start; row < end; row++) for (let at = offsets[row]; at < offsets[row + 1]; at++) owners[at] = row;
  return 0;
}

/** For each element of lists whose offsets start at 0, the row that has it. */
export function ownersOf(offsets: Int32Array, room: Room): Int32Array {
  const owners = newPicks(offsets[offsets.length - 1], room);
  inSlices(fillOwners, offsets.length - 1, offsets, owners);
  return owners;
}

function fillIndexes(
  start: number,
  end: number,
  _: number,
  offsets: Int32Array,
  owners: Int32Array,
  indexes: Int32Array,
) {
  for (let at = start; at < end; at++) indexes[at] = at - offsets[owners[at]];
  return 0;
}

/** For each element, its index in its list. */
export function indexesInLists(offsets: Int32Array, owners: Int32Array): Int32Array {
  const indexes = scratch.allocate(Int32Array, owners.length);
  inSlices(fillIndexes, owners.length, offsets, owners, indexes);
  return indexes;
}

function keepFlagged(
  start: number,
  end: number,
  _: number,
  offsets: Int32Array,
  flags: Uint8Array,
  keptOffsets: Int32Array,
): number {
  let count = keptOffsets[start];
  for (let row = start; row < end; row++) {
    for (let at = offsets[row]; at < offsets[row + 1]; at++) count += flags[at];
    keptOffsets[row + 1] = count;
  }
  return 0;
}

/** Takes lists from `listsOf`, and keeps the elements that are flagged. */
export function filteredLists({ length, offsets, elements, nulls }: ListVector, flags: Uint8Array): ListVector {
  const keptOffsets = newOffsets(length);
  inSlices(keepFlagged, length, offsets, flags, keptOffsets);
  return pickedLists(elements, keptOffsets, flaggedRows(flags, 1), nulls);
}

/** The values of a vector of INTs, or of a narrower type. */
export const intsOf = (vector: Vector): Int32Array => {
  const { values } = flatten(vector) as NumberVector;
  return values instanceof Int32Array ? values : Int32Array.from(values);
};
