// The pipe operators that differ from their clauses. A column that SET or DROP takes away stays reachable by its table.
import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { contains } from '../logical/expression.js';
import { withItems } from '../logical/plan.js';
import type { SelectQuery, Term } from '../logical/syntax.js';
import { extractWindows } from '../logical/windows.js';
import { type Context, type Relation, type ScopeColumn, scopeOf, visibleColumns } from './context.js';
import { byOrdinal } from './group-by.js';
import { namedItem } from './output.js';
import { unresolvedColumn } from './scope.js';
import { SelectList } from './select-list.js';

function rejectAggregates(list: SelectList): void {
  if (list.expressions.some((expr) => contains(expr, 'Aggregate')))
    throw new SqlError(
      'PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION',
      'Only |> AGGREGATE can hold an aggregate function.',
    );
}

export function checkPipedSelect({ pipe, groupBy = [] }: SelectQuery, list: SelectList): void {
  if (pipe === 'SELECT') rejectAggregates(list);
  const plain =
    pipe === 'AGGREGATE' &&
    list.items.slice(groupBy.length).find(({ expr }) => !contains(list.inlined(expr), 'Aggregate'));
  if (plain)
    throw new SqlError(
      'PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION',
      `\`${plain.name}\` holds no aggregate function. Move it to GROUP BY.`,
      plain.span,
    );
}

/** |> AGGREGATE gives its grouping expressions first. Its ordinals count the columns of its input. */
export function withGroupsSelected(select: SelectQuery, input: Relation): SelectQuery {
  const byName = (term: Term): Term => {
    const column = byOrdinal(term, visibleColumns(input), 'GROUP');
    return column ? { kind: 'Name', parts: [...column.qualifier, column.name], span: term.span } : term;
  };
  const groupBy = select.groupBy!.map(byName);
  return {
    ...select,
    items: [...groupBy, ...select.items],
    groupBy,
    groupingSets: select.groupingSets?.map((set) => set.map(byName)),
  };
}

export function extended(input: Relation, terms: readonly Term[], context: Context): Relation {
  const star = terms.find(({ kind }) => kind === 'Star');
  if (star) throw new SqlError('INVALID_USAGE_OF_STAR_OR_REGEX', '* cannot be used here.', star.span);
  const list = new SelectList(terms, { context, columns: input.columns });
  rejectAggregates(list);
  const [plan, exprs] = extractWindows(
    list.prepare((expr) => expr)(input.plan),
    list.items.map(({ expr }) => expr),
  );
  const items = list.items.map((item, i) => namedItem({ ...item, expr: exprs[i] }));
  return { plan: withItems(plan, items), columns: [...input.columns, ...scopeOf(items.map(({ column }) => column))] };
}

function columnNamed(name: string, relation: Relation): ScopeColumn {
  const found = visibleColumns(relation).filter((candidate) => sameName(candidate.name, name) && !candidate.isRepeat);
  if (found.length > 1) throw new SqlError('AMBIGUOUS_REFERENCE', `More than one column is called \`${name}\`.`);
  if (found.length === 0) throw unresolvedColumn([name], visibleColumns(relation));
  return found[0];
}

export function assigned(input: Relation, assignment: Term, context: Context): Relation {
  const { plan, columns } = extended(input, [assignment], context);
  const replacement = columns.at(-1)!;
  const target = columnNamed(replacement.name, input);
  return {
    plan,
    columns: input.columns.flatMap((entry) => (entry === target ? [replacement, { ...entry, hidden: true }] : entry)),
  };
}

export function dropped(input: Relation, names: readonly string[]): Relation {
  const targets = new Set(names.map((name) => columnNamed(name, input)));
  if (targets.size < names.length) throw new SqlError('EXCEPT_OVERLAPPING_COLUMNS', 'DROP names a column twice.');
  return {
    plan: input.plan,
    columns: input.columns.map((entry) => (targets.has(entry) ? { ...entry, hidden: true } : entry)),
  };
}
