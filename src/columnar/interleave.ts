// Making one vector of values that were computed for different rows. Results may lie in scratch space.

import type { DataType } from '../core/types.js';
import { isFloating } from '../core/types.js';
import { scratch } from './allocator.js';
import { concatFlat } from './concat.js';
import { eitherFlag, flaggedRows, newFlags, unlessEmpty } from './null-flags.js';
import { flatten, gather, nullsOf, pick, rowsInBase, scatter, sequence } from './select.js';
import { inSlices } from './slices.js';
import { repeated, vectorOf } from './values.js';
import type { FlatVector, Nulls, NumberLane, NumberVector, StructVector, Vector } from './vector.js';
import { baseOf, indexedVector, numberVector } from './vector.js';

/** The values of some rows, or without `rows` of all. */
export type Part = Readonly<{ rows?: Int32Array; values: Vector }>;

function interleaveNumbers(parts: readonly Part[], rowCount: number, type: DataType): NumberVector {
  const flats = parts.map(({ values }) => flatten(values) as NumberVector);
  const isDouble = isFloating(type) || flats.some(({ values }) => values instanceof Float64Array);
  const lane = type.kind === 'boolean' ? Uint8Array : isDouble ? Float64Array : Int32Array;
  const values = scratch.allocate<NumberLane>(lane, rowCount).fill(0);
  const nulls = scratch.allocate(Uint8Array, rowCount).fill(1);
  for (const [i, { rows }] of parts.entries()) {
    const flat = flats[i];
    const ownNulls = flat.nulls ?? newFlags(flat.length);
    if (rows) {
      scatter(flat.values, rows, values);
      scatter(ownNulls, rows, nulls);
    } else {
      values.set(flat.values);
      nulls.set(ownNulls);
    }
  }
  return numberVector(values, unlessEmpty(nulls));
}

function place(
  start: number,
  end: number,
  _: number,
  rows: Int32Array,
  entries: Int32Array,
  firstEntry: number,
  places: Int32Array,
): number {
  for (let i = start; i < end; i++) places[rows[i]] = firstEntry + entries[i];
  return 0;
}

const hasFewEntries = (vector: Vector) => vector.form === 'indexed' && vector.base.length <= vector.length;

/** A later part overrides an earlier one, and a row that no part has is NULL. Small dictionaries stay one. */
export function interleave(allParts: readonly Part[], rowCount: number, type: DataType): Vector {
  const parts = allParts.filter(({ values }) => values.length > 0);
  const last = parts.at(-1);
  if (!last) return repeated(vectorOf([null], type), rowCount);
  if (last.values.length === rowCount) return last.values;
  if (parts.every(({ values }) => baseOf(values).form === 'number')) return interleaveNumbers(parts, rowCount, type);

  const places = scratch.allocate(Int32Array, rowCount).fill(-1);
  const bases: FlatVector[] = [];
  let entryCount = 0;
  for (const { rows = sequence(0, rowCount, scratch), values } of parts) {
    const source = hasFewEntries(values) ? values : flatten(values);
    inSlices(place, rows.length, rows, rowsInBase(source), entryCount, places);
    bases.push(baseOf(source));
    entryCount += baseOf(source).length;
  }
  if (inSlices(replaceMissing, rowCount, places, entryCount) > 0) bases.push(vectorOf([null], type));
  return indexedVector(concatFlat(bases, scratch), places);
}

function replaceMissing(start: number, end: number, replaced: number, places: Int32Array, nullPlace: number): number {
  let count = replaced;
  for (let row = start; row < end; row++) {
    const isMissing = places[row] >>> 31;
    places[row] += (nullPlace + 1) * isMissing;
    count += isMissing;
  }
  return count;
}

/** The vector with NULL in the flagged rows too. */
export function withNulls(vector: Vector, flags: Nulls, type: DataType): Vector {
  if (!flags) return vector;
  if (vector.form !== 'indexed') return { ...vector, nulls: eitherFlag(vector.nulls, flags) };
  const nulls = eitherFlag(nullsOf(vector), flags)!;
  if (vector.base.nulls && Buffer.compare(nulls, nullsOf(vector)!) === 0) return vector;
  if (vector.base.form === 'number' || vector.base.form === 'wide') return { ...flatten(vector), nulls };
  const rows = flaggedRows(flags, 0);
  return interleave([{ rows, values: gather([vector], rows)[0] }], vector.length, type);
}

function flagMissing(start: number, end: number, _: number, picks: Int32Array, flags: Uint8Array): number {
  for (let i = start; i < end; i++) flags[i] = picks[i] >>> 31;
  return 0;
}

/** The given rows of a vector, with NULL for each pick of -1. */
export function pickedOrNull(vector: Vector, picks: Int32Array, type: DataType): Vector {
  const isMissing = scratch.allocate(Uint8Array, picks.length);
  inSlices(flagMissing, picks.length, picks, isMissing);
  if (!unlessEmpty(isMissing)) return gather([vector], picks)[0];
  const rows = flaggedRows(isMissing, 0);
  return interleave([{ rows, values: gather([vector], pick(picks, rows, scratch))[0] }], picks.length, type);
}

/** One field of structs as it is stored. It holds anything where they are NULL. */
export function storedField(structs: Vector, index: number): Vector {
  const field = (baseOf(structs) as StructVector).fields[index];
  return structs.form === 'indexed' ? gather([field], structs.rows)[0] : field;
}

/** One field of structs, which is NULL where they are. Nothing is copied unless some are. */
export const fieldOf = (structs: Vector, index: number, type: DataType): Vector =>
  withNulls(storedField(structs, index), unlessEmpty(nullsOf(structs)), type);
