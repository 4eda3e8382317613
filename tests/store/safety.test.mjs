// Statements that could lose a store's rows, or give other rows than were stored.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { openStore } from '../../src/catalog/store-folder.ts';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const ENTRY = new URL('../../dist/index.js', import.meta.url).href;
const MANUAL = "OPTIONS ('refresh' 'manual')";
const conditionOf = (promise) => promise.then(undefined, (error) => error.condition);

describe('a statement that rewrites a table reads its files, not its snapshot', () => {
  test.each([
    'ALTER TABLE t ADD COLUMNS (z INT DEFAULT 1)',
    'ALTER TABLE t PARTITION (p = 1) RENAME TO PARTITION (p = 2)',
    'INSERT OVERWRITE t SELECT * FROM t',
    'INSERT OVERWRITE t SELECT * FROM over_t',
    'INSERT OVERWRITE t SELECT id, 1 FROM range(9) WHERE id IN (SELECT n FROM t)',
    'CREATE OR REPLACE TABLE t AS SELECT * FROM t',
    'UPDATE t SET n = (SELECT max(n) FROM t) WHERE n = 2',
    'DELETE FROM t WHERE n NOT IN (SELECT n FROM over_t)',
    'MERGE INTO t USING over_t s ON t.n = s.n WHEN NOT MATCHED BY SOURCE THEN DELETE',
    'MERGE INTO t USING (VALUES (2, 1)) s(n, p) ON t.n = s.n WHEN NOT MATCHED THEN INSERT *',
    'OPTIMIZE t',
  ])('%s', async (sql) => {
    const session = await openSession(
      {},
      'CREATE TABLE t (n INT) PARTITIONED BY (p INT)',
      'CREATE VIEW over_t AS SELECT * FROM t',
      'INSERT INTO t VALUES (1, 1)',
      `CACHE TABLE t ${MANUAL}`,
      'INSERT INTO t VALUES (2, 1)',
      sql,
      'CLEAR CACHE',
    );
    expect(await arraysOf(session, 'SELECT n FROM t ORDER BY n')).toEqual([[1], [2]]);
  });

  test('an external table that is overwritten through its path', async () => {
    const folder = temporaryFolder();
    const session = await openSession(
      {},
      `CREATE TABLE t (n INT) USING parquet LOCATION '${folder}'`,
      'INSERT INTO t VALUES 1',
      `CACHE TABLE t ${MANUAL}`,
      'INSERT INTO t VALUES 2',
    );
    await session.table('t').write.mode('overwrite').parquet(folder);
    expect(await arraysOf(session, `SELECT n FROM '${folder}' ORDER BY n`)).toEqual([[1], [2]]);
  });

  test('a listing that is trusted', async () => {
    const folder = temporaryFolder();
    writeFileSync(join(folder, '1.csv'), '1\n');
    const session = await openSession(
      {},
      'SET hearth.files.trustSeconds = 3600',
      `CREATE TABLE t (n INT) USING csv LOCATION '${folder}'`,
    );
    writeFileSync(join(folder, '2.csv'), '2\n');
    await session.query('INSERT OVERWRITE t SELECT n * 10 FROM t');
    expect(await arraysOf(session, 'SELECT n FROM t ORDER BY n')).toEqual([[10], [20]]);
  });

  test('but a snapshot with a name of its own can restore the table', async () => {
    const session = await openSession(
      {},
      'CREATE TABLE t AS SELECT 1 AS n',
      `CACHE TABLE before ${MANUAL} AS SELECT * FROM t`,
      'INSERT INTO t VALUES 2',
      'INSERT OVERWRITE t SELECT * FROM before',
    );
    expect(await arraysOf(session, 'SELECT n FROM t')).toEqual([[1]]);
  });
});

describe('no write goes into or over a store', () => {
  const writesTo = (path) => [
    `INSERT OVERWRITE DIRECTORY '${path}' USING parquet SELECT 1 AS n`,
    `COPY (SELECT 1 AS n) TO '${path}/' (mode 'overwrite')`,
  ];

  test.each(['ours', 'open', 'closed', 'without a lock file'])('%s', async (kind) => {
    const parent = temporaryFolder();
    const path = join(parent, 'data', 'store');
    const owner = await openSession({ path }, 'CREATE TABLE t AS SELECT 7 AS n');
    const writer = kind === 'ours' ? owner : await openSession();
    if (kind !== 'ours' && kind !== 'open') await owner.close();
    if (kind === 'without a lock file') rmSync(join(path, 'hearth.lock'));
    const linked = temporaryFolder();
    symlinkSync(join(path, 'tables'), join(linked, 'link'));
    const statements = [
      ...[path, parent, join(path, 'tables'), linked, join(linked, 'link')].flatMap(writesTo),
      `COPY (SELECT 1 AS n) TO '${filesUnder(path, '.parquet')[0]}'`,
      `COPY (SELECT 1 AS n) TO '${path}/blocks/' (mode 'append')`,
      `CREATE TABLE inside (n INT) USING parquet LOCATION '${path}/new'`,
    ];
    for (const sql of statements) expect(await conditionOf(writer.query(sql)), sql).toBe('PATH_NOT_ALLOWED');
    await owner.close();
    expect(await arraysOf(await openSession({ path }), 'SELECT n FROM t')).toEqual([[7]]);
  });

  test('another SQLite file of the same name is no store', async () => {
    const folder = temporaryFolder();
    new Sqlite(join(folder, 'catalog.sqlite')).exec('CREATE TABLE books (title)').close();
    const session = await openSession({}, `COPY (SELECT 1 AS n) TO '${folder}/out.csv'`);
    expect(await arraysOf(session, `SELECT n FROM '${folder}/out.csv'`)).toEqual([[1]]);
  });
});

