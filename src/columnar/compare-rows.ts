// Spark's order on the values of two vectors of one type, in any of their forms, without making single values of them.

import type { DataType } from '../core/types.js';
import { isFloating } from '../core/types.js';
import { compareDoubles } from '../core/values.js';
import { equalWords } from './bytes.js';
import { bit } from './loops.js';
import { viewOf } from './select.js';
import type { FlatVector, ListVector, NumberVector, StructVector, TextVector, Vector, WideVector } from './vector.js';
import { baseOf, indexesOf, limbsOf, storedChildTypes } from './vector.js';

/** Compares a row of one vector with a row of another. */
export type RowOrder = (row: number, otherRow: number) => number;

/** Orders two ranges of bytes, four at a time. */
export function compareTexts(a: DataView, aStart: number, aEnd: number, b: DataView, bStart: number, bEnd: number) {
  const length = Math.min(aEnd - aStart, bEnd - bStart);
  let i = 0;
  for (; i + 4 <= length; i += 4) {
    const left = a.getUint32(aStart + i);
    const right = b.getUint32(bStart + i);
    if (left !== right) return left < right ? -1 : 1;
  }
  for (; i < length; i++) {
    const difference = a.getUint8(aStart + i) - b.getUint8(bStart + i);
    if (difference !== 0) return difference;
  }
  return aEnd - aStart - (bEnd - bStart);
}

/** Most texts that differ do so in length or in their first bytes. */
export function equalTexts(
  a: DataView,
  aStart: number,
  aEnd: number,
  b: DataView,
  bStart: number,
  bEnd: number,
): boolean {
  const length = aEnd - aStart;
  if (length !== bEnd - bStart || (length >= 4 && a.getInt32(aStart, true) !== b.getInt32(bStart, true))) return false;
  return equalWords(a, aStart, aEnd, b, (bStart - aStart) | 0);
}

/** The places are those of the lowest limbs. It takes no branch, since ids compare at random. */
export function compareLimbs(a: Int32Array, aAt: number, b: Int32Array, bAt: number): number {
  // Each limb counts for more than all lower ones together.
  const sum =
    unsignedOrder(a[aAt], b[bAt]) +
    unsignedOrder(a[aAt + 1], b[bAt + 1]) * 2 +
    unsignedOrder(a[aAt + 2], b[bAt + 2]) * 4 +
    signedOrder(a[aAt + 3], b[bAt + 3]) * 8;
  return signedOrder(sum, 0);
}

const signedOrder = (a: number, b: number) => bit(a > b) - bit(a < b);
const unsignedOrder = (a: number, b: number) => bit(a >>> 0 > b >>> 0) - bit(a >>> 0 < b >>> 0);

function textOrder(a: TextVector, b: TextVector): RowOrder {
  const left = viewOf(a.bytes);
  const right = viewOf(b.bytes);
  const leftOffsets = a.offsets;
  const rightOffsets = b.offsets;
  return (i, j) => compareTexts(left, leftOffsets[i], leftOffsets[i + 1], right, rightOffsets[j], rightOffsets[j + 1]);
}

function listOrder(a: ListVector, b: ListVector, elementType: DataType): RowOrder {
  const compare = rowOrderOf(a.elements, b.elements, elementType);
  const left = a.offsets;
  const right = b.offsets;
  return (i, j) => {
    for (let from = left[i], other = right[j]; from < left[i + 1] && other < right[j + 1]; from++, other++) {
      const order = compare(from, other);
      if (order !== 0) return order;
    }
    return left[i + 1] - left[i] - (right[j + 1] - right[j]);
  };
}

function structOrder(a: StructVector, b: StructVector, types: readonly DataType[]): RowOrder {
  const orders = types.map((type, i) => rowOrderOf(a.fields[i], b.fields[i], type));
  return (i, j) => {
    for (let field = 0; field < orders.length; field++) {
      const order = orders[field](i, j);
      if (order !== 0) return order;
    }
    return 0;
  };
}

/** Gives the four limbs of a row: where they lie in `limbs`, which for a narrow vector hold one row at a time. */
function limbReader(vector: NumberVector | WideVector): { limbs: Int32Array; placeOf(row: number): number } {
  if (vector.form === 'wide') return { limbs: limbsOf(vector), placeOf: (row) => row * 4 };
  const limbs = new Int32Array(4);
  const { values } = vector;
  const placeOf = (row: number) => {
    limbs[0] = values[row];
    limbs[1] = Math.floor(values[row] / 2 ** 32);
    limbs[2] = limbs[3] = limbs[1] >> 31;
    return 0;
  };
  return { limbs, placeOf };
}

function presentOrder(a: FlatVector, b: FlatVector, type: DataType): RowOrder {
  if (a.form === 'text') return textOrder(a, b as TextVector);
  if (a.form === 'list') return listOrder(a, b as ListVector, storedChildTypes(type)[0]);
  if (a.form === 'struct') return structOrder(a, b as StructVector, storedChildTypes(type));
  if (a.form === 'number' && b.form === 'number') {
    const left = a.values;
    const right = b.values;
    return isFloating(type) ? (i, j) => compareDoubles(left[i], right[j]) : (i, j) => signedOrder(left[i], right[j]);
  }
  const left = limbReader(a);
  const right = limbReader(b as NumberVector | WideVector);
  return (i, j) => compareLimbs(left.limbs, left.placeOf(i), right.limbs, right.placeOf(j));
}

/** NULL comes before every value, and equals NULL. */
export function rowOrderOf(a: Vector, b: Vector, type: DataType): RowOrder {
  const compare = presentOrder(baseOf(a), baseOf(b), type);
  const leftRows = indexesOf(a);
  const rightRows = indexesOf(b);
  const leftNulls = baseOf(a).nulls;
  const rightNulls = baseOf(b).nulls;
  if (!leftRows && !rightRows && !leftNulls && !rightNulls) return compare;
  const hasOneBase = baseOf(a) === baseOf(b);
  return (row, otherRow) => {
    const i = leftRows ? leftRows[row] : row;
    const j = rightRows ? rightRows[otherRow] : otherRow;
    if (hasOneBase && i === j) return 0;
    const isLeftNull = leftNulls ? leftNulls[i] : 0;
    const isRightNull = rightNulls ? rightNulls[j] : 0;
    return (isLeftNull | isRightNull) === 0 ? compare(i, j) : isRightNull - isLeftNull;
  };
}
