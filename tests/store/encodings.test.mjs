// The files of managed tables have Parquet's delta encodings and Bloom filters, which DuckDB must read as Hearth does.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, onTestFinished, test } from 'vitest';
import { arraysOf, openSession, temporaryFolder } from '../support/sessions.mjs';

const COLUMNS = {
  constant_step: 'id * 1000003',
  falling: 'cast(-id * 7 - hash(id) % 5 AS INT)',
  wrapping_int: 'cast(if(id % 2 = 0, 2147483647 - id, -2147483648 + id) AS INT)',
  wrapping_long: 'if(id % 2 = 0, 9223372036854775807 - id, -9223372036854775807 + id)',
  every_width: 'shiftright(xxhash64(id), cast(id div 256 % 64 AS INT))',
  rare_outlier: 'if(id % 5000 = 77, xxhash64(id), id)',
  sparse: 'if(id % 3 = 0 OR id BETWEEN 60000 AND 90000, NULL, id)',
  uneven_text: "if(id % 11 = 0, NULL, if(id % 13 = 0, '', concat(id, repeat('é', cast(id % 40 AS INT)))))",
};

async function duckdbReader() {
  const duckdb = await (await DuckDBInstance.create()).connect();
  onTestFinished(() => duckdb.closeSync());
  return async (sql) => (await duckdb.runAndReadAll(sql)).getRowsJson();
}

test.each([1025, 1026, 1281, 65_537, 90_000])('%i rows read back the same in both engines', async (rowCount) => {
  const path = temporaryFolder();
  const items = Object.entries(COLUMNS).map(([name, expr]) => `${expr} AS ${name}`);
  const source = `SELECT ${items} FROM range(${rowCount})`;
  const session = await openSession({ path }, `CREATE TABLE t AS ${source}`);
  const asText = (from) => `SELECT ${Object.keys(COLUMNS).map((name) => `cast(${name} AS STRING)`)} FROM ${from}`;
  const expected = await arraysOf(session, asText(`(${source})`));
  expect(await arraysOf(session, asText('t'))).toEqual(expected);

  const rowsOf = await duckdbReader();
  const files = `'${join(path, 'tables', '*.parquet')}'`;
  expect(await rowsOf(asText(files))).toEqual(expected);
  const encodings = String(await rowsOf(`SELECT encodings FROM parquet_metadata(${files})`));
  expect(encodings).toContain('DELTA_BINARY_PACKED');
  expect(encodings).toContain('DELTA_LENGTH_BYTE_ARRAY');
});

/** Keys of 1 to 64 bytes, which take every path of the hash. */
const keyOf = (id) => `concat(${id}, left(sha2(string(${id}), 256), int(${id} % 59)))`;
const ROWS_PER_FILE = 20_000;

async function keyedTable() {
  const path = temporaryFolder();
  const rows = (file) =>
    `SELECT id, if(id % 9 = 4, NULL, ${keyOf('id')}) AS key FROM range(${file}, ${ROWS_PER_FILE * 3}, 3, 1)`;
  const inserts = [1, 2].map((file) => `INSERT INTO t ${rows(file)}`);
  return { path, session: await openSession({ path }, `CREATE TABLE t AS ${rows(0)}`, ...inserts) };
}

test('Bloom filters skip the files that lack a key, for conditions and for joins', async () => {
  const { session } = await keyedTable();
  const keys = `(SELECT ${keyOf('id')} AS key FROM range(0, 180, 3))`;
  for (const [sql, count] of [
    [`SELECT count(*) FROM t WHERE key = ${keyOf(30_000)}`, 1],
    [`SELECT count(*) FROM t WHERE key IN ${keys}`, 60],
    [`SELECT count(id) FROM ${keys} LEFT JOIN t USING (key)`, 60],
  ]) {
    const result = await session.query(sql);
    expect(result.arrays(), sql).toEqual([[count]]);
    expect(result.metrics.sourceRows, sql).toBeLessThan(ROWS_PER_FILE * 1.1);
  }
});

test('a join on text keeps the rows without a match where it must', async () => {
  const { session } = await keyedTable();
  await session.query(`CREATE TEMP VIEW few AS SELECT nullif(${keyOf('id')}, '0') AS key FROM range(0, 180, 3)`);
  const countOf = async (from) => (await arraysOf(session, `SELECT count(*) FROM ${from}`))[0][0];
  const nullCount = await countOf('t WHERE key IS NULL');
  expect(await countOf('t LEFT JOIN few USING (key)')).toBe(ROWS_PER_FILE * 3);
  expect(await countOf('t ANTI JOIN few USING (key)')).toBe(ROWS_PER_FILE * 3 - 59);
  expect(await countOf('t FULL JOIN few USING (key)')).toBe(ROWS_PER_FILE * 3 + 1);
  expect(await countOf('t JOIN few ON t.key <=> few.key')).toBe(59 + nullCount);
  expect(await countOf('few WHERE key NOT IN (SELECT key FROM t WHERE id % 3 = 1)')).toBe(0);
});

test('DuckDB finds every key through the Bloom filters, and a damaged one is refused', async () => {
  const { path, session } = await keyedTable();
  const rowsOf = await duckdbReader();
  const files = `'${join(path, 'tables', '*.parquet')}'`;
  for (const [key] of await arraysOf(session, 'SELECT key FROM t WHERE id < 70 AND key IS NOT NULL')) {
    const probe = `SELECT count(*) FROM parquet_bloom_probe(${files}, 'key', '${key}') WHERE NOT bloom_filter_excludes`;
    expect(await rowsOf(probe), key).toEqual([['1']]);
  }
  const [name] = readdirSync(join(path, 'tables')).filter((file) => file.endsWith('.parquet'));
  const file = join(path, 'tables', name);
  const [[offset]] = await rowsOf(`SELECT max(bloom_filter_offset) FROM parquet_metadata('${file}')`);
  const bytes = readFileSync(file);
  bytes[Number(offset) + 1000] ^= 1;
  writeFileSync(file, bytes);
  await expect(session.query("SELECT id FROM t WHERE key = '5'")).rejects.toThrow('a Bloom filter fails its checksum');
});
