// Checks of WITHIN GROUP.
import { SqlError } from '../../core/errors.js';
import type { GroupOrder } from '../definition.js';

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
