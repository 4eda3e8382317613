// A query block: the select list with its GROUP BY, HAVING, DISTINCT and ORDER BY.
import { type Span, SqlError } from '../core/errors.js';
import { replaceNodes } from '../core/tree.js';
import { isOrderable, typeSql } from '../core/types.js';
import { expressionKey } from '../logical/canonical.js';
import { columnNameOf } from '../logical/column-names.js';
import { columnsIn, contains, type Expr, idsOf, type Named, passed, type SortKey } from '../logical/expression.js';
import { distinct, filter, keepColumns, type Plan, project } from '../logical/plan.js';
import type { QualifiedName, SelectQuery, SortItem, Term } from '../logical/syntax.js';
import type { Scope } from './context.js';
import { type Context, type Relation, type ScopeColumn, sameName } from './context.js';
import { resolveCondition, resolveTerm } from './expressions.js';
import { Grouping } from './grouping.js';
import { namedItems } from './output.js';
import { expandStar, fieldOf, findColumn, type Item, unresolvedColumn } from './scope.js';

type SelectItem = Item & Readonly<{ span?: Span }>;

function resolveItems(terms: readonly Term[], scope: Scope): SelectItem[] {
  return terms.flatMap((term): SelectItem[] => {
    if (term.kind === 'Star') return expandStar(term, scope.columns).map((item) => ({ ...item, span: term.span }));
    const expr = resolveTerm(term, scope);
    const source =
      term.kind === 'Name' && expr.kind === 'Column'
        ? scope.columns.find(({ column }) => column.id === expr.id)
        : undefined;
    return [{ name: columnNameOf(term), expr, qualifier: source?.qualifier ?? [], span: term.span }];
  });
}

function findItem(items: readonly Item[], [name, ...fields]: QualifiedName): Expr | undefined {
  const found = items.filter((item) => sameName(item.name, name));
  if (new Set(found.map(({ expr }) => expressionKey(expr))).size > 1)
    throw new SqlError('AMBIGUOUS_REFERENCE', `More than one selected column is called \`${name}\`.`);
  return found.length === 0 ? undefined : fields.reduce(fieldOf, found[0].expr);
}

function byOrdinal<T>(term: Term, items: readonly T[], clause: 'GROUP' | 'ORDER'): T | undefined {
  if (term.kind !== 'Literal' || term.type.kind !== 'int') return undefined;
  const item = items[(term.value as number) - 1];
  if (!item)
    throw new SqlError(
      `${clause}_BY_POS_OUT_OF_RANGE`,
      `${clause} BY ${term.value} is outside the select list, which has ${items.length} columns.`,
      term.span,
    );
  return item;
}

function resolveGroup(term: Term, items: readonly Item[], scope: Scope): Expr {
  const positional = byOrdinal(term, items, 'GROUP')?.expr;
  const expr =
    positional ??
    resolveTerm(term, { ...scope, find: (parts) => findColumn(scope.columns, parts) ?? findItem(items, parts) });
  if (contains(expr, 'Aggregate'))
    throw new SqlError(
      positional ? 'GROUP_BY_POS_AGGREGATE' : 'GROUP_BY_AGGREGATE',
      'GROUP BY cannot hold an aggregate function.',
      term.span,
    );
  return expr;
}

export function resolveSortKey(
  { term, ascending, nullsFirst }: SortItem,
  output: readonly ScopeColumn[],
  scope: Scope,
): SortKey {
  const expr = byOrdinal(term, output, 'ORDER')?.column ?? resolveTerm(term, scope);
  if (!isOrderable(expr.type))
    throw new SqlError(
      'DATATYPE_MISMATCH.INVALID_ORDERING_TYPE',
      `Values of type ${typeSql(expr.type)} cannot be sorted.`,
      term.span,
    );
  return { expr, ascending, nullsFirst: nullsFirst ?? ascending };
}

/** Sorting may read columns that the select list leaves out, unless DISTINCT has merged their rows. */
function finishBlock(
  input: Plan,
  items: readonly Named[],
  keys: readonly SortKey[],
  columns: readonly ScopeColumn[],
  isDistinct: boolean,
): Plan {
  const output = items.map(({ column }) => column);
  const selected = new Map(items.map(({ column, expr }) => [expressionKey(expr), column]));
  const sortKeys = keys.map((key) => ({
    ...key,
    expr: replaceNodes(key.expr, (node) => selected.get(expressionKey(node))),
  }));
  const outputIds = idsOf(output);
  const extra = columnsIn(sortKeys.map(({ expr }) => expr)).filter(({ id }) => !outputIds.has(id));
  if (isDistinct && extra.length > 0) throw unresolvedColumn([extra[0].name], columns);
  const projected = project(input, [...items, ...extra.map(passed)]);
  const unique = isDistinct ? distinct(projected) : projected;
  return keys.length === 0 ? unique : keepColumns({ kind: 'Sort', inputs: [unique], keys: sortKeys }, output);
}

export function analyzeSelect(select: SelectQuery, orderBy: readonly SortItem[], context: Context): Relation {
  const input = context.analyzeQuery(select.from, context);
  const scope: Scope = { context, columns: input.columns };
  const items = resolveItems(select.items, scope);
  const groups = select.groupBy?.map((term) => resolveGroup(term, items, scope));

  const groupKeys = new Set(groups?.map(expressionKey));
  const findForHaving = (parts: QualifiedName) => {
    const column = findColumn(input.columns, parts);
    return column && groupKeys.has(expressionKey(column)) ? column : (findItem(items, parts) ?? column);
  };
  const having = select.having && resolveCondition(select.having, { ...scope, find: findForHaving }, 'HAVING');

  const isGrouped =
    groups !== undefined || having !== undefined || items.some(({ expr }) => contains(expr, 'Aggregate'));
  const grouping = isGrouped ? new Grouping(input.plan, groups ?? []) : undefined;
  const lift = (expr: Expr, span?: Span) => grouping?.lift(expr, span) ?? expr;
  const outputs = namedItems(items.map(({ name, expr, span }) => ({ name, expr: lift(expr, span) })));
  const conditions = having ? [lift(having, select.having?.span)] : [];
  const columns = items.map(({ name, qualifier }, i) => ({ name, qualifier, column: outputs[i].column }));

  // A column that is selected twice is not ambiguous in ORDER BY.
  const firstOfExpression = new Map(outputs.toReversed().map(({ expr, column }) => [expressionKey(expr), column]));
  const sortable = columns.map((candidate, i) => ({
    ...candidate,
    column: firstOfExpression.get(expressionKey(outputs[i].expr))!,
  }));
  const keys = orderBy.map((item) => {
    const key = resolveSortKey(item, columns, {
      ...scope,
      find: (parts) => findColumn(sortable, parts) ?? findColumn(input.columns, parts),
    });
    if (!isGrouped) rejectAggregates(key.expr, item.term);
    return { ...key, expr: lift(key.expr, item.term.span) };
  });

  const source = filter(grouping?.plan() ?? input.plan, conditions);
  return { plan: finishBlock(source, outputs, keys, columns, select.distinct === true), columns };
}

export function rejectAggregates(sortKey: Expr, { span }: Term): void {
  if (contains(sortKey, 'Aggregate'))
    throw new SqlError(
      'UNSUPPORTED_EXPR_FOR_OPERATOR',
      'ORDER BY can hold an aggregate function only in a query that aggregates.',
      span,
    );
}
