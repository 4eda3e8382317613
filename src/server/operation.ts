// One run of a plan. It computes one response ahead of what the connection has taken, and keeps the last ones that it
// sent, so that a client whose connection dropped can go on where it was. A response's id is its number.
import type { ActionOptions } from '../api/dataframe/backend.js';
import { SqlError } from '../core/errors.js';
import type { Message } from '../remote/protocol.js';
import { encode } from '../remote/protocol.js';
import type { Progress } from '../runtime/scheduler/execution.js';

/** What an operation needs of the call that streams its responses. */
export interface ResponseStream {
  /** Aborts when the client has gone. */
  readonly signal: AbortSignal;
  /** `onTaken` runs once the connection has room for more. */
  write(bytes: Buffer, onTaken: () => void): void;
  end(error?: unknown): void;
}

export type Work = (options: Required<ActionOptions>) => AsyncIterable<Message>;

export type OperationSpec = Readonly<{
  /** The fields that every response has. */
  header: Message;
  tags: readonly string[];
  /** How long it waits for a reader to come back. With 0, it ends with its first. */
  reattachMs: number;
  onReleased(): void;
}>;

type Reader = { readonly stream: ResponseStream; next: number; isWriting: boolean };

/** It covers what may have been on its way when a connection dropped. */
const MAX_KEPT_BYTES = 16 << 20;
const PROGRESS_INTERVAL_MS = 100;

export const abandoned = () =>
  new SqlError('INVALID_HANDLE.OPERATION_ABANDONED', 'The operation was released, or its client stayed away too long.');

export class Operation {
  readonly #cancellation = new AbortController();
  /** The responses from number `#droppedCount` on. */
  readonly #kept: Buffer[] = [];
  #keptBytes = 0;
  #droppedCount = 0;
  #takenCount = 0;
  #outcome: Readonly<{ error?: unknown }> | undefined;
  #reader: Reader | undefined;
  #resumeWork: (() => void) | undefined;
  #releaseTimer: NodeJS.Timeout | undefined;
  #reportedAt = performance.now();
  #isReleased = false;

  constructor(
    private readonly spec: OperationSpec,
    work: Work,
  ) {
    void this.#run(work);
  }

  get tags(): readonly string[] {
    return this.spec.tags;
  }

  get isRunning(): boolean {
    return this.#outcome === undefined;
  }

  /** Whether a reader has had all of it, so that only its release is missing. */
  get isDelivered(): boolean {
    return !this.isRunning && this.#takenCount === this.#count;
  }

  get #count(): number {
    return this.#droppedCount + this.#kept.length;
  }

  /** Sends the responses after `lastResponseId`. An earlier reader is told that it was replaced. */
  attach(stream: ResponseStream, lastResponseId = ''): void {
    const next = lastResponseId === '' ? 0 : Number(lastResponseId) + 1;
    if (!(Number.isInteger(next) && next >= this.#droppedCount && next <= this.#count))
      throw new SqlError('INVALID_CURSOR.POSITION_NOT_AVAILABLE', 'The responses from there on are no longer kept.');
    this.#reader?.stream.end(new SqlError('INVALID_CURSOR.DISCONNECTED', 'Another call reads this operation now.'));
    clearTimeout(this.#releaseTimer);
    const reader = { stream, next, isWriting: false };
    this.#reader = reader;
    stream.signal.addEventListener('abort', () => this.#detach(reader));
    if (stream.signal.aborted) this.#detach(reader);
    this.#noteTaken(next);
  }

  interrupt(): void {
    this.#cancellation.abort();
    this.#resumeWork?.();
  }

  /** The client has these, and will not ask for them again. */
  releaseUntil(responseId: string): void {
    this.#dropWhile(() => this.#droppedCount <= Number(responseId));
  }

  release(): void {
    if (this.#isReleased) return;
    this.#isReleased = true;
    clearTimeout(this.#releaseTimer);
    this.interrupt();
    const reader = this.#reader;
    this.#reader = undefined;
    // A client may release an operation as soon as it has the last response, and before that call has ended.
    const hasAll = reader && !this.isRunning && reader.next + Number(reader.isWriting) === this.#count;
    reader?.stream.end(hasAll ? this.#outcome?.error : abandoned());
    this.spec.onReleased();
  }

  async #run(work: Work): Promise<void> {
    const { signal } = this.#cancellation;
    try {
      for await (const response of work({ signal, onProgress: (progress) => this.#report(progress) })) {
        this.#add(response);
        while (this.#takenCount < this.#count && !response.complete && !signal.aborted)
          await new Promise<void>((resolve) => {
            this.#resumeWork = resolve;
          });
      }
      this.#outcome = {};
    } catch (error) {
      this.#outcome = { error };
    }
    this.#send();
  }

  #report({ doneTasks, totalTasks }: Progress): void {
    if (this.#takenCount < this.#count || performance.now() - this.#reportedAt < PROGRESS_INTERVAL_MS) return;
    this.#reportedAt = performance.now();
    this.#add({ progress: { stages: [{ taskCount: totalTasks, doneCount: doneTasks }] } });
  }

  #add(response: Message): void {
    const bytes = encode('ExecuteResponse', { ...response, ...this.spec.header, responseId: String(this.#count) });
    this.#kept.push(bytes);
    this.#keptBytes += bytes.length;
    this.#send();
  }

  #send(): void {
    const reader = this.#reader;
    if (!reader || reader.isWriting) return;
    if (reader.next < this.#count) {
      reader.isWriting = true;
      reader.stream.write(this.#kept[reader.next - this.#droppedCount], () => {
        reader.isWriting = false;
        if (reader === this.#reader) this.#noteTaken(++reader.next);
      });
    } else if (this.#outcome) {
      reader.stream.end(this.#outcome.error);
      this.#detach(reader);
    }
  }

  #noteTaken(count: number): void {
    this.#takenCount = Math.max(this.#takenCount, count);
    this.#dropWhile(() => this.#keptBytes > MAX_KEPT_BYTES);
    this.#resumeWork?.();
    this.#send();
  }

  #dropWhile(isSpare: () => boolean): void {
    while (this.#droppedCount < (this.#reader?.next ?? this.#takenCount) && isSpare()) {
      this.#keptBytes -= this.#kept.shift()!.length;
      this.#droppedCount++;
    }
  }

  #detach(reader: Reader): void {
    if (reader !== this.#reader) return;
    this.#reader = undefined;
    this.#releaseTimer = setTimeout(() => this.release(), this.spec.reattachMs).unref();
  }
}
