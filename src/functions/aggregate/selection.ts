// Aggregates that pick or collect values of their group.

import { SqlError } from '../../core/errors.js';
import { arrayType, BOOLEAN, holdsMaps } from '../../core/types.js';
import { comparatorOf, equalityKeyOf, type Value } from '../../core/values.js';
import { ANY, ORDERABLE } from '../coercion.js';
import { constantOf } from '../constants.js';
import { defineAggregate, firstType } from '../definition.js';
import { inSetOrder } from './hash-order.js';

const pick = (name: string, aliases: string[], keepsFirst: boolean, doc: string, example: string) =>
  defineAggregate({
    name,
    aliases,
    doc: `${doc} With IGNORE NULLS, or \`true\` as the second argument, NULLs are passed over.`,
    display: ([value], written) => `${written}(${value})`,
    takesNullTreatment: true,
    params: [ANY, BOOLEAN],
    optional: 1,
    returns(args) {
      if (args[1]) constantOf(args[1], `The second argument of \`${name}\``);
      return args[0].type;
    },
    seesNulls: true,
    bind: () => () => {
      let picked: Value | undefined;
      return {
        add(value: Value, ignoresNulls = false) {
          if ((picked === undefined || !keepsFirst) && (value !== null || !ignoresNulls)) picked = value;
        },
        result: () => picked ?? null,
      };
    },
    examples: { [`${name}(x) IGNORE NULLS FROM VALUES NULL, 4, 9, NULL AS t(x)`]: example },
  });

export const picks = [
  pick('first', ['first_value'], true, "The value in the group's first row.", '4'),
  pick('last', ['last_value'], false, "The value in the group's last row.", '9'),
  pick('any_value', [], true, 'The value in some row of the group.', '4'),
];

const pickBy = (name: string, sign: number, adjective: string, example: string) =>
  defineAggregate({
    name,
    doc: `The first argument in the row where the second is ${adjective}.`,
    params: [ANY, ORDERABLE],
    returns: firstType,
    seesNulls: true,
    bind({ args }) {
      const compare = comparatorOf(args[1].type);
      return () => {
        let picked: Value = null;
        let best: Value = null;
        return {
          add(value: Value, key: Value) {
            if (key === null || (best !== null && sign * compare(key, best) < 0)) return;
            picked = value;
            best = key;
          },
          result: () => picked,
        };
      };
    },
    examples: { [`${name}(city, size) FROM VALUES ('Oslo', 7), ('Rome', 28) AS t(city, size)`]: example },
  });

export const picksBy = [pickBy('max_by', 1, 'greatest', 'Rome'), pickBy('min_by', -1, 'least', 'Oslo')];

export const collectList = defineAggregate({
  name: 'collect_list',
  aliases: ['array_agg'],
  doc: 'The values that are not NULL, as an array.',
  display: ([value]) => `collect_list(${value})`,
  params: [ANY],
  returns: ([{ type }]) => arrayType(type, false),
  nullable: 'never',
  bind: () => () => {
    const values: Value[] = [];
    return { add: (value: Value) => void values.push(value), result: () => values.slice() };
  },
  examples: { 'collect_list(x) FROM VALUES 3, NULL, 1, 3 AS t(x)': '[3, 1, 3]' },
});

export const collectSet = defineAggregate({
  name: 'collect_set',
  doc: 'The distinct values that are not NULL, as an array in no particular order.',
  ignoresDuplicates: true,
  params: [ANY],
  returns([{ type }]) {
    if (holdsMaps(type))
      throw new SqlError('DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE', '`collect_set` cannot compare maps.');
    return arrayType(type, false);
  },
  nullable: 'never',
  bind:
    ({ args: [{ type }] }) =>
    () => {
      const values = new Map<unknown, Value>();
      const keyOf = equalityKeyOf(type);
      return {
        add: (value: Value) => void values.set(keyOf(value), value),
        result: () => inSetOrder([...values.values()], type),
      };
    },
  examples: { 'collect_set(x) FROM VALUES 1, NULL, 2, 1 AS t(x)': '[1, 2]' },
});
