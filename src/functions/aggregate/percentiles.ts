// Percentiles, exact and approximate.

import { grown } from '../../columnar/allocator.js';
import { decimalToDouble, fitDecimal, parseDecimal } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import {
  arrayType,
  BOOLEAN,
  type DataType,
  DOUBLE,
  isAnsiInterval,
  isBigValued,
  isDatetime,
  isFloating,
  isNumeric,
} from '../../core/types.js';
import { compareDoubles, type Value } from '../../core/values.js';
import { ANSI_INTERVAL, INTEGRAL, NUMERIC, typeClass } from '../coercion.js';
import { checkBetween, constantOf, positiveConstant } from '../constants.js';
import { widestInterval } from '../datetime/interval-operators.js';
import { type Accumulator, type Argument, type BoundCall, defineAggregate, withDefaults } from '../definition.js';
import { wrongArgumentCount } from '../overloads.js';
import { saturated } from '../ranges.js';
import { orderStatistics } from './order-statistics.js';
import { QuantileSummary } from './quantile-summary.js';
import { soleKey } from './within-group.js';

type Fractions = number | readonly number[];

const MEASURE = [NUMERIC, ANSI_INTERVAL];
const FRACTIONS = [DOUBLE, arrayType(DOUBLE, false)];
/** The types that can be ranked as numbers. */
export const MAGNITUDE = [...MEASURE, typeClass('DATE or TIMESTAMP', isDatetime)];

export const toDouble = (type: DataType): ((value: number | bigint) => number) =>
  type.kind === 'decimal' ? (value) => decimalToDouble(value as bigint, type.scale) : Number;

export function fromDouble(value: number, type: DataType): Value {
  if (type.kind === 'decimal') return fitDecimal(parseDecimal(String(value))!, type) ?? null;
  if (isFloating(type)) return type.kind === 'float' ? Math.fround(value) : value;
  return isBigValued(type) ? saturated(value) : value | 0;
}

function perFraction(fractions: Fractions, type: DataType, valueAt: (fraction: number) => number): Value {
  if (type.kind !== 'array') return fromDouble(valueAt(fractions as number), type);
  const values = (fractions as number[]).map((fraction) => fromDouble(valueAt(fraction), type.element));
  return values.length > 0 ? values : null;
}

function typePerFraction(fractions: Argument | undefined, type: DataType): DataType {
  if (!fractions) return type;
  for (const fraction of [constantOf<Fractions>(fractions, 'The percentage')].flat())
    checkBetween(fraction ?? Number.NaN, 0, 1, 'The percentage');
  return fractions.type.kind === 'array' ? arrayType(type, false) : type;
}

const exactType = ([{ type }, fractions]: readonly Argument[]) =>
  typePerFraction(fractions, isAnsiInterval(type) ? widestInterval(type) : DOUBLE);

/** Numbers are ranked as doubles in any case, and a cast converts them far faster than the accumulator would. */
const asDoubles = (args: readonly Argument[]) =>
  args.map(({ type }, i) => (i === 0 && isNumeric(type) ? DOUBLE : type));

/** Values in ascending order. */
type Ranking = Readonly<{ count: number; at(rank: number): number }>;
type Method = (ranking: Ranking, fraction: number) => number;

const interpolated: Method = ({ count, at }, fraction) => {
  const position = (count - 1) * fraction;
  const lower = Math.floor(position);
  const higher = Math.ceil(position);
  return at(lower) === at(higher) ? at(lower) : (higher - position) * at(lower) + (position - lower) * at(higher);
};

const discrete: Method = ({ count, at }, fraction) => at(Math.max(Math.ceil(count * fraction) - 1, 0));

/** V8 keeps a typed array of up to 64 bytes on its own heap, where making one is cheap. */
const INITIAL_CAPACITY = 8;

const ranked =
  (method: Method) =>
  ({ type }: BoundCall) =>
  (): Accumulator => {
    let values = new Float64Array(INITIAL_CAPACITY);
    let count = 0;
    let fractions: Fractions = 0.5;
    let ascending = true;
    return {
      add(value: number | bigint, wanted: Fractions = 0.5, isAscending = true) {
        if (count === 0) {
          fractions = wanted;
          ascending = isAscending;
        }
        if (count === values.length) values = grown(values, count + 1);
        values[count++] = typeof value === 'number' ? value : Number(value);
      },
      result() {
        if (count === 0) return null;
        const ascendingAt = orderStatistics(values.slice(0, count));
        const at = (rank: number) => ascendingAt(ascending ? rank : count - 1 - rank);
        return perFraction(fractions, type, (fraction) => method({ count, at }, fraction));
      },
    };
  };

