// Queries that are about to build a large table take turns while memory is short, which is quicker than all spilling.
// One waits only while a worker has a job for another that holds memory, so none can wait for a stalled or waiting one.
import { setTimeout as sleep } from 'node:timers/promises';

/** Of the budget: what running queries may hold and reserve together, and what is too little to queue for. */
const [MAX_SHARE, NEGLIGIBLE_SHARE] = [0.6, 1 / 64];
/** After the longest wait a query goes ahead, and spills. */
const [POLL_MS, MAX_WAIT_MS] = [5, 10_000];

export class MemoryQueue {
  reservedBytes = 0;
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly budgetBytes: number,
    private readonly heldBytes: () => number,
  ) {}

  isNegligible(byteCount: number): boolean {
    return byteCount <= this.budgetBytes * NEGLIGIBLE_SHARE;
  }

  /** Resolves in the order of asking, once the bytes are reserved. Whoever asked must `release` them. */
  reserve(byteCount: number, isWorthWaiting: () => boolean): Promise<void> {
    const deadline = performance.now() + MAX_WAIT_MS;
    const fits = () => this.heldBytes() + this.reservedBytes + byteCount <= this.budgetBytes * MAX_SHARE;
    const turn = this.#last.then(async () => {
      while (!fits() && performance.now() < deadline) {
        await sleep(POLL_MS);
        if (!isWorthWaiting()) break;
      }
      this.reservedBytes += byteCount;
    });
    this.#last = turn;
    return turn;
  }

  release(byteCount: number): void {
    this.reservedBytes -= byteCount;
  }
}
