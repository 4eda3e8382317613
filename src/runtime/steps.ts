// The steps of a pipeline as they travel to a worker, and the operator for each.

import type { Column } from '../logical/expression.js';
import type {
  ExpandExec,
  FilterExec,
  GenerateExec,
  HashAggregate,
  HashJoin,
  LimitExec,
  ProjectExec,
  SortExec,
  WindowExec,
} from '../physical/plan.js';
import { type KeyFilter, keyFilterStep } from './hashing/key-filter.js';
import { expandStep, generateStep } from './operators/generate.js';
import { aggregateStep } from './operators/hash-aggregate.js';
import { type BuildSide, probeStep } from './operators/join-probe.js';
import { filterStep, limitStep, projectStep } from './operators/row-wise.js';
import { sortStep } from './operators/sort.js';
import { windowStep } from './operators/window.js';
import type { Step, TaskContext } from './task-context.js';

/** An operator without its inputs, and the columns of the batches that it gets. */
export type StepSpec = Readonly<{ input: readonly Column[]; partitionOffset?: number }> &
  (
    | FilterExec
    | ProjectExec
    | HashAggregate
    | SortExec
    | LimitExec
    | WindowExec
    | ExpandExec
    | GenerateExec
    | (HashJoin & Readonly<{ build: BuildSide }>)
    | (KeyFilter & Readonly<{ kind: 'KeyFilter'; position: number }>)
  );

const shifted = (task: TaskContext, offset: number): TaskContext => ({
  ...task,
  get partition() {
    return task.partition + offset;
  },
});

export function createStep(spec: StepSpec, next: Step, context: TaskContext): Step {
  const task = spec.partitionOffset ? shifted(context, spec.partitionOffset) : context;
  switch (spec.kind) {
    case 'Filter':
      return filterStep(spec, spec.input, next, task);
    case 'Project':
      return projectStep(spec, spec.input, next, task);
    case 'Limit':
      return limitStep(spec, next);
    case 'HashAggregate':
      return aggregateStep(spec, spec.input, next, task);
    case 'Sort':
      return sortStep(spec, spec.input, next, task);
    case 'Window':
      return windowStep(spec, spec.input, next, task);
    case 'Expand':
      return expandStep(spec, spec.input, next, task);
    case 'Generate':
      return generateStep(spec, spec.input, next, task);
    case 'HashJoin':
      return probeStep(spec, spec.input, spec.build, next, task);
    case 'KeyFilter':
      return keyFilterStep(spec, spec.position, next);
  }
}
