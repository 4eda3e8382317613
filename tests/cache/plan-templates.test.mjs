// Statements that differ only in the constants of their conditions share a plan, wherever that changes nothing.
import { expect, onTestFinished, test, vi } from 'vitest';
import { outcomeOf } from '../support/planning.mjs';
import { openSession } from '../support/sessions.mjs';

/** One visit for each shop from 0 to 4 in each hour of ten days. */
const VISITS = `CREATE TABLE visits AS SELECT int(id % 5) AS shop, int(id % 7) AS guest, 'unread' AS note,
  TIMESTAMP '2030-01-10' + make_interval(0, 0, 0, 0, int(id DIV 5)) AS ts FROM range(1200)`;
const DAILY = 'CACHE TABLE daily AS SELECT shop, date(ts) AS day, count(*) AS n FROM visits GROUP BY ALL';

const countSince = (shop, since) => `SELECT count(*) AS n FROM visits WHERE shop = ${shop} AND ts >= ${since}`;
const csvOf = (count) => `n\n${count}`;

/** The second statement of a shape leaves a template. */
async function sessionAfter(statements, queries) {
  const session = await openSession({}, VISITS, ...statements);
  for (const sql of queries) await session.query(sql);
  return session;
}

test('a query with other parameters is not planned again', async () => {
  const session = await openSession({}, VISITS);
  const sql = 'SELECT count(*) AS n FROM visits WHERE shop = :shop AND guest < :guest LIMIT :limit';
  for (const shop of [0, 1]) await session.query(sql, { params: { shop, guest: 1, limit: 1 } });
  expect(await outcomeOf(session, sql, { shop: 2, guest: 7, limit: 1 })).toMatchObject({
    answer: csvOf(240),
    wasPlanned: false,
  });
  expect((await outcomeOf(session, sql, { shop: 2, guest: 7, limit: 0 })).answer).toBe('n');
  expect((await outcomeOf(session, sql, { shop: null, guest: 7, limit: 1 })).answer).toBe(csvOf(0));
  expect((await outcomeOf(session, sql, { shop: 2, limit: 1 })).answer.condition).toBe('UNBOUND_SQL_PARAMETER');
});

test('a template reads a rollup for whole days, and follows new rows', async () => {
  const at = (time) => `TIMESTAMP '2030-01-${time}'`;
  const session = await sessionAfter([DAILY], [countSince(0, at('11 00:00')), countSince(1, at('12 00:00'))]);
  await session.query("INSERT INTO visits VALUES (2, 0, '', TIMESTAMP '2030-01-19 10:00')");
  expect(await outcomeOf(session, countSince(2, at('18 00:00')))).toEqual({
    answer: csvOf(49),
    read: { sourceRows: 1, cacheRows: 50 },
    wasPlanned: false,
  });
  expect(await outcomeOf(session, countSince(2, at('18 06:00')))).toMatchObject({
    answer: csvOf(43),
    wasPlanned: true,
  });
});

test('a template reads an entry of recent rows only for the dates that it has', async () => {
  const recent = "CACHE TABLE recent AS SELECT shop, ts FROM visits WHERE ts >= DATE '2030-01-15'";
  const since = (day) => countSince(1, `DATE '2030-01-${day}'`);
  const session = await sessionAfter([recent], [since(16), since(17)]);
  expect(await outcomeOf(session, since(19))).toEqual({
    answer: csvOf(24),
    read: { sourceRows: 0, cacheRows: 600 },
    wasPlanned: false,
  });
  expect(await outcomeOf(session, since(14))).toMatchObject({ answer: csvOf(144), read: { cacheRows: 0 } });
});

