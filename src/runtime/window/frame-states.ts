// Any aggregate over frames, for those that have no method of their own. Rows with the same frame share one result.
import { arena, copyArray, scratch, withScratch } from '../../columnar/allocator.js';
import { retained } from '../../columnar/concat.js';
import { gather } from '../../columnar/select.js';
import { copiedBytesOf } from '../../columnar/sizes.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import type { Vector } from '../../columnar/vector.js';
import { isNumberLike } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { RowRanges } from '../../functions/definition.js';
import { rollsUp } from '../../logical/aggregates.js';
import type { AggregateCall } from '../../logical/expression.js';
import type { RowAccumulator } from '../aggregation/accumulators.js';
import { accumulatorFactory, mergerOf } from '../aggregation/accumulators.js';
import { stateOf } from '../aggregation/aggregates.js';
import { STATE_KINDS } from '../aggregation/kinds.js';
import { ValueLog } from '../aggregation/lists.js';
import { outgrown } from '../aggregation/state.js';
import type { TaskContext } from '../pipeline/task-context.js';

/** Up to this many rows of frames for each row, aggregating each frame anew beats the exact tier. */
const MAX_REGROUPED_ROWS = 12;
const PIECE_ROWS = 1 << 15;
/** The exact tier turns its results into a vector after about this many values. */
const MAX_HELD_VALUES = 1 << 16;

/** The frames without repeats, the one that each row has, and the total of their sizes. */
function distinctFrames({ starts, ends }: RowRanges): RowRanges & Readonly<{ ofRows: Int32Array; rowTotal: number }> {
  const ofRows = arena.allocate(Int32Array, starts.length);
  const ownStarts = arena.allocate(Int32Array, starts.length);
  const ownEnds = arena.allocate(Int32Array, starts.length);
  let count = 0;
  let rowTotal = 0;
  for (let row = 0; row < starts.length; row++) {
    if (row === 0 || starts[row] !== starts[row - 1] || ends[row] !== ends[row - 1]) {
      ownStarts[count] = starts[row];
      ownEnds[count++] = ends[row];
      rowTotal += ends[row] - starts[row];
    }
    ofRows[row] = count - 1;
  }
  return { starts: ownStarts.subarray(0, count), ends: ownEnds.subarray(0, count), ofRows, rowTotal };
}

/** Takes each frame as a group, and gives the results for a run of frames at a time. */
function* asGroups(
  call: AggregateCall,
  args: readonly Vector[],
  { starts, ends }: RowRanges,
  task: TaskContext,
): Iterable<Vector> {
  const rows = arena.allocate(Int32Array, PIECE_ROWS);
  const groups = arena.allocate(Int32Array, PIECE_ROWS);
  for (let frame = 0; frame < starts.length; ) {
    const state = stateOf(call, task);
    let groupCount = 0;
    let length = 0;
    const addPiece = () => {
      task.checkCancelled();
      if (length > 0)
        withScratch(() =>
          state.add(gather(args, copyArray(rows.subarray(0, length), scratch)), groups.subarray(0, length), groupCount),
        );
      checkSize(state.byteSize, call, task);
      length = 0;
    };
    for (let rowCount = 0; frame < starts.length && rowCount + groupCount < PIECE_ROWS; frame++) {
      groupCount++;
      rowCount += ends[frame] - starts[frame];
      for (let row = starts[frame]; row < ends[frame]; row++) {
        rows[length] = row;
        groups[length++] = groupCount - 1;
        if (length === PIECE_ROWS) addPiece();
      }
    }
    addPiece();
    yield withScratch(() => retained(state.result(groupCount)));
  }
}

type Adder = (accumulator: RowAccumulator, start: number, end: number) => Value;
type FrameResult = (start: number, end: number) => Value;

/** Cuts each frame in two as `floatingTotals` does, for an aggregate whose results merge. */
function byMerging(call: AggregateCall, add: Adder): FrameResult {
  const create = accumulatorFactory(call);
  const merge = mergerOf(call);
  let middle = 0;
  let reached = 0;
  let rest = create();
  /** By distance from `middle`. */
  let toMiddle = [rest.result()];
  return (start, end) => {
    if (start > middle) {
      middle = end;
      reached = end;
      rest = create();
      toMiddle = [rest.result()];
      for (let row = end - 1; row >= start; row--) toMiddle.push(merge(add(create(), row, row + 1), toMiddle.at(-1)!));
    }
    const later = add(rest, reached, end);
    reached = end;
    return merge(toMiddle[middle - start], later);
  };
}

/** Adds the rows that enter the frame. When some leave, it removes them if it can, and otherwise starts afresh. */
function byAdding(call: AggregateCall, add: Adder, valuesAt: (row: number) => Value[]): FrameResult {
  const create = accumulatorFactory(call);
  let accumulator = create();
  let first = 0;
  let reached = 0;
  return (start, end) => {
    if (start > first && (start >= reached || !accumulator.remove)) {
      accumulator = create();
      first = reached = start;
    }
    for (; first < start; first++) accumulator.remove!(valuesAt(first));
    const result = add(accumulator, reached, end);
    reached = end;
    return result;
  };
}

function* onExactTier(
  call: AggregateCall,
  args: readonly Vector[],
  { starts, ends }: RowRanges,
  merges: boolean,
  task: TaskContext,
): Iterable<Vector> {
  const readers = call.inputs.map((input, i) =>
    input.kind === 'Literal' ? () => input.value : readerOf(args[i], input.type),
  );
  const valuesAt = (row: number) => readers.map((read) => read(row));
  const add: Adder = (accumulator, start, end) => {
    for (let row = start; row < end; row++) accumulator.add(valuesAt(row));
    return accumulator.result();
  };
  const resultOf = merges ? byMerging(call, add) : byAdding(call, add, valuesAt);
  let results: Value[] = [];
  let heldValues = 0;
  for (let frame = 0; frame < starts.length; frame++) {
    task.checkCancelled();
    const result = resultOf(starts[frame], ends[frame]);
    results.push(result);
    heldValues += 1 + (result !== null && !isNumberLike(call.type) ? (result as ArrayLike<unknown>).length : 0);
    if (heldValues < MAX_HELD_VALUES && frame < starts.length - 1) continue;
    yield vectorOf(results, call.type);
    results = [];
    heldValues = 0;
  }
}

function checkSize(byteCount: number, { name }: AggregateCall, { settings: { maxStateBytes } }: TaskContext): void {
  if (byteCount > maxStateBytes) throw outgrown(`\`${name}\` over a window`, maxStateBytes);
}

export function statesOver(
  call: AggregateCall,
  args: readonly Vector[],
  allFrames: RowRanges,
  slides: boolean,
  task: TaskContext,
): Vector {
  const frames = distinctFrames(allFrames);
  // A list of all values in each frame takes as long to write as to collect anew.
  const listsAll = STATE_KINDS.get(call.name)?.keepsValues === true;
  const merges = slides && rollsUp(call);
  const isIncremental = !listsAll && (!slides || merges || accumulatorFactory(call)().remove !== undefined);
  const regroups = !isIncremental || frames.rowTotal <= frames.ofRows.length * MAX_REGROUPED_ROWS;
  const results = new ValueLog(call.type);
  for (const part of regroups ? asGroups(call, args, frames, task) : onExactTier(call, args, frames, merges, task)) {
    results.append(part);
    if (!isNumberLike(call.type)) checkSize(results.byteSize, call, task);
  }
  const [byRow] = gather([results.packed()], frames.ofRows, arena);
  if (!isNumberLike(call.type)) checkSize(copiedBytesOf(byRow), call, task);
  return byRow;
}
