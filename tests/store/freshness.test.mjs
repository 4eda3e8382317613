import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

/** A folder of CSV files behind the view `readings`. */
async function readings(...statements) {
  const folder = temporaryFolder();
  const put = (name, ...values) => writeFileSync(join(folder, name), values.join('\n'));
  put('1.csv', 1, 2);
  const session = await openSession(
    {},
    `CREATE TEMP VIEW readings (n INT) USING csv OPTIONS (path '${folder}')`,
    ...statements,
  );
  return { folder, put, session };
}

test('only a new or changed file is read', async () => {
  const { folder, put, session } = await readings('CACHE TABLE c AS SELECT n * 10 AS n FROM readings');
  const total = async () => {
    const result = await session.query('SELECT sum(n) FROM c');
    return [result.arrays()[0][0], result.metrics.sourceRows];
  };
  put('2.csv', 3);
  expect(await total()).toEqual([60, 1]);
  put('2.csv', 4);
  expect(await total()).toEqual([70, 1]);
  rmSync(join(folder, '1.csv'));
  expect(await total()).toEqual([40, 0]);
});

test('a change to the other side of a join recomputes every partition', async () => {
  const { put, session } = await readings(
    'CACHE TABLE c AS SELECT id FROM range(0, 5000, 1, 4) WHERE id IN (SELECT n FROM readings)',
  );
  put('2.csv', 4999);
  expect(await arraysOf(session, 'SELECT * FROM c')).toEqual([[1], [2], [4999]]);
});

test('a snapshot keeps its values until a source changes, even without memory', async () => {
  const session = await openSession(
    { memory: '1MB' },
    'CREATE TABLE t USING parquet AS SELECT id FROM range(200000)',
    "CACHE TABLE c OPTIONS ('storageLevel' 'MEMORY_ONLY') AS SELECT id, rand() AS r, now() AS at FROM t",
    'CACHE TABLE top AS SELECT max(r) AS r, max(at) AS at FROM c',
  );
  const [direct, derived] = ['SELECT max(r), max(at) FROM c', 'SELECT * FROM top'];
  const first = await arraysOf(session, direct);
  expect([await arraysOf(session, direct), await arraysOf(session, derived)]).toEqual([first, first]);
  await session.query('INSERT INTO t VALUES (1)');
  const second = await arraysOf(session, derived);
  expect(second).not.toEqual(first);
  expect(await arraysOf(session, direct)).toEqual(second);
});

test('a snapshot that loses a block starts a new run rather than mix two', async () => {
  const path = temporaryFolder();
  const session = await openSession(
    { path },
    "CACHE TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT id, now() AS at FROM range(0, 100, 1, 4)",
  );
  rmSync(filesUnder(path, '.block')[0]);
  expect(await arraysOf(session, 'SELECT count(*), count(DISTINCT at) FROM c')).toEqual([[100, 1]]);
});

test('a manual entry stands still until REFRESH TABLE, and serves only its name', async () => {
  const { put, session } = await readings(
    "CACHE TABLE c OPTIONS ('refresh' 'manual') AS SELECT sum(n) AS total FROM readings",
  );
  put('2.csv', 10);
  expect([
    await arraysOf(session, 'SELECT * FROM c'),
    await arraysOf(session, 'SELECT sum(n) AS total FROM readings'),
  ]).toEqual([[[3]], [[13]]]);
  await session.query('REFRESH TABLE c');
  put('3.csv', 100);
  expect(await arraysOf(session, 'SELECT * FROM c')).toEqual([[13]]);
});

test('current_date is right after midnight', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2031-05-01T23:59:59Z') });
  onTestFinished(() => vi.useRealTimers());
  const session = await openSession(
    {},
    "CACHE TABLE today AS SELECT n FROM VALUES (1, DATE '2031-05-01'), (2, DATE '2031-05-02') AS t(n, day) WHERE day = current_date()",
  );
  expect(await arraysOf(session, 'SELECT * FROM today')).toEqual([[1]]);
  vi.setSystemTime(new Date('2031-05-02T00:00:01Z'));
  expect(await arraysOf(session, 'SELECT * FROM today')).toEqual([[2]]);
});

