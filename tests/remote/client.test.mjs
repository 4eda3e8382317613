import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { inspect, promisify } from 'node:util';
import { ServerCredentials, status } from '@grpc/grpc-js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Session } from '../../dist/index.js';
import { parseConnectionString } from '../../src/remote/connection-string.ts';
import { failure, throwing } from '../api/frames.mjs';
import { freePort } from '../services/processes.mjs';
import { arraysOf, openSession, temporaryFolder } from '../support/sessions.mjs';
import { COMPLETE, rowsResponse, startFakeServer, streaming } from './fake-server.mjs';

const TOKEN = 'dummy-token';
const node = (args, env) => promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } });
const failing = (code, details) => (call) => call.emit('error', { code, details });

describe('the connection string', () => {
  test.each([
    ['sc://spark.example', { address: 'spark.example:15002', usesTls: false }],
    ['sc://[::1]:7/;user_id=a%3Bb;token=t', { address: '[::1]:7', userId: 'a;b', usesTls: false }],
    ['sc://spark.example:443/;token=t', { usesTls: true }],
    ['sc://127.0.0.1.example/;token=t', { usesTls: true }],
    ['sc://localhost/;use_ssl=TRUE;x-team=a', { usesTls: true, headers: new Map([['x-team', 'a']]) }],
  ])('%s', (text, expected) => expect(parseConnectionString(text)).toMatchObject(expected));

  test.each([
    [`spark://host/;token=${TOKEN}`, 'sc://host:port'],
    [`sc://host;token=${TOKEN}`, 'sc://host:port'],
    [`sc://host/;${TOKEN}`, 'name=value'],
    [`sc://host/;token=${TOKEN}%0A`, 'ASCII'],
    ['sc://host:70000', 'port'],
    ['sc://host/;use_ssl=yes', 'true or false'],
    ['sc://host/;session_id=1', 'UUID'],
    [`sc://spark.example/;token=${TOKEN};use_ssl=false`, 'never sent unencrypted'],
    [`sc://spark.example/;authorization=${TOKEN};use_ssl=false`, 'never sent unencrypted'],
  ])('%s is refused', (text, reason) => {
    expect(() => parseConnectionString(text)).toThrow(throwing('INVALID_CONNECT_URL', reason));
    expect(() => parseConnectionString(text)).not.toThrow(TOKEN);
  });
});

