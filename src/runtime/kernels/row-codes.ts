// Small numbers that are equal only for rows with equal inputs, so that an expression is computed once for each.
import { scratch } from '../../columnar/allocator.js';
import { asInt32, pick } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { isDictionary, type Vector } from '../../columnar/vector.js';

/** Codes lie below `count`. */
export type Coding = Readonly<{ codes: Int32Array; count: number }>;

const MIN_ROWS_PER_COMBINATION = 8;

function addCodes(start: number, end: number, _: number, codes: Int32Array, factor: number, added: Int32Array) {
  for (let row = start; row < end; row++) codes[row] = Math.imul(codes[row], factor) + added[row];
  return 0;
}

/** For dictionaries that have fewer combinations of entries than rows. The codes may lie in scratch space. */
export function combinedCodes(vectors: readonly Vector[]): Coding | undefined {
  if (!vectors.every(isDictionary)) return undefined;
  const [{ length }] = vectors;
  const count = vectors.reduce((product, { base }) => product * base.length, 1);
  if (count * MIN_ROWS_PER_COMBINATION > length) return undefined;
  const codes = scratch.allocate(Int32Array, length).fill(0);
  for (const vector of vectors) inSlices(addCodes, length, codes, vector.base.length, asInt32(vector.rows));
  return { codes, count };
}

function noteRows(start: number, end: number, _: number, codes: Int32Array, rowByCode: Int32Array): number {
  for (let row = start; row < end; row++) rowByCode[codes[row]] = row;
  return 0;
}

/** One row for each code that occurs, in rising order, and for every row the place of its code's among them. */
export function representatives({ codes, count }: Coding): { rows: Int32Array; places: Int32Array } {
  const rowByCode = scratch.allocate(Int32Array, count).fill(-1);
  inSlices(noteRows, codes.length, codes, rowByCode);
  const rows = rowByCode.filter((row) => row >= 0).sort();
  const placeByCode = scratch.allocate(Int32Array, count);
  for (let place = 0; place < rows.length; place++) placeByCode[codes[rows[place]]] = place;
  return { rows, places: pick(placeByCode, codes, scratch) };
}
