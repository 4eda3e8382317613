// How much work a plan is, in units of one number decoded from a file. Measured times say how long a unit takes.
// It takes plans before the optimizer has seen them, since advice weighs many and each query is weighed once.

import { foldUp, nodesOf } from '../../core/tree.js';
import type { DataType } from '../../core/types.js';
import { isNested, isNumberLike } from '../../core/types.js';
import { scalarFunction } from '../../functions/registry.js';
import { isJavaScriptCall } from '../../logical/evaluate.js';
import type { Call, Column, Expr } from '../../logical/expression.js';
import { columnsIn, isComparison, readsOnly } from '../../logical/expression.js';
import type { Aggregate, Plan, Scan } from '../../logical/plan.js';
import { expressionsOf, filter, outputIdsOf, outputOf } from '../../logical/plan.js';
import type { Split } from '../../logical/table.js';
import { subqueriesOf } from '../../logical/walk.js';
import { selectBlockOf } from '../../optimizer/cache/select-block.js';
import { estimateOf } from '../../optimizer/estimates.js';
import type { Needs } from '../../optimizer/needs.js';
import { rewriteByNeed, withoutUnneeded } from '../../optimizer/needs.js';
import { expectedGroupsOf } from './group-counts.js';

/** For a session that has measured nothing yet. */
export const USUAL_MS_PER_WORK = 5e-6;
/** Reading a value from the cache, and putting one there. */
export const CACHED_VALUE_WORK = 0.15;
export const STORED_VALUE_WORK = 0.5;

/** Parquet decodes the columns that no condition tests only for the rows that pass. */
const SKIPPED_VALUE_WORK = 0.3;
const PARSED_VALUE_WORK = 8;
const JOINED_ROW_WORK = 3;
/** Opening a second input and building a table of it, however small. That takes nearly a millisecond. */
const JOIN_SETUP_WORK = 160_000;
const SORTED_ROW_WORK = 10;
const GROUP_WORK = 15;
/** A regular expression, or a function in JavaScript. */
const COSTLY_CALL_WORK = 50;
/** Of a table with more splits, this many are asked whether a filter skips them. */
const SAMPLED_SPLITS = 32;

const widthOf = ({ type }: Readonly<{ type: DataType }>) => (isNumberLike(type) ? 1 : isNested(type) ? 10 : 3);

export const totalWidthOf = (columns: readonly Column[]) => columns.reduce((sum, column) => sum + widthOf(column), 0);

const largestLeaves = new WeakMap<Plan, number>();

/** A join's condition may still be in a filter above it, so no result is taken to outgrow the largest table. */
export function rowCountOf(plan: Plan): number {
  const largestOf = (node: Plan, inputs: number[]) =>
    inputs.length > 0 ? Math.max(...inputs) : estimateOf(node).rowCount;
  if (plan.kind === 'Aggregate') return groupsOf(plan, []);
  if (plan.kind === 'Project' || plan.kind === 'View' || plan.kind === 'Sort') return rowCountOf(plan.inputs[0]);
  return Math.min(estimateOf(plan).rowCount, foldUp(plan, largestOf, largestLeaves));
}

function groupsOf({ inputs: [input], groups }: Aggregate, moreKeys: readonly Expr[]): number {
  return expectedGroupsOf([...groups.map(({ expr }) => expr), ...moreKeys], estimateOf(input), rowCountOf(input));
}

export function workOfCalls(expr: Expr): number {
  if (expr.inputs.length === 0) return 0;
  const calls = nodesOf(expr).filter((node) => node.kind === 'Call');
  const workOfCall = (node: Call) =>
    scalarFunction(node.name).costly || isJavaScriptCall(node) ? COSTLY_CALL_WORK : widthOf(node) ** 2 / 3;
  return calls.reduce((sum, node) => sum + workOfCall(node), 0);
}

