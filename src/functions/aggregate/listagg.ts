// Joining the texts of a group.

import { scratch } from '../../columnar/allocator.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { sortedInLists } from '../../columnar/radix-sort.js';
import { copyWords, fieldsOf, gather, rowsInBase, viewOf } from '../../columnar/select.js';
import { totalLengthOf } from '../../columnar/sizes.js';
import type { ListVector, TextVector } from '../../columnar/vector.js';
import { baseOf, listVector, storedChildTypes, textVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { ArrayType, DataType } from '../../core/types.js';
import { arrayType, BOOLEAN, isText, VOID } from '../../core/types.js';
import { comparatorOf, MAX_INT, type Value } from '../../core/values.js';
import { ORDERABLE, TEXT } from '../coercion.js';
import { constantOrNull } from '../constants.js';
import { type Argument, defineAggregate, withDefaults } from '../definition.js';
import { wrongArgumentCount } from '../overloads.js';
import { defineFinisher } from './finishing.js';
import { misusedWithinGroup } from './within-group.js';

const fieldTypesIn = (rows: DataType) => storedChildTypes((rows as ArrayType).element);

type Row = readonly Value[];

function rowOrder(args: readonly Argument[]): (a: Row, b: Row) => number {
  const comparators = args.map(({ type }) => comparatorOf(type));
  return (a, b) => {
    for (let key = 2; key < args.length; key += 3) {
      const order =
        a[key] === null || b[key] === null
          ? (Number(b[key] === null) - Number(a[key] === null)) * (a[key + 2] ? 1 : -1)
          : comparators[key](a[key], b[key]) * (a[key + 1] ? 1 : -1);
      if (order !== 0) return order;
    }
    return 0;
  };
}

/** Takes rows of a value and its keys, and for each key whether it ascends and whether its NULLs come first. */
export const sortedValues = defineFinisher({
  name: '$sorted_values',
  returns: ([{ type }]) => arrayType(fieldTypesIn(type)[0]),
  nullable: 'never',
  neverFails: true,
  bind({ args }) {
    const keys = fieldTypesIn(args[0].type)
      .slice(1)
      .map((type, i) => ({
        expr: { type },
        ascending: args[i * 2 + 1].constant as boolean,
        nullsFirst: args[i * 2 + 2].constant as boolean,
      }));
    return ({ offsets, elements }) => {
      const [values, ...keyValues] = fieldsOf(elements);
      return listVector(offsets, gather([values], sortedInLists(offsets, keyValues, keys))[0]);
    };
  },
});

function joinTexts({ offsets, elements, length }: ListVector, delimiter: DataView): TextVector {
  const { offsets: starts, bytes, nulls } = baseOf(elements) as TextVector;
  const rows = rowsInBase(elements);
  const byteCount = totalLengthOf(elements) + rows.length * delimiter.byteLength;
  if (byteCount > MAX_INT) throw new SqlError('UNABLE_TO_ACQUIRE_MEMORY', 'The results of `listagg` exceed 2 GB.');
  const joined = scratch.allocate(Uint8Array, byteCount);
  const ends = scratch.allocate(Int32Array, length + 1).fill(0, 0, 1);
  const isEmpty = scratch.allocate(Uint8Array, length).fill(1);
  const source = viewOf(bytes);
  const target = viewOf(joined);
  let written = 0;
  for (let list = 0; list < length; list++) {
    for (let at = offsets[list]; at < offsets[list + 1]; at++) {
      const row = rows[at];
      if (nulls?.[row]) continue;
      if (!isEmpty[list]) {
        copyWords(delimiter, 0, delimiter.byteLength, target, written);
        written += delimiter.byteLength;
      }
      copyWords(source, starts[row], starts[row + 1], target, written);
      written += starts[row + 1] - starts[row];
      isEmpty[list] = 0;
    }
    ends[list + 1] = written;
  }
  return textVector(ends, joined.subarray(0, written), unlessEmpty(isEmpty));
}

/** Lists with no value but NULL give NULL. */
export const joinedTexts = defineFinisher({
  name: '$join_texts',
  returns: ([, delimiter]) => delimiter.type,
  neverFails: true,
  bind({ args }) {
    const delimiter = viewOf(Buffer.from((args[1].constant ?? '') as string));
    return (lists) => joinTexts(lists, delimiter);
  },
});

export const listagg = defineAggregate({
  name: 'listagg',
  aliases: ['string_agg'],
  doc: 'Joins the strings or binary values that are not NULL, with an optional delimiter, in the order given by WITHIN GROUP.',
  display: withDefaults(1, 'NULL'),
  withinGroup(args, keys, { describe, literal }, distinct) {
    if (args.length < 1 || args.length > 2) throw wrongArgumentCount('listagg', [1, 2], args.length);
    const [value, delimiter = literal(null, VOID)] = args;
    constantOrNull(describe(delimiter), 'The delimiter of `listagg`');
    if (distinct && keys.some((key) => key.value !== value || !isText(describe(value).type)))
      throw misusedWithinGroup(
        'MISMATCH_WITH_DISTINCT_INPUT',
        'With DISTINCT, `listagg` can only be ordered by the text that it joins.',
      );
    return [
      value,
      describe(delimiter).type.kind === 'void' && isText(describe(value).type)
        ? literal(null, describe(value).type)
        : delimiter,
      ...keys.flatMap((key) => [key.value, literal(key.ascending, BOOLEAN), literal(key.nullsFirst, BOOLEAN)]),
    ];
  },
  params: [TEXT, TEXT],
  rest: ORDERABLE,
  coerce: (args) => (args[0].type.kind === args[1].type.kind ? args.map(({ type }) => type) : undefined),
  returns: ([{ type }]) => type,
  seesNulls: true,
  dependsOnOrder: true,
  bind({ args, type }) {
    const compare = rowOrder(args);
    return () => {
      const rows: Row[] = [];
      return {
        add(...row: Value[]) {
          if (row[0] !== null) rows.push(row);
        },
        result() {
          if (rows.length === 0) return null;
          const delimiter = rows[0][1];
          const values = rows.sort(compare).map(([value]) => value);
          if (type.kind === 'string') return values.join((delimiter as string | null) ?? '');
          return Buffer.concat(
            values.flatMap((value, i) => (i > 0 && delimiter ? [delimiter, value] : [value])) as Uint8Array[],
          );
        },
      };
    };
  },
  decompose([value, delimiter, ...order], { apply, call }) {
    if (order.length === 0) return call('$join_texts', call('collect_list', value), delimiter);
    const keys = order.filter((_, i) => i % 3 === 0);
    const directions = order.filter((_, i) => i % 3 !== 0);
    const rows = call('collect_list', apply('struct', [value, ...keys]));
    return call('$join_texts', apply('$sorted_values', [rows, ...directions]), delimiter);
  },
  examples: { "listagg(x, '-') WITHIN GROUP (ORDER BY x DESC) FROM VALUES 'a', NULL, 'b' AS t(x)": 'b-a' },
});
