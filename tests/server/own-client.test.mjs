// Hearth's own client and command against a Hearth server.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { tableFromArrays } from 'apache-arrow';
import { expect, onTestFinished, test } from 'vitest';
import { failure } from '../api/frames.mjs';
import { CLI } from '../cli/terminal.mjs';
import { arraysOf, entriesOf, openSession, temporaryFolder } from '../support/sessions.mjs';
import { BareClient, startServer } from './clients.mjs';

const hearth = (args, cwd) => promisify(execFile)(process.execPath, [CLI, ...args], { cwd });

async function serveByCommand(...args) {
  const child = spawn(process.execPath, [CLI, 'serve', '--port', '0', ...args], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  onTestFinished(() => child.kill('SIGKILL'));
  const [url] = await once(createInterface(child.stdout), 'line');
  return { child, url };
}

test("it reads the host's cache, and can ask about it", async () => {
  const { url } = await startServer({}, {}, 'CREATE TABLE t AS SELECT * FROM range(1000)', 'CACHE TABLE t');
  const client = await openSession({ remote: url });
  const { metrics } = await client.query('SELECT sum(id) FROM t');
  expect(metrics).toMatchObject({ sourceRows: 0, cacheRows: 1000 });
  expect(await entriesOf(client)).toMatchObject([{ name: 't' }]);
  expect((await client.query('EXPLAIN CACHE SELECT sum(id) FROM t')).format('hive')).toMatch(/\bt\b/);
  expect(await client.table('t').explainString('analyze')).toContain('InMemoryTableScan');
});

test('clients share tables and the cache, but not views or settings', async () => {
  const { url } = await startServer({}, {}, 'CREATE TABLE t AS SELECT * FROM range(1000)');
  const first = await openSession({ remote: url }, 'CREATE TEMPORARY VIEW v AS SELECT 1', 'SET a.b = 1');
  const second = await openSession({ remote: url });
  await first.table('t').filter('id < 10').cache().collect();
  expect((await second.query('SELECT id FROM t WHERE id < 5')).metrics.sourceRows).toBe(0);
  expect(await second.catalog.tableExists('v')).toBe(false);
  expect(await second.conf.get('a.b', 'none')).toBe('none');
});

test('it inserts, copies and reads a file by its name', async () => {
  const { url } = await startServer({}, {}, "CREATE TABLE t (id INT, note STRING DEFAULT 'none')");
  const client = await openSession({ remote: url });
  expect(await client.insert('t', [{ id: 1 }, { id: 2, note: null }])).toMatchObject({ insertedRows: 2 });
  await client.insert('t', tableFromArrays({ id: Int32Array.of(3) }));
  await expect(client.insert('t', [{ nope: 1 }])).rejects.toThrow('nope');
  const path = join(temporaryFolder(), 't.csv');
  await client.query(`COPY t TO '${path}'`);
  expect(await arraysOf(client, `SELECT * FROM '${path}' ORDER BY id`)).toEqual([
    [1, 'none'],
    [2, null],
    [3, 'none'],
  ]);
  await expect(client.query('SELECT\n  nope FROM t')).rejects.toMatchObject({ position: { line: 2, column: 3 } });
});

test('files follow Spark for other clients, unless the host has chosen', async () => {
  const path = join(temporaryFolder(), 'a.csv');
  writeFileSync(path, 'a\n007\n');
  const sql = `SELECT a FROM csv.\`${path}\` WITH (header true, inferSchema true)`;
  const { url } = await startServer();
  expect(await new BareClient(url).query(sql)).toEqual([7]);
  expect(await arraysOf(await openSession({ remote: url }), sql)).toEqual([['007']]);
  const strict = await startServer({}, { settings: { 'hearth.files.likeSpark': 'false' } });
  expect(await new BareClient(strict.url).query(sql)).toEqual(['007']);
});

test('`hearth STORE` attaches to the process that serves it', async () => {
  const path = temporaryFolder();
  const { close } = await startServer({}, { path }, 'CREATE TABLE t AS SELECT 5 AS a');
  const announcement = join(path, 'server.json');
  expect(statSync(announcement).mode & 0o777).toBe(0o600);
  const cwd = temporaryFolder();
  const { stdout } = await hearth([path, '-S', '-e', "SELECT * FROM t; COPY t TO 'out.csv'", '-e', '.tables'], cwd);
  expect(stdout).toMatch(/^5\n.*\bt\b/s);
  expect(readFileSync(join(cwd, 'out.csv'), 'utf8')).toBe('a\n5\n');
  await close();
  expect(existsSync(announcement)).toBe(false);
  await expect(hearth([path, '-e', 'SELECT 1'])).rejects.toMatchObject({ stderr: expect.stringContaining('serve') });
});

test('`hearth serve` runs its script, prints the address first, and closes the store on a signal', async () => {
  const path = temporaryFolder();
  const script = join(temporaryFolder(), 'init.sql');
  writeFileSync(script, 'CREATE TABLE t AS SELECT 1 AS a; SELECT * FROM t;');
  const { child, url } = await serveByCommand(path, '--init', script);
  expect(await new BareClient(url).query('SELECT a FROM t')).toEqual([1]);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([143, null]);
  expect(existsSync(join(path, 'server.json'))).toBe(false);
});

test('the address that a killed server left behind is not used', async () => {
  const path = temporaryFolder();
  const { child, url } = await serveByCommand(path, '--read-only');
  const client = await openSession({ remote: url });
  await expect(client.query('CREATE TABLE t (a INT)')).rejects.toMatchObject(failure('READ_ONLY'));
  await client.close();
  child.kill('SIGKILL');
  await once(child, 'exit');
  await openSession({ path });
  expect(existsSync(join(path, 'server.json'))).toBe(false);
});
