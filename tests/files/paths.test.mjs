import { tableToIPC } from 'apache-arrow';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import { test } from './workspace.mjs';

test('folders, patterns and partitions', async ({ w }) => {
  w.write('t/y=2024/a.csv', 'v\n1\n');
  w.write('t/y=2025/b.csv', 'v\n2\n');
  w.write('t/y=2025/c[1].csv', 'v\n3\n');
  for (const skipped of ['_SUCCESS', '.a.csv', '_temporary/0/a.csv', 'README.md']) w.write(`t/${skipped}`, 'v\n9\n');
  const values = async (path) => (await w.rows(`SELECT v FROM '~/${path}'`)).flat();
  expect(await values('t')).toEqual([1, 2, 3]);
  expect(await values('**/{a,b}.csv')).toEqual([1, 2]);
  expect(await values('t/y=202[5-9]')).toEqual([2, 3]);
  expect(await values('t/y=2025/c[1].csv')).toEqual([3]);
  await expect(values('t/*.csv')).rejects.toThrow(/PATH_NOT_FOUND/);
  const pruned = await w.query("SELECT * FROM '~/t' WHERE y = 2024");
  expect([pruned.arrays(), pruned.metrics.sourceRows]).toEqual([[[1, 2024]], 1]);
});

test('other formats are refused with a hint', async ({ w }) => {
  w.write('t.xls', 'PK');
  w.write('t.dat', 'a\n1\n');
  await expect(w.rows("SELECT * FROM '~/t.xls'")).rejects.toThrow(/Save the sheet as CSV/);
  await expect(w.rows('SELECT * FROM orc.`~/t`')).rejects.toThrow(/ORC files .* Convert the data to Parquet/);
  await expect(w.rows("SELECT * FROM '~/t.dat'")).rejects.toThrow(/option `format`/);
  expect(await w.rows("SELECT * FROM '~/t.dat' WITH (format 'csv')")).toEqual([[1]]);
});

test.for(['file', 'stream'])('an Arrow %s', async (kind, { w }) => {
  const original = await w.query(`
    SELECT id, id = 1 b, tinyint(id) t, float(id) f, -12345678901234567890.5 * id d, nullif(string(id), '1') s, X'01' x, DATE '1960-01-02' day,
      TIMESTAMP '2025-01-02 03:04:05.123456' instant, INTERVAL '1 02:03:04' DAY TO SECOND span, NULL v,
      IF(id = 0, NULL, array(named_struct('m', map('k', id)))) nested FROM range(3)`);
  w.write('t.arrow', tableToIPC(original.toArrow(), kind));
  expect((await w.query("SELECT * FROM '~/t.arrow'")).rows()).toEqual(original.rows());
});

test('a SQLite table, with the commits in its log', async ({ w }) => {
  const database = new Database(w.path('shop.db'));
  database.pragma('journal_mode = WAL');
  database.exec(`CREATE TABLE other (x); CREATE TABLE "a""b" (id INTEGER, price REAL, sold DATE, paid BOOLEAN);
    INSERT INTO "a""b" VALUES (1, 0.5, '2025-01-02', 1)`);
  await expect(w.rows("SELECT * FROM '~/shop.db'")).rejects.toThrow(/option `table`.*other/);
  await w.query(`CACHE TABLE c AS SELECT * FROM '~/shop.db' WITH (table 'a"b')`);
  expect(await w.columns('SELECT * FROM c')).toBe('id bigint, price double, sold date, paid boolean');
  expect((await w.query('SELECT * FROM c')).metrics.sourceRows).toBe(0);
  database.exec(`INSERT INTO "a""b" VALUES ('two', NULL, NULL, 0)`);
  expect(await w.rows('SELECT * FROM c')).toEqual([
    ['1', 0.5, '2025-01-02', true],
    ['two', null, null, false],
  ]);
  database.close();
});
