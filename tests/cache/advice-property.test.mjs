// Every advised statement runs as printed, and is then hit by the queries that it came from. WORKLOADS=500 makes a long run.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { arraysOf, entriesOf, openSession, temporaryFolder } from '../support/sessions.mjs';
import { Scene } from './rollup-pairs.mjs';

const WORKLOADS = Number(process.env.WORKLOADS ?? 18);

/** Each gives the statements that make a source of the rows of `many`, and how queries name it. */
const SOURCES = [
  (path) => [[`COPY many TO '${path}.csv'`], `'${path}.csv'`],
  (path) => [[`COPY many TO '${path}.parquet'`], `'${path}.parquet'`],
  (path) => [[`COPY many TO '${path}.parquet'`], `parquet.\`${path}.parquet\``],
  (path) => [[`COPY many TO '${path}.json'`], `'${path}.json'`],
  (path) => [[`COPY many TO '${path}.txt' (format 'csv', sep '|')`], `'${path}.txt' WITH (format 'csv', sep '|')`],
  (path) => [[`COPY many TO '${path}.csv'`], `csv.\`${path}.csv\` WITH (header 'true', inferSchema 'true')`],
  (path) => [
    [`COPY many TO '${path}.csv'`, `CREATE OR REPLACE TEMP VIEW \`a file\` AS SELECT * FROM '${path}.csv'`],
    '`a file`',
  ],
  () => [['CREATE TABLE shop.events AS TABLE many'], 'shop.events'],
  () => [
    ['CREATE TABLE shop.events AS TABLE many', 'CREATE VIEW shop.seen AS SELECT * FROM shop.events WHERE n > 1'],
    'shop.seen',
  ],
];

/** What happens between the queries and the advice, and how the queries are written after it. */
const INTERLUDES = [
  [['ALTER TABLE shop.events RENAME TO shop.facts'], (sql) => sql.replaceAll('shop.events', 'shop.facts')],
  [['ALTER TABLE shop.events RENAME COLUMN amount TO price'], (sql) => sql.replaceAll('amount', 'price')],
  [['USE shop'], (sql) => sql.replace(/(FROM|JOIN) kinds/g, '$1 default.kinds')],
  [['INSERT INTO shop.events SELECT * FROM many LIMIT 3'], (sql) => sql],
  [['CREATE TEMP VIEW kinds AS SELECT 1 AS other'], (sql) => sql.replace(/(FROM|JOIN) kinds/g, '$1 default.kinds')],
];

const answerOf = (session, sql) =>
  session.query(sql).then(
    (result) => result.format('hive').split('\n').sort(),
    ({ condition }) => condition,
  );

test(`the advice for ${WORKLOADS} workloads`, { timeout: 0 }, async () => {
  const random = seeded(Number(process.env.SEED ?? 1));
  const folder = temporaryFolder();
  const advisedSources = new Set();
  for (let workload = 0; workload < WORKLOADS; workload++) {
    const scene = new Scene(random);
    const [statements, source] = SOURCES[workload % SOURCES.length](join(folder, `part ${workload}`));
    const many = 'CREATE TEMP VIEW many AS SELECT events.* FROM events, range(40)';
    const session = await openSession({}, ...scene.setup(), many, 'CREATE DATABASE shop', ...statements);
    const { drawQuery } = scene.drawRollup();
    const drawn = random.times(5, () => drawQuery().replace('events e', `${source} e`));
    drawn.push(`SELECT n, kind FROM ${source} WHERE tenant = 1 ORDER BY n, kind LIMIT ${1 + random.below(3)}`);
    let queries = [...drawn, ...random.some(drawn, 0.6)];
    for (const sql of queries) await answerOf(session, sql);
    const [interlude, rewritten] = source === 'shop.events' ? random.pick(INTERLUDES) : [[], (sql) => sql];
    for (const sql of interlude) await session.query(sql);
    queries = queries.map(rewritten);
    const expected = [];
    const advice = await arraysOf(session, 'SHOW CACHE ADVICE');
    for (const sql of queries) expected.push(await answerOf(session, sql));

    for (const [, statement, uses] of advice) {
      const context = `workload ${workload}\n${statement}\n${queries.join('\n')}\n`;
      await expect(session.query(statement), context).resolves.toBeDefined();
      for (const [i, sql] of queries.entries())
        if (typeof expected[i] !== 'string') expect(await answerOf(session, sql), context).toEqual(expected[i]);
      expect((await entriesOf(session))[0].hits, context).toBeGreaterThanOrEqual(uses);
      await session.query('CLEAR CACHE');
      if (/part \d|shop\./.test(statement)) advisedSources.add(workload % SOURCES.length);
    }
    await session.close();
  }
  expect(advisedSources.size).toBe(SOURCES.length);
});

/** Aggregates whose partial states only automatic entries can hold. */
const STATEFUL = [
  'round(stddev(n), 6)',
  'median(n)',
  "median(CASE WHEN kind = 'a' THEN n END)",
  'round(variance(n) FILTER (WHERE tenant > 0), 6)',
  "approx_count_distinct(if(kind = 'b', amount, NULL))",
  "bool_or(n > 3) FILTER (WHERE kind = 'c')",
  'percentile(n, 0.25) FILTER (WHERE tenant > 5)',
];

test('hearth.cache.auto changes no answer', { timeout: 0 }, async () => {
  const random = seeded(Number(process.env.SEED ?? 1));
  let hits = 0;
  for (let workload = 0; workload < WORKLOADS / 6; workload++) {
    const scene = new Scene(random);
    const setup = [...scene.setup(), 'INSERT INTO events SELECT events.* FROM events, range(60)'];
    const plain = await openSession({}, ...setup);
    const automatic = await openSession({}, ...setup, 'SET hearth.cache.auto = true');
    const { drawQuery } = scene.drawRollup();
    const withState = (sql) =>
      sql.includes('PIVOT') ? sql : sql.replace('SELECT', `SELECT ${random.pick(STATEFUL)},`);
    const panels = [
      drawQuery(),
      drawQuery(),
      withState(drawQuery()),
      withState('SELECT kind FROM events WHERE tenant = 1 GROUP BY kind'),
    ];
    for (let round = 0; round < 6; round++) {
      const change = scene.change();
      if (round > 3) for (const session of [plain, automatic]) await session.query(change);
      for (const panel of panels) {
        const sql = panel.replace(/tenant = \d/, `tenant = ${round % 3}`);
        const expected = await answerOf(plain, sql);
        if (typeof expected !== 'string') expect(await answerOf(automatic, sql), sql).toEqual(expected);
      }
    }
    for (const entry of await entriesOf(automatic)) hits += entry.hits;
    await Promise.all([plain.close(), automatic.close()]);
  }
  expect(hits).toBeGreaterThan(0);
});
