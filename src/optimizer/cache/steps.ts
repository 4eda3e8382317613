// Operators between a table and its aggregation that treat each of its rows alone, such as a LEFT JOIN to a dimension.
// If one reads only the keys of a cached aggregation, it does to a group what it would do to each of its rows.

import type { Expr } from '../../logical/expression.js';
import { conjunctsOf, substitute } from '../../logical/expression.js';
import type { Plan } from '../../logical/plan.js';
import { expressionsOf, filter, join, mapExpressions } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';
import type { SelectBlock } from './select-block.js';
import { selectBlockOf } from './select-block.js';

/** A deeper stack is not opened. */
const MAX_STEPS = 8;

/** The same operator with the rows that it keeps as its first input, if it is a step. */
function asStep(leaf: Plan): Plan | undefined {
  if (leaf.inputs.length === 0 || !expressionsOf(leaf).every(isDeterministic)) return undefined;
  if (leaf.kind === 'Expand' || leaf.kind === 'Generate') return leaf;
  if (leaf.kind !== 'Join') return undefined;
  if (leaf.joinType === 'right') return { ...leaf, joinType: 'left', inputs: leaf.inputs.toReversed() };
  return ['left', 'semi', 'anti'].includes(leaf.joinType) ? leaf : undefined;
}

/** The same rows, with the first leaf that is a step replaced by the leaves below it. */
function opened(block: SelectBlock): SelectBlock | undefined {
  const leaf = block.leaves.find(asStep);
  if (!leaf) return undefined;
  const operator = asStep(leaf)!;
  const inner = selectBlockOf(operator.inputs[0]);
  const inline = (expr: Expr) => substitute(expr, inner.values);
  const steps = [{ operator, guardCount: 0 }, ...(block.steps ?? [])];
  return {
    leaves: block.leaves.flatMap((other) => (other === leaf ? inner.leaves : [other])),
    conditions: [...inner.conditions, ...block.conditions.map(inline)],
    values: new Map([...block.values].map(([id, expr]) => [id, inline(expr)])),
    steps: steps.map((step) => ({
      operator: mapExpressions(step.operator, inline),
      guardCount: step.guardCount + inner.conditions.length,
    })),
  };
}

const openings = new WeakMap<SelectBlock, readonly SelectBlock[]>();

/** The block, and then the same with one more step each. */
export function openingsOf(block: SelectBlock): readonly SelectBlock[] {
  const known = openings.get(block);
  if (known) return known;
  const blocks = [block];
  for (let next = opened(block); next && blocks.length <= MAX_STEPS; next = opened(next)) blocks.push(next);
  openings.set(block, blocks);
  return blocks;
}

/** The plans that the steps join. */
export const stepInputsOf = ({ steps = [] }: SelectBlock): Plan[] =>
  steps.flatMap(({ operator }) => operator.inputs.slice(1));

/** A plan with the rows of the block, and the columns of its leaves and steps. */
export function planOfBlock({ leaves, conditions, steps = [] }: Omit<SelectBlock, 'values'>): Plan {
  const filtered = (plan: Plan, start: number, end?: number) =>
    filter(plan, conditions.slice(start, end).flatMap(conjunctsOf));
  let plan = leaves.reduce((left, leaf) => join('inner', left, leaf, []));
  let applied = 0;
  for (const { operator, guardCount } of steps) {
    plan = { ...operator, inputs: operator.inputs.with(0, filtered(plan, applied, guardCount)) } as Plan;
    applied = guardCount;
  }
  return filtered(plan, applied);
}
