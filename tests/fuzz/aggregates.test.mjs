// Every aggregate on random columns, groups and frames of a table large enough for each of the runtime's paths.
// Answers must be those of the aggregate's exact accumulator, and those of DuckDB where the two engines agree.
// ROUNDS=10 ROWS=400000 SEED=7 npx vitest run fuzz/aggregates runs more.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { FUNCTIONS } from '../../src/functions/registry.ts';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';
import { CALLS, COLUMNS, drawCall } from './aggregate-calls.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 1);
const ROWS = Number(process.env.ROWS ?? 140_000);
const SEED = Number(process.env.SEED ?? 1);
const CALLS_PER_QUERY = 4;
const TIMEOUT_MS = ROUNDS * ROWS * 3;

const CONFIGURATIONS = {
  'from files': { isCached: false },
  'from the cache, with shared dictionaries': { threads: 4, settings: { 'hearth.execution.batchRows': 5000 } },
  'when spilling': { memory: '6MB' },
  'with aggregates left whole': { isCached: false, settings: { 'hearth.optimizer.enabled': false } },
};
/** A window then runs in segments, where it can. */
const TINY_BATCHES = { isCached: false, settings: { 'hearth.execution.batchRows': 9 } };
const EXACT = { isCached: false, settings: { 'hearth.optimizer.enabled': false, 'hearth.execution.kernels': 'never' } };

const FEW_GROUPS = ['', 'label', 'small % 3, flag', 'stage', 'id % 200'];
const MANY_GROUPS = ['dense', 'wide', 'url', 'id - id % 3', 'id * 1000003', 'note'];
const FILTERS = ['flag', 'id % 1000 < 3', "label = 'a'", 'id < 0'];

let folder;
let duckdb;
const sessions = {};
const closers = [];

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'hearth-test-'));
  duckdb = await (await DuckDBInstance.create(':memory:')).connect();
  await duckdb.run(`CREATE TABLE t AS SELECT id, ${Object.entries(COLUMNS).map(([name, sql]) => `${sql} AS "${name}"`)}
    FROM (SELECT range AS id, (hash(range, ${SEED}) % ${Math.floor(ROWS / 6)})::BIGINT AS k, range * 2 > ${ROWS} AS late, ${ROWS} AS rows
          FROM range(${ROWS})) ORDER BY id`);
  await duckdb.run(`COPY t TO '${join(folder, 't.parquet')}' (ROW_GROUP_SIZE ${Math.ceil(ROWS / 6)})`);
  for (const [name, { isCached = true, ...options }] of Object.entries({
    ...CONFIGURATIONS,
    'tiny batches': TINY_BATCHES,
    exact: EXACT,
  })) {
    sessions[name] = await openSession(
      { ...options, onEnd: (close) => closers.push(close) },
      `CREATE TEMPORARY VIEW t USING parquet OPTIONS (path '${join(folder, 't.parquet')}')`,
      ...(isCached ? ['CACHE TABLE t'] : []),
    );
  }
}, 120_000);

afterAll(async () => {
  await Promise.all(closers.map((close) => close()));
  rmSync(folder, { recursive: true });
});

async function rowsIn(name, sql) {
  const result = await sessions[name]
    .query(sql)
    .catch((error) => expect.fail(`${error.stack}\n${error.cause}\n${sql}`));
  return result.arrays({ bigint: true });
}

const textOf = (value) => JSON.stringify(value, (_, part) => (typeof part === 'object' ? part : String(part)));

/** Doubles depend on the order in which they are added. */
function agree(a, b) {
  if (typeof a !== 'number' || typeof b !== 'number') return textOf(a) === textOf(b);
  return Object.is(a, b) || Math.abs(a - b) <= 1e-7 * Math.max(1, Math.abs(a));
}

function expectSame(rows, expected, description) {
  expect(rows.length, description).toBe(expected.length);
  for (const [i, row] of rows.entries()) {
    const column = row.findIndex((value, j) => !agree(value, expected[i][j]));
    if (column >= 0)
      expect.fail(
        `${description}\nRow ${i}, column ${column}: ${textOf(row[column]).slice(0, 300)} is not ${textOf(expected[i][column]).slice(0, 300)}`,
      );
  }
}

/** DuckDB gives decimals and dates as objects, and booleans and numbers as Hearth does. */
const plainly = (rows) =>
  rows.map((row) => row.map((value) => (value === null || typeof value === 'number' ? value : String(value))));

function drawQueries(random) {
  const templates = random.times(ROUNDS, () => random.shuffled(CALLS)).flat();
  const calls = templates.map((template) => drawCall(template, random));
  return random.times(Math.ceil(calls.length / CALLS_PER_QUERY), (i) =>
    calls.slice(i * CALLS_PER_QUERY, (i + 1) * CALLS_PER_QUERY),
  );
}

