// The options of `session.serve()`, and what it gives.

import { SqlError } from '../core/errors.js';
import { DEFAULT_PORT } from '../remote/connection-string.js';
import type { OptionRules } from './option-checks.js';
import { ANY_VALUE, checkOptions } from './option-checks.js';

export type Limits = Readonly<{
  maxSessions: number;
  /** The largest request, and the largest part of an upload. */
  maxRequestBytes: number;
  /** A session that gets no request for this long is ended. */
  sessionIdleSeconds: number;
  /** How long a session and its running work wait for a client whose connection has dropped. */
  reconnectSeconds: number;
}>;

/** Both are in PEM. */
type Tls = Readonly<{ cert: string | Buffer; key: string | Buffer }>;

/** With port 0, any free one is used. A `host` other than this machine's loopback needs `tls`. */
export type ServeOptions = Partial<Limits> & Readonly<{ port?: number; host?: string; tls?: Tls }>;
export type CheckedServeOptions = Readonly<{ port: number; host: string; tls?: Tls; limits: Limits }>;

/** The `url` holds the token. */
export type ConnectServer = Readonly<{ url: string; close(): Promise<void> }>;

const DEFAULT_LIMITS: Limits = {
  maxSessions: 100,
  maxRequestBytes: 128 << 20,
  sessionIdleSeconds: 3600,
  reconnectSeconds: 60,
};

const SERVE_OPTIONS: OptionRules<ServeOptions> = {
  port: ANY_VALUE,
  host: ANY_VALUE,
  tls: ANY_VALUE,
  maxSessions: ANY_VALUE,
  maxRequestBytes: ANY_VALUE,
  sessionIdleSeconds: ANY_VALUE,
  reconnectSeconds: ANY_VALUE,
};

const invalid = (reason: string) => new SqlError('INVALID_ARGUMENT', `The option ${reason}.`);

/** Node would take a string as the path of a socket file. */
export function checkPort(port: number): void {
  const given = typeof port === 'string' ? `'${port}'` : port;
  if (!Number.isInteger(port) || port < 0 || port > 65535)
    throw invalid(`port is ${given}, not a number from 0 to 65535`);
}

export function checkedServeOptions(options: ServeOptions): CheckedServeOptions {
  checkOptions('serve', options, SERVE_OPTIONS);
  const { port = DEFAULT_PORT, host = 'localhost', tls } = options;
  checkPort(port);
  if (typeof host !== 'string' || host === '') throw invalid('host is the name or the address to listen at');
  checkOptions('tls', tls, { cert: ANY_VALUE, key: ANY_VALUE });
  if (tls && !(tls.cert && tls.key)) throw invalid('tls needs both a cert and a key');
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    const value = options[name] ?? limits[name];
    if (typeof value !== 'number' || !(value > 0)) throw invalid(`${name} is ${value}, not a number above 0`);
    limits[name] = value;
  }
  return { port, host, tls, limits };
}
