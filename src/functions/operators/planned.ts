// Functions that only the analyzer and the optimizer put into plans.

import { ANY } from '../coercion.js';
import { defineScalar, type LambdaValue } from '../definition.js';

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
