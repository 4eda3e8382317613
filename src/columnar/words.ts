// Numbers as 32-bit words, which is how they are hashed and compared. All results may lie in scratch space.

import { js } from '../core/code.js';
import type { DataType } from '../core/types.js';
import { BIGINT } from '../core/types.js';
import type { Allocator } from './allocator.js';
import { arena, scratch } from './allocator.js';
import { unrolledLoop } from './loops.js';
import { asInt32, flatten } from './select.js';
import { inSlices } from './slices.js';
import type { Nulls, NumberVector, Vector, WideVector } from './vector.js';
import { limbsOf, numberVector, wideVector } from './vector.js';

const WORD_SPAN = 2 ** 32;
const NAN_HIGH_WORD = 0x7ff80000;
/** An integer is safe if its high word is within this of 0. */
const SAFE_HIGH_WORDS = 2 ** 21 - 1;

// Flags are 0 or 1, so this takes no branch.
const fillSlice = unrolledLoop<[flags: Uint8Array, value: number, words: Int32Array]>(
  js`fillSlice`,
  js`flags, value, words`,
  js`words[i] ^= (words[i] ^ value) & (0 - flags[i]);`,
);

/** Sets the words of the flagged rows. */
export function fillWhere(flags: Uint8Array, value: number, words: Int32Array): void {
  inSlices(fillSlice, words.length, flags, value, words);
}

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

function splitDoubles(start: number, end: number, _: number, values: Float64Array, low: Int32Array, high: Int32Array) {
  for (let row = start; row < end; row++) {
    // Adding 0 turns -0 into 0.
    double[0] = values[row] + 0;
    const isNumber = !Number.isNaN(values[row]);
    low[row] = isNumber ? halves[0] : 0;
    high[row] = isNumber ? halves[1] : NAN_HIGH_WORD;
  }
  return 0;
}

/** The low and high words of FLOAT or DOUBLE values. All NaNs share one pattern, both zeros another, and NULLs a third. */
export function doubleWords({ values, nulls, length }: NumberVector): Int32Array[] {
  const low = scratch.allocate(Int32Array, length);
  const high = scratch.allocate(Int32Array, length);
  inSlices(splitDoubles, length, values as Float64Array, low, high);
  if (nulls) {
    fillWhere(nulls, 1, low);
    fillWhere(nulls, NAN_HIGH_WORD, high);
  }
  return [low, high];
}

export function doublesOfWords([low, high]: readonly Int32Array[]): NumberVector {
  const values = arena.allocate(Float64Array, low.length);
  const words = new Int32Array(values.buffer, values.byteOffset, low.length * 2);
  const nulls = arena.allocate(Uint8Array, low.length);
  for (let row = 0; row < low.length; row++) {
    const isNull = low[row] === 1 && high[row] === NAN_HIGH_WORD;
    nulls[row] = isNull ? 1 : 0;
    words[row * 2] = isNull ? 0 : low[row];
    words[row * 2 + 1] = isNull ? 0 : high[row];
  }
  return numberVector(values, nulls.includes(1) ? nulls : null);
}

function splitIntegers(start: number, end: number, _: number, values: Float64Array, low: Int32Array, high: Int32Array) {
  for (let row = start; row < end; row++) {
    low[row] = values[row];
    high[row] = Math.floor(values[row] / WORD_SPAN);
  }
  return 0;
}

function pickLimbs(
  start: number,
  end: number,
  _: number,
  limbs: Int32Array,
  first: number,
  low: Int32Array,
  high: Int32Array,
) {
  for (let row = start; row < end; row++) {
    low[row] = limbs[row * 4 + first];
    high[row] = limbs[row * 4 + first + 1];
  }
  return 0;
}

function fillSigns(start: number, end: number, _: number, words: Int32Array, signs: Int32Array): number {
  for (let row = start; row < end; row++) signs[row] = words[row] >> 31;
  return 0;
}

/** The word that would follow each of these in a wider integer. */
export function signWords(words: Int32Array): Int32Array {
  const signs = scratch.allocate(Int32Array, words.length);
  inSlices(fillSigns, words.length, words, signs);
  return signs;
}

/**
 * Integers in two's complement, lowest word first, with as many words as their lane needs: one, two or four.
 * An Int32Array lane gives its own array. The words of a NULL are arbitrary.
 */
export function integerWords(vector: NumberVector | WideVector, type: DataType): Int32Array[] {
  const { length } = vector;
  const newWords = () => scratch.allocate(Int32Array, length);
  if (vector.form === 'wide') {
    const words = type.kind === 'decimal' ? [newWords(), newWords(), newWords(), newWords()] : [newWords(), newWords()];
    for (let first = 0; first < words.length; first += 2)
      inSlices(pickLimbs, length, limbsOf(vector), first, words[first], words[first + 1]);
    return words;
  }
  if (!(vector.values instanceof Float64Array)) return [asInt32(vector.values)];
  const words = [newWords(), newWords()];
  inSlices(splitIntegers, length, vector.values, words[0], words[1]);
  return words;
}

function joinWords(start: number, end: number, _: number, low: Int32Array, high: Int32Array, values: Float64Array) {
  for (let row = start; row < end; row++) {
    if (Math.abs(high[row]) > SAFE_HIGH_WORDS) return -1;
    values[row] = high[row] * WORD_SPAN + (low[row] >>> 0);
  }
  return 0;
}

function placeLimbs(start: number, end: number, _: number, words: Int32Array, place: number, limbs: Int32Array) {
  for (let row = start; row < end; row++) limbs[row * 4 + place] = words[row];
  return 0;
}

/** The reverse of `integerWords`. */
export function integersOfWords(
  words: readonly Int32Array[],
  nulls: Nulls,
  allocator: Allocator,
): NumberVector | WideVector {
  const [{ length }] = words;
  if (words.length === 1) return numberVector(words[0], nulls);
  if (words.length === 2) {
    const values = allocator.allocate(Float64Array, length);
    if (inSlices(joinWords, length, words[0], words[1], values) === 0) return numberVector(values, nulls);
  }
  return wideOfWords(words, nulls, allocator);
}

export function wideOfWords(words: readonly Int32Array[], nulls: Nulls, allocator: Allocator): WideVector {
  const [{ length }] = words;
  const wide = wideVector(allocator.allocate(BigInt64Array, length * 2), nulls);
  const signs = words.length < 4 ? signWords(words.at(-1)!) : words[3];
  for (let place = 0; place < 4; place++) inSlices(placeLimbs, length, words[place] ?? signs, place, limbsOf(wide));
  return wide;
}

export const asWide = (vector: NumberVector | WideVector): WideVector =>
  vector.form === 'wide' ? vector : wideOfWords(integerWords(vector, BIGINT), vector.nulls, scratch);

function roundLimbs(start: number, end: number, _: number, limbs: Int32Array, values: Float64Array): number {
  for (let row = start; row < end; row++) {
    const at = row * 4;
    const high = limbs[at + 3] * WORD_SPAN + (limbs[at + 2] >>> 0);
    values[row] = (high * WORD_SPAN + (limbs[at + 1] >>> 0)) * WORD_SPAN + (limbs[at] >>> 0);
  }
  return 0;
}

/** Numbers in a narrow lane. Safe integers stay exact, and the others are rounded in a way that keeps their order. */
export function approximated(vector: Vector): NumberVector {
  const flat = flatten(vector) as NumberVector | WideVector;
  if (flat.form === 'number') return flat;
  const values = scratch.allocate(Float64Array, flat.length);
  inSlices(roundLimbs, flat.length, limbsOf(flat), values);
  return numberVector(values, flat.nulls);
}
