// COUNT, SUM, AVG, MIN and MAX.

import { js } from '../../core/code.js';
import { boundedDecimal, divideHalfUp, pow10 } from '../../core/decimal.js';
import {
  BIGINT,
  type DataType,
  type DecimalType,
  DOUBLE,
  isFloating,
  isIntegral,
  MAX_PRECISION,
} from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { ANSI_INTERVAL, ANY, ANY_DECIMAL, NUMERIC, ORDERABLE } from '../coercion.js';
import { widestInterval } from '../datetime/interval-operators.js';
import {
  type Accumulator,
  type Argument,
  defineAggregate,
  defineScalar,
  firstType,
  type TypeClass,
} from '../definition.js';
import { emitDivideHalfUp, emitInRange, emitRescale, overflow, rangeCheck, rangeTest } from '../ranges.js';

export const count = defineAggregate({
  name: 'count',
  doc: 'The rows in which no argument is NULL; `count(*)` counts all.',
  params: [ANY],
  rest: ANY,
  rollup: '$merge_counts',
  returns: BIGINT,
  nullable: 'never',
  bind: () => (): Accumulator => {
    let rows = 0;
    return { add: () => void rows++, result: () => BigInt(rows) };
  },
  examples: { 'count(x) FROM VALUES 1, NULL, 3 AS t(x)': '2' },
});

export const regrCount = defineAggregate({
  name: 'regr_count',
  doc: 'The rows in which neither `y` nor `x` is NULL.',
  params: [NUMERIC, NUMERIC],
  rollup: '$merge_counts',
  returns: BIGINT,
  nullable: 'never',
  bind: count.overloads[0].bind,
  examples: { 'regr_count(y, x) FROM VALUES (1, 2), (3, NULL) AS t(y, x)': '1' },
});

/** `finish` turns the total and the number of rows into the result. */
function summing(type: DataType, finish: (total: never, rows: number) => Value): () => Accumulator {
  return () => {
    let rows = 0;
    let approximate = 0;
    let exact = 0n;
    return {
      add(value: number | bigint) {
        rows++;
        if (isFloating(type)) approximate += value as number;
        else exact += BigInt(value);
      },
      result: () => finish((isFloating(type) ? approximate : exact) as never, rows),
    };
  };
}

function checkedTotal(total: bigint, type: DataType): Value {
  if (!rangeTest(type)(total)) throw overflow(type);
  return type.kind === 'yearMonthInterval' ? Number(total) : total;
}

/** The sum of some rows, from their exact total. */
export const sumOfTotal = (type: DataType) => (total: number | bigint, rows: number | bigint) => {
  if (Number(rows) === 0) return null;
  return typeof total === 'number' ? total : checkedTotal(total, type);
};

const totalOf = ({ type }: { type: DataType }) => summing(type, sumOfTotal(type));

/** Timestamps are added up as seconds since 1970. */
const ADDEND: TypeClass = {
  ...NUMERIC,
  convert: (type) => (type.kind === 'timestamp' ? DOUBLE : NUMERIC.convert!(type)),
};

function sumType([{ type }]: readonly Argument[]): DataType {
  if (type.kind === 'decimal') return boundedDecimal(type.precision + 10, type.scale);
  return isIntegral(type) ? BIGINT : isFloating(type) ? DOUBLE : type;
}

export const sum = defineAggregate({
  name: 'sum',
  doc: 'The total of the values that are not NULL.',
  rollup: '$merge_sums',
  params: [[ADDEND, ANSI_INTERVAL]],
  returns: sumType,
  bind: totalOf,
  examples: { 'sum(x) FROM VALUES 1.5, NULL, 2.25 AS t(x)': '3.75' },
});

export const mergeSums = defineAggregate({
  name: '$merge_sums',
  rollup: '$merge_sums',
  params: [ANY],
  returns: firstType,
  bind: totalOf,
});

export const mergeCounts = defineAggregate({
  name: '$merge_counts',
  rollup: '$merge_counts',
  params: [BIGINT],
  returns: BIGINT,
  nullable: 'never',
  bind: () => summing(BIGINT, (total: bigint) => total),
});

