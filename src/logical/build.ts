// Building typed calls: overloads are chosen and implicit casts added here, for the analyzer and the optimizer alike.

import { type Span, SqlError } from '../core/errors.js';
import {
  containsType,
  type DataType,
  holdsInstants,
  isDatetime,
  isFloating,
  sameType,
  typeSql,
} from '../core/types.js';
import { canCast, canTryCast } from '../functions/cast/rules.js';
import { specialValue, specialWordIn } from '../functions/datetime/special-values.js';
import type { AggregateFunction, Builder, CallSite, RowFunction, ScalarFunction } from '../functions/definition.js';
import { isResultNullable, matchOverload, resultType, wrongArgumentCount } from '../functions/overloads.js';
import { findFunction } from '../functions/registry.js';
import { constantValue, describe } from './evaluate.js';
import { evaluatingOnce } from './evaluate-once.js';
import { type AggregateCall, type Call, type Expr, literal } from './expression.js';

/** These treat a timestamp as a number, so the zone is no part of their meaning. */
const ZONE_FREE = new Set([
  '=',
  '<',
  '<=',
  '>',
  '>=',
  '<=>',
  'in',
  'isnull',
  'isnotnull',
  'case',
  'coalesce',
  'min',
  'max',
  'count',
]);

/** `zone` is asked only when needed, since finding the machine's is slow. */
export function builderFor(zone: () => string | undefined, span?: Span, site?: CallSite<Expr>): Builder<Expr> {
  const zoneFor = (name: string, type: DataType, inputs: readonly Expr[], usesZone = false) =>
    usesZone || (!ZONE_FREE.has(name) && (holdsInstants(type) || inputs.some((input) => holdsInstants(input.type))))
      ? zone()
      : undefined;

  function cast(value: Expr, type: DataType, orNull = false): Expr {
    if (sameType(value.type, type)) return value;
    const text = value.type.kind === 'string' && isDatetime(type) ? constantValue(value) : undefined;
    const word = typeof text === 'string' ? specialWordIn(text) : undefined;
    return word && site ? specialValue(word, type, builder, site) : castCall(value, type, orNull, zone, span);
  }

  function resolve(definition: ScalarFunction | AggregateFunction, args: readonly Expr[]): Call | AggregateCall {
    const { name } = definition;
    const { overload, types } = matchOverload(name, definition.overloads, args.map(describe));
    const inputs = args.map((arg, i) =>
      arg.kind === 'Lambda' && !sameType(arg.type, types[i])
        ? { ...arg, type: types[i], inputs: [cast(arg.inputs[0], types[i])] }
        : cast(arg, types[i], 'castsLeniently' in definition),
    );
    const described = inputs.map(describe);
    const type = resultType(definition.overloads[overload], described);
    const shared = {
      name,
      overload,
      inputs,
      type,
      nullable: isResultNullable(definition.overloads[overload], described),
    };
    if (definition.kind === 'aggregate')
      return { kind: 'Aggregate', ...shared, distinct: false, filtered: false, zone: zoneFor(name, type, inputs) };
    return { kind: 'Call', ...shared, zone: zoneFor(name, type, inputs, definition.usesZone), span };
  }

  const builder: Builder<Expr> = {
    literal,
    describe,
    cast: (value, type) => cast(value, type),
    tryCast: (value, type) => cast(value, type, true),
    call: (name, ...args) => builder.apply(name, args),
    apply(name, args) {
      const definition = findFunction(name) as RowFunction;
      if (definition.kind !== 'macro') return resolve(definition, args);
      if (args.length < definition.arity[0] || args.length > definition.arity[1])
        throw wrongArgumentCount(name, definition.arity, args.length);
      return evaluatingOnce(definition.expand(args, builder, site), args);
    },
  };
  return builder;
}

export function castCall(
  value: Expr,
  type: DataType,
  orNull: boolean,
  zone: () => string | undefined,
  span?: Span,
): Call {
  if (!(orNull ? canTryCast : canCast)(value.type, type)) {
    throw new SqlError(
      'DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION',
      `${typeSql(value.type)} cannot be cast to ${typeSql(type)}.`,
      span,
    );
  }
  const nullable = orNull || value.nullable || (isFloating(value.type) && type.kind === 'decimal');
  const usesZone = holdsInstants(type) || holdsInstants(value.type);
  return {
    kind: 'Call',
    name: orNull ? 'try_cast' : 'cast',
    overload: 0,
    inputs: [value],
    type,
    nullable,
    zone: usesZone ? zone() : undefined,
    span,
  };
}

/** For calls that do not depend on the time zone. */
export const { call, apply, cast } = builderFor(() => undefined);

/**
 * `value` as the key of a group, a join or a window. -0.0 equals 0.0 but has other bits, so the plan replaces it, as
 * Spark's NormalizeFloatingNumbers does, and the runtime may compare keys by their bits.
 */
export const asKey = (value: Expr): Expr =>
  containsType(value.type, isFloating) ? call('$normalize_zeros', value) : value;
