// Implementations on vectors of the functions that take a lambda. Its body is evaluated once, on the elements of all rows.

import { scratch } from '../../columnar/allocator.js';
import type { Part } from '../../columnar/interleave.js';
import { interleave, pickedOrNull, storedField } from '../../columnar/interleave.js';
import {
  elementCount,
  filteredLists,
  indexesInLists,
  intsOf,
  listsOf,
  newOffsets,
  newPicks,
  ownersOf,
  pickedLists,
  rangesOf,
} from '../../columnar/lists.js';
import { bit } from '../../columnar/loops.js';
import {
  flaggedRows,
  flagsOf,
  negatedFlags,
  newFlags,
  nullsOfAny,
  trueOrUnknown,
  unlessEmpty,
} from '../../columnar/null-flags.js';
import type { Room } from '../../columnar/room.js';
import { gather, nullsOf, pick, sequence } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Vector } from '../../columnar/vector.js';
import { listVector, numberVector } from '../../columnar/vector.js';
import type { DataType, MapType } from '../../core/types.js';
import { isFloating, isNested } from '../../core/types.js';
import type { BoundCall, LazyOperand, VectorImplementation } from '../definition.js';
import { listsWithNulls } from './searches.js';
import { checkedMaps, entryLists, firstEquals, flagFirsts } from './sets.js';
import { joinedLists, zippedLists } from './shapes.js';
import { arrayOf, mapOf } from './shared.js';

type LambdaImplementation = VectorImplementation<LazyOperand>;

/** Calls a lambda with each element and its index, or for maps with each key and value. */
function calledOnEach(vector: Vector, lambda: LazyOperand, { kind }: DataType, room: Room) {
  const lists = listsOf(rangesOf(vector), room);
  const { offsets, elements } = lists;
  const owners = ownersOf(offsets, room);
  const parameters =
    kind === 'map'
      ? [storedField(elements, 0), storedField(elements, 1)]
      : [elements, numberVector(indexesInLists(offsets, owners))];
  return { lists, parameters, results: lambda(owners, parameters) };
}

export const transformed =
  ({ args }: BoundCall): LambdaImplementation =>
  ([source, lambda], _, context) => {
    const { lists, results } = calledOnEach(source(), lambda, args[0].type, context);
    return listVector(lists.offsets, results, lists.nulls);
  };

export const filtered =
  ({ args }: BoundCall): LambdaImplementation =>
  ([source, lambda], _, context) => {
    const { lists, results } = calledOnEach(source(), lambda, args[0].type, context);
    return filteredLists(lists, flagsOf(results));
  };

export const withNewKeys =
  ({ args, type }: BoundCall): LambdaImplementation =>
  ([source, lambda], _, context) => {
    const { lists, parameters, results } = calledOnEach(source(), lambda, args[0].type, context);
    return checkedMaps(entryLists(lists, results, parameters[1]), type as MapType, context);
  };

export const withNewValues =
  ({ args }: BoundCall): LambdaImplementation =>
  ([source, lambda], _, context) => {
    const { lists, parameters, results } = calledOnEach(source(), lambda, args[0].type, context);
    return entryLists(lists, parameters[0], results);
  };

function flagLists(start: number, end: number, _: number, offsets: Int32Array, flags: Uint8Array, any: Uint8Array) {
  for (let row = start; row < end; row++)
    for (let at = offsets[row]; at < offsets[row + 1]; at++) any[row] |= flags[at];
  return 0;
}

/** `exists` if true decides, and `forall` if false does. It also tests the elements after the one that decides. */
export const quantified =
  (decisive: boolean, { args }: BoundCall): LambdaImplementation =>
  ([source, lambda], rowCount, context) => {
    const { lists, results } = calledOnEach(source(), lambda, args[0].type, context);
    const isDecided = newFlags(rowCount);
    inSlices(flagLists, rowCount, lists.offsets, flagsOf(results, decisive), isDecided);
    const isUnknown = listsWithNulls(rangesOf(listVector(lists.offsets, results)));
    const { nulls } = trueOrUnknown(isDecided, isUnknown, lists.nulls);
    return numberVector(decisive ? isDecided : negatedFlags(isDecided), nulls);
  };

export const zippedWith =
  ({ args }: BoundCall): LambdaImplementation =>
  ([left, right, lambda], rowCount, context) => {
    const types = args.slice(0, 2).map((arg) => arrayOf(arg).element);
    const { offsets, nulls, columns } = zippedLists([left(), right()], types, rowCount, context);
    return listVector(offsets, lambda(ownersOf(offsets, context), columns), nulls);
  };

