import { nodesOf } from '../../core/tree.js';
import { contains, definitionsOf, isPassed, substitute } from '../../logical/expression.js';
import { keepColumns, type Plan, project } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

/** Past this size, merging would make a chain of projections into one very deep expression. */
const MAX_INLINED_NODES = 50;

/**
 * Before: Project(b + 1, Project(a * 2 AS b, x)). After: Project(a * 2 + 1, x).
 * A computed column that is read twice is not inlined, so nothing is computed twice and nothing grows exponentially.
 */
export function mergeProjects(plan: Plan): Plan {
  if (plan.kind !== 'Project') return plan;
  const [input] = plan.inputs;
  if (input.kind !== 'Project') {
    const picked = plan.items.every(isPassed)
      ? keepColumns(
          input,
          plan.items.map(({ column }) => column),
        )
      : plan;
    return picked === input ? input : plan;
  }
  const reads = new Map<number, number>();
  for (const { expr } of plan.items)
    for (const node of nodesOf(expr)) if (node.kind === 'Column') reads.set(node.id, (reads.get(node.id) ?? 0) + 1);
  const onlyRenames = plan.items.every(({ expr }) => expr.kind === 'Column');
  const canInline = input.items.every(({ column, expr }) => {
    const count = reads.get(column.id) ?? 0;
    if (count === 0 || (expr.inputs.length === 0 && isDeterministic(expr))) return true;
    return (
      count === 1 &&
      (onlyRenames || (isDeterministic(expr) && !contains(expr, 'Lambda') && nodesOf(expr).length <= MAX_INLINED_NODES))
    );
  });
  const definitions = definitionsOf(input.items);
  return canInline
    ? project(
        input.inputs[0],
        plan.items.map(({ column, expr }) => ({ column, expr: substitute(expr, definitions) })),
      )
    : plan;
}
