// Aggregates over frames. Frames only move forward, which the sliding methods here rely on.

import { arena, tabulate } from '../../columnar/allocator.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import { type FlatVector, type NumberLane, numberVector, type Vector } from '../../columnar/vector.js';
import { isFloating } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { RowRanges } from '../../functions/definition.js';
import { aggregateFunction } from '../../functions/registry.js';
import { countedRows, pickInFrames, pickOrNull } from '../../functions/window/picks.js';
import { type AggregateCall, aggregateIn, isLiteral, type WindowCall } from '../../logical/expression.js';
import { accumulatorFactory, mergerOf, type RowAccumulator } from '../aggregation/accumulators.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { rowComparator } from '../sorting/row-comparator.js';

/** Frames up to this size are added up row by row, in Spark's order. */
const MAX_DIRECT_ROWS = 16;

function counts(values: FlatVector, { starts, ends }: RowRanges): Int32Array {
  const before = values.nulls ? countedRows(values, true).before : undefined;
  const result = arena.allocate(Int32Array, ends.length);
  for (let row = 0; row < ends.length; row++)
    result[row] = before ? before[ends[row]] - before[starts[row]] : ends[row] - starts[row];
  return result;
}

/** Differences of running totals, if those stay exact. */
function integerTotals(
  values: NumberLane,
  nulls: Uint8Array | null,
  { starts, ends }: RowRanges,
): Float64Array | undefined {
  const running = arena.allocate(Float64Array, values.length + 1);
  let reach = 0;
  for (let row = 0; row < values.length; row++) {
    const value = nulls?.[row] ? 0 : values[row];
    running[row + 1] = running[row] + value;
    reach += Math.abs(value);
  }
  if (reach > Number.MAX_SAFE_INTEGER) return undefined;
  const totals = arena.allocate(Float64Array, values.length);
  for (let row = 0; row < totals.length; row++) totals[row] = running[ends[row]] - running[starts[row]];
  return totals;
}

/**
 * Subtracting would lose precision and never forget an infinity. So a frame is cut at `middle`: the totals from each
 * earlier row up to there are kept, and the total from there on grows.
 */
function floatingTotals(values: NumberLane, nulls: Uint8Array | null, { starts, ends }: RowRanges): Float64Array {
  const [totals, toMiddle] = [
    arena.allocate(Float64Array, values.length),
    arena.allocate(Float64Array, values.length + 1),
  ];
  const valueAt = (row: number) => (nulls?.[row] ? 0 : values[row]);
  for (let row = 0, middle = 0, reached = 0, rest = 0; row < totals.length; row++) {
    const [start, end] = [starts[row], ends[row]];
    if (start > middle) {
      middle = end - start <= MAX_DIRECT_ROWS || start >= reached ? start : end;
      [reached, rest, toMiddle[middle]] = [middle, 0, 0];
      for (let at = middle - 1; at >= start; at--) toMiddle[at] = valueAt(at) + toMiddle[at + 1];
    }
    for (; reached < end; reached++) rest += valueAt(reached);
    totals[row] = toMiddle[start] + rest;
  }
  return totals;
}

/** Keeps a queue of the rows that may yet be the extreme of a frame. */
function extremes(call: WindowCall, values: FlatVector, { starts, ends }: RowRanges): Vector {
  const compare = rowComparator(
    [values],
    [{ expr: call.inputs[0], ascending: call.name === 'min', nullsFirst: false }],
  );
  const queue = arena.allocate(Int32Array, values.length);
  let [head, tail, reached] = [0, 0, 0];
  const best = tabulate(Int32Array, starts.length, (row) => {
    const start = starts[row];
    for (; reached < ends[row]; reached++) {
      while (tail > head && compare(queue[tail - 1], reached) > 0) tail--;
      queue[tail++] = reached;
    }
    while (head < tail && queue[head] < start) head++;
    return head < tail ? queue[head] : values.length;
  });
  return pickOrNull(values, best, call.type);
}

