// What the scripts in sql-tests/ cannot show: restarts, several sessions, and where Hearth differs from Spark.
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { arraysOf, openSession, temporaryFolder } from './support/sessions.mjs';

async function run(session, ...statements) {
  for (const sql of statements) await session.query(sql);
}

test('databases, definitions and the database of a cache entry survive a restart', async () => {
  const path = temporaryFolder();
  const first = await openSession({ path });
  await run(
    first,
    "CREATE TABLE t AS SELECT 'outside' AS a",
    "CREATE DATABASE shop COMMENT 'retail'",
    'USE shop',
    "CREATE TABLE t (a VARCHAR(6) DEFAULT 'inside', p INT) PARTITIONED BY (p) TBLPROPERTIES (k = 'v')",
    'INSERT INTO t (p) VALUES (1)',
    'ALTER TABLE t ADD PARTITION (p = 2)',
    'CREATE FUNCTION loud(s STRING) RETURN upper(s)',
    'CREATE VIEW default.v AS SELECT loud(a) AS a FROM t',
    'CACHE TABLE kept AS SELECT a FROM t',
  );
  const definition = await arraysOf(first, 'SHOW CREATE TABLE t');
  await first.close();
  const second = await openSession({ path });
  expect(await arraysOf(second, 'SHOW CREATE TABLE shop.t')).toEqual(definition);
  expect(await arraysOf(second, 'SHOW PARTITIONS shop.t')).toEqual([['p=1'], ['p=2']]);
  expect(await arraysOf(second, 'DESCRIBE DATABASE shop')).toContainEqual(['Comment', 'retail']);
  expect(await arraysOf(second, 'SELECT * FROM t, v, kept')).toEqual([['outside', 'INSIDE', 'inside']]);
  await run(second, 'DROP DATABASE shop CASCADE');
  expect(await arraysOf(second, 'SHOW CACHE')).toEqual([]);
});

test('sessions share global temporary views, but not the current database or variables', async () => {
  const session = await openSession();
  await run(session, 'CREATE DATABASE d', 'USE d', 'DECLARE n = 1', 'CREATE GLOBAL TEMP VIEW g AS SELECT 7 AS n');
  await run(session, 'CACHE TABLE global_temp.g', 'ALTER VIEW global_temp.g AS SELECT 8 AS n');
  const other = session.newSession();
  expect(await arraysOf(other, 'SELECT current_database(), n FROM global_temp.g')).toEqual([['default', 8]]);
  await expect(other.query('SELECT n')).rejects.toThrow('UNRESOLVED_COLUMN');
  await other.close();
});

test('a cached table follows SET LOCATION, and pads CHAR values that others wrote', async () => {
  const [old, moved] = [temporaryFolder(), temporaryFolder()];
  writeFileSync(join(old, 'a.csv'), 'x\n');
  writeFileSync(join(moved, 'a.csv'), 'y\n');
  const session = await openSession();
  await run(
    session,
    `CREATE TABLE t (c CHAR(3)) USING csv LOCATION '${old}'`,
    'CACHE TABLE t',
    `ALTER TABLE t SET LOCATION '${moved}'`,
  );
  expect(await arraysOf(session, "SELECT c FROM t WHERE c = 'y'")).toEqual([['y  ']]);
});

test('SHOW and DESCRIBE hide credentials', async () => {
  const session = await openSession();
  await run(
    session,
    "CREATE TABLE t (a INT) USING csv OPTIONS ('fs.s3a.secret.key' 'hush') TBLPROPERTIES (password = 'hush')",
  );
  for (const sql of [
    'SHOW CREATE TABLE t',
    'SHOW TBLPROPERTIES t',
    'DESCRIBE EXTENDED t',
    "SHOW TABLE EXTENDED LIKE 't'",
  ])
    expect((await session.query(sql)).format('csv'), sql).not.toContain('hush');
});

