// What a subquery takes from the query around it.

import { SqlError } from '../core/errors.js';
import { nodesOf, someNode } from '../core/tree.js';
import { expressionKey } from '../logical/canonical.js';
import { bindArguments, type Column, columnsIn, contains, type Expr } from '../logical/expression.js';
import { expressionsOf, type Plan, padsLeft, padsRight } from '../logical/plan.js';
import type { QualifiedName, Query } from '../logical/syntax.js';
import { isCorrelated, transformExpressions } from '../logical/walk.js';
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

function outerReference(outer: Correlation | undefined, parts: QualifiedName): Expr | undefined {
  const argument = outer?.resolve(parts);
  return argument && asArgument(outer!, argument);
}

/** For a common table used in a deeper subquery than that of its definition: outer names mean what they meant there. */
export function correlationAtDefinition(
  from: Correlation | undefined,
  target: Correlation | undefined,
): Correlation | undefined {
  if (from === target) return from;
  return (
    from &&
    target && { ...from, resolve: (parts) => outerReference(correlationAtDefinition(from.parent, target), parts) }
  );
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

export const liftIfOuter = (expr: Expr, outer: Correlation | undefined): Expr =>
  outer &&
  contains(expr, 'Outer') &&
  !someNode(expr, ({ kind }) => kind !== 'Outer' && kind !== 'Call' && kind !== 'Literal')
    ? asArgument(outer, bindArguments(expr, outer.args))
    : expr;

export const usesOuterAggregate = (expr: Expr, outer: Correlation | undefined) =>
  outer !== undefined &&
  someNode(expr, (node) => node.kind === 'Outer' && contains(outer.args[node.index], 'Aggregate'));

export function rejectOuterColumns(exprs: readonly Expr[]): void {
  if (exprs.some((expr) => contains(expr, 'Outer')))
    throw new SqlError(
      'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE',
      'A subquery cannot use outer columns where it aggregates or sorts.',
    );
}

/** The places where Spark allows no outer column. */
function checkPlaces(root: Plan): void {
  for (const plan of nodesOf(root)) {
    if (plan.kind === 'Sort') rejectOuterColumns(expressionsOf(plan));
    if (plan.kind !== 'Join' || !(padsLeft(plan.joinType) || padsRight(plan.joinType))) continue;
    const [left, right] = plan.inputs;
    if ((padsLeft(plan.joinType) && isCorrelated(left)) || (padsRight(plan.joinType) && isCorrelated(right)))
      throw new SqlError(
        'UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED',
        'A subquery cannot use outer columns on the side of an outer join that may be padded.',
      );
  }
}

/** `usedNames` has the name of each outer column, as often as it is used. */
export type Correlated = Relation & Readonly<{ args: readonly Expr[]; usedNames: readonly string[] }>;

/** As in Spark, a subquery sees the query directly around it, and none further out. */
export function analyzeCorrelated(
  query: Query,
  { context, columns }: Scope,
  resolve: Correlation['resolve'],
): Correlated {
  const outer: Correlation = { resolve, columns, args: [], parent: context.outer };
  const relation = context.analyzeQuery(query, { ...context, outer });
  if (outer.args.length === 0) return { ...relation, args: [], usedNames: [] };
  checkPlaces(relation.plan);
  const exprs = nodesOf(relation.plan).flatMap(expressionsOf).flatMap(nodesOf);
  const uses = exprs.flatMap((expr) => (expr.kind === 'Outer' ? expr.index : []));
  const used = [...new Set(uses)];
  const nameOf = ({ id, name }: Column) => columns.find(({ column }) => column.id === id)?.name ?? name;
  return {
    columns: relation.columns,
    plan: transformExpressions(relation.plan, (expr) =>
      expr.kind === 'Outer' ? { ...expr, index: used.indexOf(expr.index) } : expr,
    ),
    args: used.map((index) => outer.args[index]),
    usedNames: uses.flatMap((index) => columnsIn([outer.args[index]]).map(nameOf)),
  };
}
