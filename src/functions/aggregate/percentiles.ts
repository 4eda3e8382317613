// Exact percentiles. All of them on one column share one state.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { fieldsOf } from '../../columnar/select.js';
import { approximated } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { BOOLEAN, DOUBLE, isAnsiInterval, isFloating } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { INTEGRAL } from '../coercion.js';
import { widestInterval } from '../datetime/interval-operators.js';
import type { Accumulator, AggregateOverload, Argument } from '../definition.js';
import { defineAggregate, withDefaults } from '../definition.js';
import { wrongArgumentCount } from '../overloads.js';
import { defineFinisher } from './finishing.js';
import { FRACTIONS, fractionsIn, MEASURE, perFraction, typePerFraction, valuePerFraction } from './magnitudes.js';
import { Ranking } from './order-statistics.js';
import { SortedNumbers } from './sorted-numbers.js';
import { countedType, negativeFrequency } from './value-counts.js';
import { soleKey } from './within-group.js';

const resultTypeOf = (type: DataType, fractions: Argument | undefined) =>
  typePerFraction(fractions, isAnsiInterval(type) ? widestInterval(type) : DOUBLE);

/** Values in ascending order. */
type Ranked = Pick<Ranking, 'count' | 'at'>;

function valueAt(ranking: Ranked, fraction: number, interpolates: boolean, ascending: boolean): number {
  const last = ranking.count - 1;
  if (!interpolates) {
    const rank = Math.max(Math.ceil(ranking.count * fraction) - 1, 0);
    return ranking.at(ascending ? rank : last - rank);
  }
  const position = last * fraction;
  const lower = Math.floor(position);
  const higher = Math.ceil(position);
  // The ranking finds a value fastest after the one below it.
  const least = ranking.at(ascending ? lower : last - higher);
  const greatest = ranking.at(ascending ? higher : last - lower);
  if (least === greatest) return least;
  return (higher - position) * (ascending ? least : greatest) + (position - lower) * (ascending ? greatest : least);
}

/** Takes the weighted values, the fractions, whether to interpolate, and whether the order is ascending. */
export const percentileOfWeights = defineFinisher({
  name: '$percentile',
  returns: ([state, fractions]) => resultTypeOf(countedType(state.type), fractions),
  neverFails: true,
  bind({ args, type }) {
    const fractions = fractionsIn(args[1]);
    const interpolates = args[2].constant as boolean;
    const ascending = args[3].constant as boolean;
    return ({ offsets, elements, length }) => {
      const [values, weights] = fieldsOf(elements).map((column) => approximated(column).values);
      const ranking = new Ranking(fractions.length, isFloating(countedType(args[0].type)));
      const results = scratch.allocate(Float64Array, length * fractions.length);
      const nulls = scratch.allocate(Uint8Array, length);
      for (let row = 0; row < length; row++) {
        ranking.load(values, weights, offsets[row], offsets[row + 1]);
        nulls[row] = bit(ranking.count === 0);
        for (let i = 0; i < fractions.length; i++)
          results[row * fractions.length + i] = nulls[row]
            ? 0
            : valueAt(ranking, fractions[i], interpolates, ascending);
      }
      return perFraction(results, nulls, type);
    };
  },
});

function sorting(finish: (ranked: Ranked) => Value): Accumulator {
  const sorted = new SortedNumbers();
  return {
    add: (value: number | bigint) => sorted.add(Number(value)),
    remove: (value: number | bigint) => sorted.remove(Number(value)),
    result: () => finish(sorted),
  };
}

function weighing(searchCount: number, finish: (ranked: Ranked) => Value): Accumulator {
  const values: number[] = [];
  const weights: number[] = [];
  return {
    add(value: number | bigint, _fractions: never, frequency: number | bigint) {
      if (frequency < 0) throw negativeFrequency(frequency);
      values.push(Number(value));
      weights.push(Number(frequency));
    },
    result() {
      const ranking = new Ranking(searchCount, true);
      ranking.load(Float64Array.from(values), Float64Array.from(weights), 0, values.length);
      return withScratch(() => finish(ranking));
    },
  };
}

/** `optionsIn` says what a function's arguments after the fractions mean. */
function ranking(
  interpolates: boolean,
  optionsIn: <T>(args: readonly T[]) => Readonly<{ frequency?: T; ascending?: T }>,
): Omit<AggregateOverload, 'params'> {
  return {
    returns: ([{ type }, fractions]) => resultTypeOf(type, fractions),
    // Decimals are ranked as doubles.
    coerce: (args) => args.map(({ type }, i) => (i === 0 && type.kind === 'decimal' ? DOUBLE : type)),
    bind({ args, type }) {
      const fractions = args[1] ? fractionsIn(args[1]) : [0.5];
      const options = optionsIn(args);
      const ascending = options.ascending?.constant !== false;
      const finish = (ranked: Ranked) => {
        if (ranked.count === 0) return null;
        return valuePerFraction(
          fractions.map((fraction) => valueAt(ranked, fraction, interpolates, ascending)),
          type,
        );
      };
      return () => (options.frequency ? weighing(fractions.length, finish) : sorting(finish));
    },
    decompose(args, { apply, call, literal }) {
      const { frequency, ascending = literal(true, BOOLEAN) } = optionsIn(args);
      const state = apply('$value_weights', frequency ? [args[0], frequency] : [args[0]]);
      return call('$percentile', state, args[1] ?? literal(0.5, DOUBLE), literal(interpolates, BOOLEAN), ascending);
    },
  };
}

export const percentile = defineAggregate({
  name: 'percentile',
  doc: 'The exact percentile at a fraction, or at each of an array of them, interpolated between values. A third argument counts each row that many times.',
  display: withDefaults(2, '1'),
  params: [MEASURE, FRACTIONS, INTEGRAL],
  optional: 1,
  ...ranking(true, ([, , frequency]) => ({ frequency })),
  examples: {
    'percentile(x, 0.25) FROM VALUES 0, 8, 20 AS t(x)': '4.0',
    'percentile(x, 0.5, n) FROM VALUES (1, 3), (9, 1) AS t(x, n)': '1.0',
  },
});

export const median = defineAggregate({
  name: 'median',
  doc: 'The middle value, or the mean of the two middle ones.',
  params: [MEASURE],
  ...ranking(true, () => ({})),
  examples: { 'median(x) FROM VALUES 1, 2, 5, 90 AS t(x)': '3.5' },
});

const ordered = (name: string, interpolates: boolean, doc: string, example: string) =>
  defineAggregate({
    name,
    doc,
    withinGroup(args, keys, { literal }, distinct) {
      if (args.length !== 1) throw wrongArgumentCount(name, [1, 1], args.length);
      const { value, ascending } = soleKey(name, keys, distinct);
      return [value, args[0], literal(ascending, BOOLEAN)];
    },
    params: [MEASURE, FRACTIONS, BOOLEAN],
    ...ranking(interpolates, ([, , ascending]) => ({ ascending })),
    examples: { [`${name}(0.75) WITHIN GROUP (ORDER BY x) FROM VALUES 0, 8, 20 AS t(x)`]: example },
  });

export const orderedPercentiles = [
  ordered('percentile_cont', true, 'The value at a fraction of the order given by WITHIN GROUP, interpolated.', '14.0'),
  ordered(
    'percentile_disc',
    false,
    'The first value that reaches a fraction of the order given by WITHIN GROUP.',
    '20.0',
  ),
];
