import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { duckdb, test } from './workspace.mjs';

test.for(['parquet', 'csv', 'json'])('save modes for %s', async (format, { w }) => {
  const save = (id, mode) => w.query(`COPY (SELECT ${id} id) TO '~/t/' (format '${format}', mode '${mode}')`);
  const ids = async () => (await w.rows("SELECT id FROM '~/t' ORDER BY id")).flat();
  await save(1, 'error');
  await expect(save(2, 'error')).rejects.toThrow(/PATH_ALREADY_EXISTS/);
  await save(3, 'ignore');
  await save(4, 'append');
  expect(await ids()).toEqual([1, 4]);
  w.write('t/plan.pdf', 'mine');
  await save(5, 'overwrite');
  expect(await ids()).toEqual([5]);
  expect(w.names('t')).toContain('plan.pdf');
});

test('an overwrite does not delete a file that may be something else', async ({ w }) => {
  w.write('t/diary.txt', 'mine');
  await expect(w.query("INSERT OVERWRITE DIRECTORY '~/t' USING csv SELECT 1")).rejects.toThrow(/diary\.txt/);
  expect(w.names('t')).toEqual(['diary.txt']);
});

test.for(['', "LOCATION '~/t'"])('overwrites by partition %s', async (location, { w }) => {
  await w.query(`CREATE TABLE t (v INT, k STRING) USING parquet PARTITIONED BY (k) ${location}`);
  await w.query("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL)");
  await w.query("INSERT OVERWRITE t PARTITION (k = 'a') VALUES (4)");
  await w.query('SET spark.sql.sources.partitionOverwriteMode = DYNAMIC');
  await w.query('INSERT OVERWRITE t SELECT v * 10, k FROM t WHERE k IS NULL');
  expect(await w.rows('SELECT * FROM t ORDER BY v')).toEqual([
    [2, 'b'],
    [4, 'a'],
    [30, null],
  ]);
  await w.query('RESET spark.sql.sources.partitionOverwriteMode');
  await w.query("INSERT OVERWRITE t SELECT * FROM t WHERE k = 'b'");
  expect(await w.rows('SELECT * FROM t')).toEqual([[2, 'b']]);
  await w.query('DROP TABLE t');
  if (location) expect(w.names('t')).toEqual(['_SUCCESS', 'k=b']);
});

test('thousands of partition values come back', async ({ w }) => {
  const odd = [null, '', 'a', 'A', '../up', 'x=%41 é\n', '__HIVE_DEFAULT_PARTITION__'];
  const rows = [...odd, ...Array.from({ length: 2000 }, (_, i) => `0${i}`)].map((k, id) => [id, k]);
  w.write('in.json', rows.map(([id, k]) => JSON.stringify({ id, k })).join('\n'));
  await w.query("COPY (SELECT * FROM '~/in.json') TO '~/t' (partitionBy 'k')");
  expect(await w.rows("SELECT * FROM '~/t' ORDER BY id")).toEqual(rows);
});

test('a write replaces its own source, or leaves it whole when it fails', async ({ w }) => {
  await w.query("COPY (SELECT id FROM range(3)) TO '~/t.csv.gz'");
  await expect(w.query("COPY (SELECT 1 / (id - 2) id FROM '~/t.csv.gz') TO '~/t.csv.gz'")).rejects.toThrow(
    /DIVIDE_BY_ZERO/,
  );
  await w.query("COPY (SELECT id + 1 id FROM '~/t.csv.gz') TO '~/t.csv.gz'");
  expect(await w.rows("SELECT * FROM '~/t.csv.gz'")).toEqual([[1], [2], [3]]);
  expect(w.names('.')).toEqual(['t.csv.gz']);
});

test('a writer that is killed at any step leaves one whole version', async ({ w }) => {
  const overwrite = (version) =>
    `COPY (SELECT '${version}' v, id k FROM range(2)) TO '${w.path('t')}' (partitionBy 'k', mode 'overwrite')`;
  const writer = (lastStep) => `
    import fs from 'node:fs';
    import { syncBuiltinESMExports } from 'node:module';
    let step = 0;
    for (const name of ['renameSync', 'rmSync']) {
      const original = fs[name];
      fs[name] = (...args) => (++step === ${lastStep} ? process.kill(process.pid, 'SIGKILL') : original(...args));
    }
    syncBuiltinESMExports();
    const { Session } = await import(${JSON.stringify(new URL('../../dist/index.js', import.meta.url))});
    await (await Session.open({ path: ${JSON.stringify(w.path('store'))} })).query(${JSON.stringify(overwrite('new'))});`;
  const outcomes = new Set();
  for (let step = 1, wasKilled = true; wasKilled; step++) {
    await w.query(overwrite('old'));
    wasKilled = spawnSync(process.execPath, ['--input-type=module', '-e', writer(step)]).signal === 'SIGKILL';
    outcomes.add(String(await w.rows("SELECT v, k FROM '~/t' ORDER BY k")));
    for (const partition of ['k=1', 'k=1/*.parquet'])
      expect(await w.rows(`SELECT v FROM '~/t/${partition}'`)).toEqual(await w.rows("SELECT v FROM '~/t' WHERE k = 1"));
  }
  expect([...outcomes]).toEqual(['old,0,old,1', 'new,0,new,1']);
  expect(w.names('t')).toEqual(['_SUCCESS', 'k=0', 'k=1']);
});

test.for([
  ['parquet', ''],
  ['csv', ", compression 'gzip'"],
  ['json', ''],
])('%s that several workers encode keeps its order, and fills its files', async ([format, options], { w }) => {
  await w.query(`COPY (FROM range(300000)) TO '~/t/' (format '${format}', maxRecordsPerFile 140000${options})`);
  const byFile = "SELECT min(id), count(*) FROM (SELECT id, input_file_name() f FROM '~/t') GROUP BY f ORDER BY f";
  expect(await w.rows(byFile)).toEqual([
    [0, 140_000],
    [140_000, 140_000],
    [280_000, 20_000],
  ]);
  expect((await w.rows("SELECT id FROM '~/t'")).findIndex(([id], i) => id !== i)).toBe(-1);
});

test('a value that a worker cannot encode fails the write by name, and leaves nothing', async ({ w }) => {
  const rows = "SELECT IF(id = 250000, 'a,b', 'a') AS text FROM range(300000)";
  await expect(w.query(`COPY (${rows}) TO '~/out/t.csv' (quote '')`)).rejects.toThrow(/TASK_WRITE_FAILED.*delimiter/);
  expect(w.names('out')).toEqual([]);
  expect(w.session.memoryUsage().executionBytes).toBe(0);
});

test('a wide file with a long footer is written and read', async ({ w }) => {
  const rows = `SELECT ${Array.from({ length: 300 }, (_, i) => `id + ${i} AS c${i}`)}, id % 2 AS k FROM range(40)`;
  await w.query(`COPY (${rows}) TO '~/t/' (partitionBy 'k')`);
  await duckdb(
    `COPY (FROM '${w.path('t/k=0/*.parquet')}', range(1000)) TO '${w.path('long.parquet')}' (ROW_GROUP_SIZE 2048)`,
  );
  expect(await w.rows("SELECT count(*), sum(c299) FROM '~/long.parquet'")).toEqual([[20_000, 6_360_000]]);
});
