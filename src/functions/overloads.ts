// Choosing the overload of a call, and the casts that its arguments need.
import { SqlError } from '../core/errors.js';
import { type DataType, sameType, typeSql } from '../core/types.js';
import { canPassAs } from './coercion.js';
import type { Argument, Parameter, Signature, TypeClass } from './definition.js';

export type Match = Readonly<{ overload: number; types: readonly DataType[] }>;

const choicesOf = (parameter: Parameter) =>
  (Array.isArray(parameter) ? parameter : [parameter]) as readonly (DataType | TypeClass)[];
const parameterAt = (signature: Signature, index: number) => signature.params[index] ?? signature.rest!;

/** The type that an argument takes on for `parameter`. */
function typeFor(type: DataType, parameter: Parameter, mayCast: boolean): DataType | undefined {
  const choices = choicesOf(parameter);
  if (choices.some((choice) => ('accepts' in choice ? choice.accepts(type) : sameType(choice, type)))) return type;
  for (const choice of mayCast ? choices : []) {
    const converted = 'accepts' in choice ? choice.convert?.(type) : canPassAs(type, choice) ? choice : undefined;
    if (converted) return converted;
  }
  return undefined;
}

function fitAll(signature: Signature, args: readonly Argument[], mayCast: boolean): readonly DataType[] | undefined {
  const types = args.map((arg, i) => typeFor(arg.type, parameterAt(signature, i), mayCast));
  if (!types.every((type) => type !== undefined)) return undefined;
  return signature.coerce
    ? signature.coerce(args.map((arg, i) => (types[i] === arg.type ? arg : { type: types[i], nullable: arg.nullable })))
    : types;
}

const arityOf = ({ params, optional = 0, rest }: Signature) =>
  [params.length - optional, rest ? Number.POSITIVE_INFINITY : params.length] as const;

const INTERNAL_NAMES = new Map([
  ['$item', '[]'],
  ['$windows', 'window'],
  ['$explode_windows', 'window'],
  ['$aes_encrypt_each', 'aes_encrypt'],
]);

/** An internal function is named after what the user wrote. */
const shownName = (name: string) => `\`${INTERNAL_NAMES.get(name) ?? name.replace(/^\$/, '')}\``;

export function wrongArgumentCount(name: string, [min, max]: readonly [number, number], count: number): SqlError {
  const expected = min === max ? `${min}` : Number.isFinite(max) ? `${min} to ${max}` : `at least ${min}`;
  return new SqlError(
    'WRONG_NUM_ARGS.WITHOUT_SUGGESTION',
    `${shownName(name)} takes ${expected} arguments, but got ${count}.`,
  );
}

function mismatch(name: string, all: readonly Signature[], args: readonly Argument[]): SqlError {
  const takes = (signature: Signature, i: number) =>
    typeFor(args[i].type, parameterAt(signature, i), true) !== undefined;
  // The first argument tells which overload is meant, unless that one looks for a type that suits all arguments.
  const likely = all.filter((signature) => args.length > 0 && takes(signature, 0));
  const candidates = likely.length > 0 && likely.every(({ coerce }) => !coerce) ? likely : all;
  const index = args.findIndex((_, i) => !candidates.some((signature) => takes(signature, i)));
  if (index < 0) {
    const condition = /^\w/.test(name) ? 'DATATYPE_MISMATCH.DATA_DIFF_TYPES' : 'DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES';
    return new SqlError(
      condition,
      `${shownName(name)} cannot take arguments of types ${args.map(({ type }) => typeSql(type)).join(', ')} together.`,
    );
  }
  const wanted = candidates
    .flatMap((signature) => choicesOf(parameterAt(signature, index)))
    .map((choice) => ('accepts' in choice ? choice.name : typeSql(choice)));
  return new SqlError(
    'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
    `Argument ${index + 1} of ${shownName(name)} must be ${[...new Set(wanted)].join(' or ')}, but is ${typeSql(args[index].type)}.`,
  );
}

export function matchOverload(name: string, overloads: readonly Signature[], args: readonly Argument[]): Match {
  const candidates = overloads.filter(
    ({ params, optional = 0, rest }) =>
      args.length >= params.length - optional && (rest || args.length <= params.length),
  );
  if (candidates.length === 0) {
    const arities = overloads.map(arityOf);
    throw wrongArgumentCount(
      name,
      [Math.min(...arities.map(([min]) => min)), Math.max(...arities.map(([, max]) => max))],
      args.length,
    );
  }
  for (const mayCast of [false, true]) {
    for (const signature of candidates) {
      const types = fitAll(signature, args, mayCast);
      if (types) return { overload: overloads.indexOf(signature), types };
    }
  }
  throw mismatch(name, candidates, args);
}

export const resultType = ({ returns }: Signature, args: readonly Argument[]) =>
  typeof returns === 'function' ? returns(args) : returns;

export function isResultNullable({ nullable }: Signature, args: readonly Argument[]): boolean {
  if (typeof nullable === 'function') return nullable(args);
  return nullable === 'withArguments' ? args.some((arg) => arg.nullable) : nullable !== 'never';
}
