// The commonest value of a group.

import { scratch, withScratch } from '../../columnar/allocator.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { bit } from '../../columnar/loops.js';
import { fieldsOf, gather } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { vectorOf } from '../../columnar/values.js';
import type { NumberLane, Vector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { SqlError } from '../../core/errors.js';
import type { DataType } from '../../core/types.js';
import { BOOLEAN } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { equalityKeyOf } from '../../core/values.js';
import { ANY } from '../coercion.js';
import type { Accumulator, BoundCall } from '../definition.js';
import { defineAggregate, firstType } from '../definition.js';
import { wrongArgumentCount } from '../overloads.js';
import { pickOrElse } from '../window/picks.js';
import { defineFinisher } from './finishing.js';
import { hashCodes, slotOf } from './hash-order.js';
import { countedType } from './value-counts.js';
import { misusedWithinGroup, soleKey } from './within-group.js';

/** Lists the elements that have the greatest count in their list. `ends` gets where each list's leaders end. */
function listLeaders(
  start: number,
  end: number,
  listed: number,
  offsets: Int32Array,
  counts: NumberLane,
  leaders: Int32Array,
  ends: Int32Array,
): number {
  let leaderCount = listed;
  for (let row = start; row < end; row++) {
    let most = 0;
    for (let at = offsets[row]; at < offsets[row + 1]; at++) most = Math.max(most, counts[at]);
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      leaders[leaderCount] = at;
      leaderCount += bit(counts[at] === most);
    }
    ends[row] = leaderCount;
  }
  return leaderCount;
}

/** Compares two tied values of a list that has `size` distinct ones. Without an order, Spark's hash map decides. */
function tieBreaker(values: Vector, type: DataType, ascending?: Value): (a: number, b: number, size: number) => number {
  if (ascending === undefined) {
    const hashes = hashCodes(values, type, false);
    return (a, b, size) => slotOf(hashes[a], size) - slotOf(hashes[b], size);
  }
  const compare = rowOrderOf(values, values, type);
  return ascending ? compare : (a, b) => compare(b, a);
}

export const modeOfCounts = defineFinisher({
  name: '$mode',
  returns: ([{ type }]) => countedType(type),
  neverFails: true,
  bind:
    ({ args, type }) =>
    ({ offsets, elements, length }) => {
      const [values, counts] = fieldsOf(elements);
      const leaders = scratch.allocate(Int32Array, elements.length);
      const ends = scratch.allocate(Int32Array, length);
      const leaderCount = inSlices(listLeaders, length, offsets, approximated(counts).values, leaders, ends);
      const [tied] = gather([values], leaders.subarray(0, leaderCount));
      const compare = tieBreaker(tied, type, args[1]?.constant);
      const picks = scratch.allocate(Int32Array, length);
      for (let row = 0, first = 0; row < length; first = ends[row++]) {
        let best = first;
        for (let at = first + 1; at < ends[row]; at++)
          if (compare(at, best, offsets[row + 1] - offsets[row]) < 0) best = at;
        picks[row] = first < ends[row] ? best : leaderCount;
      }
      return pickOrElse(tied, picks, type);
    },
});

/** It follows the leaders as rows arrive, so that a growing window need not look at all values for each row. */
function commonest({ args, type }: BoundCall): () => Accumulator {
  const keyOf = equalityKeyOf(type);
  return () => {
    const entries = new Map<unknown, { value: Value; arrival: number; count: number }>();
    let leaders: { value: Value; arrival: number }[] = [];
    let most = 0;
    return {
      add(value: Value) {
        const key = keyOf(value);
        if (!entries.has(key)) entries.set(key, { value, arrival: entries.size, count: 0 });
        const entry = entries.get(key)!;
        if (++entry.count > most) leaders = [];
        most = Math.max(most, entry.count);
        if (entry.count === most) leaders.push(entry);
      },
      result() {
        if (leaders.length <= 1) return leaders[0]?.value ?? null;
        const tied = leaders.sort((a, b) => a.arrival - b.arrival).map(({ value }) => value);
        return withScratch(() => {
          const compare = tieBreaker(vectorOf(tied, type), type, args[1]?.constant);
          return tied[tied.reduce((best: number, _, i) => (compare(i, best, entries.size) < 0 ? i : best), 0)];
        });
      },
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
  params: [ANY, BOOLEAN],
  optional: 1,
  returns: firstType,
  dependsOnOrder: true,
  bind: commonest,
  decompose: ([value, ...order], { call }) => call('$mode', call('$value_counts', value), ...order),
  examples: {
    'mode(x) FROM VALUES 4, 7, 7 AS t(x)': '7',
    'mode() WITHIN GROUP (ORDER BY x DESC) FROM VALUES 4, 7 AS t(x)': '7',
  },
});
