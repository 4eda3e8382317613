// Picking the rows of a batch by a set of positions.

import { listInto, type RowSet, runCountOf, sizeOf, spanOf, within } from '../core/row-set.js';
import { arena } from './allocator.js';
import { gatherBatch, sliceBatch } from './select.js';
import type { Batch } from './vector.js';

/** The batch's first row has the position `offset`. No values are copied. */
export function selectRows(batch: Batch, selection: RowSet, offset = 0): Batch {
  const positions = within(selection, offset, offset + batch.rowCount);
  if (runCountOf(positions) !== 1)
    return gatherBatch(batch, listInto(new Int32Array(sizeOf(positions)), positions, offset), arena);
  const { first, end } = spanOf(positions);
  return sliceBatch(batch, first - offset, end - offset);
}
