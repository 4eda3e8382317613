// Starts and stops a Spark Connect server for a session.
import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import { createSecureContext } from 'node:tls';
import type { ServerCredentials } from '@grpc/grpc-js';
import type { CheckedServeOptions, ConnectServer } from '../api/serve-options.js';
import { announceServer } from '../catalog/server-file.js';
import { SqlError } from '../core/errors.js';
import { once } from '../core/once.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import { grpc } from '../remote/grpc-library.js';
import { isLoopback, listen } from './listener.js';
import { addService } from './service.js';
import { Sessions } from './sessions.js';
import { chooseToken, tokenCheck } from './token.js';

function credentialsOf({ host, tls }: CheckedServeOptions): ServerCredentials {
  const { ServerCredentials } = grpc();
  if (!tls && isLoopback(host)) return ServerCredentials.createInsecure();
  if (!tls)
    throw new SqlError(
      'INVALID_ARGUMENT',
      `Serving on ${host} needs TLS, since the token and the rows may leave this machine. Give a certificate and its key.`,
    );
  try {
    createSecureContext(tls);
  } catch (error) {
    throw new SqlError(
      'INVALID_ARGUMENT',
      `The certificate and key for TLS cannot be used: ${(error as Error).message}`,
    );
  }
  return ServerCredentials.createSsl(null, [{ cert_chain: Buffer.from(tls.cert), private_key: Buffer.from(tls.key) }]);
}

/** PySpark sends a token without TLS only to the name `localhost`. */
function nameInUrl(host: string): string {
  if (isLoopback(host)) return 'localhost';
  if (host === '0.0.0.0' || host === '::') return hostname();
  return isIPv6(host) ? `[${host}]` : host;
}

export async function serve(runner: StatementRunner, options: CheckedServeOptions): Promise<ConnectServer> {
  const { host, port, tls, limits } = options;
  const credentials = credentialsOf(options);
  const token = chooseToken();
  const sessions = new Sessions(runner, limits);
  const server = new (grpc().Server)({
    interceptors: [tokenCheck(token)],
    // Up to here a request that is too large gets an error with advice. Beyond, gRPC refuses it without reading it.
    'grpc.max_receive_message_length': 2 * limits.maxRequestBytes,
    'grpc.enable_channelz': 0,
  });
  addService(server, sessions);
  const injector = server.createConnectionInjector(credentials);
  const listener = await listen(host, port, (socket) => {
    const peer = `${socket.remoteAddress}:${socket.remotePort}`;
    socket.once('close', () => sessions.noteHangUp(peer));
    injector.injectConnection(socket);
  });

  const url = `sc://${nameInUrl(host)}:${listener.port}/;${tls ? 'use_ssl=true;' : ''}token=${encodeURIComponent(token)}`;
  let withdraw = () => {};
  const close = once(async () => {
    withdraw();
    await sessions.close();
    server.forceShutdown();
    await listener.close();
  });
  try {
    runner.assertOpen();
    const { store, isDurable } = runner.engine.catalog;
    const timeZone = runner.state.initialSettings.get('spark.sql.session.timeZone');
    if (isDurable) withdraw = announceServer(store.folder, { url, timeZone });
  } catch (error) {
    await close();
    throw error;
  }
  return { url, close };
}
