// From an optimized plan to a physical one.

import { foldUp, replaceNodes } from '../core/tree.js';
import { BOOLEAN } from '../core/types.js';
import { asKey, call } from '../logical/build.js';
import { expressionKey, planKey } from '../logical/canonical.js';
import { constantValue } from '../logical/evaluate.js';
import {
  allOf,
  columnsIn,
  conjunctsOf,
  type Expr,
  idsOf,
  literal,
  type Named,
  named,
  passed,
  type Subquery,
  TRUE,
  type WindowCall,
  windowParts,
} from '../logical/expression.js';
import type { SharedScan } from '../logical/plan.js';
import { type Join, mapExpressions, outputOf, type Plan, project, type Sort, type Window } from '../logical/plan.js';
import { isDeterministic } from '../logical/properties.js';
import { estimateOf } from '../optimizer/estimates.js';
import { alternativeKeysIn, inequalitiesIn, type JoinKey, splitJoinCondition } from '../optimizer/join-keys.js';
import { exchange, planProject } from './basic-nodes.js';
import { withGroupLimit } from './group-limit.js';
import type { PhysicalPlan, PhysicalQuery } from './plan.js';
import { planAggregate } from './plan-aggregate.js';

/** Up to this many rows, keeping the best of each task beats sorting everything. */
const MAX_TOP_ROWS = 100_000;

function planFilter(input: PhysicalPlan, condition: Expr): PhysicalPlan {
  const isScan = input.kind === 'FileScan' || input.kind === 'InMemoryTableScan';
  const scan = isScan && isDeterministic(condition) ? { ...input, filters: conjunctsOf(condition) } : input;
  return { kind: 'Filter', inputs: [withGroupLimit(scan, condition)], output: input.output, condition };
}

const asKeys = (key: JoinKey): JoinKey => ({ ...key, left: asKey(key.left), right: asKey(key.right) });

function planJoin(plan: Join, inputs: PhysicalPlan[]): PhysicalPlan {
  const { joinType, mark } = plan;
  const [leftIds, rightIds] = inputs.map(({ output }) => idsOf(output));
  const { keys, rest } = splitJoinCondition(plan.condition, leftIds, rightIds);
  const alternatives = keys.length === 0 ? alternativeKeysIn(rest, leftIds, rightIds) : undefined;
  const inequalities = alternatives ? undefined : inequalitiesIn(rest, leftIds, rightIds);
  const [leftRows, rightRows] = plan.inputs.map((input) => estimateOf(input).rowCount);
  // A left row that probes can stop at its first match, and an inequality gives it very many.
  const needsOneMatch = (joinType === 'semi' || joinType === 'anti') && keys.length === 0 && inequalities;
  const mustBuildRight = joinType === 'mark' || joinType === 'single' || needsOneMatch;
  // Building on the right keeps the left's order, so the left must be clearly smaller, and not both tiny.
  const buildsLeft = !mustBuildRight && leftRows * 1.2 + 100 < rightRows;
  return {
    kind: 'HashJoin',
    inputs,
    output: outputOf(plan),
    joinType,
    mark,
    buildSide: buildsLeft ? 'left' : 'right',
    keys: keys.map(asKeys),
    alternatives: alternatives?.map((ownKeys) => ownKeys.map(asKeys)),
    inequalities,
    condition: allOf(rest),
  };
}

function planSort({ keys }: Pick<Sort, 'keys'>, input: PhysicalPlan, limit = Number.POSITIVE_INFINITY): PhysicalPlan {
  const sorted = (from: PhysicalPlan): PhysicalPlan => ({
    kind: 'Sort',
    inputs: [from],
    output: input.output,
    keys,
    limit,
  });
  if (Number.isFinite(limit)) return sorted(exchange(sorted(input), []));
  // The keys are computed once to find a row's range, and again to sort it.
  return sorted({
    kind: 'Exchange',
    inputs: [input],
    output: input.output,
    keys: [],
    order: keys.every(({ expr }) => isDeterministic(expr)) ? keys : undefined,
  });
}

function planWindow(plan: Window, input: PhysicalPlan): PhysicalPlan {
  const computed = new Map<string, Named>();
  const columnFor = (expr: Expr): Expr => {
    const constant = constantValue(expr);
    if (constant !== undefined) return literal(constant, expr.type);
    if (expr.kind === 'Column') return expr;
    const key = expressionKey(expr);
    if (!computed.has(key)) computed.set(key, named(expr, 'argument'));
    return computed.get(key)!.column;
  };
  const items = plan.items.map(({ column, expr }): Named<WindowCall> => {
    const isPartitionKey = (i: number) => i >= expr.argumentCount && i < expr.argumentCount + expr.partitionCount;
    const inputs = expr.inputs.map((input, i) => columnFor(isPartitionKey(i) ? asKey(input) : input));
    return { column, expr: { ...expr, inputs } };
  });
  const { partitionBy, orderBy } = windowParts(items[0].expr);
  const partitionKeys = partitionBy.filter((key) => key.kind === 'Column');
  const keys = [...partitionKeys.map((expr) => ({ expr, ascending: true, nullsFirst: true })), ...orderBy];
  const source = planProject(input, [...input.output.map(passed), ...computed.values()]);
  const { output } = source;
  const sorted: PhysicalPlan =
    partitionKeys.length > 0
      ? { kind: 'Sort', inputs: [exchange(source, partitionKeys)], output, keys, limit: Number.POSITIVE_INFINITY }
      : exchange(keys.length > 0 ? planSort({ keys }, source) : source, []);
  const window: PhysicalPlan = {
    kind: 'Window',
    inputs: [sorted],
    output: [...output, ...items.map(({ column }) => column)],
    items,
  };
  return planProject(window, outputOf(plan).map(passed));
}

