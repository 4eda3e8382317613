import { BOOLEAN, isText, VOID } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { ORDERABLE, TEXT } from '../coercion.js';
import { constantOrNull } from '../constants.js';
import { type Argument, defineAggregate, withDefaults } from '../definition.js';
import { wrongArgumentCount } from '../overloads.js';
import { misusedWithinGroup } from './within-group.js';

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
  examples: { "listagg(x, '-') WITHIN GROUP (ORDER BY x DESC) FROM VALUES 'a', NULL, 'b' AS t(x)": 'b-a' },
});
