// Turns key columns of any type into columns of numbers that are equal exactly when the keys are, whatever their lane.

import { heap, scratch } from '../../columnar/allocator.js';
import { flatten, pick } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { codeTexts, createTextSet, hashTexts, type TextSet } from '../../columnar/text-set.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import {
  baseOf,
  type FlatVector,
  indexesOf,
  isDictionary,
  type NumberLane,
  type NumberVector,
  type Rows,
  type TextVector,
  type Vector,
} from '../../columnar/vector.js';
import { type DataType, isFloating, STRING } from '../../core/types.js';
import { groupingKey, type Value } from '../../core/values.js';

// Numbers are their own codes, so those of NULL and of integers beyond 2^53 lie outside the safe range.
const NULL_NUMBER = -(2 ** 62);
const FIRST_WIDE = 2 ** 60;
const WIDE_SPACING = 256;

const NAN_HIGH_WORD = 0x7ff80000;

/** Writes a number per string. */
type TextCoder = (texts: TextVector, rows: Rows | undefined, codes: Int32Array) => void;

function textCodes(vector: Vector, coder: TextCoder): Int32Array {
  const codes = scratch.allocate(Int32Array, vector.length);
  coder(baseOf(vector) as TextVector, indexesOf(vector), codes);
  return codes;
}

function integerCodes({ values, nulls }: NumberVector): NumberLane {
  if (!nulls) return values;
  const codes = scratch.allocate(Float64Array, values.length);
  for (let row = 0; row < codes.length; row++) codes[row] = nulls[row] ? NULL_NUMBER : values[row];
  return codes;
}

/** The two words of each double, with one pattern for all NaNs and one for both zeros. */
function doubleCodes({ values, nulls }: NumberVector): NumberLane[] {
  const [low, high] = [scratch.allocate(Int32Array, values.length), scratch.allocate(Int32Array, values.length)];
  const double = new Float64Array(1);
  const words = new Int32Array(double.buffer);
  for (let row = 0; row < values.length; row++) {
    double[0] = values[row] + 0;
    const isSpecial = nulls?.[row] === 1 || Number.isNaN(values[row]);
    low[row] = isSpecial ? (nulls?.[row] ?? 0) : words[0];
    high[row] = isSpecial ? NAN_HIGH_WORD : words[1];
  }
  return [low, high];
}

function wideCodes(vector: Vector, type: DataType, coder: TextCoder): Float64Array {
  const read = readerOf(vector, type);
  const values = Array.from({ length: vector.length }, (_, row) => read(row));
  const isWide = (value: Value) => !Number.isSafeInteger(Number(value));
  const codes = textCodes(
    vectorOf(
      values.map((value) => (isWide(value) ? String(value) : null)),
      STRING,
    ),
    coder,
  );
  return Float64Array.from(values, (value, row) =>
    value === null ? NULL_NUMBER : isWide(value) ? FIRST_WIDE + (codes[row] + 2 ** 31) * WIDE_SPACING : Number(value),
  );
}

/** Gives the codes of one key column: one array, or two for doubles. They may lie in scratch space. */
function keyCoder(type: DataType, coder: TextCoder): (vector: Vector) => NumberLane[] {
  let dictionary: { base: FlatVector; codes: Int32Array } | undefined;
  return (vector) => {
    switch (baseOf(vector).form) {
      case 'number':
        return isFloating(type)
          ? doubleCodes(flatten(vector) as NumberVector)
          : [integerCodes(flatten(vector) as NumberVector)];
      case 'wide':
        return [wideCodes(vector, type, coder)];
      case 'text':
        if (!isDictionary(vector)) return [textCodes(vector, coder)];
        if (dictionary?.base !== vector.base)
          dictionary = { base: vector.base, codes: textCodes(vector.base, coder).slice() };
        return [pick(dictionary.codes, vector.rows, scratch)];
      default: {
        const read = readerOf(vector, type);
        return [
          textCodes(
            vectorOf(
              Array.from({ length: vector.length }, (_, row) => groupingKey(read(row), type)),
              STRING,
            ),
            coder,
          ),
        ];
      }
    }
  };
}

export const codeCount = (types: readonly DataType[]) => types.length + types.filter(isFloating).length;
export const createTextSets = (types: readonly DataType[]): TextSet[] => types.map(createTextSet);

/** Codes several key columns. With 'add', new strings join `sets`; with 'find', they get a code that no key has. */
export function keysCoder(
  types: readonly DataType[],
  sets: readonly TextSet[],
  mode: 'add' | 'find',
): (keys: readonly Vector[]) => NumberLane[] {
  const coders = types.map((type, i) =>
    keyCoder(type, (texts, rows, codes) =>
      codeTexts(sets[i], texts, rows, codes, mode === 'add' ? Number.POSITIVE_INFINITY : 0),
    ),
  );
  return (keys) => coders.flatMap((code, i) => code(keys[i]));
}

function mixInt32s(start: number, end: number, _: number, codes: Int32Array, hashes: Int32Array) {
  for (let row = start; row < end; row++) hashes[row] = Math.imul(hashes[row] + codes[row], 0x85ebca6b);
  return 0;
}

function mixNumbers(start: number, end: number, _: number, codes: NumberLane, hashes: Int32Array) {
  for (let row = start; row < end; row++)
    hashes[row] = Math.imul(hashes[row] + (codes[row] | 0) + ((codes[row] / 2 ** 32) | 0), 0x85ebca6b);
  return 0;
}

/** A hash per row that any thread computes alike. Its high bits are the best. */
export function hashRows(keys: readonly Vector[], types: readonly DataType[], rowCount: number): Int32Array {
  const hashes = heap.allocate(Int32Array, rowCount);
  for (const codes of keys.flatMap((key, i) => keyCoder(types[i], hashTexts)(key))) {
    if (codes instanceof Int32Array) inSlices(mixInt32s, rowCount, codes, hashes);
    else inSlices(mixNumbers, rowCount, codes, hashes);
  }
  return hashes;
}
