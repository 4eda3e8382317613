// Shares the building of a large join table among tasks: some copy columns, and the others number the keys.

import { BumpAllocator } from '../../columnar/allocator.js';
import type { Vector } from '../../columnar/vector.js';
import { isBigValued, isFloating, isNumberLike } from '../../core/types.js';
import type { HashJoin } from '../../physical/plan.js';
import { buildKeysOf } from '../../physical/plan.js';
import type { Holding } from '../memory/holding.js';
import type { BuildShare, BuiltShare } from './join-build.js';
import type { JoinTable } from './join-table.js';

/** A smaller table is built sooner than further tasks start. */
const MIN_SHARED_CELLS = 1_000_000;
const MIN_ROWS_PER_KEY_PART = 64 * 1024;
/** Each part hashes every row to find its own, so more of them gain little. */
const MAX_KEY_PARTS = 8;

/** Every probe row pays a little for keys in parts, which integers repay only on many threads. */
function keyPartCountOf(join: HashJoin, rowCount: number, threads: number): number {
  const types = buildKeysOf(join).map(({ type }) => type);
  const isOneSmallInteger =
    types.length === 1 && isNumberLike(types[0]) && !isBigValued(types[0]) && !isFloating(types[0]);
  const repays = threads >= 4 ? !isOneSmallInteger : !types.every(isNumberLike);
  if (types.length === 0 || join.inequalities || !repays) return 1;
  return Math.max(1, Math.min(MAX_KEY_PARTS, threads, Math.floor(rowCount / MIN_ROWS_PER_KEY_PART)));
}

export const wholeShare = (columnCount: number): BuildShare => ({
  columns: Array.from({ length: columnCount }, (_, position) => position),
  keys: 'all',
});

/** `rowCount` must be exact. The arrays that key parts share come from `holding`. */
export function buildSharesOf(
  join: HashJoin,
  columnCount: number,
  rowCount: number,
  threads: number,
  holding: Holding,
): BuildShare[] {
  const whole = wholeShare(columnCount);
  if (threads === 1 || rowCount * (columnCount + 2) < MIN_SHARED_CELLS) return [whole];
  const groupCount = Math.min(columnCount, threads);
  const copying = Array.from(
    { length: groupCount },
    (_, group): BuildShare => ({
      columns: whole.columns.filter((position) => position % groupCount === group),
      keys: 'none',
    }),
  );
  const count = keyPartCountOf(join, rowCount, threads);
  if (count === 1) return [{ columns: [], keys: 'all' }, ...copying];
  const memory = new BumpAllocator(holding.allocate((rowCount + 2) * 8));
  const matches = { starts: memory.allocate(Int32Array, rowCount + 1), rows: memory.allocate(Int32Array, rowCount) };
  return [
    ...Array.from({ length: count }, (_, index) => ({ columns: [], keys: { index, count, matches } })),
    ...copying,
  ];
}

export function tableOfShares(shares: readonly BuildShare[], built: readonly BuiltShare[]): JoinTable {
  const columns: Vector[] = [];
  for (const [i, share] of shares.entries())
    for (const [j, position] of share.columns.entries()) columns[position] = built[i].columns[j];
  const keys = built.flatMap((share) => share.keys ?? []);
  const table = { ...keys[0], rowCount: built[0].rowCount, columns };
  const first = shares[0].keys;
  if (typeof first === 'string') return table;
  const maxMatches = Math.max(...keys.map((part) => part.maxMatches));
  const alternatives = [keys.map((part) => part.alternatives[0][0])];
  return {
    ...table,
    alternatives,
    maxMatches,
    ...(maxMatches > 1 ? { matches: first.matches } : { rowOfId: first.matches.rows }),
  };
}
