// `hearth serve`.
import { readFileSync } from 'node:fs';
import type { ServeOptions } from '../api/serve-options.js';
import type { Session } from '../api/session.js';
import type { RestrictionOptions } from '../engine/restrictions.js';
import { tell } from './style.js';

export type ServeFlags = Readonly<{
  port?: number;
  host?: string;
  tlsCert?: string;
  tlsKey?: string;
  readOnly?: boolean;
  allow?: string[];
  timeout?: number;
  maxSessions?: number;
}>;

export const restrictionsOf = ({ readOnly, allow, timeout }: ServeFlags): RestrictionOptions => ({
  readOnly,
  allowedPaths: allow,
  queryTimeoutMs: timeout && timeout * 1000,
});

function tlsOf({ tlsCert, tlsKey }: ServeFlags): ServeOptions['tls'] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) throw new Error('--tls-cert and --tls-key go together.');
  return { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
}

/** The address is the only line on standard output, so that a program can wait for it. Only a signal ends this. */
export async function serveForever(session: Session, flags: ServeFlags): Promise<never> {
  const { port, host, maxSessions } = flags;
  const { url } = await session.serve({ port, host, maxSessions, tls: tlsOf(flags) });
  process.stdout.write(`${url}\n`);
  if (process.stderr.isTTY)
    tell('Pass this address to SparkSession.builder.remote(). Ctrl-C stops the server.', 'faint');
  return new Promise(() => {});
}
