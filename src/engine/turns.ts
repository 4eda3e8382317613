// Runs the work that is given for one name in order, one piece at a time.

import type { Execution } from '../runtime/scheduler/execution.js';

export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  /** If the execution is cancelled while it waits, it fails at once, and the work is not done. */
  take<T>(name: string, work: () => Promise<T>, execution?: Execution): Promise<T> {
    const earlier = this.#last.get(name) ?? Promise.resolve();
    const result = (execution ? execution.waitFor(earlier) : earlier).then(work);
    const turn: Promise<unknown> = Promise.allSettled([earlier, result]).then(() => {
      if (this.#last.get(name) === turn) this.#last.delete(name);
    });
    this.#last.set(name, turn);
    return result;
  }
}
