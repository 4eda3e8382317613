// Deciding from a partition's statistics that none of its rows can pass a filter.
import type { ColumnStatistics } from '../columnar/statistics.js';
import { comparatorOf, type Value } from '../core/values.js';
import { isLosslessCast } from '../functions/cast/rules.js';
import { constantValue } from '../logical/evaluate.js';
import { type Column, columnsIn, type Expr, isCall, literal, substitute } from '../logical/expression.js';
import { isDeterministic } from '../logical/properties.js';

export type StatisticsLookup = (column: Column) => ColumnStatistics | undefined;

/** Bounds for an expression, where it is a column under casts that keep order. */
function boundsOf(expr: Expr, statistics: StatisticsLookup): readonly [Value, Value] | undefined {
  if (expr.kind === 'Column') return statistics(expr)?.bounds;
  if (expr.kind === 'Literal') return [expr.value, expr.value];
  const inner =
    isCall(expr, 'cast') && isLosslessCast(expr.inputs[0].type, expr.type)
      ? boundsOf(expr.inputs[0], statistics)
      : undefined;
  return inner?.map((value) => constantValue({ ...expr, inputs: [literal(value, expr.inputs[0].type)] })!) as
    | [Value, Value]
    | undefined;
}

function mayCompare(name: string, left: Expr, right: Expr, statistics: StatisticsLookup): boolean {
  const [a, b] = [boundsOf(left, statistics), boundsOf(right, statistics)];
  if (!a || !b) return true;
  if (a[0] === null || b[0] === null) return false;
  const compare = comparatorOf(left.type);
  const [lowest, highest] = [compare(a[0], b[1]), compare(a[1], b[0])];
  if (name === '=') return lowest <= 0 && highest >= 0;
  return name[0] === '<'
    ? lowest < 0 || (name === '<=' && lowest === 0)
    : highest > 0 || (name === '>=' && highest === 0);
}

/** For columns with one value throughout, such as partition columns, any condition can simply be evaluated. */
function mayHoldForSingleValues(condition: Expr, statistics: StatisticsLookup): boolean {
  const values = new Map<number, Expr>();
  for (const column of columnsIn([condition])) {
    const known = statistics(column);
    if (!known?.isConstant) return true;
    values.set(column.id, literal(known.bounds![0], column.type));
  }
  const outcome = isDeterministic(condition) ? constantValue(substitute(condition, values)) : undefined;
  return outcome === undefined || outcome === true;
}

export function mayHold(condition: Expr, statistics: StatisticsLookup): boolean {
  if (condition.kind !== 'Call') return true;
  const [first, ...rest] = condition.inputs;
  if (condition.name === 'and') return condition.inputs.every((input) => mayHold(input, statistics));
  if (condition.name === 'or') return condition.inputs.some((input) => mayHold(input, statistics));
  if (!mayHoldForSingleValues(condition, statistics)) return false;
  switch (condition.name) {
    case 'isnull':
      return first.kind !== 'Column' || (statistics(first)?.mayHaveNull ?? true);
    case 'isnotnull':
      return boundsOf(first, statistics)?.[0] !== null;
    case 'in':
      return rest.some((item) => mayCompare('=', first, item, statistics));
    case '=':
    case '<':
    case '<=':
    case '>':
    case '>=':
      return mayCompare(condition.name, first, rest[0], statistics);
    default:
      return true;
  }
}
