// The files of managed tables use Parquet's delta encodings, which DuckDB must read as Hearth does.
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
  sparse: 'if(id % 3 = 0 OR id BETWEEN 16000 AND 33000, NULL, id)',
  uneven_text: "if(id % 11 = 0, NULL, if(id % 13 = 0, '', concat(id, repeat('é', cast(id % 40 AS INT)))))",
};

test.each([1025, 1026, 1281, 16_385, 50_000])('%i rows read back the same in both engines', async (rowCount) => {
  const path = temporaryFolder();
  const items = Object.entries(COLUMNS).map(([name, expr]) => `${expr} AS ${name}`);
  const source = `SELECT ${items} FROM range(${rowCount})`;
  const session = await openSession({ path }, `CREATE TABLE t AS ${source}`);
  const asText = (from) => `SELECT ${Object.keys(COLUMNS).map((name) => `cast(${name} AS STRING)`)} FROM ${from}`;
  const expected = await arraysOf(session, asText(`(${source})`));
  expect(await arraysOf(session, asText('t'))).toEqual(expected);

  const duckdb = await (await DuckDBInstance.create()).connect();
  onTestFinished(() => duckdb.closeSync());
  const rowsOf = async (sql) => (await duckdb.runAndReadAll(sql)).getRowsJson();
  const files = `'${join(path, 'tables', '*.parquet')}'`;
  expect(await rowsOf(asText(files))).toEqual(expected);
  const encodings = String(await rowsOf(`SELECT encodings FROM parquet_metadata(${files})`));
  expect(encodings).toContain('DELTA_BINARY_PACKED');
  expect(encodings).toContain('DELTA_LENGTH_BYTE_ARRAY');
});
