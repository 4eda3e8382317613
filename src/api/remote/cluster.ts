// The life of a remote session's statements: their order, cancelling and closing.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Output } from '../../commands/output.js';
import { cancelled, SqlError } from '../../core/errors.js';
import type { Settings } from '../../core/settings.js';
import type { Endpoint } from '../../remote/connection-string.js';
import { Operation, type OperationOptions } from '../../remote/operation.js';
import type { Message } from '../../remote/protocol.js';
import { SparkSession } from '../../remote/spark-session.js';

const CLOSE_GRACE_MS = 1000;

export class Cluster {
  readonly spark: SparkSession;
  readonly #running = new Map<AbortController, Promise<void>>();
  #deferred: Promise<unknown> = Promise.resolve();
  #starting: Promise<void> | undefined;
  #failure: unknown;
  #closing: Promise<void> | undefined;

  constructor(
    endpoint: Endpoint,
    private readonly settings: Settings,
  ) {
    this.spark = new SparkSession(endpoint);
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  assertOpen(): void {
    if (this.#closing) throw new SqlError('SESSION_CLOSED', 'The session is closed.');
  }

  /** For what the API does without a promise. It comes before later statements, the first of which gets its error. */
  defer(work: (signal: AbortSignal) => Promise<unknown>): void {
    const { signal, end } = this.#begin();
    this.#deferred = this.#deferred
      .then(() => this.#started())
      .then(() => work(signal))
      .catch((error) => {
        this.#failure ??= error;
      })
      .finally(end);
  }

  /** The signal that `work` gets also aborts when the session closes. */
  async *stream<T>(given: AbortSignal | undefined, work: (signal: AbortSignal) => AsyncIterable<T>): AsyncGenerator<T> {
    const { signal, end } = this.#begin(given);
    try {
      await Promise.race([
        this.#deferred.then(() => this.#started()),
        new Promise((resolve) => signal.addEventListener('abort', resolve)),
      ]);
      if (signal.aborted) throw cancelled();
      const failure = this.#failure;
      this.#failure = undefined;
      if (failure) throw failure;
      yield* work(signal);
    } finally {
      end();
    }
  }

  async run<T>(given: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const values = this.stream(given, async function* (signal) {
      yield await work(signal);
    });
    const { value } = await values.next();
    await values.return(undefined);
    return value;
  }

  /** Runs a plan to its end, as part of a statement that has begun. */
  async complete(
    plan: Message,
    options: OperationOptions,
  ): Promise<Readonly<{ operation: Operation; output: Output }>> {
    const operation = new Operation(this.spark, plan, options);
    const batches = [];
    for await (const batch of operation.batches()) batches.push(batch);
    return { operation, output: { schema: operation.schema, batches } };
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  /** Nothing may run without the session's settings, so a start that failed is tried again. */
  #started(): Promise<void> {
    this.#starting ??= this.spark.start(this.settings.explicit).catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting;
  }

  #begin(given?: AbortSignal): Readonly<{ signal: AbortSignal; end(): void }> {
    this.assertOpen();
    if (given?.aborted) throw cancelled();
    const controller = new AbortController();
    const abort = () => controller.abort();
    let markEnded: () => void;
    this.#running.set(
      controller,
      new Promise((resolve) => {
        markEnded = resolve;
      }),
    );
    given?.addEventListener('abort', abort);
    const end = () => {
      given?.removeEventListener('abort', abort);
      this.#running.delete(controller);
      markEnded();
    };
    return { signal: controller.signal, end };
  }

  /** A stream that nobody reads on would never end by itself, so each wait is limited. */
  async #close(): Promise<void> {
    const drained = async () => {
      const grace = new AbortController();
      await Promise.race([
        Promise.all(this.#running.values()),
        sleep(CLOSE_GRACE_MS, undefined, { signal: grace.signal }),
      ]);
      grace.abort();
    };
    await drained();
    for (const controller of this.#running.keys()) controller.abort();
    await drained();
    await this.spark.close();
  }
}
