// Random filters, joins, top-N and nested fields on Parquet files of many layouts. The right answers come from the same
// rows in the cache, computed without any file. QUERIES=3000 makes the long run, and SEED another one.
// LAYOUTS names a folder of larger fixtures, which have ROWS rows.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { openSession } from '../support/sessions.mjs';
import { startFakeS3 } from './fake-s3.mjs';
import { FIXTURE_ROWS, rowsSql } from './parquet-layouts/rows.mjs';
import { duckdb } from './workspace.mjs';

const QUERIES = Number(process.env.QUERIES ?? 30);
const SEED = Number(process.env.SEED ?? 1);
const LAYOUTS = process.env.LAYOUTS ?? join(import.meta.dirname, 'parquet-layouts');
const LAYOUT_ROWS = Number(process.env.ROWS ?? FIXTURE_ROWS);

const SCALARS = 'id step small flag gappy wide mixed ratio single price huge mode name note bytes day instant'.split(
  ' ',
);
const FIELDS = [
  'place.city',
  'place.at.x',
  'place.at.y',
  'size(tags)',
  'size(items)',
  'lookup.a.n',
  'get(items, 0).sku',
];
const NESTED = [
  'tags',
  'place',
  'place.at',
  'place IS NULL',
  'place.at IS NULL',
  'items',
  'items.sku',
  'items.sizes',
  'lookup',
];

