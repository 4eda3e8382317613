import { transformDown } from '../../core/tree.js';
import {
  allOf,
  anyOf,
  columnsIn,
  conjunctsOf,
  disjunctsOf,
  type Expr,
  idsOf,
  isPassed,
  readsOnly,
} from '../../logical/expression.js';
import { filter, join, keepColumns, outputOf, type Plan } from '../../logical/plan.js';
import { canFail, isDeterministic } from '../../logical/properties.js';
import { estimateOf } from '../estimates.js';

type Part = Readonly<{ plan: Plan; ids: ReadonlySet<number> }>;

/** Below this size, keeping the written order of rows is worth more than any saving. */
const MIN_ROWS_TO_REORDER = 1000;

const isInnerJoin = (plan: Plan) =>
  plan.kind === 'Join' && plan.joinType === 'inner' && isDeterministic(plan.condition);
const partOf = (plan: Plan): Part => ({ plan, ids: idsOf(outputOf(plan)) });

/** The inputs and conditions of a tree of inner joins. */
function flattenJoins(root: Plan): { leaves: Plan[]; conditions: Expr[] } {
  if (root.kind === 'Project' && root.items.every(isPassed) && isInnerJoin(root.inputs[0]))
    return flattenJoins(root.inputs[0]);
  if (root.kind !== 'Join' || !isInnerJoin(root)) return { leaves: [root], conditions: [] };
  const [left, right] = root.inputs.map(flattenJoins);
  return {
    leaves: [...left.leaves, ...right.leaves],
    conditions: [...left.conditions, ...right.conditions, ...conjunctsOf(root.condition)],
  };
}

/** `(a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)` implies `a.x = 1 OR a.x = 3`, which can be tested before the join. */
function impliedFor(ids: ReadonlySet<number>, condition: Expr): Expr[] {
  const branches = disjunctsOf(condition).map((branch) =>
    conjunctsOf(branch).filter((expr) => readsOnly(expr, ids) && !canFail(expr)),
  );
  return branches.length > 1 && branches.every((branch) => branch.length > 0) ? [anyOf(branches.map(allOf))] : [];
}

/** Joins the pair with the smallest result until one plan is left. Pairs that no condition links come last. */
function joinGreedily(leaves: readonly Part[], conditions: readonly Expr[], onJoin: (plan: Plan) => void): Plan {
  const reads = new Map(conditions.map((condition) => [condition, columnsIn([condition]).map(({ id }) => id)]));
  const candidate = (left: Part, right: Part) => {
    const linking = conditions.filter((condition) => {
      const ids = reads.get(condition)!;
      return (
        ids.every((id) => left.ids.has(id) || right.ids.has(id)) &&
        ids.some((id) => left.ids.has(id)) &&
        ids.some((id) => right.ids.has(id))
      );
    });
    const plan = join('inner', left.plan, right.plan, linking);
    const [leftRows, rightRows] = [left, right].map((part) => estimateOf(part.plan).rowCount);
    return {
      left,
      right,
      plan,
      isCross: linking.length === 0,
      cost: linking.length === 0 ? leftRows * rightRows : estimateOf(plan).rowCount + Math.min(leftRows, rightRows),
    };
  };
  let parts = [...leaves];
  let candidates = parts.flatMap((left, i) => parts.slice(i + 1).map((right) => candidate(left, right)));
  while (parts.length > 1) {
    const best = candidates.reduce((a, b) => ((Number(b.isCross) - Number(a.isCross) || b.cost - a.cost) < 0 ? b : a));
    const joined = partOf(best.plan);
    const remains = (part: Part) => part !== best.left && part !== best.right;
    onJoin(best.plan);
    parts = parts.filter(remains);
    candidates = [
      ...candidates.filter(({ left, right }) => remains(left) && remains(right)),
      ...parts.map((other) => candidate(joined, other)),
    ];
    parts.push(joined);
  }
  return parts[0].plan;
}

/** Reorders each tree of inner joins by estimated sizes. */
export function orderJoins(root: Plan): Plan {
  const ordered = new Set<Plan>();
  return transformDown(root, (plan) => {
    if (!isInnerJoin(plan) || ordered.has(plan)) return plan;
    const { leaves, conditions } = flattenJoins(plan);
    if (leaves.reduce((product, leaf) => product * estimateOf(leaf).rowCount, 1) < MIN_ROWS_TO_REORDER) return plan;
    const leafIds = leaves.map((leaf) => idsOf(outputOf(leaf)));
    // What is left on one input is there because it can fail, so it waits for all the joins.
    const last = conditions.filter((condition) => leafIds.some((ids) => readsOnly(condition, ids)));
    const linking = conditions.filter((condition) => !last.includes(condition));
    const parts = leaves.map((leaf, i) =>
      partOf(
        filter(
          leaf,
          linking.flatMap((condition) => impliedFor(leafIds[i], condition)),
        ),
      ),
    );
    return keepColumns(
      filter(
        joinGreedily(parts, linking, (joined) => ordered.add(joined)),
        last,
      ),
      outputOf(plan),
    );
  });
}
