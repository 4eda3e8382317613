// The integers that a scan's filters allow in single columns, in the form that an index can look up.

import type { Column, Expr } from '../../logical/expression.js';
import type { ColumnFilter } from '../join/join-filters.js';
import { type IntegerRange, rangesByColumn } from '../kernels/integer-ranges.js';

/** The values from `min` to `max`, or only those that have their bit set. There are at most `count` of them. */
export type WantedValues = Readonly<{ ordinal: number; min: number; max: number; count: number; bits?: Int32Array }>;

const MAX_LISTED_SPAN = 1 << 23;
const MAX_LISTED_VALUES = 1 << 12;

/** It may allow the values between the ranges too. */
function valuesIn(ranges: readonly IntegerRange[]): Omit<WantedValues, 'ordinal'> {
  const min = ranges[0]?.min ?? 1;
  const max = ranges.at(-1)?.max ?? 0;
  const count = ranges.reduce((sum, range) => sum + range.max - range.min + 1, 0);
  if (ranges.length <= 1 || count > MAX_LISTED_VALUES || max - min >= MAX_LISTED_SPAN)
    return { min, max, count: max - min + 1 };
  const bits = new Int32Array(((max - min) >> 5) + 1);
  for (const range of ranges)
    for (let offset = range.min - min; offset <= range.max - min; offset++) bits[offset >> 5] |= 1 << offset;
  return { min, max, count, bits };
}

export function wantedValuesOf(
  conditions: readonly Expr[],
  joinFilters: readonly ColumnFilter[],
  ordinalOf: (column: Column) => number,
): WantedValues[] {
  const wanted = rangesByColumn(conditions).byColumn.map(
    ({ column, ranges }): WantedValues => ({ ordinal: ordinalOf(column), ...valuesIn(ranges) }),
  );
  for (const { column, bitmap } of joinFilters) {
    const { min, max, bits, isFolded, isFull, maxKeyCount } = bitmap;
    if (!isFolded)
      wanted.push({ ordinal: ordinalOf(column), min, max, count: maxKeyCount, bits: isFull ? undefined : bits });
  }
  return wanted;
}

/** A guess at the share of a column's rows that are wanted, if its `distinctCount` values are spread evenly. */
export function wantedShareOf(wanted: WantedValues, min: number, max: number, distinctCount: number): number {
  const overlap = Math.max(0, Math.min(max, wanted.max) - Math.max(min, wanted.min) + 1);
  return Math.min(overlap / (max - min + 1), wanted.count / Math.max(1, distinctCount));
}