function sums({ type }: WindowCall, vector: FlatVector, frames: RowRanges): Vector | undefined {
  if (vector.form !== 'number' || type.kind === 'yearMonthInterval') return undefined;
  const totals = (isFloating(type) ? floatingTotals : integerTotals)(vector.values, vector.nulls, frames);
  const bound = type.kind === 'decimal' ? 10 ** type.precision : Number.POSITIVE_INFINITY;
  const overflows = bound <= Number.MAX_SAFE_INTEGER && totals?.some((total) => Math.abs(total) >= bound);
  if (!totals || overflows) return undefined;
  const rowCounts = counts(vector, frames);
  return numberVector(
    totals,
    rowCounts.includes(0) ? tabulate(Uint8Array, totals.length, (row) => Number(rowCounts[row] === 0)) : null,
  );
}

function onTypedArrays(call: WindowCall, args: readonly FlatVector[], frames: RowRanges): Vector | undefined {
  switch (call.name) {
    case 'count':
      return args.length === 1 ? numberVector(counts(args[0], frames)) : undefined;
    case 'sum':
      return sums(call, args[0], frames);
    case 'min':
    case 'max':
      return extremes(call, args[0], frames);
    case 'any_value':
    case 'first':
    case 'last':
      return pickInFrames(
        frames,
        args[0],
        call.type,
        call.name === 'last' ? -1 : 0,
        args.length > 1 && isLiteral(call.inputs[1], true),
      );
    default:
      return undefined;
  }
}

/** As `floatingTotals`, for any aggregate whose results merge. `add` adds a range of rows and gives the result. */
function byMerging(call: AggregateCall, add: (accumulator: RowAccumulator, start: number, end: number) => Value) {
  const [create, merge] = [accumulatorFactory(call), mergerOf(call)];
  let [middle, reached, rest] = [0, 0, create()];
  /** By distance from `middle`. */
  let toMiddle = [rest.result()];
  return (start: number, end: number): Value => {
    if (end - start <= MAX_DIRECT_ROWS) return add(create(), start, end);
    if (start > middle) {
      [middle, reached, rest] = [end, end, create()];
      toMiddle = [rest.result()];
      for (let row = end - 1; row >= start; row--) toMiddle.push(merge(add(create(), row, row + 1), toMiddle.at(-1)!));
    }
    const later = add(rest, reached, end);
    reached = end;
    return merge(toMiddle[middle - start], later);
  };
}

function onExactTier(
  window: WindowCall,
  args: readonly FlatVector[],
  { starts, ends }: RowRanges,
  task: TaskContext,
): Vector {
  const call = aggregateIn(window);
  const create = accumulatorFactory(call);
  const readers = args.map((vector, i) => readerOf(vector, call.inputs[i].type));
  const add = (accumulator: RowAccumulator, start: number, end: number) => {
    for (let row = start; row < end; row++) accumulator.add(readers.map((read) => read(row)));
    return accumulator.result();
  };
  const { rollup } = aggregateFunction(call.name);
  const slides = window.frame.start !== Number.NEGATIVE_INFINITY;
  const merged = slides && rollup ? byMerging(call, add) : undefined;
  const results: Value[] = [];
  let accumulator = create();
  for (let row = 0; row < starts.length; row++) {
    task.checkCancelled();
    const [start, end] = [starts[row], ends[row]];
    const continues = start === starts[row - 1];
    if (continues && end === ends[row - 1]) results.push(results[row - 1]);
    else if (merged) results.push(merged(start, end));
    else {
      if (!continues) accumulator = create();
      results.push(add(accumulator, continues ? ends[row - 1] : start, end));
    }
  }
  return vectorOf(results, call.type);
}

export const aggregateOverFrames = (
  call: WindowCall,
  args: readonly FlatVector[],
  frames: RowRanges,
  task: TaskContext,
): Vector => onTypedArrays(call, args, frames) ?? onExactTier(call, args, frames, task);
