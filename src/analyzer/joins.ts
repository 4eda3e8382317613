// Joins with ON, USING and NATURAL.

import { SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { didYouMean } from '../core/suggest.js';
import { builderFor } from '../logical/build.js';
import { asNullable, named } from '../logical/expression.js';
import { join, padsLeft, padsRight, withItems } from '../logical/plan.js';
import type { JoinQuery } from '../logical/syntax.js';
import { withUnknownIns } from './constant-in.js';
import { type Context, type Relation, type ScopeColumn, scopeOf, visibleColumns, zoneOf } from './context.js';
import { resolveCondition } from './expressions.js';
import { analyzeLateralJoin } from './lateral-joins.js';

const padded = (columns: readonly ScopeColumn[], isPadded: boolean) =>
  isPadded ? columns.map((entry) => ({ ...entry, column: asNullable(entry.column) })) : columns;

function keyNamed(name: string, columns: readonly ScopeColumn[], side: string, takesFirst = false): ScopeColumn {
  const visible = visibleColumns({ columns });
  const found = visible.filter((candidate) => sameName(candidate.name, name) && !candidate.isRepeat);
  if (found.length === 1 || takesFirst) return found[0];
  if (found.length > 1)
    throw new SqlError('AMBIGUOUS_REFERENCE', `The ${side} side of the join has more than one column \`${name}\`.`);
  throw new SqlError(
    'UNRESOLVED_USING_COLUMN_FOR_JOIN',
    `The ${side} side of the join has no column \`${name}\`.${didYouMean(
      name,
      visible.map((candidate) => candidate.name),
    )}`,
  );
}

function sharedNames(left: Relation, right: Relation): string[] {
  const rightColumns = visibleColumns(right);
  return visibleColumns(left)
    .map(({ name }) => name)
    .filter((name, i, names) => names.indexOf(name) === i && rightColumns.some((other) => sameName(other.name, name)));
}

export function analyzeJoin(query: JoinQuery, context: Context): Relation {
  if (query.lateral) return analyzeLateralJoin(query, context);
  const { joinKind } = query;
  const left = context.analyzeQuery(query.left, context);
  const right = context.analyzeQuery(query.right, context);
  const leftColumns = padded(left.columns, padsLeft(joinKind));
  const rightColumns = padded(right.columns, padsRight(joinKind));
  const columns = joinKind === 'semi' || joinKind === 'anti' ? leftColumns : [...leftColumns, ...rightColumns];
  const using = query.natural ? sharedNames(left, right) : query.using;
  if (!using) {
    const conditions = query.on
      ? [resolveCondition(query.on, { context, columns: [...left.columns, ...right.columns] }, 'ON')]
      : [];
    return { plan: withUnknownIns(join(joinKind, left.plan, right.plan, conditions)), columns };
  }

  const { call } = builderFor(zoneOf(context), query.span);
  const pairs = using.map((name) => [
    keyNamed(name, leftColumns, 'left', query.natural),
    keyNamed(name, rightColumns, 'right', query.natural),
  ]);
  const joined = join(
    joinKind,
    left.plan,
    right.plan,
    pairs.map(([a, b]) => call('=', a.column, b.column)),
  );
  const merged = joinKind === 'full' ? pairs.map(([a, b]) => named(call('coalesce', a.column, b.column), a.name)) : [];
  const keys =
    joinKind === 'full'
      ? scopeOf(merged.map(({ column }) => column))
      : pairs.map((pair) => pair[joinKind === 'right' ? 1 : 0]);
  const others = columns
    .filter((entry) => !keys.includes(entry))
    .map((entry) => (pairs.flat().includes(entry) ? { ...entry, hidden: true } : entry));
  return {
    plan: merged.length > 0 ? withItems(joined, merged) : joined,
    columns: [...keys, ...others],
  };
}
