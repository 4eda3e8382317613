// Answers in which Hearth keeps to SQL and Spark 4.1 does not. They are not in sql-tests/, which also runs on Spark.
import { expect, test } from 'vitest';
import { arraysOf, openSession } from './support/sessions.mjs';

test('a correlated subquery keeps the ORDER BY under its LIMIT', async () => {
  const sql = `SELECT a, (SELECT c FROM VALUES 7, 1, 4 t(c) WHERE a < b ORDER BY c LIMIT 1)
    FROM VALUES (1, 1), (2, 5) t(a, b) ORDER BY a`;
  expect(await arraysOf(await openSession(), sql)).toEqual([
    [1, null],
    [2, 1],
  ]);
});

test.each([
  'CASE int(rand() * 2) WHEN 0 THEN true WHEN 1 THEN true END',
  'decode(int(rand() * 2), 0, true, 1, true, false)',
  'nullifzero(int(rand() * 2)) IS DISTINCT FROM 0',
  'int(rand() * 4) IN (SELECT id FROM range(4))',
  'if(id >= 0, rand() NOT BETWEEN 0.7 AND 0.2, false)',
])('%s draws one number for each row', async (condition) => {
  expect(await arraysOf(await openSession(), `SELECT count(*) FROM range(500) WHERE ${condition}`)).toEqual([[500]]);
});

test('HAVING sees the key 0.0 for a group that has -0.0 in it', async () => {
  const sql = "SELECT v, count(*) FROM VALUES -0.0D, 0.0D t(v) GROUP BY v HAVING string(v) = '0.0'";
  expect(await arraysOf(await openSession(), sql)).toEqual([[0, 2]]);
});
