// Queries that are about to build a large table take turns while memory is short, which is quicker than all spilling.
// One waits only while a worker has a job for another that holds memory, so none can wait for a stalled or waiting one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cancellation } from '../scheduler/cancellation.js';
import type { Account, Workspace } from './account.js';
import { TABLE_SHARE } from './spill-policy.js';

/** What running queries may hold and reserve together, as a share of the budget. */
const MAX_SHARE = 0.6;
/** Less than this share is not worth a turn. */
const NEGLIGIBLE_SHARE = 1 / 64;
const POLL_MS = 5;
/** After this a query goes ahead, and spills. */
const MAX_WAIT_MS = 10_000;

export class Admission {
  reservedBytes = 0;
  #lastTurn: Promise<unknown> = Promise.resolve();

  /** `busyAccounts` gives those of the queries that have a job running or waiting. */
  constructor(
    private readonly workspace: Workspace,
    private readonly busyAccounts: () => readonly Account[],
  ) {}

  /** Runs `work`, which may come to hold this many bytes, when it is its turn. A query that holds much does not wait. */
  async withRoomFor<T>(
    wantedBytes: number,
    account: Account,
    cancellation: Cancellation,
    work: () => Promise<T>,
  ): Promise<T> {
    if (this.#isNegligible(wantedBytes) || this.#holdsMuch(account)) return work();
    const byteCount = Math.min(wantedBytes, this.workspace.pool.budgetBytes * TABLE_SHARE * 2);
    const isWorthWaiting = () =>
      !cancellation.isCancelled && this.busyAccounts().some((other) => other !== account && this.#holdsMuch(other));
    const turn = this.#reserve(byteCount, isWorthWaiting);
    account.reservedBytes += byteCount;
    try {
      await cancellation.waitFor(turn);
      return await work();
    } finally {
      account.reservedBytes -= byteCount;
      void turn.then(() => {
        this.reservedBytes -= byteCount;
      });
    }
  }

  #isNegligible(byteCount: number): boolean {
    return byteCount <= this.workspace.pool.budgetBytes * NEGLIGIBLE_SHARE;
  }

  #holdsMuch({ heldBytes, reservedBytes }: Account): boolean {
    return !this.#isNegligible(heldBytes + reservedBytes);
  }

  /** Resolves in the order of asking, once the bytes are reserved. */
  #reserve(byteCount: number, isWorthWaiting: () => boolean): Promise<void> {
    const { workspace } = this;
    const deadline = performance.now() + MAX_WAIT_MS;
    const fits = () => workspace.heldBytes + this.reservedBytes + byteCount <= workspace.pool.budgetBytes * MAX_SHARE;
    const turn = this.#lastTurn.then(async () => {
      while (!fits() && performance.now() < deadline) {
        await sleep(POLL_MS);
        if (!isWorthWaiting()) break;
      }
      this.reservedBytes += byteCount;
    });
    this.#lastTurn = turn;
    return turn;
  }
}
