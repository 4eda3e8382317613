import { expect, test } from 'vitest';
import { arraysOf, entriesOf, openSession } from '../support/sessions.mjs';

const TABLES = [
  'CREATE TABLE trips USING parquet AS SELECT id, id % 40 AS stop, id % 7 AS weekday, id % 90 AS minutes, id * 3 AS unused FROM range(20000)',
  "CREATE TABLE stops USING parquet AS SELECT id AS stop, concat('zone ', id % 4) AS zone FROM range(40)",
];
const JOINED = 'trips JOIN stops ON trips.stop = stops.stop WHERE minutes > 5';
const REPORTS = [
  `SELECT zone, sum(minutes) FROM ${JOINED} GROUP BY zone ORDER BY 1`,
  `SELECT weekday, count(*) FROM ${JOINED} AND zone = 'zone 1' GROUP BY weekday ORDER BY 1`,
  'SELECT max(t.minutes) FROM stops s, trips t WHERE t.minutes > 50 AND s.stop = t.stop AND weekday = 2',
];

const adviceOf = async (session) => (await session.query('SHOW CACHE ADVICE')).rows();

test('different reports on one join yield one statement that serves them all', async () => {
  const session = await openSession({}, ...TABLES);
  const expected = [];
  for (const sql of REPORTS) expected.push(await arraysOf(session, sql));
  const advice = await adviceOf(session);
  expect(advice).toMatchObject([{ action: 'CACHE', uses: 3 }]);
  expect(advice[0].statement).toContain('minutes > 5');
  expect(advice[0].statement).not.toContain('unused');

  await session.query(advice[0].statement);
  for (const [i, sql] of REPORTS.entries()) {
    const result = await session.query(sql);
    expect([result.arrays(), result.metrics.sourceRows]).toEqual([expected[i], 0]);
  }
  expect(await adviceOf(session)).toEqual([]);
});

test('one report that is repeated yields its groups', async () => {
  const session = await openSession({}, ...TABLES, REPORTS[0], REPORTS[0]);
  await session.query((await adviceOf(session))[0].statement);
  expect((await session.query(REPORTS[0])).metrics).toMatchObject({ cacheRows: 4, sourceRows: 0 });
});

test('work that is done once yields nothing', async () => {
  expect(await adviceOf(await openSession({}, ...TABLES, REPORTS[0]))).toEqual([]);
});

test('an entry that is never hit yields an UNCACHE', async () => {
  const session = await openSession({}, ...TABLES, 'CACHE TABLE idle AS SELECT unused FROM trips', REPORTS[0]);
  const [{ action, statement }] = await adviceOf(session);
  expect(action).toBe('UNCACHE');
  await session.query(statement);
  expect(await entriesOf(session)).toEqual([]);
});

test('an entry that keeps being computed again yields a better level', async () => {
  const session = await openSession(
    { memory: '2MB' },
    "CACHE TABLE big OPTIONS ('storageLevel' 'MEMORY_ONLY') AS SELECT id * 7 AS n FROM range(2000000)",
    'SELECT sum(n) FROM big',
  );
  for (const { statement } of await adviceOf(session)) await session.query(statement);
  expect(await entriesOf(session)).toMatchObject([
    { storage_level: 'Disk Memory Serialized 1x Replicated', rows: 2_000_000 },
  ]);
});

test('hearth.cache.auto caches repeated work, stays fresh, and leaves the clock alone', async () => {
  const timed = 'SELECT count(*) FROM stops WHERE stop < CAST(now() AS BIGINT)';
  const session = await openSession({}, ...TABLES, 'SET hearth.cache.auto = true', timed, timed);
  expect(await entriesOf(session)).toEqual([]);
  for (const sql of [REPORTS[0], REPORTS[0], REPORTS[0]]) await session.query(sql);
  expect((await session.query(REPORTS[0])).metrics.sourceRows).toBe(0);
  await session.query('TRUNCATE TABLE stops');
  expect(await arraysOf(session, REPORTS[0])).toEqual([]);
});

