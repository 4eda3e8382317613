// Links the operators of a pipeline.
import { TRUE } from '../logical/expression.js';
import type { PlacedKeyFilter } from './kernels/selection.js';
import { filterStep } from './operators/row-wise.js';
import { createStep, type StepSpec } from './steps.js';
import type { Step, TaskContext } from './task-context.js';

/** Neighbouring key filters, and a Filter after them, become one step, which can then put the best test first. */
export function createChain(specs: readonly StepSpec[], sink: Step, task: TaskContext): Step {
  let next = sink;
  for (let i = specs.length - 1; i >= 0; i--) {
    const spec = specs[i];
    if (spec.kind !== 'Filter' && spec.kind !== 'KeyFilter') {
      next = createStep(spec, next, task);
      continue;
    }
    const keyFilters: PlacedKeyFilter[] = spec.kind === 'KeyFilter' ? [spec] : [];
    for (let before = specs[i - 1]; before?.kind === 'KeyFilter'; before = specs[--i - 1]) keyFilters.push(before);
    next = filterStep(spec.kind === 'Filter' ? spec : { condition: TRUE, output: spec.input }, keyFilters, spec.input, next, task);
  }
  return next;
}
