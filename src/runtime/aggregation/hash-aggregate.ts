// Hash aggregation of the rows that one task sees. Groups come out in the order in which they first appeared.

import { scratch } from '../../columnar/allocator.js';
import { sequence } from '../../columnar/select.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import type { HashAggregate } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import { emitInBatches } from '../operators/emit.js';
import { GroupIds } from '../operators/group-ids.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { AccumulatedAggregate } from './accumulators.js';
import { isNative, NativeAggregates } from './cells.js';
import { isTextExtreme, TextExtreme } from './text-extremes.js';

/** A partial aggregation hands on its groups at this size, which bounds its memory. */
const MAX_PARTIAL_GROUPS = 1 << 19;
/** If it has this many groups by then and nearly as many as rows, grouping is left to the final aggregation. */
const [TRIAL_GROUPS, MAX_USEFUL_SHARE] = [1 << 16, 0.8];

export function aggregateStep(plan: HashAggregate, input: readonly Column[], next: Step, task: TaskContext): Step {
  const keysOf = projectionOf(plan.groups, input, task);
  const calls = plan.aggregates.map(({ expr }) => expr);
  const [nativeCalls, otherCalls] = [calls.filter(isNative), calls.filter((call) => !isNative(call))];
  const nativeArguments = projectionOf(
    nativeCalls.map(({ inputs }) => inputs[0]),
    input,
    task,
  );
  const otherInputs = otherCalls.map(({ inputs }) => projectionOf(inputs, input, task));
  const newGroups = () => new GroupIds(plan.groups.map(({ type }) => type));
  const newOthers = () =>
    otherCalls.map((call) => (isTextExtreme(call) ? new TextExtreme(call) : new AccumulatedAggregate(call)));
  const natives = new NativeAggregates(nativeCalls, plan.groups.length === 0);
  let [groups, others, rowCount, isGrouping] = [newGroups(), newOthers(), 0, true];

  function update(batch: Batch, ids: Int32Array, groupCount: number): void {
    natives.update(nativeArguments(batch), ids, groupCount);
    for (const [i, aggregate] of others.entries()) aggregate.update(otherInputs[i](batch), ids);
  }

  function emit(keys: readonly Vector[], groupCount: number): boolean {
    const [nativeResults, otherResults] = [
      natives.takeResults(groupCount),
      others.map((aggregate) => aggregate.result(groupCount)),
    ];
    others = newOthers();
    return emitInBatches(
      {
        rowCount: groupCount,
        columns: [...keys, ...calls.map((call) => (isNative(call) ? nativeResults : otherResults).shift()!)],
      },
      next,
      task,
    );
  }

  return {
    push(batch) {
      if (!isGrouping) {
        update(batch, sequence(0, batch.rowCount, scratch), batch.rowCount);
        return emit(keysOf(batch), batch.rowCount);
      }
      const ids = groups.idsOf(keysOf(batch), batch.rowCount);
      update(batch, ids, groups.count);
      rowCount += batch.rowCount;
      if (!plan.isPartial || groups.count < TRIAL_GROUPS) return true;
      isGrouping = groups.isDirect || otherCalls.length > 0 || groups.count < rowCount * MAX_USEFUL_SHARE;
      if (isGrouping && groups.count < MAX_PARTIAL_GROUPS) return true;
      const full = groups;
      [groups, rowCount] = [newGroups(), 0];
      return emit(full.keys(), full.count);
    },
    finish() {
      emit(groups.keys(), groups.count);
      next.finish();
    },
  };
}