function planLimit(input: PhysicalPlan, limit: number, offset: number): PhysicalPlan {
  if (
    input.kind === 'Project' &&
    input.inputs[0].kind === 'Sort' &&
    input.items.every(({ expr }) => isDeterministic(expr))
  )
    return { ...input, inputs: [planLimit(input.inputs[0], limit, offset)] };
  const isTop =
    input.kind === 'Sort' &&
    !Number.isFinite(input.limit) &&
    limit + offset <= MAX_TOP_ROWS &&
    input.keys.every(({ expr }) => isDeterministic(expr));
  const source = isTop ? planSort(input, input.inputs[0].inputs[0], limit + offset) : input;
  return isTop && offset === 0 ? source : { kind: 'Limit', inputs: [source], output: input.output, limit, offset };
}

/** The shared plans of a query that have been planned, by their key. */
type SharedQueries = Map<string, PhysicalQuery>;

function planSharedScan({ shared: { key, plan }, output, ordinals }: SharedScan, known: SharedQueries): PhysicalPlan {
  if (!known.has(key)) known.set(key, planQuery(plan, known));
  return { kind: 'SharedScan', inputs: [], query: known.get(key)!, output, ordinals };
}

function planNode(plan: Plan, inputs: PhysicalPlan[], shared: SharedQueries): PhysicalPlan {
  const [input] = inputs;
  switch (plan.kind) {
    case 'Scan':
      return { ...plan, kind: 'FileScan', inputs, filters: [] };
    case 'InMemoryRelation':
      return { ...plan, kind: 'InMemoryTableScan', inputs, filters: [] };
    case 'SharedScan':
      return planSharedScan(plan, shared);
    case 'Values':
      return { ...plan, kind: 'LocalTableScan', inputs };
    case 'Range':
    case 'Union':
    case 'Recursion':
    case 'RecursiveReference':
      return { ...plan, inputs };
    case 'Expand':
    case 'Generate':
      return { ...plan, inputs, output: [...input.output, ...plan.columns] };
    case 'Window':
      return planWindow(plan, input);
    case 'LateralJoin':
      throw new Error('A lateral join must be decorrelated before it is planned');
    case 'Project':
      return planProject(input, plan.items);
    case 'Filter':
      return planFilter(input, plan.condition);
    case 'Join':
      return planJoin(plan, inputs);
    case 'Aggregate':
      return planAggregate(plan, input);
    case 'Sort':
      return planSort(plan, input);
    case 'Repartition': {
      const { count, shuffles } = plan;
      return {
        kind: 'Exchange',
        inputs,
        output: input.output,
        keys: columnsIn(plan.keys),
        requested: { count, shuffles },
      };
    }
    case 'Limit':
      return planLimit(input, plan.limit, plan.offset);
    case 'View':
      return input;
  }
}

/** Only subqueries without arguments are left after decorrelation. */
export function planQuery(optimized: Plan, shared: SharedQueries = new Map()): PhysicalQuery {
  const subqueries: PhysicalQuery[] = [];
  const indexes = new Map<string, number>();
  const placeholder = ({ mode, plan, type }: Subquery): Expr => {
    const source =
      mode === 'exists'
        ? project({ kind: 'Limit', inputs: [plan], limit: 1, offset: 0 }, [named(TRUE, 'exists')])
        : plan;
    const key = planKey(source);
    if (!indexes.has(key)) indexes.set(key, subqueries.push(planQuery(source, shared)) - 1);
    const value: Expr = {
      kind: 'Outer',
      index: indexes.get(key)!,
      type: mode === 'exists' ? BOOLEAN : type,
      nullable: true,
      inputs: [],
    };
    return mode === 'exists' ? call('isnotnull', value) : value;
  };
  const withPlaceholders = (expr: Expr) =>
    replaceNodes(expr, (node) => (node.kind === 'Subquery' ? placeholder(node) : undefined));
  const root = foldUp<Plan, PhysicalPlan>(optimized, (plan, inputs) =>
    planNode(mapExpressions(plan, withPlaceholders), inputs, shared),
  );
  return { root, subqueries };
}
