// Times a workload on Hearth and on DuckDB, in turns, and checks that their rows agree.
//   node bench/queries.mjs [orders|requests] [--only PATTERN] [--scale 1] [--runs 3] [--threads N]
//   node bench/queries.mjs QUERY_FOLDER --data PARQUET_FOLDER
// A query file may give DuckDB a spelling of its own, after a line "-- DuckDB".
// "serial" is the share of Hearth's time in which it had at most one task to run, planning included.
import { subscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Session } from '../dist/index.js';
import { generateTables, geometricMean, loadTables, openDuckdb, quantile, timed } from './harness.mjs';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    data: { type: 'string' },
    only: { type: 'string', default: '' },
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
    threads: { type: 'string', default: String(availableParallelism()) },
  },
});
const [workload = 'orders'] = positionals;
const folder = options.data ? workload : join(import.meta.dirname, 'workloads', workload);

/** The engines sum doubles in different orders, and give averages different scales. */
const isSame = (a, b) =>
  String(a) === String(b) || (typeof a !== 'bigint' && Math.abs(a - b) <= 1e-6 * Math.max(1, Math.abs(a)));
const agree = (ours, theirs) =>
  ours.length === theirs.length && ours.every((row, i) => row.every((value, j) => isSame(value, theirs[i][j])));

let parallelMs = 0;
let lastChange = { at: 0, taskCount: 0 };
subscribe('hearth:workers', ({ taskCount }) => {
  const at = performance.now();
  if (lastChange.taskCount > 1) parallelMs += at - lastChange.at;
  lastChange = { at, taskCount };
});

const threads = Number(options.threads);
const session = await Session.open({ threads, settings: { 'spark.sql.session.timeZone': 'UTC' } });
const duckdb = await openDuckdb(threads);
// As in Spark, NULL is the least value.
await duckdb.run("SET default_null_order = 'nulls_first_on_asc_last_on_desc'");
await loadTables(options.data ?? (await generateTables(duckdb, Number(options.scale), workload)), session, duckdb);

const medianMs = (runs) =>
  quantile(
    runs.slice(1).map(({ ms }) => ms),
    0.5,
  );
const sumOf = (values) => values.reduce((sum, value) => sum + value, 0);

async function measure(file) {
  const [sql, peerSql = sql.replaceAll('`', '"')] = readFileSync(join(folder, file), 'utf8').split(/^-- DuckDB\n/m);
  const ours = [];
  const theirs = [];
  for (let run = 0; run <= Number(options.runs); run++) {
    if (run === 1) parallelMs = 0;
    ours.push(await timed(() => session.query(sql)));
    theirs.push(await timed(() => duckdb.runAndReadAll(peerSql)));
  }
  if (!agree(ours[0].value.arrays({ bigint: true }), theirs[0].value.getRowsJson()))
    throw new Error(`The rows of ${file} differ.`);
  return {
    hearthMs: medianMs(ours),
    duckdbMs: medianMs(theirs),
    ratio: medianMs(ours) / medianMs(theirs),
    firstRunRatio: ours[0].ms / theirs[0].ms,
    serial: 1 - parallelMs / sumOf(ours.slice(1).map(({ ms }) => ms)),
  };
}

const report = {};
for (const file of readdirSync(folder))
  if (file.endsWith('.sql') && new RegExp(options.only).test(file)) report[file] = await measure(file);
await session.close();

const rows = Object.values(report);
report.all = {
  ratio: geometricMean(rows.map(({ ratio }) => ratio)),
  firstRunRatio: geometricMean(rows.map(({ firstRunRatio }) => firstRunRatio)),
  serial: sumOf(rows.map(({ serial, hearthMs }) => serial * hearthMs)) / sumOf(rows.map(({ hearthMs }) => hearthMs)),
};
console.table(
  JSON.parse(JSON.stringify(report), (_, value) => (typeof value === 'number' ? +value.toFixed(2) : value)),
);
