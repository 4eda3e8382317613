// Cached reports while rows arrive and go, beside DuckDB, which computes each afresh. Every answer is compared.
// Usage: node bench/refresh.mjs [ROWS]
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Session } from '../dist/index.js';
import { openDuckdb, quantile, scratchFolder, timed } from './harness.mjs';

const LOADED_ROWS = Number(process.argv[2] ?? 2_000_000);
const ROUNDS = 15;
const ROWS_PER_INSERT = 100;

/** Each is cached as it stands. All their columns are integers, and the first two tell their rows apart. */
const REPORTS = {
  'few groups': 'SELECT sensor % 10 AS a, level % 4 AS b, count(*) AS n, max(id) AS m FROM readings GROUP BY 1, 2',
  'many groups': 'SELECT hour AS a, sensor AS b, sum(level) AS n FROM readings GROUP BY 1, 2',
  'scattered groups': 'SELECT id * 7919 % 200003 AS a, sum(level) AS b FROM readings GROUP BY 1',
  'distinct values': 'SELECT level % 4 AS a, count(DISTINCT id * 7919 % 100003) AS b FROM readings GROUP BY 1',
  join: 'SELECT site AS a, sum(level) AS b FROM readings JOIN sensors USING (sensor) GROUP BY 1',
  'outer join': 'SELECT site AS a, count(id) AS b FROM sensors LEFT JOIN readings USING (sensor) GROUP BY 1',
  'top rows': 'SELECT level AS a, id AS b FROM readings ORDER BY level DESC, id DESC LIMIT 50',
};

const session = await Session.open({ path: join(scratchFolder(), 'store') });
const duckdb = await openDuckdb();

async function change(sql) {
  await session.query(sql);
  await duckdb.run(sql);
}

const readingsFrom = (first, count) =>
  `SELECT n AS id, n - n % 5000 AS hour, n * 31 % 500 AS sensor, n % 97 AS level FROM range(${first}, ${first + count}) r(n)`;

async function measure(report) {
  const sql = `SELECT * FROM (${report}) ORDER BY a DESC, b DESC LIMIT 20`;
  const own = await timed(() => session.query(sql));
  const peer = await timed(async () => (await duckdb.runAndReadAll(sql)).getRows());
  assert.deepEqual(
    own.value.arrays(),
    peer.value.map((row) => row.map(Number)),
  );
  return { ms: own.ms, ratio: own.ms / peer.ms, sourceRows: own.value.metrics.sourceRows };
}

function summaryOf(runs) {
  const median = (key) =>
    quantile(
      runs.map((run) => run[key]),
      0.5,
    );
  return `${median('ms').toFixed(1)} ms, ${median('ratio').toFixed(2)} of DuckDB's, ${median('sourceRows')} rows read`;
}

await change(`CREATE TABLE readings AS ${readingsFrom(0, LOADED_ROWS)}`);
await change('CREATE TABLE sensors AS SELECT n AS sensor, n % 37 AS site FROM range(600) r(n)');
let nextId = LOADED_ROWS;
let nextDeletedId = 0;
for (const [name, report] of Object.entries(REPORTS)) {
  await session.query(`CACHE TABLE report AS ${report}`);
  const afterInserts = [];
  const afterDeletes = [];
  for (let round = 0; round < ROUNDS; round++) {
    await change(`INSERT INTO readings ${readingsFrom(nextId, ROWS_PER_INSERT)}`);
    nextId += ROWS_PER_INSERT;
    afterInserts.push(await measure(report));
  }
  for (let round = 0; round < ROUNDS / 3; round++) {
    await change(`DELETE FROM readings WHERE id = ${nextDeletedId++}`);
    afterDeletes.push(await measure(report));
  }
  console.log(`${name}: after an insert ${summaryOf(afterInserts)}; after a delete ${summaryOf(afterDeletes)}`);
  await session.query('DROP VIEW report');
}
await session.close();
duckdb.closeSync();
