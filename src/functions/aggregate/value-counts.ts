// The values of a group, each with how often it occurs. It is the state of `mode` and of exact percentiles.
import { SqlError } from '../../core/errors.js';
import type { ArrayType, DataType, StructType } from '../../core/types.js';
import { arrayType, BIGINT, field, structType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { equalityKeyOf, identityKey } from '../../core/values.js';
import { ANY, ANY_ARRAY, INTEGRAL } from '../coercion.js';
import type { Accumulator, AggregateFunction, Argument } from '../definition.js';
import { defineAggregate, firstType } from '../definition.js';

const countsOf = ([{ type }]: readonly Argument[]) =>
  arrayType(structType([field('value', type, false), field('count', BIGINT, false)]), false);

/** The type of the values in a state. */
export const countedType = (state: DataType) => ((state as ArrayType).element as StructType).fields[0].type;

export const negativeFrequency = (frequency: number | bigint) =>
  new SqlError('NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION', `A frequency cannot be negative, but is ${frequency}.`);

/** Keeps the first of equal values, in the order of their arrival. */
function counting(keyOf: (value: Value) => unknown): Accumulator {
  const counts = new Map<unknown, readonly [Value, bigint]>();
  return {
    add(value: Value, frequency: number | bigint = 1) {
      if (frequency < 0) throw negativeFrequency(frequency);
      const key = keyOf(value);
      const [first, count] = counts.get(key) ?? [value, 0n];
      counts.set(key, [first, count + BigInt(frequency)]);
    },
    result: () => [...counts.values()],
  };
}

function merging({ add, result }: Accumulator): Accumulator {
  return {
    add(counts: readonly [never, never][]) {
      for (const [value, count] of counts) add(value, count);
    },
    result,
  };
}

function family(
  name: string,
  keyOfType: typeof equalityKeyOf,
  traits: Pick<AggregateFunction, 'dependsOnOrder'>,
): AggregateFunction[] {
  const shared = { rollup: `$merge_${name}`, nullable: 'never', ...traits } as const;
  return [
    defineAggregate({
      name: `$${name}`,
      ...shared,
      params: [ANY, INTEGRAL],
      optional: 1,
      returns: countsOf,
      bind:
        ({ type }) =>
        () =>
          counting(keyOfType(countedType(type))),
    }),
    defineAggregate({
      name: shared.rollup,
      ...shared,
      params: [ANY_ARRAY],
      returns: firstType,
      bind:
        ({ type }) =>
        () =>
          merging(counting(keyOfType(countedType(type)))),
    }),
  ];
}

export const valueCounts = [
  // Each value comes once, in the order of first arrival.
  ...family('value_counts', equalityKeyOf, { dependsOnOrder: true }),
  // Values come in any order and may come several times, which spares looking up those that seldom repeat.
  // The two zeros stay apart.
  ...family('value_weights', () => identityKey, {}),
];
