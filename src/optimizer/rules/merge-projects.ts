import { nodesOf } from '../../core/tree.js';
import { overloadOf } from '../../logical/evaluate.js';
import {
  columnsIn,
  contains,
  definitionsOf,
  type Expr,
  idsOf,
  isPassed,
  type Named,
  substitute,
} from '../../logical/expression.js';
import { keepColumns, type Plan, type Project, project, withItems } from '../../logical/plan.js';
import { canFail, isDeterministic } from '../../logical/properties.js';

/** Past this size, merging would make a chain of projections into one very deep expression. */
const MAX_INLINED_NODES = 50;

/** The columns that `expr` may leave unread, as the branches of a CASE do. */
const lazilyRead = (expr: Expr) =>
  columnsIn(
    nodesOf(expr).flatMap((node) => (node.kind === 'Call' && overloadOf(node).bindLazy ? node.inputs.slice(1) : [])),
  );

/** Where the projections stay apart, a column that can fail still moves into the one branch that reads it. */
function withBranchesInlined(plan: Project, input: Project, reads: ReadonlyMap<number, number>): Plan {
  const failing = input.items.filter(
    ({ column, expr }) => reads.get(column.id) === 1 && canFail(expr) && isDeterministic(expr),
  );
  if (failing.length === 0) return plan;
  const lazyIds = idsOf(plan.items.flatMap(({ expr }) => lazilyRead(expr)));
  const moved = failing.filter(
    ({ column, expr }) => lazyIds.has(column.id) && nodesOf(expr).length <= MAX_INLINED_NODES,
  );
  if (moved.length === 0) return plan;
  const staying = input.items.filter((item) => !moved.includes(item) && !isPassed(item));
  return project(withItems(input.inputs[0], staying), inlined(plan.items, moved));
}

function inlined(items: readonly Named[], below: readonly Named[]): Named[] {
  const definitions = definitionsOf(below);
  return items.map(({ column, expr }) => ({ column, expr: substitute(expr, definitions) }));
}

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
  return canInline
    ? project(input.inputs[0], inlined(plan.items, input.items))
    : withBranchesInlined(plan, input, reads);
}
