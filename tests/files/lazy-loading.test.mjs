// Code that loads on first use must still load after the process has run out of file descriptors once.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { tableFromArrays, tableToIPC } from 'apache-arrow';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { startFakeServer } from '../remote/fake-server.mjs';
import { test } from './workspace.mjs';

/** Runs each use with no descriptor free, then with one, and so on until it works, and prints what it gave. */
const program = (remote) => `
  import { closeSync, openSync } from 'node:fs';
  const { Session } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
  const session = await Session.open({ threads: 1 });
  const first = async (sql, on = session) => (await on.query(sql)).arrays()[0][0];
  const uses = {
    csv: () => first("SELECT * FROM 't.csv'"),
    json: () => first("SELECT * FROM 't.json'"),
    parquet: () => first("SELECT * FROM 't.parquet'"),
    arrow: () => first("SELECT * FROM 't.arrow'"),
    sqlite: () => first("SELECT * FROM 't.db'"),
    writer: () => session.query("COPY (SELECT 1) TO 'o.parquet' (compression 'zstd')").then(() => first("SELECT * FROM 'o.parquet'")),
    page: async () => Number((await session.serveUi()).url.startsWith('http')),
    remote: async () => {
      const cluster = await Session.open({ remote: '${remote}' });
      return first('SELECT 1', cluster).finally(() => cluster.close());
    },
  };
  const outcomes = {};
  for (const [name, use] of Object.entries(uses)) {
    const held = [];
    try { for (;;) held.push(openSync('/dev/null')); } catch {}
    for (let freed = 0; freed < 40 && outcomes[name] !== 1; freed++) {
      outcomes[name] = await use().catch(({ message }) => message);
      if (freed === 0) outcomes[name + ' at first'] = outcomes[name];
      closeSync(held.pop());
    }
    held.forEach((descriptor) => closeSync(descriptor));
  }
  await session.close();
  console.log(JSON.stringify(outcomes));`;

test('running out of descriptors disables nothing', async ({ w }) => {
  w.write('t.csv', 'n\n1\n');
  w.write('t.json', '{"n":1}');
  w.write('t.arrow', tableToIPC(tableFromArrays({ n: Int32Array.of(1) })));
  new Database(w.path('t.db')).exec('CREATE TABLE t AS SELECT 1 AS n').close();
  await w.query("COPY (SELECT 1 n) TO '~/t.parquet'");
  w.write('program.mjs', program((await startFakeServer()).url));
  const { stdout } = await promisify(execFile)('sh', ['-c', 'ulimit -n 200; exec "$0" program.mjs', process.execPath], {
    cwd: w.path('.'),
  });
  const outcomes = JSON.parse(stdout);
  expect(outcomes).toMatchObject({ csv: 1, json: 1, parquet: 1, arrow: 1, sqlite: 1, writer: 1, page: 1, remote: 1 });
  expect(outcomes['csv at first']).toMatch(/LIMIT_EXCEEDED.OPEN_FILES/);
});

test('formats load where ES modules cannot be required', async ({ w }) => {
  w.write('t.csv', 'n\n7\n');
  const command = ['--no-experimental-require-module', 'dist/cli.js', '-S', '-e', `SELECT * FROM '${w.path('t.csv')}'`];
  expect((await promisify(execFile)(process.execPath, command)).stdout).toContain('7');
});
