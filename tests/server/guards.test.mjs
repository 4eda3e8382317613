// Who may use the server, and how much.
import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import protobuf from 'protobufjs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failure } from '../api/frames.mjs';
import { arraysOf, entriesOf, openSession, temporaryFolder } from '../support/sessions.mjs';
import { allOf, BareClient, CALLS, ENDLESS, refusal, soon, startServer } from './clients.mjs';

describe('access', () => {
  test('each server has a random token, and listens on loopback alone', async () => {
    const listen = vi.spyOn((await import('node:net')).Server.prototype, 'listen');
    onTestFinished(() => listen.mockRestore());
    const servers = [await startServer(), await startServer()];
    const tokens = servers.map(({ url }) => /^sc:\/\/localhost:\d+\/;token=([\da-f]{48})$/.exec(url)[1]);
    expect(tokens[0]).not.toBe(tokens[1]);
    expect(new Set(listen.mock.calls.map(([, address]) => address))).toEqual(new Set(['127.0.0.1', '::1']));
  });

  test.each(['', 'wrong'])("every call is refused with the token '%s'", async (token) => {
    const { url, host } = await startServer();
    const client = new BareClient(url, { token });
    const rejected = { code: 16, ...refusal('CONNECTION_REJECTED') };
    for (const [method, { responseStream }] of Object.entries(CALLS))
      await expect(responseStream ? allOf(client.stream(method, {})) : client.call(method)).rejects.toMatchObject(
        rejected,
      );
    await expect(client.query('CREATE TABLE t (a INT)')).rejects.toMatchObject(rejected);
    expect(await arraysOf(host, 'SHOW TABLES')).toEqual([]);
  });

  test('the environment may give the token', async () => {
    vi.stubEnv('SPARK_CONNECT_AUTHENTICATE_TOKEN', 'a;b=c');
    const { url } = await startServer().finally(() => vi.unstubAllEnvs());
    expect(await new BareClient(url, { token: 'a;b=c' }).query('SELECT 1')).toEqual([1]);
    expect(await arraysOf(await openSession({ remote: url }), 'SELECT 2')).toEqual([[2]]);
  });

  test('another address needs TLS', async () => {
    await expect(startServer({ host: '127.0.0.2' })).rejects.toMatchObject(failure('INVALID_ARGUMENT', 'needs TLS'));
  });

  test('with a certificate, it speaks only TLS', async () => {
    const cwd = temporaryFolder();
    const command = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost';
    execFileSync('openssl', command.split(' '), { cwd, stdio: 'ignore' });
    const tls = { cert: readFileSync(join(cwd, 'cert')), key: readFileSync(join(cwd, 'key')) };
    const { url } = await startServer({ tls });
    expect(url).toContain('use_ssl=true');
    expect(await new BareClient(url, { authority: tls.cert }).query('SELECT 1')).toEqual([1]);
    await expect(new BareClient(url).query('SELECT 1')).rejects.toMatchObject({ code: 14 });
  });

  test.each([
    [{ port: 70000 }, 'port'],
    [{ maxSessions: 0 }, 'maxSessions'],
    [{ token: 'x' }, 'token'],
    [{ tls: { cert: 'a', key: 'b' } }, 'certificate'],
  ])('refuses the options %j', async (options, text) => {
    await expect(startServer(options)).rejects.toMatchObject(failure('INVALID', text));
  });

  test('a port in use is named, and is free again once the session closes', async () => {
    const { url, host } = await startServer();
    const port = Number(/:(\d+)/.exec(url)[1]);
    await expect(startServer({ port })).rejects.toMatchObject(failure('INVALID_ARGUMENT', 'in use'));
    await host.close();
    expect((await startServer({ port })).url).toContain(`:${port}/`);
  });

  test("clients inherit the session's restrictions", async () => {
    const allowed = temporaryFolder();
    const other = temporaryFolder();
    for (const folder of [allowed, other]) writeFileSync(join(folder, 'a.csv'), 'a\n1\n');
    const { url } = await startServer({}, { readOnly: true, allowedPaths: [allowed], queryTimeoutMs: 3000 });
    const client = await openSession({ remote: url });
    expect(await client.read.csv(allowed).count()).toBe(2);
    await expect(client.read.csv([allowed, other]).count()).rejects.toMatchObject(failure('PATH_NOT_ALLOWED'));
    await client.conf.set('hearth.files.workingFolder', other);
    await expect(client.query("SELECT * FROM 'a.csv'")).rejects.toMatchObject(failure('PATH_NOT_ALLOWED'));
    await expect(client.range(1).write.parquet(join(allowed, 'out'))).rejects.toMatchObject(failure('READ_ONLY'));
    await expect(client.query('CREATE TABLE t (a INT)')).rejects.toMatchObject(failure('READ_ONLY'));
    await expect(client.conf.set('spark.driver.maxResultSize', '9g')).rejects.toMatchObject(failure('CANNOT_MODIFY'));
    await expect(client.query(ENDLESS)).rejects.toMatchObject(failure('QUERY_TIMEOUT'));
  });

  test('a client cannot see the views or call the functions of the session that serves', async () => {
    const { url, host } = await startServer({}, {}, 'CREATE TEMPORARY VIEW own AS SELECT 1');
    host.udf.register('seven', () => 7, { parameters: [], returns: 'INT' });
    const client = new BareClient(url);
    await expect(client.query('SELECT * FROM own')).rejects.toMatchObject(refusal('TABLE_OR_VIEW_NOT_FOUND'));
    await expect(client.query('SELECT seven()')).rejects.toMatchObject(refusal('UNRESOLVED_ROUTINE'));
  });
});