const meanType = ({ precision, scale }: DecimalType) => boundedDecimal(precision + 4, scale + 4);

function decimalMean(from: DataType, to: DataType): (total: bigint, rows: number | bigint) => Value {
  const checked = rangeCheck(to);
  const factor = pow10((to as DecimalType).scale - (from as DecimalType).scale);
  return (total, rows) => (rows > 0 ? checked(divideHalfUp(total * factor, BigInt(rows))) : null);
}

/** The mean of some decimals or intervals, from their exact total. */
export function meanOfTotal(from: DataType, to: DataType): (total: bigint, rows: number | bigint) => Value {
  if (from.kind === 'decimal') return decimalMean(from, to);
  return (total, rows) => (rows > 0 ? checkedTotal(divideHalfUp(rangeCheck(to)(total), BigInt(rows)), to) : null);
}

/** The third argument is a 0 that carries the result type. */
export const meanOfDecimals = defineScalar({
  name: '$mean',
  params: [ANY_DECIMAL, BIGINT, ANY_DECIMAL],
  returns: (args) => args[2].type,
  // A mean lies among its values, and a type that was not cut short has room for all of those.
  neverFails: ({ type }) => (type as DecimalType).precision < MAX_PRECISION,
  bind: ({ args, type }) => decimalMean(args[0].type, type),
  emit([total, rows], emitter, { args, type }) {
    const scaled = emitRescale(total.value, (args[0].type as DecimalType).scale, (type as DecimalType).scale, emitter);
    emitter.require(js`${rows.value} > 0`);
    return scaled && emitInRange(emitDivideHalfUp(scaled, rows.value, emitter), type, emitter);
  },
});

export const avg = defineAggregate({
  name: 'avg',
  aliases: ['mean'],
  doc: 'The mean of the values that are not NULL.',
  overloads: [
    {
      params: [ANY_DECIMAL],
      returns: ([{ type }]) => meanType(type as DecimalType),
      bind: ({ args, type }) => summing(type, meanOfTotal(args[0].type, type)),
      decompose: ([value], { call, literal }, type) =>
        call('$mean', call('sum', value), call('count', value), literal(0n, type)),
    },
    {
      params: [ADDEND],
      returns: DOUBLE,
      bind: ({ args }) =>
        summing(args[0].type, (total: number | bigint, rows) => (rows === 0 ? null : Number(total) / rows)),
      // A total of BIGINTs could overflow where their mean does not.
      decompose: ([value], { call, cast, describe }) =>
        call(
          '/',
          call('sum', describe(value).type.kind === 'bigint' ? cast(value, DOUBLE) : value),
          call('count', value),
        ),
    },
    {
      params: [ANSI_INTERVAL],
      returns: ([{ type }]) => widestInterval(type),
      bind: ({ args, type }) => summing(type, meanOfTotal(args[0].type, type)),
      decompose: ([value], { call }) => call('/', call('sum', value), call('count', value)),
    },
  ],
  examples: { 'avg(x) FROM VALUES 1, 2, NULL AS t(x)': '1.5', 'avg(x) FROM VALUES 1.0, 1.0, 2.0 AS t(x)': '1.33333' },
});

const extreme = (name: string, sign: number, doc: string, example: string) =>
  defineAggregate({
    name,
    doc,
    rollup: name,
    ignoresDuplicates: true,
    params: [ORDERABLE],
    returns: firstType,
    bind({ type }) {
      const compare = comparatorOf(type);
      return () => {
        let best: Value = null;
        return {
          add(value: Value) {
            if (best === null || sign * compare(value, best) > 0) best = value;
          },
          result: () => best,
        };
      };
    },
    examples: { [`${name}(x) FROM VALUES 2, NULL, 7 AS t(x)`]: example },
  });

export const extremes = [extreme('min', -1, 'The least value.', '2'), extreme('max', 1, 'The greatest value.', '7')];
