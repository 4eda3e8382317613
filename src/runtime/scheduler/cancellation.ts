// Tells the calling thread and the workers that a query is to stop.
import { cancelled } from '../../core/errors.js';

/** Making shared memory takes as long as a small task, so flags are cut from larger pieces. None is used twice. */
const FLAGS_PER_PIECE = 256;
let unusedFlags: Int32Array = new Int32Array(0);

function newFlag(): Int32Array {
  if (unusedFlags.length === 0) unusedFlags = new Int32Array(new SharedArrayBuffer(FLAGS_PER_PIECE * 4));
  const flag = unusedFlags.subarray(0, 1);
  unusedFlags = unusedFlags.subarray(1);
  return flag;
}

export class Cancellation {
  /** One shared word, which is not 0 once the query is cancelled. Tasks read it between batches. */
  readonly flag = newFlag();
  readonly #waiting = new Set<(error: unknown) => void>();

  get isCancelled(): boolean {
    return this.flag[0] !== 0;
  }

  cancel(): void {
    Atomics.store(this.flag, 0, 1);
    for (const reject of this.#waiting) reject(cancelled());
  }

  /** Waits for work that others share, and that goes on if this query is cancelled. */
  waitFor<T>(shared: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      shared.then(resolve, reject).finally(() => this.#waiting.delete(reject));
      if (this.isCancelled) reject(cancelled());
    });
  }
}
