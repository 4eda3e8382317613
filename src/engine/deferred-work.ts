// Work that a synchronous call such as `persist()` leaves behind. The next statement of any session does it first.
import type { Execution } from '../runtime/scheduler/execution.js';

type Work = (execution: Execution) => Promise<unknown>;

export class DeferredWork {
  readonly #pending: Work[] = [];
  #settling: Promise<unknown> | undefined;

  get isPending(): boolean {
    return this.#pending.length > 0;
  }

  add(work: Work): void {
    this.#pending.push(work);
  }

  async settle(execution: Execution): Promise<void> {
    while (this.isPending) {
      this.#settling ??= this.#runFirst(execution).finally(() => {
        this.#settling = undefined;
      });
      await execution.waitFor(this.#settling);
    }
  }

  async #runFirst(execution: Execution): Promise<void> {
    try {
      await this.#pending[0](execution);
    } catch {
      // Work that a cancelled statement broke off is left for the next one.
      if (execution.isCancelled) return;
    }
    this.#pending.shift();
  }
}