test('DESCRIBE FUNCTION gives the usage and examples', async () => {
  const text = (await (await openSession()).query('DESCRIBE FUNCTION EXTENDED upper')).format('hive');
  expect(text).toMatch(/^Function: upper\nUsage: upper\(STRING\) - .*> SELECT upper\(/s);
});

test.each([
  ['MERGE WITH SCHEMA EVOLUTION INTO t USING s ON true WHEN MATCHED THEN DELETE', 'SCHEMA EVOLUTION'],
  ["ADD JAR 'a.jar'", 'ADD JAR'],
  ['BEGIN SELECT 1; END', 'SQL scripting'],
  ['CREATE STREAMING TABLE s AS SELECT 1', 'Streaming'],
  ["CREATE FUNCTION f AS 'a.B'", 'Java class'],
  ['CREATE FUNCTION f(x INT) RETURN sum(x)', 'aggregate'],
  ['CREATE FUNCTION f() RETURN (SELECT 1)', 'subquery'],
  ['CREATE TABLE t (a INT PRIMARY KEY)', 'constraint'],
  ['ALTER TABLE t DROP COLUMN s.a', 'field of a struct'],
  ['SELECT input_file_name() FROM range(1), range(2)', 'after a join'],
  ['SET spark.sql.ansi.enabled = false', 'spark.sql.ansi.enabled'],
  ['SET spark.sql.legacy.anything = true', 'spark.sql.legacy.anything'],
])('%s is refused by name', async (sql, name) => {
  const error = await (await openSession()).query(sql).catch((thrown) => thrown);
  expect(error.condition).toBe('UNSUPPORTED_FEATURE');
  expect(error.reason).toContain(name);
});

test('settings at their default, and those for clusters, are accepted', async () => {
  const session = await openSession({ settings: { 'spark.sql.shuffle.partitions': 8 } });
  expect(await arraysOf(session, 'SET spark.sql.storeAssignmentPolicy = ansi')).toHaveLength(1);
  expect(await arraysOf(session, 'SET spark.sql.caseSensitive')).toEqual([['spark.sql.caseSensitive', 'false']]);
});

test('a function cannot come to call itself', async () => {
  const session = await openSession();
  await run(session, 'CREATE FUNCTION f(x INT) RETURN x', 'CREATE FUNCTION g(x INT) RETURN f(x)');
  await expect(session.query('CREATE OR REPLACE FUNCTION f(x INT) RETURN g(x)')).rejects.toThrow('calls itself');
});

test('input_file_name tells files apart, also beside a cache and as files arrive', async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'a.csv'), '1\n2\n');
  writeFileSync(join(folder, 'b c.csv'), '3\n');
  const session = await openSession();
  await run(
    session,
    `CREATE TEMP VIEW t (n INT) USING csv OPTIONS (path '${folder}')`,
    'CACHE TABLE t',
    'CACHE TABLE tagged AS SELECT *, input_file_name() AS file FROM t x',
  );
  writeFileSync(join(folder, 'd.csv'), '3\n');
  const url = (name) => pathToFileURL(join(realpathSync(folder), name)).href;
  expect(await arraysOf(session, 'SELECT * FROM tagged WHERE n = 3 ORDER BY file')).toEqual([
    [3, url('b c.csv')],
    [3, url('d.csv')],
  ]);
  expect(
    await arraysOf(
      session,
      "SELECT input_file_name(), sum(n) FROM t WHERE input_file_name() LIKE '%/a.csv' GROUP BY 1",
    ),
  ).toEqual([[url('a.csv'), 3]]);
  expect(await arraysOf(session, "SELECT * FROM t WHERE input_file_name() LIKE '%/d.csv'")).toEqual([[3]]);
});

test('a DataFrame keeps its table when the current database changes', async () => {
  const session = await openSession();
  await run(session, 'CREATE TABLE t AS SELECT 1 AS n', 'CREATE DATABASE d', 'CREATE TABLE d.t AS SELECT 2 AS n');
  const frames = [session.table('t'), session.sql('SELECT * FROM t')];
  await run(session, 'USE d');
  for (const frame of frames) expect(await frame.collect()).toEqual([{ n: 1 }]);
});

test('cached tables of one name are listed with their databases', async () => {
  const session = await openSession(
    {},
    'CREATE DATABASE eu',
    'CREATE TABLE eu.sales AS SELECT 1 AS id',
    'CREATE TABLE sales AS SELECT 2 AS id',
    'CACHE TABLE eu.sales',
  );
  const namesIn = async (sql) => (await session.query(sql)).rows().map(({ name }) => name);
  expect(await namesIn('SHOW CACHE')).toEqual(['sales']);
  await session.query('CACHE TABLE sales');
  expect(await namesIn('SHOW CACHE')).toEqual(['eu.sales', 'default.sales']);
  expect(await namesIn('EXPLAIN CACHE SELECT id FROM eu.sales')).toEqual(['eu.sales']);
});