const EVENTS = `CREATE TABLE events AS SELECT id, CAST(id % 7 AS INT) AS tenant, timestamp_seconds(1735689600 + id * 60) AS ts,
  elt(CAST(id % 3 AS INT) + 1, 'view', 'click', 'buy') AS kind, id % 100 AS amount FROM range(100000)`;
const panels = (round) => [
  `SELECT count(*), sum(amount) FROM events WHERE tenant = ${round % 7} AND ts >= DATE '2025-01-${10 + round}'`,
  `SELECT month(ts), sum(if(kind = 'buy', amount, 0)) FROM events WHERE tenant = ${round % 7} GROUP BY 1 ORDER BY 1`,
  `SELECT kind, avg(amount) FROM events WHERE ts >= now() - INTERVAL ${36500 + round} DAYS GROUP BY 1 ORDER BY 1`,
];

test('panels with changing parameters yield rollups that serve other parameters too', async () => {
  const session = await openSession({}, EVENTS, ...[0, 1, 2, 3].flatMap(panels));
  const expected = [];
  for (const sql of panels(5)) expected.push(await arraysOf(await openSession({}, EVENTS), sql));
  const advice = await adviceOf(session);
  expect(advice.map(({ statement }) => statement)).toEqual([
    expect.stringMatching(/FROM events GROUP BY .*CAST\(ts AS DATE\)/),
  ]);
  await session.query(advice[0].statement);
  for (const [i, sql] of panels(5).entries()) {
    const result = await session.query(sql);
    expect(result.arrays()).toEqual(expected[i]);
    expect(result.metrics.cacheRows).toBeGreaterThan(0);
  }
});

test('hearth.cache.auto keeps rollups for panels while rows arrive, and drops them when the panels stop', async () => {
  const session = await openSession({}, EVENTS, 'SET hearth.cache.auto = true', ...[0, 1, 2, 3].flatMap(panels));
  await session.query("INSERT INTO events VALUES (0, 6, TIMESTAMP '2026-01-01 00:00:00', 'buy', 1000000)");
  const result = await session.query(panels(6)[0]);
  expect(result.metrics.cacheRows).toBeGreaterThan(0);
  expect(Number(result.arrays()[0][1])).toBeGreaterThan(1000000);
  for (const { rows } of await entriesOf(session)) expect(rows).toBeLessThan(2000);
  for (let i = 0; i < 20; i++) await session.query('SELECT 1');
  expect(await entriesOf(session)).toEqual([]);
});

test('an automatic entry that has been in use for long outlasts a pause of its queries', async () => {
  const rounds = Array.from({ length: 20 }, (_, round) => panels(round));
  const session = await openSession({}, EVENTS, 'SET hearth.cache.auto = true', ...rounds.flat());
  for (let i = 0; i < 30; i++) await session.query('SELECT 1');
  expect((await session.query(panels(0)[1])).metrics.sourceRows).toBe(0);
  for (let i = 0; i < 100; i++) await session.query('SELECT 1');
  expect(await entriesOf(session)).toEqual([]);
});

const VISITS = `CREATE TABLE visits AS SELECT id % 5003 AS visitor, CAST(id % 50 AS INT) AS site,
  timestamp_seconds(1704067200 + id * 30) AS ts FROM range(1000000)`;
const visitorsSince = (day, site) => `SELECT CAST(ts AS DATE), count(DISTINCT visitor) FROM visits
  WHERE site = ${site} AND ts >= DATE '${day}' GROUP BY 1 ORDER BY 1`;

