// Aggregates of conditions and of bits.
import { BIGINT, BOOLEAN } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { INTEGRAL } from '../coercion.js';
import { type Accumulator, defineAggregate, firstType } from '../definition.js';

const reducing =
  <T extends Value>(combine: (a: T, b: T) => T) =>
  () =>
  (): Accumulator => {
    let total: T | null = null;
    return {
      add(value: T) {
        total = total === null ? value : combine(total, value);
      },
      result: () => total,
    };
  };

export const boolAnd = defineAggregate({
  name: 'bool_and',
  aliases: ['every'],
  doc: 'Whether all values that are not NULL are true.',
  rollup: 'bool_and',
  ignoresDuplicates: true,
  params: [BOOLEAN],
  returns: BOOLEAN,
  bind: reducing<boolean>((a, b) => a && b),
  examples: { 'bool_and(x > 1) FROM VALUES 2, NULL, 3 AS t(x)': 'true' },
});

export const boolOr = defineAggregate({
  name: 'bool_or',
  aliases: ['some', 'any'],
  doc: 'Whether any value is true.',
  rollup: 'bool_or',
  ignoresDuplicates: true,
  params: [BOOLEAN],
  returns: BOOLEAN,
  bind: reducing<boolean>((a, b) => a || b),
  examples: { 'bool_or(x > 5) FROM VALUES 2, NULL, 3 AS t(x)': 'false' },
});

export const countIf = defineAggregate({
  name: 'count_if',
  doc: 'The rows in which a condition is true.',
  params: [BOOLEAN],
  returns: BIGINT,
  nullable: 'never',
  bind: () => () => {
    let rows = 0;
    return { add: (holds: boolean) => void (rows += Number(holds)), result: () => BigInt(rows) };
  },
  decompose: ([holds], { call, literal }) =>
    call('count', call('case', holds, literal(true, BOOLEAN), literal(null, BOOLEAN))),
  examples: { 'count_if(x > 1) FROM VALUES 1, 2, NULL, 3 AS t(x)': '2' },
});

/** `combine` is typed for numbers, but JavaScript's bit operators work on bigints too. */
const bitwise = (operator: string, combine: (a: number, b: number) => number, example: string) =>
  defineAggregate({
    name: `bit_${operator}`,
    doc: `The bitwise ${operator.toUpperCase()} of the values that are not NULL.`,
    rollup: `bit_${operator}`,
    params: [INTEGRAL],
    returns: firstType,
    bind: reducing(combine),
    examples: { [`bit_${operator}(x) FROM VALUES 12, 10 AS t(x)`]: example },
  });

export const bitwiseAggregates = [
  bitwise('and', (a, b) => a & b, '8'),
  bitwise('or', (a, b) => a | b, '14'),
  bitwise('xor', (a, b) => a ^ b, '6'),
];
