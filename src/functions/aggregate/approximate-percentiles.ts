// approx_percentile. All of them on one column with one accuracy share one state.

import { scratch } from '../../columnar/allocator.js';
import { approximated } from '../../columnar/words.js';
import { INT } from '../../core/types.js';
import { INTEGRAL } from '../coercion.js';
import { positiveConstant } from '../constants.js';
import type { Argument } from '../definition.js';
import { defineAggregate, withDefaults } from '../definition.js';
import { defineFinisher } from './finishing.js';
import { defineFolding, folding } from './folds.js';
import {
  asMagnitude,
  emptyLists,
  FRACTIONS,
  fractionsIn,
  MAGNITUDE,
  perFraction,
  typePerFraction,
  valuePerFraction,
} from './magnitudes.js';
import { QuantileSummary, quantileOf } from './quantile-summary.js';

const DEFAULT_ACCURACY = 10_000;

const accuracyOf = (accuracy?: Argument) => (accuracy ? positiveConstant(accuracy, 'The accuracy') : DEFAULT_ACCURACY);

export const quantileSamples = defineFolding('$quantile_samples', (accuracy) => new QuantileSummary(accuracy));

/** Takes the samples, the fractions, the accuracy, and a NULL that carries the type of the values. */
export const percentileOfSamples = defineFinisher({
  name: '$approx_percentile',
  returns: ([, fractions, , { type }]) => typePerFraction(fractions, type),
  neverFails: true,
  bind({ args, type }) {
    const fractions = fractionsIn(args[1]);
    const accuracy = accuracyOf(args[2]);
    return ({ offsets, elements, length }) => {
      const samples = approximated(elements).values;
      const results = scratch.allocate(Float64Array, length * fractions.length).fill(0);
      for (let row = 0; row < length; row++) {
        if (offsets[row] === offsets[row + 1]) continue;
        for (let i = 0; i < fractions.length; i++)
          results[row * fractions.length + i] = quantileOf(
            samples,
            offsets[row],
            offsets[row + 1],
            fractions[i],
            accuracy,
          );
      }
      return perFraction(results, emptyLists(offsets), type);
    };
  },
});

export const approxPercentile = defineAggregate({
  name: 'approx_percentile',
  aliases: ['percentile_approx'],
  doc: `A value near the percentile at a fraction, or at each of an array of them, in bounded memory. Its rank is off by at most the number of rows divided by the third argument, which is ${DEFAULT_ACCURACY} by default.`,
  display: withDefaults(2, `${DEFAULT_ACCURACY}`),
  params: [MAGNITUDE, FRACTIONS, INTEGRAL],
  optional: 1,
  returns([{ type }, fractions, accuracy]) {
    accuracyOf(accuracy);
    return typePerFraction(fractions, type);
  },
  dependsOnOrder: true,
  bind({ args, type }) {
    const fractions = fractionsIn(args[1]);
    const accuracy = accuracyOf(args[2]);
    const finish = (samples: Float64Array) =>
      valuePerFraction(
        fractions.map((fraction) => quantileOf(samples, 0, samples.length, fraction, accuracy)),
        type,
      );
    return () => folding(new QuantileSummary(accuracy), args[0].type, finish);
  },
  decompose([value, fractions, given], build) {
    const { call, describe, literal } = build;
    const accuracy = literal(accuracyOf(given && describe(given)), INT);
    const samples = call('$quantile_samples', asMagnitude(value, build), accuracy);
    return call('$approx_percentile', samples, fractions, accuracy, literal(null, describe(value).type));
  },
  examples: { 'approx_percentile(x, array(0.5, 1)) FROM VALUES 4, 1, 9 AS t(x)': '[4, 9]' },
});