test('a rollup that is too dear for all rows is advised for the period that the queries read', async () => {
  const queries = Array.from({ length: 16 }, (_, i) => visitorsSince(`2024-11-${25 - i}`, i));
  const session = await openSession({}, VISITS, ...queries);
  const later = visitorsSince('2024-12-01', 40);
  const earlier = visitorsSince('2024-11-09', 40);
  const [{ statement }] = await adviceOf(session);
  expect(statement).toMatch(/WHERE .*ts >= TIMESTAMP '2024-11-10 .* GROUP BY/);

  const expected = [await arraysOf(session, later), await arraysOf(session, earlier)];
  await session.query(statement);
  const results = [await session.query(later), await session.query(earlier)];
  expect(results.map((result) => result.arrays())).toEqual(expected);
  expect(results.map(({ metrics }) => metrics.sourceRows > 0)).toEqual([false, true]);
});

test('a query too rare to repay a fill within the history gets an automatic entry if it goes on', async () => {
  const session = await openSession({}, VISITS, 'SET hearth.cache.auto = true');
  const sourceRows = [];
  for (let round = 0; round < 200 && sourceRows.at(-1) !== 0; round++) {
    const day = `DATE '2024-${1 + (round % 11)}-15'`;
    const sql = `SELECT site, count(*) FROM visits WHERE ts >= ${day} AND ts < ${day} + 1 GROUP BY 1`;
    sourceRows.push((await session.query(sql)).metrics.sourceRows);
    for (let i = 0; i < 70; i++) await session.query('SELECT 1');
  }
  expect(sourceRows.at(-1)).toBe(0);
});

test('a result that every change computes again is advised only while the table stands still', async () => {
  const report = 'SELECT approx_percentile(amount * id, 0.5) FROM events';
  const insert = "INSERT INTO events VALUES (0, 0, NULL, 'buy', 1)";
  const statementsAfter = async (...statements) =>
    (await adviceOf(await openSession({}, EVENTS, ...statements))).map(({ statement }) => statement).join();
  expect(await statementsAfter(report, report, report)).toContain('percentile');
  expect(await statementsAfter(report, insert, report, insert, report)).not.toContain('percentile');
});

test('an UNCACHE names the database, and follows a rename', async () => {
  const session = await openSession(
    {},
    ...TABLES,
    'CREATE DATABASE old',
    'CREATE TABLE old.stops AS SELECT 1 AS stop',
    'CACHE TABLE stops',
    'CACHE TABLE old.stops',
    'SELECT * FROM stops',
  );
  expect(await adviceOf(session)).toMatchObject([{ statement: 'UNCACHE TABLE old.stops' }]);
  await session.query('ALTER TABLE old.stops RENAME TO old.halts');
  await session.query((await adviceOf(session))[0].statement);
  expect(await entriesOf(session)).toMatchObject([{ name: 'stops', rows: 40 }]);
});

test('a condition with a secret stays out of the statement', async () => {
  const query = (n) => `SELECT id + ${n} FROM ${JOINED} AND zone <> 'ftp://me:hunter2@host'`;
  const session = await openSession({}, ...TABLES, query(1), query(2), query(3));
  const [{ statement }] = await adviceOf(session);
  expect(statement).not.toMatch(/hunter2|\*\*\*/);
  await session.query(statement);
  expect((await session.query(query(4))).metrics.sourceRows).toBe(0);
});

test('a hit is credited with the work that it spared, and not with the whole fill', async () => {
  const columns = Array.from({ length: 40 }, (_, i) => `md5(string(id + ${i})) AS text_${i}`);
  const session = await openSession(
    {},
    `CREATE TABLE wide AS SELECT id, ${columns} FROM range(5000)`,
    'CACHE TABLE wide',
  );
  const savedMs = async () => (await entriesOf(session))[0].saved_ms;
  const afterFill = await savedMs();
  for (let i = 0; i < 20; i++) await session.query('SELECT sum(id) FROM wide');
  const afterNarrow = await savedMs();
  expect(afterNarrow).toBeLessThanOrEqual(afterFill / 2);
  for (let i = 0; i < 5; i++) await session.query('SELECT max(hash(*)) FROM wide');
  expect(await savedMs()).toBeGreaterThan(afterNarrow);
});

test('a cache whose fill fails does not break a valid query', async () => {
  const session = await openSession(
    {},
    ...TABLES,
    'CACHE LAZY TABLE rates AS SELECT id, minutes, 60 / minutes AS rate FROM trips',
  );
  expect(await arraysOf(session, 'SELECT count(id) FROM trips WHERE minutes = 1')).toEqual([[223]]);
  await expect(session.query('SELECT sum(rate) FROM rates')).rejects.toMatchObject({ condition: 'DIVIDE_BY_ZERO' });
});
