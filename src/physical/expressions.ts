// The expressions that a physical node holds.
import type { Expr } from '../logical/expression.js';
import type { PhysicalPlan } from './plan.js';

export function mapNodeExpressions(plan: PhysicalPlan, map: (expr: Expr) => Expr): PhysicalPlan {
  const each = <T extends { expr: Expr }>(items: readonly T[]) =>
    items.map((item) => ({ ...item, expr: map(item.expr) }));
  switch (plan.kind) {
    case 'FileScan':
    case 'InMemoryTableScan':
      return { ...plan, filters: plan.filters.map(map) };
    case 'Filter':
      return { ...plan, condition: map(plan.condition) };
    case 'Project':
      return { ...plan, items: each(plan.items) };
    case 'HashJoin': {
      const bothSides = <T extends { left: Expr; right: Expr }>(pair: T) => ({
        ...pair,
        left: map(pair.left),
        right: map(pair.right),
      });
      return {
        ...plan,
        keys: plan.keys.map(bothSides),
        alternatives: plan.alternatives?.map((keys) => keys.map(bothSides)),
        inequalities: plan.inequalities?.map(bothSides),
        condition: map(plan.condition),
      };
    }
    case 'HashAggregate':
      return { ...plan, aggregates: each(plan.aggregates) };
    case 'Exchange':
      return { ...plan, order: plan.order && each(plan.order) };
    case 'Sort':
      return { ...plan, keys: each(plan.keys) };
    case 'Expand':
      return { ...plan, projections: plan.projections.map((exprs) => exprs.map(map)) };
    case 'Generate':
      return { ...plan, source: map(plan.source) };
    case 'Window':
    case 'WindowGroupLimit':
    case 'Recursion':
    case 'RecursiveReference':
    case 'LocalTableScan':
    case 'SharedScan':
    case 'Range':
    case 'Limit':
    case 'Union':
      return plan;
  }
}

export function expressionsOfNode(plan: PhysicalPlan): Expr[] {
  const exprs: Expr[] = [];
  mapNodeExpressions(plan, (expr) => exprs[exprs.push(expr) - 1]);
  return exprs;
}
