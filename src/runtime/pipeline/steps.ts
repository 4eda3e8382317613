// The steps of a pipeline as they travel to a worker, and the operator for each.

import { type Column, definitionsOf, type Expr, substitute, TRUE } from '../../logical/expression.js';
import { canFail, isDeterministic } from '../../logical/properties.js';
import { expressionsOfNode } from '../../physical/expressions.js';
import type {
  ExpandExec,
  FilterExec,
  GenerateExec,
  HashAggregate,
  HashJoin,
  LimitExec,
  ProjectExec,
  WindowExec,
  WindowGroupLimit,
} from '../../physical/plan.js';
import { aggregateStep } from '../aggregation/hash-aggregate.js';
import { partialAggregateStep } from '../aggregation/null-keys.js';
import { type BuildSide, probeStep } from '../join/join-probe.js';
import type { PlacedKeyFilter } from '../kernels/selection.js';
import { aheadOfLimit } from '../operators/ahead-of-limit.js';
import { coalescing } from '../operators/coalesce.js';
import { expandStep, generateStep } from '../operators/generate.js';
import { filterStep, limitStep, projectStep } from '../operators/row-wise.js';
import type { BoundedSort } from '../operators/sort.js';
import { sortStep } from '../operators/sort.js';
import type { MeterSpec, Meters } from '../scheduler/profile.js';
import { groupLimitStep } from '../window/group-limit.js';
import { windowStep } from '../window/window.js';
import type { Step, TaskContext } from './task-context.js';

/** An operator without its inputs, and the columns of the batches that it gets. */
export type StepSpec = Readonly<{ input: readonly Column[]; partitionOffset?: number }> &
  (
    | FilterExec
    | ProjectExec
    | HashAggregate
    | BoundedSort
    | LimitExec
    | WindowExec
    | WindowGroupLimit
    | ExpandExec
    | GenerateExec
    | (HashJoin & Readonly<{ build: BuildSide }>)
    | (PlacedKeyFilter & Readonly<{ kind: 'KeyFilter' }>)
    | MeterSpec
  );

const ROW_WISE: readonly StepSpec['kind'][] = ['Filter', 'Project', 'HashJoin', 'Expand', 'Generate'];

/** Whether what a step gives for a row is the same wherever its morsel is cut. */
export const remembersNoRows = (step: StepSpec) =>
  step.kind === 'KeyFilter' ||
  step.kind === 'Meter' ||
  (ROW_WISE.includes(step.kind) && expressionsOfNode(step).every(isDeterministic));

/** Whether a later step makes up for wherever the step's input is cut into tasks. */
export const allowsAnyCuts = (step: StepSpec) =>
  remembersNoRows(step) || (step.kind === 'HashAggregate' && step.isPartial);

/** An expression of the rows after these steps, in the columns before them. */
export function beforeSteps(expr: Expr, steps: readonly StepSpec[]): Expr {
  const beforeStep = (later: Expr, step: StepSpec) =>
    step.kind === 'Project' ? substitute(later, definitionsOf(step.items)) : later;
  return steps.reduceRight(beforeStep, expr);
}

/** Whether a step can as well get the rows of several morsels together. */
const takesRowsLate = (step: StepSpec) => remembersNoRows(step) || step.kind === 'HashAggregate';

const failsByRow = (step: StepSpec) =>
  step.kind !== 'KeyFilter' &&
  step.kind !== 'Meter' &&
  ROW_WISE.includes(step.kind) &&
  expressionsOfNode(step).some(canFail);

const shifted = (task: TaskContext, offset: number): TaskContext => ({
  ...task,
  get partition() {
    return task.partition + offset;
  },
});

function createOperator(
  spec: Exclude<StepSpec, { kind: 'Filter' | 'KeyFilter' | 'Meter' }>,
  next: Step,
  task: TaskContext,
): Step {
  switch (spec.kind) {
    case 'Project':
      return projectStep(spec, spec.input, next, task);
    case 'Limit':
      return limitStep(spec, next);
    case 'HashAggregate':
      return (spec.isPartial && spec.groups.length > 0 ? partialAggregateStep : aggregateStep)(
        spec,
        spec.input,
        next,
        task,
      );
    case 'Sort':
      return sortStep(spec, spec.input, next, task);
    case 'Window':
      return windowStep(spec, spec.input, next, task);
    case 'WindowGroupLimit':
      return groupLimitStep(spec, spec.input, next, task);
    case 'Expand':
      return expandStep(spec, spec.input, next, task);
    case 'Generate':
      return generateStep(spec, spec.input, next, task);
    case 'HashJoin':
      return probeStep(spec, spec.input, spec.build, next, task);
  }
}

/** Neighbouring key filters, and a Filter after them, become one step, which can then put the best test first. */
export function createChain(
  specs: readonly StepSpec[],
  sink: Step,
  context: TaskContext,
  meters: Meters,
  mayHoldRows: boolean,
): Step {
  const limitIndex = specs.findLastIndex(({ kind }) => kind === 'Limit');
  const lastEagerIndex = specs.findLastIndex((step) => !takesRowsLate(step));
  let next = sink;
  for (let i = specs.length - 1; i >= 0; i--) {
    const spec = specs[i];
    const task = spec.partitionOffset ? shifted(context, spec.partitionOffset) : context;
    let create: (next: Step) => Step;
    if (spec.kind === 'Filter' || spec.kind === 'KeyFilter') {
      const gathers = mayHoldRows && i > lastEagerIndex && i < specs.length - 1;
      const keyFilters: PlacedKeyFilter[] = spec.kind === 'KeyFilter' ? [spec] : [];
      for (let before = specs[i - 1]; before?.kind === 'KeyFilter'; before = specs[--i - 1]) keyFilters.push(before);
      const filter = spec.kind === 'Filter' ? spec : { condition: TRUE, output: spec.input };
      create = (after) =>
        filterStep(filter, keyFilters, spec.input, gathers ? coalescing(filter.output, after) : after, task);
    } else create = (after) => (spec.kind === 'Meter' ? meters.step(spec, after) : createOperator(spec, after, task));
    next = i < limitIndex && failsByRow(spec) ? aheadOfLimit(create, next) : create(next);
  }
  return next;
}
