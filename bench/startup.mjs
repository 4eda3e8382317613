// Times `hearth -e 'SELECT 1'` against a Node script that does the same with DuckDB. Usage: node bench/startup.mjs [RUNS]
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const DUCKDB_SCRIPT = `
  import { DuckDBConnection } from '@duckdb/node-api';
  const connection = await DuckDBConnection.create();
  console.log((await connection.runAndReadAll('SELECT 1')).getRows()[0][0]);`;

const PROGRAMS = {
  hearth: ['dist/cli.js', '-e', 'SELECT 1'],
  duckdb: ['--input-type=module', '-e', DUCKDB_SCRIPT],
  'node alone': ['-p', '1'],
};

const root = fileURLToPath(new URL('..', import.meta.url));
const runs = Number(process.argv[2] ?? 21);

function elapsedMs(args) {
  const startedAt = performance.now();
  const output = execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8' });
  if (!output.includes('1')) throw new Error(`Unexpected output: ${output}`);
  return performance.now() - startedAt;
}

// The programs take turns, so that a busy moment slows them alike. The first round only warms the file cache.
const rounds = Array.from({ length: runs + 1 }, () => Object.values(PROGRAMS).map(elapsedMs)).slice(1);
const medians = Object.keys(PROGRAMS).map(
  (_, i) => rounds.map((round) => round[i]).sort((a, b) => a - b)[Math.floor(runs / 2)],
);
for (const [i, name] of Object.keys(PROGRAMS).entries()) console.log(`${name.padEnd(12)}${medians[i].toFixed(0)} ms`);
console.log(`hearth / duckdb: ${(medians[0] / medians[1]).toFixed(2)} (medians of ${runs} runs)`);
