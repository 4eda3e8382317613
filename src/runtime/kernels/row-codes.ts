// Small numbers that are equal only for rows with equal inputs, so that an expression is computed once for each.
import { scratch } from '../../columnar/allocator.js';
import { asInt32, flatten } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import { baseOf, isDictionary, type NumberVector, type Rows, type Vector } from '../../columnar/vector.js';

/** Codes lie below `count`. */
export type Coding = Readonly<{ codes: Rows; count: number }>;

const MIN_ROWS = 64;
const MIN_ROWS_PER_COMBINATION = 8;

function addCodes(start: number, end: number, _: number, codes: Int32Array, factor: number, added: Int32Array) {
  for (let row = start; row < end; row++) codes[row] = Math.imul(codes[row], factor) + added[row];
  return 0;
}

/** For dictionaries that have fewer combinations of entries than rows. The codes may lie in scratch space. */
export function combinedCodes(vectors: readonly Vector[]): Coding | undefined {
  if (vectors.length === 0 || !vectors.every(isDictionary)) return undefined;
  const [{ length, rows }] = vectors;
  const count = vectors.reduce((product, { base }) => product * base.length, 1);
  if (vectors.length === 1) return count < length ? { codes: rows, count } : undefined;
  if (count * MIN_ROWS_PER_COMBINATION > length) return undefined;
  const codes = scratch.allocate(Int32Array, length).fill(0);
  for (const vector of vectors) inSlices(addCodes, length, codes, vector.base.length, asInt32(vector.rows));
  return { codes, count };
}

/** Integers such as dates often span far fewer values than they have rows. The codes lie in scratch space. */
export function offsetCodes(vector: Vector): Coding | undefined {
  const base = baseOf(vector);
  if (base.form !== 'number' || base.nulls || !(base.values instanceof Int32Array) || vector.length < MIN_ROWS)
    return undefined;
  const values = (flatten(vector) as NumberVector).values as Int32Array;
  const [min, max] = numberRange(values, null);
  if (max - min > values.length / 2) return undefined;
  const codes = scratch.allocate(Int32Array, values.length).fill(min);
  inSlices(addCodes, values.length, codes, -1, values);
  return { codes, count: max - min + 1 };
}

/** Counts rows from the last, so that the first of each code is written last. */
function noteRows(start: number, end: number, _: number, codes: Int32Array, firstRows: Int32Array) {
  for (let row = codes.length - 1 - start; row >= codes.length - end; row--) firstRows[codes[row]] = row;
  return 0;
}

/** By code, and -1 for one that no row has. */
export function firstRowsOf({ codes, count }: Coding): Int32Array {
  const firstRows = scratch.allocate(Int32Array, count).fill(-1);
  inSlices(noteRows, codes.length, asInt32(codes), firstRows);
  return firstRows;
}
