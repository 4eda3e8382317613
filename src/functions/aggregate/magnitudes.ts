// What percentiles and histograms share. They rank values of several types as doubles, and turn results back.

import { tabulate } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { vectorOf } from '../../columnar/values.js';
import type { FlatVector, Nulls, Vector } from '../../columnar/vector.js';
import { listVector, numberVector } from '../../columnar/vector.js';
import { decimalToDouble, fitDecimal, parseDecimal } from '../../core/decimal.js';
import type { DataType } from '../../core/types.js';
import { arrayType, DOUBLE, isBigValued, isDatetime, isFloating } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANSI_INTERVAL, NUMERIC, typeClass } from '../coercion.js';
import { checkBetween, constantOf } from '../constants.js';
import type { Argument, Builder } from '../definition.js';
import { saturated } from '../ranges.js';

export const MEASURE = [NUMERIC, ANSI_INTERVAL];
export const FRACTIONS = [DOUBLE, arrayType(DOUBLE, false)];
/** The types that can be ranked as numbers. */
export const MAGNITUDE = [...MEASURE, typeClass('DATE or TIMESTAMP', isDatetime)];

/** The value in a type whose vectors hold the number itself, as those of a decimal do not. */
export const asMagnitude = <E>(value: E, { cast, describe }: Builder<E>) =>
  describe(value).type.kind === 'decimal' ? cast(value, DOUBLE) : value;

export const toDouble = (type: DataType): ((value: number | bigint) => number) =>
  type.kind === 'decimal' ? (value) => decimalToDouble(value as bigint, type.scale) : Number;

export function fromDouble(value: number, type: DataType): Value {
  if (type.kind === 'decimal') return fitDecimal(parseDecimal(String(value))!, type) ?? null;
  if (isFloating(type)) return type.kind === 'float' ? Math.fround(value) : value;
  return isBigValued(type) ? saturated(value) : value | 0;
}

/** `fromDouble` for a vector. It may change `values`. */
export function fromDoubles(values: Float64Array, nulls: Nulls, type: DataType): FlatVector {
  if (type.kind === 'double') return numberVector(values, nulls);
  if (type.kind === 'float') return numberVector(Float64Array.from(Float32Array.from(values)), nulls);
  if (!isBigValued(type)) return numberVector(new Int32Array(values), nulls);
  if (type.kind !== 'decimal' && values.every((value) => Math.abs(value) <= Number.MAX_SAFE_INTEGER))
    return numberVector(values.map(Math.trunc), nulls);
  return vectorOf(
    Array.from(values, (value, row) => (nulls?.[row] ? null : fromDouble(value, type))),
    type,
  );
}

export const fractionsIn = (fractions: Argument) =>
  [constantOf<number | readonly number[]>(fractions, 'The percentage')].flat();

/** One fraction gives a value, and an array of them an array. */
export function typePerFraction(fractions: Argument | undefined, type: DataType): DataType {
  if (!fractions) return type;
  for (const fraction of fractionsIn(fractions)) checkBetween(fraction ?? Number.NaN, 0, 1, 'The percentage');
  return fractions.type.kind === 'array' ? arrayType(type, false) : type;
}

/** The result for a group, from a number for each fraction. */
export function valuePerFraction(results: readonly number[], type: DataType): Value {
  if (type.kind !== 'array') return fromDouble(results[0], type);
  return results.length > 0 ? results.map((result) => fromDouble(result, type.element)) : null;
}

/** `valuePerFraction` for many groups, whose numbers follow one another. */
export function perFraction(results: Float64Array, nulls: Uint8Array, type: DataType): Vector {
  if (results.length === 0) nulls.fill(1);
  const someNulls = unlessEmpty(nulls);
  if (type.kind !== 'array') return fromDoubles(results, someNulls, type);
  const size = results.length / Math.max(1, nulls.length);
  const offsets = tabulate(Int32Array, nulls.length + 1, (row) => row * size);
  return listVector(offsets, fromDoubles(results, null, type.element), someNulls);
}

export const emptyLists = (offsets: Int32Array) =>
  tabulate(Uint8Array, offsets.length - 1, (row) => bit(offsets[row] === offsets[row + 1]));
