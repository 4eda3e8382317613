// Random grouping, joins, sorts and windows over keys of every type, on tables large enough for each of the runtime's
// paths, against DuckDB. Keys change their lane, and gain NULLs, from one row group to the next.
// QUERIES=2000 ROWS=400000 SEED=7 npx vitest run fuzz/operators runs more.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';

const QUERIES = Number(process.env.QUERIES ?? 20);
const ROWS = Number(process.env.ROWS ?? 150_000);
const SEED = Number(process.env.SEED ?? 1);

/** Each takes the number of a value, and `late`, which holds in the later rows of a table. */
const KEYS = {
  small: '(k % 700 - 20)::INT',
  dense: 'if(late AND k % 11 = 0, NULL, k)::INT',
  growing:
    'CASE WHEN NOT late THEN k - 5 WHEN k % 3 = 0 THEN k * 4294967296 WHEN k % 3 = 1 THEN -k * 1007199254741 END',
  wide: 'if(k % 97 = 0, NULL, (hash(k) >> 1)::BIGINT * if(k % 2 = 0, 1, -1))',
  amount: 'if(k % 5 = 0, k, (hash(k) >> 1)::HUGEINT * (k % 1000 - 500))::DECIMAL(30, 2)',
  ratio: 'if(k % 89 = 0, NULL, k / 8 - 100)',
  flag: 'if(k % 7 = 0, NULL, k % 2 = 0)',
  label: "['a', 'b', '', 'é', NULL][k % 5 + 1]",
  url: "if(k % 101 = 0, NULL, 'https://example.com/' || md5(k::VARCHAR)[:k % 33] || k)",
  tags: "if(k % 13 = 0, NULL, [(k % 50)::VARCHAR, if(k % 4 = 0, NULL, 'x'), (k % 7)::VARCHAR][:k % 4])",
  place: "{'zone': if(k % 9 = 0, NULL, k % 300), 'name': (k % 17)::VARCHAR}",
};
const NAMES = Object.keys(KEYS);
const NESTED = ['tags', 'place'];
const SELECTIVE = ['dense', 'growing', 'wide', 'amount', 'ratio', 'url'];
const PRINTED = ['small', 'dense', 'growing', 'wide', 'label', 'url', 'flag'];
const ORDERED = ['small', 'dense', 'growing', 'wide', 'amount', 'ratio', 'url'];

const TABLES = { facts: [ROWS, ROWS / 8], others: [ROWS, ROWS * 4], few: [300, ROWS / 8] };
const tableSql = ([rowCount, valueCount]) =>
  `SELECT id, ${NAMES.map((name) => `${KEYS[name]} AS ${name}`)}
   FROM (SELECT range AS id, (hash(range, ${rowCount}) % ${Math.floor(valueCount)})::BIGINT AS k, range * 2 > ${rowCount} AS late FROM range(${rowCount}))`;

const JOINS = ['JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN'];
const TOTALS = 'count(*), count(a.id), count(b.id), sum(a.id), sum(b.id), sum((a.id * 31 + b.id) % 1009)';

function joined(random, left, right, condition) {
  if (random.chance(0.7)) return `SELECT ${TOTALS} FROM ${left} a ${random.pick(JOINS)} ${right} b ON ${condition}`;
  const exists = `${random.pick(['', 'NOT'])} EXISTS (SELECT 1 FROM ${right} b WHERE ${condition})`;
  return `SELECT count(*), sum(id) FROM ${left} a WHERE ${exists}`;
}

