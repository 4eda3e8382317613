// The Storage page's server. It only reads, and only for a browser on this machine that knows the token.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Html, html } from './html.js';
import script from './live.browser.js' with { type: 'text' };
import styles from './page.css' with { type: 'text' };
import { contentOf } from './sections.js';
import type { StorageSnapshot } from './snapshot.js';

export type StoragePage = Readonly<{ url: string; close(): Promise<void> }>;

const HOST = '127.0.0.1';

const sha256 = (text: string) => createHash('sha256').update(text).digest();

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    `script-src 'sha256-${sha256(script).toString('base64')}'`,
    "style-src 'unsafe-inline'",
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'cache-control': 'no-store',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

const FLAME = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" aria-hidden="true"><path fill="#e8590c" d="M13 1c1 5 7 7.5 7 14a8 8 0 0 1-16 0c0-3 1.5-5 3-6.5.3 1.5 1 2.5 2 3C9 7 10 3.5 13 1z"/><path fill="#ffc078" d="M12.5 13c.5 2.3 3 3.2 3 5.5a3.5 3.5 0 0 1-7 0c0-2.3 2.3-3.5 4-5.5z"/></svg>`;

const pageOf = (content: Html) => html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Storage · Hearth</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(FLAME)}">
<style>${new Html(styles)}</style>
<header>${new Html(FLAME)}<h1>Hearth <span>Storage</span></h1><p class="status" role="status">Live</p><button type="button" class="pause">Pause</button></header>
<main>${content}</main>
<script type="module">${new Html(script)}</script>
</html>`;

/** With port 0 the system picks one. */
export async function serveStoragePage(snapshot: () => Promise<StorageSnapshot>, port: number): Promise<StoragePage> {
  const token = randomBytes(16).toString('hex');

  async function answer({ method, url, headers }: IncomingMessage): Promise<[status: number, body: string | Html]> {
    // Any port passes, so that the page works through a tunnel. Another name could be a site that rebinds its DNS.
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(headers.host ?? '')) return [403, 'This host name is not served.'];
    const { pathname, searchParams } = new URL(url!, `http://${HOST}`);
    if (!timingSafeEqual(sha256(searchParams.get('token') ?? ''), sha256(token)))
      return [403, 'Open the whole address that Hearth printed, with its token.'];
    if (method !== 'GET' && method !== 'HEAD') return [405, 'The Storage page is read-only.'];
    if (pathname !== '/' && pathname !== '/content') return [404, 'There is no such page.'];
    const content = contentOf(await snapshot());
    return [200, pathname === '/' ? pageOf(content) : content];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error: Error) => [500, error.message] as const);
    const type = body instanceof Html ? 'html' : 'plain';
    const text = body instanceof Html ? body.text : body;
    response.writeHead(status, { ...HEADERS, 'content-type': `text/${type}; charset=utf-8` }).end(text);
  });
  await once(server.listen(port, HOST), 'listening');
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}/?token=${token}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
