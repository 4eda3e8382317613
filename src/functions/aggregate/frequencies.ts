// How often values occur: mode and histogram_numeric.

import { SqlError } from '../../core/errors.js';
import { arrayType, BOOLEAN, DOUBLE, field, INT, structType } from '../../core/types.js';
import { comparatorOf, equalityKeyOf, MAX_INT, type Value } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { checkBetween, constantOf } from '../constants.js';
import { type Accumulator, type BoundCall, defineAggregate, firstType } from '../definition.js';
import { wrongArgumentCount } from '../overloads.js';
import { slotOf } from './hash-order.js';
import { fromDouble, MAGNITUDE, toDouble } from './percentiles.js';
import { misusedWithinGroup, soleKey } from './within-group.js';

/** The accumulator of `mode`. If the call has an order, a tie goes to the first value in it. */
function commonest({ type }: BoundCall): () => Accumulator {
  const compare = comparatorOf(type);
  const keyOf = equalityKeyOf(type);
  return () => {
    const counts = new Map<unknown, number>();
    let leaders: Value[] = [];
    let most = 0;
    let ascending: boolean | undefined;
    const order = (a: Value, b: Value) =>
      ascending === undefined
        ? slotOf(a, type, counts.size) - slotOf(b, type, counts.size)
        : compare(a, b) * (ascending ? 1 : -1);
    return {
      add(value: Value, isAscending?: boolean) {
        const key = keyOf(value);
        const count = (counts.get(key) ?? 0) + 1;
        counts.set(key, count);
        ascending = isAscending;
        if (count > most) {
          leaders = [value];
          most = count;
        } else if (count === most) leaders.push(value);
      },
      result: () => (most === 0 ? null : leaders.reduce((best, value) => (order(value, best) < 0 ? value : best))),
    };
  };
}

export const mode = defineAggregate({
  name: 'mode',
  doc: 'The commonest value. Among equally common ones, `mode(x, true)` takes the least, and `mode() WITHIN GROUP (ORDER BY x)` the first in that order.',
  display: ([value = '', isOrdered]) =>
    isOrdered === 'true' ? `mode() WITHIN GROUP (ORDER BY ${value} DESC)` : `mode(${value})`,
  withinGroup(args, keys, { describe, literal }, distinct) {
    if (args.length > 2) throw wrongArgumentCount('mode', [0, 2], args.length);
    if (args.length === 0) {
      const { value, ascending } = soleKey('mode', keys, distinct);
      return [value, literal(ascending, BOOLEAN)];
    }
    if (keys.length > 0 || distinct)
      throw misusedWithinGroup(
        distinct ? 'DISTINCT_UNSUPPORTED' : 'WRONG_NUM_ORDERINGS',
        '`mode` with an argument takes neither WITHIN GROUP nor DISTINCT.',
      );
    if (args.length === 1) return args;
    const { type, constant } = describe(args[1]);
    if (constant === undefined)
      throw new SqlError('NON_FOLDABLE_ARGUMENT', 'The second argument of `mode` must be a constant.');
    if (type.kind !== 'boolean' || constant === null)
      throw new SqlError(
        'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
        'The second argument of `mode` must be true or false.',
      );
    return constant ? args : [args[0]];
  },
  overloads: [
    { params: [ANY], returns: firstType, bind: commonest },
    { params: [ANY, BOOLEAN], returns: firstType, bind: commonest },
  ],
  examples: {
    'mode(x) FROM VALUES 4, 7, 7 AS t(x)': '7',
    'mode() WITHIN GROUP (ORDER BY x DESC) FROM VALUES 4, 7 AS t(x)': '7',
  },
});

/** java.util.Random's `nextDouble`. */
function javaRandom(seed: bigint): () => number {
  const multiplier = 0x5deece66dn;
  let state = seed ^ multiplier;
  const nextBits = (count: bigint) => {
    state = BigInt.asUintN(48, state * multiplier + 11n);
    return Number(state >> (48n - count));
  };
  return () => (nextBits(26n) * 2 ** 27 + nextBits(27n)) / 2 ** 53;
}

/** Spark breaks ties between equally close bins with random numbers from this seed. */
const HISTOGRAM_SEED = 31183n;

type Bin = { center: number; height: number };

function mergeClosest(bins: Bin[], random: () => number): void {
  const gapAfter = (i: number) => bins[i + 1].center - bins[i].center;
  let closest = 0;
  let ties = 1;
  for (let i = 1; i < bins.length - 1; i++) {
    if (gapAfter(i) < gapAfter(closest)) {
      closest = i;
      ties = 1;
    } else if (gapAfter(i) === gapAfter(closest) && random() <= 1 / ++ties) closest = i;
  }
  const [a, b] = bins.slice(closest, closest + 2);
  const height = a.height + b.height;
  bins.splice(closest, 2, { center: a.center * (a.height / height) + (b.center / height) * b.height, height });
}

export const histogramNumeric = defineAggregate({
  name: 'histogram_numeric',
  doc: 'An approximate histogram with at most that many bins of uneven width, each as its center `x` and its height `y`.',
  params: [MAGNITUDE, INT],
  returns([{ type }, binCount]) {
    checkBetween(constantOf(binCount, 'The number of bins'), 2, MAX_INT, 'The number of bins');
    return arrayType(structType([field('x', type), field('y', DOUBLE)]));
  },
  bind({ args: [{ type }] }) {
    const read = toDouble(type);
    return () => {
      const bins: Bin[] = [];
      const random = javaRandom(HISTOGRAM_SEED);
      return {
        add(value: number | bigint, binCount: number) {
          const center = read(value);
          const index = bins.findLastIndex((bin) => bin.center <= center);
          if (index >= 0 && bins[index].center === center) bins[index].height++;
          else bins.splice(index + 1, 0, { center, height: 1 });
          if (bins.length > binCount) mergeClosest(bins, random);
        },
        result: () => (bins.length === 0 ? null : bins.map(({ center, height }) => [fromDouble(center, type), height])),
      };
    };
  },
  examples: { 'histogram_numeric(x, 2) FROM VALUES 1, 3, 20 AS t(x)': '[{2, 2.0}, {20, 1.0}]' },
});
