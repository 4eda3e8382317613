// A statement that a template serves must answer as it does when it is planned by itself, and miss the cache no more.
// SHAPES=3000 makes a long run, and SEED another one.
import { expect, test } from 'vitest';
import { outcomeOf } from '../support/planning.mjs';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';

const SHAPES = Number(process.env.SHAPES ?? 120);
const SEED = Number(process.env.SEED ?? 1);
const SHAPES_PER_SCENE = 10;
const ENTRIES_PER_SCENE = 2;
const STATEMENTS_PER_SHAPE = 8;

/** In the rows' days St. John's sets its clocks back across midnight, and Sao Paulo skips one. */
const ZONES = ['UTC', 'America/St_Johns', 'America/Sao_Paulo', 'Asia/Kathmandu'];
const DAYS = ['2006-10-27', '2006-10-28', '2006-10-29', '2006-10-30', '2006-11-04', '2006-11-05', '2006-11-06'];

const TABLES = [
  `CREATE OR REPLACE TABLE t (shop INT, small SMALLINT, big BIGINT, price DECIMAL(10, 2), ratio DOUBLE, kind STRING,
    code CHAR(2), day DATE, ts TIMESTAMP, wall TIMESTAMP_NTZ, unread INT)`,
  'CREATE OR REPLACE TABLE shops AS SELECT int(id) AS shop, int(id % 2) AS region, 0 AS unused FROM range(5)',
];

const newRows = (first, count) => `INSERT INTO t
  SELECT nullif(id % 7, 6), id % 5, id % 9, id % 11 / 2, id % 4 - 1, chr(97 + id % 3), chr(97 + id % 4), date(ts), ts, ts, 0
  FROM (SELECT id, timestamp_seconds(1161907200 + id * 7919 % 1056 * 900) AS ts FROM range(${first}, ${first + count}))`;

const ENTRIES = [
  'SELECT shop, kind, date(ts), count(*), sum(price) FROM t GROUP BY ALL',
  "SELECT shop, date_trunc('hour', ts), count(*), sum(price) FROM t GROUP BY ALL",
  'SELECT shop, date(wall), count(*), sum(price) FROM t GROUP BY ALL',
  "SELECT shop, date(ts), count(DISTINCT big) FROM t WHERE ts >= DATE '2006-10-29' GROUP BY ALL",
  "SELECT shop, day, count(*), sum(price) FROM t WHERE kind = 'a' GROUP BY ALL",
  'SELECT shop, ts, price, big, kind FROM t WHERE shop IN (1, 2, 3)',
  'SELECT shop, kind, price FROM t WHERE shop > 2',
  'SELECT * FROM t',
];

/** Each gives the SQL of a constant, and the same as a parameter. All of one kind have one length. */
function digit(random) {
  const value = random.below(7);
  return { sql: `${value}`, value };
}
const text = (value) => ({ sql: `'${value}'`, value });
const letters = (random) => text(random.pick(['a', 'b', 'c', 'z']));
const padded = (random) => text(random.pick(['a  ', 'b  ', 'abc']));
const dayText = (random) => text(random.chance(0.05) ? '2006-13-01' : random.pick(DAYS));
function date(random) {
  const value = random.pick(DAYS);
  return { sql: `DATE '${value}'`, value };
}
function instant(random) {
  const written = `${random.pick(DAYS)} ${random.chance(0.8) ? '00:00' : random.pick(['01:00', '23:30'])}`;
  return { sql: `TIMESTAMP '${written}'`, value: new Date(`${written}Z`) };
}

const USUAL_COMPARED = [
  ['shop', digit],
  ['kind', letters],
  ['ts', date],
  ['ts', instant],
  ['ts', dayText],
];
const RARE_COMPARED = [
  ['small', digit],
  ['big', digit],
  ['price', digit],
  ['ratio', digit],
  ['12 DIV shop', digit],
  ['code', letters],
  ['code', padded],
  ['day', date],
  ['day', instant],
  ['date(ts)', date],
  ['wall', date],
];