describe('requests', () => {
  /** A message whose field `number` holds these bytes. */
  const within = (number, bytes) =>
    protobuf.Writer.create()
      .uint32((number << 3) | 2)
      .bytes(bytes)
      .finish();

  test('one that is too large is refused, with advice unless it is far too large to read', async () => {
    const client = new BareClient((await startServer({ maxRequestBytes: 10_000 })).url);
    const ofLength = (length) => client.query(`SELECT length('${'x'.repeat(length)}')`);
    await expect(ofLength(15_000)).rejects.toMatchObject(refusal('LIMIT_EXCEEDED'));
    await expect(ofLength(50_000)).rejects.toMatchObject({ code: 8 });
    expect(await ofLength(9000)).toEqual([9000]);
  });

  test('a plan that is too deep is refused', async () => {
    const client = new BareClient((await startServer()).url);
    const FIELDS = { plan: 3, root: 1, limit: 8, input: 1 };
    let relation = Buffer.alloc(0);
    for (let i = 0; i < 5000; i++) relation = within(FIELDS.limit, within(FIELDS.input, relation));
    const header = CALLS.ExecutePlan.requestSerialize({ sessionId: client.sessionId });
    const request = Buffer.concat([header, within(FIELDS.plan, within(FIELDS.root, relation))]);
    await expect(allOf(client.stream('ExecutePlan', request))).rejects.toMatchObject(refusal('LIMIT_EXCEEDED.NESTING'));
    expect(await client.query('SELECT 1')).toEqual([1]);
  });

  const range = { range: { end: 3, step: 1 } };
  const ints = tableToIPC(tableFromArrays({ a: Int32Array.of(1) }));

  test.each([
    ['bytes that are no message', Buffer.from('no message'), 'INVALID_REQUEST'],
    ['no plan', {}, 'INVALID_REQUEST'],
    ['a session id that is no UUID', { sessionId: 'me', plan: { root: range } }, 'INVALID_HANDLE.FORMAT'],
    ['a step without its input', { plan: { root: { filter: {} } } }, 'INVALID_REQUEST'],
    ['a filter without a condition', { plan: { root: { filter: { input: range } } } }, 'INVALID_REQUEST'],
    [
      'rows that are not Arrow',
      { plan: { root: { localRows: { data: Buffer.from('not Arrow') } } } },
      'INVALID_REQUEST',
    ],
    [
      'rows unlike their schema',
      { plan: { root: { localRows: { data: ints, schema: 'a STRING' } } } },
      'INVALID_REQUEST',
    ],
    ['rows that were never sent', { plan: { root: { uploadedRows: { hashes: ['a'] } } } }, 'not uploaded'],
    ['an unknown checkpoint', { plan: { root: { checkpoint: { text: 'a' } } } }, 'no such checkpoint'],
    ['an unknown relation', { plan: { root: {} } }, 'UNSUPPORTED_FEATURE'],
  ])('%s: the error is named, and the session goes on', async (_, request, text) => {
    const client = new BareClient((await startServer()).url);
    await expect(allOf(client.stream('ExecutePlan', request))).rejects.toMatchObject(refusal(text));
    expect(await client.query('SELECT 1')).toEqual([1]);
  });

  test('an upload must be rows, whole, and of the allowed size', async () => {
    const client = new BareClient((await startServer({ maxRequestBytes: 10_000 })).url);
    const name = `cache/${createHash('sha256').update(ints).digest('hex')}`;
    const upload = (name, byteCount) =>
      client.call('AddArtifacts', { start: { name, byteCount, chunk: { data: ints } } });
    await expect(upload('jars/a.jar', ints.length)).rejects.toMatchObject(refusal('CLIENT_CODE'));
    await expect(upload('cache/0', ints.length)).rejects.toMatchObject(refusal('checksum'));
    await expect(upload(name, ints.length + 1)).rejects.toMatchObject(refusal('before it was whole'));
    await expect(upload(name, 20_000)).rejects.toMatchObject(refusal('LIMIT_EXCEEDED'));
    expect(await upload(name, ints.length)).toMatchObject({ artifacts: [{ name, isIntact: true }] });
  });
});

