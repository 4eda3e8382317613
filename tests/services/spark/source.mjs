import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { failure } from '../../api/frames.mjs';
import { arraysOf, entriesOf, openSession } from '../../support/sessions.mjs';
import { ENDLESS, freshName, openRemote, SMALL, urlOf } from './cluster.mjs';
import { startProxy } from './proxy.mjs';

const viewSql = (name, query, url = urlOf()) =>
  `CREATE TEMPORARY VIEW ${name} USING spark OPTIONS (url '${url}', query '${query}')`;

test('a view is fetched on each read, and its cache is a snapshot until REFRESH TABLE', async () => {
  const [table, proxy] = [freshName(), await startProxy()];
  const remote = await openRemote(`CREATE TABLE ${table} USING parquet AS SELECT 1 AS n`);
  const source = (name) => viewSql(name, `SELECT * FROM ${table};`, proxy.url);
  const local = await openSession(
    {},
    source('v'),
    source('twin'),
    'CACHE TABLE v',
    'CACHE TABLE total AS SELECT sum(n) FROM twin',
  );
  const sums = () => arraysOf(local, 'SELECT (SELECT sum(n) FROM v), (SELECT sum(n) FROM twin), (TABLE total)');
  await remote.query(`INSERT INTO ${table} VALUES (2)`);
  expect(await sums()).toEqual([[1, 3, 1]]);

  await remote.query(`ALTER TABLE ${table} ADD COLUMNS (note STRING)`);
  await expect(sums()).rejects.toThrow('REFRESH TABLE');
  for (const name of ['v', 'twin']) await local.query(`REFRESH TABLE ${name}`);
  expect(await sums()).toEqual([[3, 3, 3]]);

  proxy.stop();
  expect(await arraysOf(local, 'SELECT * FROM v ORDER BY n')).toEqual([
    [1, null],
    [2, null],
  ]);
});

test('a view only reads, and never shows its token', async () => {
  const [local, table] = [await openSession(), freshName()];
  await expect(local.query(viewSql('v', `CREATE TABLE ${table} (n INT)`))).rejects.toMatchObject({ name: 'SqlError' });
  expect(await (await openRemote()).catalog.tableExists(table)).toBe(false);
  await local.query(viewSql('v', 'SELECT 1 AS n', `${urlOf()}/;token=dummy-token`));
  await expect(local.query('INSERT INTO v VALUES (1)')).rejects.toMatchObject(failure('UNSUPPORTED_FEATURE'));
  await local.query('CACHE LAZY TABLE v');
  const shown = [await arraysOf(local, 'EXPLAIN EXTENDED SELECT * FROM v'), await entriesOf(local)];
  expect(JSON.stringify(shown)).not.toContain('dummy-token');
});

test('cancelling a local query stops its source', async () => {
  const local = await openSession({}, viewSql('v', ENDLESS));
  const controller = new AbortController();
  void sleep(3000).then(() => controller.abort());
  await expect(local.query('SELECT * FROM v', { signal: controller.signal })).rejects.toMatchObject(
    failure('QUERY_CANCELLED'),
  );
  expect(await arraysOf(await openRemote(), SMALL)).toEqual([[10]]);
});
