// The fills of one cached relation that are under way. Queries that need the same one share it.

import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Filler } from './filler.js';

export type FillName = 'all partitions' | `partition ${number}` | `promotion of ${number}`;

export class Fills {
  readonly #running = new Map<FillName, Promise<unknown>>();
  #filler: Filler | undefined;

  constructor(
    private readonly newFiller: () => Filler,
    private readonly onFillEnded: () => void,
  ) {}

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** Joins the fill of this name, or starts it on this execution's account. */
  share<T>(name: FillName, execution: Execution, compute: (filler: Filler) => Promise<T>): Promise<T> {
    const running = this.#running.get(name);
    if (running) return running as Promise<T>;
    this.#filler ??= this.newFiller();
    this.#filler.execution.metrics = execution.metrics;
    const fill = compute(this.#filler).finally(() => {
      this.#running.delete(name);
      this.onFillEnded();
    });
    this.#running.set(name, fill);
    return fill;
  }

  cancel(): void {
    this.#filler?.execution.cancel();
  }

  /** Frees what the fills shared, such as join tables. The next fill starts afresh. */
  async endFiller(): Promise<void> {
    const filler = this.#filler;
    this.#filler = undefined;
    await filler?.execution.end();
  }
}
