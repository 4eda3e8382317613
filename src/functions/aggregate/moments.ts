// Variance, correlation and regression, each of which is read off a summary.

import { scratch } from '../../columnar/allocator.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { fieldsOf, flatten, nullsOf } from '../../columnar/select.js';
import type { NumberVector, Vector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { DOUBLE, field, structType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { Accumulator, FunctionDefinition } from '../definition.js';
import { defineAggregate, defineScalar } from '../definition.js';
import type { Summary } from './summaries.js';
import { CO_MOMENTS, MOMENTS, mergeAny, REGRESSION, SPREAD, SUMMARIES } from './summaries.js';

/** Takes the fields of a summary that is not empty. */
type Finish = (...fields: number[]) => number | null;

const paramsOf = ({ arity }: Summary) => Array.from({ length: arity }, () => DOUBLE);
const stateOf = ({ fields }: Summary) => structType(fields.map((name) => field(name, DOUBLE, false)));

const summarizing = (summary: Summary, finish: (...fields: number[]) => Value) => () => (): Accumulator => {
  const state = new Float64Array(summary.fields.length);
  return {
    add: (first: number, second: number) => summary.add(state, 0, first, second),
    result: () => (state[0] === 0 ? null : finish(...state)),
  };
};

export const summaries = SUMMARIES.flatMap((summary) => {
  const rollup = `$merge_${summary.name}`;
  const returns = stateOf(summary);
  const merging = (): Accumulator => {
    const state = new Float64Array(summary.fields.length);
    return {
      add: (other: readonly number[]) => mergeAny(summary, state, 0, Float64Array.from(other), 0),
      result: () => (state[0] === 0 ? null : [...state]),
    };
  };
  const bind = summarizing(summary, (...fields) => fields);
  return [
    defineAggregate({ name: `$${summary.name}`, rollup, params: paramsOf(summary), returns, bind }),
    defineAggregate({ name: rollup, rollup, params: [returns], returns, bind: () => merging }),
  ];
});

function finishEach(states: Vector, finish: Finish): Vector {
  const columns = fieldsOf(states).map((column) => (flatten(column) as NumberVector).values);
  // A summary with fewer fields ignores the others.
  const [n, a, b, c = n, d = n, e = n] = columns;
  const isEmpty = nullsOf(states);
  const results = scratch.allocate(Float64Array, states.length);
  const nulls = scratch.allocate(Uint8Array, states.length);
  for (let row = 0; row < results.length; row++) {
    const result = isEmpty?.[row] ? null : finish(n[row], a[row], b[row], c[row], d[row], e[row]);
    results[row] = result ?? 0;
    nulls[row] = result === null ? 1 : 0;
  }
  return numberVector(results, unlessEmpty(nulls));
}

function statistic(
  summary: Summary,
  [name, ...aliases]: string[],
  doc: string,
  finish: Finish,
  example: string,
): FunctionDefinition[] {
  const call =
    summary.arity === 1
      ? `${name}(x) FROM VALUES 1, 1, 4 AS t(x)`
      : `${name}(y, x) FROM VALUES (3, 1), (5, 2), (7, 3) AS t(y, x)`;
  return [
    defineAggregate({
      name,
      aliases,
      doc,
      params: paramsOf(summary),
      returns: DOUBLE,
      bind: summarizing(summary, finish),
      decompose: (args, build) => build.call(`$${name}`, build.apply(`$${summary.name}`, args)),
      examples: { [call]: example },
    }),
    defineScalar({
      name: `$${name}`,
      params: [stateOf(summary)],
      returns: DOUBLE,
      scalar: (state: readonly number[]) => finish(...state),
      bindVector:
        () =>
        ([states]) =>
          finishEach(states, finish),
    }),
  ];
}

const correlation: Finish = (n, _a, _b, ab, aa, bb) => {
  if (n === 1) return null;
  if (aa * bb === 0)
    throw new SqlError('DIVIDE_BY_ZERO', '`corr` is undefined when one of its arguments never varies.');
  return ab / Math.sqrt(aa * bb);
};

/** Spark merges each mean into an empty summary, which divides it by the count and multiplies it again. */
const intercept: Finish = (n, y, x, xy, _yy, xx) => (xx === 0 ? null : (y / n) * n - (xy / xx) * ((x / n) * n));

export const statistics = [
  statistic(
    SPREAD,
    ['var_samp', 'variance'],
    'The sample variance.',
    (n, _mean, m2) => (n === 1 ? null : m2 / (n - 1)),
    '3.0',
  ),
  statistic(SPREAD, ['var_pop'], 'The population variance.', (n, _mean, m2) => m2 / n, '2.0'),
  statistic(
    SPREAD,
    ['stddev_samp', 'stddev', 'std'],
    'The sample standard deviation.',
    (n, _mean, m2) => (n === 1 ? null : Math.sqrt(m2 / (n - 1))),
    '1.7320508075688772',
  ),
  statistic(
    SPREAD,
    ['stddev_pop'],
    'The population standard deviation.',
    (n, _mean, m2) => Math.sqrt(m2 / n),
    '1.4142135623730951',
  ),
  statistic(
    MOMENTS,
    ['skewness'],
    'How far the values lean to one side of their mean.',
    (n, _mean, m2, m3) => (m2 === 0 ? null : (Math.sqrt(n) * m3) / Math.sqrt(m2 * m2 * m2)),
    '0.7071067811865476',
  ),
  statistic(
    MOMENTS,
    ['kurtosis'],
    'The excess kurtosis, which is 0 for a normal distribution.',
    (n, _mean, m2, _m3, m4) => (m2 === 0 ? null : (n * m4) / (m2 * m2) - 3),
    '-1.5',
  ),
  statistic(CO_MOMENTS, ['covar_pop'], 'The population covariance.', (n, _a, _b, ab) => ab / n, '1.3333333333333333'),
  statistic(
    CO_MOMENTS,
    ['covar_samp'],
    'The sample covariance.',
    (n, _a, _b, ab) => (n === 1 ? null : ab / (n - 1)),
    '2.0',
  ),
  statistic(CO_MOMENTS, ['corr'], "Pearson's correlation coefficient.", correlation, '1.0'),
  statistic(
    CO_MOMENTS,
    ['regr_sxy'],
    'The sum of the products of the distances of `y` and `x` from their means.',
    (_n, _a, _b, xy) => xy,
    '4.0',
  ),
  statistic(
    REGRESSION,
    ['regr_syy'],
    'The sum of the squared distances of `y` from its mean.',
    (_n, _a, _b, _ab, yy) => yy,
    '8.0',
  ),
  statistic(
    REGRESSION,
    ['regr_sxx'],
    'The sum of the squared distances of `x` from its mean.',
    (_n, _a, _b, _ab, _aa, xx) => xx,
    '2.0',
  ),
  statistic(
    REGRESSION,
    ['regr_slope'],
    'The slope of the least-squares line of `y` on `x`.',
    (_n, _a, _b, xy, _aa, xx) => (xx === 0 ? null : xy / xx),
    '2.0',
  ),
  statistic(
    REGRESSION,
    ['regr_intercept'],
    'Where the least-squares line of `y` on `x` crosses the y axis.',
    intercept,
    '1.0',
  ),
  statistic(
    CO_MOMENTS,
    ['regr_r2'],
    'The share of the variance of `y` that `x` explains.',
    (_n, _a, _b, xy, yy, xx) => (xx === 0 ? null : yy === 0 ? 1 : (xy * xy) / (yy * xx)),
    '1.0',
  ),
].flat();
