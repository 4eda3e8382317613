// The setting `spark.sql.mapKeyDedupPolicy`. The answers are those of Spark 4.1.
import { expect, test } from 'vitest';
import { arraysOf, openSession } from './support/sessions.mjs';

const LAST_WIN = 'SET spark.sql.mapKeyDedupPolicy = LAST_WIN';

test.each([
  ["map(two, 'a', 1, 'b', 2, 'c')", '{2 -> c, 1 -> b}'],
  ['map_from_arrays(array(2, 1, two), array(1, 2, NULL))', '{2 -> null, 1 -> 2}'],
  ['map_from_entries(array((1, two + 0), (1, 3)))', '{1 -> 3}'],
  ['map_concat(map(3, 1, two, 1), map(3, 5))', '{3 -> 5, 2 -> 1}'],
  ["str_to_map(concat('b:1,a:', two, ',b:3'))", '{b -> 3, a -> 2}'],
  ["transform_keys(map(1, 'a', 2, 'b', 3, 'c'), (k, v) -> k % two)", '{1 -> c, 0 -> b}'],
  ['map(0.0D, 1, -0.0D, two)', '{0.0 -> 2}'],
  ['map(array(1), 1, array(1), two)', '{[1] -> 2}'],
])('with LAST_WIN, %s keeps the last value in the first place', async (call, expected) => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT int(id % 1 + 2) AS two FROM range(5000)');
  const sql = `SELECT DISTINCT string(${call}) FROM t`;
  await expect(session.query(sql)).rejects.toThrow('DUPLICATED_MAP_KEY');
  await session.query(LAST_WIN);
  expect(await arraysOf(session, sql)).toEqual([[expected]]);
});

test('what was cached under LAST_WIN answers only under LAST_WIN', async () => {
  const sql = 'SELECT map(id % 2, 1, 0, 2) AS m FROM range(4)';
  const session = await openSession({}, LAST_WIN, `CACHE TABLE maps AS ${sql}`);
  expect((await session.query(sql)).metrics.cacheRows).toBe(4);
  expect((await session.query('SELECT map(1, 2)')).columns[0].name).toBe('map(1, 2)');
  await expect(session.newSession().query(sql)).rejects.toThrow('DUPLICATED_MAP_KEY');
  await session.query('RESET spark.sql.mapKeyDedupPolicy');
  await expect(session.query(sql)).rejects.toThrow('DUPLICATED_MAP_KEY');
});
