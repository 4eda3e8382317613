// JavaScript values as SQL literals.
import { toUSVString } from 'node:util';
import type { Parameters } from '../analyzer/context.js';
import { digitCount } from '../core/decimal.js';
import { SqlError } from '../core/errors.js';
import { UTC } from '../core/time-zone.js';
import {
  arrayType,
  BIGINT,
  BINARY,
  BOOLEAN,
  DOUBLE,
  decimalType,
  INT,
  MAX_PRECISION,
  STRING,
  TIMESTAMP,
  VOID,
} from '../core/types.js';
import { converterOf } from '../functions/cast/converters.js';
import { commonType } from '../functions/coercion.js';
import { type Literal, literal } from '../logical/expression.js';

export type Parameter = number | bigint | string | boolean | null | Date | Uint8Array | readonly Parameter[];
/** By name for `:name`, or in order for `?` and `$1`. */
export type ParameterValues = Readonly<Record<string, Parameter>> | readonly Parameter[];

/** An interface has no index signature, so it is no `ParameterValues`. This checks it property by property. */
export type ParametersIn<P> = object & { readonly [Name in keyof P]: Parameter };

/** Whole numbers take the type that they would as literals, so that they match the cache in the same way. */
export function literalOf(value: Parameter, label: string): Literal {
  const invalid = (what: string) => new SqlError('INVALID_SQL_ARG', `${label} is ${what}.`);
  if (value === null) return literal(null, VOID);
  if (typeof value === 'boolean') return literal(value, BOOLEAN);
  if (typeof value === 'string') return literal(toUSVString(value), STRING);
  if (typeof value === 'number' && (!Number.isSafeInteger(value) || Object.is(value, -0)))
    return literal(value, DOUBLE);
  if (typeof value === 'number') return (value | 0) === value ? literal(value, INT) : literal(BigInt(value), BIGINT);
  if (typeof value === 'bigint') {
    if (digitCount(value) > MAX_PRECISION) throw invalid(`longer than ${MAX_PRECISION} digits`);
    return literal(value, BigInt.asIntN(64, value) === value ? BIGINT : decimalType(digitCount(value), 0));
  }
  if (value instanceof Uint8Array) return literal(new Uint8Array(value), BINARY);
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw invalid('an invalid Date');
    return literal(BigInt(value.getTime()) * 1000n, TIMESTAMP);
  }
  if (!Array.isArray(value))
    throw invalid(
      value === undefined
        ? 'undefined; pass null for NULL'
        : 'not a number, bigint, string, boolean, Date, Buffer or array',
    );
  const elements = Array.from(value, (element) => literalOf(element, `An element of ${label.toLowerCase()}`));
  const type = commonType(elements.map((element) => element.type));
  if (!type) throw invalid('an array of mixed types');
  const values = elements.map((element) =>
    element.value === null ? null : converterOf(element.type, type, UTC)(element.value),
  );
  return literal(values, arrayType(type, values.includes(null)));
}

export function parametersOf(values: ParameterValues = []): Parameters {
  const entries: [string | number, Parameter][] = Array.isArray(values)
    ? [...values.entries()]
    : Object.entries(values);
  return new Map(
    entries.map(([name, value]) => [
      name,
      literalOf(value, `The parameter ${typeof name === 'string' ? `:${name}` : `number ${name + 1}`}`),
    ]),
  );
}
