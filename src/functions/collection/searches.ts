// Implementations on vectors that look for elements of arrays and for keys of maps.

import { scratch, tabulate } from '../../columnar/allocator.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { pickedOrNull, storedField } from '../../columnar/interleave.js';
import type { Ranges } from '../../columnar/lists.js';
import { elementCount, filteredLists, listsOf, rangesOf } from '../../columnar/lists.js';
import { bit } from '../../columnar/loops.js';
import { newFlags, trueOrUnknown, unlessEmpty } from '../../columnar/null-flags.js';
import type { Room } from '../../columnar/room.js';
import { flatten, nullsOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Nulls, NumberLane, NumberVector, Rows, Vector } from '../../columnar/vector.js';
import { baseOf, indexesOf, numberVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { isFloating } from '../../core/types.js';
import type { VectorImplementation } from '../definition.js';

function subtract(start: number, end: number, _: number, starts: Int32Array, ends: Int32Array, sizes: Int32Array) {
  for (let row = start; row < end; row++) sizes[row] = ends[row] - starts[row];
  return 0;
}

export const listSizes: VectorImplementation = ([lists], rowCount) => {
  const { starts, ends, nulls } = rangesOf(lists);
  const sizes = scratch.allocate(Int32Array, rowCount);
  inSlices(subtract, rowCount, starts, ends, sizes);
  return numberVector(sizes, nulls);
};

/** How a function counts, and whether it fails or gives NULL outside the array. */
type Indexing = Readonly<{ countsFromOne: boolean; failsOutside: boolean }>;

export const elementsAt =
  (type: DataType, { countsFromOne, failsOutside }: Indexing): VectorImplementation =>
  ([lists, indexVector], rowCount, context) => {
    const { values: indexes, nulls: nullIndexes } = approximated(indexVector);
    const { starts, ends, nulls, elements } = rangesOf(lists, nullIndexes);
    const picks = scratch.allocate(Int32Array, rowCount);
    for (let row = 0; row < rowCount; row++) {
      const index = indexes[row];
      const at = !countsFromOne ? starts[row] + index : index > 0 ? starts[row] + index - 1 : ends[row] + index;
      const isInside = at >= starts[row] && at < ends[row];
      picks[row] = isInside ? at : -1;
      if (!isInside && (failsOutside || (countsFromOne && index === 0)) && !nulls?.[row]) context.leave(row);
    }
    return pickedOrNull(elements, picks, type);
  };

/** Whether an element equals the value that is wanted for a row. */
type Matcher = (at: number, row: number) => boolean;

function matcherOf(elements: Vector, wanted: Vector, type: DataType): Matcher {
  const compare = rowOrderOf(elements, wanted, type);
  return (at, row) => compare(at, row) === 0;
}

function findCodes(
  start: number,
  end: number,
  _: number,
  starts: Int32Array,
  ends: Int32Array,
  codes: Rows,
  isWanted: Uint8Array,
  found: Int32Array,
): number {
  for (let row = start; row < end; row++) {
    let first = -1;
    for (let at = ends[row] - 1; at >= starts[row]; at--) first ^= (first ^ at) & -isWanted[codes[at]];
    found[row] = first;
  }
  return 0;
}

function findNumbers(
  start: number,
  end: number,
  _: number,
  starts: Int32Array,
  ends: Int32Array,
  values: NumberLane,
  wanted: NumberLane,
  found: Int32Array,
): number {
  for (let row = start; row < end; row++) {
    let first = -1;
    for (let at = ends[row] - 1; at >= starts[row]; at--) first ^= (first ^ at) & -bit(values[at] === wanted[row]);
    found[row] = first;
  }
  return 0;
}

/** For each row, the first element that equals its value in `wanted`, or -1. */
function firstMatches({ length, starts, ends, elements }: Ranges, wanted: Vector, type: DataType): Int32Array {
  const found = scratch.allocate(Int32Array, length);
  if (baseOf(wanted).length === 1 && elements.form === 'indexed' && elements.base.length <= length) {
    // One value is looked for in a dictionary, so each entry is compared once.
    const matches = matcherOf(elements.base, baseOf(wanted), type);
    const isWanted = tabulate(Uint8Array, elements.base.length, (entry) => bit(matches(entry, 0)));
    inSlices(findCodes, length, starts, ends, elements.rows, isWanted, found);
    return found;
  }
  const base = baseOf(wanted);
  if (elements.form === 'number' && !elements.nulls && base.form === 'number' && !isFloating(type)) {
    inSlices(findNumbers, length, starts, ends, elements.values, (flatten(wanted) as NumberVector).values, found);
    return found;
  }
  const matches = matcherOf(elements, wanted, type);
  for (let row = 0; row < length; row++) {
    let at = starts[row];
    while (at < ends[row] && !matches(at, row)) at++;
    found[row] = at < ends[row] ? at : -1;
  }
  return found;
}

/** Flags the rows that have a NULL element. */
export function listsWithNulls({ length, starts, ends, elements }: Ranges): Nulls {
  const { nulls } = baseOf(elements);
  if (!nulls) return null;
  const rows = indexesOf(elements);
  const flags = newFlags(length);
  for (let row = 0; row < length; row++)
    for (let at = starts[row]; at < ends[row]; at++) flags[row] |= nulls[rows ? rows[at] : at];
  return unlessEmpty(flags);
}

function flagFound(start: number, end: number, _: number, found: Int32Array, flags: Uint8Array): number {
  for (let row = start; row < end; row++) flags[row] = ~found[row] >>> 31;
  return 0;
}

function foundFlags(found: Int32Array): Uint8Array {
  const flags = scratch.allocate(Uint8Array, found.length);
  inSlices(flagFound, found.length, found, flags);
  return flags;
}

export const listsContain =
  (type: DataType): VectorImplementation =>
  ([lists, wanted]) => {
    const ranges = rangesOf(lists, nullsOf(wanted));
    return trueOrUnknown(foundFlags(firstMatches(ranges, wanted, type)), listsWithNulls(ranges), ranges.nulls);
  };

export const positionsInLists =
  (type: DataType): VectorImplementation =>
  ([lists, wanted], rowCount) => {
    const ranges = rangesOf(lists, nullsOf(wanted));
    const positions = firstMatches(ranges, wanted, type);
    for (let row = 0; row < rowCount; row++) positions[row] = Math.max(positions[row] - ranges.starts[row] + 1, 0);
    return numberVector(positions, ranges.nulls);
  };

export const listsWithout =
  (type: DataType): VectorImplementation =>
  ([vector, unwanted], rowCount, context) => {
    const lists = listsOf(rangesOf(vector, nullsOf(unwanted)), context);
    const { offsets, elements } = lists;
    const matches = matcherOf(elements, unwanted, type);
    const isKept = newFlags(elements.length);
    for (let row = 0; row < rowCount; row++)
      for (let at = offsets[row]; at < offsets[row + 1]; at++) isKept[at] = bit(!matches(at, row));
    return filteredLists(lists, isKept);
  };

/** The entry of each map that has the key, or -1. */
function entriesAt([maps, keys]: readonly Vector[], keyType: DataType, room: Room) {
  let ranges = rangesOf(maps, nullsOf(keys));
  // Taking the keys of picked entries has a cost for each, so only those of these rows are taken.
  if (ranges.elements.form === 'indexed' && ranges.elements.length > elementCount(ranges))
    ranges = rangesOf(listsOf(ranges, room));
  const { elements: entries, nulls } = ranges;
  return { entries, nulls, found: firstMatches({ ...ranges, elements: storedField(entries, 0) }, keys, keyType) };
}

export const mapsContain =
  (keyType: DataType): VectorImplementation =>
  (args, _, context) => {
    const { found, nulls } = entriesAt(args, keyType, context);
    return numberVector(foundFlags(found), nulls);
  };

export const valuesAtKeys =
  (keyType: DataType, valueType: DataType): VectorImplementation =>
  (args, _, context) => {
    const { entries, found } = entriesAt(args, keyType, context);
    return pickedOrNull(storedField(entries, 1), found, valueType);
  };

/** The greatest element of each list that is not NULL, or with a `sign` of -1 the least. */
export const extremeElements =
  (type: DataType, sign: number): VectorImplementation =>
  ([vector], rowCount, context) => {
    const { offsets, elements } = listsOf(rangesOf(vector), context);
    const nulls = nullsOf(elements);
    const compare = rowOrderOf(elements, elements, type);
    const picks = scratch.allocate(Int32Array, rowCount);
    for (let row = 0; row < rowCount; row++) {
      let best = -1;
      for (let at = offsets[row]; at < offsets[row + 1]; at++)
        if (!nulls?.[at] && (best < 0 || compare(at, best) * sign > 0)) best = at;
      picks[row] = best;
    }
    return pickedOrNull(elements, picks, type);
  };
