// The arithmetic operators, with NULL in place of their errors.

import { js } from '../../core/code.js';
import type { Value } from '../../core/values.js';
import { defineScalar, type ScalarFunction, type ScalarOverload } from '../definition.js';
import { divide, minus, plus, remainder, times } from './arithmetic.js';
import { orNull } from './try.js';

const lenient = (overload: ScalarOverload, divides: boolean): ScalarOverload => ({
  ...overload,
  nullable: undefined,
  neverFails: true,
  columnName: undefined,
  scalar: undefined,
  emit:
    overload.emit &&
    ((operands, emitter, call) => {
      if (divides) emitter.nullIf(js`${operands[1].value} === 0`);
      return overload.emit!(operands, emitter, call);
    }),
  bind(call) {
    const apply = orNull((overload.scalar ?? overload.bind!(call)) as (a: Value, b: Value) => Value);
    // Zero divisors are common and throwing is slow, so they are tested for first.
    return divides ? (a: Value, b: Value) => (Number(b) === 0 ? null : apply(a, b)) : apply;
  },
});

const attempt = (name: string, operator: ScalarFunction, examples: Record<string, string>) => {
  const divides = operator === divide || operator === remainder;
  return defineScalar({
    name,
    doc: `Like \`${operator.name}\`, but NULL on overflow${divides ? ' and on division by zero' : ''}.`,
    castsLeniently: true,
    overloads: operator.overloads.map((overload) => lenient(overload, divides)),
    examples,
  });
};

export const tryOperators = [
  attempt('try_add', plus, { 'try_add(2147483647, 1)': 'NULL', 'try_add(2, 3)': '5' }),
  attempt('try_subtract', minus, { 'try_subtract(-2147483647, 2)': 'NULL' }),
  attempt('try_multiply', times, { 'try_multiply(65536, 65536)': 'NULL' }),
  attempt('try_divide', divide, { 'try_divide(1, 0)': 'NULL', 'try_divide(1, 4)': '0.25' }),
  attempt('try_mod', remainder, { 'try_mod(7, 0)': 'NULL', 'try_mod(7, 4)': '3' }),
];
