import { BINARY, BOOLEAN, type DataType, INT, STRING, VOID } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { ANY, commonType, toCommonType } from '../coercion.js';
import { extremeOf, requireOrderable, widerWithoutStrings } from '../collection/shared.js';
import { defineMacro, defineScalar, firstType } from '../definition.js';
import { caseOnVectors, coalesceOnVectors, eltOnVectors, outsideChoices } from './branches.js';
import { extremeOperands } from './vector-comparison.js';

/** Arguments alternate between conditions and results, and end with the ELSE result. */
const isResult = (_: unknown, index: number, args: readonly unknown[]) => index % 2 === 1 || index === args.length - 1;

export const caseWhen = defineScalar({
  name: 'case',
  doc: 'The result of the first branch whose condition holds.',
  params: [ANY, ANY, ANY],
  rest: ANY,
  neverFails: true,
  coerce(args) {
    const common = commonType(args.filter(isResult).map(({ type }) => type));
    const isWellFormed =
      args.length % 2 === 1 && args.every((arg, i) => isResult(arg, i, args) || arg.type.kind === 'boolean');
    return common && isWellFormed ? args.map((arg, i) => (isResult(arg, i, args) ? common : BOOLEAN)) : undefined;
  },
  returns: (args) => commonType(args.filter(isResult).map(({ type }) => type))!,
  nullable: (args) => args.filter(isResult).some(({ nullable }) => nullable),
  bindLazy: (_, args) => (row) => {
    for (let i = 0; i + 1 < args.length; i += 2) if (args[i](row) === true) return args[i + 1](row);
    return args[args.length - 1](row);
  },
  bindLazyVector: caseOnVectors,
  examples: { "CASE WHEN 1 > 2 THEN 'a' WHEN 2 > 1 THEN 'b' END": 'b', "CASE 3 WHEN 1 THEN 'a' END": 'NULL' },
});

export const ifElse = defineMacro({
  name: 'if',
  doc: 'The second argument if the first is true, and otherwise the third.',
  arity: [3, 3],
  display: (args) => `(IF(${args.join(', ')}))`,
  expand: ([test, ...results], { call, cast, describe }) =>
    call('case', describe(test).type.kind === 'void' ? cast(test, BOOLEAN) : test, ...results),
  examples: { "if(1 < 2, 'yes', 'no')": 'yes' },
});

export const coalesce = defineScalar({
  name: 'coalesce',
  doc: 'The first argument that is not NULL.',
  params: [ANY],
  rest: ANY,
  coerce: toCommonType,
  returns: firstType,
  neverFails: true,
  nullable: (args) => args.every(({ nullable }) => nullable),
  bindLazy: (_, args) => (row) => {
    for (const arg of args) {
      const value = arg(row);
      if (value !== null) return value;
    }
    return null;
  },
  bindLazyVector: coalesceOnVectors,
  examples: { 'coalesce(NULL, 2, 3)': '2' },
});

export const nvl = defineMacro({
  name: 'nvl',
  aliases: ['ifnull'],
  doc: 'The second argument if the first is NULL, and otherwise the first.',
  arity: [2, 2],
  expand: (args, { call }) => call('coalesce', ...args),
  examples: { "nvl(NULL, 'none')": 'none' },
});

export const nullIf = defineMacro({
  name: 'nullif',
  doc: 'NULL if the arguments are equal, and otherwise the first.',
  arity: [2, 2],
  expand: ([value, other], { call, literal }) => call('case', call('=', value, other), literal(null, VOID), value),
  examples: { 'nullif(0, 0)': 'NULL', 'nullif(5, 0)': '5' },
});

export const nvl2 = defineMacro({
  name: 'nvl2',
  doc: 'The second argument if the first is not NULL, and otherwise the third.',
  arity: [3, 3],
  expand: ([test, ...results], { call }) => call('case', call('isnotnull', test), ...results),
  examples: { "nvl2(NULL, 'some', 'none')": 'none' },
});

export const nullIfZero = defineMacro({
  name: 'nullifzero',
  doc: 'NULL for zero, and otherwise the argument.',
  arity: [1, 1],
  expand: ([value], { call, literal }) => call('nullif', value, literal(0, INT)),
  examples: { 'nullifzero(0)': 'NULL' },
});

export const zeroIfNull = defineMacro({
  name: 'zeroifnull',
  doc: 'Zero for NULL, and otherwise the argument.',
  arity: [1, 1],
  expand: ([value], { call, literal }) => call('coalesce', value, literal(0, INT)),
  examples: { 'zeroifnull(NULL)': '0' },
});

export const elt = defineScalar({
  name: 'elt',
  doc: 'The argument at the position that the first one gives, counted from 1 after it.',
  params: [INT, [STRING, BINARY]],
  rest: [STRING, BINARY],
  coerce([, ...choices]) {
    const type = choices.every((choice) => choice.type.kind === 'binary') ? BINARY : STRING;
    return [INT, ...choices.map(() => type)];
  },
  returns: ([, choice]) => choice.type,
  bindLazy: (_, args) => (row) => {
    const position = args[0](row) as number | null;
    if (position === null) return null;
    if (position > 0 && position < args.length) return args[position](row);
    throw outsideChoices(position, args.length - 1);
  },
  bindLazyVector: eltOnVectors,
  examples: { "elt(2, 'oak', 'elm')": 'elm' },
});

function extreme(name: string, sign: number, doc: string, example: string) {
  return defineScalar({
    name,
    doc,
    params: [ANY, ANY],
    rest: ANY,
    coerce(args) {
      const common = args.reduce<DataType | undefined>((a, { type }) => a && widerWithoutStrings(a, type), VOID);
      return common && args.map(() => common);
    },
    returns: ([{ type }]) => requireOrderable(type, name),
    nullable: (args) => args.every(({ nullable }) => nullable),
    neverFails: true,
    seesNulls: true,
    bind({ type }) {
      const compare = comparatorOf(type);
      return (...values: Value[]) => extremeOf(values, compare, sign);
    },
    bindVector: ({ type }) => extremeOperands(type, sign),
    examples: { [`${name}(4, NULL, 9)`]: example },
  });
}

export const extremeArguments = [
  extreme('greatest', 1, 'The greatest argument that is not NULL.', '9'),
  extreme('least', -1, 'The least argument that is not NULL.', '4'),
];
