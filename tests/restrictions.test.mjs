import { once } from 'node:events';
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Session } from '../dist/index.js';
import { arraysOf, entriesOf, openSession, temporaryFolder } from './support/sessions.mjs';

const conditionOf = (work) =>
  Promise.resolve()
    .then(work)
    .then(
      () => 'no error',
      (error) => error.condition,
    );

async function expectRefused(session, condition, statements) {
  for (const sql of statements) expect(await conditionOf(() => session.query(sql)), sql).toBe(condition);
}

/** The name of `other` starts with that of `open`. */
function twoFolders() {
  const root = temporaryFolder();
  const [open, other] = [join(root, 'data'), join(root, 'data-other')];
  for (const folder of [open, other]) {
    mkdirSync(folder);
    writeFileSync(join(folder, 'a.csv'), 'n\n1\n');
  }
  return { root, open, other, path: join(root, 'store') };
}

test('a read-only session reads, caches and keeps temporary views, and changes nothing stored', async () => {
  const { open, path } = twoFolders();
  const setup = ['CREATE TABLE t AS SELECT 1 AS n', 'CREATE VIEW v AS SELECT * FROM t', 'CACHE TABLE t'];
  await (await openSession({ path }, ...setup)).close();
  const first = await openSession({ path, readOnly: true });
  const session = first.newSession();
  await expectRefused(session, 'READ_ONLY_SESSION', [
    'INSERT INTO t VALUES (2)',
    'TRUNCATE TABLE t',
    'DROP TABLE t',
    'DROP VIEW v',
    'ALTER TABLE t RENAME TO u',
    'ALTER TABLE t ADD COLUMN m INT',
    'ALTER VIEW v AS SELECT 2',
    'CREATE TABLE u (n INT)',
    'CREATE VIEW w AS SELECT 1',
    'CREATE DATABASE d',
    `COPY (SELECT 1) TO '${open}/b.csv'`,
    `INSERT OVERWRITE DIRECTORY '${open}' USING csv SELECT 1`,
    `SET spark.local.dir = ${open}`,
    "EXECUTE IMMEDIATE 'DROP TABLE t'",
  ]);
  const frame = session.range(1);
  for (const write of [
    () => frame.write.parquet(`${open}/p`),
    () => frame.write.saveAsTable('u'),
    () => session.setCheckpointDir(open),
  ])
    expect(await conditionOf(write)).toBe('READ_ONLY_SESSION');
  for (const sql of ['CREATE TEMP VIEW w AS SELECT 1', 'DROP VIEW w', 'CLEAR CACHE', 'CACHE TABLE v', 'SHOW TABLES'])
    await session.query(sql);
  expect(await arraysOf(session, 'SELECT * FROM v')).toEqual([[1]]);
  await Promise.all([session.close(), first.close()]);
  expect(readdirSync(open)).toEqual(['a.csv']);
  expect((await entriesOf(await openSession({ path }))).map(({ name }) => name)).toEqual(['t']);
});

