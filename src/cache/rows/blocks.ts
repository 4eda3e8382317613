// What a scan needs of cached blocks.

import type { MemoryPool } from '../../columnar/pool.js';
import { selectRows } from '../../columnar/row-selection.js';
import { mergeStatistics } from '../../columnar/statistics.js';
import type { Batch, Vector } from '../../columnar/vector.js';
import { once } from '../../core/once.js';
import type { RowSet } from '../../core/row-set.js';
import type { Field } from '../../core/types.js';
import type { TableStatistics } from '../../logical/table.js';
import type { MorselInput } from '../../runtime/scheduler/task.js';
import type { Block } from '../../storage/block.js';
import { memoryBytesOf } from '../../storage/block.js';
import type { BlockSummary } from '../../storage/block-format.js';

/** A block in memory is guessed to be this many times as large as its file. */
const EXPANSION = 6;

export const guessedBytesOf = (block: Block) =>
  block.payload?.batch ? memoryBytesOf(block) : (memoryBytesOf(block) || block.fileBytes) * EXPANSION;

type CodedColumnOf = (ordinal: number) => Vector | undefined;

/** For a block that is in memory as vectors. */
export function batchOfBlock(
  { payload, summary }: Block,
  ordinals: readonly number[],
  codedColumnOf?: CodedColumnOf,
): Batch {
  const columns = ordinals.map((ordinal) => codedColumnOf?.(ordinal) ?? payload!.batch!.columns[ordinal]);
  return { rowCount: summary.rowCount, columns };
}

export function inputOfBlock(block: Block, ordinals: readonly number[], codedColumnOf?: CodedColumnOf): MorselInput {
  const { payload, paths, summary } = block;
  if (payload?.batch) return { kind: 'batches', batches: [batchOfBlock(block, ordinals, codedColumnOf)] };
  return { kind: 'block', request: { name: summary.name, ordinals, bytes: payload?.bytes, paths } };
}

/** Narrows an opened block to the rows at these positions. */
export function withSelection(input: MorselInput, selection: RowSet): MorselInput {
  if (input.kind === 'block') return { ...input, request: { ...input.request, selection } };
  if (input.kind !== 'batches') throw new Error(`A block was opened as ${input.kind}`);
  return { ...input, batches: [selectRows(input.batches[0], selection)] };
}

/** A block whose rows expire stays on disk, since a copy in memory would lose its expiry time. */
export const isWorthPromoting = ({ summary, fileBytes }: Block, pool: MemoryPool) =>
  !Number.isFinite(summary.expiresAt) && pool.usedBytes + fileBytes * EXPANSION <= pool.budgetBytes / 2;

export function statisticsOfBlocks(summaries: readonly BlockSummary[], schema: readonly Field[]): TableStatistics {
  const filled = summaries.filter(({ rowCount }) => rowCount > 0);
  const columnOf = ({ type }: Field, ordinal: number) =>
    mergeStatistics(
      filled.map(({ statistics }) => statistics[ordinal]),
      type,
    );
  // A plan that is run again asks only for the count.
  const columns = once(() => schema.map(columnOf));
  return {
    rowCount: filled.reduce((sum, { rowCount }) => sum + rowCount, 0),
    get columns() {
      return columns();
    },
  };
}

export const rowCountOfBlocks = (blocks: readonly Block[]) =>
  blocks.reduce((sum, { summary }) => sum + summary.rowCount, 0);
