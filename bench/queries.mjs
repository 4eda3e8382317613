// Times every .sql file of a folder on Hearth and on DuckDB, in turns, and checks that their rows agree.
//   node bench/queries.mjs [FOLDER] [--data PARQUET_FOLDER] [--scale 1] [--runs 3]
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Session } from '../dist/index.js';
import { generateTables, geometricMean, loadTables, openDuckdb, quantile, timed } from './harness.mjs';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    data: { type: 'string' },
    scale: { type: 'string', default: '1' },
    runs: { type: 'string', default: '3' },
  },
});
const folder = positionals[0] ?? join(import.meta.dirname, 'workload');

/** The engines sum doubles in different orders, and give averages different scales. */
const isSame = (a, b) => String(a) === String(b) || Math.abs(a - b) <= 1e-6 * Math.max(1, Math.abs(a));
const agree = (ours, theirs) =>
  ours.length === theirs.length && ours.every((row, i) => row.every((value, j) => isSame(value, theirs[i][j])));

const [session, duckdb] = [await Session.open(), await openDuckdb()];
await loadTables(options.data ?? (await generateTables(duckdb, Number(options.scale))), session, duckdb);

const report = {};
for (const file of readdirSync(folder).filter((name) => name.endsWith('.sql'))) {
  const sql = readFileSync(join(folder, file), 'utf8');
  const [ours, theirs] = [[], []];
  for (let run = 0; run <= Number(options.runs); run++) {
    ours.push(await timed(() => session.query(sql)));
    theirs.push(await timed(() => duckdb.runAndReadAll(sql)));
  }
  if (!agree(ours[0].value.arrays(), theirs[0].value.getRowsJson())) throw new Error(`The rows of ${file} differ.`);
  const [hearthMs, duckdbMs] = [ours, theirs].map((runs) =>
    quantile(
      runs.slice(1).map(({ ms }) => ms),
      0.5,
    ),
  );
  report[file] = { hearthMs, duckdbMs, ratio: hearthMs / duckdbMs, firstRunRatio: ours[0].ms / theirs[0].ms };
}
await session.close();

const meanOf = (field) => geometricMean(Object.values(report).map((row) => row[field]));
report['geometric mean'] = { ratio: meanOf('ratio'), firstRunRatio: meanOf('firstRunRatio') };
console.table(
  JSON.parse(JSON.stringify(report), (_, value) => (typeof value === 'number' ? +value.toFixed(2) : value)),
);
