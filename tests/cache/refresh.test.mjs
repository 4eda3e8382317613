// What a refresh reads and reports. tests/cache/refresh-property.test.mjs checks its answers more widely.
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const salesOf = (first, end) =>
  `SELECT id, id div 100 AS day, id % 7 AS shop, id div 10 AS buyer, id % 13 AS price FROM range(${first}, ${end})`;
const TABLES = [
  `CREATE TABLE sales AS ${salesOf(0, 3000)}`,
  'CREATE TABLE shops AS SELECT id AS shop, id % 2 AS region FROM range(7)',
];
const REPORT = 'SELECT shop, count(*), avg(price), max(id) FROM sales GROUP BY shop';

/** Checks the answer against the one without a cache, and gives the query's metrics. */
async function ask(session, sql) {
  const result = await session.query(sql);
  const plain = session.newSession();
  await plain.query('SET hearth.cache.reuse = false');
  const linesOf = (answer) => answer.format('hive').split('\n').sort();
  expect(linesOf(result)).toEqual(linesOf(await plain.query(sql)));
  await plain.close();
  return result.metrics;
}

const rowsReadBy = async (session, sql) => (await ask(session, sql)).sourceRows;

test('an entry says how it refreshes', async () => {
  const session = await openSession({}, ...TABLES);
  const incrementally = 'Incrementally, from the rows that change in sales.';
  for (const [sql, expected] of [
    [REPORT, incrementally],
    ['SELECT * FROM sales ORDER BY price LIMIT 3', incrementally],
    ['SELECT shop, rank() OVER (ORDER BY sum(price)) FROM sales GROUP BY shop ORDER BY 2', incrementally],
    [
      'SELECT region, count(id) FROM shops LEFT JOIN sales USING (shop) GROUP BY 1',
      `${incrementally} A change to shops may compute it again.`,
    ],
    ['SELECT * FROM sales ORDER BY price', 'As a whole, because it sorts all of its rows.'],
    ['SELECT id, rank() OVER (ORDER BY price) FROM sales', 'As a whole, because it has a window function.'],
    [
      'SELECT approx_percentile(price, 0.5) FROM sales',
      'As a whole, because approx_percentile() cannot be computed in parts.',
    ],
    [
      'SELECT count(*) FROM sales a JOIN sales b ON a.id = b.buyer',
      'As a whole, because it reads sales more than once.',
    ],
    [
      'SELECT count(id) FROM sales FULL JOIN shops USING (shop)',
      'As a whole, because a new row can change which rows of its join have a match.',
    ],
    ['SELECT id, rand() FROM sales', 'As a whole, because it is a snapshot.'],
  ]) {
    await session.query(`CACHE LAZY TABLE c AS ${sql}`);
    const [{ refresh }] = await entriesOf(session);
    expect(refresh, sql).toBe(expected);
    expect((await session.query(`EXPLAIN CACHE ${sql}`)).rows()).toMatchObject([{ refresh }]);
    await session.query('DROP VIEW c');
  }
});

test('an entry counts its refreshes', async () => {
  const session = await openSession({}, ...TABLES, `CACHE TABLE c AS ${REPORT}`);
  for (let round = 1; round <= 3; round++) {
    await session.query(`INSERT INTO sales ${salesOf(0, 5)}`);
    expect([await rowsReadBy(session, REPORT), await rowsReadBy(session, REPORT)]).toEqual([5, 0]);
    expect(await entriesOf(session)).toMatchObject([{ refreshes: round, rows: 7 }]);
  }
});

test('a report follows new rows across restarts, and leaves few blocks behind', async () => {
  const path = temporaryFolder();
  let session = await openSession({ path }, ...TABLES, `CACHE TABLE c AS ${REPORT}`);
  const restart = async () => {
    await session.close();
    session = await openSession({ path });
  };
  for (let round = 0; round < 12; round++) {
    await session.query(`INSERT INTO sales ${salesOf(0, 4)}`);
    if (round % 3 === 0) await restart();
    expect(await rowsReadBy(session, REPORT)).toBe(4);
    if (round % 4 > 0) continue;
    await restart();
    expect(await ask(session, REPORT)).toMatchObject({ sourceRows: 0, recomputedPartitions: 0 });
  }
  await session.close();
  expect(filesUnder(path, '.block').length).toBeLessThan(12);
});

