// Walks that cross between plans and the subqueries in their expressions.
import { nodesOf, someNode, transformUp } from '../core/tree.js';
import { type Column, conjunctsOf, contains, type Expr, newColumn, type Subquery } from './expression.js';
import { expressionsOf, mapExpressions, type Plan } from './plan.js';

const knownSubqueries = new WeakMap<Plan, readonly Subquery[]>();

/** Those in the node's own expressions. Every phase asks for them, and most nodes pass through all phases unchanged. */
export function subqueriesOf(plan: Plan): readonly Subquery[] {
  let subqueries = plan.inputs.length === 0 ? [] : knownSubqueries.get(plan);
  if (!subqueries) {
    const holders = expressionsOf(plan).filter((expr) => expr.kind !== 'Column' && contains(expr, 'Subquery'));
    subqueries = holders.length === 0 ? [] : holders.flatMap(nodesOf).filter((expr) => expr.kind === 'Subquery');
    knownSubqueries.set(plan, subqueries);
  }
  return subqueries;
}

const hasSubqueries = (plan: Plan) => subqueriesOf(plan).length > 0;

/** Every node of a plan and of its subqueries. */
export function allPlansOf(root: Plan): Plan[] {
  const plans = nodesOf(root);
  if (!plans.some(hasSubqueries)) return plans;
  return plans.flatMap((plan) => [plan, ...subqueriesOf(plan).flatMap((subquery) => allPlansOf(subquery.plan))]);
}

/** The conjuncts of all filters in a plan, but not inside its subqueries. */
export const filterConditionsIn = (root: Plan): Expr[] =>
  nodesOf(root).flatMap((plan) => (plan.kind === 'Filter' ? conjunctsOf(plan.condition) : []));

export const isCorrelated = (root: Plan) =>
  someNode(root, (plan) => expressionsOf(plan).some((expr) => contains(expr, 'Outer')));

/** Applies `rule` to every expression node in a plan, but not inside its subqueries. */
export const transformExpressions = (root: Plan, rule: (expr: Expr) => Expr): Plan =>
  transformUp(root, (plan) => mapExpressions(plan, (expr) => transformUp(expr, rule)));

/** Rewrites the plans of the subqueries directly in `root`. */
export function mapSubqueries(root: Plan, rewrite: (plan: Plan, subquery: Subquery) => Plan): Plan {
  if (!someNode(root, hasSubqueries)) return root;
  const rewriteNode = (expr: Expr) => {
    if (expr.kind !== 'Subquery') return expr;
    const plan = rewrite(expr.plan, expr);
    return plan === expr.plan ? expr : { ...expr, plan };
  };
  return transformUp(root, (plan) =>
    hasSubqueries(plan) ? mapExpressions(plan, (expr) => transformUp(expr, rewriteNode)) : plan,
  );
}

const DECLARING_FIELDS = new Set(['output', 'columns', 'mark', 'items', 'groups', 'aggregates']);

/** A copy that can stand in one plan with the original. */
export function withFreshColumns(root: Plan): Plan {
  const fresh = new Map<number, number>();
  const renew = (column: Column): Column => {
    if (!fresh.has(column.id)) fresh.set(column.id, newColumn(column).id);
    return { ...column, id: fresh.get(column.id)! };
  };
  const renewField = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(renewField);
    const item = value as { kind?: string; column?: Column } | undefined;
    return item?.kind === 'Column'
      ? renew(item as Column)
      : item?.column
        ? { ...item, column: renew(item.column) }
        : value;
  };
  const renewExpr = (expr: Expr) =>
    expr.kind === 'Column'
      ? renew(expr)
      : expr.kind === 'Subquery'
        ? { ...expr, plan: withFreshColumns(expr.plan) }
        : expr;
  return transformUp(root, (plan) => {
    const declared = Object.entries(plan).map(([key, value]) => [
      key,
      DECLARING_FIELDS.has(key) ? renewField(value) : value,
    ]);
    return mapExpressions(Object.fromEntries(declared) as Plan, (expr) => transformUp(expr, renewExpr));
  });
}
