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

test('a cache whose fill fails does not break a valid query', async () => {
  const session = await openSession(
    {},
    ...TABLES,
    'CACHE LAZY TABLE rates AS SELECT id, minutes, 60 / minutes AS rate FROM trips',
  );
  expect(await arraysOf(session, 'SELECT count(id) FROM trips WHERE minutes = 1')).toEqual([[223]]);
  await expect(session.query('SELECT sum(rate) FROM rates')).rejects.toMatchObject({ condition: 'DIVIDE_BY_ZERO' });
});
