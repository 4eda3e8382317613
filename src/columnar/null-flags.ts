// Working with the NULLs of vectors, and with flags that have a byte for each row. Results may lie in scratch space.

import { bufferOf } from '../core/value-text.js';
import { copyArray, scratch } from './allocator.js';
import { bit } from './loops.js';
import { flatten, nullsOf } from './select.js';
import { inSlices } from './slices.js';
import type { Nulls, NumberVector, Vector } from './vector.js';
import { numberVector } from './vector.js';

export const newFlags = (length: number) => scratch.allocate(Uint8Array, length).fill(0);

/** Null if no flag is set. `Buffer` searches several times faster than a typed array does. */
export const unlessEmpty = (flags: Nulls): Nulls => (flags && bufferOf(flags).includes(1) ? flags : null);

function addFlags(start: number, end: number, _: number, added: Uint8Array, flags: Uint8Array): number {
  for (let row = start; row < end; row++) flags[row] |= added[row];
  return 0;
}

export function eitherFlag(a: Nulls, b: Nulls): Nulls {
  if (!a || !b) return a ?? b;
  const flags = copyArray(a, scratch);
  inSlices(addFlags, flags.length, b, flags);
  return flags;
}

/** The rows in which any of the vectors is NULL. It may be one's own array. */
export const nullsOfAny = (vectors: readonly Vector[]): Nulls => vectors.map(nullsOf).reduce(eitherFlag, null);

function listRows(start: number, end: number, listed: number, flags: Uint8Array, unwanted: number, rows: Int32Array) {
  let count = listed;
  for (let row = start; row < end; row++) {
    rows[count] = row;
    count = (count + (flags[row] ^ unwanted)) | 0;
  }
  return count;
}

export function flaggedRows(flags: Uint8Array, wanted: 0 | 1): Int32Array {
  const rows = scratch.allocate(Int32Array, flags.length);
  return rows.subarray(0, inSlices(listRows, flags.length, flags, 1 - wanted, rows));
}

function flip(start: number, end: number, _: number, flags: Uint8Array, flipped: Uint8Array): number {
  for (let row = start; row < end; row++) flipped[row] = flags[row] ^ 1;
  return 0;
}

export function negatedFlags(flags: Uint8Array): Uint8Array {
  const flipped = scratch.allocate(Uint8Array, flags.length);
  inSlices(flip, flags.length, flags, flipped);
  return flipped;
}

/** BOOLEANs that are true where `isTrue` says so, and elsewhere NULL where `isUnknown` does. `nulls` overrides both. */
export function trueOrUnknown(isTrue: Uint8Array, isUnknown: Nulls, nulls: Nulls): NumberVector {
  const stillUnknown = isUnknown && negatedFlags(eitherFlag(negatedFlags(isUnknown), isTrue)!);
  return numberVector(isTrue, unlessEmpty(eitherFlag(stillUnknown, nulls)));
}

function matchBooleans(
  start: number,
  end: number,
  _: number,
  values: Uint8Array,
  nulls: Uint8Array,
  wanted: number,
  flags: Uint8Array,
): number {
  for (let row = start; row < end; row++) flags[row] = bit(values[row] === wanted) & ~nulls[row];
  return 0;
}

/** Flags the rows of a BOOLEAN vector that have this value, and so are not NULL. It may be the vector's own array. */
export function flagsOf(booleans: Vector, wanted = true): Uint8Array {
  const { values, nulls, length } = flatten(booleans) as NumberVector;
  if (!nulls) return wanted ? (values as Uint8Array) : negatedFlags(values as Uint8Array);
  const flags = scratch.allocate(Uint8Array, length);
  inSlices(matchBooleans, length, values as Uint8Array, nulls, Number(wanted), flags);
  return flags;
}