const QUERIES = [
  (where) => `SELECT count(*), sum(price) FROM t WHERE ${where()}`,
  (where) => `SELECT date(ts), count(*) FROM t WHERE ${where()} GROUP BY 1`,
  (where) => `SELECT shop, sum(price), max(shop) FROM t WHERE ${where()} GROUP BY 1`,
  (where) => `SELECT date(ts), count(DISTINCT big) FROM t WHERE ${where()} GROUP BY 1`,
  (where) => `SELECT shop, price FROM t WHERE ${where()} ORDER BY 1, 2 LIMIT 7`,
  (where) => `SELECT region, count(*) FROM t LEFT JOIN shops USING (shop) WHERE ${where()} GROUP BY 1`,
  (where) => `SELECT count(*) FROM t WHERE ${where()} UNION ALL SELECT count(price) FROM t WHERE ${where()}`,
  (where) => `WITH c AS (SELECT shop FROM t WHERE ${where()}) SELECT count(*) FROM c JOIN c d USING (shop)`,
  (where) => `SELECT count(12 DIV shop) FROM shops LEFT SEMI JOIN (FROM t WHERE ${where()}) USING (shop)`,
  (where) => `SELECT count(*) FROM shops, LATERAL (SELECT price FROM t WHERE ${where()})`,
  (where) => `SELECT count(*) FROM t WHERE ${where()} GROUP BY window(ts, '1 day')`,
];

/** Gives a function that writes the statement anew, with other constants. */
function drawShape(random) {
  const usesParameters = random.chance(0.3);
  const makers = [];
  const slotFor = (make) => `{${makers.push(make) - 1}}`;
  const comparison = () => {
    const [compared, make] = random.pick(random.chance(0.8) ? USUAL_COMPARED : RARE_COMPARED);
    if (random.chance(0.1)) return `${compared} BETWEEN ${slotFor(make)} AND ${slotFor(make)}`;
    if (random.chance(0.05)) return `${slotFor(make)} < ${compared}`;
    const likely = compared === 'ts' ? ['>=', '<'] : ['='];
    return `${compared} ${random.pick(random.chance(0.7) ? likely : ['=', '<', '<=', '>', '>=', '<>'])} ${slotFor(make)}`;
  };
  const where = () => random.times(1 + random.below(2), comparison).join(random.chance(0.9) ? ' AND ' : ' OR ');
  const outline = `SELECT * FROM (${random.pick(QUERIES)(where)}) ORDER BY ALL`;
  return () => {
    const constants = makers.map((make) => make(random));
    const sql = outline.replace(/\{(\d+)\}/g, (_, slot) => (usesParameters ? '?' : constants[slot].sql));
    return { sql, params: usesParameters ? constants.map(({ value }) => value) : undefined };
  };
}

async function setScene(session, random) {
  const entries = random.times(
    random.below(ENTRIES_PER_SCENE + 1),
    (i) => `CACHE TABLE entry${i} AS ${random.pick(ENTRIES)}`,
  );
  const setup = [`SET TIME ZONE '${random.pick(ZONES)}'`, ...TABLES, newRows(0, 1000), ...entries];
  for (const sql of ['DROP VIEW IF EXISTS entry0', 'DROP VIEW IF EXISTS entry1', ...setup]) await session.query(sql);
  return setup.filter((sql) => /^(SET|CACHE)/.test(sql)).join('\n');
}

test(`${SHAPES} shapes of statement, each with changing constants`, { timeout: 0 }, async () => {
  const random = seeded(SEED);
  const session = await openSession();
  const seen = new Set();
  const served = { all: 0, fromCache: 0 };
  let scene;
  let insertedRows;
  for (let shape = 0; shape < SHAPES; shape++) {
    if (shape % SHAPES_PER_SCENE === 0) {
      scene = await setScene(session, random);
      insertedRows = 0;
    }
    const nextStatement = drawShape(random);
    for (let i = 0; i < STATEMENTS_PER_SHAPE; i++) {
      if (random.chance(0.1)) await session.query(newRows(insertedRows++, 1));
      const { sql, params } = nextStatement();
      const actual = await outcomeOf(session, sql, params);
      // No other statement has this comment, so none has left a plan for it.
      const expected = await outcomeOf(session, `${sql}\n-- ${shape} ${i}`, params);
      const context = `shape ${shape}\n${scene}\n${sql}\n${JSON.stringify(params)}\n`;
      expect(actual.answer, context).toEqual(expected.answer);
      // It comes first, and so may have brought the entries up to date for the other.
      const refreshedRows = insertedRows * ENTRIES_PER_SCENE;
      if (expected.read?.cacheRows > 0)
        expect(actual.read.sourceRows, context).toBeLessThanOrEqual(expected.read.sourceRows + refreshedRows);
      const isServed = expected.wasPlanned && !actual.wasPlanned && (params !== undefined || !seen.has(sql));
      seen.add(sql);
      served.all += Number(isServed);
      served.fromCache += Number(isServed && actual.read?.cacheRows > 0);
    }
  }
  console.log(`Templates served ${served.all} statements, ${served.fromCache} of them from the cache`);
  expect(served.all).toBeGreaterThanOrEqual(SHAPES);
  expect(served.fromCache * 10).toBeGreaterThanOrEqual(SHAPES);
});
