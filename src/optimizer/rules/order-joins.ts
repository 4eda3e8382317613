import { transformDown } from '../../core/tree.js';
import { allOf, columnsIn, conjunctsOf, type Expr, isPassed, readsOnly } from '../../logical/expression.js';
import { filter, join, keepColumns, outputIdsOf, outputOf, type Plan } from '../../logical/plan.js';
import { canFail, isDeterministic } from '../../logical/properties.js';
import { impliedFor } from '../conditions-below.js';
import { estimateOf } from '../estimates.js';
import { splitJoinCondition } from '../join-keys.js';

type Part = Readonly<{ plan: Plan; ids: ReadonlySet<number> }>;

/** Below this size, keeping the written order of rows is worth more than any saving. */
const MIN_ROWS_TO_REORDER = 1000;

const isInnerJoin = (plan: Plan) =>
  plan.kind === 'Join' && plan.joinType === 'inner' && isDeterministic(plan.condition);
const partOf = (plan: Plan): Part => ({ plan, ids: outputIdsOf(plan) });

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

/**
 * Kinds of joins, in the order in which they are made. A key that can fail is computed for every row of its side, so
 * it waits until the joins on safe conditions have removed what they can.
 */
const RANKS = { safe: 0, failing: 1, cross: 2 };

type Candidate = Readonly<{ left: Part; right: Part; plan: Plan; used: readonly Expr[]; rank: number; cost: number }>;

function candidateOf(left: Part, right: Part, linking: readonly Expr[]): Candidate {
  const leftRows = estimateOf(left.plan).rowCount;
  const rightRows = estimateOf(right.plan).rowCount;
  const safe = linking.filter((condition) => !canFail(condition));
  const failing = linking.filter(canFail);
  const isSafe = safe.length > 0 && splitJoinCondition(allOf(failing), left.ids, right.ids).keys.length === 0;
  // The other conditions that can fail wait for all the joins.
  const used = isSafe ? safe : linking;
  const plan = join('inner', left.plan, right.plan, used);
  if (linking.length === 0) return { left, right, plan, used, rank: RANKS.cross, cost: leftRows * rightRows };
  const cost = estimateOf(plan).rowCount + Math.min(leftRows, rightRows);
  return { left, right, plan, used, rank: isSafe ? RANKS.safe : RANKS.failing, cost };
}

/** Joins the pair with the smallest result until one plan is left, and gives the joins that it made. */
function joinGreedily(leaves: readonly Part[], conditions: readonly Expr[]): Candidate[] {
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
    return candidateOf(left, right, linking);
  };
  const made: Candidate[] = [];
  let parts = [...leaves];
  let candidates = parts.flatMap((left, i) => parts.slice(i + 1).map((right) => candidate(left, right)));
  while (parts.length > 1) {
    const best = candidates.reduce((a, b) => ((b.rank - a.rank || b.cost - a.cost) < 0 ? b : a));
    const joined = partOf(best.plan);
    const remains = (part: Part) => part !== best.left && part !== best.right;
    made.push(best);
    parts = parts.filter(remains);
    candidates = [
      ...candidates.filter(({ left, right }) => remains(left) && remains(right)),
      ...parts.map((other) => candidate(joined, other)),
    ];
    parts.push(joined);
  }
  return made;
}

/** Reorders each tree of inner joins by estimated sizes. */
export function orderJoins(root: Plan): Plan {
  const ordered = new Set<Plan>();
  return transformDown(root, (plan) => {
    if (!isInnerJoin(plan) || ordered.has(plan)) return plan;
    const { leaves, conditions } = flattenJoins(plan);
    const isSmall = leaves.reduce((product, leaf) => product * estimateOf(leaf).rowCount, 1) < MIN_ROWS_TO_REORDER;
    if (isSmall && (leaves.length === 2 || !conditions.some(canFail))) return plan;
    const leafIds = leaves.map(outputIdsOf);
    // What is left on one input is there because it can fail, so it waits for all the joins.
    const linking = conditions.filter((condition) => !leafIds.some((ids) => readsOnly(condition, ids)));
    const parts = leaves.map((leaf, i) => {
      const implied = linking.flatMap((condition) => impliedFor(leafIds[i], condition));
      return partOf(filter(leaf, implied));
    });
    const joins = joinGreedily(parts, linking);
    const used = new Set(joins.flatMap((made) => made.used));
    const waiting = conditions.filter((condition) => !used.has(condition));
    const last = joins.at(-1)!;
    const top = join('inner', last.left.plan, last.right.plan, [...last.used, ...waiting]);
    for (const made of joins) ordered.add(made.plan);
    ordered.add(top);
    return keepColumns(top, outputOf(plan));
  });
}
