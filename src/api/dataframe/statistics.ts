// `df.stat`.
import { randomInt } from 'node:crypto';
import { literalOf } from '../../engine/parameters.js';
import type { FrameStep } from '../../logical/frame-syntax.js';
import { refuseOptions } from '../option-checks.js';
import type { ColumnOrName } from './column.js';
import { columnTerm } from './column.js';
import type { DataFrame } from './dataframe.js';

type Stratum = string | number | bigint | boolean | null;

export const freshSeed = () => randomInt(2 ** 47);
export const DEFAULT_SUPPORT = 0.01;

async function onlyValueOf<T>(frame: DataFrame): Promise<T> {
  return (await frame.run()).arrays()[0][0] as T;
}

export class Statistics {
  constructor(private readonly derive: (step: FrameStep) => DataFrame) {}

  /** Pearson's coefficient. As in Spark, a NULL counts as 0. */
  async corr(first: string, second: string): Promise<number> {
    return onlyValueOf(this.derive({ kind: 'Correlation', measure: 'corr', names: [first, second] }));
  }

  /** The covariance of a sample. As in Spark, a NULL counts as 0. */
  async cov(first: string, second: string): Promise<number> {
    return onlyValueOf(this.derive({ kind: 'Correlation', measure: 'cov', names: [first, second] }));
  }

  /** With a `relativeError` of 0 the quantiles are exact. NULL and NaN are left out. */
  approxQuantile(name: string, probabilities: readonly number[], relativeError: number): Promise<number[]>;
  approxQuantile(
    names: readonly string[],
    probabilities: readonly number[],
    relativeError: number,
  ): Promise<number[][]>;
  async approxQuantile(names: string | readonly string[], probabilities: readonly number[], relativeError: number) {
    const frame = this.derive({ kind: 'Quantiles', names: [names].flat(), probabilities, relativeError });
    const quantiles = await onlyValueOf<number[][]>(frame);
    return typeof names === 'string' ? quantiles[0] : quantiles;
  }

  /** How often each value of one column comes with each of another. */
  crosstab(rows: string, columns: string): DataFrame {
    return this.derive({ kind: 'Crosstab', names: [rows, columns] });
  }

  /** For each column, an array of the values that at least the share `support` of the rows have. */
  freqItems(names: readonly string[], support = DEFAULT_SUPPORT): DataFrame {
    return this.derive({ kind: 'FrequentItems', names: [names].flat(), support });
  }

  /** Keeps each row with the probability that `fractions` has for its value, and no other rows. */
  sampleBy(
    column: ColumnOrName,
    fractions: ReadonlyMap<Stratum, number> | Readonly<Record<string, number>>,
    seed: number | bigint = freshSeed(),
  ): DataFrame {
    refuseOptions('sampleBy(column, fractions, seed)', seed);
    const pairs: [Stratum, number][] = fractions instanceof Map ? [...fractions] : Object.entries(fractions);
    return this.derive({
      kind: 'SampleBy',
      column: columnTerm(column),
      fractions: pairs.map(([stratum, fraction]) => [literalOf(stratum, 'A value'), fraction]),
      seed: BigInt(seed),
    });
  }
}
