// One running query, or one cache fill: what it holds, what it has measured, and its end.

import type { MemoryPool } from '../../columnar/pool.js';
import { pauser } from '../../core/pauses.js';
import type { Settings } from '../../core/settings.js';
import type { Workspace } from '../memory/account.js';
import { Account } from '../memory/account.js';
import { Admission } from '../memory/admission.js';
import { Holding } from '../memory/holding.js';
import { maxTableBytesIn } from '../memory/spill-policy.js';
import { Cancellation } from './cancellation.js';
import type { Profile } from './profile.js';
import type { WorkerPool } from './worker-pool.js';

export type Metrics = {
  elapsedMs: number;
  sourceRows: number;
  cacheRows: number;
  recomputedPartitions: number;
  spilledBytes: number;
  peakBytes: number;
  /** Only a write has these. */
  insertedRows?: number;
  updatedRows?: number;
  deletedRows?: number;
};

export type Progress = Readonly<{ doneTasks: number; totalTasks: number }>;

/** What all executions of a store share. */
export class Runtime implements Workspace {
  heldBytes = 0;
  readonly admission: Admission;

  constructor(
    readonly pool: MemoryPool,
    readonly workers: WorkerPool,
    readonly spillPath: (settings: Settings) => string,
  ) {
    const busyAccounts = () => workers.owners().filter((owner) => owner instanceof Account);
    this.admission = new Admission(this, busyAccounts);
  }
}

const MAX_PHASES_MS = 25;

const emptyMetrics = (): Metrics => ({
  elapsedMs: 0,
  sourceRows: 0,
  cacheRows: 0,
  recomputedPartitions: 0,
  spilledBytes: 0,
  peakBytes: 0,
});

export class Execution {
  readonly cancellation = new Cancellation();
  /** Awaited between the phases of a statement, each of which takes a while for a very large one. */
  readonly pause = pauser(MAX_PHASES_MS);
  /** It also stands for the execution as the owner of jobs in the worker pool. */
  readonly account: Account;
  onProgress: ((progress: Progress) => void) | undefined;
  /** Whether a scan of it waited for a cache fill. */
  hasFilled = false;
  hasFailedFill = false;
  /** Whether one of its tasks has proved too large for the calling thread, which the others then stay away from. */
  hasOutgrownCaller = false;
  /** The statement has made one of several changes, so it must not start over. */
  hasCommittedPart = false;
  /** Set for EXPLAIN ANALYZE. */
  profile: Profile | undefined;
  /** When the rows that it has computed so far run out. */
  expiresAt = Number.POSITIVE_INFINITY;
  readonly #progress = { doneTasks: 0, totalTasks: 0 };
  readonly #running = new Set<Promise<unknown>>();
  readonly #cleanups: (() => void)[] = [];
  #lastingHolding: Holding | undefined;

  constructor(
    readonly runtime: Runtime,
    readonly settings: Settings,
    public metrics: Metrics = emptyMetrics(),
  ) {
    this.account = new Account(runtime, (heldBytes) => {
      this.metrics.peakBytes = Math.max(this.metrics.peakBytes, heldBytes);
    });
  }

  get isCancelled(): boolean {
    return this.cancellation.isCancelled;
  }

  /** For what is needed until the execution ends. */
  get lastingHolding(): Holding {
    this.#lastingHolding ??= this.newHolding();
    return this.#lastingHolding;
  }

  get maxTableBytes(): number {
    return maxTableBytesIn(this.runtime, this.runtime.admission.reservedBytes - this.account.reservedBytes);
  }

  cancel(): void {
    this.cancellation.cancel();
    this.runtime.workers.cancel(this.account);
  }

  waitFor<T>(shared: Promise<T>): Promise<T> {
    return this.cancellation.waitFor(shared);
  }

  /** Stops what is still running and frees all that the execution holds. */
  async end(): Promise<void> {
    this.cancel();
    if (this.#running.size > 0) await Promise.allSettled(this.#running);
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
  }

  onEnd(cleanup: () => void): void {
    this.#cleanups.push(cleanup);
  }

  /** Nothing is freed until this work, which may be using the execution's memory, has settled. */
  track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.#running.delete(work);
    this.#running.add(work);
    work.then(forget, forget);
    return work;
  }

  /** It is freed when the execution ends, if not before. */
  newHolding(): Holding {
    const holding = new Holding(this.account);
    this.onEnd(() => holding.free());
    return holding;
  }

  /** Counts what a task that has just ended kept outside the pool, and as much for each that still runs beside it. */
  noteState(byteCount: number): void {
    const taskCount = Math.max(1, Math.min(this.#running.size, this.runtime.workers.threads));
    this.metrics.peakBytes = Math.max(this.metrics.peakBytes, this.account.heldBytes + byteCount * taskCount);
  }

  expectTasks(count: number): void {
    this.#progress.totalTasks += count;
  }

  noteTaskDone(): void {
    this.#progress.doneTasks++;
    this.onProgress?.({ ...this.#progress });
  }
}
