import { type Column, columnsIn, isPassed, type Named } from '../logical/expression.js';
import type { PhysicalPlan } from './plan.js';

export const exchange = (input: PhysicalPlan, keys: readonly Column[]): PhysicalPlan => ({
  kind: 'Exchange',
  inputs: [input],
  output: input.output,
  keys,
});

export function planProject(input: PhysicalPlan, items: readonly Named[]): PhysicalPlan {
  const output = items.map(({ column }) => column);
  const onlyPicks = items.every(isPassed);
  if (onlyPicks && output.length === input.output.length && output.every(({ id }, i) => id === input.output[i].id))
    return input;
  if (input.kind !== 'Filter' && input.kind !== 'HashJoin') return { kind: 'Project', inputs: [input], output, items };
  if (onlyPicks) return { ...input, output };
  return { kind: 'Project', inputs: [{ ...input, output: columnsIn(items.map(({ expr }) => expr)) }], output, items };
}