test('new rows that are in no file yet are read once, without those that were deleted', async () => {
  const session = await openSession({}, ...TABLES, `CACHE TABLE report AS ${REPORT}`);
  await session.query(`INSERT INTO sales ${salesOf(3000, 3010)}`);
  expect(await rowsReadBy(session, REPORT)).toBe(10);
  await session.query(`INSERT INTO sales ${salesOf(3010, 3020)}`);
  await session.query('DELETE FROM sales WHERE id IN (3010, 3015)');
  expect(await rowsReadBy(session, REPORT)).toBe(8);
  await session.query(`INSERT INTO sales ${salesOf(3020, 3021)}`);
  await session.query('DELETE FROM sales WHERE id = 3020');
  expect(await rowsReadBy(session, REPORT)).toBe(0);
});

test('a damaged block of the last result is computed again', async () => {
  const path = temporaryFolder();
  const first = await openSession(
    { path },
    ...TABLES,
    `CACHE TABLE c AS ${REPORT}`,
    `INSERT INTO sales ${salesOf(0, 4)}`,
  );
  await first.close();
  for (const file of filesUnder(path, '.block'))
    writeFileSync(file, readFileSync(file).fill(7, statSync(file).size - 9));
  expect(await rowsReadBy(await openSession({ path }), REPORT)).toBeGreaterThanOrEqual(3000);
});

test('a removed file costs no reading, and a new one its own', async () => {
  const folder = join(temporaryFolder(), 'days');
  mkdirSync(folder);
  for (const day of [1, 2, 3]) writeFileSync(join(folder, `${day}.csv`), `n\n${day}\n${day * 10}\n`);
  const sql = `SELECT min(n), max(n), count(DISTINCT n) FROM '${folder}'`;
  const session = await openSession({}, `CACHE TABLE c AS ${sql}`);
  rmSync(join(folder, '3.csv'));
  expect(await rowsReadBy(session, sql)).toBe(0);
  writeFileSync(join(folder, '0.csv'), 'n\n-5\n');
  expect(await rowsReadBy(session, sql)).toBe(1);
});

test('many small files are kept in runs, which outlast a restart', async () => {
  const path = temporaryFolder();
  const folder = temporaryFolder();
  const write = (name, n) => writeFileSync(join(folder, `${name}.csv`), `n\n${n}\n`);
  for (let n = 1000; n < 1200; n++) write(n, n);
  const sql = `SELECT sum(n), hash(collect_list(n)) FROM '${folder}'`;
  const unordered = `SELECT max(n) FROM '${folder}'`;
  const first = await openSession({ path }, `CACHE TABLE c AS ${sql}`, `CACHE TABLE d AS ${unordered}`);
  write(2000, 1);
  expect([await rowsReadBy(first, sql), await rowsReadBy(first, unordered)]).toEqual([1, 1]);
  await first.close();
  expect(filesUnder(path, '.block').length).toBeLessThan(130);

  const second = await openSession({ path });
  write(2001, 2);
  expect([await rowsReadBy(second, sql), await rowsReadBy(second, unordered)]).toEqual([1, 1]);
  rmSync(join(folder, '1101.csv'));
  expect([await rowsReadBy(second, sql), await rowsReadBy(second, unordered)]).toEqual([3, 3]);
  // A list must have its values in the order of the files.
  write('1001a', 3);
  expect(await rowsReadBy(second, unordered)).toBe(1);
  expect(await rowsReadBy(second, sql)).toBe(5);
});

test('a delete reads again only the ranges that lost a row', async () => {
  const session = await openSession(
    {},
    ...TABLES,
    `CACHE TABLE c AS ${REPORT}`,
    `INSERT INTO sales ${salesOf(3000, 3050)}`,
  );
  await ask(session, REPORT);
  await session.query('DELETE FROM sales WHERE id > 3040');
  expect(await rowsReadBy(session, REPORT)).toBe(41);
});

