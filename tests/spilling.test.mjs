// Each operator must give the same rows in a tiny budget as in a large one, and leave nothing behind.
import { expect, test } from 'vitest';
import { arraysOf, filesUnder, openSession, temporaryFolder } from './support/sessions.mjs';

const VIEWS = [
  "CREATE TEMP VIEW facts AS SELECT id, CASE WHEN id % 3 = 0 THEN 7 WHEN id % 101 > 0 THEN id * 31 % 200003 END AS k, concat('n', id % 1009) AS label FROM range(400000)",
  "CREATE TEMP VIEW keys AS SELECT nullif(id * 2, 10) AS k, concat('key ', id) AS name FROM range(300000)",
];

const QUERIES = {
  aggregation:
    'SELECT count(*), sum(n * n), max(last) FROM (SELECT k, count(*) AS n, max(label) AS last FROM facts GROUP BY k)',
  distinct: 'SELECT count(*) FROM (SELECT DISTINCT k, label FROM facts)',
  'order-sensitive aggregation':
    'SELECT sum(hash(ids)) FROM (SELECT collect_list(struct(id, label)) AS ids FROM facts GROUP BY label)',
  sort: 'SELECT id, label FROM facts ORDER BY label DESC, k LIMIT 3 OFFSET 250000',
  window:
    'SELECT sum(place * id) FROM (SELECT id, row_number() OVER (PARTITION BY k ORDER BY label, id) AS place FROM facts)',
  'inner join': 'SELECT count(*), sum(length(name) * id) FROM facts JOIN keys USING (k)',
  'full join': 'SELECT count(*), count(id), count(name), max(name) FROM facts FULL JOIN keys USING (k)',
  'left join on alternatives':
    "SELECT count(*), count(name) FROM facts f LEFT JOIN keys ON keys.k = f.k OR name = concat('key ', f.id)",
  'anti join on a range':
    'SELECT count(*), max(name) FROM keys LEFT ANTI JOIN facts f ON f.id > keys.k AND f.id < keys.k + 2',
  'anti join': 'SELECT count(*), max(name) FROM keys LEFT ANTI JOIN facts USING (k)',
};

test.each(Object.entries(QUERIES))('%s', async (_, sql) => {
  const path = temporaryFolder();
  const [roomy, tight] = [await openSession({}, ...VIEWS), await openSession({ memory: '4MB', path }, ...VIEWS)];
  const result = await tight.query(sql);
  expect(result.arrays()).toEqual(await arraysOf(roomy, sql));
  expect(result.metrics.spilledBytes).toBeGreaterThan(0);
  expect([filesUnder(path, '.spill'), tight.memoryUsage().executionBytes]).toEqual([[], 0]);
});

const SKEWED = [
  'CREATE TEMP VIEW heavy AS SELECT id, CASE WHEN id % 10 > 1 THEN 7 WHEN id % 10 = 1 THEN id END AS k FROM range(600000)',
  'CREATE TEMP VIEW spread AS SELECT id AS n, nullif(id % 400000, 11) AS j FROM range(750000)',
  'CREATE TEMP VIEW other AS SELECT id AS n, CASE WHEN id > 2 THEN nullif(id % 2, 1) ELSE 7 END AS j FROM range(750000)',
];

