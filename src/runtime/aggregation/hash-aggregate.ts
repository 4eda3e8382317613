// Hash aggregation of the rows that one task sees. Groups come out in the order in which they first appeared.
import { withScratch } from '../../columnar/allocator.js';
import type { Column } from '../../logical/expression.js';
import type { HashAggregate } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import { emitInBatches } from '../operators/emit.js';
import { GroupIds } from '../operators/group-ids.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { Aggregates } from './aggregates.js';
import { outgrown } from './state.js';

/** A partial aggregation hands on its groups at either size, which bounds its memory. */
const MAX_PARTIAL_GROUPS = 1 << 19;
const MAX_PARTIAL_BYTES = 64 << 20;
/** With this many groups, a partial aggregation decides whether to leave the grouping to the final one. */
const TRIAL_GROUPS = 1 << 16;
const TRIAL_GROUPS_WITH_VALUES = 1 << 14;
/** If hardly a key has come twice, it decides sooner. */
const EARLY_TRIAL_GROUPS = 1 << 14;
const MAX_EARLY_SHARE = 0.985;
/** It does so if it has more groups for each row than this. */
const MAX_USEFUL_SHARE = 0.8;
/** A partition with more rows than this most likely has a few large groups. */
const MAX_EXPECTED_GROUPS = 1 << 16;

export function aggregateStep(plan: HashAggregate, input: readonly Column[], next: Step, task: TaskContext): Step {
  const { maxStateBytes } = task.settings;
  const maxPartialBytes = Math.min(MAX_PARTIAL_BYTES, maxStateBytes / 4);
  const keysOf = projectionOf(plan.groups, input, task);
  const aggregates = new Aggregates(
    plan.aggregates.map(({ expr }) => expr),
    input,
    task,
  );
  const expectedGroups = plan.isPartial ? 0 : Math.min(task.partitionRows ?? 0, MAX_EXPECTED_GROUPS);
  const newGroups = () =>
    new GroupIds(
      plan.groups.map(({ type }) => type),
      expectedGroups,
    );
  let groups = newGroups();
  let rowCount = 0;
  let isGrouping = true;

  function emitGroups(): boolean {
    const batch = { rowCount: groups.count, columns: [...groups.keys(), ...aggregates.takeResults(groups.count)] };
    groups = newGroups();
    rowCount = 0;
    return emitInBatches(batch, next, task);
  }

  function paysToGroup(): boolean {
    if (aggregates.keepsValues) return groups.count < TRIAL_GROUPS_WITH_VALUES;
    if (groups.count < EARLY_TRIAL_GROUPS || groups.isDirect) return true;
    return groups.count < rowCount * (groups.count < TRIAL_GROUPS ? MAX_EARLY_SHARE : MAX_USEFUL_SHARE);
  }

  return {
    push(batch) {
      if (!isGrouping)
        return next.push({ rowCount: batch.rowCount, columns: [...keysOf(batch), ...aggregates.resultsOfRows(batch)] });
      const ids = groups.idsOf(keysOf(batch), batch.rowCount);
      aggregates.add(batch, ids, groups.count);
      rowCount += batch.rowCount;
      const byteCount = groups.byteSize + aggregates.byteSize;
      task.noteState?.(byteCount);
      if (!plan.isPartial) {
        if (aggregates.unboundedBytes > maxStateBytes) throw outgrown('An aggregate', maxStateBytes);
        return true;
      }
      isGrouping = paysToGroup();
      const isFull = groups.count >= MAX_PARTIAL_GROUPS || byteCount >= maxPartialBytes;
      return (isGrouping && !isFull) || emitGroups();
    },
    finish() {
      withScratch(emitGroups);
      next.finish();
    },
  };
}
