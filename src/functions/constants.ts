// Checks of the arguments that configure a function. `meaning` starts the sentence of the error.

import { SqlError } from '../core/errors.js';
import { MAX_INT, type Value } from '../core/values.js';
import type { Argument } from './definition.js';

export function constantOrNull<T extends Value>({ constant }: Argument, meaning: string): T | null {
  if (constant !== undefined) return constant as T | null;
  throw new SqlError('DATATYPE_MISMATCH.NON_FOLDABLE_INPUT', `${meaning} must be a constant.`);
}

export function constantOf<T extends Value>(argument: Argument, meaning: string): T {
  const constant = constantOrNull<T>(argument, meaning);
  if (constant !== null) return constant;
  throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_NULL', `${meaning} must not be NULL.`);
}

export function checkBetween(value: number, least: number, greatest: number, meaning: string): number {
  if (value >= least && value <= greatest) return value;
  throw new SqlError(
    'DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE',
    `${meaning} must be between ${least} and ${greatest}, but is ${value}.`,
  );
}

export const positiveConstant = (argument: Argument, meaning: string) =>
  checkBetween(Number(constantOf(argument, meaning)), 1, MAX_INT, meaning);
