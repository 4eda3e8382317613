// The expressions that a physical node holds.
import type { Expr } from '../logical/expression.js';
import { exprsOf } from '../logical/plan.js';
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

/** Those that `mapNodeExpressions` maps. Every task asks for them, so this copies no node. */
export function expressionsOfNode(plan: PhysicalPlan): readonly Expr[] {
  switch (plan.kind) {
    case 'FileScan':
    case 'InMemoryTableScan':
      return plan.filters;
    case 'Filter':
      return [plan.condition];
    case 'Project':
      return exprsOf(plan.items);
    case 'HashJoin': {
      const exprs = [plan.condition];
      for (const pairs of [plan.keys, plan.inequalities ?? [], ...(plan.alternatives ?? [])])
        for (const { left, right } of pairs) exprs.push(left, right);
      return exprs;
    }
    case 'HashAggregate':
      return exprsOf(plan.aggregates);
    case 'Exchange':
      return exprsOf(plan.order ?? []);
    case 'Sort':
      return exprsOf(plan.keys);
    case 'Expand':
      return plan.projections.flat();
    case 'Generate':
      return [plan.source];
    default:
      return [];
  }
}
