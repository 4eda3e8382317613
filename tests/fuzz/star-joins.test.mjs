// Random aggregates over a large table joined to small ones, against the same queries without the optimizer and the cache.
// These are grouped below their joins, filtered with SIMD, and keyed by dictionary codes.
// QUERIES=2000 SEED=7 npx vitest run star-joins runs more.
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { arraysOf, openSession } from '../support/sessions.mjs';

const QUERIES = Number(process.env.QUERIES ?? 50);
const SEED = Number(process.env.SEED ?? 1);

const TABLES = {
  visits: `SELECT int(nullif(pmod(hash(id), 61), 60)) AS day, int(nullif(pmod(hash(id, 1), 90), 7)) AS shop, int(id % 3000) AS guest,
    int(nullif(id % 13, 0)) AS items, CAST(id % 1000 / 8 AS DECIMAL(9, 2)) AS paid, double(id % 64) / 4 AS hours,
    concat('door ', id % 3) AS door FROM range(120000)`,
  days: `SELECT int(id) AS day, int(id DIV 7) AS week, elt(int(id % 3) + 1, 'sun', 'rain', NULL) AS weather FROM range(3, 58)`,
  // Some shops have two rows, and some have none.
  shops: `SELECT int(id % 70) AS shop, nullif(concat('town ', id % 9), 'town 4') AS town, int(id % 4) AS floors FROM range(85)`,
  guests: `SELECT int(id) AS guest, nullif(concat('guest ', id % 2500), 'guest 5') AS name, concat('land ', id % 5) AS land FROM range(2900)`,
};
const ATTRIBUTES = { days: ['week', 'weather'], shops: ['town', 'floors', 'upper(town)'], guests: ['name', 'land'] };
const CONDITIONS = {
  days: ["weather = 'sun'", 'week BETWEEN 2 AND 6', 'weather IS NULL'],
  shops: ['floors > 0', "town <> 'town 1'"],
  guests: ["land IN ('land 1', 'land 2', 'land 3')", "name LIKE '%1%'"],
};
const OWN_CONDITIONS = ['items > 2', "door <> 'door 1'", 'paid < 100'];
const VALUES = ['items', 'paid', 'hours', 'paid * 2 - items', 'paid / 2', '1'];

function aggregateOf(random, conditions) {
  const value = random.pick(VALUES);
  const name = random.pick(['sum', 'sum', 'count', 'avg', 'min', 'max']);
  const condition = random.pick(conditions);
  return random.pick([
    'count(*)',
    `${name}(${value})`,
    `${name}(${value}) FILTER (WHERE ${condition})`,
    `${name}(CASE WHEN ${condition} THEN ${value} END)`,
    `${name}(CASE WHEN ${condition} THEN ${value} WHEN ${random.pick(conditions)} THEN NULL ELSE 0 END)`,
    `count_if(${condition})`,
    `max_by(door, door) FILTER (WHERE ${condition})`,
    `bool_and(${condition})`,
  ]);
}

function queryOf(random) {
  const tables = random.shuffled(Object.keys(ATTRIBUTES)).slice(0, 1 + random.below(3));
  const joins = tables.map((table) => {
    const kind = random.pick(['', '', '', 'LEFT', 'LEFT', 'RIGHT', 'FULL', 'SEMI', 'ANTI']);
    const key = table.slice(0, -1);
    return {
      table,
      isVisible: kind !== 'SEMI' && kind !== 'ANTI',
      sql: `${kind} JOIN ${table} ON v.${key} = ${table}.${key}`,
    };
  });
  const visible = joins.filter(({ isVisible }) => isVisible).map(({ table }) => table);
  const conditions = [...visible.flatMap((table) => CONDITIONS[table]), random.pick(OWN_CONDITIONS)];
  const keys = random.some([...visible.flatMap((table) => ATTRIBUTES[table]), 'door'], 0.4);
  const aggregates = random.times(random.below(3) + (keys.length === 0 ? 1 : 0), () => aggregateOf(random, conditions));
  const grouping = keys.length === 0 ? '' : `GROUP BY ${random.chance(0.2) ? `ROLLUP (${keys})` : keys}`;
  return `SELECT ${[...keys, ...aggregates]} FROM visits v ${joins.map(({ sql }) => sql).join(' ')}
    WHERE ${['true', ...random.some(conditions, 0.1)].join(' AND ')} ${grouping}`;
}

const CREATIONS = Object.entries(TABLES).map(([name, sql]) => `CREATE TABLE ${name} AS ${sql}`);
const linesOf = async (session, sql) => (await arraysOf(session, sql)).map((row) => JSON.stringify(row)).sort();

test(
  'aggregates over joins have the answers that they have without the optimizer',
  async () => {
    const cached = Object.keys(TABLES).map((name) => `CACHE TABLE ${name}`);
    const quick = await openSession({ settings: { 'hearth.execution.batchRows': 4096 } }, ...CREATIONS, ...cached);
    const plain = await openSession({ settings: { 'hearth.optimizer.enabled': false } }, ...CREATIONS);
    const random = seeded(SEED);
    let groupedEarly = 0;
    for (let i = 0; i < QUERIES; i++) {
      const sql = queryOf(random);
      expect(await linesOf(quick, sql), sql).toEqual(await linesOf(plain, sql));
      const [[plan]] = await arraysOf(quick, `EXPLAIN ${sql}`);
      if (/Join[\s\S]*HashAggregate/.test(plan)) groupedEarly++;
    }
    expect(groupedEarly).toBeGreaterThan(QUERIES / 5);
  },
  QUERIES * 2000,
);

test('a total that overflows only in rows that a join removes is no error', async () => {
  const session = await openSession(
    {},
    'CREATE TABLE events AS SELECT int(id % 10) AS kind, if(id % 10 = 9, 9000000000000000000, 1) AS size FROM range(100000)',
    "CREATE TABLE kinds AS SELECT int(id) AS kind, 'known' AS label FROM range(9)",
  );
  const sql = 'SELECT label, sum(size) FROM events JOIN kinds ON events.kind + 0D = kinds.kind GROUP BY label';
  expect(await arraysOf(session, sql)).toEqual([['known', 90000]]);
});
