// What a function needs to write inline code for a generated loop.

import type { Code } from '../core/code.js';
import { integer, js } from '../core/code.js';

/**
 * A value in a generated loop. Number-like types are JavaScript numbers (safe integers, for those that are bigints in
 * the exact tier) or booleans. For text, `value` is a byte array and `range` its start and end.
 */
export type Operand = Readonly<{ value: Code; range?: readonly [start: Code, end: Code] }>;

/** `isNull` is the very object FALSE when the value cannot be NULL. */
export type MaybeNull = Operand & Readonly<{ isNull: Code }>;

export interface Emitter {
  /** Passes a value or a helper function to the kernel as an argument. */
  constant(value: unknown): Code;
  /** Computes `code` once per row and names it. */
  local(code: Code): Code;
  /** Unless `condition` holds, the batch runs again on the exact tier, which gives the exact answer or the error. */
  require(condition: Code): void;
}

export const textArguments = ({ value, range }: Operand) => js`${value}, ${range![0]}, ${range![1]}`;

export function safeInteger(code: Code, emitter: Emitter, exclusiveBound = 2 ** 53): Code {
  const value = emitter.local(code);
  emitter.require(js`Math.abs(${value}) < ${integer(Math.min(exclusiveBound, 2 ** 53))}`);
  return value;
}
