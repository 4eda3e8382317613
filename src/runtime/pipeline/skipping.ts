// Deciding from a partition's statistics that none of its rows can pass a filter.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import { MICROS_PER_DAY } from '../../core/calendar.js';
import type { DataType } from '../../core/types.js';
import { isDatetime } from '../../core/types.js';
import { comparatorOf, type Value } from '../../core/values.js';
import { isLosslessCast } from '../../functions/cast/rules.js';
import { constantValue } from '../../logical/evaluate.js';
import type { Call } from '../../logical/expression.js';
import { type Column, columnsIn, type Expr, isCall, literal, substitute } from '../../logical/expression.js';
import { isDeterministic } from '../../logical/properties.js';
import type { KeyBitmap } from '../hashing/key-filter.js';

/** By column of the relation's schema. */
export type PartitionStatistics = readonly (ColumnStatistics | undefined)[];
type OrdinalOf = (column: Column) => number;
type Test = (statistics: PartitionStatistics) => boolean;
type Bounds = (statistics: PartitionStatistics) => readonly [Value, Value] | undefined;

const always = () => true;

const plusDays = (value: Value, days: bigint, type: DataType) =>
  type.kind === 'date' ? (value as number) + Number(days) : (value as bigint) + days * MICROS_PER_DAY;

/**
 * A change of the clocks can reverse the order of two times that lie within a day. So a bound is converted also with the
 * offset that holds a day further inside, and the outer result counts.
 */
function castTimeBounds(cast: Call, [min, max]: readonly [Value, Value]): [Value, Value] | undefined {
  if (min === null) return [null, null];
  const from = cast.inputs[0].type;
  const convert = (value: Value, days: bigint) => {
    const result = constantValue({ ...cast, inputs: [literal(plusDays(value, days, from), from)] }) ?? undefined;
    return result === undefined ? undefined : plusDays(result, -days, cast.type);
  };
  const ends = [convert(min, 0n), convert(min, 1n), convert(max, -1n), convert(max, 0n)];
  if (ends.includes(undefined)) return undefined;
  const sorted = (ends as Value[]).sort(comparatorOf(cast.type));
  return [sorted[0], sorted[3]];
}

/** For a constant, or a column under casts that keep order. */
function boundsOf(expr: Expr, ordinalOf: OrdinalOf): Bounds | undefined {
  if (expr.kind === 'Literal') return () => [expr.value, expr.value];
  if (expr.kind === 'Column') {
    const ordinal = ordinalOf(expr);
    return (statistics) => statistics[ordinal]?.bounds;
  }
  const [input] = expr.inputs;
  if (isCall(expr, 'cast') && isDatetime(input.type) && isDatetime(expr.type)) {
    const times = boundsOf(input, ordinalOf);
    return (statistics) => {
      const bounds = times?.(statistics);
      return bounds && castTimeBounds(expr, bounds);
    };
  }
  const inner = isCall(expr, 'cast') && isLosslessCast(input.type, expr.type) ? boundsOf(input, ordinalOf) : undefined;
  const cast = (value: Value) => constantValue({ ...expr, inputs: [literal(value, input.type)] })!;
  return inner && ((statistics) => inner(statistics)?.map(cast) as [Value, Value] | undefined);
}

function comparisonTest(name: string, left: Expr, right: Expr, ordinalOf: OrdinalOf): Test {
  const leftBounds = boundsOf(left, ordinalOf);
  const rightBounds = boundsOf(right, ordinalOf);
  if (!leftBounds || !rightBounds) return always;
  const compare = comparatorOf(left.type);
  const mayBeLess = name.includes('<');
  const mayBeEqual = name.includes('=');
  const mayBeGreater = name.includes('>');
  return (statistics) => {
    const a = leftBounds(statistics);
    const b = rightBounds(statistics);
    if (!a || !b) return true;
    if (a[0] === null || b[0] === null) return false;
    const lowest = compare(a[0], b[1]);
    const highest = compare(a[1], b[0]);
    return (mayBeLess && lowest < 0) || (mayBeGreater && highest > 0) || (mayBeEqual && lowest <= 0 && highest >= 0);
  };
}

/** For columns with one value throughout, such as partition columns, any condition can simply be evaluated. */
function singleValueTest(condition: Expr, ordinalOf: OrdinalOf): Test {
  if (!isDeterministic(condition)) return always;
  const columns = columnsIn([condition]);
  const ordinals = columns.map(ordinalOf);
  return (statistics) => {
    for (const ordinal of ordinals) if (!statistics[ordinal]?.isConstant) return true;
    const values = columns.map(({ id, type }, i) => [id, literal(statistics[ordinals[i]]!.bounds![0], type)] as const);
    const outcome = constantValue(substitute(condition, new Map(values)));
    return outcome === undefined || outcome === true;
  };
}

function boundsTest(name: string, [first, ...rest]: readonly Expr[], ordinalOf: OrdinalOf): Test {
  if (name === 'isnull' && first.kind === 'Column')
    return (statistics) => statistics[ordinalOf(first)]?.mayHaveNull ?? true;
  if (name === 'isnotnull') {
    const bounds = boundsOf(first, ordinalOf);
    return (statistics) => bounds?.(statistics)?.[0] !== null;
  }
  if (name === 'in') return anyOf(rest.map((item) => comparisonTest('=', first, item, ordinalOf)));
  return ['=', '<', '<=', '>', '>='].includes(name) ? comparisonTest(name, first, rest[0], ordinalOf) : always;
}

const anyOf =
  (tests: readonly Test[]): Test =>
  (statistics) =>
    tests.some((test) => test(statistics));
const allOf =
  (tests: readonly Test[]): Test =>
  (statistics) =>
    tests.every((test) => test(statistics));

function testOf(condition: Expr, ordinalOf: OrdinalOf): Test {
  if (condition.kind !== 'Call') return always;
  const { name, inputs } = condition;
  if (name === 'and') return mayHold(inputs, ordinalOf);
  if (name === 'or') return anyOf(inputs.map((input) => testOf(input, ordinalOf)));
  return allOf([boundsTest(name, inputs, ordinalOf), singleValueTest(condition, ordinalOf)]);
}

/** The test gives false only if no row can meet all the conditions. */
export const mayHold = (conditions: readonly Expr[], ordinalOf: OrdinalOf): Test =>
  allOf(conditions.map((condition) => testOf(condition, ordinalOf)));

/** For a column of integers, or of what is stored as integers. */
export function mayLieIn({ min, max }: KeyBitmap, statistics: ColumnStatistics | undefined): boolean {
  const [low, high] = statistics?.bounds ?? [min, max];
  return low !== null && Number(low) <= max && Number(high) >= min;
}
