// The fills of one cached relation that are under way. Queries that need the same one share it.

import type { RetiredFiles } from '../../catalog/retired-files.js';
import type { Execution } from '../../runtime/scheduler/execution.js';
import type { Filler } from './filler.js';

export type FillName = 'all partitions' | `partition ${number}` | `promotion of ${number}`;

export class Fills {
  readonly #running = new Map<FillName, Promise<unknown>>();
  #filler: Filler | undefined;
  #retirementsBeforeFiller = 0;

  constructor(
    private readonly newFiller: () => Filler,
    private readonly onFillEnded: () => void,
    private readonly retiredFiles: RetiredFiles,
  ) {}

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** Joins the fill of this name, or starts it on this execution's account. */
  share<T>(name: FillName, execution: Execution, compute: (filler: Filler) => Promise<T>): Promise<T> {
    const running = this.#running.get(name);
    if (running) return running as Promise<T>;
    const filler = this.#usableFiller();
    filler.execution.metrics = execution.metrics;
    // A fill may outlast the statement that started it.
    this.retiredFiles.hold(this);
    const fill = compute(filler).finally(() => {
      this.#running.delete(name);
      if (this.isIdle) this.retiredFiles.release(this);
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

  /** An idle filler holds no files, so those that it was going to read may be gone. */
  #usableFiller(): Filler {
    const { commitCount } = this.retiredFiles;
    if (this.isIdle && commitCount !== this.#retirementsBeforeFiller) void this.endFiller();
    if (!this.#filler) {
      this.#filler = this.newFiller();
      this.#retirementsBeforeFiller = commitCount;
    }
    return this.#filler;
  }
}
