// A bound on the memory that the expressions of one batch may take. Functions such as `repeat` and `sequence` can give
// far more than they get, so whatever builds text or elements reserves its bytes first.
import { SqlError } from '../core/errors.js';

/** Beyond this a batch is done in smaller pieces. */
const MAX_BATCH_BYTES = 64 << 20;
/** For a single row, and for a batch that cannot be done again in pieces. */
const MAX_BYTES = 1 << 30;

export interface Room {
  /** Throws if the batch has no room for this many more bytes. */
  reserve(byteCount: number): void;
}

/** Tells whoever made the room to try again with fewer rows. */
export class BatchTooLarge extends Error {}

export class BatchRoom implements Room {
  #byteCount = 0;

  /** `onReserve` hears of the total so far, and may throw too. */
  constructor(
    private readonly canSplit: boolean,
    private readonly onReserve?: (byteCount: number) => void,
  ) {}

  reserve(byteCount: number): void {
    this.#byteCount += byteCount;
    if (this.#byteCount > MAX_BATCH_BYTES && this.canSplit) throw new BatchTooLarge();
    this.onReserve?.(this.#byteCount);
    if (this.#byteCount > MAX_BYTES)
      throw new SqlError('LIMIT_EXCEEDED.VALUE', 'The values that an expression computes would take over 1 GiB.');
  }

  /** For starting over, when what was computed so far is given up. */
  clear(): void {
    this.#byteCount = 0;
  }
}

/** Offsets have 32 bits. */
export const vectorTooLarge = () =>
  new SqlError(
    'LIMIT_EXCEEDED.VALUE',
    'One column of a batch would hold over 2 GiB of text, or as many elements. Lower hearth.execution.batchRows.',
  );
