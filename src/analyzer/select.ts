// A query block: the select list with its GROUP BY, HAVING, QUALIFY, DISTINCT and ORDER BY.

import { type Span, SqlError } from '../core/errors.js';
import { replaceNodes } from '../core/tree.js';
import { expressionKey } from '../logical/canonical.js';
import {
  columnsIn,
  contains,
  type Expr,
  idsOf,
  type Named,
  passed,
  readsOnly,
  type SortKey,
  substitute,
  TRUE,
} from '../logical/expression.js';
import { distinct, filter, keepColumns, type Plan, project } from '../logical/plan.js';
import type { QualifiedName, SelectQuery, SortQuery, Term } from '../logical/syntax.js';
import { extractWindows } from '../logical/windows.js';
import { type Context, type Relation, type Scope, type ScopeColumn, visibleColumns } from './context.js';
import { rejectOuterColumns, usesOuterAggregate } from './correlation.js';
import { resolveCondition } from './expressions.js';
import { findItem, type Groups, lookUpItem, resolveGroups } from './group-by.js';
import { Grouping, holdsGroupingCall, rejectGroupingCalls, type UngroupedError } from './grouping.js';
import { withInputFile } from './input-file.js';
import { type Ordering, resolveSortKeys, sorted } from './order-by.js';
import { namedItems } from './output.js';
import { checkPipedSelect, withGroupsSelected } from './pipes.js';
import { findColumn, firstFound, type Item, lookUpColumn, unresolvedColumn } from './scope.js';
import { SelectList } from './select-list.js';
import { withSessionWindow } from './session-windows.js';
import { withTimeWindow } from './time-windows.js';

function ungrouped(expr: Expr, span?: Span): Expr {
  rejectGroupingCalls(expr);
  if (!contains(expr, 'Aggregate')) return expr;
  throw new SqlError(
    'UNSUPPORTED_EXPR_FOR_OPERATOR',
    'ORDER BY can hold an aggregate function only in a query that aggregates.',
    span,
  );
}

/** Sorting may read columns that the select list leaves out, unless DISTINCT has merged their rows. */
function finishBlock(
  input: Plan,
  items: readonly Named[],
  keys: readonly SortKey[],
  columns: readonly ScopeColumn[],
  isDistinct: boolean,
  qualify: readonly Expr[],
): Plan {
  const output = items.map(({ column }) => column);
  const selected = new Map(
    items.filter(({ expr }) => expr.kind !== 'Literal').map(({ column, expr }) => [expressionKey(expr), column]),
  );
  const sortKeys = keys.map((key) => ({
    ...key,
    expr: replaceNodes(key.expr, (node) => selected.get(expressionKey(node))),
  }));
  const outputIds = idsOf(output);
  const extra = columnsIn(sortKeys.map(({ expr }) => expr)).filter(({ id }) => !outputIds.has(id));
  if (isDistinct && extra.length > 0) throw unresolvedColumn([extra[0].name], columns);
  const [windowed, exprs] = extractWindows(input, [...items.map(({ expr }) => expr), ...qualify]);
  const projected = project(filter(windowed, exprs.slice(items.length)), [
    ...output.map((column, i) => ({ column, expr: exprs[i] })),
    ...extra.map(passed),
  ]);
  return keepColumns(sorted(isDistinct ? distinct(projected) : projected, sortKeys), output);
}

/** HAVING sees the columns that the query groups by, then the selected ones, then those in other grouping expressions. */
function resolveHaving(term: Term, groups: Groups, items: readonly Item[], scope: Scope): Expr {
  const groupKeys = new Set(groups.keys.map(expressionKey));
  const grouped = scope.columns.filter(({ column }) => groupKeys.has(expressionKey(column)));
  const find = (parts: QualifiedName) =>
    firstFound(lookUpColumn(grouped, parts), lookUpItem(items, parts)) ?? findColumn(scope.columns, parts);
  return resolveCondition(term, { ...scope, find }, 'HAVING');
}

/** Spark lets ORDER BY compute aggregates only if neither a window nor a HAVING that needs more than is selected comes between. */
function hidesGroups(items: readonly Item[], having: Expr | undefined): boolean {
  const selected = new Set(items.map(({ expr }) => expressionKey(expr)));
  const rest = having && replaceNodes(having, (node) => (selected.has(expressionKey(node)) ? TRUE : undefined));
  return (
    items.some(({ expr }) => contains(expr, 'Window')) ||
    (rest !== undefined && (contains(rest, 'Column') || contains(rest, 'Aggregate')))
  );
}

