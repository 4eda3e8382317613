// The two time limits of a statement: how long it may work, and how long it may wait for its reader.
import { SqlError } from '../core/errors.js';
import { MAX_TIMER_MS } from './restrictions.js';

export class StatementClock {
  /** Why it stopped the statement, once it has. */
  failure: SqlError | undefined;
  #timer: NodeJS.Timeout | undefined;
  #workedMs = 0;
  #resumedAt = 0;

  constructor(
    private readonly timeoutMs: number | undefined,
    /** With 0 a reader may take any time. */
    private readonly idleSeconds: number,
  ) {}

  work(cancel: () => void): void {
    this.stop();
    if (this.timeoutMs === undefined) return;
    this.#resumedAt = performance.now();
    this.#timer = setTimeout(
      () => {
        this.failure = new SqlError(
          'QUERY_TIMEOUT',
          `The statement ran for longer than queryTimeoutMs, ${this.timeoutMs} ms.`,
        );
        cancel();
      },
      Math.max(0, this.timeoutMs - this.#workedMs),
    );
  }

  waitForReader(release: () => void): void {
    this.stop();
    if (this.idleSeconds === 0) return;
    this.#timer = setTimeout(
      () => {
        this.failure = new SqlError(
          'LIMIT_EXCEEDED.IDLE_STREAM',
          `The stream was not read for ${this.idleSeconds} s, so its query was ended. Read sooner, or raise hearth.stream.idleSeconds.`,
        );
        release();
      },
      Math.min(this.idleSeconds * 1000, MAX_TIMER_MS),
    ).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
    if (this.#resumedAt > 0) this.#workedMs += performance.now() - this.#resumedAt;
    this.#resumedAt = 0;
  }
}
