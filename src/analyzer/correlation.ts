// What a subquery takes from the query around it.
import { SqlError } from '../core/errors.js';
import { nodesOf } from '../core/tree.js';
import { expressionKey } from '../logical/canonical.js';
import { bindArguments, contains, type Expr } from '../logical/expression.js';
import { expressionsOf, type Plan } from '../logical/plan.js';
import type { QualifiedName, Query } from '../logical/syntax.js';
import { transformExpressions } from '../logical/walk.js';
import type { Correlation, Relation, Scope } from './context.js';

export function asArgument({ args }: Correlation, argument: Expr): Expr {
  const known = args.findIndex((other) => expressionKey(other) === expressionKey(argument));
  return {
    kind: 'Outer',
    index: known < 0 ? args.push(argument) - 1 : known,
    type: argument.type,
    nullable: argument.nullable,
    inputs: [],
  };
}

export function outerReference(outer: Correlation | undefined, parts: QualifiedName): Expr | undefined {
  const argument = outer?.resolve(parts);
  return argument && asArgument(outer!, argument);
}

/** For a common table used in a deeper subquery than that of its definition: outer names mean what they meant there. */
export function reaching(from: Correlation | undefined, target: Correlation | undefined): Correlation | undefined {
  if (from === target) return from;
  return from && target && { ...from, resolve: (parts) => outerReference(reaching(from.parent, target), parts) };
}

/** An aggregate of outer columns alone belongs to the outer query. */
export function liftOuterAggregates(expr: Expr, outer: Correlation | undefined): Expr {
  if (!outer || expr.kind !== 'Aggregate' || !contains(expr, 'Outer')) return expr;
  if (!contains(expr, 'Column')) return asArgument(outer, bindArguments(expr, outer.args));
  throw new SqlError(
    'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES',
    "An aggregate function cannot take both the subquery's columns and outer ones.",
  );
}

export type Correlated = Relation & Readonly<{ args: readonly Expr[]; usedNames: readonly string[] }>;

function withoutUnusedArguments(root: Plan, all: readonly Expr[]): { plan: Plan; args: Expr[] } {
  if (all.length === 0) return { plan: root, args: [] };
  const outers = nodesOf(root).flatMap(expressionsOf).flatMap(nodesOf);
  const used = [...new Set(outers.flatMap((expr) => (expr.kind === 'Outer' ? expr.index : [])))];
  return {
    plan: transformExpressions(root, (expr) =>
      expr.kind === 'Outer' ? { ...expr, index: used.indexOf(expr.index) } : expr,
    ),
    args: used.map((index) => all[index]),
  };
}

/** As in Spark, a subquery sees the query directly around it, and none further out. */
export function analyzeCorrelated(
  query: Query,
  { context, columns }: Scope,
  resolve: Correlation['resolve'],
): Correlated {
  const outer: Correlation = { resolve, columns, args: [], usedNames: [], parent: context.outer };
  const relation = context.analyzeQuery(query, { ...context, outer });
  return { ...relation, ...withoutUnusedArguments(relation.plan, outer.args), usedNames: outer.usedNames };
}
