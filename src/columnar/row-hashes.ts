// A hash of each row's keys, by which rows are shared out among partitions.
// Equal keys hash alike on every thread, in every lane and behind any dictionary. The high bits are the best.

import type { DataType } from '../core/types.js';
import { isFloating } from '../core/types.js';
import { scratch, withScratch } from './allocator.js';
import { flatten, pick, rowsInBase, slice } from './select.js';
import { inSlices } from './slices.js';
import { hashTexts, NULL_HASH } from './text-hash.js';
import type { FlatVector, TextVector, Vector } from './vector.js';
import { baseOf, isDictionary, isShared, limbsOf, storedChildTypes } from './vector.js';
import { doubleWords, fillWhere } from './words.js';

const LIMB_SPAN = 2 ** 32;

const mix = (hash: number, word: number) => Math.imul((hash ^ (hash >>> 15)) + word, 0x85ebca6b);

/** A limb that only repeats the sign adds nothing, so a small number hashes to itself in every lane. */
const withLimb = (hash: number, limb: number, below: number) =>
  (hash + Math.imul(limb - (below >> 31), 0x27d4eb2f)) | 0;

function hashIntegers(start: number, end: number, _: number, values: Float64Array, hashes: Int32Array): number {
  for (let row = start; row < end; row++) {
    const low = values[row] | 0;
    hashes[row] = withLimb(low, Math.floor(values[row] / LIMB_SPAN) | 0, low);
  }
  return 0;
}

function hashLimbs(start: number, end: number, _: number, limbs: Int32Array, hashes: Int32Array): number {
  for (let row = start; row < end; row++) {
    const at = row * 4;
    const high = mix(limbs[at + 2] - (limbs[at + 1] >> 31), limbs[at + 3] - (limbs[at + 2] >> 31));
    hashes[row] = (withLimb(limbs[at], limbs[at + 1], limbs[at]) + high) | 0;
  }
  return 0;
}

function hashLists(
  start: number,
  end: number,
  _: number,
  offsets: Int32Array,
  elements: Int32Array,
  isOrdered: boolean,
  hashes: Int32Array,
): number {
  const first = offsets[0];
  for (let row = start; row < end; row++) {
    let hash = offsets[row + 1] - offsets[row];
    for (let at = offsets[row] - first; at < offsets[row + 1] - first; at++)
      hash = isOrdered ? mix(hash, elements[at]) : (hash + elements[at]) | 0;
    hashes[row] = hash;
  }
  return 0;
}

function mixInto(start: number, end: number, _: number, words: Int32Array, hashes: Int32Array): number {
  for (let row = start; row < end; row++) hashes[row] = mix(hashes[row], words[row]);
  return 0;
}

function hashesOfValues(vector: Exclude<FlatVector, TextVector>, type: DataType): Int32Array {
  const { length } = vector;
  if (vector.form === 'struct') return hashRows(vector.fields, storedChildTypes(type), length);
  if (vector.form === 'number' && isFloating(type)) {
    const [low, high] = doubleWords(vector);
    inSlices(mixInto, length, high, low);
    return low;
  }
  const hashes = scratch.allocate(Int32Array, length);
  if (vector.form === 'wide') inSlices(hashLimbs, length, limbsOf(vector), hashes);
  else if (vector.form === 'list') {
    const elements = slice(vector.elements, vector.offsets[0], vector.offsets[length]);
    const elementHashes = hashRows([elements], storedChildTypes(type), elements.length);
    inSlices(hashLists, length, vector.offsets, elementHashes, type.kind !== 'map', hashes);
  } else if (vector.values instanceof Float64Array) inSlices(hashIntegers, length, vector.values, hashes);
  else hashes.set(vector.values);
  return hashes;
}

/** The hash of each value of one column, before it is mixed with those of others. It may be the vector's own array. */
export function valueHashes(vector: Vector, type: DataType): Int32Array {
  if (isShared(vector)) return pick(vector.base.dictionary.hashes, vector.rows, scratch);
  if (isDictionary(vector)) return pick(valueHashes(vector.base, type), vector.rows, scratch);
  const base = baseOf(vector);
  if (base.form === 'text') return hashTexts(base, rowsInBase(vector));
  const flat = flatten(vector) as Exclude<FlatVector, TextVector>;
  if (flat.form === 'number' && flat.values instanceof Int32Array && !flat.nulls) return flat.values;
  const hashes = hashesOfValues(flat, type);
  if (flat.nulls) fillWhere(flat.nulls, NULL_HASH, hashes);
  return hashes;
}

/** The result lies in scratch space. */
export function hashRows(keys: readonly Vector[], types: readonly DataType[], rowCount: number): Int32Array {
  const hashes = scratch.allocate(Int32Array, rowCount).fill(0);
  for (const [i, key] of keys.entries())
    withScratch(() => inSlices(mixInto, rowCount, valueHashes(key, types[i]), hashes));
  return hashes;
}