test('the lock outlasts a copy of the store, and the copy opens', async () => {
  const path = temporaryFolder();
  const backup = join(temporaryFolder(), 'backup');
  await openSession({ path }, 'CREATE TABLE t AS SELECT 7 AS n');
  cpSync(path, backup, { recursive: true });
  const script = `const { Session } = await import('${ENTRY}');
    await Session.open({ path: process.argv[1] }).catch((error) => console.log(error.condition));`;
  const other = spawnSync(process.execPath, ['--input-type=module', '-e', script, path], { encoding: 'utf8' });
  expect(other.stdout).toBe('STORE_UNAVAILABLE\n');
  expect(await arraysOf(await openSession({ path: backup }), 'SELECT n FROM t')).toEqual([[7]]);
});

test("commits ask for the drive's cache to be flushed", () => {
  const store = openStore(temporaryFolder(), true);
  expect(store.database.pragma('fullfsync', { simple: true })).toBe(1);
  store.close();
});

describe('TIMESTAMP partitions', () => {
  const ZONE = "SET TIME ZONE 'America/New_York'";
  const ROWS = "VALUES (1, TIMESTAMP '2024-11-03 05:10:00Z'), (2, TIMESTAMP '2024-11-03 06:10:00Z')";
  const SECONDS = 'SELECT n, unix_seconds(at) FROM t ORDER BY n';
  const EXPECTED = [
    [1, 1730610600],
    [2, 1730614200],
  ];

  test('of a managed table are instants, in every zone', async () => {
    const session = await openSession(
      {},
      ZONE,
      'CREATE TABLE t (n INT) PARTITIONED BY (at TIMESTAMP)',
      `INSERT INTO t ${ROWS}`,
    );
    expect(await arraysOf(session, SECONDS)).toEqual(EXPECTED);
    await session.query("SET TIME ZONE 'Asia/Tokyo'");
    expect(await arraysOf(session, SECONDS)).toEqual(EXPECTED);
    await session.query("INSERT OVERWRITE t PARTITION (at = '2024-11-03 14:10:00') VALUES 3");
    await session.query("ALTER TABLE t DROP PARTITION (at = '2024-11-03 15:10:00')");
    expect(await arraysOf(session, SECONDS)).toEqual([[3, 1730610600]]);
    expect(await arraysOf(session, 'SHOW PARTITIONS t')).toEqual([['at=2024-11-03 14%3A10%3A00']]);
  });

  test('of a folder stay apart in the repeated hour', async () => {
    const folder = temporaryFolder();
    const session = await openSession(
      {},
      ZONE,
      `COPY (SELECT * FROM ${ROWS} AS v(n, at)) TO '${folder}' (partitionBy 'at')`,
      `CREATE TEMPORARY VIEW t AS SELECT * FROM '${folder}'`,
    );
    expect(await arraysOf(session, SECONDS)).toEqual(EXPECTED);
  });
});

test('a manual snapshot that loses a block fails until it is refreshed', async () => {
  const path = temporaryFolder();
  const session = await openSession(
    { path },
    'CREATE TABLE t AS SELECT 1 AS n',
    "CACHE TABLE c OPTIONS ('refresh' 'manual', 'storageLevel' 'DISK_ONLY') AS SELECT n FROM t",
    'INSERT INTO t VALUES 2',
  );
  rmSync(filesUnder(path, '.block')[0]);
  for (let attempt = 0; attempt < 2; attempt++)
    expect(await conditionOf(session.query('SELECT n FROM c'))).toBe('CACHE_SNAPSHOT_LOST');
  await session.query('REFRESH TABLE c');
  expect(await arraysOf(session, 'SELECT n FROM c ORDER BY n')).toEqual([[1], [2]]);
});

