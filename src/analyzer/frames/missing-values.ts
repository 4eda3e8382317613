// `df.na`. NaN counts as missing, and a value applies only to the columns of its own family of types.
import { type DataType, INT, isFloating, isNumeric } from '../../core/types.js';
import { call, cast } from '../../logical/build.js';
import { type Expr, type Literal, literal } from '../../logical/expression.js';
import type { StepOf } from '../../logical/frame-syntax.js';
import { filter } from '../../logical/plan.js';
import { type Relation, type ScopeColumn, visibleColumns } from '../context.js';
import { columnsNamed, projected, valuesNamed } from './columns.js';

const suits = (value: Literal, type: DataType) =>
  isNumeric(value.type) ? isNumeric(type) : value.type.kind === type.kind;
const withoutNaN = (column: Expr) =>
  isFloating(column.type) ? call('nanvl', column, literal(null, column.type)) : column;

const mapColumns = (input: Relation, map: (entry: ScopeColumn) => Expr) =>
  projected(
    input,
    visibleColumns(input).map((entry) => ({ ...entry, expr: map(entry) })),
  );

export function dropMissing(input: Relation, { names, minPresent }: StepOf<'DropMissing'>): Relation {
  const values =
    names?.flatMap((name) => valuesNamed(input, name)) ?? visibleColumns(input).map(({ column }) => column);
  const tests = values.map((value) => call('isnotnull', withoutNaN(value)));
  const count = () => tests.reduce((sum: Expr, test) => call('+', sum, cast(test, INT)), literal(0, INT));
  return {
    ...input,
    plan: filter(input.plan, minPresent === undefined ? tests : [call('>=', count(), literal(minPresent, INT))]),
  };
}

export function fillMissing(input: Relation, { fills }: StepOf<'FillMissing'>, castTo: typeof cast): Relation {
  const values = new Map(
    fills.flatMap(({ names, value, casts }) =>
      columnsNamed(input, names)
        .filter(({ column }) => casts || suits(value, column.type))
        .map((entry) => [entry, value] as const),
    ),
  );
  return mapColumns(input, (entry) => {
    const value = values.get(entry);
    return value ? call('coalesce', withoutNaN(entry.column), castTo(value, entry.column.type)) : entry.column;
  });
}

export function replaceValues(input: Relation, { names, pairs }: StepOf<'ReplaceValues'>): Relation {
  const targets = new Set(columnsNamed(input, names));
  return mapColumns(input, (entry) => {
    const { column } = entry;
    const branches = pairs
      .filter(([from]) => targets.has(entry) && suits(from, column.type))
      .flatMap(([from, to]) => [call('=', column, from), cast(to, column.type)]);
    return branches.length > 0 ? call('case', ...branches, column) : column;
  });
}
