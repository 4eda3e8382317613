// Comparisons, IN and BETWEEN.

import { compareTexts, equalTexts } from '../../columnar/compare-rows.js';
import type { Code } from '../../core/code.js';
import { FALSE, js } from '../../core/code.js';
import { BOOLEAN, type DataType, isFloating, isNumberLike, isOrderable, isText } from '../../core/types.js';
import { comparatorOf, compareDoubles, equalityKeyOf, type Value } from '../../core/values.js';
import type { Emitter, Operand } from '../code.js';
import { emitCall } from '../code.js';
import { ANY, commonType } from '../coercion.js';
import { type Argument, defineMacro, defineScalar, infix, TOTAL } from '../definition.js';
import { emitIsOneOf } from '../string/constant-tests.js';
import { decimalOperands } from './numeric-operands.js';
import { comparedVectors, membershipOnVectors, nullSafeEquality } from './vector-comparison.js';

/** Structs compare by position, whatever their fields are called. */
function comparableTypes(args: readonly Argument[]): DataType[] | undefined {
  const [first] = args.map(({ type }) => type);
  const named = (type: DataType): DataType =>
    type.kind === 'struct' && first.kind === 'struct'
      ? { ...type, fields: type.fields.map((child, i) => ({ ...child, name: first.fields[i]?.name ?? '' })) }
      : type;
  const common = commonType(decimalOperands(args) ?? args.map(({ type }) => named(type)));
  return common && isOrderable(common) ? args.map(() => common) : undefined;
}

function emitComparison(symbol: Code, [a, b]: readonly Operand[], type: DataType, emitter: Emitter): Code | undefined {
  if (isText(type)) {
    return symbol === EQUALS
      ? emitCall(emitter, equalTexts, a, b)
      : js`${emitCall(emitter, compareTexts, a, b)} ${symbol} 0`;
  }
  if (!isNumberLike(type)) return undefined;
  const plain = js`${a.value} ${symbol} ${b.value}`;
  if (!isFloating(type)) return plain;
  return js`${a.value} === ${a.value} && ${b.value} === ${b.value} ? ${plain} : ${emitter.constant(compareDoubles)}(${a.value}, ${b.value}) ${symbol} 0`;
}

const EQUALS = js`===`;
const COMPARISON = { params: [ANY, ANY], coerce: comparableTypes, returns: BOOLEAN, ...TOTAL } as const;

const comparison = (
  name: string,
  symbol: Code,
  holds: (order: number) => boolean,
  meaning: string,
  examples: Record<string, string>,
) =>
  defineScalar({
    name,
    doc: `Whether the left value is ${meaning} the right one.`,
    display: infix(name),
    examples,
    ...COMPARISON,
    ...(symbol === EQUALS && { aliases: ['=='], commutative: true }),
    bind({ args }) {
      const compare = comparatorOf(args[0].type);
      return (a: Value, b: Value) => holds(compare(a, b));
    },
    emit(operands, emitter, { args: [{ type }, { constant }] }) {
      const isTextConstant = symbol === EQUALS && typeof constant === 'string';
      return isTextConstant
        ? emitIsOneOf(operands[0], [constant], emitter)
        : emitComparison(symbol, operands, type, emitter);
    },
    bindVector: ({ args }) => comparedVectors(args[0].type, holds),
  });

export const comparisons = [
  comparison('=', EQUALS, (order) => order === 0, 'equal to', {
    "'a' = 'A'": 'false',
    '1 = 1.0': 'true',
    "CAST('NaN' AS DOUBLE) = CAST('NaN' AS DOUBLE)": 'true',
  }),
  comparison('<', js`<`, (order) => order < 0, 'less than', { "'Z' < 'a'": 'true', '1 < NULL': 'NULL' }),
  comparison('<=', js`<=`, (order) => order <= 0, 'at most', { '2 <= 2': 'true' }),
  comparison('>', js`>`, (order) => order > 0, 'greater than', { "CAST('NaN' AS DOUBLE) > 1e308": 'true' }),
  comparison('>=', js`>=`, (order) => order >= 0, 'at least', { "DATE '2024-01-01' >= '2023-12-31'": 'true' }),
];

export const notEqual = defineMacro({
  name: '!=',
  aliases: ['<>'],
  doc: 'Whether two values differ.',
  arity: [2, 2],
  display: (args) => `(NOT ${infix('=')(args)})`,
  expand: (args, { call }) => call('not', call('=', ...args)),
  examples: { '1 <> 2': 'true' },
});

export const nullSafeEqual = defineScalar({
  name: '<=>',
  aliases: ['equal_null'],
  doc: 'Like `=`, but NULL equals NULL and differs from all else.',
  commutative: true,
  display: (args, name) => (name === '<=>' ? infix(name)(args) : `equal_null(${args.join(', ')})`),
  ...COMPARISON,
  nullable: 'never',
  seesNulls: true,
  bind({ args }) {
    const compare = comparatorOf(args[0].type);
    return (a: Value, b: Value) => (a === null || b === null ? a === b : compare(a, b) === 0);
  },
  emitWithNulls([a, b], emitter, { args }) {
    const isEqual = emitComparison(EQUALS, [a, b], args[0].type, emitter);
    if (!isEqual) return undefined;
    const value = emitter.local(js`${a.isNull} || ${b.isNull} ? ${a.isNull} && ${b.isNull} : (${isEqual})`);
    return { value, isNull: FALSE };
  },
  bindVector: ({ args }) => nullSafeEquality(args[0].type),
  examples: { 'NULL <=> NULL': 'true', '1 <=> NULL': 'false' },
});

export const between = defineMacro({
  name: 'between',
  doc: 'Whether a value lies in a range, ends included.',
  arity: [3, 3],
  expand: ([value, low, high], { call }) => call('and', call('>=', value, low), call('<=', value, high)),
  examples: { '3 BETWEEN 1 AND 3': 'true' },
});

export const isIn = defineScalar({
  name: 'in',
  doc: 'Whether a value equals one in a list. Without a match, a NULL in the list gives NULL.',
  display: ([value, ...list]) => `(${value} IN (${list.join(', ')}))`,
  params: [ANY],
  rest: ANY,
  returns: BOOLEAN,
  ...TOTAL,
  // Unlike the two sides of a comparison, integer literals in a list keep their full width.
  coerce: (args) => comparableTypes(args.map(({ type }) => ({ type, nullable: true }))),
  bindLazy({ args }, [tested, ...list]) {
    const { type } = args[0];
    const keyOf = equalityKeyOf(type);
    const constants = new Set(
      args.slice(1).flatMap(({ constant }) => (constant === undefined ? [] : [keyOf(constant)])),
    );
    const others = list.filter((_, i) => args[i + 1].constant === undefined);
    const compare = comparatorOf(type);
    return (row) => {
      const value = tested(row);
      if (value === null) return list.length > 0 ? null : false;
      if (constants.has(keyOf(value))) return true;
      let sawNull = constants.has(null);
      for (const other of others) {
        const candidate = other(row);
        if (candidate === null) sawNull = true;
        else if (compare(value, candidate) === 0) return true;
      }
      return sawNull ? null : false;
    };
  },
  bindLazyVector: membershipOnVectors,
  examples: { '2 IN (1, 2)': 'true', '3 IN (1, NULL)': 'NULL' },
});
