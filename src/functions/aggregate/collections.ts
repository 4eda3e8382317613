// Aggregates that collect the values of their group.
import { SqlError } from '../../core/errors.js';
import type { ArrayType, DataType } from '../../core/types.js';
import { arrayType, holdsMaps } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { equalityKeyOf } from '../../core/values.js';
import { ANY, ANY_ARRAY } from '../coercion.js';
import type { Accumulator } from '../definition.js';
import { defineAggregate, firstType } from '../definition.js';
import { defineFinisher } from './finishing.js';
import { inSetOrder } from './hash-order.js';

export const collectList = defineAggregate({
  name: 'collect_list',
  aliases: ['array_agg'],
  doc: 'The values that are not NULL, as an array.',
  display: ([value]) => `collect_list(${value})`,
  rollup: '$merge_lists',
  dependsOnOrder: true,
  params: [ANY],
  returns: ([{ type }]) => arrayType(type, false),
  nullable: 'never',
  bind: () => () => {
    const values: Value[] = [];
    return { add: (value: Value) => void values.push(value), result: () => values.slice() };
  },
  examples: { 'collect_list(x) FROM VALUES 3, NULL, 1, 3 AS t(x)': '[3, 1, 3]' },
});

/** The rollup of an aggregate that collects: it adds each element of each list. */
const merging = (create: () => Accumulator) => (): Accumulator => {
  const { add, result } = create();
  return {
    add(values: readonly never[]) {
      for (const value of values) add(value);
    },
    result,
  };
};

const MERGING = { dependsOnOrder: true, params: [ANY_ARRAY], returns: firstType, nullable: 'never' } as const;

export const mergeLists = defineAggregate({
  name: '$merge_lists',
  rollup: '$merge_lists',
  ...MERGING,
  bind: (call) => merging(collectList.overloads[0].bind(call)),
});

/** Keeps the first of equal values, in the order of their arrival. */
const distinctValuesOf = (type: DataType) => (): Accumulator => {
  const values = new Map<unknown, Value>();
  const keyOf = equalityKeyOf(type);
  return {
    add(value: Value) {
      const key = keyOf(value);
      if (!values.has(key)) values.set(key, value);
    },
    result: () => [...values.values()],
  };
};

export const distinctValues = defineAggregate({
  name: '$distinct_values',
  rollup: '$merge_distinct_values',
  dependsOnOrder: true,
  ignoresDuplicates: true,
  params: [ANY],
  returns: ([{ type }]) => arrayType(type, false),
  nullable: 'never',
  bind: ({ args }) => distinctValuesOf(args[0].type),
});

export const mergeDistinctValues = defineAggregate({
  name: '$merge_distinct_values',
  rollup: '$merge_distinct_values',
  ...MERGING,
  bind: ({ type }) => merging(distinctValuesOf((type as ArrayType).element)),
});

export const setOrder = defineFinisher({
  name: '$in_set_order',
  returns: firstType,
  nullable: 'never',
  neverFails: true,
  bind:
    ({ type }) =>
    (lists) =>
      inSetOrder(lists, (type as ArrayType).element),
});

export const collectSet = defineAggregate({
  name: 'collect_set',
  doc: 'The distinct values that are not NULL, as an array in no particular order.',
  dependsOnOrder: true,
  ignoresDuplicates: true,
  params: [ANY],
  returns([{ type }]) {
    if (holdsMaps(type))
      throw new SqlError('DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE', '`collect_set` cannot compare maps.');
    return arrayType(type, false);
  },
  nullable: 'never',
  bind({ args, type, zone }) {
    const ordered = setOrder.overloads[0].bind!({ args: [{ type, nullable: false }], type, zone });
    return () => {
      const { add, result } = distinctValuesOf(args[0].type)();
      return { add, result: () => ordered(result() as never) };
    };
  },
  decompose: ([value], { call }) => call('$in_set_order', call('$distinct_values', value)),
  examples: { 'collect_set(x) FROM VALUES 1, NULL, 2, 1 AS t(x)': '[1, 2]' },
});
