// Implementations on vectors that treat arrays as sets, and the check that the keys of a map differ.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { storedField } from '../../columnar/interleave.js';
import { filteredLists, listsOf, newPicks, rangesOf } from '../../columnar/lists.js';
import { bit } from '../../columnar/loops.js';
import { newFlags, trueOrUnknown } from '../../columnar/null-flags.js';
import type { Room } from '../../columnar/room.js';
import { valueHashes } from '../../columnar/row-hashes.js';
import { flatten, nullsOf } from '../../columnar/select.js';
import type { ListVector, NumberVector, Vector } from '../../columnar/vector.js';
import { listVector, structVector } from '../../columnar/vector.js';
import type { DataType, MapType } from '../../core/types.js';
import { isFloating } from '../../core/types.js';
import type { VectorContext, VectorImplementation } from '../definition.js';
import { joinedLists } from './shapes.js';

/** Up to this size, comparing the hash of each element with those of all before it beats a table. */
const MAX_SCANNED_SIZE = 16;

/** Unlike `=`, Spark's set functions tell 0 from -0, though not inside arrays and structs. */
function setEqualityOf(elements: Vector, type: DataType): (a: number, b: number) => boolean {
  if (!isFloating(type)) {
    const compare = rowOrderOf(elements, elements, type);
    return (a, b) => compare(a, b) === 0;
  }
  const { values, nulls } = flatten(elements) as NumberVector;
  return (a, b) => (nulls?.[a] || nulls?.[b] ? nulls[a] === nulls[b] : Object.is(values[a], values[b]));
}

/** For each element of lists whose offsets start at 0, the first one in its list that equals it. NULL equals NULL. */
export function firstEquals({ length, offsets, elements }: ListVector, type: DataType, room: Room): Int32Array {
  const firsts = newPicks(elements.length, room);
  const hashes = valueHashes(elements, type);
  const areEqual = setEqualityOf(elements, type);
  for (let row = 0; row < length; row++) {
    const start = offsets[row];
    const end = offsets[row + 1];
    if (end - start > MAX_SCANNED_SIZE) {
      withScratch(() => findByTable(start, end, hashes, areEqual, firsts));
      continue;
    }
    for (let at = start; at < end; at++) {
      let first = start;
      while (first < at && !(hashes[first] === hashes[at] && areEqual(first, at))) first++;
      firsts[at] = first;
    }
  }
  return firsts;
}

function findByTable(
  start: number,
  end: number,
  hashes: Int32Array,
  areEqual: (a: number, b: number) => boolean,
  firsts: Int32Array,
): void {
  const shift = Math.clz32(end - start) - 1;
  const slots = scratch.allocate(Int32Array, 2 ** (32 - shift)).fill(-1);
  for (let at = start; at < end; at++) {
    let slot = Math.imul(hashes[at], 0x9e3779b1) >>> shift;
    while (slots[slot] >= 0 && !(hashes[slots[slot]] === hashes[at] && areEqual(slots[slot], at)))
      slot = (slot + 1) & (slots.length - 1);
    if (slots[slot] < 0) slots[slot] = at;
    firsts[at] = slots[slot];
  }
}

export function flagFirsts(firsts: Int32Array): Uint8Array {
  const flags = newFlags(firsts.length);
  for (let at = 0; at < firsts.length; at++) flags[at] = bit(firsts[at] === at);
  return flags;
}

/** The distinct elements of one array, or of several. */
export const distinctElements =
  (type: DataType): VectorImplementation =>
  (args, rowCount, context) => {
    const lists = args.length === 1 ? listsOf(rangesOf(args[0]), context) : joinedLists(args, rowCount, type, context);
    return filteredLists(lists, flagFirsts(firstEquals(lists, type, context)));
  };

/** Joins two lists of each row. Among the first one's distinct elements, it flags those that the second has or lacks. */
function compared(args: readonly Vector[], type: DataType, wantsShared: boolean, room: Room) {
  const [{ length }] = args;
  const lists = joinedLists(args, length, type, room);
  const firsts = firstEquals(lists, type, room);
  const { starts, ends } = rangesOf(args[0], lists.nulls);
  const { offsets } = lists;
  const flags = newFlags(firsts.length);
  for (let row = 0; row < length; row++) {
    const middle = offsets[row] + ends[row] - starts[row];
    if (!wantsShared) for (let at = offsets[row]; at < middle; at++) flags[at] = bit(firsts[at] === at);
    for (let at = middle; at < offsets[row + 1]; at++) if (firsts[at] < middle) flags[firsts[at]] = bit(wantsShared);
  }
  return { lists, flags };
}

export const elementsAgainst =
  (type: DataType, wantsShared: boolean): VectorImplementation =>
  (args, _, context) => {
    const { lists, flags } = compared(args, type, wantsShared, context);
    return filteredLists(lists, flags);
  };

export const listsOverlap =
  (type: DataType): VectorImplementation =>
  (args, rowCount, context) => {
    const { lists, flags } = compared(args, type, true, context);
    const { offsets } = lists;
    const nullElements = nullsOf(lists.elements);
    const { starts, ends } = rangesOf(args[0], lists.nulls);
    const overlaps = newFlags(rowCount);
    const isUnknown = newFlags(rowCount);
    for (let row = 0; row < rowCount; row++) {
      const size = ends[row] - starts[row];
      if (size === 0 || size === offsets[row + 1] - offsets[row]) continue;
      for (let at = offsets[row]; at < offsets[row + 1]; at++) {
        if (nullElements?.[at]) isUnknown[row] = 1;
        else overlaps[row] |= flags[at];
      }
    }
    return trueOrUnknown(overlaps, isUnknown, lists.nulls);
  };

/** Maps from lists of entries whose offsets start at 0. A row with a NULL or repeated key is left, and so fails. */
export function checkedMaps(
  entries: ListVector,
  { key: keyType }: MapType,
  context: VectorContext,
): Vector | undefined {
  // The exact tier turns a key of -0 into 0.
  if (isFloating(keyType)) return undefined;
  const { length, offsets } = entries;
  const keys = storedField(entries.elements, 0);
  const firsts = firstEquals(listVector(offsets, keys), keyType, context);
  const nulls = nullsOf(keys);
  for (let row = 0; row < length; row++) {
    let isValid = true;
    for (let at = offsets[row]; at < offsets[row + 1]; at++) isValid &&= firsts[at] === at && !nulls?.[at];
    if (!isValid) context.leave(row);
  }
  return entries;
}

export const entryLists = ({ offsets, nulls }: Pick<ListVector, 'offsets' | 'nulls'>, keys: Vector, values: Vector) =>
  listVector(offsets, structVector(keys.length, [keys, values]), nulls);
