// Variance, correlation and regression. Each is read off a running summary, which parts of a group can merge.
// The updates are Welford's and Pébay's, in the order of operations that gives Spark's last digits.
import { SqlError } from '../../core/errors.js';
import { arrayType, DOUBLE } from '../../core/types.js';
import { type Accumulator, defineAggregate, defineScalar, type FunctionDefinition } from '../definition.js';

/** The first number of a state is its count of rows. */
type Summary = Readonly<{
  name: string;
  arity: number;
  size: number;
  /** Each summary makes its own closure, so that a loop over rows can inline it. */
  adder(state: Float64Array): (x: number, y: number) => void;
  merge(state: number[], other: readonly number[]): void;
}>;

/** Count, mean, and the sum of the squared distances from the mean. */
const SPREAD: Summary = {
  name: 'spread',
  arity: 1,
  size: 3,
  adder: (state) => (x) => {
    const delta = x - state[1];
    const step = delta / ++state[0];
    state[1] += step;
    state[2] += delta * (delta - step);
  },
  merge(state, [n2, mean2, b2]) {
    const [n1, mean1, a2] = state;
    const delta = mean2 - mean1;
    const step = delta / (n1 + n2);
    state[0] = n1 + n2;
    state[1] = mean1 + step * n2;
    state[2] = a2 + b2 + delta * step * n1 * n2;
  },
};

/** What SPREAD keeps, and also the sums of the third and fourth powers. */
const MOMENTS: Summary = {
  name: 'moments',
  arity: 1,
  size: 5,
  adder: (state) => (x) => {
    const delta = x - state[1];
    const step = delta / ++state[0];
    state[1] += step;
    state[2] += delta * (delta - step);
    state[3] = state[3] - 3 * step * state[2] + delta * (delta * delta - step * step);
    state[4] =
      state[4] -
      4 * step * state[3] -
      6 * (step * step) * state[2] +
      delta * (delta * (delta * delta) - step * (step * step));
  },
  merge(state, other) {
    const [n1, mean1, a2, a3, a4] = state;
    const [n2, mean2, b2, b3, b4] = other;
    const delta = mean2 - mean1;
    const step = delta / (n1 + n2);
    SPREAD.merge(state, other);
    state[3] = a3 + b3 + step * step * delta * n1 * n2 * (n1 - n2) + 3 * step * (n1 * b2 - n2 * a2);
    state[4] =
      a4 +
      b4 +
      step * step * step * delta * n1 * n2 * (n1 * n1 - n1 * n2 + n2 * n2) +
      6 * step * step * (n1 * n1 * b2 + n2 * n2 * a2) +
      4 * step * (n1 * b3 - n2 * a3);
  },
};

/** Count, both means, and the sums of products of distances from them: ab, aa and bb. */
const CO_MOMENTS: Summary = {
  name: 'co_moments',
  arity: 2,
  size: 6,
  adder: (state) => (a, b) => {
    const count = ++state[0];
    const da = a - state[1];
    const db = b - state[2];
    state[1] += da / count;
    state[2] += db / count;
    state[3] += da * (b - state[2]);
    state[4] += da * (a - state[1]);
    state[5] += db * (b - state[2]);
  },
  merge(state, other) {
    const n1 = state[0];
    const n2 = other[0];
    const da = other[1] - state[1];
    const db = other[2] - state[2];
    const stepA = da / (n1 + n2);
    const stepB = db / (n1 + n2);
    state[0] = n1 + n2;
    state[1] += stepA * n2;
    state[2] += stepB * n2;
    state[3] = state[3] + other[3] + da * stepB * n1 * n2;
    state[4] = state[4] + other[4] + da * stepA * n1 * n2;
    state[5] = state[5] + other[5] + db * stepB * n1 * n2;
  },
};

/** The same quantities for `y` and `x`, rounded as Spark's regression line rounds them. */
const REGRESSION: Summary = {
  ...CO_MOMENTS,
  name: 'regression',
  adder: (state) => (y, x) => {
    const count = ++state[0];
    const dy = y - state[1];
    const dx = x - state[2];
    state[1] += dy / count;
    state[2] += dx / count;
    state[3] += dx * (y - state[1]);
    state[4] += dy * (dy - dy / count);
    state[5] += dx * (dx - dx / count);
  },
};

const STATE = arrayType(DOUBLE, false);
const paramsOf = ({ arity }: Summary) => Array.from({ length: arity }, () => DOUBLE);

const summarizing =
  (summary: Summary, finish: (state: readonly number[]) => number | number[] | null) => () => (): Accumulator => {
    const state = new Float64Array(summary.size);
    return { add: summary.adder(state), result: () => (state[0] === 0 ? null : finish(Array.from(state))) };
  };