/** The share of a table's splits that comparisons with constants cannot skip. */
function readShareOf({ table: { splits }, output, ordinals }: Scan, conditions: readonly Expr[]): number {
  const ranges = conditions.flatMap((condition) => {
    const [column, constant] = condition.inputs;
    if (!isComparison(condition)) return [];
    if (column.kind !== 'Column' || constant.kind !== 'Literal' || !isNumberLike(column.type)) return [];
    const value = Number(constant.value);
    const ordinal = ordinals[output.findIndex(({ id }) => id === column.id)];
    return [
      {
        ordinal,
        low: condition.name[0] === '<' ? -Infinity : value,
        high: condition.name[0] === '>' ? Infinity : value,
      },
    ];
  });
  if (ranges.length === 0 || splits.length < 2) return 1;
  const count = Math.min(SAMPLED_SPLITS, splits.length);
  const sample = Array.from({ length: count }, (_, i) => splits[Math.floor((i * splits.length) / count)]);
  const isRead = ({ statistics }: Split) =>
    ranges.every(({ ordinal, low, high }) => {
      const bounds = statistics?.[ordinal]?.bounds;
      return !bounds || (Number(bounds[1]) >= low && Number(bounds[0]) <= high);
    });
  const rowsIn = (some: readonly Split[]) => some.reduce((sum, { rowCount }) => sum + rowCount, 1);
  return rowsIn(sample.filter(isRead)) / rowsIn(sample);
}

function workOfLeafRow(leaf: Plan, isNeeded: Needs, conditions: readonly Expr[]): number {
  const columns = outputOf(leaf);
  const needed = columns.filter(isNeeded);
  if (leaf.kind !== 'Scan') return totalWidthOf(needed) * CACHED_VALUE_WORK;
  if (leaf.table.format !== 'parquet') return columns.length * PARSED_VALUE_WORK;
  const own = conditions.filter((condition) => readsOnly(condition, outputIdsOf(leaf)));
  const tested = totalWidthOf(columnsIn(own));
  const passingShare = estimateOf(filter(leaf, own)).rowCount / Math.max(1, estimateOf(leaf).rowCount);
  return tested + Math.max(0, totalWidthOf(needed) - tested) * Math.max(SKIPPED_VALUE_WORK, passingShare);
}

function workOfOperator(plan: Plan): number {
  const inputRows = plan.inputs.reduce((sum, input) => sum + rowCountOf(input), 0);
  const calls = inputRows * expressionsOf(plan).reduce((sum, expr) => sum + workOfCalls(expr), 0);
  switch (plan.kind) {
    case 'Join':
      return calls + JOIN_SETUP_WORK + inputRows * JOINED_ROW_WORK;
    case 'Aggregate': {
      const distinctValues = plan.aggregates.flatMap(({ expr }) => (expr.distinct ? expr.inputs : []));
      return calls + inputRows * expressionsOf(plan).length + groupsOf(plan, distinctValues) * GROUP_WORK;
    }
    case 'Sort':
    case 'Window':
      return calls + inputRows * SORTED_ROW_WORK;
    default:
      return calls;
  }
}

/** The work of giving the columns `needs`. A run that is known to have read only `maxShare` of its tables does less. */
export function workOf(root: Plan, maxShare = 1, needs = outputOf(root)): number {
  const conditions: Expr[] = [];
  const topSorts = new Set<Plan>();
  let reading = 0;
  let computing = 0;
  let subqueries = 0;
  rewriteByNeed(root, needs, (whole, isNeeded) => {
    const plan = withoutUnneeded(whole, isNeeded);
    if (plan.kind === 'Filter') conditions.push(...selectBlockOf(plan).conditions);
    // Under a LIMIT a sort only keeps the best rows.
    if (plan.kind === 'Limit') topSorts.add(selectBlockOf(plan.inputs[0]).leaves[0]);
    if (plan.inputs.length > 0) computing += workOfOperator(plan) / (topSorts.has(plan) ? SORTED_ROW_WORK : 1);
    else {
      const share = plan.kind === 'Scan' ? Math.min(maxShare, readShareOf(plan, conditions)) : maxShare;
      reading += estimateOf(plan).rowCount * share * workOfLeafRow(plan, isNeeded, conditions);
    }
    for (const subquery of subqueriesOf(whole)) subqueries += workOf(subquery.plan, maxShare);
    return undefined;
  });
  return 1 + reading + computing * maxShare + subqueries;
}

/** The work of joining some rows to a plan, of which about two columns are read. */
export const joinWorkOf = (rowCount: number, other: Plan) =>
  workOf(other, 1, outputOf(other).slice(0, 2)) + JOIN_SETUP_WORK + (rowCount + rowCountOf(other)) * JOINED_ROW_WORK;

/** The work of computing a plan and keeping its rows. */
export const fillWorkOf = (plan: Plan, rowCount: number) =>
  workOf(plan) + rowCount * totalWidthOf(outputOf(plan)) * STORED_VALUE_WORK;