describe('connecting', () => {
  test('a closed port and a silent one fail, and name the address', async () => {
    const silent = createServer((socket) => onTestFinished(() => socket.destroy())).listen(0, '127.0.0.1');
    await once(silent, 'listening');
    onTestFinished(() => void silent.close());
    for (const address of [`127.0.0.1:${await freePort()}`, `127.0.0.1:${silent.address().port}`])
      await expect(Session.open({ remote: `sc://${address}` })).rejects.toMatchObject(
        failure('CONNECTION_FAILED', address),
      );
  });

  test('a token goes over TLS, and only to a server whose certificate is trusted', async () => {
    const folder = temporaryFolder();
    const [key, certificate] = [join(folder, 'key'), join(folder, 'certificate')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], { stdio: 'pipe' });
    const pair = { private_key: readFileSync(key), cert_chain: readFileSync(certificate) };
    const { port, calls } = await startFakeServer({}, ServerCredentials.createSsl(null, [pair]));
    const args = [
      'dist/cli.js',
      '-S',
      '--remote',
      `sc://localhost:${port}/;use_ssl=true;token=${TOKEN}`,
      '-e',
      'SELECT 1',
    ];

    const { stderr } = await node(args).catch((error) => error);
    expect([stderr, calls]).toEqual([expect.stringContaining('certificate'), []]);
    expect(stderr).not.toContain(TOKEN);
    expect((await node(args, { GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: certificate })).stdout).toBe('1\n');
    expect(new Set(calls.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
  });

  test('a token is not shown, even if the server repeats it', async () => {
    const { url } = await startFakeServer({ ExecutePlan: failing(status.UNAUTHENTICATED, `${TOKEN} has expired`) });
    const session = await openSession({ remote: `${url}/;token=${TOKEN}` });
    const error = await session.query('SELECT 1').catch((thrown) => thrown);
    expect(error).toMatchObject(failure('CONNECTION_REJECTED', 'has expired'));
    expect(inspect([error, session, session.range(1)], { depth: null })).not.toContain(TOKEN);
  });

  test('a local session does not load the client', async () => {
    const program = `
      const { Session } = await import('hearth-sql');
      await (await Session.open()).query('SELECT 1');
      const { cache } = (await import('node:module')).createRequire(process.cwd() + '/');
      console.log(Object.keys(cache).some((path) => /grpc|protobuf/.test(path)));`;
    expect((await node(['--input-type=module', '-e', program])).stdout).toBe('false\n');
  });
});

describe('a broken stream', () => {
  const sessionOn = async (handlers) => {
    const { url, calls } = await startFakeServer(handlers);
    const requests = (name) => calls.filter(({ method }) => method === name).map(({ request }) => request);
    return { session: await openSession({ remote: url }), requests };
  };

  test('resumes after its last response', async () => {
    const { session, requests } = await sessionOn({
      ExecutePlan: streaming(rowsResponse(0, [1, 2])),
      ReattachExecute: streaming(rowsResponse(2, [3]), COMPLETE),
    });
    expect(await arraysOf(session, 'SELECT 1')).toEqual([[1], [2], [3]]);
    expect(requests('ReattachExecute')).toMatchObject([{ lastResponseId: 'at 0' }]);
  });

  test('fails if rows are missing', async () => {
    const { session } = await sessionOn({
      ExecutePlan: streaming(rowsResponse(0, [1]), rowsResponse(2, [3]), COMPLETE),
    });
    await expect(session.query('SELECT 1')).rejects.toMatchObject(failure('CONNECTION_FAILED', 'missing'));
  });

  test('does not repeat a write on a server that has restarted', async () => {
    const { session, requests } = await sessionOn({
      ExecutePlan: failing(status.UNAVAILABLE, 'gone'),
      ReattachExecute: failing(status.INTERNAL, '[INVALID_HANDLE.SESSION_NOT_FOUND] No such session.'),
    });
    await expect(session.query('INSERT INTO t VALUES (1)')).rejects.toMatchObject(
      failure('CONNECTION_FAILED', 'may or may not'),
    );
    expect(requests('ExecutePlan')).toMatchObject([{ serverSessionId: 'first' }]);
  });
});

test('what only the local engine can do is refused by name', async () => {
  const { url, calls } = await startFakeServer();
  const session = await openSession({ remote: url });
  const attempts = {
    'JavaScript function': () => session.udf.register('f', () => 1, { returns: 'INT' }),
    'cache advisor': () => session.query('SHOW CACHE ADVICE'),
    'EXPLAIN CACHE': () => session.query('EXPLAIN CACHE SELECT 1'),
    "FROM 'path'": () => session.query("SELECT * FROM 'sales.csv'"),
    'hearth.cache.auto': () => session.query('SET hearth.cache.auto = true'),
    'Storage page': () => session.serveUi(),
    'store folder': () => Session.open({ remote: url, path: temporaryFolder() }),
  };
  for (const [name, attempt] of Object.entries(attempts))
    await expect(async () => attempt()).rejects.toMatchObject(failure('UNSUPPORTED_FEATURE.LOCAL_ONLY', name));
  expect(calls.map(({ method }) => method)).toEqual(['Config']);
});

test('the client waits longer between pings than the five minutes that Spark demands', async () => {
  const { url } = await startFakeServer();
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  await arraysOf(await openSession({ remote: url }), 'SELECT 1');
  const pingDelays = timers.mock.calls.filter(([callback]) => /ping/i.test(callback)).map(([, delayMs]) => delayMs);
  expect(pingDelays).not.toEqual([]);
  expect(Math.min(...pingDelays)).toBeGreaterThan(300_000);
});
