// Times each function and aggregate on cached columns, beside its twin in DuckDB, and lists the slowest first.
//   node bench/functions.mjs [REGEX] [--only scalars|aggregates|windows|generators] [--cpu] [--rows 1000000]
//     [--runs 3] [--threads N] [--zone UTC]
// --cpu compares the processor time of all threads, which other work on the machine disturbs less than elapsed time.
// The calls are in bench/calls, one to a line. DuckDB's spelling follows ` => ` if it differs, and `-` means it has none.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Session } from '../dist/index.js';
import { geometricMean, loadTables, openDuckdb, quantile, quoted, scratchFolder } from './harness.mjs';

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string' },
    cpu: { type: 'boolean' },
    rows: { type: 'string', default: '1000000' },
    runs: { type: 'string', default: '3' },
    threads: { type: 'string', default: String(availableParallelism()) },
    zone: { type: 'string', default: 'UTC' },
  },
});
const filter = new RegExp(positionals[0] ?? '');
const rowCount = Number(options.rows);

const draw = (salt, count) => `(hash(k, ${salt}) % ${count})::INT`;
const wordAt = (index) =>
  `['ash', 'Birch', 'cedar', 'elm', 'fir', 'hazel', 'larch', 'Maple', 'oak', 'pine', 'rowan', 'yew'][1 + ${index}]`;
const word = (salt) => wordAt(draw(salt, 12));

/** In DuckDB's dialect, over a row number `k`. */
const COLUMNS = {
  i: draw(1, 1000000),
  n: `if(${draw(2, 10)} = 0, NULL, 1 + ${draw(3, 20)})`,
  g: draw(4, 50000),
  id: '(hash(k, 5) >> 2)::BIGINT',
  visitor: `(hash(${draw(27, Math.ceil(rowCount / 10))}) >> 2)::BIGINT`,
  x: `${draw(6, 1000000)} / 1e6`,
  y: `(1 + ${draw(7, 1000000)}) / 1e3`,
  price: `(${draw(8, 1000000)} * 0.01)::DECIMAL(12, 2)`,
  huge: '(hash(k, 9)::DECIMAL(30, 0) * 0.0001)::DECIMAL(30, 4)',
  flag: `${draw(10, 2)} = 0`,
  d: `DATE '2020-01-01' + ${draw(11, 2000)}`,
  ts: "TIMESTAMP '2025-01-01' + to_microseconds(k * 7654321)",
  word: word(12),
  page: `'/docs/' || ${wordAt('g % 12')} || '/' || md5(g::VARCHAR)`,
  url: `'https://' || ${word(13)} || '.example.com/' || ${word(14)} || '/' || md5(k::VARCHAR)[:16] || '?v=' || k % 97`,
  phrase: `${word(15)} || ['  café ', ' погода ', ' tree ', ' leaf '][1 + ${draw(16, 4)}] || k || ' '`,
  digits: 'i::VARCHAR',
  real: 'y::VARCHAR',
  stamp: "strftime(ts, '%Y-%m-%d %H:%M:%S')",
  doc: `'{"tree":"' || word || '","n":' || i || ',"size":{"w":' || y || ',"h":' || g || '},"tags":[1,2,3]}'`,
  tags: `[${word(17)}, ${word(18)}, ${word(19)}, ${word(20)}][:1 + ${draw(21, 4)}]`,
  nums: `[${draw(22, 50)}, ${draw(23, 50)}, ${draw(24, 50)}, ${draw(25, 50)}, 7][:1 + ${draw(26, 5)}]`,
  place: '{city: word, lat: x, code: i}',
  attrs: "MAP {'a': i, 'b': g, word: 1}",
};

