// Grouping sets and DISTINCT aggregates send batches in which some keys are NULL throughout. A partial aggregation takes
// each such kind of batch apart and without those keys, so that its tables stay small and can be addressed directly.
import { repeated, vectorOf } from '../../columnar/values.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import { rollsUpInAnyOrder } from '../../logical/aggregates.js';
import type { Column } from '../../logical/expression.js';
import type { HashAggregate } from '../../physical/plan.js';
import { positionsOf } from '../kernels/expression.js';
import type { Step, TaskContext } from '../pipeline/task-context.js';
import { aggregateStep } from './hash-aggregate.js';

const isAllNull = (vector: Vector) =>
  vector.form === 'indexed' && vector.base.length === 1 && vector.base.nulls?.[0] === 1;

export function partialAggregateStep(
  plan: HashAggregate,
  input: readonly Column[],
  next: Step,
  task: TaskContext,
): Step {
  // A group whose key is NULL can have rows in batches of two kinds, which would then lose their order.
  if (!plan.aggregates.every(({ expr }) => rollsUpInAnyOrder(expr))) return aggregateStep(plan, input, next, task);
  const positions = plan.groups.map(({ id }) => positionsOf(input).get(id)!);
  const steps = new Map<string, Step>();

  function stepWithout(isDropped: readonly boolean[]): Step {
    const withNulls = ({ rowCount, columns }: Batch): Batch => {
      const rest = [...columns];
      const keys = plan.groups.map(({ type }, i) =>
        isDropped[i] ? repeated(vectorOf([null], type), rowCount) : rest.shift()!,
      );
      return { rowCount, columns: [...keys, ...rest] };
    };
    const groups = plan.groups.filter((_, i) => !isDropped[i]);
    const restoring = {
      takesAnySize: next.takesAnySize,
      push: (batch: Batch) => next.push(withNulls(batch)),
      finish() {},
    };
    return aggregateStep({ ...plan, groups }, input, restoring, task);
  }

  return {
    push(batch) {
      if (batch.rowCount === 0) return true;
      const isDropped = positions.map((position) => isAllNull(batch.columns[position]));
      const kind = `${isDropped}`;
      if (!steps.has(kind)) steps.set(kind, stepWithout(isDropped));
      return steps.get(kind)!.push(batch);
    },
    finish() {
      for (const step of steps.values()) step.finish();
      next.finish();
    },
  };
}
