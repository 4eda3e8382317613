// Filter, Project and Limit.
import { gather, sliceBatch } from '../../columnar/select.js';
import { type Column, conjunctsOf } from '../../logical/expression.js';
import type { FilterExec, LimitExec, ProjectExec } from '../../physical/plan.js';
import { positionsOf, projectionOf } from '../kernels/expression.js';
import { type PlacedKeyFilter, selectionOf } from '../kernels/selection.js';
import type { Step, TaskContext } from '../task-context.js';
import { mapping } from './emit.js';

export function filterStep(
  { condition, output }: Pick<FilterExec, 'condition' | 'output'>,
  keyFilters: readonly PlacedKeyFilter[],
  input: readonly Column[],
  next: Step,
  task: TaskContext,
): Step {
  const select = selectionOf(conjunctsOf(condition), input, task, keyFilters);
  const kept = output.map(({ id }) => positionsOf(input).get(id)!);
  return mapping(next, (batch) => {
    const rows = select(batch);
    const columns = kept.map((position) => batch.columns[position]);
    return !rows || rows.length === batch.rowCount
      ? { rowCount: batch.rowCount, columns }
      : { rowCount: rows.length, columns: gather(columns, rows) };
  });
}

export function projectStep({ items }: ProjectExec, input: readonly Column[], next: Step, task: TaskContext): Step {
  const project = projectionOf(
    items.map(({ expr }) => expr),
    input,
    task,
  );
  return mapping(next, (batch) => ({ rowCount: batch.rowCount, columns: project(batch) }));
}

export function limitStep({ limit, offset }: LimitExec, next: Step): Step {
  let seen = 0;
  return {
    push(batch) {
      const [start, end] = [Math.max(offset - seen, 0), Math.min(offset + limit - seen, batch.rowCount)];
      seen += batch.rowCount;
      return (start >= end || next.push(sliceBatch(batch, start, end))) && seen < offset + limit;
    },
    finish: () => next.finish(),
  };
}