/** A scalar call is wrapped in an aggregate that costs next to nothing, and that neither engine can answer without it. */
const QUERIES = {
  scalars: [
    (call, peer) => ({
      label: call,
      ours: `count(r) FROM (SELECT ${call} AS r FROM t)`,
      theirs: `any_value(r) FROM (SELECT ${peer} AS r FROM t)`,
    }),
  ],
  aggregates: ['word', 'visitor'].map((key) => (call, peer) => ({
    label: `${call} BY ${key}`,
    ours: `count(r) FROM (SELECT ${call} AS r FROM t GROUP BY ${key})`,
    theirs: `any_value(r) FROM (SELECT ${peer} AS r FROM t GROUP BY ${key})`,
  })),
  windows: ['word', 'visitor'].map((key) => (call, peer) => {
    const over = (text) => text.replace('(W', `(PARTITION BY ${key} ORDER BY ts`);
    return {
      label: `${call} BY ${key}`,
      ours: `count(r) FROM (SELECT ${over(call)} AS r FROM t)`,
      theirs: `any_value(r) FROM (SELECT ${over(peer)} AS r FROM t)`,
    };
  }),
  generators: [
    (call, peer) => ({
      label: call,
      ours: `count(*) FROM t LATERAL VIEW ${call} v`,
      theirs: `count(*) FROM (SELECT ${peer} FROM t)`,
    }),
  ],
};

function casesOf(kind) {
  const lines = readFileSync(join(import.meta.dirname, 'calls', `${kind}.txt`), 'utf8').split('\n');
  return lines
    .filter((line) => line !== '' && !line.startsWith('#'))
    .flatMap((line) => {
      const [call, peer = call] = line.split(' => ');
      return QUERIES[kind].map((queriesOf) => ({ ...queriesOf(call, peer), hasTwin: peer !== '-' }));
    })
    .filter(({ label }) => filter.test(label));
}

function nowMs() {
  const { user, system } = process.cpuUsage();
  return options.cpu ? (user + system) / 1000 : performance.now();
}

/** The first run, and the median of the others, in nanoseconds for each row. */
async function measure(run) {
  const times = [];
  for (let i = 0; i <= Number(options.runs); i++) {
    const startedAt = nowMs();
    await run();
    times.push(((nowMs() - startedAt) * 1e6) / rowCount);
  }
  return { first: times[0], later: quantile(times.slice(1), 0.5) };
}

const threads = Number(options.threads);
const session = await Session.open({ threads, settings: { 'spark.sql.session.timeZone': options.zone } });
const duckdb = await openDuckdb(threads);
const folder = scratchFolder();
const columns = Object.entries(COLUMNS).map(([name, value]) => `${value} AS "${name}"`);
await duckdb.run(`COPY (SELECT ${columns} FROM range(${rowCount}) AS r(k)) TO ${quoted(join(folder, 't.parquet'))}`);
await loadTables(folder, session, duckdb);

const results = [];
for (const { label, ours, theirs, hasTwin } of (options.only ? [options.only] : Object.keys(QUERIES)).flatMap(
  casesOf,
)) {
  try {
    const hearth = await measure(() => session.query(`SELECT ${ours}`));
    const peer = hasTwin ? await measure(() => duckdb.run(`SELECT ${theirs}`)) : undefined;
    results.push({ label, hearth, peer, ratio: peer && hearth.later / peer.later });
  } catch (error) {
    console.error(`${label}: ${error.message.split('\n')[0]}`);
    process.exitCode = 1;
  }
}
await session.close();

const cell = (value, digits = 0) => (value?.toFixed(digits) ?? '-').padStart(7);
results.sort((a, b) => (b.ratio ?? 0) - (a.ratio ?? 0) || b.hearth.later - a.hearth.later);
console.log('  ratio Hearth  first DuckDB  (nanoseconds for each row)');
for (const { label, hearth, peer, ratio } of results)
  console.log(`${cell(ratio, 2)}${cell(hearth.later)}${cell(hearth.first)}${cell(peer?.later)}  ${label}`);
const ratios = results.flatMap(({ ratio }) => ratio ?? []);
const slowerCount = ratios.filter((ratio) => ratio > 1).length;
console.log(
  `Mean ratio ${geometricMean(ratios).toFixed(2)}; ${slowerCount} of ${ratios.length} are slower than DuckDB.`,
);
