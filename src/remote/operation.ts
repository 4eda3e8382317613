// One run of a plan. It outlives a dropped connection: the server keeps its responses, and we ask for those after the
// last that we saw. Its id is ours, and the server never runs an id twice, so no write is repeated.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Batch } from '../columnar/vector.js';
import type { SqlError } from '../core/errors.js';
import type { Field } from '../core/types.js';
import { isCallError } from './channel.js';
import { Backoff, conditionOf, connectionFailed } from './failures.js';
import type { ExecuteResponse, Message, Operator } from './protocol.js';
import { batchesOfIpc } from './rows.js';
import type { SparkSession } from './spark-session.js';
import { fieldsOfWire } from './types.js';

export type OperationOptions = Readonly<{
  signal: AbortSignal;
  onProgress?: (progress: Readonly<{ doneTasks: number; totalTasks: number }>) => void;
  /** The text that errors point into. */
  sql?: string;
  /** Whether it may change something. */
  mayWrite?: boolean;
}>;

const INTERRUPT_ATTEMPTS = 5;
const INTERRUPT_PAUSE_MS = 100;

export class Operation {
  /** It is set before the first batch arrives. */
  schema: readonly Field[] = [];
  /** They are set after the last batch has arrived. */
  operators: readonly Operator[] = [];
  checkpointId: string | undefined;
  readonly #id = randomUUID();
  #lastResponseId: string | undefined;
  #rowCount = 0;

  constructor(
    private readonly session: SparkSession,
    private readonly plan: Message,
    private readonly options: OperationOptions,
  ) {}

  /** Leaving early, or aborting, stops the work on the cluster. */
  async *batches(): AsyncGenerator<Batch> {
    const { signal, sql, mayWrite } = this.options;
    let isRunning = true;
    let stopping: Promise<void> | undefined;
    const stop = () => (stopping ??= this.#stop(isRunning));
    // An abort must stop the work even while the reader is paused, since it may never come back.
    signal.addEventListener('abort', stop);
    try {
      for await (const response of this.#responses()) {
        signal.throwIfAborted();
        yield* this.#take(response);
      }
      isRunning = false;
    } catch (thrown) {
      // Any other error came from the caller's own onProgress, and passes through as it is.
      if (!signal.aborted && !isCallError(thrown)) throw thrown;
      isRunning = false;
      const error = await this.session.explain(thrown, signal, sql);
      if (error.condition.startsWith('INVALID_CURSOR') || error.condition.startsWith('INVALID_HANDLE'))
        throw this.#lost(`it cannot be resumed. ${error.reason}`);
      throw error.condition === 'CONNECTION_FAILED' && mayWrite ? this.#lost(error.reason) : error;
    } finally {
      signal.removeEventListener('abort', stop);
      await stop();
    }
  }

  async *#responses(): AsyncGenerator<ExecuteResponse> {
    const { channel, identity } = this.session;
    const { signal } = this.options;
    const request = { ...identity, operationId: this.#id };
    const backoff = new Backoff();
    for (let isSent = false; ; ) {
      const responses = isSent
        ? channel.stream('ReattachExecute', { ...request, lastResponseId: this.#lastResponseId }, signal)
        : channel.stream(
            'ExecutePlan',
            { ...request, plan: this.plan, options: [{ reattachable: { isSet: true } }] },
            signal,
          );
      isSent = true;
      try {
        for await (const response of responses) {
          this.#lastResponseId = response.responseId;
          backoff.renew();
          // The last response may bring the metrics.
          yield response;
          if (response.complete) return;
        }
        // The server ends a stream every few minutes and expects the client to attach again.
        backoff.renew();
      } catch (error) {
        const condition = isCallError(error) && this.#lastResponseId === undefined && conditionOf(error);
        if (condition === 'INVALID_HANDLE.OPERATION_NOT_FOUND') isSent = false;
        else if (condition !== 'INVALID_HANDLE.OPERATION_ALREADY_EXISTS') await backoff.waitAfter(error, signal);
      }
    }
  }

  #take({ schema, rows, metrics, progress, checkpoint }: ExecuteResponse): Batch[] {
    if (schema) this.schema = fieldsOfWire(schema);
    if (metrics) this.operators = metrics.operators;
    if (checkpoint) this.checkpointId = checkpoint.relationId.text;
    if (progress && progress.stages.length > 0)
      this.options.onProgress?.({
        doneTasks: progress.stages.reduce((sum, { doneCount }) => sum + doneCount, 0),
        totalTasks: progress.stages.reduce((sum, { taskCount }) => sum + taskCount, 0),
      });
    if (!rows) return [];
    const batches = batchesOfIpc(rows.data);
    const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
    if (rowCount !== rows.rowCount || (rows.startOffset ?? this.#rowCount) !== this.#rowCount)
      throw this.#lost(`rows are missing or repeated after row ${this.#rowCount}.`);
    this.#rowCount += rowCount;
    return batches.filter((batch) => batch.rowCount > 0);
  }

  #lost(reason: string): SqlError {
    const outcome = this.options.mayWrite ? ' It was not repeated, and may or may not have taken effect.' : '';
    return connectionFailed(`A statement on ${this.session.channel.address} broke off: ${reason}${outcome}`);
  }

  async #stop(isRunning: boolean): Promise<void> {
    const operationId = this.#id;
    // An interrupt can overtake the request that it is meant for.
    for (let attempt = 0; isRunning && attempt < INTERRUPT_ATTEMPTS; attempt++) {
      const answer = await this.session.attempt('Interrupt', { operationId, scope: 'OPERATION' });
      if (answer?.operationIds.length !== 0 || this.#lastResponseId !== undefined) break;
      await sleep(INTERRUPT_PAUSE_MS);
    }
    await this.session.attempt('ReleaseExecute', { operationId, all: {} });
  }
}
