// Shortcuts that only large batches take must give the answers of the exact tier and of the plain plan.
import { expect, test } from 'vitest';
import { arraysOf, openSession } from './support/sessions.mjs';

const ROWS = `CREATE TEMP VIEW t AS SELECT id, pmod(hash(id), 97) AS g,
  nullif(hash(id, 1) % 40, 7) AS n,
  CAST(nullif(xxhash64(id) % 10000000000000, 3) / 100 AS DECIMAL(15, 2)) AS a,
  CAST(nullif(hash(id, 2) % CASE id % 3 WHEN 0 THEN 9 WHEN 1 THEN 4000 ELSE 2000000000 END, 0) / 100 AS DECIMAL(15, 2)) AS b,
  element_at(array(double('nan'), -0.0D, 0.0D, double('inf'), -double('inf'), NULL, 1.5D), pmod(hash(id, 3), 7) + 1) AS x,
  nullif(string(id % 5), '0') AS flag, substring('SMLX', pmod(hash(id, 5), 4) + 1) AS size,
  date_add(DATE'1970-01-01', hash(id, 4) % 40000) AS day
  FROM range(0, 30000, 1, 3)`;

const EXPRESSIONS = {
  'wide quotients': 'a / b',
  'quotients with a rounded scale': 'CAST(a AS DECIMAL(38, 10)) / CAST(n + 50 AS DECIMAL(20, 0))',
  'quotients of products': '(b * n) / (b + 0.005)',
  'rounded quotients': 'round(b / (n + 50), 2), round(n / 0.08), CAST((n + 0.5) / (id % 7 - 7.0) AS DECIMAL(9, 1))',
  'quotients near a half': 'round(CAST(id + 4999999 AS DECIMAL(38, 0)) / CAST(10000001 + id * 2 AS DECIMAL(38, 0)))',
  'several dictionaries': "upper(flag) || lower(size), concat_ws('/', size, flag)",
  'compared quotients':
    'n / 4.0 > 0.5, n / 4.0 >= 0.5, (n + 0.0) / 3 <= 0.333333, a / b < -1000.25, b / (a + 0.001) > 0',
  'a long list': 'n IN (-39, -8, -1, 0, 1, 2, 3, 31, 32, 33)',
  'a long and sparse list': 'a IN (0, 1, 2, 3, 4, 5, 6, 7, 8, -99999999999.99, 123456789012)',
  'dates far apart': "CAST(date_trunc('month', day) AS DATE)",
  'dates as text': "length(date_format(day, 'MMMM'))",
};

const openBoth = () =>
  Promise.all([
    openSession({}, ROWS, 'CACHE TABLE t'),
    openSession({ settings: { 'hearth.execution.kernels': 'never' } }, ROWS),
  ]);

test.each(Object.entries(EXPRESSIONS))('%s', async (_, expression) => {
  const [fast, exact] = await openBoth();
  const sql = `SELECT ${expression} FROM t`;
  expect(await arraysOf(fast, sql)).toEqual(await arraysOf(exact, sql));
});

const URLS = `CREATE TEMP VIEW pages AS SELECT id, xxhash64(id % 9000) AS visitor,
  nullif(concat('/', id % 6, '/Café-', id % 9000), '/0/Café-0') AS path,
  concat('{"n":', id % 11, if(id % 50 = 0, ", 'tag': 'x'", ',"tag":"a\\\\tb"'), '}') AS doc,
  if(id % 9 = 0, NULL, slice(array(struct(id AS k, 'a' AS v), NULL, struct(7 AS k, NULL AS v)), 1, int(id % 4))) AS items,
  timestamp_seconds(if(id % 13 = 0, NULL, id * 977)) AS at
  FROM range(0, 60000, 1, 12)`;

test('shared dictionaries and generators give the answers of the exact tier', async () => {
  const settings = { 'hearth.execution.batchRows': 4096 };
  const fast = await openSession({ settings }, URLS, 'CACHE TABLE pages');
  const exact = await openSession({ settings: { 'hearth.execution.kernels': 'never' } }, URLS);
  for (const rows of [
    "SELECT id, upper(path), split_part(path, '/', 2), split(path, '-'), string(visitor), visitor % 10 FROM pages",
    "SELECT id, regexp_extract(path, '-(.*)'), if(path LIKE '/1%', 1 / (int(path LIKE '/1%')), 0) FROM pages WHERE id % 500 = 0",
    "SELECT lower(path), count(*) FROM pages WHERE path ILIKE '%É-1%' OR visitor > 0 GROUP BY 1",
    "SELECT id, json_tuple(doc, 'tag', 'n', 'none') FROM pages WHERE id < 9000",
    'SELECT id, posexplode_outer(items) FROM pages WHERE id < 9000',
    'SELECT id, inline_outer(items) FROM pages WHERE id < 9000',
    'SELECT id, stack(2, path, visitor, NULL) FROM pages WHERE id < 9000',
    "SELECT id, window(at, '1 hour', '25 minutes', '-5 minutes') FROM pages WHERE id < 9000",
  ]) {
    const sql = `SELECT count(*), sum(hash(*)) FROM (${rows})`;
    expect(await arraysOf(fast, sql), rows).toEqual(await arraysOf(exact, sql));
  }
});

