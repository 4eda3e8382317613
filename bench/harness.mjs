// What the benchmarks share: DuckDB as the peer, generated tables, and statistics.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, parse } from 'node:path';

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const geometricMean = (values) => Math.exp(values.reduce((sum, x) => sum + Math.log(x), 0) / values.length);
export const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

export async function timed(work) {
  const startedAt = performance.now();
  const value = await work();
  return { value, ms: performance.now() - startedAt };
}

/** It is removed when the process ends. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'hearth-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  return folder;
}

export async function openDuckdb(threads = availableParallelism()) {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  return (await DuckDBInstance.create(':memory:', { threads: String(threads) })).connect();
}

export const rowsSql = ({ rowCount, columns }) =>
  `SELECT ${columns.map(([name, type, sql]) => `(${sql})::${type} AS ${name}`)} FROM range(${Math.round(rowCount)}) r(i)`;

export async function generateTables(duckdb, scale, workload = 'orders') {
  const { tablesAt } = await import(`./${workload}.mjs`);
  const folder = scratchFolder();
  for (const [name, table] of Object.entries(tablesAt(scale)))
    await duckdb.run(`COPY (${rowsSql(table)}) TO ${quoted(join(folder, `${name}.parquet`))}`);
  return folder;
}

/** Each Parquet file of `folder` becomes a cached view in Hearth and, if it is given, a table in DuckDB. */
export async function loadTables(folder, session, duckdb) {
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.parquet'))) {
    const [name, path] = [parse(file).name, quoted(join(folder, file))];
    await session.query(`CREATE TEMPORARY VIEW ${name} USING parquet OPTIONS (path ${path})`);
    await session.query(`CACHE TABLE ${name}`);
    await duckdb?.run(`CREATE TABLE ${name} AS FROM ${path}`);
  }
}
