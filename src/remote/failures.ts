// What a failed call means, and how it reads as a SqlError.

import { setTimeout as sleep } from 'node:timers/promises';
import type { ServiceError } from '@grpc/grpc-js';
import type { Condition } from '../core/conditions.js';
import { cancelled, type Span, SqlError } from '../core/errors.js';
import { type Channel, isCallError } from './channel.js';
import { grpc } from './grpc-library.js';
import { decodeStatus, type ServerError } from './protocol.js';

const RECONNECT_MS = 8000;
const PAUSE_MS = 200;

/** What Spark attaches to its errors: `errorClass`, `sqlState` and `errorId`. */
export function factsOf({ metadata }: ServiceError): Record<string, string | undefined> | undefined {
  const [trailer] = metadata.get('grpc-status-details-bin');
  return trailer ? decodeStatus(trailer as Buffer).details[0]?.info?.facts : undefined;
}

export const conditionOf = (error: ServiceError) =>
  factsOf(error)?.errorClass ?? /^\[([A-Z_][\w.]*)\]/.exec(error.details)?.[1];

/** Whether the call broke off on the way, so that the server's work may be going on. */
const isDrop = (error: unknown): boolean =>
  isCallError(error) &&
  (conditionOf(error) === 'INVALID_CURSOR.DISCONNECTED' ||
    (!factsOf(error) &&
      (error.code === grpc().status.UNAVAILABLE ||
        error.code === grpc().status.CANCELLED ||
        (error.code === grpc().status.INTERNAL && error.details.includes('RST_STREAM')))));

/** Paces the attempts to get through after a drop. */
export class Backoff {
  #giveUpAt: number | undefined;

  /** Throws `error` unless another attempt is worthwhile. */
  async waitAfter(error: unknown, signal?: AbortSignal): Promise<void> {
    this.#giveUpAt ??= performance.now() + RECONNECT_MS;
    if (!isDrop(error) || performance.now() > this.#giveUpAt) throw error;
    await sleep(PAUSE_MS, undefined, { signal });
  }

  renew(): void {
    this.#giveUpAt = undefined;
  }
}

export const connectionFailed = (reason: string) => new SqlError('CONNECTION_FAILED', reason);

/** Spark counts code points, but cuts the fragment as if they were UTF-16 units. A syntax error has only a position. */
function spanIn(sql: string, { message, facts }: ServerError): Span | undefined {
  const offsetOf = (from: number, count: number) => from + [...sql.slice(from)].slice(0, count).join('').length;
  const place = facts?.places.find(
    ({ objectType, fragment, start }) => objectType === '' && fragment !== '' && sql.startsWith(fragment, start),
  );
  if (place) return { start: offsetOf(0, place.start), end: offsetOf(0, place.start + place.fragment.length) };
  const [, line, column] = /\(line (\d+), pos (\d+)\)/.exec(message) ?? [];
  if (!line) return undefined;
  const lineStart = sql.split('\n', Number(line) - 1).reduce((sum, { length }) => sum + length + 1, 0);
  const start = offsetOf(lineStart, Number(column));
  return { start, end: start + 1 };
}

/** `chain` is the error and its causes, if the server gave them. */
export function sqlErrorOf(
  error: ServiceError,
  chain: readonly ServerError[],
  channel: Channel,
  sql?: string,
): SqlError {
  const { address } = channel;
  const details = channel.redact(error.details).replace(/\.? ?Resolution note: *$/, '');
  if (error.code === grpc().status.UNAUTHENTICATED || error.code === grpc().status.PERMISSION_DENIED)
    return new SqlError('CONNECTION_REJECTED', `Spark at ${address} refused access. Check the token. (${details})`);
  if (isDrop(error)) return connectionFailed(`Cannot reach Spark at ${address}: ${details}`);
  if (error.code === grpc().status.UNIMPLEMENTED && !factsOf(error))
    return connectionFailed(`What answers at ${address} is not a Spark Connect server of version 4 or later.`);

  const named = chain.find(({ facts }) => facts?.condition) ?? chain[0];
  const condition = named?.facts?.condition || conditionOf(error) || 'REMOTE_ERROR';
  if (condition === 'OPERATION_CANCELED') return cancelled();
  if (condition.startsWith('INVALID_HANDLE.SESSION'))
    return connectionFailed(
      `Spark at ${address} has restarted or ended this session, with its temporary views and settings. Open a new one.`,
    );
  // After the sentence come its SQLSTATE, an excerpt and the plan, for which we have our own places.
  const [reason] = channel
    .redact(named?.message || error.details)
    .replace(/^\s*\[[\w.]+\] /, '')
    .split(/ SQLSTATE: \w{5}|\n+== SQL|\n\tat /);
  const span = named && sql !== undefined ? spanIn(sql, named) : undefined;
  const converted = new SqlError(condition as Condition, reason.trim(), span);
  return Object.assign(converted, {
    sqlState: named?.facts?.sqlState || factsOf(error)?.sqlState || converted.sqlState,
  });
}
