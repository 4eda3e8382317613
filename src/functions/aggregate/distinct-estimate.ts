// approx_count_distinct, by HyperLogLog++ (Heule, Nunkesser and Hall, 2013) on Spark's hash. The estimates are Spark's,
// except for middling counts: Spark looks their bias up in measured tables, and here it is computed.

import { js } from '../../core/code.js';
import { BIGINT, BINARY, DOUBLE, INT } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { checkBetween, constantOf } from '../constants.js';
import { type Argument, defineAggregate, defineScalar, TOTAL } from '../definition.js';
import { emitXxhash, xxhashOf } from '../system/value-hashes.js';
import type { Word64 } from '../system/xxhash.js';

const DEFAULT_ERROR = 0.05;
const MIN_INDEX_BITS = 4;
/** With more values than this for each register, the plain estimate has no bias. */
const MAX_BIASED_LOAD = 5;
const MAX_CORRECTED_SIZE = 2 ** 18;
/** Up to this many values for each register, counting the empty registers gives the better estimate. */
const MAX_LINEAR_LOAD = 2.5;
const SMALL_ALPHAS = [0.673, 0.697, 0.709];

/** A row's mark is the number of its register times this, plus its rank there. */
const RANKS = 64;

const indexBitsFor = (error: number) => Math.ceil((2 * Math.log(1.106 / error)) / Math.LN2);

function markOf({ high, low }: Word64, indexBits: number): number {
  const rest = high << indexBits;
  const zeros = rest !== 0 ? Math.clz32(rest) : 32 - indexBits + Math.clz32(low);
  return (high >>> (32 - indexBits)) * RANKS + zeros + 1;
}

/** The mean of 2^-rank over registers that each got `load` values on average. A rank is at most r with e^(-load/2^r). */
function expectedShare(load: number): number {
  let share = 0;
  for (let rank = 0; rank < RANKS; rank++) share += Math.exp(-load / 2 ** rank) / 2 ** (rank + 1);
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

function estimate(registers: Uint8Array | null): bigint {
  if (!registers) return 0n;
  const size = registers.length;
  const step = Math.log2(size) - MIN_INDEX_BITS;
  let empty = 0;
  let harmonic = 0;
  for (const rank of registers) {
    if (rank === 0) empty++;
    harmonic += 2 ** -rank;
  }

  const raw = ((SMALL_ALPHAS[step] ?? 0.7213 / (1 + 1.079 / size)) * size * size) / harmonic;
  if (empty > 0 && raw <= MAX_LINEAR_LOAD * size) return BigInt(Math.round(size * Math.log(size / empty)));
  const isCorrected = raw < MAX_BIASED_LOAD * size && size <= MAX_CORRECTED_SIZE;
  return BigInt(Math.round(isCorrected ? size * loadFor(harmonic / size) : raw));
}

function sketch() {
  let registers: Uint8Array | undefined;
  return {
    add(mark: number, indexBits: number) {
      registers ??= new Uint8Array(2 ** indexBits);
      const index = Math.floor(mark / RANKS);
      registers[index] = Math.max(registers[index], mark - index * RANKS);
    },
    result: () => registers?.slice() ?? null,
  };
}

const errorOf = (error?: Argument) =>
  error ? checkBetween(constantOf(error, 'The relative error'), 0.0001, 0.39, 'The relative error') : DEFAULT_ERROR;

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
  bind:
    ({ args }) =>
    () => {
      const { add, result } = sketch();
      const indexBits = indexBitsFor(errorOf(args[1]));
      return {
        add: (value: Value) => add(markOf(xxhashOf([value], args), indexBits), indexBits),
        result: () => estimate(result()),
      };
    },
  decompose([value, error], { call, describe, literal }) {
    const indexBits = literal(indexBitsFor(errorOf(error && describe(error))), INT);
    return call('$estimate_distinct', call('$sketch_distinct', call('$sketch_mark', value, indexBits), indexBits));
  },
  examples: { "approx_count_distinct(x) FROM VALUES 'a', 'b', NULL, 'a' AS t(x)": '2' },
});

export const sketchMark = defineScalar({
  name: '$sketch_mark',
  params: [ANY, INT],
  returns: DOUBLE,
  ...TOTAL,
  bind:
    ({ args }) =>
    (value: Value, indexBits: number) =>
      markOf(xxhashOf([value], args), indexBits),
  emit([value, indexBits], emitter, { args }) {
    const hash = emitXxhash(value, args[0].type, emitter);
    return hash && js`${emitter.constant(markOf)}(${hash}, ${indexBits.value})`;
  },
});

export const sketchDistinct = defineAggregate({
  name: '$sketch_distinct',
  rollup: '$merge_sketches',
  ignoresDuplicates: true,
  params: [DOUBLE, INT],
  returns: BINARY,
  bind: () => sketch,
});

export const mergeSketches = defineAggregate({
  name: '$merge_sketches',
  rollup: '$merge_sketches',
  params: [BINARY],
  returns: BINARY,
  bind: () => () => {
    let registers: Uint8Array | undefined;
    return {
      add(other: Uint8Array) {
        registers ??= new Uint8Array(other.length);
        for (let i = 0; i < other.length; i++) registers[i] = Math.max(registers[i], other[i]);
      },
      result: () => registers?.slice() ?? null,
    };
  },
});

export const estimateDistinct = defineScalar({
  name: '$estimate_distinct',
  params: [BINARY],
  returns: BIGINT,
  nullable: 'never',
  neverFails: true,
  seesNulls: true,
  scalar: estimate,
});
