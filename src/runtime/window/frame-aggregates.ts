// Chooses the method for an aggregate over frames.
import { arena } from '../../columnar/allocator.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { nullsOf } from '../../columnar/select.js';
import type { Vector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { SUMMARIES } from '../../functions/aggregate/summaries.js';
import type { RowRanges } from '../../functions/definition.js';
import { pickInFrames, pickOrElse } from '../../functions/window/picks.js';
import type { WindowCall } from '../../logical/expression.js';
import { aggregateIn, isLiteral } from '../../logical/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';
import { statesOver } from './frame-states.js';
import { countsOver, summariesOver, sumsOver } from './frame-totals.js';

/**
 * The row with the best key in each frame, or the count of rows where no key is present.
 * It keeps a queue of the rows that may yet be the best of a frame.
 */
function bestRowsOver(
  keys: Vector,
  type: DataType,
  sign: number,
  lastWinsTies: boolean,
  { starts, ends }: RowRanges,
): Int32Array {
  const { length } = keys;
  const compare = rowOrderOf(keys, keys, type);
  const nulls = nullsOf(keys);
  const queue = arena.allocate(Int32Array, length);
  const best = arena.allocate(Int32Array, length);
  let head = 0;
  let tail = 0;
  let reached = 0;
  for (let row = 0; row < length; row++) {
    for (reached = Math.max(reached, starts[row]); reached < ends[row]; reached++) {
      if (nulls?.[reached]) continue;
      for (; tail > head; tail--) {
        const order = sign * compare(reached, queue[tail - 1]);
        if (order < 0 || (order === 0 && !lastWinsTies)) break;
      }
      queue[tail++] = reached;
    }
    while (head < tail && queue[head] < starts[row]) head++;
    best[row] = head < tail ? queue[head] : length;
  }
  return best;
}

const SUMMARIES_BY_NAME = new Map(SUMMARIES.map((summary) => [`$${summary.name}`, summary]));

export function aggregateOverFrames(
  window: WindowCall,
  args: readonly Vector[],
  frames: RowRanges,
  task: TaskContext,
): Vector {
  const call = aggregateIn(window);
  const { name, type, inputs } = call;
  const [values] = args;
  const summary = SUMMARIES_BY_NAME.get(name);
  if (summary) return summariesOver(summary, args, frames);
  switch (name) {
    case 'count':
      if (args.length > 1) break;
      return numberVector(countsOver(values, frames));
    case 'sum':
      return sumsOver(values, frames, type);
    case 'min':
    case 'bool_and':
      return pickOrElse(values, bestRowsOver(values, type, -1, false, frames), type);
    case 'max':
    case 'bool_or':
      return pickOrElse(values, bestRowsOver(values, type, 1, false, frames), type);
    case 'min_by':
    case 'max_by':
      return pickOrElse(values, bestRowsOver(args[1], inputs[1].type, name === 'max_by' ? 1 : -1, true, frames), type);
    case 'any_value':
    case 'first':
    case 'last':
      return pickInFrames(
        frames,
        values,
        type,
        name === 'last' ? -1 : 0,
        args.length > 1 && isLiteral(inputs[1], true),
      );
  }
  return statesOver(call, args, frames, window.frame.start !== Number.NEGATIVE_INFINITY, task);
}
