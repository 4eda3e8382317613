// Who may see the Storage page, and which secrets nobody sees. tests/services/ has the page in a browser.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSession, temporaryFolder } from './support/sessions.mjs';

async function statusOf(url, options) {
  const [response] = await once(request(url, options).end(), 'response');
  return response.resume().statusCode;
}

test('the page needs its token and a local host name, and only reads', async () => {
  const session = await openSession();
  const [{ url }, other] = [await session.serveUi(), await session.serveUi()];
  const { origin, hostname } = new URL(url);
  expect(hostname).toBe('127.0.0.1');
  expect(await statusOf(url)).toBe(200);
  expect(await statusOf(`${origin}/`)).toBe(403);
  expect(await statusOf(`${origin}/content`)).toBe(403);
  expect(await statusOf(`${origin}/${new URL(other.url).search}`)).toBe(403);
  expect(await statusOf(url, { headers: { host: 'example.test' } })).toBe(403);
  expect(await statusOf(url, { method: 'POST' })).toBe(405);
});

test('the page ends with close() or with its session', async () => {
  const session = await openSession();
  const [first, second] = [await session.serveUi(), await session.serveUi()];
  await expect(session.serveUi({ port: Number(new URL(first.url).port) })).rejects.toThrow('EADDRINUSE');
  await first.close();
  await expect(fetch(first.url)).rejects.toThrow();
  expect(await statusOf(second.url)).toBe(200);
  await session.close();
  await expect(fetch(second.url)).rejects.toThrow();
  await expect(session.serveUi()).rejects.toThrow('SESSION_CLOSED');
});

test.each(['abc', '4040', 1.5, -1, 65536, null])('the port %s is refused', async (port) => {
  const session = await openSession();
  await expect(session.serveUi({ port })).rejects.toThrow('not a number from 0 to 65535');
});

test('secret options stay off the page, EXPLAIN and errors', async () => {
  const path = join(temporaryFolder(), 'a.csv');
  writeFileSync(path, 'a\n1\n');
  const sql = `SELECT * FROM csv.\`${path}\` WITH ('fs.s3a.secret.key' = 'hunter2', 'fs.s3a.access.key' "hunter 3")`;
  const session = await openSession({}, sql);
  const shown = [
    await (await fetch((await session.serveUi()).url)).text(),
    (await session.query(`EXPLAIN EXTENDED ${sql}`)).format('hive'),
    (await session.query(`${sql} )`).catch((error) => error)).message,
  ];
  expect(shown[0]).toContain('secret.key');
  expect(shown.join()).not.toMatch(/hunter| 3["&]/);
});

test.each([
  ['my.api_key', 'hunter2', '*********(redacted)'],
  ['my.url', 'postgres://ann:hunter2@db/x', 'postgres://***@db/x'],
  ['my.url', 'https://db/x?user=ann&password=hunter2', 'https://db/x?user=ann&password=***'],
  ['my.url', 'https://db:8080/x', 'https://db:8080/x'],
])('SET %s = %s shows %s', async (key, value, shown) => {
  const session = await openSession();
  expect((await session.query(`SET ${key} = ${value}`)).arrays()).toEqual([[key, shown]]);
});

test('conditions and lists that only mention such words are shown as they are', async () => {
  const sql = "SELECT IF(token = 'the', 1, 0), token IN ('password', 'x') FROM VALUES ('a') AS t(token)";
  const session = await openSession({}, sql);
  expect(await (await fetch((await session.serveUi()).url)).text()).toContain(sql.replaceAll("'", '&#39;'));
});