function checkKeyOverHiddenGroups(key: Expr, visibleIds: ReadonlySet<number>, span: Span | undefined): void {
  const advice =
    'After a window function, or a HAVING on something that is not selected, ORDER BY sees only selected and grouping columns. Select the expression, and sort by its alias.';
  if (!readsOnly(key, visibleIds)) throw new SqlError('UNRESOLVED_COLUMN.WITH_SUGGESTION', advice, span);
  if (contains(key, 'Aggregate')) throw new SqlError('UNSUPPORTED_EXPR_FOR_OPERATOR', advice, span);
}

function scopeColumnsOf(items: readonly Item[], outputs: readonly Named[]): ScopeColumn[] {
  const seen = new Set<string>();
  return items.map(({ name, qualifier, expr }, i) => {
    const isRepeat =
      expr.kind === 'Column' && seen.size === seen.add(JSON.stringify([expr.id, name.toLowerCase(), qualifier])).size;
    return { name, qualifier, column: outputs[i].column, isRepeat };
  });
}

export function analyzeSelect(query: SelectQuery, context: Context, ordering: Ordering = { keys: [] }): Relation {
  const terms = [...query.items, ...(query.groupBy ?? []), ...ordering.keys.map(({ term }) => term)];
  if (query.qualify) terms.push(query.qualify);
  const source = withInputFile(context.analyzeQuery(query.from, context), terms);
  const [written, input] = withSessionWindow(...withTimeWindow(query, source, context), context);
  const select = written.pipe === 'AGGREGATE' ? withGroupsSelected(written, input) : written;
  const inputScope: Scope = { context, columns: input.columns, windows: select.windows };
  const list = new SelectList(select.items, inputScope, select.groupingSets !== undefined);
  if (select.pipe) checkPipedSelect(written, list);
  const qualify = select.qualify ? [list.resolveQualify(select.qualify)] : [];
  const isGrouped =
    select.groupBy !== undefined ||
    select.having !== undefined ||
    [...list.expressions, ...qualify].some((expr) => contains(expr, 'Aggregate'));
  const spelledOut = isGrouped ? list.items.map((item) => ({ ...item, expr: list.inlined(item.expr) })) : [];
  const groups = resolveGroups(select, spelledOut, inputScope);
  if (isGrouped || list.expressions.some((expr) => usesOuterAggregate(expr, context.outer)))
    rejectOuterColumns([...groups.keys, ...list.expressions]);
  const scope: Scope = { ...inputScope, fallback: (parts) => findItem(spelledOut, parts) };
  const havingItems = select.having ? list.itemsForHaving() : spelledOut;
  const having = select.having && resolveHaving(select.having, groups, havingItems, scope);

  const grouping = isGrouped ? new Grouping(input.plan, groups.keys, groups.sets) : undefined;
  const lift = (expr: Expr, span?: Span, ungroupedError?: UngroupedError) =>
    grouping?.lift(expr, span, ungroupedError) ?? ungrouped(expr, span);
  const addSteps = list.prepare(lift);
  const outputs = namedItems(list.items.map((item) => ({ ...item, expr: lift(item.expr, item.span) })));
  const columns = scopeColumnsOf(list.items, outputs);
  const liftClause = (expr: Expr, { span }: Term) =>
    lift(expr, span, ({ name }) => Object.assign(unresolvedColumn([name], columns), { span }));
  const conditions = having ? [liftClause(having, select.having!)] : [];

  const keys = resolveSortKeys(ordering, columns, scope).map(({ expr, ...direction }, i) => {
    const { term } = ordering.keys[i] ?? ordering.keys[0];
    if (isGrouped && !groups.sets && hidesGroups(havingItems, having)) {
      const groupColumns = groups.keys.filter((key) => key.kind === 'Column');
      checkKeyOverHiddenGroups(expr, idsOf([...columns.map(({ column }) => column), ...groupColumns]), term.span);
    }
    const definitions = new Map(
      holdsGroupingCall(expr) ? spelledOut.map((item, at) => [columns[at].column.id, item.expr]) : [],
    );
    return { ...direction, expr: liftClause(substitute(expr, definitions), term) };
  });

  const liftedQualify = qualify.map((expr) => lift(expr, select.qualify!.span));
  const rows = addSteps(grouping?.plan() ?? input.plan, conditions);
  return { plan: finishBlock(rows, outputs, keys, columns, select.distinct === true, liftedQualify), columns };
}

export function analyzeSort(query: SortQuery, context: Context): Relation {
  if (query.from.kind === 'Select' && !query.isPiped) return analyzeSelect(query.from, context, query);
  const { plan, columns } = context.analyzeQuery(query.from, context);
  const keys = resolveSortKeys(query, visibleColumns({ columns }), { context, columns });
  for (const { expr } of keys) ungrouped(expr, query.keys[0].term.span);
  return { plan: sorted(plan, keys), columns };
}
