// Changing the columns of a managed table. Half of its rows are in a file, and half in the catalog.
import { expect, test } from 'vitest';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const TABLE = [
  'CREATE TABLE t (n INT, s VARCHAR(3)) PARTITIONED BY (p INT)',
  "INSERT OVERWRITE t VALUES (1, 'a', 5)",
  "INSERT INTO t VALUES (2, 'b', 5)",
  'CACHE TABLE t',
];
const altered = (...changes) =>
  changes.map((change) => (/^[A-Z]+ INTO/.test(change) ? change : `ALTER TABLE t ${change}`));
const textOf = async (session) => (await session.query('TABLE t')).format('csv').trim().split('\n').join(' ');

test.each([
  [['RENAME COLUMN n TO m'], 'm,s,p 1,a,5 2,b,5'],
  [['RENAME COLUMN n TO x', 'RENAME COLUMN s TO n', 'RENAME COLUMN x TO s'], 's,n,p 1,a,5 2,b,5'],
  [['RENAME COLUMN p TO `a=b`', "INSERT INTO t PARTITION (`a=b` = 5) VALUES (3, 'c')"], 'n,s,a=b 1,a,5 2,b,5 3,c,5'],
  [['DROP COLUMN n'], 's,p a,5 b,5'],
  [
    ['DROP COLUMNS IF EXISTS (x, s)', 'ADD COLUMN s STRING', "INSERT INTO t VALUES (3, 'c', 5)"],
    'n,s,p 1,,5 2,,5 3,c,5',
  ],
  [['ADD COLUMN IF NOT EXISTS N STRING, k INT'], 'n,s,k,p 1,a,,5 2,b,,5'],
  [
    ['ADD COLUMN k INT NOT NULL DEFAULT 4', 'ALTER COLUMN k SET DEFAULT 6', 'ALTER COLUMN k TYPE DECIMAL(12, 1)'],
    'n,s,k,p 1,a,4.0,5 2,b,4.0,5',
  ],
  [
    ['ADD COLUMN k ARRAY<INT> DEFAULT array(8)', 'ALTER COLUMN k TYPE ARRAY<DOUBLE>'],
    'n,s,k,p 1,a,[8.0],5 2,b,[8.0],5',
  ],
  [
    ['ALTER COLUMN n TYPE BIGINT, s TYPE STRING', "INSERT INTO t VALUES (5000000000, 'long', 5)"],
    'n,s,p 1,a,5 2,b,5 5000000000,long,5',
  ],
  [['CHANGE COLUMN n m DOUBLE'], 'm,s,p 1.0,a,5 2.0,b,5'],
])('%s', async (changes, expected) => {
  const path = temporaryFolder();
  const session = await openSession({ path }, ...TABLE);
  const files = filesUnder(path, '.parquet');
  for (const sql of altered(...changes)) await session.query(sql);
  expect(await textOf(session)).toBe(expected);
  expect(filesUnder(path, '.parquet')).toEqual(files);
  expect(await entriesOf(session)).toMatchObject([{ name: 't', hits: 1 }]);
  await session.query('UNCACHE TABLE t');
  await session.close();
  const reopened = await openSession({ path });
  expect(await textOf(reopened)).toBe(expected);
  await reopened.query('OPTIMIZE t');
  expect(await textOf(reopened)).toBe(expected);
});

test.each([
  ['ALTER COLUMN n TYPE SMALLINT', 'NOT_SUPPORTED_CHANGE_COLUMN'],
  ['ALTER COLUMN n TYPE FLOAT', 'NOT_SUPPORTED_CHANGE_COLUMN'],
  ['ALTER COLUMN n TYPE STRING', 'NOT_SUPPORTED_CHANGE_COLUMN'],
  ['ALTER COLUMN s TYPE VARCHAR(2)', 'NOT_SUPPORTED_CHANGE_COLUMN'],
  ['ALTER COLUMN p TYPE BIGINT', 'NOT_SUPPORTED_CHANGE_COLUMN'],
  ['RENAME COLUMN n TO S', 'COLUMN_ALREADY_EXISTS'],
  ['ADD COLUMN n INT', 'COLUMN_ALREADY_EXISTS'],
  ['ADD COLUMN k INT NOT NULL', 'NOT_NULL_ASSERT_VIOLATION'],
  ['DROP COLUMN x', 'UNRESOLVED_COLUMN.WITH_SUGGESTION'],
  ['DROP COLUMN p', 'UNSUPPORTED_FEATURE'],
  ['DROP COLUMNS n, s', 'UNSUPPORTED_FEATURE'],
])('%s fails with %s', async (change, condition) => {
  const session = await openSession({}, ...TABLE);
  await expect(session.query(`ALTER TABLE t ${change}`)).rejects.toMatchObject({ condition });
  expect(await textOf(session)).toBe('n,s,p 1,a,5 2,b,5');
});

test('NOT NULL is set if the rows allow it, and can be dropped', async () => {
  const session = await openSession({}, ...TABLE, 'INSERT INTO t VALUES (3, NULL, 5)');
  await expect(session.query('ALTER TABLE t ALTER COLUMN s SET NOT NULL')).rejects.toThrow('holds a NULL');
  await session.query('ALTER TABLE t ALTER COLUMN n SET NOT NULL');
  expect((await arraysOf(session, 'SHOW CREATE TABLE t'))[0][0]).toContain('n INT NOT NULL');
  await expect(session.insert('t', [{}])).rejects.toThrow('NOT NULL');
  await session.query('ALTER TABLE t ALTER COLUMN n DROP NOT NULL');
  expect(await session.insert('t', [{}])).toMatchObject({ insertedRows: 1 });
});

test('a renamed column keeps the blocks of its caches, and an entry that names a dropped one goes', async () => {
  const session = await openSession({}, ...TABLE, 'CACHE TABLE texts AS SELECT max(s) FROM t');
  await session.query('ALTER TABLE t RENAME COLUMN n TO m');
  const result = await session.query('SELECT sum(m), (TABLE texts) FROM t');
  expect([result.arrays(), result.metrics.sourceRows]).toEqual([[[3, 'b']], 0]);
  await session.query('ALTER TABLE t DROP COLUMN s');
  expect(await entriesOf(session)).toMatchObject([{ name: 't' }]);
});

test('filters on widened and added columns skip no row that they should find', async () => {
  const session = await openSession(
    {},
    "CREATE TABLE t AS SELECT int(id) AS n, float(id + 0.1) AS f, DATE '2020-01-02' AS d FROM range(5)",
    'ALTER TABLE t ALTER COLUMN n TYPE DECIMAL(14, 2), f TYPE DOUBLE, d TYPE TIMESTAMP_NTZ',
    "ALTER TABLE t ADD COLUMN s STRING DEFAULT 'x'",
  );
  const condition = "n = 4 AND f = double(float(4.1)) AND d = TIMESTAMP_NTZ '2020-01-02 00:00:00' AND s = 'x'";
  expect(await arraysOf(session, `SELECT n FROM t WHERE ${condition}`)).toEqual([['4.00']]);
  for (const none of ['n > 4', "s = 'y'"])
    expect((await session.query(`SELECT * FROM t WHERE ${none}`)).metrics.sourceRows, none).toBe(0);
});