/** The order in which distinct values arrive is open, so an aggregate that shows it gets no DISTINCT. */
const takesDistinct = (sql) =>
  /^(count|sum|avg|try_sum|min|max|median|percentile|var_pop|regr_avgx|bit_xor)\(/.test(sql);

function withClauses({ sql, twin }, random) {
  const isDistinct = takesDistinct(sql) && random.chance(0.3);
  const filter = random.chance(0.25) ? random.pick(FILTERS) : 'true';
  const write = (call, condition) => {
    const text = isDistinct ? call.replace('(', '(DISTINCT ') : call;
    // A FILTER goes before IGNORE NULLS.
    return condition === 'true' ? text : text.replace(/( IGNORE NULLS)?$/, ` FILTER (WHERE ${condition})$1`);
  };
  return { sql: write(sql, filter), twin: twin && write(twin, filter) };
}

test('the fuzz calls every aggregate', () => {
  const names = FUNCTIONS.filter(({ kind, doc }) => kind === 'aggregate' && doc).map(({ name }) => name);
  expect(new Set(CALLS.map((call) => call.split('(')[0]))).toEqual(new Set(names));
});

test(
  'aggregates of groups give the exact answers',
  async () => {
    const random = seeded(SEED);
    for (const drawn of drawQueries(random)) {
      const calls = drawn.map((call) => withClauses(call, random));
      // Each group has a bitmap of 4 KB.
      const keys = random.pick(
        random.chance(0.5) || calls.some(({ sql }) => sql.startsWith('bitmap')) ? FEW_GROUPS : MANY_GROUPS,
      );
      const grouping = keys && `GROUP BY ${random.chance(0.15) ? `ROLLUP (${keys})` : keys}`;
      const query = (items) =>
        `SELECT min(id), count(*), ${items} FROM t ${grouping} HAVING min(id) % 47 = 0 OR count(*) > 2000 ORDER BY 1, 2`;
      const sql = query(calls.map((call) => call.sql));
      const expected = await rowsIn('exact', sql);
      for (const name of Object.keys(CONFIGURATIONS)) expectSame(await rowsIn(name, sql), expected, `${name}: ${sql}`);
      const theirs = (await duckdb.runAndReadAll(query(calls.map(({ twin = 'NULL' }) => twin)))).getRows();
      const shared = expected.map((row) => row.map((value, i) => (i < 2 || calls[i - 2].twin ? value : null)));
      expectSame(plainly(shared), plainly(theirs), `DuckDB: ${sql}`);
    }
  },
  TIMEOUT_MS,
);

const PARTITION_ROWS = 400;
const FRAMES = [
  [-PARTITION_ROWS, PARTITION_ROWS],
  [-PARTITION_ROWS, 0],
  [-3, 2],
  [-90, -1],
  [2, 120],
];

function frameSql([start, end]) {
  const bound = (offset) =>
    `${Math.abs(offset) === PARTITION_ROWS ? 'UNBOUNDED' : Math.abs(offset)} ${offset < 0 ? 'PRECEDING' : 'FOLLOWING'}`;
  return `ROWS BETWEEN ${bound(start)} AND ${bound(end)}`;
}

test(
  'aggregates over frames give what they give for the rows of each frame',
  async () => {
    const random = seeded(SEED + 1);
    const slides = ({ sql }) => !/^median|WITHIN GROUP/.test(sql);
    for (const calls of drawQueries(random).map((drawn) => drawn.filter(slides).map(({ sql }) => sql))) {
      const frame = random.pick(FRAMES);
      // Two partitions, between which the columns change their lanes.
      const first = Math.floor(ROWS / 2 / PARTITION_ROWS) * PARTITION_ROWS;
      const range = `id >= ${first} AND id < ${first + 2 * PARTITION_ROWS}`;
      const window = `(PARTITION BY id DIV ${PARTITION_ROWS} ORDER BY id ${frameSql(frame)})`;
      const sql = `SELECT * FROM (SELECT ${['id', ...calls.map((call) => `${call} OVER ${window}`)]} FROM t WHERE ${range})
        WHERE id % 57 = 0 OR (id + 1) % ${PARTITION_ROWS} < 2 ORDER BY id`;
      const isInFrame = `id - own BETWEEN ${frame[0]} AND ${frame[1]} AND id DIV ${PARTITION_ROWS} = own DIV ${PARTITION_ROWS}`;
      const filtered = calls.map((call) => call.replace(/( IGNORE NULLS)?$/, ` FILTER (WHERE ${isInFrame})$1`));
      const expected = await rowsIn(
        'exact',
        `SELECT ${['own', ...filtered]} FROM (SELECT * FROM t WHERE ${range})
         LATERAL VIEW explode(filter(sequence(${first}L, ${first + 2 * PARTITION_ROWS - 1}), n -> n % 57 = 0 OR (n + 1) % ${PARTITION_ROWS} < 2)) AS own
         GROUP BY own ORDER BY own`,
      );
      for (const name of [...Object.keys(CONFIGURATIONS), 'tiny batches'])
        expectSame(await rowsIn(name, sql), expected, `${name}: ${sql}`);
    }
  },
  TIMEOUT_MS,
);
