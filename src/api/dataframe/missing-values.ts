// `df.na`.

import { SqlError } from '../../core/errors.js';
import { literalOf } from '../../engine/parameters.js';
import type { FrameStep } from '../../logical/frame-syntax.js';
import { ANY_VALUE, checkOptions } from '../option-checks.js';
import type { DataFrame } from './dataframe.js';

type Scalar = number | bigint | string | boolean;
type Subset = string | readonly string[];
type How = 'any' | 'all';
type DropOptions = Readonly<{ how?: How; thresh?: number; subset?: Subset }>;

const namesOf = (subset: Subset | undefined) => (subset === undefined ? undefined : [subset].flat());
const constant = (value: Scalar | null) => literalOf(value, 'A value');

export class MissingValues {
  constructor(private readonly derive: (step: FrameStep) => DataFrame) {}

  /** Drops the rows in which any value is NULL or NaN, or all are, or fewer than `thresh` are not. */
  drop(given: How | number | readonly string[] | DropOptions = {}, names?: Subset): DataFrame {
    const options =
      typeof given === 'string'
        ? { how: given }
        : typeof given === 'number'
          ? { thresh: given }
          : Array.isArray(given)
            ? { subset: given }
            : given;
    checkOptions('na.drop', options as DropOptions, { how: ['any', 'all'], thresh: ANY_VALUE, subset: ANY_VALUE });
    const { how = 'any', thresh, subset = names } = options as DropOptions;
    return this.derive({
      kind: 'DropMissing',
      names: namesOf(subset),
      minPresent: thresh ?? (how === 'all' ? 1 : undefined),
    });
  }

  /** One value fills the columns of its kind. An object gives a value per column. */
  fill(value: Scalar | Readonly<Record<string, Scalar>>, subset?: Subset): DataFrame {
    const fills =
      typeof value === 'object' && value !== null
        ? Object.entries(value).map(([name, own]) => ({ names: [name], value: constant(own), casts: true }))
        : [{ names: namesOf(subset), value: constant(value), casts: false }];
    return this.derive({ kind: 'FillMissing', fills });
  }

  /** With a list of values, `to` is one value for all, or a list as long. */
  replace(
    from: Scalar | readonly Scalar[],
    to: Scalar | null | readonly (Scalar | null)[],
    subset?: Subset,
  ): DataFrame {
    const olds = [from].flat();
    if (Array.isArray(to) && to.length !== olds.length)
      throw new SqlError(
        'INVALID_ARGUMENT',
        `There are ${olds.length} values to replace, but ${to.length} replacements.`,
      );
    const pairs = olds.map((old, i) => [constant(old), constant(Array.isArray(to) ? to[i] : to)] as const);
    return this.derive({ kind: 'ReplaceValues', names: namesOf(subset), pairs });
  }
}
