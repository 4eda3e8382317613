// Functions that only the analyzer and the optimizer put into plans.

import { BOOLEAN } from '../../core/types.js';
import { FALSE, js } from '../code.js';
import { ANY } from '../coercion.js';
import { defineScalar, type LambdaValue } from '../definition.js';
import { orNull } from './try.js';

/** `$let(value, x -> body)` evaluates `value` once, however often `body` uses it. */
export const letBinding = defineScalar({
  name: '$let',
  params: [ANY, ANY],
  returns: ([, body]) => body.type,
  neverFails: true,
  bindLazy:
    (_, [value, body]) =>
    (row) =>
      (body(row) as unknown as LambdaValue)(value(row)),
});

/** False only if the condition is known not to hold. Where evaluating it fails, that is not known. */
export const mayHold = defineScalar({
  name: '$may_hold',
  params: [BOOLEAN],
  returns: BOOLEAN,
  nullable: 'never',
  neverFails: true,
  bindLazy(_, [condition]) {
    const holds = orNull((row: number) => condition(row) === true);
    return (row) => holds(row) ?? true;
  },
  // Generated code that meets an error leaves its batch to the evaluator above.
  emitWithNulls: ([{ value, isNull }]) => ({ value: js`(!${isNull} && ${value})`, isNull: FALSE }),
});
