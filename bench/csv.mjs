// Reads a CSV file shaped like TPC-H's lineitem, with Hearth and with DuckDB, each in a new process.
//   node bench/csv.mjs [SCALE]
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { openDuckdb, rowsSql, scratchFolder } from './harness.mjs';
import { tablesAt } from './orders.mjs';

const COLUMNS = tablesAt(1).lineitem.columns;

/** Every column is read, and the answer shows that both engines read the same. */
const summary = (from) =>
  `SELECT ${COLUMNS.map(([name, type]) => {
    if (type === 'STRING') return `sum(length(${name}))`;
    return type === 'DATE' ? `year(max(${name}))` : `max(${name})`;
  })} FROM ${from}`;

const ENGINES = {
  async duckdb(path, types) {
    const duckdb = await openDuckdb();
    const run = async (sql) => (await duckdb.runAndReadAll(sql)).getRowsJson();
    const columns = COLUMNS.map(([name, type]) => `${name}: '${type}'`);
    return () =>
      run(summary(types === 'declared' ? `read_csv('${path}', header = true, columns = {${columns}})` : `'${path}'`));
  },
  async hearth(path, types) {
    const session = await (await import('../dist/index.js')).Session.open();
    const columns = COLUMNS.map(([name, type]) => `${name} ${type}`);
    return async () => {
      if (types === 'declared')
        await session.query(`CREATE TEMP VIEW t (${columns}) USING csv OPTIONS (path '${path}', header true)`);
      const result = await session.query(summary(types === 'declared' ? 't' : `'${path}'`));
      await session.close();
      return result.arrays();
    };
  },
};

async function measure(engine, path, types) {
  const read = await ENGINES[engine](path, types);
  const startedAt = performance.now();
  const [answer] = await read();
  const seconds = (performance.now() - startedAt) / 1000;
  console.log(
    JSON.stringify({ seconds, peakMb: process.resourceUsage().maxRSS >> 10, answer: answer.map(Number).join() }),
  );
}

async function compare(scale) {
  const path = join(scratchFolder(), 'lineitem.csv');
  const inProcess = (...args) => JSON.parse(execFileSync(process.execPath, [import.meta.filename, ...args]));
  const duckdb = await openDuckdb();
  // The smaller file shows whether memory grows with the file.
  for (const share of [0.25, 1]) {
    await duckdb.run(`COPY (${rowsSql(tablesAt(share * scale).lineitem)}) TO '${path}'`);
    for (const types of ['declared', 'inferred']) {
      const [ours, theirs] = [inProcess('hearth', path, types), inProcess('duckdb', path, types)];
      if (ours.answer !== theirs.answer) throw new Error(`Hearth read ${ours.answer}, and DuckDB ${theirs.answer}.`);
      console.log(
        `${statSync(path).size >> 20} MB, types ${types}: ${(ours.seconds / theirs.seconds).toFixed(2)}x ` +
          `(Hearth ${ours.seconds.toFixed(2)} s with a peak of ${ours.peakMb} MB, DuckDB ${theirs.seconds.toFixed(2)} s)`,
      );
    }
  }
}

const [first = '1', ...rest] = process.argv.slice(2);
await (first in ENGINES ? measure(first, ...rest) : compare(Number(first)));
