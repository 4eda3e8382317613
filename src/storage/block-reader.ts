// Reads columns of a serialized block, on whichever thread scans it.
import { readFileSync } from 'node:fs';
import { selectRows } from '../columnar/row-selection.js';
import type { Batch } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import type { RowSet } from '../core/row-set.js';
import { withBlockFile, writeCopies } from './block-files.js';
import { decodeBlock } from './block-format.js';

/** A block in memory comes as `bytes`. Any other is read from one of its copies, at `paths`. */
export type BlockRequest = Readonly<{
  name: string;
  ordinals: readonly number[];
  bytes?: Uint8Array;
  paths: readonly string[];
  /** The positions of the rows that are wanted, if not all are. */
  selection?: RowSet;
}>;

export const isLossOf = (error: unknown, name: string) =>
  error instanceof SqlError && error.condition === 'CACHE_BLOCK_LOST' && error.reason.includes(name);

/** The batch may lie in scratch space. */
export function readBlock(request: BlockRequest): Batch {
  const batch = readAllRows(request);
  return request.selection ? selectRows(batch, request.selection) : batch;
}

/** Tries each copy in turn, and overwrites the damaged ones with the first that can be read. */
function readAllRows({ name, ordinals, bytes, paths }: BlockRequest): Batch {
  if (bytes) return decodeBlock((offset, byteCount) => bytes.subarray(offset, offset + byteCount), name, ordinals);
  let problem = '';
  for (const [i, path] of paths.entries()) {
    try {
      const batch = withBlockFile(path, (read) => decodeBlock(read, name, ordinals));
      if (i > 0) writeCopies(paths.slice(0, i), readFileSync(path));
      return batch;
    } catch (error) {
      problem = (error as Error).message;
    }
  }
  throw new SqlError(
    'CACHE_BLOCK_LOST',
    `The cached block ${name} cannot be read: ${problem}. Run the query again to rebuild it.`,
  );
}
