// CASE and its relatives. They evaluate only the arguments that they need.
import { BOOLEAN, VOID } from '../../core/types.js';
import { ANY, commonType, toCommonType } from '../coercion.js';
import { defineMacro, defineScalar, firstType } from '../definition.js';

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
