// The partitions of cached rows as those built on them know them, and what differs between two versions of them.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import type { NumberRange } from '../../logical/table.js';

/** Among the spans of one `lineage`, the same live rows of a table give the same cached rows, however they are cut. */
export type Span = NumberRange & Readonly<{ lineage: string; liveCount: number }>;

/** Two pieces of one name have the same rows. */
export type Piece = Readonly<{ name: string; span?: Span }>;

/** A piece whose rows have been merged. `statistics` are absent if its block was not at hand. */
export type MergedPiece = Piece & Readonly<{ statistics?: readonly ColumnStatistics[] }>;

export type PieceChange = Readonly<{
  /** The partitions with rows that were not there before. */
  added: readonly number[];
  removed: readonly MergedPiece[];
  /** Whether all that was added comes after all that stayed. */
  isAtEnd: boolean;
}>;

const seriesKeyOf = ({ lineage, seriesId }: Span) => `${lineage} ${seriesId}`;

/** The old pieces that a new one was put together from, if it has exactly their rows. */
function partsOf({ first, end, liveCount }: Span, gone: readonly MergedPiece[] = []): readonly MergedPiece[] {
  const parts = gone.filter(({ span }) => span!.first < end && span!.end > first);
  const isExact =
    parts.length > 0 &&
    parts[0].span!.first === first &&
    parts.at(-1)!.span!.end === end &&
    parts.every(({ span }, i) => i === 0 || span!.first >= parts[i - 1].span!.end) &&
    parts.reduce((sum, { span }) => sum + span!.liveCount, 0) === liveCount;
  return isExact ? parts : [];
}

export function changeBetween(before: readonly MergedPiece[], after: readonly Piece[]): PieceChange {
  // Two branches of a union may be alike, so a name can occur twice.
  const unmatched = new Map<string, number>();
  for (const { name } of before) unmatched.set(name, (unmatched.get(name) ?? 0) + 1);
  const takes = (name: string) => (unmatched.get(name) ?? 0) > 0 && unmatched.set(name, unmatched.get(name)! - 1);
  const isNew = after.map(({ name }) => !takes(name));
  const removed = new Set(before.filter(({ name }) => takes(name)));

  const goneBySeries = new Map<string, MergedPiece[]>();
  for (const piece of removed) {
    if (!piece.span) continue;
    const key = seriesKeyOf(piece.span);
    if (!goneBySeries.has(key)) goneBySeries.set(key, []);
    goneBySeries.get(key)!.push(piece);
  }
  const added: number[] = [];
  for (const [partition, { span }] of after.entries()) {
    if (!isNew[partition]) continue;
    const parts = span ? partsOf(span, goneBySeries.get(seriesKeyOf(span))) : [];
    if (parts.length > 0 && parts.every((part) => removed.has(part))) for (const part of parts) removed.delete(part);
    else added.push(partition);
  }
  return { added, removed: [...removed], isAtEnd: added.length === 0 || added[0] === after.length - added.length };
}
