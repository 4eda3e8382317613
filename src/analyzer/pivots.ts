// PIVOT as filtered aggregates, and UNPIVOT as an Expand.

import { SqlError } from '../core/errors.js';
import { timeZone } from '../core/time-zone.js';
import { replaceNodes } from '../core/tree.js';
import { field, INT, isNumeric, isOrderable, STRING, typeSql } from '../core/types.js';
import { formatValue } from '../core/value-text.js';
import { canCast } from '../functions/cast/rules.js';
import { builderFor } from '../logical/build.js';
import { columnNameOf } from '../logical/column-names.js';
import { isFoldable } from '../logical/evaluate.js';
import { computedFirst } from '../logical/evaluate-once.js';
import {
  type AggregateCall,
  allOf,
  anyOf,
  columnsIn,
  contains,
  type Expr,
  idsOf,
  literal,
  newColumn,
} from '../logical/expression.js';
import { filter, project } from '../logical/plan.js';
import type { PivotQuery, Term, UnpivotQuery } from '../logical/syntax.js';
import { type Context, constantIn, type Relation, scopeOf, visibleColumns, zoneOf } from './context.js';
import { resolveTerm } from './expressions.js';
import { Grouping } from './grouping.js';
import { commonTypeKeepingText, namedItems } from './output.js';

const columnsNotIn = (input: Relation, exprs: readonly Expr[]) => {
  const readIds = idsOf(columnsIn(exprs));
  return visibleColumns(input).filter(({ column }) => !readIds.has(column.id));
};

const onlyWhere = (condition: Expr, call: AggregateCall): AggregateCall => ({
  ...call,
  filtered: true,
  inputs: call.filtered ? call.inputs.with(-1, allOf([condition, call.inputs.at(-1)!])) : [...call.inputs, condition],
});

export const analyzePivot = (query: PivotQuery, context: Context) =>
  analyzePivotOf(context.analyzeQuery(query.from, context), query, context);

/** Without `groups` it groups by the columns that it does not read. */
export function analyzePivotOf(
  input: Relation,
  query: Omit<PivotQuery, 'kind' | 'from'>,
  context: Context,
  groups?: Relation['columns'],
): Relation {
  const resolve = (term: Term) => resolveTerm(term, { context, columns: input.columns });
  const { call, cast } = builderFor(zoneOf(context), query.span);
  const writtenKey = resolve(query.columns.length === 1 ? query.columns[0] : { kind: 'Struct', fields: query.columns });
  const { plan: source, rewrite } = computedFirst(input.plan, [writtenKey]);
  const key = rewrite(writtenKey);
  if (!isOrderable(key.type))
    throw new SqlError('INCOMPARABLE_PIVOT_COLUMN', `Values of type ${typeSql(key.type)} cannot be compared.`);
  const aggregates = query.aggregates.map(resolve);
  for (const expr of aggregates) {
    const outside = replaceNodes(expr, (node) => (node.kind === 'Aggregate' ? literal(null, node.type) : undefined));
    if (contains(outside, 'Column'))
      throw new SqlError('_LEGACY_ERROR_TEMP_1006', 'PIVOT can use columns only inside aggregate functions.');
  }
  // Where Spark takes its fast path, a cell without rows is NULL even for a count.
  const emptyIsNull = aggregates.every(({ type }) => isNumeric(type) || type.kind === 'boolean');
  const cells = query.values.flatMap((term) => {
    const value = resolve(term);
    if (!isFoldable(value))
      throw new SqlError('NON_LITERAL_PIVOT_VALUES', 'The values of PIVOT must be constants.', term.span);
    if (!canCast(value.type, key.type))
      throw new SqlError(
        'PIVOT_VALUE_DATA_TYPE_MISMATCH',
        `${typeSql(value.type)} does not fit the pivot column's ${typeSql(key.type)}.`,
        term.span,
      );
    const constant = constantIn(context, value);
    const label =
      term.kind === 'Alias'
        ? term.name
        : constant === null
          ? 'null'
          : formatValue(constant, value.type, timeZone(zoneOf(context)()));
    const matches = call('<=>', key, cast(value, key.type));
    const hasRows = call('>', onlyWhere(matches, call('count', literal(1, INT)) as AggregateCall), literal(0, INT));
    return aggregates.map((aggregate, i) => {
      const expr = replaceNodes(aggregate, (node) =>
        node.kind === 'Aggregate' ? onlyWhere(matches, node) : undefined,
      );
      return {
        name: aggregates.length === 1 ? label : `${label}_${columnNameOf(query.aggregates[i])}`,
        expr: emptyIsNull ? call('case', hasRows, expr, literal(null, expr.type)) : expr,
      };
    });
  });
  const kept = groups ?? columnsNotIn(input, [writtenKey, ...aggregates]);
  const grouping = new Grouping(
    source,
    kept.map(({ column }) => column),
  );
  const items = namedItems(
    [...kept.map(({ name, column }) => ({ name, expr: column })), ...cells].map(({ name, expr }) => ({
      name,
      expr: grouping.lift(expr),
    })),
  );
  return {
    plan: project(grouping.plan(), items),
    columns: items.map(({ column }, i) => ({ name: column.name, qualifier: kept[i]?.qualifier ?? [], column })),
  };
}

export function analyzeUnpivot(
  { from, sets, nameColumn, valueColumns, includesNulls }: UnpivotQuery,
  context: Context,
): Relation {
  const input = context.analyzeQuery(from, context);
  const { call, cast } = builderFor(zoneOf(context));
  const rows = sets.map(({ columns }) => columns.map((term) => resolveTerm(term, { context, columns: input.columns })));
  if (rows.some((row) => row.length !== valueColumns.length))
    throw new SqlError('UNPIVOT_VALUE_SIZE_MISMATCH', `Each set of UNPIVOT must have ${valueColumns.length} columns.`);
  if (rows.flat().some(({ kind }) => kind !== 'Column'))
    throw new SqlError('UNPIVOT_REQUIRES_ATTRIBUTES', 'UNPIVOT takes columns, not their fields.');
  const values = valueColumns.map((name, i) => {
    const types = rows.map((row) => row[i].type);
    const type = commonTypeKeepingText(types);
    if (type) return newColumn(field(name, type));
    throw new SqlError(
      'UNPIVOT_VALUE_DATA_TYPE_MISMATCH',
      `\`${name}\` would mix ${[...new Set(types.map(typeSql))].join(' and ')}.`,
    );
  });
  const columns = [newColumn(field(nameColumn, STRING, false)), ...values];
  const projections = sets.map(({ label, columns: terms }, row) => [
    literal(label ?? terms.map((term) => columnNameOf(term)).join('_'), STRING),
    ...rows[row].map((value, i) => cast(value, values[i].type)),
  ]);
  const conditions = includesNulls ? [] : [anyOf(values.map((value) => call('isnotnull', value)))];
  return {
    plan: filter({ kind: 'Expand', inputs: [input.plan], columns, projections }, conditions),
    columns: [...columnsNotIn(input, rows.flat()), ...scopeOf(columns)],
  };
}
