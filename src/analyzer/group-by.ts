// What a query block groups by.
import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { replaceNodes } from '../core/tree.js';
import { expressionKey } from '../logical/canonical.js';
import { contains, type Expr, literal } from '../logical/expression.js';
import type { QualifiedName, SelectQuery, Term } from '../logical/syntax.js';
import type { Scope } from './context.js';
import { resolveTerm } from './expressions.js';
import { holdsGroupingCall } from './grouping.js';
import { firstFound, type Item, type Lookup, lookUpField } from './scope.js';

export function lookUpItem(items: readonly Item[], [name, ...fields]: QualifiedName): Lookup {
  const found = items.filter((item) => sameName(item.name, name));
  if (new Set(found.map(({ expr }) => expressionKey(expr))).size > 1)
    return new SqlError('AMBIGUOUS_REFERENCE', `More than one selected column is called \`${name}\`.`);
  return found.length === 0 ? undefined : fields.reduce<Expr | SqlError>(lookUpField, found[0].expr);
}

export const findItem = (items: readonly Item[], parts: QualifiedName) => firstFound(lookUpItem(items, parts));

export function byOrdinal<T>(term: Term, items: readonly T[], clause: 'GROUP' | 'ORDER'): T | undefined {
  if (term.kind !== 'Literal' || term.type.kind !== 'int') return undefined;
  const item = items[(term.value as number) - 1];
  if (item) return item;
  throw new SqlError(
    `${clause}_BY_POS_OUT_OF_RANGE`,
    `${clause} BY ${term.value} is outside the select list, which has ${items.length} columns.`,
    term.span,
  );
}

/** Whether the list is the keyword ALL, which a column of that name hides. */
export const isKeywordAll = ([term, ...others]: readonly Term[], { columns }: Pick<Scope, 'columns'>) =>
  others.length === 0 &&
  term?.kind === 'Name' &&
  term.parts.length === 1 &&
  sameName(term.parts[0], 'all') &&
  !columns.some(({ name }) => sameName(name, 'all'));

const aggregates = (expr: Expr) => contains(expr, 'Aggregate') || holdsGroupingCall(expr);

function checked(expr: Expr, { span }: Term, isPositional: boolean): Expr {
  if (aggregates(expr))
    throw new SqlError(
      isPositional ? 'GROUP_BY_POS_AGGREGATE' : 'GROUP_BY_AGGREGATE',
      'GROUP BY cannot hold an aggregate function.',
      span,
    );
  if (contains(expr, 'Window'))
    throw new SqlError('UNSUPPORTED_EXPR_FOR_OPERATOR', 'GROUP BY cannot hold a window function.', span);
  return expr;
}

function inferredGroups(items: readonly Item[], all: Term): Expr[] {
  const groups = items.map(({ expr }) => expr).filter((expr) => !aggregates(expr));
  const readsUngrouped = ({ expr }: Item) =>
    contains(
      replaceNodes(expr, (node) => (node.kind === 'Aggregate' ? literal(null, node.type) : undefined)),
      'Column',
    );
  if (groups.length === 0 && items.some(readsUngrouped))
    throw new SqlError(
      'UNRESOLVED_ALL_IN_GROUP_BY',
      'GROUP BY ALL cannot tell what to group by. List the expressions.',
      all.span,
    );
  return groups.map((expr) => checked(expr, all, false));
}

export type Groups = Readonly<{ keys: readonly Expr[]; sets?: readonly (readonly Expr[])[] }>;

export function resolveGroups(
  { groupBy = [], groupingSets, items: terms }: SelectQuery,
  items: readonly Item[],
  scope: Scope,
): Groups {
  if (!groupingSets && isKeywordAll(groupBy, scope) && !findItem(items, ['all']))
    return { keys: inferredGroups(items, groupBy[0]) };
  const resolved = new Map<Term, Expr>();
  const resolve = (term: Term) => {
    const positional = byOrdinal(term, items, 'GROUP')?.expr;
    if (positional && terms.some(({ kind }) => kind === 'Star'))
      throw new SqlError('STAR_GROUP_BY_POS', 'GROUP BY cannot use positions when the select list has a *.', term.span);
    const fallback = (parts: QualifiedName) =>
      parts.length === 1 ? items.find(({ name }) => sameName(name, parts[0]))?.expr : undefined;
    if (!resolved.has(term))
      resolved.set(
        term,
        checked(positional ?? resolveTerm(term, { ...scope, fallback }), term, positional !== undefined),
      );
    return resolved.get(term)!;
  };
  return { keys: groupBy.map(resolve), sets: groupingSets?.map((set) => set.map(resolve)) };
}
