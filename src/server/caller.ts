// What the handler of a call knows of it.

import { randomUUID } from 'node:crypto';
import type { EventEmitter } from 'node:events';
import type { StatusObject } from '@grpc/grpc-js';
import { toSqlError } from '../core/errors.js';
import type { Message } from '../remote/protocol.js';
import type { ClientSession } from './client-session.js';
import { detailsOf, statusOf } from './errors.js';
import { decodeRequest, requestTooLarge } from './plans/messages.js';
import type { Addressed, Sessions } from './sessions.js';

/** One call: its connection, its session once a message has named that, and its end. */
export class Caller {
  readonly signal: AbortSignal;
  readonly #peer: string;
  #session: ClientSession | undefined;
  #sessionId = '';

  constructor(
    readonly sessions: Sessions,
    call: EventEmitter & { getPeer(): string },
  ) {
    const gone = new AbortController();
    call.once('cancelled', () => gone.abort());
    this.signal = gone.signal;
    this.#peer = call.getPeer();
  }

  /** The fields by which a response names its session. */
  get header(): Message {
    return { sessionId: this.#sessionId, serverSessionId: this.#session?.serverSessionId };
  }

  read<Request extends Addressed>(type: string, bytes: Buffer): Request {
    const { maxRequestBytes } = this.sessions.limits;
    if (bytes.length > maxRequestBytes) throw requestTooLarge(maxRequestBytes);
    const request = decodeRequest<Request>(type, bytes);
    this.#sessionId ||= request.sessionId;
    return request;
  }

  open(request: Addressed): ClientSession {
    this.#session = this.sessions.open(request, this.#peer);
    return this.#session;
  }

  find(request: Addressed): ClientSession | undefined {
    this.#session = this.sessions.find(request, this.#peer);
    return this.#session;
  }

  statusOf(thrown: unknown): StatusObject {
    const error = toSqlError(thrown);
    if (!this.#session) return statusOf(error);
    const errorId = randomUUID();
    this.#session.errors.set(errorId, detailsOf(error));
    return statusOf(error, errorId);
  }
}
