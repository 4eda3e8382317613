// approx_count_distinct, by HyperLogLog++ (Heule, Nunkesser and Hall, 2013) on Spark's hash. The estimates are Spark's,
// except for middling counts, which Spark corrects from tables and we with Ertl's estimator (2017).
import { BIGINT, BINARY, DOUBLE } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { type Accumulator, type BoundCall, defineAggregate, defineScalar } from '../definition.js';
import { valueHashes } from '../system/hashes.js';
import { checkBetween, constantOf } from './arguments.js';

const DEFAULT_ERROR = 0.05;
const MIN_INDEX_BITS = 4;
/** By the number of index bits: the greatest count for which counting empty registers is the better estimate. */
const LINEAR_LIMITS = [10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 11_500, 20_000, 50_000, 120_000, 350_000];
const SMALL_ALPHAS = [0.673, 0.697, 0.709];

const [xxhash64] = valueHashes.find(({ name }) => name === 'xxhash64')!.overloads;

function ertlSigma(emptyShare: number): number {
  let sum = emptyShare;
  for (let power = emptyShare ** 2, weight = 1; power > 0; power *= power, weight *= 2) sum += power * weight;
  return sum;
}

function estimate(registers: Uint8Array | null): bigint {
  if (!registers) return 0n;
  const size = registers.length;
  const step = Math.log2(size) - MIN_INDEX_BITS;
  let [empty, harmonic] = [0, 0];
  for (const rank of registers) {
    if (rank === 0) empty++;
    harmonic += 2 ** -rank;
  }
  const linear = size * Math.log(size / empty);
  if (linear <= (LINEAR_LIMITS[step] ?? 2.5 * size)) return BigInt(Math.round(linear));
  const scale = (SMALL_ALPHAS[step] ?? 0.7213 / (1 + 1.079 / size)) * size * size;
  const raw = scale / harmonic;
  return BigInt(Math.round(raw >= 5 * size ? raw : scale / (harmonic - empty + size * ertlSigma(empty / size))));
}

const sketching = (finish: (registers: Uint8Array | null) => Value) => (call: BoundCall) => {
  const hashOf = xxhash64.bind!(call) as (value: Value) => bigint;
  return (): Accumulator => {
    let registers: Uint8Array | null = null;
    let indexBits = 0;
    return {
      add(value: Value, error = DEFAULT_ERROR) {
        indexBits ||= Math.ceil((2 * Math.log(1.106 / error)) / Math.LN2);
        registers ??= new Uint8Array(2 ** indexBits);
        const hash = hashOf(value);
        const high = Number(BigInt.asIntN(32, hash >> 32n));
        const rest = high << indexBits;
        const zeros = rest !== 0 ? Math.clz32(rest) : 32 - indexBits + Math.clz32(Number(BigInt.asUintN(32, hash)));
        const index = high >>> (32 - indexBits);
        registers[index] = Math.max(registers[index], zeros + 1);
      },
      result: () => finish(registers),
    };
  };
};

const SKETCHED = { params: [ANY, DOUBLE], optional: 1, ignoresDuplicates: true } as const;

export const approxCountDistinct = defineAggregate({
  name: 'approx_count_distinct',
  doc: `Estimates the number of distinct values in little memory. The second argument is the relative standard error, ${DEFAULT_ERROR} by default.`,
  display: ([value]) => `approx_count_distinct(${value})`,
  ...SKETCHED,
  returns([, error]) {
    if (error) checkBetween(constantOf(error, 'The relative error'), 0.0001, 0.39, 'The relative error');
    return BIGINT;
  },
  nullable: 'never',
  bind: sketching(estimate),
  decompose: (args, { apply, call }) => call('$estimate_distinct', apply('$sketch_distinct', args)),
  examples: { "approx_count_distinct(x) FROM VALUES 'a', 'b', NULL, 'a' AS t(x)": '2' },
});

export const sketchDistinct = defineAggregate({
  name: '$sketch_distinct',
  rollup: '$merge_sketches',
  ...SKETCHED,
  returns: BINARY,
  bind: sketching((registers) => registers?.slice() ?? null),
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
