import { expect, test } from 'vitest';
import { arraysOf, openSession } from '../support/sessions.mjs';

test.each([0, -150, 2 ** 31 - 100, 2 ** 32 - 100, -(2 ** 40) - 100])(
  'a join finds its keys from %d on among 64-bit values, some of which share their low bits',
  async (first) => {
    const session = await openSession(
      {},
      `CACHE TABLE probe AS SELECT CASE id % 20 WHEN 0 THEN ${first}L + id DIV 20 WHEN 1 THEN ${first}L + id DIV 20 + 4294967296L
        WHEN 2 THEN NULL ELSE xxhash64(id) END AS key FROM range(10000)`,
      `CREATE TABLE wanted AS SELECT ${first}L + id * 3 AS key FROM range(100)`,
    );
    const sql = `SELECT count(*), sum(key - ${first}L) FROM probe JOIN wanted USING (key)`;
    expect(await arraysOf(session, sql)).toEqual([[100, 14850]]);
  },
);
