// The values that a condition allows in one column of integers, or of what is stored as integers.

import { isFloating, isNumberLike } from '../../core/types.js';
import type { Column, Expr } from '../../logical/expression.js';

export type IntegerRange = Readonly<{ min: number; max: number }>;

/** The condition is true exactly where the column lies in one of the ranges. They ascend, and none touches the next. */
export type AllowedRanges = Readonly<{ column: Column; ranges: readonly IntegerRange[] }>;

/** A bound may be this large, so that subtracting it from a value is still exact. */
const MAX_BOUND = 2 ** 51;
/** Each task works the ranges out anew, which does not pay for very long conditions. */
const MAX_OPERANDS = 200;

export const holdsIntegers = ({ type }: Expr) => isNumberLike(type) && !isFloating(type);

function rangeOf(comparison: string, constant: Expr): IntegerRange | undefined {
  if (constant.kind !== 'Literal' || constant.value === null) return undefined;
  const value = Number(constant.value);
  if (!(Math.abs(value) <= MAX_BOUND)) return undefined;
  switch (comparison) {
    case '=':
      return { min: value, max: value };
    case '<':
      return { min: -Infinity, max: value - 1 };
    case '<=':
      return { min: -Infinity, max: value };
    case '>':
      return { min: value + 1, max: Infinity };
    case '>=':
      return { min: value, max: Infinity };
    default:
      return undefined;
  }
}

function unionOf(ranges: readonly IntegerRange[]): IntegerRange[] {
  const joined: IntegerRange[] = [];
  for (const range of ranges.toSorted((a, b) => Number(a.min > b.min) - Number(a.min < b.min))) {
    const last = joined.at(-1);
    if (last && range.min <= last.max + 1)
      joined[joined.length - 1] = { min: last.min, max: Math.max(last.max, range.max) };
    else joined.push(range);
  }
  return joined;
}

function intersectionOf(first: readonly IntegerRange[], second: readonly IntegerRange[]): IntegerRange[] {
  const overlaps = first.flatMap((a) =>
    second.map((b) => ({ min: Math.max(a.min, b.min), max: Math.min(a.max, b.max) })),
  );
  return overlaps.filter(({ min, max }) => min <= max);
}

/** Undefined if the condition reads other columns, or does more than compare with constants. */
export function allowedRangesOf(condition: Expr): AllowedRanges | undefined {
  if (condition.kind !== 'Call' || condition.inputs.length < 2 || condition.inputs.length > MAX_OPERANDS)
    return undefined;
  const { name, inputs } = condition;
  if (name === 'and' || name === 'or') {
    const parts = inputs.map(allowedRangesOf);
    const column = parts[0]?.column;
    if (!column || !parts.every((part) => part?.column.id === column.id)) return undefined;
    const all = parts.map((part) => part!.ranges);
    return { column, ranges: name === 'or' ? unionOf(all.flat()) : all.reduce(intersectionOf) };
  }
  const [column, ...constants] = inputs;
  if (column.kind !== 'Column' || !holdsIntegers(column)) return undefined;
  const ranges = constants.map((constant) => rangeOf(name === 'in' ? '=' : name, constant));
  return ranges.every((range) => range !== undefined) ? { column, ranges: unionOf(ranges) } : undefined;
}

/** Conditions on one column, with what they allow together. */
export type RangeConditions = AllowedRanges & Readonly<{ conditions: readonly Expr[] }>;

/** Takes conditions that must all hold. `others` are those that allow no ranges. */
export function rangesByColumn(conditions: readonly Expr[]): { byColumn: RangeConditions[]; others: Expr[] } {
  const byId = new Map<number, RangeConditions>();
  const others: Expr[] = [];
  for (const condition of conditions) {
    const allowed = allowedRangesOf(condition);
    if (!allowed) {
      others.push(condition);
      continue;
    }
    const { column } = allowed;
    const known = byId.get(column.id);
    const ranges = known ? intersectionOf(known.ranges, allowed.ranges) : allowed.ranges;
    byId.set(column.id, { column, ranges, conditions: [...(known?.conditions ?? []), condition] });
  }
  return { byColumn: [...byId.values()], others };
}
