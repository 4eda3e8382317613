// Numbers the distinct keys that it is given, from 0 in order of arrival. Joins and aggregation both rest on it.
// While keys span a small range they index `slots` directly; otherwise `slots` is an open-addressing hash table.

import { grown } from '../../columnar/allocator.js';
import { numberRange } from '../../columnar/statistics.js';
import type { NumberLane } from '../../columnar/vector.js';
import { type Code, compile, integer, joined, js } from '../../functions/code.js';
import { bit } from '../kernels/loops.js';

export type KeyTable = {
  /** Codes per key. */
  width: number;
  size: number;
  /** Key by key. */
  keys: Float64Array;
  /** A key's number plus one, or 0. */
  slots: Int32Array;
  /** For each code, the first value and the count of values that `slots` covers. Absent when hashing. */
  ranges: (readonly [first: number, count: number])[] | undefined;
  /** Rows that it was given, by which its direct slots are bounded. */
  rowCount: number;
  /** While single keys arrive in ascending order, a new key is one that differs from the last, and `slots` is not kept. */
  isAscending: boolean;
};

/** Handles rows from `start` on, and gives the row at which it stopped. */
type Loop = (table: KeyTable, codes: readonly NumberLane[], start: number, count: number, ids: Int32Array) => number;

export const NOT_FOUND = -1;
const DIRECT_SLOTS_PER_ROW = 32;
const [MIN_DIRECT_SLOTS, MAX_DIRECT_SLOTS] = [1 << 14, 1 << 21];

export const createKeyTable = (width: number, isOnlyAddedTo = false): KeyTable => ({
  width,
  size: 0,
  rowCount: 0,
  isAscending: width === 1 && isOnlyAddedTo,
  keys: new Float64Array(0),
  slots: new Int32Array(1),
  ranges: Array.from({ length: width }, () => [0, 0]),
});

function generateLoop(width: number, isDirect: boolean, action: 'add' | 'find' | 'place'): Code {
  const each = (write: (j: Code) => Code) => Array.from({ length: width }, (_, j) => write(integer(j)));
  const stored = (id: Code, j: Code) => js`keys[${id} * ${integer(width)} + ${j}]`;
  const locate = isDirect
    ? js`${each(
        (j) => js`const offset${j} = code${j} - first${j};
          if (!(offset${j} >= 0 && offset${j} < count${j})) { ${action === 'find' ? js`ids[row] = -1; continue;` : js`break;`} }
          slot = (Math.imul(slot, count${j}) + offset${j}) | 0;`,
      )}
        id = slots[slot] - 1;`
    : js`${each((j) => js`slot = Math.imul((slot ^ (slot >>> 15)) + (code${j} | 0) + ((code${j} / 4294967296) | 0), 0x9e3779b1);`)}
        slot = (slot >>> shift) | 0;
        while ((id = slots[slot] - 1) >= 0 && (${joined(
          each((j) => js`${stored(js`id`, j)} !== code${j}`),
          js` || `,
        )})) slot = (slot + 1) & mask;`;
  const actions = {
    find: js`ids[row] = id;`,
    place: js`slots[slot] = row + 1;`,
    add: js`if (id < 0) { id = size++; slots[slot] = size; ${each((j) => js`${stored(js`id`, j)} = code${j};`)} } ids[row] = id;`,
  };
  return js`function (table, codes, start, count, ids) {
    const { keys, slots, ranges } = table;
    const mask = slots.length - 1, shift = Math.clz32(mask);
    ${each((j) => js`const codes${j} = codes[${j}]; ${isDirect ? js`const first${j} = ranges[${j}][0], count${j} = ranges[${j}][1] | 0;` : js``}`)}
    let size = table.size, row = start;
    for (; row < count; row++) {
      ${each((j) => js`const code${j} = ${action === 'place' ? stored(js`row`, j) : js`codes${j}[row]`};`)}
      let slot = 0, id;
      ${locate}
      ${actions[action]}
    }
    table.size = size;
    return row;
  }`;
}

const loops = new Map<string, Loop>();

function loopFor({ width, ranges }: KeyTable, codes: readonly NumberLane[], action: 'add' | 'find' | 'place'): Loop {
  const variant = `${action} ${width} ${ranges !== undefined} ${codes.map((lane) => lane.BYTES_PER_ELEMENT)}`;
  if (!loops.has(variant)) loops.set(variant, compile(generateLoop(width, ranges !== undefined, action), variant));
  return loops.get(variant)!;
}