export const summaries = [SPREAD, MOMENTS, CO_MOMENTS, REGRESSION].flatMap((summary) => {
  const rollup = `$merge_${summary.name}`;
  const merging = (): Accumulator => {
    let state: number[] | undefined;
    return {
      add(other: readonly number[]) {
        if (state) summary.merge(state, other);
        else state = [...other];
      },
      result: () => state?.slice() ?? null,
    };
  };
  return [
    defineAggregate({
      name: `$${summary.name}`,
      rollup,
      params: paramsOf(summary),
      returns: STATE,
      bind: summarizing(summary, (state) => [...state]),
    }),
    defineAggregate({ name: rollup, rollup, params: [STATE], returns: STATE, bind: () => merging }),
  ];
});

function statistic(
  summary: Summary,
  [name, ...aliases]: string[],
  doc: string,
  finish: (state: readonly number[]) => number | null,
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
    defineScalar({ name: `$${name}`, params: [STATE], returns: DOUBLE, scalar: finish }),
  ];
}

function correlation([n, , , ab, aa, bb]: readonly number[]): number | null {
  if (n === 1) return null;
  if (aa * bb === 0)
    throw new SqlError('DIVIDE_BY_ZERO', '`corr` is undefined when one of its arguments never varies.');
  return ab / Math.sqrt(aa * bb);
}

/** Spark merges each mean into an empty summary, which divides it by the count and multiplies it again. */
const intercept = ([n, y, x, xy, , xx]: readonly number[]) =>
  xx === 0 ? null : (y / n) * n - (xy / xx) * ((x / n) * n);

export const statistics = [
  statistic(
    SPREAD,
    ['var_samp', 'variance'],
    'The sample variance.',
    ([n, , m2]) => (n === 1 ? null : m2 / (n - 1)),
    '3.0',
  ),
  statistic(SPREAD, ['var_pop'], 'The population variance.', ([n, , m2]) => m2 / n, '2.0'),
  statistic(
    SPREAD,
    ['stddev_samp', 'stddev', 'std'],
    'The sample standard deviation.',
    ([n, , m2]) => (n === 1 ? null : Math.sqrt(m2 / (n - 1))),
    '1.7320508075688772',
  ),
  statistic(
    SPREAD,
    ['stddev_pop'],
    'The population standard deviation.',
    ([n, , m2]) => Math.sqrt(m2 / n),
    '1.4142135623730951',
  ),
  statistic(
    MOMENTS,
    ['skewness'],
    'How far the values lean to one side of their mean.',
    ([n, , m2, m3]) => (m2 === 0 ? null : (Math.sqrt(n) * m3) / Math.sqrt(m2 * m2 * m2)),
    '0.7071067811865476',
  ),
  statistic(
    MOMENTS,
    ['kurtosis'],
    'The excess kurtosis, which is 0 for a normal distribution.',
    ([n, , m2, , m4]) => (m2 === 0 ? null : (n * m4) / (m2 * m2) - 3),
    '-1.5',
  ),
  statistic(CO_MOMENTS, ['covar_pop'], 'The population covariance.', ([n, , , ab]) => ab / n, '1.3333333333333333'),
  statistic(
    CO_MOMENTS,
    ['covar_samp'],
    'The sample covariance.',
    ([n, , , ab]) => (n === 1 ? null : ab / (n - 1)),
    '2.0',
  ),
  statistic(CO_MOMENTS, ['corr'], "Pearson's correlation coefficient.", correlation, '1.0'),
  statistic(
    CO_MOMENTS,
    ['regr_sxy'],
    'The sum of the products of the distances of `y` and `x` from their means.',
    ([, , , xy]) => xy,
    '4.0',
  ),
  statistic(
    REGRESSION,
    ['regr_syy'],
    'The sum of the squared distances of `y` from its mean.',
    ([, , , , yy]) => yy,
    '8.0',
  ),
  statistic(
    REGRESSION,
    ['regr_sxx'],
    'The sum of the squared distances of `x` from its mean.',
    ([, , , , , xx]) => xx,
    '2.0',
  ),
  statistic(
    REGRESSION,
    ['regr_slope'],
    'The slope of the least-squares line of `y` on `x`.',
    ([, , , xy, , xx]) => (xx === 0 ? null : xy / xx),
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
    ([, , , xy, yy, xx]) => (xx === 0 ? null : yy === 0 ? 1 : (xy * xy) / (yy * xx)),
    '1.0',
  ),
].flat();