test('new rows with new keys leave the rest of a join as it is', async () => {
  const sql = 'SELECT tier, sum(price) FROM sales LEFT JOIN buyers USING (buyer) GROUP BY tier';
  const buyers = 'CREATE TABLE buyers AS SELECT id AS buyer, id % 3 AS tier FROM range(1, 300)';
  const session = await openSession({}, ...TABLES, buyers, `CACHE TABLE c AS ${sql}`);
  await session.query('INSERT INTO buyers VALUES (300, 7)');
  await session.query(`INSERT INTO sales ${salesOf(3000, 3010)}`);
  expect(await rowsReadBy(session, sql)).toBe(1 + 10);
  await session.query('INSERT INTO buyers VALUES (0, 8)');
  expect(await rowsReadBy(session, sql)).toBeLessThanOrEqual(301 + 3010);
});

test.each(['JOIN', 'LEFT JOIN'])('a table that keeps growing comes to drive its %s to a larger one', async (join) => {
  const sql = `SELECT shop, sum(stars) FROM reviews ${join} sales USING (id) GROUP BY shop`;
  const reviews = 'CREATE TABLE reviews AS SELECT id * 3 AS id, id % 5 AS stars FROM range(600)';
  const session = await openSession({}, ...TABLES, reviews, `CACHE TABLE c AS ${sql}`);
  const read = [];
  for (let round = 0; round < 6; round++) {
    await session.query('INSERT INTO reviews VALUES (5, 1), (7000, 2)');
    read.push(await rowsReadBy(session, sql));
  }
  expect(read.slice(-2)).toEqual([2, 2]);
  for (let round = 0; round < 3; round++) {
    await session.query(`INSERT INTO sales ${salesOf(7000, 7001)}`);
    await ask(session, sql);
  }
  expect((await entriesOf(session))[0].refresh).toContain('the rows that change in sales.');
});

test('a change to a small table is joined to the groups of a large one', async () => {
  const sql = 'SELECT region, count(*), max(price) FROM sales LEFT JOIN shops USING (shop) GROUP BY region';
  const session = await openSession(
    {},
    `CREATE TABLE sales AS ${salesOf(0, 60_000)}`,
    TABLES[1],
    `CACHE TABLE c AS ${sql}`,
  );
  await session.query('DELETE FROM shops WHERE shop = 3');
  expect(await rowsReadBy(session, sql)).toBeLessThanOrEqual(7);
  for (let round = 0; round < 6; round++) {
    await session.query(`INSERT INTO sales ${salesOf(0, 9)}`);
    expect(await rowsReadBy(session, sql)).toBe(9);
  }
  await session.query('INSERT INTO shops VALUES (3, 5), (4, 5)');
  expect(await rowsReadBy(session, sql)).toBeLessThanOrEqual(9);
});

test('a rollup of another entry reads only what that gained', async () => {
  const session = await openSession({}, ...TABLES, 'CACHE TABLE sales', `CACHE TABLE c AS ${REPORT}`);
  for (let round = 0; round < 20; round++) {
    await session.query(`INSERT INTO sales ${salesOf(0, 5)}`);
    const { sourceRows, cacheRows } = await ask(session, REPORT);
    expect(sourceRows).toBe(5);
    expect(cacheRows).toBeLessThan(200);
  }
});

test('a long chain of entries follows a new row', async () => {
  const session = await openSession({}, ...TABLES, 'CACHE TABLE c0 AS SELECT id, price FROM sales');
  for (let link = 1; link <= 40; link++)
    await session.query(`CACHE TABLE c${link} AS SELECT id, price + 1 AS price FROM c${link - 1}`);
  await session.query(`INSERT INTO sales ${salesOf(0, 1)}`);
  const result = await session.query('SELECT count(*), min(price) FROM c40');
  expect([result.arrays(), result.metrics.sourceRows]).toEqual([[[3001, 40]], 1]);
});

