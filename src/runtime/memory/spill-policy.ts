// How much of the budget a query may keep in memory before it goes to disk.
import type { Workspace } from './account.js';

/** Rows between stages spill once running queries hold this share of the budget. */
const MAX_ROWS_SHARE = 0.4;
/** A join's table may take this share of what running queries have left. */
export const TABLE_SHARE = 0.25;
/** What a task on a worker gets along for its output, which spares it the wait for a lease. */
export const PREPAID_BYTES = 8 << 20;
const MIN_SPARE_PREPAYMENTS = 16;

const roomForRows = ({ pool, heldBytes }: Workspace) => pool.budgetBytes * MAX_ROWS_SHARE - heldBytes;

export const mustSpill = (workspace: Workspace, byteCount: number) => byteCount > roomForRows(workspace);

export const canPrepay = (workspace: Workspace) =>
  Math.min(workspace.pool.freeBytes, roomForRows(workspace)) > PREPAID_BYTES * MIN_SPARE_PREPAYMENTS;

const MIN_STATE_BYTES = 64 << 20;

/** What an aggregate holds is copied into its result, and from there to the next stage, so it gets a third. */
export const maxStateBytesIn = ({ pool }: Workspace) => Math.max(MIN_STATE_BYTES, pool.budgetBytes / 3);

/** `reservedByOthers` has been promised to the joins of other queries. However little is left, a join gets some. */
export function maxTableBytesIn({ pool, heldBytes }: Workspace, reservedByOthers: number): number {
  const leftBytes = pool.budgetBytes - heldBytes - reservedByOthers;
  return Math.max(leftBytes, pool.budgetBytes * TABLE_SHARE) * TABLE_SHARE;
}

const MIN_VALUE_BYTES = 256 << 20;

/** For what the expressions of one row compute, which can neither spill nor be done in pieces. */
export const maxValueBytesIn = ({ pool }: Workspace) => Math.max(MIN_VALUE_BYTES, pool.budgetBytes * 2);
