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

const READINGS = `CREATE TABLE readings AS SELECT id, concat('note ', id) AS note, CAST(hash(id) % 40 AS INT) AS level,
  CASE WHEN id % 997 = 0 THEN NULL WHEN id % 1009 = 0 THEN double('NaN') ELSE hash(id, 1) / 7D END AS value,
  concat('k', pmod(hash(id, 2), 9000)) AS name FROM range(150000)`;

test('a top-N of files, which decodes other columns only for the best rows, gives the first rows of the whole sort', async () => {
  const session = await openSession({}, READINGS, 'DELETE FROM readings WHERE id % 11 = 0');
  const orders = [
    'id DESC',
    'level',
    'level DESC',
    'value',
    'value DESC',
    'value DESC NULLS FIRST',
    'name',
    'level % 7',
  ];
  for (const order of orders) {
    for (const condition of ['true', 'level = 3', 'id DIV 2 > 100']) {
      const sorted = `SELECT note, name FROM readings WHERE ${condition} ORDER BY ${order}, note`;
      const all = (await session.query(sorted)).arrays();
      for (const limit of [1, 20, 300])
        expect((await session.query(`${sorted} LIMIT ${limit}`)).arrays(), sorted).toEqual(all.slice(0, limit));
    }
  }
});

test('a top-N takes the best rows of each branch of a union', async () => {
  const session = await openSession({}, READINGS);
  const sorted = 'SELECT id, note FROM readings UNION ALL SELECT id + 1, name FROM readings ORDER BY id DESC, note';
  const all = (await session.query(sorted)).arrays();
  expect((await session.query(`${sorted} LIMIT 3`)).arrays()).toEqual(all.slice(0, 3));
});