test('a list that is longer than a batch explodes in order', async () => {
  const session = await openSession({ settings: { 'hearth.execution.batchRows': 3 } });
  const sql = 'SELECT int(id), posexplode_outer(slice(sequence(10, 16), 1, int(id % 2 * 7))) FROM range(0, 3, 1, 1)';
  const elements = Array.from({ length: 7 }, (_, i) => [1, i, 10 + i]);
  expect(await arraysOf(session, sql)).toEqual([[0, null, null], ...elements, [2, null, null]]);
});

test('sums of wide values are exact', async () => {
  const session = await openSession({}, ROWS);
  const values = 'SELECT g, CAST(xxhash64(id) AS DECIMAL(20, 0)) * 1000003 * n AS v FROM t';
  const totals = new Map();
  for (const [g, v] of await arraysOf(session, values)) totals.set(g, (totals.get(g) ?? 0n) + BigInt(v ?? 0));
  const sums = await arraysOf(session, `SELECT g, sum(v) FROM (${values}) GROUP BY g`);
  expect(new Map(sums.map(([g, sum]) => [g, BigInt(sum)]))).toEqual(totals);
});

const ORDERS = ['n', 'n DESC', 'n NULLS LAST, id', 'x, n', 'x DESC NULLS FIRST', 'a DESC', 'day'];

test.each(['row_number', 'rank', 'dense_rank'])('a limit on %s keeps the same rows', async (name) => {
  const session = await openSession({}, ROWS, 'CACHE TABLE t');
  for (const window of ORDERS.flatMap((order) => [`ORDER BY ${order}`, `PARTITION BY g ORDER BY ${order}`])) {
    const ranked = (test) =>
      `SELECT id, r FROM (SELECT id, ${name}() OVER (${window}) AS r FROM t) WHERE ${test} ORDER BY id`;
    expect((await arraysOf(session, `EXPLAIN ${ranked('r <= 3')}`))[0][0]).toContain('WindowGroupLimit');
    expect(await arraysOf(session, ranked('r <= 3')), window).toEqual(await arraysOf(session, ranked('abs(r) <= 3')));
  }
});

test('totals of whole partitions are those of the window operator', async () => {
  const large = ROWS.replace('30000', '110000');
  const [fast, plain] = await Promise.all([
    openSession({}, large),
    openSession({ settings: { 'hearth.optimizer.enabled': false } }, large),
  ]);
  for (const partition of ['', 'PARTITION BY n', 'PARTITION BY x, string(g % 2), 1']) {
    const sql = `SELECT sum(hash(*)), count(*) FROM (SELECT id, sum(a) OVER w, avg(n) OVER w, count(b) OVER w,
      max(string(day)) OVER w, bool_or(id = 5) OVER w FROM t WINDOW w AS (${partition}))`;
    expect((await arraysOf(fast, `EXPLAIN ${sql}`))[0][0]).not.toContain('Window');
    expect(await arraysOf(fast, sql)).toEqual(await arraysOf(plain, sql));
  }
});

test('partitions, and what is computed from a cut morsel, do not depend on the number of threads', async () => {
  const answers = [];
  for (const threads of [1, 3]) {
    const session = await openSession({ threads }, 'CACHE TABLE c AS SELECT id FROM range(0, 200000, 1, 3)');
    const spread = session.table('c').repartition(5).selectExpr('id', 'spark_partition_id() AS p');
    const joined = await session.query(
      'SELECT count(*), count(id), sum(n) FROM c FULL JOIN (SELECT id * 3 AS n FROM range(70000)) ON id = n',
    );
    answers.push([await spread.selectExpr('sum(id * p)').collect(), joined.arrays(), joined.metrics.cacheRows]);
  }
  expect(answers[1]).toEqual(answers[0]);
  expect(answers[0].slice(1)).toEqual([[[203333, 200000, 7349895000]], 200000]);
});

test('windows give the same in segments of any size', async () => {
  const small = ROWS.replace('30000', '2000');
  const sessions = await Promise.all(
    [32768, 1, 3].map((rows) => openSession({ settings: { 'hearth.execution.batchRows': rows } }, small)),
  );
  for (const window of [
    'ORDER BY n',
    'PARTITION BY n ORDER BY g',
    'PARTITION BY flag ORDER BY x DESC',
    'PARTITION BY g % 3 ORDER BY id',
  ]) {
    const over = (frame = '') => `OVER (${window} ${frame})`;
    for (const calls of [
      `row_number() ${over()}, sum(a) ${over('ROWS UNBOUNDED PRECEDING')}`,
      `rank() ${over()}, dense_rank() ${over()}, count(x) ${over()}, min(size) ${over()}, lag(id, 20) ${over()}`,
      `lead(n, 70, g) ${over()}, max(x) ${over('ROWS BETWEEN 9 PRECEDING AND 4 PRECEDING')}, bit_xor(id) ${over()}`,
    ]) {
      const [whole, ...others] = await Promise.all(
        sessions.map((session) => arraysOf(session, `SELECT id, ${calls} FROM t ORDER BY id`)),
      );
      expect(others, calls).toEqual([whole, whole]);
    }
  }
});
