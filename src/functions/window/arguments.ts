import { SqlError } from '../../core/errors.js';
import type { Argument } from '../definition.js';

export function constantOffset(name: string, { constant }: Argument): number {
  if (constant === undefined)
    throw new SqlError('DATATYPE_MISMATCH.NON_FOLDABLE_INPUT', `\`${name}\` needs a constant number of rows.`);
  if (constant === null)
    throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_NULL', `\`${name}\` needs a number that is not NULL.`);
  return Number(constant);
}

export function positiveConstant(name: string, argument: Argument): number {
  const value = constantOffset(name, argument);
  if (value <= 0)
    throw new SqlError('DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE', `\`${name}\` needs a positive number, not ${value}.`);
  return value;
}