export function mapsZippedWith({ args }: BoundCall): LambdaImplementation | undefined {
  const [leftType, rightType] = args.slice(0, 2).map(mapOf);
  if (isFloating(leftType.key) || isNested(leftType.key)) return undefined;
  return ([leftSource, rightSource, lambda], rowCount, context) => {
    const maps = [leftSource(), rightSource()];
    const nulls = nullsOfAny(maps);
    const [left, right] = maps.map((vector) => listsOf(rangesOf(vector, nulls), context));
    const ownKeys = [left, right].map((own) => listVector(own.offsets, storedField(own.elements, 0), nulls));
    const allKeys = joinedLists(ownKeys, rowCount, leftType.key, context);
    const firsts = firstEquals(allKeys, leftType.key, context);
    // By a key's first place among all keys: its entry in each map.
    const leftPicks = newPicks(firsts.length, context).fill(-1);
    const rightPicks = newPicks(firsts.length, context).fill(-1);
    for (let row = 0, at = 0; row < rowCount; row++) {
      for (let entry = left.offsets[row]; entry < left.offsets[row + 1]; entry++) leftPicks[firsts[at++]] = entry;
      for (let entry = right.offsets[row]; entry < right.offsets[row + 1]; entry++) rightPicks[firsts[at++]] = entry;
    }
    const isFirst = flagFirsts(firsts);
    const kept = flaggedRows(isFirst, 1);
    const keys = filteredLists(allKeys, isFirst);
    const leftValues = pickedOrNull(storedField(left.elements, 1), pick(leftPicks, kept, scratch), leftType.value);
    const rightValues = pickedOrNull(storedField(right.elements, 1), pick(rightPicks, kept, scratch), rightType.value);
    const results = lambda(ownersOf(keys.offsets, context), [keys.elements, leftValues, rightValues]);
    return entryLists(keys, keys.elements, results);
  };
}

/** With fewer lists than this for each step, evaluating a lambda on vectors costs more than it saves. */
const MIN_LISTS_PER_STEP = 32;

/** Folds all lists side by side: each step merges one element of every list that has one left. */
export const foldedLists =
  ({ args, type }: BoundCall): LambdaImplementation =>
  ([source, initial, merge, finish], rowCount, context) => {
    const ranges = rangesOf(source());
    const { starts, ends, elements } = ranges;
    let longest = 0;
    for (let row = 0; row < rowCount; row++) longest = Math.max(longest, ends[row] - starts[row]);
    if (longest > MIN_LISTS_PER_STEP && elementCount(ranges) < longest * MIN_LISTS_PER_STEP) return undefined;

    const present = flaggedRows(ranges.nulls ?? newFlags(rowCount), 0);
    const finished: Part[] = [];
    let rows = present;
    let states = gather([initial()], rows)[0];
    for (let step = 0; rows.length > 0; step++) {
      context.checkCancelled();
      const hasNext = newFlags(rows.length);
      for (let i = 0; i < rows.length; i++) hasNext[i] = bit(starts[rows[i]] + step < ends[rows[i]]);
      const ended = flaggedRows(hasNext, 0);
      const going = flaggedRows(hasNext, 1);
      finished.push({ rows: pick(rows, ended, scratch), values: gather([states], ended)[0] });
      rows = pick(rows, going, scratch);
      const picks = newPicks(rows.length, context);
      for (let i = 0; i < rows.length; i++) picks[i] = starts[rows[i]] + step;
      states = merge(rows, [...gather([states], going), ...gather([elements], picks)]);
    }
    const all = interleave(finished, rowCount, args[1].type);
    return finish
      ? interleave([{ rows: present, values: finish(present, gather([all], present)) }], rowCount, type)
      : all;
  };

/** Lists up to this size are sorted by a lambda on vectors, which compares every two of their elements. */
const MAX_COMPARED_SIZE = 12;

/** Gives each element its rank. A list for which the lambda is no consistent order is left to the exact tier. */
export const sortedByLambda: LambdaImplementation = ([source, lambda], rowCount, context) => {
  const { offsets, elements, nulls } = listsOf(rangesOf(source()), context);
  const sizeOf = (row: number) =>
    offsets[row + 1] - offsets[row] > MAX_COMPARED_SIZE ? 0 : offsets[row + 1] - offsets[row];
  const pairOffsets = newOffsets(rowCount);
  for (let row = 0; row < rowCount; row++) pairOffsets[row + 1] = pairOffsets[row] + sizeOf(row) * (sizeOf(row) - 1);
  const owners = ownersOf(pairOffsets, context);
  const lefts = newPicks(owners.length, context);
  const rights = newPicks(owners.length, context);
  for (let row = 0, pair = 0; row < rowCount; row++)
    for (let a = offsets[row], end = a + sizeOf(row); a < end; a++)
      for (let b = a + 1; b < end; b++) {
        lefts[pair] = rights[pair + 1] = a;
        rights[pair] = lefts[pair + 1] = b;
        pair += 2;
      }
  const results = lambda(owners, [...gather([elements], lefts), ...gather([elements], rights)]);
  if (unlessEmpty(nullsOf(results))) return undefined;
  const orders = intsOf(results);
  // How many elements of its list are less than it.
  const ranks = newPicks(elements.length, context).fill(0);
  for (let pair = 0; pair < orders.length; pair++) ranks[lefts[pair]] += bit(orders[pair] > 0);
  const picks = sequence(0, elements.length, scratch);
  for (let row = 0; row < rowCount; row++) {
    const start = offsets[row];
    let isOrder = start + sizeOf(row) === offsets[row + 1];
    for (let pair = pairOffsets[row]; pair < pairOffsets[row + 1]; pair++)
      isOrder &&= Math.sign(orders[pair]) === Math.sign(ranks[lefts[pair]] - ranks[rights[pair]]);
    if (!isOrder) context.leave(row);
    for (let added = start; isOrder && added < offsets[row + 1]; added++) {
      let at = added;
      for (; at > start && ranks[picks[at - 1]] > ranks[added]; at--) picks[at] = picks[at - 1];
      picks[at] = added;
    }
  }
  return pickedLists(elements, offsets, picks, nulls);
};
