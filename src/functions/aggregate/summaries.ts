// The running summaries from which variance, correlation and regression are read. Parts of a group can merge them.
// The updates are Welford's and Pébay's, in the order of operations that gives Spark's last digits.

/** A summary is some numbers, which lie in `states` from `at` on. The first is its count of rows. */
export type Summary = Readonly<{
  name: string;
  arity: number;
  fields: readonly string[];
  add(states: Float64Array, at: number, first: number, second: number): void;
  /** Adds the summary that lies in `others` at `from`. Neither may be empty. */
  merge(states: Float64Array, at: number, others: Float64Array, from: number): void;
}>;

/** `m2` is the sum of the squared distances from the mean. */
export const SPREAD: Summary = {
  name: 'spread',
  arity: 1,
  fields: ['n', 'mean', 'm2'],
  add(states, at, x) {
    const delta = x - states[at + 1];
    const step = delta / ++states[at];
    states[at + 1] += step;
    states[at + 2] += delta * (delta - step);
  },
  merge(states, at, others, from) {
    const n1 = states[at];
    const n2 = others[from];
    const delta = others[from + 1] - states[at + 1];
    const step = delta / (n1 + n2);
    states[at] = n1 + n2;
    states[at + 1] += step * n2;
    states[at + 2] = states[at + 2] + others[from + 2] + delta * step * n1 * n2;
  },
};

/** What SPREAD keeps, and also the sums of the third and fourth powers. */
export const MOMENTS: Summary = {
  name: 'moments',
  arity: 1,
  fields: [...SPREAD.fields, 'm3', 'm4'],
  add(states, at, x) {
    const delta = x - states[at + 1];
    const step = delta / ++states[at];
    const m2 = states[at + 2] + delta * (delta - step);
    const m3 = states[at + 3] - 3 * step * m2 + delta * (delta * delta - step * step);
    states[at + 1] += step;
    states[at + 2] = m2;
    states[at + 3] = m3;
    states[at + 4] =
      states[at + 4] -
      4 * step * m3 -
      6 * (step * step) * m2 +
      delta * (delta * (delta * delta) - step * (step * step));
  },
  merge(states, at, others, from) {
    const n1 = states[at];
    const n2 = others[from];
    const a2 = states[at + 2];
    const b2 = others[from + 2];
    const a3 = states[at + 3];
    const b3 = others[from + 3];
    const delta = others[from + 1] - states[at + 1];
    const step = delta / (n1 + n2);
    SPREAD.merge(states, at, others, from);
    states[at + 3] = a3 + b3 + step * step * delta * n1 * n2 * (n1 - n2) + 3 * step * (n1 * b2 - n2 * a2);
    states[at + 4] =
      states[at + 4] +
      others[from + 4] +
      step * step * step * delta * n1 * n2 * (n1 * n1 - n1 * n2 + n2 * n2) +
      6 * step * step * (n1 * n1 * b2 + n2 * n2 * a2) +
      4 * step * (n1 * b3 - n2 * a3);
  },
};

/** The means of `a` and `b`, and the sums of the products of the distances from them. */
export const CO_MOMENTS: Summary = {
  name: 'co_moments',
  arity: 2,
  fields: ['n', 'a', 'b', 'ab', 'aa', 'bb'],
  add(states, at, a, b) {
    const count = ++states[at];
    const da = a - states[at + 1];
    const db = b - states[at + 2];
    const meanA = states[at + 1] + da / count;
    const meanB = states[at + 2] + db / count;
    states[at + 1] = meanA;
    states[at + 2] = meanB;
    states[at + 3] += da * (b - meanB);
    states[at + 4] += da * (a - meanA);
    states[at + 5] += db * (b - meanB);
  },
  merge(states, at, others, from) {
    const n1 = states[at];
    const n2 = others[from];
    const da = others[from + 1] - states[at + 1];
    const db = others[from + 2] - states[at + 2];
    const stepA = da / (n1 + n2);
    const stepB = db / (n1 + n2);
    states[at] = n1 + n2;
    states[at + 1] += stepA * n2;
    states[at + 2] += stepB * n2;
    states[at + 3] = states[at + 3] + others[from + 3] + da * stepB * n1 * n2;
    states[at + 4] = states[at + 4] + others[from + 4] + da * stepA * n1 * n2;
    states[at + 5] = states[at + 5] + others[from + 5] + db * stepB * n1 * n2;
  },
};

/** The same quantities for `y` and `x`, rounded as Spark's regression line rounds them. */
export const REGRESSION: Summary = {
  ...CO_MOMENTS,
  name: 'regression',
  add(states, at, y, x) {
    const count = ++states[at];
    const dy = y - states[at + 1];
    const dx = x - states[at + 2];
    const stepY = dy / count;
    const stepX = dx / count;
    states[at + 1] += stepY;
    states[at + 2] += stepX;
    states[at + 3] += dx * (y - states[at + 1]);
    states[at + 4] += dy * (dy - stepY);
    states[at + 5] += dx * (dx - stepX);
  },
};

export const SUMMARIES = [SPREAD, MOMENTS, CO_MOMENTS, REGRESSION];

/** `merge` for summaries that may be empty. */
export function mergeAny(summary: Summary, states: Float64Array, at: number, others: Float64Array, from: number): void {
  if (others[from] === 0) return;
  if (states[at] !== 0) summary.merge(states, at, others, from);
  else for (let i = 0; i < summary.fields.length; i++) states[at + i] = others[from + i];
}