test.each([
  ['by day', 'SELECT day, shop, price, count(*) FROM sales GROUP BY ALL'],
  ['without aggregates', 'SELECT DISTINCT hash(id) FROM sales'],
])('a large result %s keeps most of its blocks', async (_, sql) => {
  const session = await openSession({}, `CREATE TABLE sales AS ${salesOf(0, 150_000)}`, `CACHE TABLE c AS ${sql}`);
  const computed = [];
  for (let round = 0; round < 3; round++) {
    await session.query(`INSERT INTO sales ${salesOf(149_990 + round * 10, 150_010 + round * 10)}`);
    computed.push((await session.query('SELECT count(*) FROM c')).metrics.recomputedPartitions);
  }
  expect(computed.slice(1)).toEqual([1, 1]);
  expect((await entriesOf(session))[0].partitions).toBeGreaterThan(1);
  await session.query('DELETE FROM sales WHERE id > 150000');
  await ask(session, sql);
});

const SCATTERED_KEYS = [
  'nullif(hash(buyer), hash(5L))',
  'xxhash64(buyer), shop % 2',
  "concat('buyer ', nullif(pmod(buyer * 7919, 100003), 0))",
  "if(buyer = 5, double('NaN'), hash(buyer) * -0.5D * (buyer % 1000))",
  'array(hash(buyer), nullif(buyer % 3, 1))',
];

test.each(SCATTERED_KEYS.map((keys, i) => [keys, ['MEMORY_ONLY', 'MEMORY_AND_DISK_SER', 'DISK_ONLY'][i % 3]]))(
  'new rows for groups all over a large result are merged with those alone: %s, %s',
  async (keys, level) => {
    const sql = `SELECT ${keys}, count(*), avg(price), last(day), min(string(id)) FROM sales GROUP BY ALL`;
    const session = await openSession(
      {},
      `CREATE TABLE sales AS ${salesOf(0, 400_000)}`,
      `CACHE TABLE c OPTIONS ('storageLevel' '${level}') AS ${sql}`,
    );
    const insertFor = (buyers) =>
      session.query(`INSERT INTO sales SELECT -id, -1, id % 7, ${buyers}, id FROM range(60)`);
    for (const buyers of ['id * 1000', 'id * 701 + 5', 'id * 1000']) {
      await insertFor(buyers);
      await ask(session, sql);
    }
    // These groups have changed before, so they lie in one small block by now.
    await insertFor('id * 701 + 5');
    expect(await ask(session, sql)).toMatchObject({ sourceRows: 60, recomputedPartitions: 1 });
  },
);

test('a sum fails while it overflows, and only then', async () => {
  const sql = 'SELECT sum(n) FROM t';
  const session = await openSession(
    {},
    'CREATE TABLE t AS SELECT 9223372036854775800L AS n',
    `CACHE TABLE c AS ${sql}`,
  );
  await session.query('INSERT INTO t VALUES (100)');
  await expect(session.query(sql)).rejects.toMatchObject({ condition: 'ARITHMETIC_OVERFLOW' });
  await session.query('DELETE FROM t WHERE n = 100');
  await session.query('INSERT INTO t VALUES (-9223372036854775800L), (3)');
  expect(await arraysOf(session, sql)).toEqual([[3]]);
});

test('a sum of keys, each weighted by its count, fails only if the sum of the rows does', async () => {
  const session = await openSession(
    {},
    'CREATE TABLE t AS SELECT if(id % 2 = 0, 1, -1) * 5000000000000000000L AS n FROM range(4)',
    'CACHE TABLE c AS SELECT n, count(*) FROM t GROUP BY n',
  );
  expect(await arraysOf(session, 'SELECT sum(n) FROM t')).toEqual([[0]]);
  await expect(session.query('SELECT sum(n) FROM t WHERE n > 0')).rejects.toMatchObject({
    condition: 'ARITHMETIC_OVERFLOW',
  });
});

test('a floating sum does not keep the error of a deleted row', async () => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT 1.5D AS x', 'CACHE TABLE c AS SELECT sum(x) FROM t');
  await session.query('INSERT INTO t VALUES (1e30), (double("NaN"))');
  await session.query('TABLE c');
  await session.query('DELETE FROM t WHERE x > 2');
  expect(await arraysOf(session, 'TABLE c')).toEqual([[1.5]]);
});

