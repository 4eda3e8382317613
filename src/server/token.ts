// The token that every call must bear.
import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { ServerInterceptor } from '@grpc/grpc-js';
import { SqlError } from '../core/errors.js';
import { grpc } from '../remote/grpc-library.js';
import { statusOf } from './errors.js';

export function chooseToken(): string {
  const token = process.env.SPARK_CONNECT_AUTHENTICATE_TOKEN || randomBytes(24).toString('hex');
  if (/^[!-~]+$/.test(token)) return token;
  throw new SqlError('INVALID_ARGUMENT', 'SPARK_CONNECT_AUTHENTICATE_TOKEN must be printable ASCII, without spaces.');
}

const sha256 = (text: string) => hash('sha256', text, 'buffer');

/** It refuses a call by its headers, before any of its messages is read. */
export function tokenCheck(token: string): ServerInterceptor {
  const expected = sha256(`Bearer ${token}`);
  const refusal = new SqlError(
    'CONNECTION_REJECTED',
    'The token is missing or wrong. Use the whole address that the server printed.',
  );
  return (_method, call) =>
    new (grpc().ServerInterceptingCall)(call, {
      start: (begin) =>
        begin({
          onReceiveMetadata(headers, proceed) {
            if (timingSafeEqual(sha256(String(headers.get('authorization')[0])), expected)) proceed(headers);
            else call.sendStatus(statusOf(refusal));
          },
        }),
    });
}