function weighted({ args, type }: BoundCall): () => Accumulator {
  const read = toDouble(args[0].type);
  return () => {
    const weights = new Map<number, number>();
    let fractions: Fractions;
    return {
      add(value: number | bigint, wanted: Fractions, frequency: number | bigint) {
        if (frequency < 0)
          throw new SqlError(
            'NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION',
            `A frequency cannot be negative, but is ${frequency}.`,
          );
        if (frequency > 0) weights.set(read(value), (weights.get(read(value)) ?? 0) + Number(frequency));
        fractions = wanted;
      },
      result() {
        const sorted = [...weights.keys()].sort(compareDoubles);
        let count = 0;
        const ends = sorted.map((value) => (count += weights.get(value)!));
        const at = (rank: number) => sorted[ends.findIndex((end) => end > rank)];
        return count === 0 ? null : perFraction(fractions, type, (fraction) => interpolated({ count, at }, fraction));
      },
    };
  };
}

export const percentile = defineAggregate({
  name: 'percentile',
  doc: 'The exact percentile at a fraction, or at each of an array of them, interpolated between values. A third argument counts each row that many times.',
  display: withDefaults(2, '1'),
  overloads: [
    { params: [MEASURE, FRACTIONS], coerce: asDoubles, returns: exactType, bind: ranked(interpolated) },
    { params: [MEASURE, FRACTIONS, INTEGRAL], returns: exactType, bind: weighted },
  ],
  examples: {
    'percentile(x, 0.25) FROM VALUES 0, 8, 20 AS t(x)': '4.0',
    'percentile(x, 0.5, n) FROM VALUES (1, 3), (9, 1) AS t(x, n)': '1.0',
  },
});

export const median = defineAggregate({
  name: 'median',
  doc: 'The middle value, or the mean of the two middle ones.',
  params: [MEASURE],
  coerce: asDoubles,
  returns: exactType,
  bind: ranked(interpolated),
  examples: { 'median(x) FROM VALUES 1, 2, 5, 90 AS t(x)': '3.5' },
});

const ordered = (name: string, method: Method, doc: string, example: string) =>
  defineAggregate({
    name,
    doc,
    withinGroup(args, keys, { literal }, distinct) {
      if (args.length !== 1) throw wrongArgumentCount(name, [1, 1], args.length);
      const { value, ascending } = soleKey(name, keys, distinct);
      return [value, args[0], literal(ascending, BOOLEAN)];
    },
    params: [MEASURE, FRACTIONS, BOOLEAN],
    coerce: asDoubles,
    returns: exactType,
    bind: ranked(method),
    examples: { [`${name}(0.75) WITHIN GROUP (ORDER BY x) FROM VALUES 0, 8, 20 AS t(x)`]: example },
  });

export const orderedPercentiles = [
  ordered(
    'percentile_cont',
    interpolated,
    'The value at a fraction of the order given by WITHIN GROUP, interpolated.',
    '14.0',
  ),
  ordered(
    'percentile_disc',
    discrete,
    'The first value that reaches a fraction of the order given by WITHIN GROUP.',
    '20.0',
  ),
];

const DEFAULT_ACCURACY = 10_000;

export const approxPercentile = defineAggregate({
  name: 'approx_percentile',
  aliases: ['percentile_approx'],
  doc: `A value near the percentile at a fraction, or at each of an array of them, in bounded memory. Its rank is off by at most the number of rows divided by the third argument, which is ${DEFAULT_ACCURACY} by default.`,
  display: withDefaults(2, `${DEFAULT_ACCURACY}`),
  params: [MAGNITUDE, FRACTIONS, INTEGRAL],
  optional: 1,
  returns([{ type }, fractions, accuracy]) {
    if (accuracy) positiveConstant(accuracy, 'The accuracy');
    return typePerFraction(fractions, type);
  },
  bind({ args, type }) {
    const read = toDouble(args[0].type);
    return () => {
      let summary: QuantileSummary | undefined;
      let fractions: Fractions;
      return {
        add(value: number | bigint, wanted: Fractions, accuracy: number | bigint = DEFAULT_ACCURACY) {
          (summary ??= new QuantileSummary(1 / Number(accuracy))).add(read(value));
          fractions = wanted;
        },
        result: () => (summary ? perFraction(fractions, type, summary.quantiles()) : null),
      };
    };
  },
  examples: { 'approx_percentile(x, array(0.5, 1)) FROM VALUES 4, 1, 9 AS t(x)': '[4, 9]' },
});