test('a time without a date moves to the new day after midnight', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2031-05-01T23:59:59Z') });
  onTestFinished(() => vi.useRealTimers());
  const session = await openSession(
    {},
    "CACHE TABLE alarms AS SELECT CAST(s AS TIMESTAMP) AS at FROM VALUES '07:30' AS t(s)",
    'CACHE TABLE last AS SELECT max(at) AS at FROM alarms',
  );
  vi.setSystemTime(new Date('2031-05-02T00:00:01Z'));
  for (const name of ['last', 'alarms'])
    expect(await arraysOf(session, `SELECT * FROM ${name}`)).toEqual([['2031-05-02T07:30:00Z']]);
});

test.each([
  "SELECT TIMESTAMP '07:30'",
  "SELECT CAST('07:30' AS TIMESTAMP)",
  "SELECT * FROM VALUES (CAST('07:30' AS TIMESTAMP))",
  `SELECT from_json(s, 'at TIMESTAMP', map('timeZone', 'Z')).at FROM VALUES ('{"at": "07:30"}') AS t(s)`,
  "SELECT from_csv(s, 'at TIMESTAMP').at FROM VALUES ('07:30') AS t(s)",
  'SELECT * FROM lines',
  'SELECT * FROM documents',
])('neither a plan nor a cache keeps the day of %s', async (sql) => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2031-05-01T23:59:59Z') });
  onTestFinished(() => vi.useRealTimers());
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'lines.csv'), '07:30\n');
  writeFileSync(join(folder, 'documents.json'), '{"at": "07:30"}\n');
  const views = [
    `CREATE TEMP VIEW lines (at TIMESTAMP) USING csv OPTIONS (path '${join(folder, 'lines.csv')}', header 'false')`,
    `CREATE TEMP VIEW documents (at TIMESTAMP) USING json OPTIONS (path '${join(folder, 'documents.json')}')`,
  ];
  const plain = await openSession({}, ...views, sql);
  const cached = await openSession({}, ...views, `CACHE TABLE alarm AS ${sql}`, 'SELECT * FROM alarm');
  vi.setSystemTime(new Date('2031-05-02T00:00:01Z'));
  expect(await arraysOf(plain, sql)).toEqual([['2031-05-02T07:30:00Z']]);
  expect(await arraysOf(cached, 'SELECT * FROM alarm')).toEqual([['2031-05-02T07:30:00Z']]);
});

test('hearth.files.trustSeconds skips the check until REFRESH TABLE', async () => {
  const { put, session } = await readings('SET hearth.files.trustSeconds = 3600', 'CACHE TABLE readings');
  put('2.csv', 10);
  expect(await arraysOf(session, 'SELECT sum(n) FROM readings')).toEqual([[3]]);
  await session.query('REFRESH TABLE readings');
  expect(await arraysOf(session, 'SELECT sum(n) FROM readings')).toEqual([[13]]);
});

test('a file that changes during a scan never gives mixed rows', async () => {
  const folder = temporaryFolder();
  mkdirSync(join(folder, 'data'));
  const put = (name, value) => {
    writeFileSync(join(folder, 'next'), `${value}\n`.repeat(30_000));
    renameSync(join(folder, 'next'), join(folder, 'data', name));
  };
  for (let i = 0; i < 20; i++) put(`${i + 10}.csv`, 1);
  const session = await openSession({}, `CREATE TEMP VIEW t (n INT) USING csv OPTIONS (path '${folder}/data')`);
  const stream = session.stream('SELECT * FROM t');
  await stream.next();
  put('29.csv', 2);
  const drain = async () => {
    for await (const batch of stream) expect(batch.getChildAt(0).get(0)).toBe(1);
  };
  await expect(drain()).rejects.toThrow(/29\.csv changed/);
});

test('dropping a source drops the entries built on it, and replacing a view refreshes them', async () => {
  const session = await openSession(
    {},
    'CREATE TABLE t USING parquet AS SELECT 1 AS n',
    'CREATE TEMP VIEW v AS SELECT n FROM t',
    'CACHE TABLE c AS SELECT n + 1 AS n FROM v',
  );
  await session.query('CREATE OR REPLACE TEMP VIEW v AS SELECT n * 10 AS n FROM t');
  expect(await arraysOf(session, 'SELECT * FROM c')).toEqual([[11]]);
  await session.query('DROP TABLE t');
  expect(await entriesOf(session)).toEqual([]);
});
