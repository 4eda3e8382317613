// The commonest filters, on 32-bit lanes: a range, and membership in a bitmap.

import { scratch } from '../../columnar/allocator.js';
import { bit, forEachIndex } from '../../columnar/loops.js';
import { gather, pick } from '../../columnar/select.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import {
  baseOf,
  indexesOf,
  layoutOf,
  limbsOf,
  type Nulls,
  type NumberLane,
  type NumberVector,
  type Rows,
  type Vector,
} from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { compile, js } from '../../core/code.js';

/** Values from `min` to `max` pass, if their bit is set where there are `bits`. */
export type IntegerTest = Readonly<{ min: number; max: number; bits?: Int32Array; isFolded?: boolean }>;

type Loop = SliceLoop<
  [
    rows: Rows | undefined,
    values: NumberLane,
    nulls: Nulls,
    min: number,
    span: number,
    bits: Int32Array | undefined,
    candidates: Int32Array | undefined,
    selected: Int32Array,
  ]
>;
type Shape = Readonly<{
  isIndexed: boolean;
  hasNulls: boolean;
  isInt32: boolean;
  hasBits: boolean;
  isFolded: boolean;
  refines: boolean;
  isSparse: boolean;
}>;

const INT_MIN = -(2 ** 31);
const INT_MAX = 2 ** 31 - 1;

function loopSource({ isIndexed, hasNulls, isInt32, hasBits, isFolded, refines, isSparse }: Shape) {
  const inRange = isInt32 ? js`(offset >>> 0) <= last` : js`offset >= 0 && offset <= last`;
  const guard = hasNulls ? js`nulls[at] === 0 && ${inRange}` : inRange;
  const bit = js`((bits[${isFolded ? js`(offset >>> 5) & (bits.length - 1)` : js`offset >>> 5`}] >> offset) & 1)`;
  const keep = js`selected[size] = row; size = (size + 1) | 0;`;
  // Where few rows pass, a branch is well predicted. Elsewhere adding the outcome is faster.
  const outcome = isSparse
    ? js`if (${guard}${hasBits ? js` && ${bit} !== 0` : js``}) { ${keep} }`
    : js`selected[size] = row; ${hasBits ? js`if (${guard}) size = (size + ${bit}) | 0;` : js`size = (size + ((${guard}) | 0)) | 0;`}`;
  return js`function selectIntegers(start, end, carried, rows, values, nulls, min, span, bits, candidates, selected) {
    const first = ${isInt32 ? js`min | 0` : js`min`}, last = ${isInt32 ? js`span >>> 0` : js`span`};
    let size = carried | 0;
    ${forEachIndex(js`const row = ${refines ? js`candidates[i]` : js`i`}, at = ${isIndexed ? js`rows[row]` : js`row`};
      const offset = ${isInt32 ? js`(values[at] - first) | 0` : js`values[at] - first`}; ${outcome}`)}
    return size;
  }`;
}

const loops = new Map<string, Loop>();

/** Takes a vector in a number lane. The result lies in scratch space. */
export function selectIntegers(
  vector: Vector,
  test: IntegerTest,
  candidates: Int32Array | undefined,
  isSparse: boolean,
): Int32Array {
  const base = baseOf(vector) as NumberVector;
  const { bits, isFolded = false } = test;
  const isInt32 = !(base.values instanceof Float64Array) && (!bits || (test.min >= INT_MIN && test.max <= INT_MAX));
  const min = isInt32 ? Math.max(test.min, INT_MIN) : test.min;
  const max = isInt32 ? Math.min(test.max, INT_MAX) : test.max;
  const count = min > max ? 0 : (candidates?.length ?? vector.length);
  const variant = `${layoutOf(vector)} ${isInt32} ${!bits} ${isFolded} ${!candidates} ${isSparse}`;
  if (!loops.has(variant)) {
    const shape = {
      isIndexed: vector.form === 'indexed',
      hasNulls: base.nulls !== null,
      isInt32,
      hasBits: bits !== undefined,
      isFolded,
      refines: candidates !== undefined,
      isSparse,
    };
    loops.set(variant, compile(loopSource(shape), variant));
  }
  const selected = scratch.allocate(Int32Array, count);
  const loop = loops.get(variant)!;
  const rows = indexesOf(vector);
  return selected.subarray(
    0,
    inSlices(loop, count, rows, base.values, base.nulls, min, max - min, bits, candidates, selected),
  );
}

function listByLowWord(
  start: number,
  end: number,
  listed: number,
  limbs: Int32Array,
  first: number,
  span: number,
  rows: Int32Array,
): number {
  let count = listed;
  for (let row = start; row < end; row++) {
    const offset = (limbs[row * 4] - first) | 0;
    rows[count] = row;
    count += bit(offset >= 0) & bit(offset <= span);
  }
  return count;
}

/** The rows whose lowest 32 bits allow them to lie in the range, if that rules out most. */
function mayLieInRange(vector: Vector, { min, max }: IntegerTest): Int32Array | undefined {
  if (vector.form !== 'wide' || max - min > INT_MAX) return undefined;
  const rows = scratch.allocate(Int32Array, vector.length);
  const count = inSlices(listByLowWord, vector.length, limbsOf(vector), min | 0, (max - min) | 0, rows);
  return count * 2 < vector.length ? rows.subarray(0, count) : undefined;
}

/** Takes a test whose bounds are safe integers. A wide value may then be rounded, since it stays outside of them. */
export function selectInAnyLane(
  vector: Vector,
  test: IntegerTest,
  candidates: Int32Array | undefined,
  isSparse: boolean,
): Int32Array {
  if (baseOf(vector).form !== 'wide') return selectIntegers(vector, test, candidates, isSparse);
  const rows = candidates ?? mayLieInRange(vector, test);
  if (!rows) return selectIntegers(approximated(vector), test, undefined, isSparse);
  const [values] = gather([vector], rows);
  return pick(rows, selectIntegers(approximated(values), test, undefined, isSparse), scratch);
}
