// Reads columns of a serialized block, on whichever thread scans it.
import { readFileSync } from 'node:fs';
import type { Batch } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import { withBlockFile, writeCopies } from './block-files.js';
import { decodeBlock } from './block-format.js';

/** `bytes` if the block is in memory; otherwise `paths` are its copies. */
export type BlockRequest = Readonly<{
  name: string;
  ordinals: readonly number[];
  bytes?: Uint8Array;
  paths: readonly string[];
}>;

export const isLossOf = (error: unknown, name: string) =>
  error instanceof SqlError && error.condition === 'CACHE_BLOCK_LOST' && error.reason.includes(name);

/** The batch may lie in scratch space. Copies that fail are replaced by the first that does not. */
export function readBlock({ name, ordinals, bytes, paths }: BlockRequest): Batch {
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
