// Numbers the distinct keys that it is given, from 0 in order of arrival. Joins and aggregation both rest on it.
// While keys span a small range they index `slots` directly; otherwise `slots` is an open-addressing hash table.

import { grown, heap } from '../../columnar/allocator.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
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

/** `ranges` is flat, and `size` has the table's. It stops with -1 at a key that direct slots do not cover. */
type Loop = SliceLoop<
  [
    keys: Float64Array,
    slots: Int32Array,
    ranges: Float64Array,
    size: Int32Array,
    codes: readonly NumberLane[],
    ids: Int32Array,
  ]
>;
type Action = 'add' | 'find' | 'place';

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

/** `areInt32` says for each code whether 32-bit arithmetic will do. */
function generateLoop(areInt32: readonly boolean[], isDirect: boolean, action: Action): Code {
  const each = (write: (j: Code, isInt32: boolean) => Code) => areInt32.map((is, j) => write(integer(j), is));
  const stored = (id: Code, j: Code) => js`keys[${id} * ${integer(areInt32.length)} + ${j}]`;
  const miss = action === 'find' ? js`ids[row] = -1; continue;` : js`break;`;
  const byOffset = (j: Code, isInt32: boolean) =>
    isInt32
      ? js`const offset${j} = (code${j} - (first${j} | 0)) | 0; if (offset${j} >>> 0 >= count${j} >>> 0) { ${miss} }`
      : js`const offset${j} = code${j} - first${j}; if (!(offset${j} >= 0 && offset${j} < count${j})) { ${miss} }`;
  const byHash = (j: Code, isInt32: boolean) =>
    js`slot = Math.imul((slot ^ (slot >>> 15)) + (code${j} | 0) ${isInt32 ? js`` : js`+ ((code${j} / 4294967296) | 0)`}, 0x9e3779b1);`;
  const differs = joined(
    each((j) => js`${stored(js`id`, j)} !== code${j}`),
    js` || `,
  );
  const locate = isDirect
    ? js`${each((j, isInt32) => js`${byOffset(j, isInt32)} slot = (Math.imul(slot, count${j}) + offset${j}) | 0;`)}
        id = slots[slot] - 1;`
    : js`${each(byHash)}
        slot = ((slot >>> shift) - 1) | 0;
        do { slot = (slot + 1) & mask; id = slots[slot] - 1; } while (id >= 0 ${action === 'place' ? js`` : js`&& (${differs})`});`;
  const actions = {
    find: js`ids[row] = id;`,
    place: js`slots[slot] = row + 1;`,
    add: js`if (id < 0) { id = size++; slots[slot] = size; ${each((j) => js`${stored(js`id`, j)} = code${j};`)} } ids[row] = id;`,
  };
  return js`function locateKeys(start, end, _, keys, slots, ranges, tableSize, codes, ids) {
    const mask = slots.length - 1, shift = Math.clz32(mask);
    ${each((j) => js`const codes${j} = codes[${j}]; ${isDirect ? js`const first${j} = ranges[${j} * 2], count${j} = ranges[${j} * 2 + 1] | 0;` : js``}`)}
    let size = tableSize[0], row = start;
    for (; row < end; row++) {
      ${each((j) => js`const code${j} = ${action === 'place' ? stored(js`row`, j) : js`codes${j}[row]`};`)}
      let slot = 0, id;
      ${locate}
      ${actions[action]}
    }
    tableSize[0] = size;
    return (row - end) >> 31;
  }`;
}

const loops = new Map<string, Loop>();
const tableSize = new Int32Array(1);

/** Gives false if it met a key that direct slots do not cover. */
function run(
  action: Action,
  table: KeyTable,
  codes: readonly NumberLane[],
  ids: Int32Array,
  count = ids.length,
): boolean {
  const { width, ranges = [], keys, slots } = table;
  const isDirect = table.ranges !== undefined;
  const areInt32 = Array.from({ length: width }, (_, j) => {
    const [first, span] = ranges[j] ?? [0, 0];
    return codes[j]?.BYTES_PER_ELEMENT <= 4 && first >= -(2 ** 31) && first + span <= 2 ** 31;
  });
  const variant = `${action} ${isDirect} ${areInt32} ${codes.map((lane) => lane.BYTES_PER_ELEMENT)}`;
  if (!loops.has(variant)) loops.set(variant, compile(generateLoop(areInt32, isDirect, action), variant));
  tableSize[0] = table.size;
  const outcome = inSlices(
    loops.get(variant)!,
    count,
    keys,
    slots,
    Float64Array.from(ranges.flat()),
    tableSize,
    codes,
    ids,
  );
  if (action === 'add') table.size = tableSize[0];
  return outcome === 0;
}

function rebuild(table: KeyTable, slotCount: number): void {
  table.slots = heap.allocate(Int32Array, slotCount);
  run('place', table, [], table.slots, table.size);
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

/** Stops with -1 where the order breaks. */
function addAscending(start: number, end: number, _: number, keys: Float64Array, codes: NumberLane, ids: Int32Array) {
  let size = tableSize[0];
  let last = size > 0 ? keys[size - 1] : Number.NEGATIVE_INFINITY;
  let row = start;
  for (; row < end && codes[row] >= last; row++) {
    size += bit(codes[row] > last);
    keys[size - 1] = last = codes[row];
    ids[row] = size - 1;
  }
  tableSize[0] = size;
  return (row - end) >> 31;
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
  if (table.isAscending) {
    tableSize[0] = table.size;
    const isStillAscending = inSlices(addAscending, ids.length, table.keys, codes[0], ids) === 0;
    table.size = tableSize[0];
    if (isStillAscending) return;
    leaveAscending(table, codes);
  }
  // Rows that were added before a stop are simply found the next time.
  for (;;) {
    if (!table.ranges && capacity * 2 > table.slots.length) grow(table, codes, capacity);
    if (run('add', table, codes, ids)) return;
    widen(table, codes);
  }
}

/** Writes each row's key number, or NOT_FOUND, to `ids`. */
export function findKeys(table: KeyTable, codes: readonly NumberLane[], ids: Int32Array): void {
  if (table.size === 0) ids.fill(NOT_FOUND);
  else run('find', table, codes, ids);
}

/** The table without what `findKeys` does not need. */
export const forLookup = (table: KeyTable): KeyTable => ({
  ...table,
  keys: table.keys.subarray(0, table.ranges ? 0 : table.size * table.width),
});