test('groups that were made of times without a date run out at midnight', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime(Date.UTC(2030, 0, 1, 9));
  const sql = 'SELECT count(*) FROM t WHERE day(CAST(at AS TIMESTAMP)) = 2 HAVING count(*) >= 0';
  const session = await openSession({}, "CREATE TABLE t AS SELECT '2020-01-02' AS at", `CACHE TABLE c AS ${sql}`);
  for (const at of ['12:00', '2020-01-05']) {
    await session.query(`INSERT INTO t VALUES ('${at}')`);
    expect(await arraysOf(session, sql)).toEqual([[1]]);
  }
  vi.setSystemTime(Date.UTC(2030, 0, 2, 9));
  expect(await arraysOf(session, sql)).toEqual([[2]]);
});

test('a repeated PIVOT gains the columns of new rows', async () => {
  const session = await openSession({}, "CREATE TABLE t AS SELECT 'a' AS k, 1 AS n");
  await session.table('t').groupBy().pivot('k').sum('n').createOrReplaceTempView('p');
  const pivot = async () => (await session.query('TABLE p')).rows();
  expect(await pivot()).toEqual([{ a: 1 }]);
  await session.query("INSERT INTO t VALUES ('b', 2)");
  expect(await pivot()).toEqual([{ a: 1, b: 2 }]);
});

test('after a scattered delete, a query waits for few groups but not for nearly one for each row', async () => {
  const byShop = 'SELECT shop, sum(price) FROM sales GROUP BY 1';
  const byCustomer = 'SELECT id % 100003, sum(price) FROM sales GROUP BY 1';
  const session = await openSession(
    {},
    `CREATE TABLE sales AS ${salesOf(0, 600_000)}`,
    `CACHE TABLE by_shop AS ${byShop}`,
    `CACHE TABLE by_customer AS ${byCustomer}`,
    'DELETE FROM sales WHERE id % 10000 = 0',
  );
  const verdictOf = async (sql, entry) =>
    (await session.query(`EXPLAIN CACHE ${sql}`)).rows().find(({ name }) => name === entry);
  expect(await verdictOf(byShop, 'by_shop')).toMatchObject({ used: true });
  expect((await verdictOf(byCustomer, 'by_customer')).reason).toContain('in the background');
  expect(await ask(session, byCustomer)).toMatchObject({ cacheRows: 0 });
  await expect.poll(async () => (await verdictOf(byCustomer, 'by_customer')).used, { timeout: 60_000 }).toBe(true);
  expect(await rowsReadBy(session, byCustomer)).toBe(0);
});

test('a query that is much quicker than a refresh does without it', async () => {
  const fill = (salt) => `SELECT id, id + ${salt} AS a, id AS b, id AS c, id AS d FROM range(250000)`;
  const session = await openSession(
    {},
    `CREATE TABLE t AS ${fill(0)}`,
    'CACHE TABLE t',
    `INSERT OVERWRITE t ${fill(1)}`,
  );
  const sql = 'SELECT max(a) FROM t';
  const [verdict] = (await session.query(`EXPLAIN CACHE ${sql}`)).rows();
  expect(verdict).toMatchObject({ used: false, reason: expect.stringContaining('in the background') });
  expect(await ask(session, sql)).toMatchObject({ cacheRows: 0, recomputedPartitions: 0 });
  const isRefreshed = async () => (await session.query(`EXPLAIN CACHE ${sql}`)).rows()[0].used;
  await expect.poll(isRefreshed, { timeout: 60_000 }).toBe(true);
  expect(await ask(session, sql)).toMatchObject({ sourceRows: 0, cacheRows: 250_000 });

  // Dropping the table ends a refresh that is under way.
  await session.query(`INSERT OVERWRITE t ${fill(2)}`);
  expect(await arraysOf(session, sql)).toEqual([[250_001]]);
  await session.query('DROP TABLE t');
  expect(await entriesOf(session)).toEqual([]);
});
