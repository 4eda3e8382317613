// Decides which merged blocks a change leaves as they are, which are cut in two, and which are merged with it.

import { mergeGroups, packedGroups } from '../../../core/merge-groups.js';
import type { Column } from '../../../logical/expression.js';
import type { Block } from '../../../storage/block.js';
import { guessedBytesOf, rowCountOfBlocks } from '../blocks.js';
import { type Boundary, boundaryOf, mayShareGroups, type Statistics, shareBeyond } from './group-bounds.js';

export type MergePlan = Readonly<{
  /** Each list becomes one block, so a list of one stays as it is. */
  kept: readonly (readonly Block[])[];
  /** Their rows before the boundary go into new blocks, one for each list. */
  cut: readonly (readonly Block[])[];
  /** Their rows, or with a boundary those beyond it, may belong to changed groups. */
  touched: readonly Block[];
  boundary?: Boundary;
}>;

/** A smaller block takes part in every merge, so that few small ones are ever left. */
export const SMALL_ROWS = 2048;
const IDEAL_ROWS = 1 << 17;
const IDEAL_BYTES = 64 << 20;

const weightOf = (block: Block) => Math.max(block.summary.rowCount / IDEAL_ROWS, guessedBytesOf(block) / IDEAL_BYTES);

function planAround(touched: readonly Block[], others: readonly Block[], boundary?: Boundary): MergePlan {
  const straddling = boundary ? touched.filter((block) => shareBeyond(boundary, block) < 1) : [];
  return { kept: mergeGroups(others, weightOf), cut: packedGroups(straddling, weightOf, 0.5), touched, boundary };
}

/** For new partial rows with these statistics, or for none. */
export function planAddition(
  groups: readonly Column[],
  blocks: readonly Block[],
  added: Statistics | undefined,
): MergePlan {
  const isTouched = ({ summary }: Block) =>
    summary.rowCount < SMALL_ROWS || (added !== undefined && mayShareGroups(groups, summary.statistics, added));
  const touched = blocks.filter(isTouched);
  const others = blocks.filter((block) => !touched.includes(block));
  const isLarge = rowCountOfBlocks(touched) > SMALL_ROWS * 2;
  return planAround(touched, others, added && isLarge ? boundaryOf(groups, added, touched) : undefined);
}

/**
 * For a change that also took partial rows away. The groups beyond its boundary are merged again from all partials.
 * Undefined if that has to be done for all groups.
 */
export function planRemoval(
  groups: readonly Column[],
  blocks: readonly Block[],
  change: Statistics,
): MergePlan | undefined {
  const boundary = rowCountOfBlocks(blocks) > SMALL_ROWS * 2 ? boundaryOf(groups, change, blocks) : undefined;
  if (!boundary) return undefined;
  const touched = blocks.filter((block) => shareBeyond(boundary, block) > 0);
  const others = blocks.filter((block) => !touched.includes(block));
  return planAround(touched, others, boundary);
}
