// What is known of a column's values without reading them: for skipping partitions and estimating sizes.
import { isAscii, isUtf8 } from 'node:buffer';
import { compile, js } from '../core/code.js';
import { type DataType, isBigValued, isFloating, isNumberLike } from '../core/types.js';
import { comparatorOf, type Value } from '../core/values.js';
import { withScratch } from './allocator.js';
import { rowOrderOf } from './compare-rows.js';
import { forEachIndex } from './loops.js';
import { inSlices, type SliceLoop } from './slices.js';
import { readerOf } from './values.js';
import {
  baseOf,
  type FlatVector,
  isDictionary,
  type Nulls,
  type NumberLane,
  type Vector,
  type WideVector,
} from './vector.js';
import { approximated } from './words.js';

export type ColumnStatistics = Readonly<{
  /** Bounds in Spark's order, where NaN is the greatest. Absent when unknown; both null when no value is present. */
  bounds?: readonly [min: Value, max: Value];
  /** False only when it is certain that no row is NULL. */
  mayHaveNull: boolean;
  /** An estimate. */
  distinctCount?: number;
  /** Every row has the value of the bounds, as in a partition column. */
  isConstant?: boolean;
}>;

/** Infinite and reversed when no row has a value. NaN spreads to both ends. */
export function numberRange(values: NumberLane, nulls: Nulls): [min: number, max: number] {
  if (values instanceof Int32Array && !nulls && values.length > 0) return int32Range(values);
  const range = Float64Array.of(Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY);
  inSlices(rangeLoopFor(values, nulls), values.length, values, nulls, range);
  return [range[0], range[1]];
}

type RangeLoop = SliceLoop<[values: NumberLane, nulls: Nulls, range: Float64Array]>;

const rangeLoops = new Map<string, RangeLoop>();

/** Each class of array has a loop of its own, since V8 would discard a shared one whenever it met another. */
function rangeLoopFor(values: NumberLane, nulls: Nulls): RangeLoop {
  const variant = `${values.constructor.name} ${!nulls}`;
  if (!rangeLoops.has(variant)) {
    const source = js`function widenAnyRange(start, end, _, values, nulls, range) {
      let min = range[0], max = range[1];
      for (let row = start; row < end; row++) {
        ${nulls ? js`if (nulls[row] !== 0) continue;` : js``}
        min = Math.min(min, values[row]);
        max = Math.max(max, values[row]);
      }
      range[0] = min;
      range[1] = max;
      return 0;
    }`;
    rangeLoops.set(variant, compile(source, variant));
  }
  return rangeLoops.get(variant)!;
}

/** `range` has the least and the greatest value so far. */
const widenRange = compile<SliceLoop<[values: Int32Array, range: Int32Array]>>(
  js`function widenRange(start, end, _, values, range) {
    let min = range[0], max = range[1];
    ${forEachIndex(js`const value = values[i]; if (value < min) min = value; if (value > max) max = value;`)}
    range[0] = min;
    range[1] = max;
    return 0;
  }`,
);

function int32Range(values: Int32Array): [min: number, max: number] {
  const range = Int32Array.of(values[0], values[0]);
  inSlices(widenRange, values.length, values, range);
  return [range[0], range[1]];
}

/** The rows that may have a wide vector's least or greatest value. Rounding keeps the order, and is quicker to compare. */
function extremeRowsOf(vector: WideVector): number[] {
  return withScratch(() => {
    const { values, nulls } = approximated(vector);
    const [min, max] = numberRange(values, nulls);
    const rows: number[] = [];
    for (const extreme of new Set([min, max]))
      for (let row = values.indexOf(extreme); row >= 0; row = values.indexOf(extreme, row + 1)) rows.push(row);
    return rows;
  });
}

function boundsOf(vector: FlatVector, type: DataType): ColumnStatistics['bounds'] {
  if (vector.form === 'number' && type.kind !== 'boolean') {
    const [min, max] = numberRange(vector.values, vector.nulls);
    if (min > max) return [null, null];
    if (isFloating(type) && Number.isNaN(min)) return [Number.NEGATIVE_INFINITY, Number.NaN];
    return isBigValued(type) ? [BigInt(min), BigInt(max)] : [min, max];
  }
  const { nulls, length } = vector;
  const compare = rowOrderOf(vector, vector, type);
  let least = nulls ? nulls.indexOf(0) : 0;
  if (least < 0 || length === 0) return [null, null];
  let greatest = least;
  const candidates = vector.form === 'wide' ? extremeRowsOf(vector) : undefined;
  for (let i = 0; i < (candidates?.length ?? length); i++) {
    const row = candidates?.[i] ?? i;
    if (nulls?.[row]) continue;
    if (compare(row, least) < 0) least = row;
    else if (compare(row, greatest) > 0) greatest = row;
  }
  const read = readerOf(vector, type, 0);
  return [read(least), read(greatest)];
}

const MAX_BOUNDED_TEXTS = 1024;
const MAX_BOUND_BYTES = 64 << 10;

const isContinuationByte = (byte: number) => byte >> 6 === 0b10;

/** Bounds are JavaScript strings, which keep the order of bytes only where those are UTF-8. */
function isBoundedText(vector: FlatVector): boolean {
  if (vector.form !== 'text' || vector.length > MAX_BOUNDED_TEXTS || vector.bytes.length > MAX_BOUND_BYTES)
    return false;
  const { bytes, offsets, length } = vector;
  const used = bytes.subarray(offsets[0], offsets[length]);
  return isAscii(used) || (isUtf8(used) && !offsets.some((start) => isContinuationByte(bytes[start])));
}

export function statisticsOf(vector: Vector, type: DataType): ColumnStatistics {
  const base = baseOf(vector);
  return {
    bounds: isNumberLike(type) || (type.kind === 'string' && isBoundedText(base)) ? boundsOf(base, type) : undefined,
    mayHaveNull: base.nulls !== null,
    distinctCount: isDictionary(vector) ? base.length : undefined,
  };
}

export function mergeStatistics(parts: readonly ColumnStatistics[], type: DataType): ColumnStatistics {
  const known = parts.every((part) => part.bounds)
    ? parts.flatMap((part) => part.bounds!).filter((value) => value !== null)
    : undefined;
  known?.sort(comparatorOf(type));
  const distinctCounts = parts.flatMap((part) => part.distinctCount ?? []);
  return {
    bounds: known && [known[0] ?? null, known.at(-1) ?? null],
    mayHaveNull: parts.some((part) => part.mayHaveNull),
    distinctCount:
      distinctCounts.length * 2 > parts.length ? distinctCounts.reduce((a, b) => Math.max(a, b)) : undefined,
  };
}
