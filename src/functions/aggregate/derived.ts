// Variants of SUM and AVG, and the product.

import { scratch } from '../../columnar/allocator.js';
import { flatten } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { limbsOf, numberVector, wideVector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { BIGINT, BOOLEAN, DOUBLE, decimalType, isBigValued, isFloating } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { ANSI_INTERVAL, ANY, NUMERIC } from '../coercion.js';
import type { Builder } from '../definition.js';
import { type AggregateFunction, type AggregateOverload, defineAggregate, defineScalar, TOTAL } from '../definition.js';
import { orNull } from '../operators/try.js';
import { resultType } from '../overloads.js';
import { avg, meanOfTotal, sum, sumOfTotal } from './basic.js';

const HALF = decimalType(20, 0);
/** A decimal with more digits may need more than 64 bits. */
const MAX_LONG_DIGITS = 18;

/** Writes the two halves of each wide integer as wide integers, so that `high * 2^64 + low` is its value. */
function splitLimbs(start: number, end: number, _: number, limbs: Int32Array, low: Int32Array, high: Int32Array) {
  for (let at = start * 4; at < end * 4; at += 4) {
    const sign = limbs[at + 1] >> 31;
    low[at] = limbs[at];
    low[at + 1] = limbs[at + 1];
    low[at + 2] = low[at + 3] = sign;
    // The low half is signed, so a negative one has borrowed from the high half.
    high[at] = limbs[at + 2] - sign;
    high[at + 1] = limbs[at + 3] + (sign !== 0 && high[at] === 0 ? 1 : 0);
    high[at + 2] = high[at + 3] = high[at + 1] >> 31;
  }
  return 0;
}

/** One half of the integer that stands for a value. No count of rows makes a sum of halves overflow. */
export const half = defineScalar({
  name: '$half',
  params: [ANY, BOOLEAN],
  returns: HALF,
  ...TOTAL,
  scalar(value: number | bigint, isHigh: boolean) {
    const low = BigInt.asIntN(64, BigInt(value));
    return isHigh ? (BigInt(value) - low) >> 64n : low;
  },
  bindVector:
    ({ args }) =>
    ([values], rowCount) => {
      const flat = flatten(values);
      const isHigh = args[1].constant;
      if (flat.form !== 'wide')
        return isHigh ? numberVector(scratch.allocate(Int32Array, rowCount).fill(0), flat.nulls) : flat;
      const low = wideVector(scratch.allocate(BigInt64Array, rowCount * 2), flat.nulls);
      const high = wideVector(scratch.allocate(BigInt64Array, rowCount * 2), flat.nulls);
      inSlices(splitLimbs, rowCount, limbsOf(flat), limbsOf(low), limbsOf(high));
      return isHigh ? high : low;
    },
});

/** Takes the sums of the low and high halves, the count, and zeros that carry the types of the values and the result. */
const fromHalves = (
  name: string,
  finishFor: (from: DataType, to: DataType) => (total: bigint, rows: bigint) => Value,
) =>
  defineScalar({
    name,
    params: [ANY, ANY, BIGINT, ANY, ANY],
    returns: (args) => args[4].type,
    neverFails: true,
    bind({ args, type }) {
      const finish = orNull(finishFor(args[3].type, type));
      return (low: bigint, high: bigint, rows: bigint) => finish((high << 64n) + low, rows);
    },
  });

export const totalsOrNull = [fromHalves('$try_sum', (_, to) => sumOfTotal(to)), fromHalves('$try_avg', meanOfTotal)];

const zeroOf = (type: DataType) => (isBigValued(type) ? 0n : 0);

function attemptOf<E>(name: string, value: E, { call, literal, describe }: Builder<E>, type: DataType): E {
  // A total of doubles cannot overflow, and `avg` adds up large integers as doubles.
  if (isFloating(type)) return call(name, value);
  const from = describe(value).type;
  const sumOfHalves = (isHigh: boolean) => call('sum', call('$half', value, literal(isHigh, BOOLEAN)));
  const hasHighHalf = from.kind === 'decimal' && from.precision > MAX_LONG_DIGITS;
  return call(
    `$try_${name}`,
    sumOfHalves(false),
    hasHighHalf ? sumOfHalves(true) : literal(0n, HALF),
    name === 'avg' ? call('count', value) : literal(1n, BIGINT),
    literal(zeroOf(from), from),
    literal(zeroOf(type), type),
  );
}

const attempt = ({ name, overloads }: AggregateFunction, examples: Record<string, string>) =>
  defineAggregate({
    name: `try_${name}`,
    doc: `Like \`${name}\`, but NULL on overflow.`,
    overloads: overloads.map(
      ({ params, returns, bind }): AggregateOverload => ({
        decompose: ([value], build, type) => attemptOf(name, value, build, type),
        params,
        returns,
        bind(call) {
          const create = bind(call);
          return () => {
            const { add, result } = create();
            return { add, result: orNull(result) };
          };
        },
      }),
    ),
    examples,
  });

export const tryAggregates = [
  attempt(sum, { 'try_sum(x) FROM VALUES 9223372036854775807, 1 AS t(x)': 'NULL' }),
  attempt(avg, { 'try_avg(x) FROM VALUES 1, 4 AS t(x)': '2.5' }),
];

/** The mean of the argument at `position`, over the rows in which the other is not NULL either. */
const pairedMean = (mean: AggregateOverload, position: number): AggregateOverload => ({
  params: position === 0 ? [mean.params[0], NUMERIC] : [NUMERIC, mean.params[0]],
  returns: (args) => resultType(mean, [args[position]]),
  decompose(args, { call, literal, describe }) {
    const value = args[position];
    return call('avg', call('case', call('isnotnull', args[1 - position]), value, literal(null, describe(value).type)));
  },
  bind(call) {
    const create = mean.bind({ ...call, args: [call.args[position]] });
    return () => {
      const { add, result } = create();
      return { add: (...pair: Value[]) => add(pair[position] as never), result };
    };
  },
});

export const pairedMeans = ['y', 'x'].map((variable, position) =>
  defineAggregate({
    name: `regr_avg${variable}`,
    doc: `The mean of \`${variable}\` over the rows in which neither \`y\` nor \`x\` is NULL.`,
    overloads: avg.overloads
      .filter(({ params }) => params[0] !== ANSI_INTERVAL)
      .map((mean) => pairedMean(mean, position)),
    examples: { [`regr_avg${variable}(y, x) FROM VALUES (1, 1), (4, 4), (NULL, 9), (9, NULL) AS t(y, x)`]: '2.5' },
  }),
);

/** As in Spark, only DataFrames have it. */
export const product = defineAggregate({
  name: '$product',
  display: ([value]) => `product(${value})`,
  params: [DOUBLE],
  returns: DOUBLE,
  bind: () => () => {
    let total: number | null = null;
    return {
      add(value: number) {
        total = (total ?? 1) * value;
      },
      result: () => total,
    };
  },
});
