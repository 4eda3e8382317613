import { outputOf, type Plan } from '../../logical/plan.js';

/** The Union that a plan only renames, if there is one. */
function unionUnder(plan: Plan): Plan | undefined {
  if (plan.kind !== 'Project') return plan.kind === 'Union' ? plan : undefined;
  const [input] = plan.inputs;
  const output = outputOf(input);
  const keepsPositions =
    output.length === plan.items.length &&
    plan.items.every(({ expr }, i) => expr.kind === 'Column' && expr.id === output[i].id);
  return keepsPositions && input.kind === 'Union' ? input : undefined;
}

/** Before: Union(Union(a, b), c). After: Union(a, b, c). Run from the top, it flattens a chain in one go. */
export function mergeUnions(plan: Plan): Plan {
  if (plan.kind !== 'Union' || !plan.inputs.some(unionUnder)) return plan;
  const inputs: Plan[] = [];
  const stack = plan.inputs.toReversed();
  for (let input = stack.pop(); input; input = stack.pop()) {
    const inner = unionUnder(input);
    if (inner) stack.push(...inner.inputs.toReversed());
    else inputs.push(input);
  }
  return { ...plan, inputs };
}
