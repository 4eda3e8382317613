import type { DataType, StructType } from '../../core/types.js';
import { BOOLEAN, INT, STRING } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { ANY, ANY_STRUCT, ORDERABLE } from '../coercion.js';
import { constantOf } from '../constants.js';
import type { Accumulator } from '../definition.js';
import { defineAggregate, firstType } from '../definition.js';

const picking = (keepsFirst: boolean) => () => (): Accumulator => {
  let picked: Value | undefined;
  return {
    add(value: Value, ignoresNulls = false) {
      if ((picked === undefined || !keepsFirst) && (value !== null || !ignoresNulls)) picked = value;
    },
    result: () => picked ?? null,
  };
};

/** The first or last value that is not NULL. */
export const presentPicks = ['$first_present', '$last_present'].map((name) =>
  defineAggregate({
    name,
    rollup: name,
    dependsOnOrder: true,
    params: [ANY],
    returns: firstType,
    bind: picking(name === '$first_present'),
  }),
);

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
    dependsOnOrder: true,
    bind: picking(keepsFirst),
    decompose([value, ignoresNulls], { call, describe, literal }) {
      const present = keepsFirst ? '$first_present' : '$last_present';
      if (!describe(value).nullable || (ignoresNulls && describe(ignoresNulls).constant)) return call(present, value);
      // In a struct, a row whose value is NULL differs from no row at all.
      return call('$field', call(present, call('named_struct', literal('value', STRING), value)), literal(0, INT));
    },
    examples: { [`${name}(x) IGNORE NULLS FROM VALUES NULL, 4, 9, NULL AS t(x)`]: example },
  });

export const picks = [
  pick('first', ['first_value'], true, "The value in the group's first row.", '4'),
  pick('last', ['last_value'], false, "The value in the group's last row.", '9'),
  pick('any_value', [], true, 'The value in some row of the group.', '4'),
];

/** Keeps the pair of a value and a key whose key is greatest, or least if `sign` is negative. The last of equals wins. */
function bestPair(keyType: DataType, sign: number): () => Accumulator {
  const compare = comparatorOf(keyType);
  return () => {
    let best: readonly Value[] | null = null;
    return {
      add(pair: readonly Value[]) {
        if (pair[1] !== null && (best === null || sign * compare(pair[1], best[1]) >= 0)) best = pair;
      },
      result: () => best,
    };
  };
}

const pickBy = (name: string, sign: number, adjective: string, example: string) => [
  defineAggregate({
    name,
    doc: `The first argument in the row where the second is ${adjective}.`,
    params: [ANY, ORDERABLE],
    returns: firstType,
    seesNulls: true,
    dependsOnOrder: true,
    bind({ args }) {
      const create = bestPair(args[1].type, sign);
      return () => {
        const { add, result } = create();
        return {
          add: (value: Value, key: Value) => add([value, key] as never),
          result: () => (result() as Value[] | null)?.[0] ?? null,
        };
      };
    },
    decompose([value, key], { call, literal }) {
      const pair = call('named_struct', literal('value', STRING), value, literal('key', STRING), key);
      return call('$field', call(`$${name}`, pair), literal(0, INT));
    },
    examples: { [`${name}(city, size) FROM VALUES ('Oslo', 7), ('Rome', 28) AS t(city, size)`]: example },
  }),
  defineAggregate({
    name: `$${name}`,
    rollup: `$${name}`,
    dependsOnOrder: true,
    params: [ANY_STRUCT],
    returns: firstType,
    bind: ({ type }) => bestPair((type as StructType).fields[1].type, sign),
  }),
];

export const picksBy = [...pickBy('max_by', 1, 'greatest', 'Rome'), ...pickBy('min_by', -1, 'least', 'Oslo')];