describe('a restored CACHE TABLE ... AS', () => {
  async function reopened(work) {
    const path = temporaryFolder();
    const session = await openSession({ path }, "CREATE TABLE t AS SELECT 'stored' AS s");
    await work(session);
    await session.close();
    return openSession({ path });
  }
  const running =
    (...statements) =>
    async (session) => {
      for (const sql of statements) await session.query(sql);
    };

  test.each([
    ["CREATE TEMPORARY VIEW t AS SELECT 'temporary' AS s", 'SELECT s FROM t'],
    ["CREATE TEMPORARY FUNCTION f() RETURN 'temporary'", 'SELECT f() FROM t'],
  ])('does not come back if it rests on %s', async (temporary, query) => {
    const session = await reopened(
      running("CREATE FUNCTION f() RETURN 'stored'", temporary, `CACHE TABLE c AS ${query}`),
    );
    expect(await conditionOf(session.query('SELECT * FROM c'))).toBe('TABLE_OR_VIEW_NOT_FOUND');
  });

  test('reads the restored entry that it had read, not the stored table of that name', async () => {
    const session = await reopened(
      running("CACHE TABLE t AS SELECT 'cached' AS s", 'CACHE TABLE c AS SELECT s FROM t'),
    );
    expect(await arraysOf(session, 'SELECT s FROM c')).toEqual([['cached']]);
  });

  test('keeps its parameters', async () => {
    const params = { table: 't', text: "it's", at: new Date(5), ids: [1, 2], big: 2n ** 60n, half: 0.5, none: null };
    const sql = 'SELECT s, :text, :at, array_size(:ids), string(:big), :half, :none FROM IDENTIFIER(:table)';
    const session = await reopened(async (first) => {
      await first.query(`CACHE TABLE named AS ${sql}`, { params });
      await first.query('CACHE TABLE ordered AS SELECT ? - ? AS n', { params: [5, 3] });
    });
    expect(await arraysOf(session, 'SELECT * FROM named')).toEqual((await session.query(sql, { params })).arrays());
    expect(await arraysOf(session, 'SELECT n FROM ordered')).toEqual([[2]]);
  });
});

test('REFRESH TABLE reads files again whatever their stamps say, also after a restart', async () => {
  const path = temporaryFolder();
  const folder = join(temporaryFolder(), 'in');
  mkdirSync(folder);
  writeFileSync(join(folder, '1.csv'), '1\n2\n');
  const sourceRowsOf = async (session) => (await session.query('SELECT sum(n) FROM t')).metrics.sourceRows;
  const first = await openSession({ path }, `CREATE TABLE t (n INT) USING csv LOCATION '${folder}'`, 'CACHE TABLE t');
  await first.query('REFRESH TABLE t');
  expect([await sourceRowsOf(first), await sourceRowsOf(first)]).toEqual([2, 0]);
  await first.query('REFRESH TABLE t');
  await first.close();
  expect(await sourceRowsOf(await openSession({ path }))).toBe(2);
});

test('objects are inserted by the names of their keys, and chosen columns by position', async () => {
  const session = await openSession({}, 'CREATE TABLE t (tenant INT, account INT, n INT DEFAULT 0)');
  const objects = session.createDataFrame([{ account: 2, tenant: 1 }]);
  await objects.write.insertInto('t');
  await (await objects.filter('account > 0').withColumn('n', '1').checkpoint()).write.insertInto('t');
  await objects.selectExpr('account', 'tenant', '2').write.insertInto('t');
  expect(await arraysOf(session, 'SELECT * FROM t ORDER BY n')).toEqual([
    [1, 2, 0],
    [1, 2, 1],
    [2, 1, 2],
  ]);
  const misspelt = session.createDataFrame([{ account: 2, tenat: 1 }]).write.insertInto('t');
  expect(await conditionOf(misspelt)).toBe('INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS');
});

test('EXPLAIN changes no entry', async () => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT 1 AS n', 'CACHE TABLE c AS SELECT sum(n) FROM t');
  const before = await entriesOf(session);
  await session.query('INSERT INTO t VALUES 2');
  for (const explain of ['EXPLAIN', 'EXPLAIN CACHE'])
    expect((await session.query(`${explain} SELECT * FROM c`)).format('hive')).toMatch(/InMemoryTableScan c|reads it/);
  expect(await entriesOf(session)).toMatchObject([{ as_of: before[0].as_of, cached_partitions: 1 }]);
});

test('a password in a URL shows in no report on the cache', async () => {
  const session = await openSession(
    {},
    "CREATE TABLE t AS SELECT concat('u', id) AS url FROM range(5)",
    "CACHE TABLE c AS SELECT url FROM t WHERE url <> 'https://ann:hunter2@example.com/'",
    'SELECT url FROM t',
  );
  const page = await session.serveUi();
  const texts = [
    (await session.query('EXPLAIN CACHE SELECT url FROM t')).format('hive'),
    await (await fetch(page.url)).text(),
  ];
  for (const text of texts) {
    expect(text).toContain('keeps only rows');
    expect(text).not.toContain('hunter2');
  }
});
