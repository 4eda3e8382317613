// A bitmap of a join's integer build keys. It drops probe rows that cannot match, as early in their plan as possible,
// and with counts of its bits it numbers the keys in far less memory than a hash table.

import { arena } from '../../columnar/allocator.js';
import { forEachIndex } from '../../columnar/loops.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import type { NumberLane } from '../../columnar/vector.js';
import { compile, js } from '../../core/code.js';

/** In one that `isFolded`, keys that are far apart share a bit, so it lets some rows through that do not match. */
export type KeyBitmap = Readonly<{
  min: number;
  max: number;
  bits: Int32Array;
  isFolded: boolean;
  /** Whether every value from `min` to `max` is a key. */
  isFull: boolean;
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

export function bitmapOf(keys: NumberLane): KeyBitmap | undefined {
  const [min, max] = keys.length === 0 ? [0, 0] : numberRange(keys, null);
  const limit = Math.min(MAX_BITS, Math.max(MIN_BITS, keys.length * MAX_BITS_PER_KEY));
  if (![min, max, max - min].every(Number.isSafeInteger)) return undefined;
  const isFolded = max - min >= limit;
  const foldedBits = Math.min(MAX_BITS, 2 ** Math.ceil(Math.log2(keys.length * FOLDED_BITS_PER_KEY)));
  const bits = arena.allocate(Int32Array, isFolded ? foldedBits >> 5 : ((max - min) >> 5) + 1);
  inSlices(setBits, keys.length, keys, min, isFolded ? foldedBits - 1 : -1, bits);
  const lastWord = -1 >>> (31 - ((max - min) & 31));
  const isFull = !isFolded && bits.at(-1) === (lastWord | 0) && bits.subarray(0, -1).every((word) => word === -1);
  return { min, max, bits, isFolded, isFull };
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
    codes: NumberLane,
    ids: Int32Array,
    count: typeof countBits,
  ]
>;

const loopSource = (
  isFull: boolean,
) => js`function findRanks(start, end, _, min, last, bits, ranks, codes, ids, countBits) {
  ${forEachIndex(js`const offset = codes[i] - min;
    if (!(offset >= 0 && offset <= last)) ids[i] = -1;
    else { ${isFull ? js`ids[i] = offset;` : js`const word = bits[offset >>> 5] << ~offset; ids[i] = (ranks[offset >>> 5] + countBits(word) - 1) | ~(word >> 31);`} }`)}
  return 0;
}`;

const loops = new Map<string, Loop>();

/** Writes the rank of each code among the keys, or -1, to `ids`. */
export function findRanks(keys: RankedKeys, codes: NumberLane, ids: Int32Array): void {
  const { min, max, bits, isFull } = keys.bitmap;
  const variant = `${isFull} ${codes.BYTES_PER_ELEMENT}`;
  if (!loops.has(variant)) loops.set(variant, compile(loopSource(isFull), variant));
  inSlices(loops.get(variant)!, ids.length, min, max - min, bits, keys.ranks, codes, ids, countBits);
}
