// A cast of nested values is a cast of their parts, which inline code can then do on the parts' own vectors.

import type { DataType, MapType, StructType } from '../../core/types.js';
import { BOOLEAN, childTypes, INT, isNested, STRING, sameType } from '../../core/types.js';
import { elementOf } from '../../functions/collection/shared.js';
import type { Call, Expr, Lambda, Variable } from '../../logical/expression.js';
import { isCall, literal } from '../../logical/expression.js';

const internal = (name: string, type: DataType, inputs: readonly Expr[]): Call => ({
  kind: 'Call',
  name,
  overload: 0,
  type,
  nullable: true,
  inputs,
});

const variable = (slot: number, type: DataType): Variable => ({
  kind: 'Variable',
  slot,
  type,
  nullable: true,
  inputs: [],
});

/** Its body reads nothing but its parameters, so their slots may be those of an outer lambda too. */
const lambda = (slots: number[], body: Expr): Lambda => ({
  kind: 'Lambda',
  slots,
  type: body.type,
  nullable: true,
  inputs: [body],
});

/** Before: `CAST(a AS ARRAY<INT>)`. After: `transform(a, x -> CAST(x AS INT))`. */
export function castByPart(cast: Expr): Expr {
  if (!(isCall(cast, 'cast') || isCall(cast, 'try_cast'))) return cast;
  const [value] = cast.inputs;
  const from = value.type;
  const to = cast.type;
  if (from.kind !== to.kind || !isNested(to) || sameType(from, to)) return cast;
  const part = (input: Expr, type: DataType) =>
    sameType(input.type, type) ? input : castByPart({ ...cast, type, nullable: true, inputs: [input] });
  if (from.kind === 'array')
    return internal('transform', to, [value, lambda([0], part(variable(0, from.element), elementOf(to)))]);
  if (from.kind === 'map') {
    const { key, value: valueType } = to as MapType;
    // `transform_keys` would refuse keys that become equal, which a cast lets through.
    if (!sameType(from.key, key)) return cast;
    return internal('transform_values', to, [value, lambda([0, 1], part(variable(1, from.value), valueType))]);
  }
  const struct = variable(0, from);
  const fields = (to as StructType).fields.flatMap(({ name, type }, i) => [
    literal(name, STRING),
    part(internal('$field', childTypes(from)[i], [struct, literal(i, INT)]), type),
  ]);
  const body = internal('case', to, [
    internal('isnull', BOOLEAN, [struct]),
    literal(null, to),
    internal('named_struct', to, fields),
  ]);
  return internal('$let', to, [value, lambda([0], body)]);
}
