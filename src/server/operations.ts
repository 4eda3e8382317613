// The operations of one session. An id is never run twice, so a client that repeats a request repeats no write.

import { SqlError } from '../core/errors.js';
import { LruMap } from '../core/lru.js';
import type { OperationSpec, Work } from './operation.js';
import { abandoned, Operation } from './operation.js';

/** Each may hold a query's memory and some responses. */
const MAX_OPEN_OPERATIONS = 100;
const REMEMBERED_IDS = 10_000;

export class Operations {
  readonly #open = new Map<string, Operation>();
  readonly #released = new LruMap<string, true>(REMEMBERED_IDS);

  get isAnyRunning(): boolean {
    return [...this.#open.values()].some((operation) => operation.isRunning);
  }

  start(id: string, spec: Omit<OperationSpec, 'onReleased'>, work: Work): Operation {
    if (this.#released.get(id)) throw abandoned();
    if (this.#open.has(id))
      throw new SqlError('INVALID_HANDLE.OPERATION_ALREADY_EXISTS', 'An operation with this id has been started.');
    this.#makeRoom();
    const onReleased = () => {
      this.#open.delete(id);
      this.#released.set(id, true);
    };
    const operation = new Operation({ ...spec, onReleased }, work);
    this.#open.set(id, operation);
    return operation;
  }

  find(id: string): Operation | undefined {
    return this.#open.get(id);
  }

  /** A client that is told OPERATION_NOT_FOUND sends its plan again. */
  require(id: string): Operation {
    const operation = this.#open.get(id);
    if (operation) return operation;
    if (this.#released.get(id)) throw abandoned();
    throw new SqlError('INVALID_HANDLE.OPERATION_NOT_FOUND', 'There is no operation with this id.');
  }

  /** Gives the ids of those that were still running. */
  interrupt(isMeant: (id: string, operation: Operation) => boolean): string[] {
    const meant = [...this.#open].filter(([id, operation]) => operation.isRunning && isMeant(id, operation));
    for (const [, operation] of meant) operation.interrupt();
    return meant.map(([id]) => id);
  }

  releaseAll(): void {
    for (const operation of this.#open.values()) operation.release();
  }

  #makeRoom(): void {
    if (this.#open.size < MAX_OPEN_OPERATIONS) return;
    const delivered = [...this.#open.values()].find((operation) => operation.isDelivered);
    if (!delivered)
      throw new SqlError(
        'LIMIT_EXCEEDED.OPERATIONS',
        `The session has ${MAX_OPEN_OPERATIONS} operations that are running or unread. Read or close some first.`,
      );
    delivered.release();
  }
}