const SHAPES = [
  function grouping(random) {
    const keys = random.shuffled(NAMES).slice(0, 1 + random.below(3));
    const texts = keys.filter((key) => PRINTED.includes(key)).map((key) => `, CAST(${key} AS STRING)`);
    const source = random.pick(['facts', 'others', '(SELECT * FROM facts UNION ALL SELECT * FROM few) u']);
    return `SELECT min(id) AS first, count(*) AS n ${texts.join('')} FROM ${source} GROUP BY ${keys}
            HAVING min(id) % 53 = 0 OR count(*) > 100`;
  },
  function distinct(random) {
    const [group, counted] = random.shuffled(NAMES);
    return `SELECT n, count(*) FROM (SELECT count(DISTINCT ${counted}) AS n FROM facts GROUP BY ${group}) g GROUP BY n`;
  },
  function equalKeys(random) {
    const tests = [`a.KEY = b.KEY`.replaceAll('KEY', random.pick(SELECTIVE))];
    // DuckDB's = on nested values gives NULL where one of their parts is.
    if (random.chance(0.5)) tests.push('a.KEY IS NOT DISTINCT FROM b.KEY'.replaceAll('KEY', random.pick(NAMES)));
    return joined(random, ...random.shuffled(['facts', random.pick(['facts', 'others', 'few'])]), tests.join(' AND '));
  },
  function alternatives(random) {
    const cases = random.times(2 + random.below(2), () => 'a.KEY = b.KEY'.replaceAll('KEY', random.pick(SELECTIVE)));
    const sides = random.shuffled(['(SELECT * FROM facts WHERE id % 20 = 0)', 'few']);
    return joined(random, ...sides, cases.join(' OR '));
  },
  function ranges(random) {
    const compare = (operators, key = random.pick(ORDERED)) => `a.${key} ${random.pick(operators)} b.${key}`;
    const condition = random.pick([
      `${compare(['>', '>='], 'ratio')} AND a.ratio < b.ratio + b.id % 9`,
      'a.dense BETWEEN b.dense - 3 AND b.dense + 3',
      `${compare(['<', '>='])} AND ${compare(['>', '<='])}`,
      `a.label = b.label AND ${compare(['<', '>', '<=', '>='])}`,
    ]);
    return joined(random, ...random.shuffled(['(SELECT * FROM facts WHERE id % 100 = 0)', 'few']), condition);
  },
  function topRows(random) {
    const key = random.pick(['id', 'id', ...ORDERED, 'label']);
    const order = `${key} ${random.pick(['ASC', 'DESC'])} NULLS ${random.pick(['FIRST', 'LAST'])}`;
    const filter = random.pick(['true', 'small = 3', 'id % 50000 = 7', "label = 'a'"]);
    return `SELECT id, url FROM facts WHERE ${filter} ORDER BY ${order}, id LIMIT ${random.pick([1, 20, 3000])}`;
  },
  function windows(random) {
    const order = `${random.pick([...ORDERED, 'label'])} DESC NULLS LAST, id`;
    return `SELECT sum(n * id % 1009), max(n) FROM
      (SELECT id, row_number() OVER (PARTITION BY ${random.pick([...ORDERED, ...NESTED])} ORDER BY ${order}) AS n FROM facts) w`;
  },
];

let folder;
let duckdb;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'hearth-test-'));
  duckdb = await (await DuckDBInstance.create(':memory:')).connect();
  for (const [name, sizes] of Object.entries(TABLES)) {
    await duckdb.run(`CREATE TABLE ${name} AS ${tableSql(sizes)}`);
    await duckdb.run(`COPY ${name} TO '${join(folder, name)}.parquet' (ROW_GROUP_SIZE ${Math.ceil(ROWS / 6)})`);
  }
});

afterAll(() => rmSync(folder, { recursive: true }));

const linesOf = (rows) => rows.map((row) => row.map(String).join('|')).sort();

test.each([
  ['from files', { isCached: false }],
  ['from the cache, with shared dictionaries', { threads: 4, settings: { 'hearth.execution.batchRows': 5000 } }],
  ['when spilling', { memory: '6MB' }],
])(
  'random queries give the answers of DuckDB %s',
  async (name, { isCached = true, ...options }) => {
    const session = await openSession(options);
    for (const table of Object.keys(TABLES)) {
      await session.query(
        `CREATE TEMPORARY VIEW ${table} USING parquet OPTIONS (path '${join(folder, table)}.parquet')`,
      );
      if (isCached) await session.query(`CACHE TABLE ${table}`);
    }
    const random = seeded(SEED * 1000 + name.length);
    for (let i = 0; i < QUERIES; i++) {
      const sql = SHAPES[i % SHAPES.length](random);
      const ours = await session.query(sql).catch((error) => expect.fail(`${error.stack}\n${error.cause}\n${sql}`));
      const theirs = await duckdb.runAndReadAll(sql);
      expect(linesOf(ours.arrays({ bigint: true })), sql).toEqual(linesOf(theirs.getRows()));
    }
  },
  QUERIES * 10_000,
);
