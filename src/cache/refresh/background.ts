// Refreshes that no query waits for. One starts when a query that did without the entry has ended.

import { setImmediate } from 'node:timers/promises';
import type { Settings } from '../../core/settings.js';
import { Execution, type Runtime } from '../../runtime/scheduler/execution.js';
import type { Entry } from '../entry.js';
import type { CachedRows } from '../rows/cached-rows.js';

export class BackgroundRefreshes {
  readonly #running = new Map<Entry, Execution>();
  readonly #ends = new Set<Promise<void>>();

  constructor(
    private readonly runtime: Runtime,
    private readonly onEnded: (execution: Execution) => void,
  ) {}

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** `work` is its guessed cost, which the entry shows until it is done. It starts when `after` ends. */
  add(entry: Entry, rows: CachedRows, work: number, settings: Settings, after: Execution): void {
    const execution = new Execution(this.runtime, settings);
    this.#running.set(entry, execution);
    entry.backgroundWork = work;
    after.onEnd(() => {
      const end = this.#run(entry, rows, execution).finally(() => this.#ends.delete(end));
      this.#ends.add(end);
    });
  }

  cancel(entry: Entry): void {
    this.#running.get(entry)?.cancel();
    this.#running.delete(entry);
    entry.backgroundWork = undefined;
  }

  async ended(): Promise<void> {
    await Promise.all(this.#ends);
  }

  async #run(entry: Entry, rows: CachedRows, execution: Execution): Promise<void> {
    // The query's caller gets its rows first.
    await setImmediate();
    // Rows that fail remember it, and queries then do without them.
    if (!execution.isCancelled && entry.rows === rows) await rows.fill(execution).catch(() => {});
    await execution.end();
    if (this.#running.get(entry) === execution) this.cancel(entry);
    this.onEnded(execution);
  }
}
