// Shaping the columns that a relation gives.

import { type Span, SqlError } from '../core/errors.js';
import type { DataType } from '../core/types.js';
import { commonType } from '../functions/coercion.js';
import { builderFor } from '../logical/build.js';
import { type Expr, isPassed, type Named, named, passed } from '../logical/expression.js';
import { keepColumns, type Plan, project } from '../logical/plan.js';
import type { QualifiedName, Query } from '../logical/syntax.js';
import { type Context, type Relation, visibleColumns, zoneOf } from './context.js';

type OutputItem = Readonly<{ name: string; expr: Expr; metadata?: string }>;

/** A new column for a value. One that only renames another keeps what is noted of that. */
export function namedItem({ name, expr, metadata }: OutputItem): Named {
  const { column } = named(expr, name);
  const source = expr.kind === 'Column' ? expr : undefined;
  const notes = { charLength: source?.charLength, metadata: metadata ?? source?.metadata };
  const hasNotes = notes.charLength !== undefined || notes.metadata !== undefined;
  return { column: hasNotes ? { ...column, ...notes } : column, expr };
}

/** Columns keep their id where they can, but no id appears twice. */
export function namedItems(items: readonly OutputItem[]): Named[] {
  const used = new Set<number>();
  return items.map((item) => {
    const { name, expr, metadata } = item;
    if (expr.kind !== 'Column' || expr.name !== name || used.has(expr.id) || metadata !== undefined)
      return namedItem(item);
    used.add(expr.id);
    return passed(expr);
  });
}

/** A plan that gives exactly the relation's visible columns, cast to `types` if those are given. */
export function castColumns(relation: Relation, types: readonly DataType[] | undefined, context: Context): Plan {
  const { cast } = builderFor(zoneOf(context));
  const items = namedItems(
    visibleColumns(relation).map(({ name, column }, i) => ({ name, expr: types ? cast(column, types[i]) : column })),
  );
  return items.every(isPassed)
    ? keepColumns(
        relation.plan,
        items.map(({ column }) => column),
      )
    : project(relation.plan, items);
}

export function renamed(
  relation: Relation,
  qualifier: QualifiedName,
  names?: readonly string[],
  span?: Span,
): Relation {
  const columns = visibleColumns(relation);
  if (names && names.length !== columns.length) {
    throw new SqlError(
      'ASSIGNMENT_ARITY_MISMATCH',
      `${names.length} column names are given for ${columns.length} columns.`,
      span,
    );
  }
  return {
    plan: relation.plan,
    columns: columns.map(({ name, column, isRepeat }, i) => ({
      name: names?.[i] ?? name,
      qualifier,
      column,
      isRepeat: isRepeat && !names,
    })),
  };
}

export function aliased(
  relation: Relation,
  { from, name, columns, span }: Extract<Query, { kind: 'Aliased' }>,
): Relation {
  const { length } = visibleColumns(relation);
  if (from.kind === 'TableFunction' && columns && columns.length !== length)
    throw new SqlError(
      'NUM_TABLE_VALUE_ALIASES_MISMATCH',
      `\`${from.name}\` gives ${length} columns, but has ${columns.length} names.`,
      span,
    );
  if (from.kind === 'Values' && columns && columns.length !== length)
    throw new SqlError(
      'INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH',
      `The rows have ${length} values, but there are ${columns.length} names.`,
      span,
    );
  return renamed(relation, [name], columns, span);
}

/** The common type of these types, or undefined if finding one would mean parsing strings. */
export function commonTypeKeepingText(types: readonly DataType[]): DataType | undefined {
  const type = commonType(types);
  return type?.kind !== 'string' && types.some(({ kind }) => kind === 'string') ? undefined : type;
}
