import { nodesOf, replaceNodes, someNode } from '../../core/tree.js';
import { planKey } from '../../logical/canonical.js';
import { isJavaScriptCall } from '../../logical/evaluate.js';
import { literal, passed } from '../../logical/expression.js';
import type { Plan, SharedPlan } from '../../logical/plan.js';
import { expressionsOf, keepColumns, outputOf, project } from '../../logical/plan.js';
import { canFail, holdsFailingCode, isCostly, isDeterministicPlan } from '../../logical/properties.js';
import { allPlansOf, mapSubqueries, subqueriesOf } from '../../logical/walk.js';
import { estimateOf } from '../estimates.js';
import { rewriteByNeed } from '../needs.js';

/** Keeping this many rows between two uses costs next to nothing. */
const FEW_ROWS = 100_000;
/** More than that are kept only if they are at most this share of the rows that they are made from. */
const MAX_KEPT_SHARE = 0.25;

const HEAVY_KINDS: readonly Plan['kind'][] = ['Aggregate', 'Window', 'Sort', 'Limit', 'Recursion'];

const tableKeyOf = (leaf: Plan) =>
  leaf.kind === 'Scan' ? leaf.table.identity : leaf.kind === 'InMemoryRelation' ? leaf.relation.identity : leaf.kind;

const hasCostlyCall = (plan: Plan) =>
  expressionsOf(plan).some((expr) => isCostly(expr) || someNode(expr, isJavaScriptCall));

function groupsOf(plans: readonly Plan[], keyOf: (plan: Plan) => string): Map<string, Plan[]> {
  const groups = new Map<string, Plan[]>();
  for (const plan of plans) if (!groups.get(keyOf(plan))?.push(plan)) groups.set(keyOf(plan), [plan]);
  return groups;
}

/** Shared rows lose the help of the joins above them, which tell a scan what it may skip. So light work is repeated. */
function isWorthSharing(root: Plan): boolean {
  const nodes = nodesOf(root);
  if (root.kind === 'Sort' || nodes.some(({ kind }) => kind === 'RecursiveReference') || !isDeterministicPlan(root))
    return false;
  // A projection that can fail belongs above whatever removes rows, so it is its input that is shared.
  if (root.kind === 'Project' && !hasCostlyCall(root) && expressionsOf(root).some(canFail)) return false;
  if (nodes.some((node) => HEAVY_KINDS.includes(node.kind) || hasCostlyCall(node))) return true;
  const isWork = ({ kind, inputs }: Plan) =>
    kind === 'Join' || kind === 'Generate' || (kind === 'Filter' && inputs[0].kind === 'Scan');
  if (!nodes.some(isWork) || holdsFailingCode(root)) return false;
  const sourceRows = nodes.reduce((sum, node) => sum + (node.inputs.length === 0 ? estimateOf(node).rowCount : 0), 0);
  return estimateOf(root).rowCount <= Math.max(FEW_ROWS, sourceRows * MAX_KEPT_SHARE);
}

/** The nodes all of whose tables the query reads more than once. Only they are worth the cost of a key. */
function suspectsIn(plans: readonly Plan[]): Plan[] {
  const scansByTable = groupsOf(
    plans.filter(({ inputs }) => inputs.length === 0),
    tableKeyOf,
  );
  const suspects = new Set<Plan>();
  // Parents come before their inputs, so this meets the inputs first.
  for (const plan of plans.toReversed()) {
    const isSuspect =
      plan.inputs.length === 0
        ? scansByTable.get(tableKeyOf(plan))!.length > 1
        : plan.inputs.every((input) => suspects.has(input));
    if (isSuspect) suspects.add(plan);
  }
  // A part of a larger inner join must stay free to be ordered with the rest of it.
  const isInner = (plan: Plan) => plan.kind === 'Join' && plan.joinType === 'inner';
  const inLargerJoins = new Set(plans.filter(isInner).flatMap(({ inputs }) => inputs.filter(isInner)));
  return plans.filter((plan) => suspects.has(plan) && plan.inputs.length > 0 && !inLargerJoins.has(plan));
}

/** The key of each node that is to be computed once. A repeat within a repeat does not count. */
function repeatedNodesOf(root: Plan): Map<Plan, string> {
  const largestFirst = [...groupsOf(suspectsIn(allPlansOf(root)), planKey)]
    .filter(([, uses]) => uses.length > 1)
    .map(([key, uses]) => ({ key, uses, size: allPlansOf(uses[0]).length }))
    .sort((a, b) => b.size - a.size);
  const keys = new Map<Plan, string>();
  const inDroppedCopies = new Set<Plan>();
  for (const { key, uses } of largestFirst) {
    const live = uses.filter((use) => !inDroppedCopies.has(use));
    if (live.length < 2 || !isWorthSharing(live[0])) continue;
    for (const use of uses) keys.set(use, key);
    for (const inner of live.slice(1).flatMap(allPlansOf)) inDroppedCopies.add(inner);
  }
  return keys;
}

/** By key: the positions of the columns that any use reads. */
function neededPositions(root: Plan, keys: ReadonlyMap<Plan, string>): Map<string, Set<number>> {
  const needed = new Map([...keys.values()].map((key) => [key, new Set<number>()]));
  const subqueries = allPlansOf(root).flatMap(subqueriesOf);
  for (const top of [root, ...subqueries.map(({ plan }) => plan)]) {
    rewriteByNeed(top, outputOf(top), (plan, isNeeded) => {
      const positions = needed.get(keys.get(plan) ?? '');
      if (positions)
        for (const [position, column] of outputOf(plan).entries()) if (isNeeded(column)) positions.add(position);
      return undefined;
    });
  }
  return needed;
}

/**
 * Before: Join(Aggregate(t), Aggregate(t)). After: Join(SharedScan s, SharedScan s), where s is Aggregate(t).
 * It sees the plan after its filters have gone down, so two uses of a CTE that keep different rows are left apart.
 */
export function shareSubplans(root: Plan): Plan {
  const keys = repeatedNodesOf(root);
  if (keys.size === 0) return root;
  const needed = neededPositions(root, keys);
  const sharedByKey = new Map<string, SharedPlan>();

  function scanOf(plan: Plan, key: string): Plan {
    const positions = [...needed.get(key)!].sort((a, b) => a - b);
    const all = outputOf(plan);
    const output = positions.map((position) => all[position]);
    if (!sharedByKey.has(key)) sharedByKey.set(key, { key, plan: keepColumns(replaceBelow(plan), output) });
    const scan: Plan = {
      kind: 'SharedScan',
      inputs: [],
      shared: sharedByKey.get(key)!,
      output,
      ordinals: [...output.keys()],
    };
    // Nothing reads the other columns, but projections above still name them until they are pruned.
    return project(
      scan,
      all.map((column) => (output.includes(column) ? passed(column) : { column, expr: literal(null, column.type) })),
    );
  }

  function replaceBelow(top: Plan): Plan {
    const replaced = replaceNodes(top, (plan) =>
      plan !== top && keys.has(plan) ? scanOf(plan, keys.get(plan)!) : undefined,
    );
    return mapSubqueries(replaced, (plan) => (keys.has(plan) ? scanOf(plan, keys.get(plan)!) : replaceBelow(plan)));
  }

  return replaceBelow(root);
}
