// Checks of the arguments that configure an aggregate.
import { SqlError } from '../../core/errors.js';
import type { Value } from '../../core/values.js';
import type { Argument, GroupOrder } from '../definition.js';

export function constantOf<T extends Value>({ constant }: Argument, meaning: string): T {
  if (constant === undefined)
    throw new SqlError('DATATYPE_MISMATCH.NON_FOLDABLE_INPUT', `${meaning} must be a constant.`);
  if (constant === null) throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_NULL', `${meaning} must not be NULL.`);
  return constant as T;
}

export function checkBetween(value: number, least: number, greatest: number, meaning: string): number {
  if (value >= least && value <= greatest) return value;
  throw new SqlError(
    'DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE',
    `${meaning} must be between ${least} and ${greatest}, but is ${value}.`,
  );
}

export const misusedWithinGroup = (kind: string, problem: string) =>
  new SqlError(`INVALID_WITHIN_GROUP_EXPRESSION.${kind}`, problem);

export function soleKey<E>(name: string, keys: readonly GroupOrder<E>[], distinct: boolean): GroupOrder<E> {
  if (distinct) throw misusedWithinGroup('DISTINCT_UNSUPPORTED', `\`${name}\` does not take DISTINCT.`);
  if (keys.length === 1) return keys[0];
  throw misusedWithinGroup(
    keys.length === 0 ? 'WITHIN_GROUP_MISSING' : 'WRONG_NUM_ORDERINGS',
    `\`${name}\` needs WITHIN GROUP (ORDER BY ...) with one key.`,
  );
}
