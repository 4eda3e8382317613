// Cuts a version of a numbered table into the ranges that a cache keeps as blocks, so that old blocks serve where they
// can. A block stays while its range has as many live rows. Small neighbours are merged, and the gaps are computed.

import { mergeGroups, packedGroups } from '../../core/merge-groups.js';
import { rowRange, spanOf } from '../../core/row-set.js';
import type { NumberedRows, NumberRange } from '../../logical/table.js';
import { type Block, memoryBytesOf } from '../../storage/block.js';

/** The block that is computed from the `liveCount` rows of a range. `parts` are other blocks that it can be made of. */
export type RangeBlock = NumberRange & Readonly<{ name: string; liveCount: number; parts?: readonly RangeBlock[] }>;

/** `prefix` stands for the plan and for the versions of its other inputs. */
export type RangeSource = Readonly<{
  prefix: string;
  version: string;
  numbered: NumberedRows;
  /** Whether the blocks are partial results, which only a merge reads. */
  arePartials: boolean;
  findBlock(name: string): Block | undefined;
}>;

/** A range of the new version, with the old block that holds its rows, and perhaps some that are deleted now. */
type Piece = NumberRange & Readonly<{ liveCount: number; old?: RangeBlock; weight: number }>;

const IDEAL_ROWS = 1 << 17;
const IDEAL_BYTES = 64 << 20;
/** A piece of this weight is never merged. */
const FULL = 1;
/** No scan pays for each small block of partial results, so more of them may gather before a refresh joins them. */
const GROWTH_OF_PARTIALS = 8;

/** The version tells whether a block that is found on disk is from this store's history. */
function nameOf({ prefix, version }: RangeSource, { seriesId, first, end }: NumberRange, liveCount: number): string {
  return [prefix, version, seriesId, first, end, liveCount].join('.');
}

/** Undefined for a block whose numbers may stand for other rows. */
export function rangeBlockNamed(name: string, numbered: NumberedRows): RangeBlock | undefined {
  const [, version, ...figures] = name.split('.');
  const [seriesId, first, end, liveCount] = figures.map(Number);
  return numbered.sharesHistoryWith(version) ? { name, seriesId, first, end, liveCount } : undefined;
}

function pieceFrom(old: RangeBlock, { numbered, findBlock }: RangeSource): Piece | undefined {
  const { seriesId, first, end } = old;
  const liveCount = numbered.countOf(old);
  if (liveCount === 0 || liveCount > old.liveCount) return undefined;
  const isUnchanged = liveCount === old.liveCount;
  // A large range keeps its name even while its block is missing, since other entries name their blocks after it.
  if (isUnchanged && liveCount >= IDEAL_ROWS / 4) return { seriesId, first, end, liveCount, old, weight: FULL };
  const block = findBlock(old.name);
  if (!block || !(isUnchanged || block.summary.rowNumbers)) return undefined;
  const rowCount = isUnchanged ? Math.max(liveCount, block.summary.rowCount) : liveCount;
  const weight = Math.max(rowCount / IDEAL_ROWS, (memoryBytesOf(block) + block.fileBytes) / IDEAL_BYTES);
  return { seriesId, first, end, liveCount, old, weight };
}

/** A gap is cut where the table's splits end, so that no row group is read twice. */
function piecesOfGap(gap: NumberRange, { numbered }: RangeSource): Piece[] {
  const { seriesId, first, end } = gap;
  // Rows in memory are few, and making their splits would compute statistics that nobody needs.
  if (numbered.isInMemory(gap)) {
    const liveCount = numbered.countOf(gap);
    return liveCount > 0 ? [{ seriesId, first, end, liveCount, weight: FULL }] : [];
  }
  const groups = packedGroups(
    numbered.splitsOf(seriesId, rowRange(first, end)),
    ({ split, byteCount }) => Math.max(split.rowCount / IDEAL_ROWS, byteCount / IDEAL_BYTES),
    0.5,
  );
  return groups.map((group) => ({
    seriesId,
    first: spanOf(group[0].numbers).first,
    end: spanOf(group.at(-1)!.numbers).end,
    liveCount: group.reduce((sum, { split }) => sum + split.rowCount, 0),
    weight: FULL,
  }));
}

function piecesOf(seriesId: number, seriesEnd: number, known: readonly RangeBlock[], source: RangeSource): Piece[] {
  const pieces: Piece[] = [];
  let covered = 0;
  const addGapUpTo = (end: number) => {
    if (end === covered) return;
    for (const piece of piecesOfGap({ seriesId, first: covered, end }, source)) pieces.push(piece);
  };
  for (const old of known.toSorted((a, b) => a.first - b.first || b.end - a.end)) {
    // A statement that began earlier than the last one may see fewer rows than a block has.
    const piece = old.first >= covered && old.end <= seriesEnd ? pieceFrom(old, source) : undefined;
    if (!piece) continue;
    addGapUpTo(piece.first);
    pieces.push(piece);
    covered = piece.end;
  }
  addGapUpTo(seriesEnd);
  return pieces;
}

function blockOf(group: readonly Piece[], source: RangeSource): RangeBlock {
  const [{ seriesId, first, old }] = group;
  const liveCount = group.reduce((sum, piece) => sum + piece.liveCount, 0);
  if (group.length === 1 && old?.liveCount === liveCount) return old;
  const range = { seriesId, first, end: group.at(-1)!.end };
  const parts = old && group.map((piece) => ({ ...piece.old!, parts: undefined }));
  return { ...range, liveCount, name: nameOf(source, range, liveCount), parts };
}

const coversSeries = (block: RangeBlock, seriesEnd: number, { numbered }: RangeSource) =>
  block.first === 0 && block.end === seriesEnd && numbered.countOf(block) === block.liveCount;

/** Gives the blocks in the order of the table's rows. Those in `known` may overlap. */
export function planRanges(source: RangeSource, known: readonly RangeBlock[]): RangeBlock[] {
  const bySeries = new Map<number, RangeBlock[]>();
  for (const block of known.flatMap((whole) => [whole, ...(whole.parts ?? [])])) {
    if (!bySeries.has(block.seriesId)) bySeries.set(block.seriesId, []);
    bySeries.get(block.seriesId)!.push(block);
  }
  return source.numbered.series().flatMap(({ id, end }) => {
    const blocks = bySeries.get(id) ?? [];
    // A table may have thousands of small partitions, of which a commit changes few.
    if (blocks.length === 1 && coversSeries(blocks[0], end, source)) return blocks;
    const pieces = piecesOf(id, end, blocks, source);
    const groups = mergeGroups(pieces, ({ weight }) => weight, source.arePartials ? GROWTH_OF_PARTIALS : undefined);
    return groups.map((group) => blockOf(group, source));
  });
}
