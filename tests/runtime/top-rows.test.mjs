import { expect, test } from 'vitest';
import { openSession } from '../support/sessions.mjs';

test.each([
  ['SELECT id FROM log ORDER BY id DESC LIMIT 2', [[999_999], [999_998]]],
  ['SELECT id AS entry FROM log WHERE kind = 3 ORDER BY entry DESC LIMIT 2', [[999_995], [999_988]]],
  ['SELECT kind AS id, id AS entry FROM log ORDER BY entry LIMIT 1', [[0, 0]]],
])('a top-N reads only the cached partitions that can have its rows: %s', async (sql, rows) => {
  const session = await openSession({}, 'CACHE TABLE log AS SELECT id, id % 7 AS kind FROM range(1000000)');
  const result = await session.query(sql);
  expect(result.arrays()).toEqual(rows);
  expect(result.metrics.cacheRows).toBeLessThan(300_000);
});
