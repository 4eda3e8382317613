// Hash aggregation of the rows that one task sees. Groups come out in the order in which they first appeared.
import { scratch } from '../../columnar/allocator.js';
import { concatBatches, retain } from '../../columnar/concat.js';
import { gatherBatch } from '../../columnar/select.js';
import type { Batch } from '../../columnar/vector.js';
import type { Column } from '../../logical/expression.js';
import type { HashAggregate } from '../../physical/plan.js';
import { codeCount, createTextSets, keysCoder } from '../hashing/key-codes.js';
import { addKeys, createKeyTable } from '../hashing/key-table.js';
import { projectionOf } from '../kernels/expression.js';
import type { Step, TaskContext } from '../task-context.js';
import { AccumulatedAggregate } from './accumulators.js';
import { emitInBatches } from './emit.js';
import { isNative, NativeAggregates } from './native-aggregates.js';

/** The rows at which the groups from `first` up to `end` appear first. */
function firstRows(groups: Int32Array, first: number, end: number): Int32Array {
  const rows = scratch.allocate(Int32Array, end - first);
  for (let row = 0, group = first; group < end; row++) {
    rows[group - first] = row;
    group += +(groups[row] === group);
  }
  return rows;
}

export function aggregateStep(plan: HashAggregate, input: readonly Column[], next: Step, task: TaskContext): Step {
  const keyTypes = plan.groups.map(({ type }) => type);
  const keysOf = projectionOf(plan.groups, input, task);
  const codesOf = keysCoder(keyTypes, createTextSets(keyTypes), 'add');
  const table = createKeyTable(codeCount(keyTypes), task.expectedRows);
  const keyBatches: Batch[] = [];
  const groupCount = () => (keyTypes.length === 0 ? 1 : table.size);

  const calls = plan.aggregates.map(({ expr }) => expr);
  const natives = new NativeAggregates(calls.filter(isNative));
  const nativeArguments = projectionOf(
    calls.filter(isNative).map(({ inputs }) => inputs[0]),
    input,
    task,
  );
  const others = calls
    .filter((call) => !isNative(call))
    .map((call) => ({ aggregate: new AccumulatedAggregate(call), inputsOf: projectionOf(call.inputs, input, task) }));

  function groupsOf(batch: Batch): Int32Array {
    const groups = scratch.allocate(Int32Array, batch.rowCount);
    if (keyTypes.length === 0) return groups.fill(0);
    const keys = keysOf(batch);
    const known = table.size;
    addKeys(table, codesOf(keys), groups);
    if (table.size > known)
      keyBatches.push(
        retain(gatherBatch({ rowCount: batch.rowCount, columns: keys }, firstRows(groups, known, table.size))),
      );
    return groups;
  }

  return {
    push(batch) {
      const groups = groupsOf(batch);
      natives.update(nativeArguments(batch), groups, groupCount());
      for (const { aggregate, inputsOf } of others) aggregate.update(inputsOf(batch), groups);
      return true;
    },
    finish() {
      const rowCount = groupCount();
      const [nativeResults, otherResults] = [
        natives.results(rowCount),
        others.map(({ aggregate }) => aggregate.result(rowCount)),
      ];
      const results = calls.map((call) => (isNative(call) ? nativeResults : otherResults).shift()!);
      emitInBatches({ rowCount, columns: [...concatBatches(keyBatches, keyTypes).columns, ...results] }, next, task);
      next.finish();
    },
  };
}
