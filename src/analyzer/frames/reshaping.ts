// The steps that turn rows into columns or columns into rows. `listed` are the values that a query has found for a step
// whose columns depend on its data.

import { SqlError } from '../../core/errors.js';
import { timeZone } from '../../core/time-zone.js';
import { arrayType, INT, isNested, STRING, typeSql } from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import { builderFor, call } from '../../logical/build.js';
import { columnNameOf } from '../../logical/column-names.js';
import { columnsIn, contains, idsOf, literal } from '../../logical/expression.js';
import type { PivotStep, StepOf } from '../../logical/frame-syntax.js';
import { filter } from '../../logical/plan.js';
import type { LiteralTerm, Term } from '../../logical/syntax.js';
import { callTerm } from '../../logical/syntax.js';
import { literalTerm } from '../../parser/literals.js';
import type { Context, Relation } from '../context.js';
import { visibleColumns, zoneOf } from '../context.js';
import { resolveTerm } from '../expressions.js';
import { sorted } from '../order-by.js';
import { commonTypeKeepingText, renamed } from '../output.js';
import { extended } from '../pipes.js';
import { analyzePivotOf } from '../pivots.js';
import { SelectList } from '../select-list.js';
import { projected, valueNamed } from './columns.js';
import { aggregateOver, numbered, numberedTerm, over } from './known-inputs.js';

const MAX_TRANSPOSED_ROWS = 500;

export function pivot(input: Relation, step: PivotStep, listed: readonly Term[], context: Context): Relation {
  const { keys, column, values = listed, aggregates } = step;
  const keyed = over(input, context, (from) => ({ kind: 'Extend', from, items: keys }));
  const groups = keyed.columns.slice(input.columns.length);
  return analyzePivotOf(
    { plan: keyed.plan, columns: input.columns },
    { columns: [column], values, aggregates },
    context,
    groups,
  );
}

/** The two columns of a crosstab, as numbered texts. */
function crossedLabels(input: Relation, { names }: StepOf<'Crosstab'>, context: Context): Relation {
  const build = builderFor(zoneOf(context));
  const labelOf = (name: string) =>
    build.call('coalesce', build.cast(valueNamed(input, name), STRING), literal('null', STRING));
  return numbered(input, names.map(labelOf));
}

export function crosstab(
  input: Relation,
  step: StepOf<'Crosstab'>,
  listed: readonly Term[],
  context: Context,
): Relation {
  const key: Term = { kind: 'Alias', term: numberedTerm(0), name: step.names.join('_') };
  const counts = listed.map(
    (value): Term => ({
      kind: 'Alias',
      term: callTerm('count_if', [callTerm('=', [numberedTerm(1), value])]),
      name: columnNameOf(value),
    }),
  );
  return over(crossedLabels(input, step, context), context, (from) => ({
    kind: 'Select',
    from,
    items: [key, ...counts],
    groupBy: [numberedTerm(0)],
  }));
}

/** The rows that have an index, the index, and the other columns. */
function indexed(input: Relation, step: StepOf<'Transpose'>, context: Context) {
  const columns = visibleColumns(input);
  const index = step.index ? resolveTerm(step.index, { context, columns: input.columns }) : columns[0]?.column;
  if (index?.kind !== 'Column' || isNested(index.type))
    throw new SqlError('TRANSPOSE_INVALID_INDEX_COLUMN', 'The index of transpose is a column that is not nested.');
  const rows = { ...input, plan: filter(input.plan, [call('isnotnull', index)]) };
  return { rows, index, others: columns.filter(({ column }) => column.id !== index.id) };
}

/** The rows become one array in the order of their index, which is also that of `listed`. */
export function transpose(
  input: Relation,
  step: StepOf<'Transpose'>,
  listed: readonly Term[],
  context: Context,
): Relation {
  if (listed.length > MAX_TRANSPOSED_ROWS)
    throw new SqlError('TRANSPOSE_EXCEED_ROW_LIMIT', `transpose takes at most ${MAX_TRANSPOSED_ROWS} rows.`);
  const { rows, index, others } = indexed(input, step, context);
  const types = others.map(({ column }) => column.type);
  const type = types.length > 0 ? commonTypeKeepingText(types) : STRING;
  if (!type)
    throw new SqlError(
      'TRANSPOSE_NO_LEAST_COMMON_TYPE',
      `Each new column would mix ${[...new Set(types.map(typeSql))].join(' and ')}.`,
    );
  const build = builderFor(zoneOf(context));
  const ordered = { ...rows, plan: sorted(rows.plan, [{ expr: index, ascending: true, nullsFirst: true }]) };
  const cells = others.map(({ column }) => build.cast(column, type));
  const row = build.cast(build.apply('array', cells), arrayType(type));
  const table = aggregateOver(numbered(ordered, [row]), context, [callTerm('collect_list', [numberedTerm(0)])]);

  const keys = literalTerm(
    others.map(({ name }) => name),
    arrayType(STRING, false),
  );
  const exploded = extended(table, [callTerm('posexplode', [keys])], context);
  const [matrix, position, key] = exploded.columns.map(({ column }) => column);
  const zone = timeZone(zoneOf(context)());
  const columns = listed.map((label, i) => ({
    name: formatValue((label as LiteralTerm).value, index.type, zone),
    expr: call('get', call('get', matrix, literal(i, INT)), position),
  }));
  return projected(exploded, [{ name: 'key', expr: key }, ...columns]);
}

/** The query that lists the values from which a crosstab or a transpose takes its columns. */
export function listingOf(input: Relation, step: StepOf<'Crosstab' | 'Transpose'>, context: Context): Relation {
  if (step.kind === 'Transpose') {
    const { rows, index } = indexed(input, step, context);
    return numbered(rows, [index]);
  }
  const items = [numberedTerm(1)];
  return over(crossedLabels(input, step, context), context, (from) => ({
    kind: 'Select',
    from,
    items,
    distinct: true,
  }));
}

/** `unpivot`, which unlike SQL's takes any expressions, and keeps only the identifying ones. */
export function melt(input: Relation, step: StepOf<'Melt'>, context: Context): Relation {
  const scope = { context, columns: input.columns };
  const ids = new SelectList(step.ids, scope).items;
  const used = idsOf(columnsIn(ids.map(({ expr }) => expr)));
  const values = step.values
    ? new SelectList(step.values, scope).items
    : visibleColumns(input).flatMap(({ name, column }) => (used.has(column.id) ? [] : { name, expr: column }));
  if (values.length === 0) throw new SqlError('UNPIVOT_REQUIRES_VALUE_COLUMNS', 'unpivot needs a column of values.');
  const exprs = [...ids, ...values].map(({ expr }) => expr);
  if (exprs.some((expr) => contains(expr, 'Aggregate') || contains(expr, 'Window')))
    throw new SqlError('UNSUPPORTED_EXPR_FOR_OPERATOR', 'unpivot takes no aggregate or window function.');
  const melted = over(numbered(input, exprs), context, (from) => ({
    kind: 'Unpivot',
    from,
    nameColumn: step.nameColumn,
    valueColumns: [step.valueColumn],
    sets: values.map(({ name }, i) => ({ columns: [numberedTerm(ids.length + i)], label: name })),
    includesNulls: true,
  }));
  return renamed(melted, [], [...ids.map(({ name }) => name), step.nameColumn, step.valueColumn]);
}
