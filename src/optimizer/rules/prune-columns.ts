import { transformDown } from '../../core/tree.js';
import { type Column, columnsIn, idsOf, passed } from '../../logical/expression.js';
import { expressionsOf, keepColumns, outputOf, type Plan, project } from '../../logical/plan.js';

function withoutUnused(plan: Plan, isNeeded: (column: Column) => boolean): Plan {
  const byPosition = <T>(items: readonly T[], output: readonly Column[]) => items.filter((_, i) => isNeeded(output[i]));
  switch (plan.kind) {
    case 'Scan':
    case 'InMemoryRelation':
    case 'SharedScan':
      return { ...plan, output: plan.output.filter(isNeeded), ordinals: byPosition(plan.ordinals, plan.output) };
    case 'Values':
      return {
        ...plan,
        output: plan.output.filter(isNeeded),
        rows: plan.rows.map((row) => byPosition(row, plan.output)),
      };
    case 'Range':
      return { ...plan, output: plan.output.filter(isNeeded) };
    case 'Project':
      return { ...plan, items: plan.items.filter(({ column }) => isNeeded(column)) };
    case 'Aggregate':
      return { ...plan, aggregates: plan.aggregates.filter(({ column }) => isNeeded(column)) };
    case 'Window': {
      const items = plan.items.filter(({ column }) => isNeeded(column));
      return items.length > 0
        ? { ...plan, items }
        : project(plan.inputs[0], outputOf(plan.inputs[0]).filter(isNeeded).map(passed));
    }
    case 'Expand':
      return plan.projections.length === 1 && !plan.columns.some(isNeeded)
        ? project(plan.inputs[0], outputOf(plan.inputs[0]).filter(isNeeded).map(passed))
        : plan;
    case 'Union':
      return {
        ...plan,
        output: plan.output.filter(isNeeded),
        inputs: plan.inputs.map((input) => keepColumns(input, byPosition(outputOf(input), plan.output))),
      };
    default:
      return plan;
  }
}

/**
 * Drops every column as soon as nothing above reads it. Sibling subtrees share no ids, so on the way down one set
 * holds all that the ancestors of a node need.
 */
export function pruneColumns(root: Plan): Plan {
  const needed = idsOf(outputOf(root));
  const isNeeded = ({ id }: Column) => needed.has(id);
  const done = new Set<Plan>();
  return transformDown(root, (plan) => {
    if (done.has(plan)) return plan;
    const pruned = outputOf(plan).every(isNeeded) ? plan : withoutUnused(plan, isNeeded);
    const narrowed = keepColumns(pruned, outputOf(pruned).filter(isNeeded));
    done.add(pruned);
    const readsByPosition = pruned.kind === 'Union' || pruned.kind === 'Recursion';
    for (const { id } of readsByPosition ? pruned.inputs.flatMap(outputOf) : columnsIn(expressionsOf(pruned)))
      needed.add(id);
    return narrowed;
  });
}
