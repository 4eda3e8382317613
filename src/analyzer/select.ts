// A query block: the select list with its GROUP BY, HAVING, DISTINCT and ORDER BY.
import { type Span, SqlError } from '../core/errors.js';
import { replaceNodes } from '../core/tree.js';
import { expressionKey } from '../logical/canonical.js';
import { columnsIn, contains, type Expr, idsOf, type Named, passed, type SortKey } from '../logical/expression.js';
import { distinct, filter, keepColumns, outputOf, type Plan, project } from '../logical/plan.js';
import type { QualifiedName, SelectQuery, SortQuery, Term } from '../logical/syntax.js';
import { extractWindows } from '../logical/windows.js';
import { type Context, type Relation, type Scope, type ScopeColumn, visibleColumns } from './context.js';
import { resolveCondition, resolveTerm } from './expressions.js';
import { byOrdinal, findItem, isAll, resolveGroups } from './group-by.js';
import { type Complaint, Grouping, rejectGroupingCalls } from './grouping.js';
import { namedItems } from './output.js';
import { checkPipedSelect, withGroupsSelected } from './pipes.js';
import { findColumn, unresolvedColumn } from './scope.js';
import { SelectList } from './select-list.js';
import { sortKeyOf } from './windows.js';

type Ordering = Pick<SortQuery, 'keys' | 'distributeBy'>;

function resolveSortKeys(
  { keys, distributeBy = [] }: Ordering,
  output: readonly ScopeColumn[],
  scope: Scope,
): SortKey[] {
  for (const term of distributeBy) resolveTerm(term, scope);
  if (
    isAll(
      keys.map(({ term }) => term),
      { columns: output },
    ) &&
    !findColumn(scope.columns, ['all'])
  )
    return output.map(({ column }) => sortKeyOf(column, keys[0]));
  return keys.map((item) =>
    sortKeyOf(byOrdinal(item.term, output, 'ORDER')?.column ?? resolveTerm(item.term, scope), item),
  );
}

function ungrouped(expr: Expr, span?: Span): Expr {
  rejectGroupingCalls(expr);
  if (!contains(expr, 'Aggregate')) return expr;
  throw new SqlError(
    'UNSUPPORTED_EXPR_FOR_OPERATOR',
    'ORDER BY can hold an aggregate function only in a query that aggregates.',
    span,
  );
}

function sorted(input: Plan, keys: readonly SortKey[]): Plan {
  if (keys.length === 0) return input;
  const [plan, exprs] = extractWindows(
    input,
    keys.map(({ expr }) => expr),
  );
  return { kind: 'Sort', inputs: [plan], keys: keys.map((key, i) => ({ ...key, expr: exprs[i] })) };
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
  const [windowed, exprs] = extractWindows(
    input,
    items.map(({ expr }) => expr),
  );
  const projected = project(windowed, [
    ...output.map((column, i) => ({ column, expr: exprs[i] })),
    ...extra.map(passed),
  ]);
  return keepColumns(sorted(isDistinct ? distinct(projected) : projected, sortKeys), output);
}

export function analyzeSelect(written: SelectQuery, context: Context, ordering: Ordering = { keys: [] }): Relation {
  const input = context.analyzeQuery(written.from, context);
  const select = written.pipe === 'AGGREGATE' ? withGroupsSelected(written, input) : written;
  const scope: Scope = { context, columns: input.columns, windows: select.windows };
  const list = new SelectList(select.items, scope, select.groupingSets !== undefined);
  if (select.pipe) checkPipedSelect(written, list);
  const isGrouped =
    select.groupBy !== undefined ||
    select.having !== undefined ||
    list.expressions.some((expr) => contains(expr, 'Aggregate'));
  const spelledOut = isGrouped ? list.items.map((item) => ({ ...item, expr: list.inlined(item.expr) })) : [];
  const groups = resolveGroups(select, spelledOut, scope);

  const groupKeys = new Set(groups.keys.map(expressionKey));
  const fallback = (parts: QualifiedName) => findItem(spelledOut, parts);
  const findForHaving = (parts: QualifiedName) => {
    const column = findColumn(input.columns, parts);
    return column && groupKeys.has(expressionKey(column)) ? column : (findItem(spelledOut, parts) ?? column);
  };
  const having =
    select.having && resolveCondition(select.having, { ...scope, find: findForHaving, fallback }, 'HAVING');

  const grouping = isGrouped ? new Grouping(input.plan, groups.keys, groups.sets) : undefined;
  const lift = (expr: Expr, span?: Span, complaint?: Complaint) =>
    grouping?.lift(expr, span, complaint) ?? ungrouped(expr, span);
  const addSteps = list.prepare(lift);
  const outputs = namedItems(list.items.map(({ name, expr, span }) => ({ name, expr: lift(expr, span) })));
  const columns = list.items.map(({ name, qualifier }, i) => ({ name, qualifier, column: outputs[i].column }));
  const notSelected =
    ({ span }: Term): Complaint =>
    ({ name }) =>
      Object.assign(unresolvedColumn([name], columns), { span });
  const conditions = having ? [lift(having, select.having!.span, notSelected(select.having!))] : [];

  // A column that is selected twice is not ambiguous in ORDER BY.
  const firstOfExpression = new Map(outputs.toReversed().map(({ expr, column }) => [expressionKey(expr), column]));
  const sortable = columns.map((candidate, i) => ({
    ...candidate,
    column: firstOfExpression.get(expressionKey(outputs[i].expr))!,
  }));
  const find = (parts: QualifiedName) => findColumn(sortable, parts) ?? findColumn(input.columns, parts);
  const keys = resolveSortKeys(ordering, columns, { ...scope, find, fallback }).map((key, i) => {
    const { term } = ordering.keys[i] ?? ordering.keys[0];
    return { ...key, expr: lift(key.expr, term.span, notSelected(term)) };
  });

  const source = addSteps(filter(grouping?.plan() ?? input.plan, conditions));
  return { plan: finishBlock(source, outputs, keys, columns, select.distinct === true), columns };
}

export function analyzeSort(query: SortQuery, context: Context): Relation {
  if (query.from.kind === 'Select' && !query.isPiped) return analyzeSelect(query.from, context, query);
  const { plan, columns } = context.analyzeQuery(query.from, context);
  const keys = resolveSortKeys(query, visibleColumns({ columns }), { context, columns });
  for (const { expr } of keys) ungrouped(expr, query.keys[0].term.span);
  return { plan: keepColumns(sorted(plan, keys), outputOf(plan)), columns };
}
