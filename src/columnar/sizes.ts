// How much memory a copy of some rows would take. The arrays of a vector say little about that: a slice or a selection
// refers to much that is not its own, and an indexed vector may repeat one long value for every row.
import { withScratch } from './allocator.js';
import { asInt32 } from './select.js';
import { inSlices } from './slices.js';
import { baseOf, type FlatVector, isShared, type ListVector, type TextVector, type Vector } from './vector.js';

function sumLengths(start: number, end: number, before: number, offsets: Int32Array, rows: Int32Array): number {
  let sum = before;
  for (let i = start; i < end; i++) sum += offsets[rows[i] + 1] - offsets[rows[i]];
  return sum;
}

/** The bytes of all texts, or the elements of all lists. */
export function totalLengthOf(vector: Vector): number {
  const { offsets } = baseOf(vector) as TextVector | ListVector;
  if (vector.form !== 'indexed') return offsets[vector.length] - offsets[0];
  return withScratch(() => inSlices(sumLengths, vector.length, offsets, asInt32(vector.rows)));
}

const meanLengthOf = (vector: FlatVector) => totalLengthOf(vector) / Math.max(1, vector.length);

function meanRowBytes(vector: Vector): number {
  if (isShared(vector)) return 4;
  const base = baseOf(vector);
  switch (base.form) {
    case 'number':
      return base.values.BYTES_PER_ELEMENT;
    case 'wide':
      return 16;
    case 'text':
      return 4 + meanLengthOf(base);
    case 'list':
      return 4 + meanLengthOf(base) * meanRowBytes(base.elements);
    case 'struct':
      return base.fields.reduce((sum, child) => sum + meanRowBytes(child), 0);
  }
}

/** An estimate, which counts the elements of a list and takes means for all else. Shared codes stay codes. */
export function copiedBytesOf(vector: Vector): number {
  const base = baseOf(vector);
  if (base.form !== 'list') return vector.length * meanRowBytes(vector);
  return vector.length * 4 + totalLengthOf(vector) * meanRowBytes(base.elements);
}

export const copiedBytesOfAll = (vectors: readonly Vector[]) =>
  vectors.reduce((sum, vector) => sum + copiedBytesOf(vector), 0);