test('allowedPaths covers every way to a path', async () => {
  const { root, open, other, path } = twoFolders();
  const stored = [
    `CREATE TABLE t USING csv LOCATION '${other}'`,
    `CREATE VIEW v AS SELECT * FROM '${other}/a.csv'`,
    "CACHE TABLE v OPTIONS ('refresh' = 'manual')",
  ];
  await (await openSession({ path }, ...stored)).close();
  mkdirSync(join(open, 'parts'));
  symlinkSync(other, join(open, 'parts', 'k=1'));
  symlinkSync(join(other, 'new'), join(open, 'dangling'));
  const session = await openSession(
    { path, allowedPaths: [open] },
    `CREATE TABLE own USING csv LOCATION '${open}/a.csv'`,
  );
  await expectRefused(session, 'PATH_NOT_ALLOWED', [
    'SELECT * FROM t',
    'SELECT * FROM v',
    "INSERT INTO t VALUES ('2')",
    `SELECT * FROM '${other}/a.csv'`,
    `SELECT * FROM '${other}/absent.csv'`,
    `SELECT * FROM 'file://${other}/a.csv'`,
    `SELECT * FROM csv.\`${open}/../data-other\``,
    `SELECT * FROM '${root}/*/a.csv'`,
    `SELECT * FROM '${open}/parts/k=1/a.csv'`,
    `SELECT * FROM '${open}/**/*.csv'`,
    `CREATE TEMP VIEW w USING csv OPTIONS (path '${other}')`,
    `CREATE TABLE u (n INT) USING csv LOCATION '${other}/new'`,
    `ALTER TABLE own SET LOCATION '${other}'`,
    `COPY (SELECT 1) TO '${other}/b.csv'`,
    `COPY (SELECT 1) TO '${open}/dangling/'`,
    `INSERT OVERWRITE DIRECTORY '${open}/parts' USING csv SELECT 1`,
    `SET spark.local.dir = ${open},${other}`,
  ]);
  for (const use of [
    () => session.read.csv(other).collect(),
    () => session.range(1).write.json(`${other}/j`),
    () => session.setCheckpointDir(other),
  ])
    expect(await conditionOf(use)).toBe('PATH_NOT_ALLOWED');
  expect(readdirSync(other)).toEqual(['a.csv']);
  await session.query(`COPY (SELECT 7 AS n) TO '${open}/b.csv'`);
  expect(await arraysOf(session, `SELECT n FROM '${open}/*.csv' ORDER BY n`)).toEqual([[1], [7]]);
});

test("allowedPaths keeps writes away from the store's own files", async () => {
  const { root, path } = twoFolders();
  await expectRefused(await openSession({ path, allowedPaths: [root] }), 'PATH_NOT_ALLOWED', [
    `INSERT OVERWRITE DIRECTORY '${root}' USING parquet SELECT 1`,
    `COPY (SELECT 1) TO '${path}/a.csv'`,
  ]);
});

test('allowedPaths covers S3 and clusters, before any connection is made', async () => {
  let connections = 0;
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  const settings = {
    'spark.hadoop.fs.s3a.endpoint': `http://${address}`,
    'spark.hadoop.fs.s3a.access.key': 'dummy',
    'spark.hadoop.fs.s3a.secret.key': 'dummy',
  };
  await expectRefused(await openSession({ allowedPaths: ['s3://lake/open'], settings }), 'PATH_NOT_ALLOWED', [
    "SELECT * FROM 's3://lake/opened/a.csv'",
    "SELECT * FROM 's3a://lake/open/../a.csv'",
    "COPY (SELECT 1) TO 's3://lake/a.csv'",
    `CREATE TEMP VIEW w USING csv OPTIONS (path 's3://lake/open', fs.s3a.endpoint 'http://${address}/other')`,
    `CREATE TEMP VIEW w USING spark OPTIONS (url 'sc://${address}', query 'SELECT 1')`,
  ]);
  for (const option of [{ readOnly: true }, { allowedPaths: [] }, { queryTimeoutMs: 1 }])
    await expect(Session.open({ remote: `sc://${address}`, ...option })).rejects.toThrow(
      'Only the cluster can restrict',
    );
  expect(connections).toBe(0);
});

test('queryTimeoutMs ends long statements, and SQL cannot raise the limits', async () => {
  const session = await openSession(
    { queryTimeoutMs: 300 },
    'SET spark.sql.cteRecursionLevelLimit = -1',
    'SET spark.sql.cteRecursionRowLimit = -1',
  );
  await expectRefused(session, 'QUERY_TIMEOUT', [
    'SELECT max(hash(a.id, b.id)) FROM range(1000000) a, range(1000000) b',
    'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r',
  ]);
  await expectRefused(session, 'CANNOT_MODIFY_CONFIG', ['SET spark.driver.maxResultSize = 0']);
  expect(session.memoryUsage().executionBytes).toBe(0);
});

test("a reader's time does not count towards queryTimeoutMs", async () => {
  const session = await openSession({ queryTimeoutMs: 2000 });
  const stream = session.stream('SELECT 1');
  await stream.next();
  await sleep(2100);
  expect((await stream.next()).done).toBe(true);
});

test.each([{ readonly: true }, { readOnly: 'false' }, { allowedPaths: '/data' }, { queryTimeoutMs: 0 }])(
  'the options %j are refused',
  async (options) => expect(await conditionOf(() => Session.open(options))).toBe('INVALID_ARGUMENT'),
);
