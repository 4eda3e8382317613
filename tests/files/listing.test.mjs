// A listing shows the files of one moment, and a check that fails never counts as "absent".
import { closeSync, openSync, readFileSync, renameSync, rmSync, symlinkSync, writeSync } from 'node:fs';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { patchFs, systemError } from './patched-fs.mjs';
import { test } from './workspace.mjs';

/** Calls `change` just before each reading of the folder, with the number of earlier ones. */
function beforeListing(folder, change) {
  let count = 0;
  patchFs('readdirSync', (original, path, ...rest) => {
    if (path === folder) change(count++);
    return original(path, ...rest);
  });
}

test.for([0, 1])('an overwrite in the middle of walk %i is seen whole or not at all', async (walkNumber, { w }) => {
  for (const k of [0, 1]) w.write(`t/k=${k}/old.csv`, 'v\nold\n');
  await w.query("CREATE TEMP VIEW t (v STRING) USING csv OPTIONS (path '~/t', header true)");
  await w.query('CACHE TABLE t');
  // Two walks follow a change, since the first finds a file that is too young.
  w.write('t/k=2/old.csv', 'v\nold\n');
  beforeListing(w.path('t/k=1'), (count) => {
    if (count !== walkNumber) return;
    for (const k of [0, 1, 2]) {
      w.write(`t/k=${k}/new.csv`, 'v\nnew\n');
      rmSync(w.path(`t/k=${k}/old.csv`));
    }
  });
  expect(await w.rows('SELECT count(DISTINCT v), count(*) FROM t')).toEqual([[1, 3]]);
});

test('a file that moves to a folder already passed is not missed', async ({ w }) => {
  w.write('t/a/1.csv', 'v\n1\n');
  w.write('t/z/2.csv', 'v\n2\n');
  await w.rows("SELECT * FROM '~/t'");
  beforeListing(w.path('t/z'), (count) => count === 0 && renameSync(w.path('t/z/2.csv'), w.path('t/a/2.csv')));
  expect(await w.rows("SELECT sum(v) FROM '~/t'")).toEqual([[3]]);
});

test('a partition that is read alone sees a mask that comes during the listing', async ({ w }) => {
  w.write('t/k=1/old.csv', 'v\nold\n');
  beforeListing(w.path('t/k=1'), (count) => {
    if (count > 0) return;
    w.write('t/_hearth-mask-1', '["k=1/new.csv"]');
    w.write('t/k=1/new.csv', 'v\nnew\n');
  });
  expect(await w.rows("SELECT v FROM '~/t/k=1'")).toEqual([['old']]);
});

test('a folder in which files never stop arriving can be read', async ({ w }) => {
  w.write('t/k=0/first.csv', 'v\n1\n');
  w.write('t/k=1/first.csv', 'v\n1\n');
  beforeListing(w.path('t/k=1'), (count) => w.write(`t/k=0/${count}.csv`, 'v\n0\n'));
  expect(await w.rows("SELECT sum(v) FROM '~/t'")).toEqual([[2]]);
});

test('a mounted folder with the number of the one above it is read, and a cycle of links is not', async ({ w }) => {
  w.write('t/a.csv', 'v\n1\n');
  w.write('t/mounted/b.csv', 'v\n2\n');
  symlinkSync(w.path('t'), w.path('t/mounted/loop'));
  patchFs('statSync', (original, path, options) => {
    const stats = original(path, options);
    if (path !== w.path('t/mounted')) return stats;
    return Object.assign(stats, { ino: original(w.path('t'), options).ino, dev: stats.dev + 1n });
  });
  expect(await w.rows("SELECT v FROM '~/t'")).toEqual([[1], [2]]);
});

test("Hadoop's folder markers are no data", async ({ w }) => {
  await w.query("COPY (SELECT 1 v, 2 y) TO '~/t' (partitionBy 'y')");
  for (const marker of ['t/y=2_$folder$', 't/y=2/old_$folder$']) w.write(marker, '');
  expect(await w.rows('SELECT * FROM parquet.`~/t`')).toEqual([[1, 2]]);
  await w.query("COPY (SELECT 3 v, 2 y) TO '~/t' (partitionBy 'y', mode 'overwrite')");
  expect(await w.rows("SELECT * FROM '~/t'")).toEqual([[3, 2]]);
});

test("a table's masks are not passed over because looking for them failed", async ({ w }) => {
  w.write('t/k=1/a.csv', 'v\n1\n');
  let code = 'EIO';
  beforeListing(w.path('t'), () => {
    throw systemError(code);
  });
  await expect(w.rows("SELECT * FROM '~/t/k=1'")).rejects.toThrow(/EIO/);
  code = 'EACCES';
  expect(await w.rows("SELECT * FROM '~/t/k=1'")).toEqual([[1]]);
});

test('an old file that cannot be checked stays hidden after an overwrite', async ({ w }) => {
  w.write('t/old.csv', 'v\n1\n');
  const isOld = (path) => path === w.path('t/old.csv');
  patchFs('existsSync', (original, path) => !isOld(path) && original(path));
  patchFs('lstatSync', (original, path, options) => {
    if (isOld(path)) throw systemError('EIO');
    return original(path, options);
  });
  await w.query("COPY (SELECT 2 v) TO '~/t/' (format 'csv', mode 'overwrite')").catch(() => {});
  expect(await w.rows("SELECT * FROM '~/t'")).toEqual([[2]]);
});

test('a SQLite commit that is in the log before readers see it is not missed afterwards', async ({ w }) => {
  const INDEX_HEADER_BYTES = 96;
  const database = new Database(w.path('t.db'));
  database.pragma('journal_mode = WAL');
  database.exec('CREATE TABLE t (v); INSERT INTO t VALUES (1)');
  const readHeader = () => readFileSync(w.path('t.db-shm')).subarray(0, INDEX_HEADER_BYTES);
  const writeHeader = (header) => {
    const descriptor = openSync(w.path('t.db-shm'), 'r+');
    writeSync(descriptor, header);
    closeSync(descriptor);
  };
  await w.query("CACHE TABLE c AS SELECT * FROM '~/t.db'");
  const before = readHeader();
  database.exec('INSERT INTO t VALUES (2)');
  const after = readHeader();
  // This is how the files are while the commit's sync runs.
  writeHeader(before);
  expect(await w.rows('SELECT * FROM c')).toEqual([[1]]);
  writeHeader(after);
  expect(await w.rows('SELECT * FROM c')).toEqual([[1], [2]]);
  expect((await w.query('SELECT * FROM c')).metrics.sourceRows).toBe(0);
  database.close();
});

test('the log of a linked SQLite file lies beside the real one', async ({ w }) => {
  const database = new Database(w.path('real.db'));
  database.pragma('journal_mode = WAL');
  database.exec('CREATE TABLE t (v); INSERT INTO t VALUES (1)');
  w.write('links/README.md', '');
  symlinkSync(w.path('real.db'), w.path('links/t.db'));
  await w.query("CACHE TABLE c AS SELECT * FROM '~/links'");
  database.exec('INSERT INTO t VALUES (2)');
  expect(await w.rows('SELECT * FROM c')).toEqual([[1], [2]]);
  database.close();
});
