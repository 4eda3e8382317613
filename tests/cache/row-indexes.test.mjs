// Scans that go through an index on a cached column, against the same queries on the tables themselves.
// QUERIES=2000 SEED=7 npx vitest run row-indexes runs more.
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { arraysOf, openSession } from '../support/sessions.mjs';

const QUERIES = Number(process.env.QUERIES ?? 80);
const SEED = Number(process.env.SEED ?? 1);

const rowsOf = (first, end) => `SELECT id, int(id DIV 3) AS basket, int(nullif(pmod(hash(id), 5000) - 700, 12)) AS item,
  date_add(DATE '2024-01-01', pmod(hash(id, 1), 400)) AS day, int(if(id % 4 = 0, 7, id % 900)) AS skewed,
  CAST(pmod(hash(id, 2), 9000) / 100 AS DECIMAL(9, 2)) AS price, concat('note ', id % 50) AS note FROM range(${first}, ${end})`;
const SETUP = [`CREATE TABLE sales AS ${rowsOf(0, 300_000)}`];

async function cachedSession(options = {}) {
  return openSession({ ...options, settings: { 'hearth.execution.batchRows': 4096 } }, ...SETUP, 'CACHE TABLE sales');
}

async function scannedRowsOf(session, sql) {
  const [[plan]] = await arraysOf(session, `EXPLAIN ANALYZE ${sql}`);
  return Number(/InMemoryTableScan sales.*rows=(\d+)/.exec(plan)[1]);
}

const untilIndexed = (session, sql) =>
  expect.poll(() => scannedRowsOf(session, sql), { timeout: 20_000 }).toBeLessThan(5000);

function conditionOf(random) {
  const item = () => random.below(5200) - 800;
  const first = item();
  const keys = (expr, count) => `(SELECT int(${expr}) FROM range(${random.below(count)}))`;
  return random.pick([
    `item = ${first}`,
    `item BETWEEN ${first} AND ${first + random.below(600)}`,
    `item IN (${random.times(1 + random.below(9), item)})`,
    `item IN (${first}, NULL)`,
    `(item < -690 OR item = ${first} OR item > 4290)`,
    `item IN ${keys(`id * 37 + ${first}`, 300)}`,
    `item NOT IN ${keys('id * 2', 300)}`,
    `basket IN ${keys(`pmod(hash(id, ${first}), 120000) - 9000`, 3000)}`,
    `basket BETWEEN ${first * 24} AND ${first * 24 + random.pick([0, 40, 5000])}`,
    `skewed = ${random.pick([7, 8, 901])}`,
    `day >= DATE '2024-03-01' AND day < date_add(DATE '2024-03-01', ${random.below(50)})`,
    `price < ${random.below(6)}.5`,
  ]);
}

const QUERY_SHAPES = [
  (where) => `SELECT count(*), sum(id), sum(price), max(note), count(item) FROM sales WHERE ${where}`,
  (where) => `SELECT note, count(*), min(id) FROM sales WHERE ${where} GROUP BY note ORDER BY note`,
  (where) => `SELECT * FROM sales WHERE ${where} ORDER BY price, id LIMIT 30`,
];

test(
  'filters and joins have the answers that they have without the cache, also while the table changes',
  async () => {
    const session = await cachedSession();
    const plain = await openSession({}, ...SETUP);
    for (const where of ['item = 5', 'basket IN (5, 50000, 99000)', 'skewed = 9', "day = '2024-02-01'", 'price = 3'])
      await untilIndexed(session, QUERY_SHAPES[0](where));
    const random = seeded(SEED);
    for (let i = 1; i <= QUERIES; i++) {
      const sql = random.pick(QUERY_SHAPES)(random.times(1 + random.below(2), () => conditionOf(random)).join(' AND '));
      expect(await arraysOf(session, sql), sql).toEqual(await arraysOf(plain, sql));
      if (i % 10 !== 0) continue;
      const first = random.below(300_000);
      const change = random.pick([
        `INSERT INTO sales ${rowsOf(first + i * 1e6, first + i * 1e6 + 50)}`,
        `DELETE FROM sales WHERE id BETWEEN ${first} AND ${first + 900}`,
        `UPDATE sales SET item = item + 1 WHERE id BETWEEN ${first} AND ${first + 90}`,
      ]);
      for (const each of [session, plain]) await each.query(change);
    }
  },
  60_000 + QUERIES * 1000,
);

test('rows come in the order of the table, and the count of cached rows is as without an index', async () => {
  const session = await cachedSession();
  const sql = 'SELECT id FROM sales WHERE item IN (4000, 3, 90)';
  const before = await session.query(sql);
  await untilIndexed(session, sql);
  const after = await session.query(sql);
  expect(after.arrays()).toEqual(before.arrays());
  expect(after.metrics.cacheRows).toBe(before.metrics.cacheRows);
});

test('an index gives its memory back with its entry', async () => {
  const session = await cachedSession();
  await untilIndexed(session, 'SELECT id FROM sales WHERE item = 3');
  await session.query('UNCACHE TABLE sales');
  expect(session.memoryUsage().cacheBytes).toBe(0);
});
