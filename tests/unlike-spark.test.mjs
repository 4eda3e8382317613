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
