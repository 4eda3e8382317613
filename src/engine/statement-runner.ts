// The life of a session's statements: admission, cancelling, retries and closing.

import { setImmediate } from 'node:timers/promises';
import { cancelled, isTransient, SqlError, toSqlError } from '../core/errors.js';
import { settledOrLate } from '../core/pauses.js';
import { Execution, type Metrics, type Progress } from '../runtime/scheduler/execution.js';
import type { Engine } from './engine.js';
import { type ParameterValues, parametersOf } from './parameters.js';
import { ProgressListener } from './progress-listener.js';
import type { SessionState } from './session-state.js';
import { StatementClock } from './statement-clock.js';
import { StatementContext } from './statement-context.js';
import { StatementLog } from './statement-log.js';
import type { StatementRecord } from './statement-record.js';
import type { Subject } from './subject.js';

export type QueryOptions<P = ParameterValues> = Readonly<{
  params?: P;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}>;

/** Work without a `subject` is Hearth's own, such as finding a schema or advice, and is neither logged nor published. */
export type RunOptions = QueryOptions & Readonly<{ subject?: Subject }>;

const MAX_ATTEMPTS = 3;
const CLOSE_GRACE_MS = 1000;

type Work<T> = (context: StatementContext) => AsyncIterable<T>;
/** Ends a stream's current attempt. It must not refer to the stream, or that could never be garbage collected. */
type Handle = { release?(): void };

const abandonedStreams = new FinalizationRegistry<Handle>((handle) => handle.release?.());

// A generator function that is written in place would make V8 a new hidden class for each statement.
async function* asOneValue<T>(work: (context: StatementContext) => Promise<T>, context: StatementContext) {
  yield { value: await work(context), metrics: context.execution.metrics };
}

export class StatementRunner {
  readonly #running = new Map<Execution, Readonly<{ ended: Promise<void>; abandon(): Promise<void> }>>();
  #closing: Promise<void> | undefined;
  readonly #closer = new AbortController();
  /** Aborts when the session begins to close. */
  readonly closing: AbortSignal = this.#closer.signal;

  constructor(
    readonly engine: Engine,
    readonly state: SessionState,
    readonly log = new StatementLog(engine),
  ) {
    engine.sessionCount++;
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  assertOpen(): void {
    if (this.#closing) throw new SqlError('SESSION_CLOSED', 'The session is closed.');
  }

  async run<T>(
    options: RunOptions,
    work: (context: StatementContext) => Promise<T>,
  ): Promise<{ value: T; metrics: Metrics }> {
    const startedAt = performance.now();
    const values = this.stream(options, (context) => asOneValue(work, context));
    const { value } = await values.next();
    await values.return(undefined);
    value.metrics.elapsedMs = performance.now() - startedAt;
    return value;
  }

  /** Streams to a program, which may stall or go away without closing the stream. */
  streamToProgram<T>(options: RunOptions, work: Work<T>): AsyncGenerator<T> {
    const handle: Handle = {};
    const stream = this.stream(options, work, this.state.settings.get('hearth.stream.idleSeconds'), handle);
    abandonedStreams.register(stream, handle);
    return stream;
  }

  async *stream<T>(options: RunOptions, work: Work<T>, idleSeconds = 0, handle: Handle = {}): AsyncGenerator<T> {
    const record = options.subject && this.log.begin(options.subject);
    try {
      yield* this.#attempts(options, work, idleSeconds, handle, record);
    } catch (error) {
      record?.end(toSqlError(error));
      throw error;
    } finally {
      record?.end();
    }
  }

  /** A statement changes nothing until it succeeds, so it can start over as long as nothing has been given out. */
  async *#attempts<T>(
    options: QueryOptions,
    work: Work<T>,
    idleSeconds: number,
    handle: Handle,
    record: StatementRecord | undefined,
  ): AsyncGenerator<T> {
    const clock = new StatementClock(this.engine.restrictions.timeoutMs, idleSeconds);
    let hasYielded = false;
    let avoidsCache = false;
    const listener = new ProgressListener(options.onProgress);
    for (let attempt = 1; ; attempt++) {
      const { context, cancel, end, abandon } = this.#begin(options, avoidsCache, clock, listener, record);
      handle.release = abandon;
      try {
        clock.work(cancel);
        this.engine.afterwork.finish();
        if (this.engine.deferred.isPending) await this.engine.deferred.settle(context.execution);
        // Small statements never wait for the event loop, so a row of them would hold a refresh up.
        if (this.engine.cache.isRefreshingInBackground) await setImmediate();
        for await (const value of work(context)) {
          hasYielded = true;
          clock.waitForReader(abandon);
          yield value;
          if (context.execution.isCancelled) throw cancelled();
          clock.work(cancel);
        }
        return;
      } catch (thrown) {
        listener.rethrow();
        const error = clock.failure ?? toSqlError(thrown);
        const blamesCache = context.mayOweToCache(error);
        const hasShownEffects = hasYielded || context.execution.hasCommittedPart;
        if (hasShownEffects || attempt >= MAX_ATTEMPTS || !(blamesCache || isTransient(error))) throw error;
        avoidsCache ||= blamesCache;
        this.engine.listings.distrust();
      } finally {
        handle.release = undefined;
        await end();
      }
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    this.#closer.abort();
    return this.#closing;
  }

  #begin(
    { params, signal }: QueryOptions,
    avoidsCache: boolean,
    clock: StatementClock,
    listener: ProgressListener,
    record: StatementRecord | undefined,
  ): { context: StatementContext; cancel(): void; end(): Promise<void>; abandon(): Promise<void> } {
    this.assertOpen();
    if (signal?.aborted) throw cancelled();
    const execution = new Execution(this.engine.runtime, this.state.settings);
    const context = new StatementContext(this.engine, this.state, execution, parametersOf(params), avoidsCache, record);
    record?.noteAttempt(execution);
    const cancel = () => execution.cancel();
    let markEnded: () => void;
    const ended = new Promise<void>((resolve) => {
      markEnded = resolve;
    });
    const end = async () => {
      clock.stop();
      signal?.removeEventListener('abort', cancel);
      await execution.end();
      this.#running.delete(execution);
      this.engine.retiredFiles.release(execution);
      markEnded();
    };
    // Nobody may ever resume a stream that is ended from outside, so its record cannot wait for that.
    const abandon = () => {
      record?.end(clock.failure ?? cancelled());
      return end();
    };
    execution.onProgress = listener.tell;
    signal?.addEventListener('abort', cancel);
    this.#running.set(execution, { ended, abandon });
    this.engine.retiredFiles.hold(execution);
    return { context, cancel, end, abandon };
  }

  async #close(): Promise<void> {
    if (this.#running.size > 0) {
      await settledOrLate(Promise.all([...this.#running.values()].map(({ ended }) => ended)), CLOSE_GRACE_MS);
      // A stream that nobody reads on would never end by itself.
      await Promise.all([...this.#running.values()].map(({ abandon }) => abandon()));
    }
    const { engine, state } = this;
    if (--engine.sessionCount === 0) return engine.close();

    const ownIds = new Set<unknown>([...state.temporary.values()].map(({ id }) => id));
    for (const entry of engine.cache.entries)
      if (ownIds.has(entry.origin) || entry.spec.session === state) engine.cache.drop(entry, engine.catalog.isDurable);
  }
}
