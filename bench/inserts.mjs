// Small inserts into a cached table, beside DuckDB on disk. Times, files and partitions must stay flat.
// Usage: node bench/inserts.mjs [INSERTS]
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Session } from '../dist/index.js';
import { openDuckdb, quantile, quoted, scratchFolder, timed } from './harness.mjs';

const INSERT_COUNT = Number(process.argv[2] ?? 20_000);
const REPORT_COUNT = 10;
const INSERTS_PER_QUERY = 10;
const ROWS_PER_INSERT = 5;
const LOADED_ROWS = 1_000_000;
const REPORT = 'SELECT sensor % 4, count(*), sum(level) FROM readings GROUP BY 1 ORDER BY 1';

const folder = scratchFolder();
const store = join(folder, 'store');
const session = await Session.open({ path: store });
const duckdb = await openDuckdb();
await duckdb.run(`ATTACH ${quoted(join(folder, 'peer.duckdb'))} AS peer; USE peer`);

const load = `CREATE TABLE readings AS
  SELECT n AS id, n % 500 AS sensor, concat('note ', n) AS note, n % 97 AS level FROM range(${LOADED_ROWS}) r(n)`;
await session.query(load);
await duckdb.run(load);
await session.query('CACHE TABLE readings');

function insertOf(number) {
  const ids = Array.from({ length: ROWS_PER_INSERT }, (_, i) => LOADED_ROWS + number * ROWS_PER_INSERT + i);
  return `INSERT INTO readings VALUES ${ids.map((id) => `(${id}, ${id % 500}, 'note ${id}', ${id % 97})`)}`;
}

/** Runs a statement in both engines, and notes their times. */
async function measure(sql, times) {
  const own = await timed(async () => (await session.query(sql)).arrays());
  const peer = await timed(async () => (await duckdb.runAndReadAll(sql)).getRows());
  times.own.push(own.ms);
  times.peer.push(peer.ms);
  return { own: own.value, peer: peer.value.map((row) => row.map(Number)) };
}

function summaryOf({ own, peer }) {
  const medianMs = quantile(own, 0.5);
  const ratio = medianMs / quantile(peer, 0.5);
  return `${medianMs.toFixed(2)} ms (${ratio.toFixed(2)} of DuckDB's; 99th percentile ${quantile(own, 0.99).toFixed(1)} ms)`;
}

for (let done = 0; done < INSERT_COUNT; ) {
  const inserts = { own: [], peer: [] };
  const queries = { own: [], peer: [] };
  while (inserts.own.length < INSERT_COUNT / REPORT_COUNT) {
    await measure(insertOf(done++), inserts);
    if (inserts.own.length % INSERTS_PER_QUERY !== 1) continue;
    const { own, peer } = await measure(REPORT, queries);
    assert.deepEqual(own, peer);
  }
  const [{ partitions }] = (await session.query('SHOW CACHE')).rows();
  const fileCount = readdirSync(store, { recursive: true }).length;
  console.log(
    `${done} inserts: insert ${summaryOf(inserts)}, query ${summaryOf(queries)}, ${fileCount} files, ${partitions} partitions`,
  );
}
await session.close();
duckdb.closeSync();
