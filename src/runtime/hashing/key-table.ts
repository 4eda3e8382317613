// Gives each distinct key an id, from 0 in order of arrival. A key is a fixed number of 32-bit words.
// The table finds ids in the cheapest way that its keys so far allow, and changes to another when they call for it.

import { arena, grown, scratch, withScratch } from '../../columnar/allocator.js';
import { uniform } from '../../columnar/loops.js';
import { inSlices } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import { NOT_FOUND } from '../../columnar/text-set.js';
import type { Action, Lookup } from './key-loops.js';
import { keyLoopFor, slotsHoldKeys, wordsPerSlot } from './key-loops.js';

/** The values of one word that direct slots cover. */
type Range = Readonly<{ first: number; count: number }>;

export type KeyTable = {
  size: number;
  /** For each word of the key, its values by id. */
  keys: Int32Array[];
  lookup: Lookup;
  /** A slot starts with an id plus one, or with 0 if it is empty. */
  slots: Int32Array;
  /** For each word, while the lookup is 'direct'. */
  ranges: readonly Range[];
  /** The rows that it has been given. Direct slots are worth their memory only in proportion to them. */
  rowCount: number;
  /** How many keys it makes room for at once. */
  expectedSize: number;
  /** Set once the keys span more than direct slots can ever cover. */
  isScattered: boolean;
};

const DIRECT_SLOTS_PER_ROW = 32;
const MIN_DIRECT_SLOTS = 1 << 14;
const MAX_DIRECT_SLOTS = 1 << 21;

/** A table in which keys will be looked up later cannot do without slots, and so never counts on their order. */
export const createKeyTable = (wordCount: number, isOnlyAddedTo = false, expectedSize = 0): KeyTable => ({
  expectedSize,
  isScattered: false,
  size: 0,
  keys: Array.from({ length: wordCount }, () => new Int32Array(0)),
  lookup: wordCount === 1 && isOnlyAddedTo ? 'ascending' : 'direct',
  slots: new Int32Array(1),
  ranges: Array.from({ length: wordCount }, () => ({ first: 0, count: 0 })),
  rowCount: 0,
});

const hashedSlotCountOf = ({ slots, keys }: KeyTable) => slots.length / wordsPerSlot(keys.length);

/** For each word of the key, its values by id. */
export const storedKeysOf = ({ keys, size }: KeyTable) => keys.map((words) => words.subarray(0, size));

/** Gives false if it stopped at a key that the lookup cannot hold. The rows before that one have been added. */
function runLoop(action: Action, table: KeyTable, words: readonly Int32Array[], ids: Int32Array): boolean {
  const { keys, slots, lookup } = table;
  const ranges = new Int32Array(keys.length * 2);
  for (let j = 0; j < keys.length; j++) {
    ranges[j * 2] = table.ranges[j].first;
    ranges[j * 2 + 1] = table.ranges[j].count;
  }
  const size = Int32Array.of(table.size);
  const loop = keyLoopFor(action, lookup, keys.length);
  const outcome = inSlices(loop, ids.length, uniform(keys), slots, ranges, size, uniform(words), ids);
  table.size = size[0];
  return outcome === 0;
}

/** The keys are added again in their order, and so get the same ids. A loop of its own would have to be compiled first. */
function rebuildSlots(table: KeyTable, length: number): void {
  const keys = storedKeysOf(table);
  table.slots = arena.allocate(Int32Array, length);
  table.size = 0;
  withScratch(() => runLoop('add', table, keys, scratch.allocate(Int32Array, keys[0].length)));
}

function rangeOf(...parts: Int32Array[]): Range {
  const bounds = parts.filter(({ length }) => length > 0).flatMap((words) => numberRange(words, null));
  const first = Math.min(...bounds);
  return { first, count: Math.max(...bounds) - first + 1 };
}

/** Leaves as much room again on a side on which the range has grown, since keys often keep growing that way. */
function withRoom(needed: Range, old: Range): Range {
  if (old.count === 0) return needed;
  const oldEnd = old.first + old.count;
  const neededEnd = needed.first + needed.count;
  const first = needed.first < old.first ? Math.min(needed.first, old.first - old.count) : old.first;
  const end = neededEnd > oldEnd ? Math.max(neededEnd, oldEnd + old.count) : oldEnd;
  const clampedFirst = Math.max(first, -(2 ** 31));
  return { first: clampedFirst, count: Math.min(end, 2 ** 31) - clampedFirst };
}

const slotCountOf = (ranges: readonly Range[]) => ranges.reduce((product, { count }) => product * count, 1);

/** Gives false if these ranges would take too many slots. */
function tryDirect(table: KeyTable, ranges: readonly Range[]): boolean {
  const slotCount = slotCountOf(ranges);
  const earned = Math.min(MAX_DIRECT_SLOTS, table.rowCount * DIRECT_SLOTS_PER_ROW);
  if (slotCount > Math.max(MIN_DIRECT_SLOTS, earned)) return false;
  table.lookup = 'direct';
  table.ranges = ranges;
  rebuildSlots(table, slotCount);
  return true;
}

/** Chooses a lookup that can hold the table's keys and `words`. */
function chooseLookup(table: KeyTable, words: readonly Int32Array[]): void {
  if (!table.isScattered) {
    const needed = storedKeysOf(table).map((stored, j) => rangeOf(stored, words[j]));
    const roomy = needed.map((range, j) => withRoom(range, table.ranges[j]));
    // Without room, keys that creep upward would rebuild the slots for every batch, so that is tried only once.
    if (tryDirect(table, roomy) || (table.lookup !== 'direct' && tryDirect(table, needed))) return;
    table.isScattered = slotCountOf(needed) > MAX_DIRECT_SLOTS;
  }
  table.lookup = 'hashed';
  const capacity = table.size + words[0].length;
  const wanted = capacity <= table.expectedSize ? table.expectedSize * 2 : capacity * 2.5;
  rebuildSlots(table, 2 ** Math.ceil(Math.log2(wanted)) * wordsPerSlot(words.length));
}

/** Writes each row's id to `ids`, and adds the keys that are new. */
export function addKeys(table: KeyTable, words: readonly Int32Array[], ids: Int32Array): void {
  const capacity = table.size + ids.length;
  table.rowCount += ids.length;
  if (capacity > table.keys[0].length)
    table.keys = table.keys.map((stored) => grown(stored, Math.max(capacity, table.expectedSize)));
  const isUnchosen = table.lookup === 'direct' && table.size === 0 && ids.length > 0;
  if (isUnchosen || (table.lookup === 'hashed' && capacity * 2 > hashedSlotCountOf(table))) chooseLookup(table, words);
  // The second attempt finds the keys that the first one added.
  while (!runLoop('add', table, words, ids)) chooseLookup(table, words);
}

/** Writes each row's id, or NOT_FOUND, to `ids`. */
export function findKeys(table: KeyTable, words: readonly Int32Array[], ids: Int32Array): void {
  if (table.size === 0) ids.fill(NOT_FOUND);
  else runLoop('find', { ...table }, words, ids);
}

/** The table without what `findKeys` does not need. */
export function forLookup(table: KeyTable): KeyTable {
  const readsKeys = table.lookup === 'hashed' && !slotsHoldKeys(table.keys.length);
  return { ...table, keys: readsKeys ? storedKeysOf(table) : table.keys.map(() => new Int32Array(0)) };
}
