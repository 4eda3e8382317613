// Functions that only the analyzer and the optimizer put into plans.

import { FALSE, js } from '../../core/code.js';
import { BOOLEAN, type DataType, isFloating } from '../../core/types.js';
import type { MapValue, Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { defineScalar, firstType, type LambdaValue, TOTAL } from '../definition.js';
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
  bindLazyVector:
    () =>
    ([value, body]) =>
      body(undefined, [value()]),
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
  // Vector code that meets an error leaves its batch to the evaluator above.
  emitWithNulls: ([{ value, isNull }]) => ({ value: js`(!${isNull} && ${value})`, isNull: FALSE }),
});

/** -0.0 + 0.0 is 0.0, and adding 0.0 changes no other number. */
function positiveZeros(value: Value, type: DataType): Value {
  if (value === null) return null;
  if (isFloating(type)) return (value as number) + 0;
  switch (type.kind) {
    case 'array':
      return (value as Value[]).map((element) => positiveZeros(element, type.element));
    case 'struct':
      return (value as Value[]).map((child, i) => positiveZeros(child, type.fields[i].type));
    case 'map':
      return (value as MapValue).map(([key, item]) => [positiveZeros(key, type.key), positiveZeros(item, type.value)]);
    default:
      return value;
  }
}

/** The value with 0.0 for every -0.0 in it. */
export const normalizeZeros = defineScalar({
  name: '$normalize_zeros',
  params: [ANY],
  returns: firstType,
  ...TOTAL,
  bind:
    ({ type }) =>
    (value: Value) =>
      positiveZeros(value, type),
  emit: ([{ value }], _, { type }) => (isFloating(type) ? js`${value} + 0` : undefined),
});
