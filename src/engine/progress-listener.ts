import { cancelled } from '../core/errors.js';
import type { Progress } from '../runtime/scheduler/execution.js';
/** An exception from a program's `onProgress` cancels the statement, which then fails with that very exception. */
export class ProgressListener {
  #failure: Readonly<{ thrown: unknown }> | undefined;

  constructor(private readonly onProgress: ((progress: Progress) => void) | undefined) {}

  readonly tell = (progress: Progress): void => {
    try {
      this.onProgress?.(progress);
    } catch (thrown) {
      this.#failure ??= { thrown };
      throw cancelled();
    }
  };

  rethrow(): void {
    if (this.#failure) throw this.#failure.thrown;
  }
}