test.each(['INNER', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI'])(
  'a %s join with a frequent key keeps its tables small',
  async (type) => {
    const [roomy, tight] = [await openSession({}, ...SKEWED), await openSession({ memory: '6MB' }, ...SKEWED)];
    for (const right of ['spread', 'other']) {
      const sql = `SELECT count(*), sum(hash(*)) FROM heavy ${type} JOIN ${right} ON k = j AND (id + n) % 5 > 0`;
      const result = await tight.query(sql);
      expect(result.arrays()).toEqual(await arraysOf(roomy, sql));
      expect(result.metrics.peakBytes).toBeLessThan(7 << 20);
    }
  },
);

const WINDOW_CALLS = [
  'row_number() OVER w, rank() OVER w, dense_rank() OVER w, sum(v) OVER w, count(v) OVER w, max(string(v)) OVER w',
  'lag(v, 3) OVER w, lead(id, 2, -1) OVER w, avg(v) OVER (PARTITION BY k ORDER BY id % 1013 ROWS BETWEEN 2 PRECEDING AND 5 FOLLOWING), sum(v) OVER (PARTITION BY k ORDER BY id % 1013 ROWS UNBOUNDED PRECEDING)',
];

test.each(WINDOW_CALLS)('a window with a frequent key runs in segments: %s', async (calls) => {
  const sql = `SELECT sum(hash(*)) FROM (SELECT id, ${calls}
    FROM (SELECT *, nullif(hash(id) % 9, 1) AS v FROM heavy) WINDOW w AS (PARTITION BY k ORDER BY id % 1013))`;
  const whole = await openSession({ settings: { 'hearth.execution.batchRows': 1 << 20 } }, ...SKEWED);
  const segmented = await openSession({ memory: '6MB', settings: { 'hearth.execution.batchRows': 1000 } }, ...SKEWED);
  expect(await arraysOf(segmented, sql)).toEqual(await arraysOf(whole, sql));
});

test('a sort by few values is stable', async () => {
  const session = await openSession({ memory: '4MB' });
  const rows = await arraysOf(session, 'SELECT id FROM range(900000) ORDER BY nullif(id % 3, 2) DESC');
  expect(rows.findIndex(([id], i) => id !== (i % 300000) * 3 + [1, 0, 2][Math.floor(i / 300000)])).toBe(-1);
  expect(rows).toHaveLength(900_000);
});

test('a stream gives the rows of a join that multiplies them a portion at a time', async () => {
  const session = await openSession({ memory: '64MB', settings: { 'spark.driver.maxResultSize': '32MB' } });
  let next = 0;
  for await (const batch of session.stream('SELECT a.id * 3000 + b.id FROM range(3000) a FULL JOIN range(3000) b')) {
    const values = batch.getChildAt(0).toArray();
    expect(values.findIndex((value, i) => Number(value) !== next + i)).toBe(-1);
    next += values.length;
  }
  expect(next).toBe(9_000_000);
  const endless = session.stream('FROM range(1000000) a, range(1000000) b');
  expect((await endless.next()).done).toBe(false);
  await endless.return();
  expect(session.memoryUsage().executionBytes).toBe(0);
});

test('a large sort is ordered, and stable', async () => {
  const session = await openSession({ memory: '4MB' }, ...VIEWS);
  const rows = await arraysOf(session, 'SELECT label, id FROM facts ORDER BY label');
  expect(rows).toHaveLength(400_000);
  expect(
    rows.findIndex(
      ([label, id], i) => i > 0 && (label < rows[i - 1][0] || (label === rows[i - 1][0] && id <= rows[i - 1][1])),
    ),
  ).toBe(-1);
});

test('spill files are removed after an error and after a cancellation', async () => {
  const path = temporaryFolder();
  const session = await openSession({ memory: '4MB', path }, ...VIEWS);
  await expect(
    session.query('SELECT 1 / (n - 1) FROM (SELECT k, count(*) AS n FROM facts GROUP BY k)'),
  ).rejects.toMatchObject({ condition: 'DIVIDE_BY_ZERO' });
  const controller = new AbortController();
  const onProgress = () => filesUnder(path, '.spill').length > 0 && controller.abort();
  await expect(session.query(QUERIES.window, { signal: controller.signal, onProgress })).rejects.toMatchObject({
    condition: 'QUERY_CANCELLED',
  });
  expect([filesUnder(path, '.spill'), session.memoryUsage().executionBytes]).toEqual([[], 0]);
});

test('EXPLAIN ANALYZE shows rows and spill per operator', async () => {
  const session = await openSession({ memory: '4MB' }, ...VIEWS);
  const [[plan]] = await arraysOf(session, `EXPLAIN ANALYZE ${QUERIES.distinct}`);
  expect(plan).toMatch(/Range .*\(rows=400000, time=[\d.]+ ms\)/);
  expect(plan).toMatch(/Exchange hashpartitioning.*spill=[\d.]+ MiB/);
});

test('a subquery is filtered before it is joined, even with the optimizer off', async () => {
  const session = await openSession({ settings: { 'hearth.optimizer.enabled': false } });
  const result = await session.query(`SELECT id FROM VALUES 1, 5000, NULL AS t(id)
    WHERE id NOT IN (SELECT a.id FROM range(2000) a JOIN range(2000) b ON a.id = b.id WHERE a.id <= t.id)`);
  expect([result.arrays(), result.metrics.peakBytes < 1 << 20]).toEqual([[[5000], [null]], true]);
});