test('a template follows the date', async () => {
  const session = await openSession(
    {},
    VISITS,
    DAILY,
    'CREATE VIEW dated AS SELECT *, current_date AS today FROM visits',
  );
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const plannings = [];
  for (const day of [15, 16, 17, 18, 19]) {
    vi.setSystemTime(Date.UTC(2030, 0, day, 9));
    const { answer, wasPlanned } = await outcomeOf(session, countSince(1, 'current_date - 2'));
    expect(answer).toBe(csvOf((22 - day) * 24));
    plannings.push(wasPlanned);
    expect((await outcomeOf(session, countSince(1, "'12:00'"))).answer).toBe(csvOf((20 - day) * 24 - 12));
    for (const sql of [
      'SELECT max(day(current_date)) AS n FROM visits WHERE shop = 1',
      'SELECT max(day(today)) AS n FROM dated WHERE shop = 1',
      "SELECT max(day(ts)) AS n FROM (SELECT *, '12:00' AS noon FROM visits) WHERE ts < noon",
    ])
      expect((await outcomeOf(session, sql)).answer, sql).toBe(csvOf(day));
  }
  expect(plannings).toEqual([true, true, false, false, false]);
});

test('no template keeps a query from an entry that has its constant', async () => {
  const ofShop = (shop) => `SELECT count(guest) AS n FROM visits WHERE shop = ${shop}`;
  const third = 'CACHE TABLE third AS SELECT shop, guest FROM visits WHERE shop = 3';
  const session = await sessionAfter([third], [0, 1, 2, 4].map(ofShop));
  expect((await outcomeOf(session, ofShop(3))).read).toEqual({ sourceRows: 0, cacheRows: 240 });
});

test('no template keeps a second branch from the entry that the first one reads', async () => {
  const guests = 'SELECT date(ts), count(DISTINCT guest) FROM visits';
  const both = (time) => `${guests} GROUP BY 1 UNION ALL ${guests} WHERE ts >= TIMESTAMP '2030-01-${time}' GROUP BY 1`;
  const session = await sessionAfter(
    [`CACHE TABLE guests AS ${guests} GROUP BY 1`],
    [both('11 10:00'), both('12 11:00')],
  );
  expect((await outcomeOf(session, both('13 00:00'))).read.sourceRows).toBe(0);
});

test('a template ends with what it was made from', async () => {
  const since = (shop) => countSince(shop, "DATE '2030-01-19'");
  const session = await sessionAfter([], [since(0), since(1)]);
  await session.query(DAILY);
  expect((await outcomeOf(session, since(2))).read).toEqual({ sourceRows: 0, cacheRows: 50 });
  await session.query("SET TIME ZONE '+06:00'");
  expect((await outcomeOf(session, since(3))).answer).toBe(csvOf(30));
});

test('constants that analysis looks into mean what they do in a statement of their own', async () => {
  const session = await openSession(
    {},
    'CREATE TABLE items (code CHAR(3), price DECIMAL(38, 30), day DATE, unread INT)',
    "INSERT INTO items VALUES ('a', 1.000000000000000000000000000001, DATE '1970-01-01', 0)",
  );
  const countsFor = async (column, values) => {
    const counts = [];
    for (const value of values) {
      const result = await session.query(`SELECT count(*) FROM items WHERE ${column} = ?`, { params: [value] });
      counts.push(result.arrays()[0][0]);
    }
    return counts;
  };
  expect(await countsFor('code', ['abc', 'abd', 'a', 'a    ', 'b'])).toEqual([0, 0, 1, 1, 0]);
  expect(await countsFor('price', [2000000000, 2000000001, 1])).toEqual([0, 0, 0]);
  expect(await countsFor('day', ['2030-01-01', '2030-01-02', 'epoch', 'today'])).toEqual([0, 0, 1, 0]);
});

test('a name that comes from a parameter is no constant', async () => {
  const session = await openSession({}, VISITS);
  const sql = "SELECT max(IDENTIFIER(:name)) FROM visits WHERE :name <> 'ts'";
  const answers = [];
  for (const name of ['shop', 'shop', 'guest']) answers.push((await session.query(sql, { params: { name } })).arrays());
  expect(answers.flat(2)).toEqual([4, 4, 6]);
});
