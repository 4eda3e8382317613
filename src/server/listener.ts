// The sockets that the server listens on. They are its own, so that it learns when a client hangs up.
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { SqlError } from '../core/errors.js';

export type Listener = Readonly<{ port: number; close(): Promise<void> }>;

export const isLoopback = (host: string) => /^(localhost|127\.0\.0\.1|::1)$/i.test(host);

/** The errors of a machine without IPv6. */
const NO_SUCH_ADDRESS = ['EADDRNOTAVAIL', 'EAFNOSUPPORT'];

/**
 * On this machine it takes the port at both addresses of `localhost`. Otherwise another user could take the second, and
 * be sent the token.
 */
export async function listen(host: string, port: number, onConnection: (socket: Socket) => void): Promise<Listener> {
  const servers: Server[] = [];
  const sockets = new Set<Socket>();
  const close = async () => {
    for (const socket of sockets) socket.destroy();
    await Promise.all(servers.map((server) => new Promise((resolve) => server.close(resolve))));
  };
  const listenAt = async (address: string, wanted: number) => {
    const server = createServer({ noDelay: true }, (socket) => {
      sockets.add(socket);
      socket.once('close', () => sockets.delete(socket));
      onConnection(socket);
    });
    await once(server.listen(wanted, address), 'listening');
    // A connection that cannot be accepted, as when descriptors run out, must not end the process.
    server.on('error', () => {});
    servers.push(server);
    return (server.address() as AddressInfo).port;
  };
  try {
    const bound = await listenAt(isLoopback(host) ? '127.0.0.1' : host, port);
    if (isLoopback(host))
      await listenAt('::1', bound).catch((error) => {
        if (!NO_SUCH_ADDRESS.includes(error.code)) throw error;
      });
    return { port: bound, close };
  } catch (error) {
    await close();
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === 'EADDRINUSE' ? 'the port is in use. Choose another, or 0 for any free one.' : message;
    throw new SqlError('INVALID_ARGUMENT', `Cannot serve on ${host}:${port}: ${reason}`);
  }
}