const folder = mkdtempSync(join(tmpdir(), 'hearth-parquet-fuzz-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** For each column and field, some of its values as SQL. */
async function literalsOf(session, random, rowCount) {
  const terms = [...SCALARS, ...FIELDS];
  const ids = random.times(30, () => random.below(rowCount));
  const { columns } = await session.query(`SELECT ${terms} FROM expected LIMIT 0`);
  const texts = terms.map((term) => (term === 'bytes' ? 'hex(bytes)' : `string(${term})`));
  const rows = (await session.query(`SELECT ${texts} FROM expected WHERE id IN (${ids})`)).arrays();
  const literalOf = (text, { type }) =>
    text === null ? 'NULL' : type === 'binary' ? `X'${text}'` : `CAST('${text}' AS ${type})`;
  return new Map(terms.map((term, i) => [term, rows.map((row) => literalOf(row[i], columns[i]))]));
}

function conditionOf(random, literals, depth = 0) {
  const term = random.pick(random.chance(0.8) ? SCALARS : FIELDS);
  const value = () => random.pick(literals.get(term));
  const inner = () => conditionOf(random, literals, depth + 1);
  const simple = [
    () => `${term} = ${value()}`,
    () => `${term} ${random.pick(['<', '<=', '>', '>=', '<>', '<=>'])} ${value()}`,
    () => `${term} BETWEEN ${value()} AND ${value()}`,
    () => `${term} IN (${random.times(3, value)})`,
    () => `${term} IS ${random.pick(['', 'NOT '])}NULL`,
    () =>
      random.pick([
        `step = ${random.below(200)}`,
        "mode = 'cab'",
        "coalesce(mode, 'cab') = 'cab'",
        `note = 'n${random.below(5)}'`,
        `note LIKE '${random.below(10)}%'`,
        `name LIKE '%${random.below(100)}é%'`,
        `array_contains(tags, 't${random.below(6)}')`,
        `id % ${2 + random.below(300)} = 1`,
        'small < step',
        // Each of these fails on rows that its guard removes.
        'small <> 0 AND 12 div small > 2',
        "note NOT LIKE 'n%' AND int(note) > 0",
      ]),
  ];
  const compound = [() => `(${inner()} OR ${inner()})`, () => `(${inner()} AND ${inner()})`, () => `NOT (${inner()})`];
  return `(${random.pick(depth < 2 && random.chance(0.25) ? compound : simple)()})`;
}

/** `$t` stands for the table. Rows come in the order of the file, unless the query sorts them. */
function queryOf(random, literals, rowCount) {
  const conditions = random.times(1 + random.below(3), () => conditionOf(random, literals));
  const where = `WHERE ${conditions.join(' AND ')}`;
  const items = ['id', ...random.some([...SCALARS, ...FIELDS, ...NESTED], 0.15)].map((term, i) => `${term} AS c${i}`);
  const order = `${random.pick([...SCALARS, ...FIELDS])} ${random.pick(['ASC', 'DESC'])} NULLS ${random.pick(['FIRST', 'LAST'])}`;
  const first = random.below(rowCount);
  const keys = `(SELECT id * ${1 + random.below(3)} AS k FROM range(${first}, ${first + random.below(90)}))`;
  const key = random.pick(['id', 'step', 'gappy', 'mixed']);
  return random.pick([
    `SELECT ${items} FROM $t ${where}`,
    `SELECT ${items} FROM $t ${where}`,
    `SELECT count(*) FROM $t ${where}`,
    `SELECT ${items} FROM $t ${where} LIMIT ${random.below(30)}`,
    `SELECT ${items} FROM $t ${random.pick(['', where])} ORDER BY ${order}, id LIMIT ${1 + random.below(9)}`,
    `SELECT ${items} FROM $t JOIN ${keys} ON k = ${key} ${random.pick(['', where])} ORDER BY id`,
    `SELECT id, item.${random.pick(['sku', 'sizes'])} FROM $t LATERAL VIEW OUTER explode(items) AS item ${where}`,
    `SELECT id, ${random.pick(['sku', 'sizes'])} FROM $t LATERAL VIEW inline(items) AS sku, sizes ${where}`,
    `SELECT p.x, p.y FROM (SELECT place.at AS p, id FROM $t ${where} ORDER BY id DESC LIMIT 40) ORDER BY id`,
  ]);
}

async function compare(session, table, rowCount, seed, queryCount = QUERIES) {
  const random = seeded(SEED * 1000 + seed);
  const literals = await literalsOf(session, random, rowCount);
  const textOf = (sql) => session.query(sql).then((result) => result.format('hive'));
  expect(await textOf(`SELECT * FROM ${table}`)).toBe(await textOf('SELECT * FROM expected'));
  for (let i = 0; i < queryCount; i++) {
    const sql = queryOf(random, literals, rowCount);
    await session.query('RESET hearth.execution.batchRows');
    // A guard under OR or NOT may not hold, and then the query says nothing.
    const expected = await textOf(sql.replace('$t', 'expected')).catch((error) =>
      /DIVIDE_BY_ZERO|CAST_INVALID_INPUT/.test(error.condition) ? undefined : Promise.reject(error),
    );
    if (expected === undefined) continue;
    const batchRows = random.pick([Math.ceil(rowCount / 200), Math.ceil(rowCount / 17), 32768]);
    await session.query(`SET hearth.execution.batchRows = ${batchRows}`);
    await session.query(`SET hearth.execution.inlineRows = ${random.pick([0, 1e6])}`);
    expect(await textOf(sql.replace('$t', table)), `${sql} in batches of ${batchRows}`).toBe(expected);
  }
}

async function withExpected(session, rowCount) {
  await session.query(`CACHE TABLE expected AS ${rowsSql(rowCount)}`);
  return session;
}

test.for(['split-lists', 'indexed', 'second-version'])("pyarrow's layout %s", async (name) => {
  const session = await withExpected(await openSession(), LAYOUT_ROWS);
  await compare(session, `parquet.\`${join(LAYOUTS, name)}.parquet\``, LAYOUT_ROWS, name.length);
});

test.for([
  'ROW_GROUP_SIZE 2048',
  'PARQUET_VERSION V2, COMPRESSION gzip, DICTIONARY_SIZE_LIMIT 8',
  'COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 100000',
])("DuckDB's layout with %s", async (options) => {
  const rowCount = 9000;
  const session = await withExpected(await openSession(), rowCount);
  const source = join(folder, 'source.parquet');
  const path = join(folder, `duckdb-${options.length}.parquet`);
  await session.query(`COPY expected TO '${source}'`);
  await duckdb(`COPY (FROM '${source}') TO '${path}' (${options})`);
  await compare(session, `parquet.\`${path}\``, rowCount, options.length);
});

test("Hearth's layout, as DuckDB reads it too", async () => {
  const rowCount = 40_000;
  const session = await withExpected(await openSession(), rowCount);
  const path = join(folder, 'hearth.parquet');
  const copy = join(folder, 'copy.parquet');
  await session.query(`COPY expected TO '${path}'`);
  await compare(session, `parquet.\`${path}\``, rowCount, 2, QUERIES / 2);
  await duckdb(`COPY (FROM '${path}') TO '${copy}'`);
  await compare(session, `parquet.\`${copy}\``, rowCount, 2, 0);
});

test('a managed table with deleted rows', async () => {
  const rowCount = 50_000;
  const isDeleted = 'id % 11 = 3 OR id BETWEEN 9000 AND 27000';
  const session = await openSession();
  await session.query(`CACHE TABLE whole AS ${rowsSql(rowCount)}`);
  await session.query(`CACHE TABLE expected AS SELECT * FROM whole WHERE NOT (${isDeleted})`);
  await session.query('CREATE TABLE t AS SELECT * FROM whole');
  await session.query(`DELETE FROM t WHERE ${isDeleted}`);
  await compare(session, 't', rowCount, 0, QUERIES / 2);
});

test('a file in S3', async () => {
  const { session } = await startFakeS3({ 't.parquet': readFileSync(join(LAYOUTS, 'indexed.parquet')) });
  await compare(await withExpected(session, LAYOUT_ROWS), 'parquet.`s3://b/t.parquet`', LAYOUT_ROWS, 1, QUERIES / 3);
});
