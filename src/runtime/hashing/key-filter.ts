// A bitmap of a join's integer build keys. It drops probe rows that cannot match, as early in their plan as possible,
// and with counts of its bits it numbers the keys in far less memory than a hash table.

import { arena } from '../../columnar/allocator.js';
import { bit, forEachIndex } from '../../columnar/loops.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import type { Nulls, NumberLane, NumberVector, Rows, Vector } from '../../columnar/vector.js';
import { baseOf, indexesOf, layoutOf } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { type Code, compile, js } from '../../core/code.js';

/** In one that `isFolded`, keys that are far apart share a bit, so it lets some rows through that do not match. */
export type KeyBitmap = Readonly<{
  min: number;
  max: number;
  bits: Int32Array;
  isFolded: boolean;
  /** Whether every value from `min` to `max` is a key. */
  isFull: boolean;
  maxKeyCount: number;
}>;

export type KeyFilter = Readonly<{
  bitmap: KeyBitmap;
  /** Set below an operator that would compute wrong values from only some of a key's rows. */
  isMandatory: boolean;
}>;

/** `ranks` has, for each word of the bitmap, the number of bits set before it. */
export type RankedKeys = Readonly<{ bitmap: KeyBitmap; ranks: Int32Array; size: number }>;

const MAX_BITS = 1 << 27;
/** A few keys are not worth a huge bitmap. */
const MIN_BITS = 1 << 23;
const MAX_BITS_PER_KEY = 1024;

const FOLDED_BITS_PER_KEY = 128;

function setBits(start: number, end: number, _: number, keys: NumberLane, min: number, mask: number, bits: Int32Array) {
  for (let row = start; row < end; row++) bits[((keys[row] - min) & mask) >> 5] |= 1 << (keys[row] - min);
  return 0;
}

/** It stops with -1 at a key that is not above the one before it. */
function checkAscent(start: number, end: number, _: number, keys: NumberLane): number {
  let descents = 0;
  for (let row = start; row < end; row++) descents |= bit(keys[row + 1] <= keys[row]);
  return 0 - descents;
}

/** A table is often stored in the order of its key. */
export const ascendStrictly = (keys: NumberLane) =>
  keys.length > 0 && inSlices(checkAscent, keys.length - 1, keys) === 0;

function fullBitmapOf(min: number, count: number): KeyBitmap {
  const bits = arena.allocate(Int32Array, ((count - 1) >> 5) + 1).fill(-1);
  bits[bits.length - 1] = -1 >>> (31 - ((count - 1) & 31));
  return { min, max: min + count - 1, bits, isFolded: false, isFull: true, maxKeyCount: count };
}

export function bitmapOf(keys: NumberLane, isAscending = false): KeyBitmap | undefined {
  const ends = [keys[0] ?? 0, keys.at(-1) ?? 0];
  const [min, max] = isAscending || keys.length === 0 ? ends : numberRange(keys, null);
  const limit = Math.min(MAX_BITS, Math.max(MIN_BITS, keys.length * MAX_BITS_PER_KEY));
  if (![min, max, max - min].every(Number.isSafeInteger)) return undefined;
  const isFolded = max - min >= limit;
  if (isAscending && !isFolded && max - min + 1 === keys.length) return fullBitmapOf(min, keys.length);
  const foldedBits = Math.min(MAX_BITS, 2 ** Math.ceil(Math.log2(keys.length * FOLDED_BITS_PER_KEY)));
  const bits = arena.allocate(Int32Array, isFolded ? foldedBits >> 5 : ((max - min) >> 5) + 1);
  inSlices(setBits, keys.length, keys, min, isFolded ? foldedBits - 1 : -1, bits);
  const lastWord = -1 >>> (31 - ((max - min) & 31));
  const isFull = !isFolded && bits.at(-1) === (lastWord | 0) && bits.subarray(0, -1).every((word) => word === -1);
  return { min, max, bits, isFolded, isFull, maxKeyCount: Math.min(keys.length, max - min + 1) };
}

function countBits(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  const nibbles = ((pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)) | 0;
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function rankWords(start: number, end: number, before: number, bits: Int32Array, ranks: Int32Array): number {
  let size = before;
  for (let word = start; word < end; word++) {
    ranks[word] = size;
    size += countBits(bits[word]);
  }
  return size;
}

export function rankKeys(bitmap: KeyBitmap): RankedKeys {
  const ranks = arena.allocate(Int32Array, bitmap.bits.length);
  return { bitmap, ranks, size: inSlices(rankWords, ranks.length, bitmap.bits, ranks) };
}

type Loop = SliceLoop<
  [
    min: number,
    last: number,
    bits: Int32Array,
    ranks: Int32Array,
    rows: Rows | undefined,
    values: NumberLane,
    nulls: Nulls,
    ids: Int32Array,
    count: typeof countBits,
  ]
>;

function loopSource(isFull: boolean, vector: Vector, isInt32: boolean): Code {
  const rank = isFull ? js`offset` : js`(ranks[offset >>> 5] + countBits(word) - 1) | ~(word >> 31)`;
  const inRange = isInt32 ? js`(offset >>> 0) <= (last >>> 0)` : js`offset >= 0 && offset <= last`;
  // A NULL gives -1 without a branch, since NULLs come at random.
  const unlessNull = baseOf(vector).nulls ? js`| (0 - nulls[at])` : js``;
  return js`function findRanks(start, end, _, min, last, bits, ranks, rows, values, nulls, ids, countBits) {
    ${forEachIndex(js`const at = ${vector.form === 'indexed' ? js`rows[i]` : js`i`};
      const offset = ${isInt32 ? js`(values[at] - min) | 0` : js`values[at] - min`};
      let id = -1;
      if (${inRange}) { ${isFull ? js`` : js`const word = bits[offset >>> 5] << ~offset;`} id = (${rank}) ${unlessNull}; }
      ids[i] = id;`)}
    return 0;
  }`;
}

const loops = new Map<string, Loop>();

/** Takes a vector of integers, and writes the rank of each value among the keys, or -1, to `ids`. */
export function findRanks(keys: RankedKeys, integers: Vector, ids: Int32Array): void {
  // A wide value may be rounded, since it stays outside the range of any bitmap.
  const vector = baseOf(integers).form === 'wide' ? approximated(integers) : integers;
  const { min, max, bits, isFull } = keys.bitmap;
  const { values, nulls } = baseOf(vector) as NumberVector;
  const isInt32 = !(values instanceof Float64Array) && (min | 0) === min && (max | 0) === max;
  const variant = `${isFull} ${isInt32} ${layoutOf(vector)}`;
  if (!loops.has(variant)) loops.set(variant, compile(loopSource(isFull, vector, isInt32), variant));
  const rows = indexesOf(vector);
  inSlices(loops.get(variant)!, ids.length, min, max - min, bits, keys.ranks, rows, values, nulls, ids, countBits);
}
