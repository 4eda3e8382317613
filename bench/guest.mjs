// Runs statements that blow up rows, values and groups as a guest in a service would: with a budget of 256 MB and a heap
// of 512 MB. For each it prints the peak memory, the longest stall of the event loop, and by how much a timeout is outrun.
//   node bench/guest.mjs [FILTER]
import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Session } from '../dist/index.js';
import { openDuckdb, quoted, scratchFolder, timed } from './harness.mjs';

const WIDE = `SELECT ${Array.from({ length: 1000 }, (_, i) => `id / ${i + 3} AS c${i}`)} FROM range(100000)`;
const MANY_PARTITIONS = 'SELECT id, string(id) AS name, id % 3000 AS k FROM range(3000000)';

/** `~` stands for a folder. A query is streamed. */
const CASES = {
  'list of a whole window': 'SELECT sum(size(ids)) FROM (SELECT collect_list(id) OVER () AS ids FROM range(10000))',
  'lambda on a huge array': 'SELECT size(transform(sequence(1, 20000000), x -> struct(x, x)))',
  'list of 8 million structs': 'SELECT size(collect_list(struct(id, string(id)))) FROM range(8000000)',
  'sketches of 500,000 groups': 'SELECT approx_count_distinct(id) FROM range(4000000) GROUP BY id % 500000',
  'explode rows of 3 KB': `SELECT max(md5(concat(text, n))) FROM (SELECT repeat(string(id % 10), 3000) AS text FROM range(2000))
    LATERAL VIEW explode(sequence(1, 1000)) AS n`,
  'large constant': 'SELECT size(array_distinct(shuffle(sequence(1, 900000)))), size(array_sort(sequence(900000, 1)))',
  'large constant in VALUES': 'SELECT size(a) FROM VALUES (sort_array(sequence(2000000, 1))) AS t(a)',
  'JSON document of 18 MB': "SELECT size(items) FROM '~/18.json'",
  'JSON document of 76 MB': "SELECT size(items) FROM '~/76.json'",
  'stream long strings': "SELECT * FROM '~/long.parquet'",
  'aggregate long strings': "SELECT max(length(text)) FROM '~/long.parquet'",
  'copy long strings': "COPY (SELECT * FROM '~/long.parquet') TO '~/out/t.parquet'",
  'stream 1,000 columns': WIDE,
  'write 1,000 columns': `COPY (${WIDE}) TO '~/out/t.parquet'`,
  'write 1,000 columns as CSV': `COPY (${WIDE} WHERE id < 20000) TO '~/out/t.csv'`,
  'table of 1,000 columns': `CREATE TABLE t AS ${WIDE}`,
  'write 3,000 partitions': `COPY (${MANY_PARTITIONS}) TO '~/out/t' (partitionBy 'k')`,
  'table of 3,000 partitions': `CREATE TABLE t PARTITIONED BY (k) AS ${MANY_PARTITIONS}`,
};

async function runCase(name, folder, queryTimeoutMs) {
  const session = await Session.open({ threads: 2, memory: '256MB', queryTimeoutMs });
  const sql = CASES[name].replaceAll('~', folder);
  // Loading the parser and Arrow is not what is measured.
  for await (const _ of session.stream('SELECT 1'));
  let stallMs = 0;
  let tickedAt = performance.now();
  const timer = setInterval(() => {
    stallMs = Math.max(stallMs, performance.now() - tickedAt);
    tickedAt = performance.now();
  }, 5);
  let outcome = 'answer';
  const { ms } = await timed(async () => {
    try {
      if (sql.startsWith('SELECT')) for await (const _ of session.stream(sql));
      else await session.query(sql);
    } catch (error) {
      if (!/TIMEOUT|LIMIT_EXCEEDED|UNABLE_TO_ACQUIRE_MEMORY/.test(error.condition)) throw error;
      outcome = error.condition;
    }
  });
  await new Promise((resolve) => setTimeout(resolve, 10));
  clearInterval(timer);
  await session.close();
  return { outcome, ms, stallMs, peakMb: process.resourceUsage().maxRSS / 1024 };
}

function inChild(name, folder, timeoutMs = '') {
  const args = ['--max-old-space-size=512', import.meta.filename, '--case', name, folder, String(timeoutMs)];
  const result = JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
  rmSync(join(folder, 'out'), { recursive: true, force: true });
  return result;
}

function writeJsonDocument(folder, megabytes) {
  const itemOf = (_, id) => JSON.stringify({ id: 1_000_000 + id, name: `item ${1_000_000 + id}`, tags: ['a', 'b'] });
  const itemCount = (megabytes * 1e6) / (itemOf(undefined, 0).length + 1);
  writeFileSync(join(folder, `${megabytes}.json`), `{"items": [${Array.from({ length: itemCount }, itemOf)}]}`);
}

const [first = '', ...rest] = process.argv.slice(2);
if (first === '--case') console.log(JSON.stringify(await runCase(rest[0], rest[1], Number(rest[2]) || undefined)));
else if (first === '--generate') {
  for (const megabytes of [18, 76]) writeJsonDocument(rest[0], megabytes);
  const rows = 'SELECT i, repeat(md5(i::VARCHAR), 625) AS text FROM range(60000) r(i)';
  await (await openDuckdb()).run(`COPY (${rows}) TO ${quoted(join(rest[0], 'long.parquet'))}`);
} else {
  const folder = scratchFolder();
  const names = Object.keys(CASES).filter((name) => new RegExp(first).test(name));
  // A child inherits its parent's peak memory, so the files are made in a child too.
  if (names.some((name) => CASES[name].includes("FROM '~")))
    execFileSync(process.execPath, [import.meta.filename, '--generate', folder]);
  for (const name of names) {
    const { outcome, ms, stallMs, peakMb } = inChild(name, folder);
    const timeoutMs = Math.round(ms / 2);
    const lateMs = inChild(name, folder, timeoutMs).ms - timeoutMs;
    const figures = [
      `${(ms / 1000).toFixed(1)} s`,
      `peak ${peakMb.toFixed(0)} MB`,
      `stall ${stallMs.toFixed(0)} ms`,
      `timeout +${Math.max(0, lateMs).toFixed(0)} ms`,
      outcome,
    ];
    console.log(name.padEnd(28), figures.map((figure) => figure.padEnd(18)).join(''));
  }
}
