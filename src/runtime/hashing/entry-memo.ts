// Remembers a number for each entry of a dictionary, so that only the first row with that entry pays for it.

import { arena, scratch } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { asInt32, pickInto } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { IndexedVector, Vector } from '../../columnar/vector.js';
import { baseIdentityOf, indexedVector, isDictionary, isShared } from '../../columnar/vector.js';

const UNKNOWN = -2;
const PENDING = -3;

function lookUp(
  start: number,
  end: number,
  unknownCount: number,
  entries: Int32Array,
  known: Int32Array,
  results: Int32Array,
) {
  let count = unknownCount;
  for (let row = start; row < end; row++) {
    results[row] = known[entries[row]];
    count += bit(results[row] === UNKNOWN);
  }
  return count;
}

function listUnknown(
  start: number,
  end: number,
  listed: number,
  entries: Int32Array,
  known: Int32Array,
  unknown: Int32Array,
) {
  let count = listed;
  for (let row = start; row < end; row++) {
    const entry = entries[row];
    if (known[entry] !== UNKNOWN) continue;
    known[entry] = PENDING;
    unknown[count++] = entry;
  }
  return count;
}

function remember(start: number, end: number, _: number, entries: Int32Array, results: Int32Array, known: Int32Array) {
  for (let i = start; i < end; i++) known[entries[i]] = results[i];
  return 0;
}

/** Whether a vector's entries come again, in this batch or in later ones. */
export const repeatsEntries = (vector: Vector): vector is IndexedVector => isShared(vector) || isDictionary(vector);

export class EntryMemo {
  #identity: unknown;
  #known = new Int32Array(0);
  #unknownCount = 0;

  /** `compute` gets the entries that are new, in the order of their first rows, and writes a result of -1 or more for each. */
  fill(vector: IndexedVector, results: Int32Array, compute: (fresh: IndexedVector, results: Int32Array) => void): void {
    const { base, length } = vector;
    const identity = baseIdentityOf(vector);
    if (identity !== this.#identity) {
      this.#identity = identity;
      if (base.length > this.#known.length) this.#known = arena.allocate(Int32Array, base.length);
      this.#known.fill(UNKNOWN, 0, base.length);
      this.#unknownCount = base.length;
    }
    if (this.#unknownCount === 0) {
      pickInto(this.#known, vector.rows, results);
      return;
    }
    const entries = asInt32(vector.rows);
    const unknownRows = inSlices(lookUp, length, entries, this.#known, results);
    if (unknownRows === 0) return;
    const listed = scratch.allocate(Int32Array, unknownRows);
    const fresh = listed.subarray(0, inSlices(listUnknown, length, entries, this.#known, listed));
    const computed = scratch.allocate(Int32Array, fresh.length);
    compute(indexedVector(base, fresh), computed);
    inSlices(remember, fresh.length, fresh, computed, this.#known);
    this.#unknownCount -= fresh.length;
    inSlices(lookUp, length, entries, this.#known, results);
  }
}
