// Reads a CSV file shaped like TPC-H's lineitem, with Hearth and with DuckDB, each in a new process.
//   node bench/csv.mjs [SCALE]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROWS_PER_SCALE = 6_000_000;
const pick = (salt, count) => `(hash(i, ${salt}) % ${count})::INT`;
const choice = (salt, words) => `${JSON.stringify(words).replaceAll('"', "'")}[1 + ${pick(salt, words.length)}]`;
const word = (salt) =>
  choice(salt, ['slyly', 'final', 'deposits,', 'among the', 'pending', 'requests', 'ironic', 'wake']);
const day = (salt) => `DATE '1992-01-02' + ${pick(salt, 2500)}`;

const COLUMNS = [
  ['l_orderkey', 'BIGINT', 'i // 4'],
  ['l_partkey', 'BIGINT', pick(1, 200_000)],
  ['l_suppkey', 'BIGINT', pick(2, 10_000)],
  ['l_linenumber', 'INT', 'i % 4 + 1'],
  ['l_quantity', 'DECIMAL(15,2)', `1 + ${pick(3, 50)}`],
  ['l_extendedprice', 'DECIMAL(15,2)', `900 + ${pick(4, 10_000_000)} / 100`],
  ['l_discount', 'DECIMAL(15,2)', `${pick(5, 11)} / 100`],
  ['l_tax', 'DECIMAL(15,2)', `${pick(6, 9)} / 100`],
  ['l_returnflag', 'STRING', choice(7, ['A', 'N', 'R'])],
  ['l_linestatus', 'STRING', choice(8, ['F', 'O'])],
  ['l_shipdate', 'DATE', day(9)],
  ['l_commitdate', 'DATE', day(10)],
  ['l_receiptdate', 'DATE', day(11)],
  ['l_shipinstruct', 'STRING', choice(12, ['DELIVER IN PERSON', 'COLLECT COD', 'NONE', 'TAKE BACK RETURN'])],
  ['l_shipmode', 'STRING', choice(13, ['AIR', 'MAIL', 'RAIL', 'SHIP', 'TRUCK'])],
  ['l_comment', 'STRING', `concat_ws(' ', ${word(14)}, ${word(15)}, ${word(16)})`],
];

/** Every column is read, and the answer shows that both engines read the same. */
const summary = (from) =>
  `SELECT ${COLUMNS.map(([name, type]) => {
    if (type === 'STRING') return `sum(length(${name}))`;
    return type === 'DATE' ? `year(max(${name}))` : `max(${name})`;
  })} FROM ${from}`;

async function openDuckdb() {
  const { DuckDBInstance } = await import('@duckdb/node-api');
  const connection = await (
    await DuckDBInstance.create(':memory:', { threads: String(availableParallelism()) })
  ).connect();
  return async (sql) => (await connection.runAndReadAll(sql)).getRowsJson();
}

const ENGINES = {
  async duckdb(path, types) {
    const run = await openDuckdb();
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
  const folder = mkdtempSync(join(tmpdir(), 'hearth-bench-csv-'));
  const path = join(folder, 'lineitem.csv');
  const columns = COLUMNS.map(([name, type, sql]) => `(${sql})::${type} AS ${name}`);
  const inProcess = (...args) => JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), ...args]));
  const run = await openDuckdb();
  try {
    // The smaller file shows whether memory grows with the file.
    for (const rowCount of [0.25, 1].map((share) => Math.round(share * scale * ROWS_PER_SCALE))) {
      await run(`COPY (SELECT ${columns} FROM range(${rowCount}) r(i)) TO '${path}'`);
      for (const types of ['declared', 'inferred']) {
        const [ours, theirs] = [inProcess('hearth', path, types), inProcess('duckdb', path, types)];
        if (ours.answer !== theirs.answer) throw new Error(`Hearth read ${ours.answer}, and DuckDB ${theirs.answer}.`);
        console.log(
          `${statSync(path).size >> 20} MB, types ${types}: ${(ours.seconds / theirs.seconds).toFixed(2)}x ` +
            `(Hearth ${ours.seconds.toFixed(2)} s with a peak of ${ours.peakMb} MB, DuckDB ${theirs.seconds.toFixed(2)} s)`,
        );
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const [first = '1', ...rest] = process.argv.slice(2);
await (first in ENGINES ? measure(first, ...rest) : compare(Number(first)));