describe('sessions', () => {
  test('their number is bounded', async () => {
    const { url } = await startServer({ maxSessions: 1 });
    const first = new BareClient(url);
    const second = new BareClient(url);
    await first.query('SELECT 1');
    await expect(second.query('SELECT 1')).rejects.toMatchObject(refusal('LIMIT_EXCEEDED.SESSIONS'));
    await first.call('ReleaseSession');
    expect(await second.query('SELECT 1')).toEqual([1]);
    await expect(first.query('SELECT 1')).rejects.toMatchObject(refusal('SESSION_CLOSED'));
  });

  test('one outlasts a dropped connection', async () => {
    const { url } = await startServer();
    const before = new BareClient(url);
    await before.query('CREATE TEMPORARY VIEW v AS SELECT 5');
    before.hangUp();
    expect(await new BareClient(url, { sessionId: before.sessionId }).query('SELECT * FROM v')).toEqual([5]);
  });

  test('a client is told that its session belongs to an earlier server', async () => {
    const client = new BareClient((await startServer()).url);
    await expect(client.query('SELECT 1', { serverSessionId: randomUUID() })).rejects.toMatchObject(
      refusal('SESSION_CHANGED'),
    );
  });

  test('what a vanished client held is freed', async () => {
    const { url, host } = await startServer({ reconnectSeconds: 0.1 });
    const client = new BareClient(url);
    await client.query('CACHE TABLE mine AS SELECT * FROM range(100000)');
    const { call } = client.start('SELECT * FROM range(5000000) ORDER BY hash(id)');
    await once(call, 'readable');
    expect(await entriesOf(host)).toHaveLength(1);
    call.cancel();
    client.hangUp();
    await soon(() => entriesOf(host)).toEqual([]);
    await soon(() => host.memoryUsage().executionBytes).toBe(0);
  });

  test('an idle one ends', async () => {
    const { url, host } = await startServer({ sessionIdleSeconds: 0.2 });
    const client = new BareClient(url);
    await client.query('CACHE TABLE mine AS SELECT 1');
    await soon(() => entriesOf(host)).toEqual([]);
    await expect(client.query('SELECT 1')).rejects.toMatchObject(refusal('SESSION_CLOSED'));
  });
});
