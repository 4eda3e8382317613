// How far window calls look from a row, and how those that build on all earlier rows go on after a cut.

import { arena, scratch } from '../../columnar/allocator.js';
import { flatten, sequence } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { repeated, vectorOf } from '../../columnar/values.js';
import { type FlatVector, numberVector, type Vector } from '../../columnar/vector.js';
import { type DataType, isBigValued, isFloating } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { overflow } from '../../functions/ranges.js';
import { findFunction } from '../../functions/registry.js';
import { rollsUpInAnyOrder, rollupOf } from '../../logical/aggregates.js';
import { aggregateIn, newColumn, type WindowCall } from '../../logical/expression.js';
import { stateOf } from '../aggregation/aggregates.js';
import type { TaskContext } from '../pipeline/task-context.js';

/** In rows. With `needsPeers`, rows that tie must not be parted. */
export type Reach = Readonly<{ preceding: number; following: number; needsPeers: boolean }>;

const NUMBERINGS = ['row_number', 'rank', 'dense_rank'];

const isAggregate = ({ name }: WindowCall) => findFunction(name)!.kind === 'aggregate';

/**
 * Whether a call can go on from its result for the last row before a cut.
 * A sum of doubles cannot, since adding in another order would change it.
 */
export const isCumulative = (call: WindowCall) =>
  NUMBERINGS.includes(call.name) ||
  (call.frame.start === Number.NEGATIVE_INFINITY &&
    call.frame.end === 0 &&
    isAggregate(call) &&
    rollsUpInAnyOrder(aggregateIn(call)) &&
    (!isFloating(call.type) || ['min', 'max'].includes(call.name)));

const isBounded = (call: WindowCall) =>
  call.frame.unit === 'rows' &&
  [call.frame.start, call.frame.end].every(Number.isFinite) &&
  (isAggregate(call) || (['lag', 'lead'].includes(call.name) && !call.ignoreNulls));

/** Undefined if a call may need its whole partition. */
export function reachOf(calls: readonly WindowCall[]): Reach | undefined {
  const cumulative = calls.filter(isCumulative);
  const others = calls.filter((call) => !isCumulative(call));
  if (!others.every(isBounded)) return undefined;
  const offsets = [0, ...others.flatMap(({ frame }) => [frame.start, frame.end] as number[])];
  return {
    preceding: -Math.min(...offsets),
    following: Math.max(...offsets),
    needsPeers: cumulative.some(({ name, frame }) => name.endsWith('rank') || frame.unit === 'range'),
  };
}

/** Stops with -1 at a sum that is not below `bound`. */
function addToAll(start: number, end: number, _: number, values: Float64Array, added: number, bound: number) {
  let greatest = 0;
  for (let row = start; row < end; row++) greatest = Math.max(greatest, Math.abs((values[row] += added)));
  return greatest < bound ? 0 : -1;
}

/** Undefined unless the sums stay narrow. */
function shifted(results: FlatVector, added: number, type: DataType): Vector | undefined {
  if (results.form !== 'number' || results.nulls?.includes(1) || !Number.isSafeInteger(added)) return undefined;
  const values = arena.allocate(Float64Array, results.length);
  values.set(results.values);
  const bound = isBigValued(type)
    ? Math.min(2 ** 53, type.kind === 'decimal' ? 10 ** type.precision : 2 ** 53)
    : 2 ** 31;
  if (inSlices(addToAll, values.length, values, added, bound) < 0) return undefined;
  if (isBigValued(type)) return numberVector(values);
  const narrow = arena.allocate(Int32Array, values.length);
  narrow.set(values);
  return numberVector(narrow);
}

/** `results` were computed as if their partition began with them. It had `rowCount` rows before, the last with `last`. */
export function continued(call: WindowCall, results: Vector, last: Value, rowCount: number, task: TaskContext): Vector {
  const { name, type } = call;
  if (last === null) return results;
  const added = name === 'rank' ? rowCount : Number(last);
  const sums =
    !isAggregate(call) || name === 'sum' || name === 'count' ? shifted(flatten(results), added, type) : undefined;
  if (sums) return sums;
  if (!isAggregate(call)) throw overflow(type);
  const merged = stateOf(rollupOf(aggregateIn(call), newColumn(call)), task);
  const groups = sequence(0, results.length, scratch);
  merged.add([repeated(vectorOf([last], type), results.length)], groups, results.length);
  merged.add([results], groups, results.length);
  return merged.result(results.length);
}
