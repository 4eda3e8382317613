// A TCP proxy on 127.0.0.1 that drops connections on demand.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';
import { cluster, urlOf } from './cluster.mjs';

/** `cutsRequest` and `cutsResponse` see each chunk, and say whether to drop the connection in its place. */
export async function startProxy() {
  const sockets = new Set();
  const proxy = { cutCount: 0, cutsRequest: () => false, cutsResponse: () => false, stop };
  const server = createServer((client) => {
    const upstream = connect(cluster.port, '127.0.0.1');
    for (const [from, to, rule] of [
      [client, upstream, 'cutsRequest'],
      [upstream, client, 'cutsResponse'],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('error', () => {}).on('close', () => to.destroy());
      from.on('data', (chunk) => {
        if (!proxy[rule](chunk)) return to.write(chunk);
        proxy.cutCount++;
        from.destroy();
      });
    }
  }).listen(0, '127.0.0.1');
  function stop() {
    server.close();
    for (const socket of sockets) socket.destroy();
  }
  await once(server, 'listening');
  onTestFinished(stop);
  return Object.assign(proxy, { url: urlOf(server.address().port) });
}
