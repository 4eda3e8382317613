// The rules that keep code that can fail away from removed rows must not change any answer. These queries are full of
// such code, over rows on which it does not fail. For more of them, set REMOVED_ROWS_CASES.
import { expect, test } from 'vitest';
import { seeded } from './support/random.mjs';
import { arraysOf, openSession } from './support/sessions.mjs';

const CASE_COUNT = Number(process.env.REMOVED_ROWS_CASES ?? 300);

const TABLES = [
  "CREATE TEMPORARY VIEW g AS FROM VALUES (1, '7'), (1, '8'), (2, '3'), (3, NULL), (4, '1'), (NULL, '2') t(k, s)",
  'CREATE TEMPORARY VIEW p AS FROM VALUES (1, 2), (2, 2), (2, NULL), (5, 1), (NULL, 3) t(k, n)',
  // Enough rows for joins to be reordered.
  'CREATE TEMPORARY VIEW w AS SELECT int(id % 7) AS k, int(id % 3) AS n FROM range(60)',
];

/** Each gives the columns k and q. */
const SOURCES = [
  'SELECT k, int(s) AS q FROM g',
  'SELECT k + 1 AS k, int(s) AS q FROM g',
  'SELECT k, n AS q FROM p WHERE k < 3',
  'SELECT k, n AS q FROM w WHERE k IN (SELECT k FROM p)',
  'SELECT 2 AS k, int(s) AS q FROM g',
  'SELECT k, k AS q FROM g WHERE int(s) > k',
];

const CONDITIONS = [
  '@k = 1',
  '@k + 1 < 4',
  '@k IS NULL',
  'coalesce(@k, 2) = 2',
  "string(@k) RLIKE '[13]'",
  '@q * 2 > 4',
  '(@k = 1 AND @q > 7 OR @k = 2)',
  '@k IN (SELECT n FROM p)',
  '@k NOT IN (SELECT n FROM w)',
  'NOT EXISTS (SELECT 1 FROM p WHERE p.k = @k)',
  '@k <= (SELECT min(n) FROM p)',
];

const JOINS = ['INNER', 'LEFT', 'RIGHT', 'FULL'];
const KEYS = ['a.k = b.k', 'a.k <=> b.k', 'a.k + 1 = b.k', 'a.k = b.q', 'a.k = b.k AND a.q - 1 < b.q', 'a.k < b.k'];

function queryOf(random, depth) {
  if (depth === 0) return random.pick(SOURCES);
  const input = () => `(${queryOf(random, depth - 1 - random.below(depth) * random.below(2))})`;
  const condition = (alias) => random.pick(CONDITIONS).replaceAll('@', `${alias}.`);
  const side = () => random.pick(['a', 'b']);
  const plainCondition = () => random.pick(CONDITIONS.slice(0, 7)).replaceAll('@', `${side()}.`);
  const on = () => `${random.pick(KEYS)}${random.chance(0.4) ? ` AND ${plainCondition()}` : ''}`;
  const joined = () =>
    `SELECT ${side()}.k, ${side()}.q FROM ${input()} a ${random.pick(JOINS)} JOIN ${input()} b ON ${on()}`;
  return random.pick([
    joined,
    () => `${joined()} WHERE ${condition(side())}`,
    () => `SELECT a.k, c.q FROM ${input()} a, w, ${input()} c WHERE a.k + 1 = c.k AND w.k = a.k AND w.n * c.q > 2`,
    () => `SELECT k, q FROM ${input()} a ${random.pick(['SEMI', 'ANTI'])} JOIN ${input()} b ON ${on()}`,
    () => `SELECT k, q FROM ${input()} a WHERE ${condition('a')} AND ${condition('a')}`,
    () => `SELECT k, q FROM ${input()} a WHERE ${condition('a')}`,
    () => `SELECT k, max(q + 1) AS q FROM ${input()} GROUP BY ${random.pick(['k', 'ROLLUP (k)'])}`,
    () => `SELECT max(k + 0) AS k, int(count(*)) AS q FROM ${input()}`,
    () => `SELECT k, min(q - 1) OVER (${random.pick(['PARTITION BY k', 'ORDER BY k'])}) AS q FROM ${input()}`,
    () => `SELECT k, explode(array(q + 1, 0)) AS q FROM ${input()}`,
    () => `SELECT k, if(k > 1, q, k + k) AS q FROM ${input()}`,
    () => `SELECT k, q + 1 AS q FROM ${input()} ORDER BY k, q LIMIT 3`,
    () => `${input()} ${random.pick(['UNION ALL', 'UNION', 'EXCEPT', 'INTERSECT'])} ${input()}`,
    () => `SELECT k, (SELECT max(q + 1) FROM ${input()} b WHERE b.k = a.k) AS q FROM ${input()} a`,
  ])();
}

test('guards and deferred columns change no answer', async () => {
  const optimized = await openSession({}, ...TABLES);
  const plain = await openSession({ settings: { 'hearth.optimizer.enabled': false } }, ...TABLES);
  for (let seed = 0; seed < CASE_COUNT; seed++) {
    const random = seeded(seed);
    const sql = `SELECT k, q, count(*) FROM (${queryOf(random, 2 + random.below(2))}) GROUP BY ALL ORDER BY ALL`;
    expect(await arraysOf(optimized, sql), sql).toEqual(await arraysOf(plain, sql));
  }
});

test('a filter that a cached plan holds still guards the other side of a join', async () => {
  const session = await openSession(
    {},
    "CREATE TABLE readings AS FROM VALUES ('a', '7'), ('b', 'broken') t(sensor, text)",
    "CREATE TABLE sensors AS FROM VALUES ('a', 1), ('b', 2) t(sensor, floor)",
    "CACHE TABLE first_sensors AS SELECT sensor FROM sensors WHERE sensor < 'b'",
  );
  const sql = `SELECT (SELECT max(int(text)) FROM readings r WHERE r.sensor = s.sensor) FROM sensors s WHERE sensor < 'b'`;
  const result = await session.query(sql);
  expect(result.arrays()).toEqual([[7]]);
  expect(result.metrics.cacheRows).toBe(1);
});

// A cluster may take any partition's rows for a LIMIT, so this is not among the scripts that also run on Spark.
test('a LIMIT that the first partition satisfies ignores what fails later', async () => {
  const session = await openSession({ settings: { 'hearth.execution.inlineRows': 0 } });
  const sql = 'SELECT 10 div (5 - id) FROM range(1000000) UNION ALL SELECT 1 div id FROM range(1) LIMIT 2';
  expect(await arraysOf(session, sql)).toEqual([[2], [2]]);
});