function rebuild(table: KeyTable, slotCount: number): void {
  table.slots = new Int32Array(slotCount);
  if (table.size > 0) loopFor(table, [], 'place')(table, [], 0, table.size, table.slots);
}

/** Covers these ranges directly if that takes few enough slots, and otherwise turns to hashing. */
function cover(table: KeyTable, ranges: NonNullable<KeyTable['ranges']>): void {
  const slotCount = ranges.reduce((product, [, count]) => product * count, 1);
  const isExact = ranges.every(([first, count]) => Number.isSafeInteger(first) && Number.isSafeInteger(first + count));
  const maxSlots = Math.max(MIN_DIRECT_SLOTS, Math.min(MAX_DIRECT_SLOTS, table.rowCount * DIRECT_SLOTS_PER_ROW));
  table.ranges = isExact && slotCount <= maxSlots ? ranges : undefined;
  if (table.ranges) rebuild(table, slotCount);
  else table.slots = new Int32Array(0);
}

/** Widens the ranges to hold `codes`, with room to grow as far again. */
function widen(table: KeyTable, codes: readonly NumberLane[]): void {
  cover(
    table,
    table.ranges!.map(([first, count], j) => {
      const [min, max] = numberRange(codes[j], null);
      if (count === 0) return [min, max - min + 1];
      const low = min < first ? Math.min(min, first - count) : first;
      return [low, (max >= first + count ? Math.max(max + 1, first + 2 * count) : first + count) - low];
    }),
  );
}

/** Before hashing into more slots, sees whether the rows so far have earned direct ones. */
function grow(table: KeyTable, codes: readonly NumberLane[], capacity: number): void {
  if (table.width === 1 && table.slots.length > 0) {
    const [min, max] = numberRange(table.keys.subarray(0, table.size), null);
    const [newMin, newMax] = numberRange(codes[0], null);
    cover(table, [[Math.min(min, newMin), Math.max(max, newMax) - Math.min(min, newMin) + 1]]);
  }
  if (!table.ranges) rebuild(table, 2 ** Math.ceil(Math.log2(capacity * 3)));
}

/** Gives the row at which the order breaks, or the count of rows. */
function addAscending(table: KeyTable, codes: NumberLane, ids: Int32Array): number {
  const { keys } = table;
  let { size } = table;
  let last = size > 0 ? keys[size - 1] : Number.NEGATIVE_INFINITY;
  let row = 0;
  for (; row < ids.length && codes[row] >= last; row++) {
    size += bit(codes[row] > last);
    keys[size - 1] = last = codes[row];
    ids[row] = size - 1;
  }
  table.size = size;
  return row;
}

/** Enters the keys that arrived in order into `slots`. */
function leaveAscending(table: KeyTable, codes: readonly NumberLane[]): void {
  table.isAscending = false;
  widen(table, [Float64Array.of(table.keys[0], table.keys[table.size - 1], ...numberRange(codes[0], null))]);
}

/** Writes each row's key number to `ids`, adding the keys that are new. */
export function addKeys(table: KeyTable, codes: readonly NumberLane[], ids: Int32Array): void {
  const capacity = table.size + ids.length;
  table.rowCount += ids.length;
  if (capacity * table.width > table.keys.length) table.keys = grown(table.keys, capacity * table.width);
  let row = table.isAscending ? addAscending(table, codes[0], ids) : 0;
  if (table.isAscending && row < ids.length) leaveAscending(table, codes);
  while (row < ids.length) {
    if (!table.ranges && capacity * 2 > table.slots.length) grow(table, codes, capacity);
    row = loopFor(table, codes, 'add')(table, codes, row, ids.length, ids);
    if (row < ids.length) widen(table, codes);
  }
}

/** Writes each row's key number, or NOT_FOUND, to `ids`. */
export function findKeys(table: KeyTable, codes: readonly NumberLane[], ids: Int32Array): void {
  if (table.size === 0) ids.fill(NOT_FOUND);
  else loopFor(table, codes, 'find')(table, codes, 0, ids.length, ids);
}

/** The table without what `findKeys` does not need. */
export const forLookup = (table: KeyTable): KeyTable => ({
  ...table,
  keys: table.keys.subarray(0, table.ranges ? 0 : table.size * table.width),
});
