// Which merged blocks can have the groups of a change, going by the bounds of their grouping columns.
// New rows mostly belong to the latest day or the highest ids. Once the earlier groups have been put into blocks of
// their own, a refresh merges only the few that are left.

import { type ColumnStatistics, mergeStatistics } from '../../../columnar/statistics.js';
import { isFloating } from '../../../core/types.js';
import { comparatorOf, type Value } from '../../../core/values.js';
import { call } from '../../../logical/build.js';
import { anyOf, type Column, type Expr, literal } from '../../../logical/expression.js';
import type { Block } from '../../../storage/block.js';

/** By column, of which the grouping columns come first. */
export type Statistics = readonly ColumnStatistics[];

/** No changed group has less than `least` in the column at this position. */
export type Boundary = Readonly<{ position: number; column: Column; least: Value }>;

/** A boundary is worth cutting at if at most this share of the groups seems to lie beyond it. */
const MAX_SHARE_BEYOND = 0.3;

/** NaN and the two zeros make the bounds of floating numbers too delicate. */
const boundsOf = ({ type }: Column, { bounds }: ColumnStatistics) => (isFloating(type) ? undefined : bounds);

export const combinedStatistics = (groups: readonly Column[], all: readonly Statistics[]): Statistics =>
  groups.map(({ type }, position) =>
    mergeStatistics(
      all.map((statistics) => statistics[position]),
      type,
    ),
  );

export function mayShareGroups(groups: readonly Column[], a: Statistics, b: Statistics): boolean {
  return groups.every((column, position) => {
    const first = boundsOf(column, a[position]);
    const second = boundsOf(column, b[position]);
    if (!first || !second || (a[position].mayHaveNull && b[position].mayHaveNull)) return true;
    if (first[0] === null || second[0] === null) return false;
    const compare = comparatorOf(column.type);
    return compare(first[0], second[1]) <= 0 && compare(second[0], first[1]) <= 0;
  });
}

/** A guess, from 0 to 1. It is 0 only if no row lies beyond, and 1 if none lies before. NULL counts as beyond. */
export function shareBeyond({ position, column, least }: Boundary, { summary }: Block): number {
  const statistics = summary.statistics[position];
  const [min, max] = boundsOf(column, statistics) ?? [];
  const compare = comparatorOf(column.type);
  // Without bounds there may be rows on both sides.
  if (min === undefined || max === undefined) return 0.99;
  if (min === null || compare(min, least) >= 0) return 1;
  if (compare(max, least) < 0) return statistics.mayHaveNull ? 0.01 : 0;
  if (typeof least === 'string') return compare(max, least) === 0 ? 0.1 : 0.99;
  return Math.min(0.99, Math.max(0.01, (Number(max) - Number(least) + 1) / (Number(max) - Number(min) + 1)));
}

/** The boundary that leaves the fewest groups of these blocks to merge, if one leaves few. */
export function boundaryOf(
  groups: readonly Column[],
  change: Statistics,
  blocks: readonly Block[],
): Boundary | undefined {
  const rowsOf = (shareOf: (block: Block) => number) =>
    blocks.reduce((sum, block) => sum + block.summary.rowCount * shareOf(block), 0);
  let best: Boundary | undefined;
  let fewestRows = rowsOf(() => MAX_SHARE_BEYOND);
  for (const [position, column] of groups.entries()) {
    const least = boundsOf(column, change[position])?.[0] ?? null;
    if (least === null || column.type.kind === 'boolean') continue;
    const boundary = { position, column, least };
    const rowCount = rowsOf((block) => shareBeyond(boundary, block));
    if (rowCount >= fewestRows) continue;
    best = boundary;
    fewestRows = rowCount;
  }
  return best;
}

export const isBefore = ({ column, least }: Boundary): Expr => call('<', column, literal(least, column.type));

export const isBeyond = ({ column, least }: Boundary): Expr =>
  anyOf([call('>=', column, literal(least, column.type)), call('isnull', column)]);
