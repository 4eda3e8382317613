// approx_count_distinct, by HyperLogLog++ (Heule, Nunkesser and Hall, 2013) on Spark's hash. The estimates are Spark's,
// except for middling counts: Spark looks their bias up in measured tables, and here it is computed.

import { scratch } from '../../columnar/allocator.js';
import { nullsOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { NumberLane, WideVector } from '../../columnar/vector.js';
import { limbsOf, numberVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { BIGINT, DOUBLE, INT } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { checkBetween, constantOf } from '../constants.js';
import type { Accumulator, BoundCall } from '../definition.js';
import { type Argument, defineAggregate, defineScalar, TOTAL } from '../definition.js';

import { xxhashOf } from '../system/value-hashes.js';
import { hashesOnVectors } from '../system/vector-hashes.js';

import { Word64 } from '../system/xxhash.js';
import { xxhashLoop } from '../system/xxhash-loop.js';
import { defineFinisher } from './finishing.js';
import { RANKS } from './registers.js';
import { plainMarksOf } from './sketch-marks.js';

const DEFAULT_ERROR = 0.05;
const MIN_INDEX_BITS = 4;
/** With more values than this for each register, the plain estimate has no bias. */
const MAX_BIASED_LOAD = 5;
const MAX_CORRECTED_SIZE = 2 ** 18;
/** Up to this many values for each register, counting the empty registers gives the better estimate. */
const MAX_LINEAR_LOAD = 2.5;
const SMALL_ALPHAS = [0.673, 0.697, 0.709];

/** 2^-rank, by rank. */
const SHARES = Float64Array.from({ length: RANKS + 1 }, (_, rank) => 2 ** -rank);

const indexBitsFor = (error: number) => Math.ceil((2 * Math.log(1.106 / error)) / Math.LN2);

function markOf({ high, low }: Word64, indexBits: number): number {
  const rest = high << indexBits;
  const zeros = rest !== 0 ? Math.clz32(rest) : 32 - indexBits + Math.clz32(low);
  return (high >>> (32 - indexBits)) * RANKS + zeros + 1;
}

/** The mean of 2^-rank over registers that each got `load` values on average. A rank is at most r with e^(-load/2^r). */
function expectedShare(load: number): number {
  let share = 0;
  for (let rank = 0; rank < RANKS; rank++) share += Math.exp(-load * SHARES[rank]) * SHARES[rank + 1];
  return share;
}

/** Inverts `expectedShare` by bisection. */
function loadFor(share: number): number {
  let low = 0;
  let high = 2 * MAX_BIASED_LOAD;
  while (high - low > 1e-9) {
    const middle = (low + high) / 2;
    if (expectedShare(middle) > share) low = middle;
    else high = middle;
  }
  return low;
}

/** `harmonic` is the sum of 2^-rank over all `size` registers, of which `empty` have rank 0. */
function estimate(size: number, empty: number, harmonic: number): number {
  const step = 31 - Math.clz32(size) - MIN_INDEX_BITS;
  const alpha = step < SMALL_ALPHAS.length ? SMALL_ALPHAS[step] : 0.7213 / (1 + 1.079 / size);
  const raw = (alpha * size * size) / harmonic;
  if (empty > 0 && raw <= MAX_LINEAR_LOAD * size) return Math.round(size * Math.log(size / empty));
  const isCorrected = raw < MAX_BIASED_LOAD * size && size <= MAX_CORRECTED_SIZE;
  return Math.round(isCorrected ? size * loadFor(harmonic / size) : raw);
}

const errorOf = (error?: Argument) =>
  error ? checkBetween(constantOf(error, 'The relative error'), 0.0001, 0.39, 'The relative error') : DEFAULT_ERROR;

/** It counts each mark, so that it can take rows back. */
function sketching({ args }: BoundCall): Accumulator {
  const indexBits = indexBitsFor(errorOf(args[1]));
  const size = 2 ** indexBits;
  const markCounts = new Map<number, number>();
  /** By register, for those in use. */
  const ranks = new Map<number, number>();
  let harmonic = size;
  function count(value: Value, change: number): void {
    const mark = markOf(xxhashOf([value], args), indexBits);
    markCounts.set(mark, (markCounts.get(mark) ?? 0) + change);
    const register = Math.floor(mark / RANKS);
    const old = ranks.get(register) ?? 0;
    let rank = Math.max(old, mark % RANKS);
    while (rank > 0 && !markCounts.get(register * RANKS + rank)) rank--;
    harmonic += SHARES[rank] - SHARES[old];
    if (rank > 0) ranks.set(register, rank);
    else ranks.delete(register);
  }
  return {
    add: (value: Value) => count(value, 1),
    remove: (value: Value) => count(value, -1),
    result: () => BigInt(estimate(size, size - ranks.size, harmonic)),
  };
}

export const approxCountDistinct = defineAggregate({
  name: 'approx_count_distinct',
  doc: `Estimates the number of distinct values in little memory. The second argument is the relative standard error, ${DEFAULT_ERROR} by default. The estimate is Spark's, except from about 1,200 to 2,600 values at that default, where it can differ by about 1%.`,
  display: ([value]) => `approx_count_distinct(${value})`,
  params: [ANY, DOUBLE],
  optional: 1,
  ignoresDuplicates: true,
  returns([, error]) {
    errorOf(error);
    return BIGINT;
  },
  nullable: 'never',
  bind: (call) => () => sketching(call),
  decompose([value, error], { call, describe, literal }) {
    const indexBits = indexBitsFor(errorOf(error && describe(error)));
    const size = literal(2 ** indexBits, INT);
    return call(
      '$estimate_distinct',
      call('$registers', call('$sketch_mark', value, literal(indexBits, INT)), size),
      size,
    );
  },
  examples: { "approx_count_distinct(x) FROM VALUES 'a', 'b', NULL, 'a' AS t(x)": '2' },
});

const hashed = new Word64();

function markHashes(start: number, end: number, _: number, limbs: Int32Array, indexBits: number, marks: NumberLane) {
  for (let row = start; row < end; row++)
    marks[row] = markOf(hashed.set(limbs[row * 4 + 1], limbs[row * 4]), indexBits);
  return 0;
}

export const sketchMark = defineScalar({
  name: '$sketch_mark',
  params: [ANY, INT],
  returns: BIGINT,
  ...TOTAL,
  bind:
    ({ args }) =>
    (value: Value, indexBits: number) =>
      BigInt(markOf(xxhashOf([value], args), indexBits)),
  bindVector(call) {
    const hashesOf = hashesOnVectors(xxhashLoop, { ...call, args: [call.args[0]] });
    const indexBits = call.args[1].constant as number;
    return ([values], rowCount, context) => {
      const plain = plainMarksOf(values, call.args[0].type, indexBits);
      if (plain) return numberVector(plain, nullsOf(values));
      if (!hashesOf) return undefined;
      const marks = scratch.allocate(Float64Array, rowCount);
      inSlices(markHashes, rowCount, limbsOf(hashesOf([values], rowCount, context) as WideVector), indexBits, marks);
      return numberVector(marks, nullsOf(values));
    };
  },
});

function estimateEach(
  start: number,
  end: number,
  _: number,
  offsets: Int32Array,
  marks: NumberLane,
  size: number,
  estimates: Float64Array,
): number {
  for (let row = start; row < end; row++) {
    const empty = size - (offsets[row + 1] - offsets[row]);
    let harmonic = empty;
    for (let at = offsets[row]; at < offsets[row + 1]; at++) harmonic += SHARES[marks[at] & (RANKS - 1)];
    estimates[row] = estimate(size, empty, harmonic);
  }
  return 0;
}

export const estimateDistinct = defineFinisher({
  name: '$estimate_distinct',
  returns: BIGINT,
  nullable: 'never',
  neverFails: true,
  bind:
    ({ args }) =>
    ({ offsets, elements, length }) => {
      const estimates = scratch.allocate(Float64Array, length);
      inSlices(estimateEach, length, offsets, approximated(elements).values, args[1].constant as number, estimates);
      return numberVector(estimates);
    },
});
