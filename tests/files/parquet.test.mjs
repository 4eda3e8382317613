import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { duckdb, test } from './workspace.mjs';

const EVERY_TYPE = `
  SELECT id % 2 = 0 b, tinyint(id) t, smallint(-id) s, int(id) i, id * 3000000000000000 l, -id * 3000000000 n, float(id / 3) f,
    IF(id = 1, double('nan'), id / 7) d, CAST(-id / 4 AS DECIMAL(9, 2)) d9, id * -1234567890123456789012.5 d38,
    IF(id % 3 = 0, NULL, 'é' || id % 2) text, X'00FF' bytes, DATE '0001-01-01' day, TIMESTAMP '1969-12-31 23:59:59.999999' instant,
    TIMESTAMP_NTZ '2025-01-02 03:04:05' wall, INTERVAL '1-2' YEAR TO MONTH months, array(INTERVAL '3' HOUR) hours, NULL void,
    CASE id % 4 WHEN 0 THEN NULL WHEN 1 THEN array() ELSE array(array(id, NULL), NULL, array()) END lists,
    IF(id % 5 = 0, NULL, map('k', IF(id % 2 = 0, NULL, named_struct('x', id, 'y', array('z'))))) nested
  FROM range(40)`;

test.for(['snappy', 'zstd', 'gzip', 'brotli', 'lz4', 'none'])('every type survives with %s', async (codec, { w }) => {
  await w.query(`COPY (${EVERY_TYPE}) TO '~/t.parquet' (compression '${codec}')`);
  const [read, original] = [await w.query("SELECT * FROM '~/t.parquet'"), await w.query(EVERY_TYPE)];
  expect(read.columns.map(({ type }) => type)).toEqual(original.columns.map(({ type }) => type));
  expect(read.format('hive')).toBe(original.format('hive'));
});

test.for(['V1', 'V2'])('DuckDB reads what Hearth writes, and Hearth its %s encodings', async (version, { w }) => {
  await w.query(`COPY (${EVERY_TYPE}) TO '~/t.parquet'`);
  await duckdb(`COPY (FROM '${w.path('t.parquet')}') TO '${w.path('back.parquet')}' (PARQUET_VERSION ${version})`);
  const shared = 'b, t, s, i, l, n, f, d, d9, d38, text, bytes, day, instant, wall, lists, nested';
  expect((await w.query(`SELECT ${shared} FROM '~/back.parquet'`)).format('hive')).toBe(
    (await w.query(`SELECT ${shared} FROM (${EVERY_TYPE})`)).format('hive'),
  );
});

test('types that Spark lacks take the nearest one', async ({ w }) => {
  const id = '00112233-4455-6677-8899-aabbccddeeff';
  await duckdb(
    `COPY (SELECT '${id}'::UUID, TIME '01:02:03.5', 18446744073709551615::UBIGINT, '2025-01-02 03:04:05.123456789'::TIMESTAMP_NS) TO '${w.path('t.parquet')}'`,
  );
  expect((await w.query("SELECT * FROM '~/t.parquet'")).format('hive').trim()).toBe(
    `${id}\t01:02:03.5\t18446744073709551615\t2025-01-02 03:04:05.123456`,
  );
});

test('converted types agree with DuckDB on many values', async ({ w }) => {
  const columns = {
    id: 'md5(i::VARCHAR)::UUID',
    clock: "TIME '00:00:00' + to_microseconds(i * 43000000 + i % 3 * (10 ** (i % 6))::BIGINT)",
    unsigned: '(hash(i) >> 32)::UINTEGER',
    large: 'hash(i)',
    small: 'i::UBIGINT',
    millis: '(make_timestamp(i * 1001000 - 900000000))::TIMESTAMP_MS',
    nanos: 'make_timestamp_ns((i - 1000) * 7000)',
  };
  const items = Object.entries(columns).map(([name, sql]) => `if(i % 7 = 0, NULL, ${sql}) AS ${name}`);
  await duckdb(`COPY (SELECT ${items} FROM range(2000) r(i)) TO '${w.path('t.parquet')}'`);
  const query = `SELECT ${Object.keys(columns).map((name) => `CAST(${name} AS STRING)`)} FROM '${w.path('t.parquet')}'`;
  expect(await w.rows(query)).toEqual(await duckdb(query));
});

test.for([
  ['d = 10000000000000000000000005.25', 1, 2048],
  ["s = 'k05000'", 1, 2048],
  ["t < TIMESTAMP_NTZ '2025-01-01 00:00:03'", 3, 2048],
  ["t < TIMESTAMP '2025-01-01 00:00:03'", 3, 2048],
  ["date(t) = '2025-01-02'", 0, 0],
  ['n IS NULL', 1, 2048],
  ['f > 1e9', 1, 8192],
])('statistics skip row groups and lose no row for %s', async ([condition, count, rowsRead], { w }) => {
  const columns = `10000000000000000000000000.25 + i::DECIMAL(9, 0) d, printf('k%05d', i) s, TIMESTAMP '2025-01-01' + to_seconds(i) t,
    nullif(i, 7000) n, if(i = 9, 'nan'::DOUBLE, i) f`;
  await duckdb(`COPY (SELECT ${columns} FROM range(8192) r(i)) TO '${w.path('t.parquet')}' (ROW_GROUP_SIZE 2048)`);
  const result = await w.query(`SELECT count(*) FROM '~/t.parquet' WHERE ${condition}`);
  expect([result.arrays()[0][0], result.metrics.sourceRows]).toEqual([count, rowsRead]);
});

test.for([
  // The hour from 2:00 does not exist, and counts as the one from 3:00.
  ["TIMESTAMP_NTZ '2025-03-30 01:00:00'", 'timestamp'],
  // The hour from 2:00 comes twice.
  ["TIMESTAMP '2025-10-26 01:00:00'", 'timestamp_ntz'],
])('bounds lose no row where the clocks change after %s', async ([start, type], { w }) => {
  await w.query("SET TIME ZONE 'Europe/Zurich'");
  const rows = `SELECT ${start} + id * INTERVAL 10 MINUTES AS t FROM range(20)`;
  await w.query(`COPY (${rows}) TO '~/t/' (format 'parquet', maxRecordsPerFile 4)`);
  for (const [time] of await w.rows(`SELECT string(CAST(t AS ${type})) FROM (${rows})`)) {
    const countIn = (table) => w.rows(`SELECT count(*) FROM ${table} WHERE CAST(t AS ${type}) = ${type} '${time}'`);
    expect(await countIn("'~/t'"), time).toEqual(await countIn(`(${rows})`));
  }
});

test.for([
  // DuckDB writes a Bloom filter for a column that has a dictionary.
  ['even = 101', '', 0, 0],
  ['even IN (100, 101)', '', 41, 8192],
  ["word = 'w101'", '', 0, 0],
  ["word = 'w100'", '', 41, 8192],
  ["word LIKE '%101'", ', WRITE_BLOOM_FILTER false', 0, 0],
  ['even = 101', ', WRITE_BLOOM_FILTER false', 0, 0],
  ["coalesce(word, 'none') = 'none'", '', 41, 8192],
])('Bloom filters and dictionaries skip row groups for %s%s', async ([condition, options, count, rowsRead], { w }) => {
  const columns = "i % 200 * 2 even, 'w' || nullif(i % 200 * 2, 4) word";
  await duckdb(`COPY (SELECT ${columns} FROM range(8192) r(i)) TO '${w.path('t.parquet')}' (FORMAT parquet${options})`);
  const result = await w.query(`SELECT count(*) FROM '~/t.parquet' WHERE ${condition}`);
  expect([result.arrays()[0][0], result.metrics.sourceRows]).toEqual([count, rowsRead]);
});

test('times in the Julian calendar keep their reading in the zone of their writer', async ({ w }) => {
  // What Spark 4.1 stores for these times with datetimeRebaseModeInWrite LEGACY.
  const stored = {
    '0001-01-01 00:00:00': '-62135740800000000',
    '1582-10-04 23:00:00': '-12219267600000000',
    '1800-06-01 12:00:00': '-5351544000000000',
    '1935-06-01 00:00:00': '-1091462400000000',
  };
  const metadata = "'org.apache.spark.legacyDateTime': '', 'org.apache.spark.timeZone': 'America/Los_Angeles'";
  await duckdb(
    `COPY (SELECT make_timestamptz(unnest([${Object.values(stored)}])) t) TO '${w.path('t.parquet')}' (KV_METADATA {${metadata}})`,
  );
  await w.query("SET TIME ZONE 'America/Los_Angeles'");
  expect((await w.rows("SELECT string(t) FROM '~/t.parquet'")).flat()).toEqual(Object.keys(stored));
});

test('bounds of every type keep the rows that match', async ({ w }) => {
  await w.query(`COPY (${EVERY_TYPE} WHERE id = 7) TO '~/t.parquet'`);
  const literals = {
    b: 'false',
    t: '7Y',
    l: '21000000000000000',
    f: 'float(7 / 3)',
    d9: '-1.75',
    d38: '-8641975230864197523087.5',
    text: "'é1'",
    bytes: "X'00FF'",
    day: "DATE '0001-01-01'",
    wall: "TIMESTAMP_NTZ '2025-01-02 03:04:05'",
    months: "INTERVAL '1-2' YEAR TO MONTH",
  };
  for (const [name, literal] of Object.entries(literals)) {
    expect(await w.rows(`SELECT i FROM '~/t.parquet' WHERE ${name} = ${literal}`), name).toEqual([[7]]);
    const { metrics } = await w.query(`SELECT i FROM '~/t.parquet' WHERE ${name} < ${literal}`);
    expect(metrics.sourceRows, name).toBe(name === 'b' ? 1 : 0);
  }
});

test('a flipped bit fails the checksum', async ({ w }) => {
  await w.query("COPY (SELECT id FROM range(1000)) TO '~/t.parquet' (compression 'none')");
  const bytes = readFileSync(w.path('t.parquet'));
  bytes[500] ^= 1;
  w.write('t.parquet', bytes);
  await expect(w.rows("SELECT sum(id) FROM '~/t.parquet'")).rejects.toThrow(/t\.parquet.*checksum/);
});

const PAGED =
  "SELECT id, 'k' || lpad(id, 60, '0') AS long, IF(id < 40000, NULL, id % 9) AS late, array(id, -id) AS pair FROM range(60000)";

test.for([
  ['id = 20000', 1, 16384],
  ['id BETWEEN 16383 AND 16384', 2, 32768],
  ['late IS NOT NULL', 20000, 60000 - 32768],
  ['id IN (SELECT id * 2 FROM range(10000, 10003))', 3, 16384],
  // Bounds are cut before these differ.
  ["long = 'k' || lpad(7, 60, '0')", 1, 60000],
])('the page index skips pages for %s', async ([condition, count, rowsRead], { w }) => {
  await w.query(`COPY (${PAGED}) TO '~/t.parquet'`);
  const result = await w.query(`SELECT * FROM '~/t.parquet' WHERE ${condition}`);
  expect(result.arrays()).toEqual(await w.rows(`SELECT * FROM (${PAGED}) WHERE ${condition}`));
  expect([result.arrays().length, result.metrics.sourceRows]).toEqual([count, rowsRead]);
});

test("a top-N's bound skips pages", async ({ w }) => {
  await w.query(`COPY (SELECT id, -id AS minus FROM range(400000)) TO '~/t.parquet'`);
  await w.query('SET hearth.execution.batchRows = 1000');
  const result = await w.query("SELECT id FROM '~/t.parquet' ORDER BY minus DESC LIMIT 2");
  expect(result.arrays()).toEqual([[0], [1]]);
  expect(result.metrics.sourceRows).toBeLessThanOrEqual(131072);
});

test('no flipped bit in a header or an index changes what a filter gives', async ({ w }) => {
  const rows = 'SELECT id div 5000 AS a, id div 3000 AS b FROM range(40000)';
  const sumIn = (table) => w.rows(`SELECT count(*), sum(b) FROM ${table} WHERE a = 7`);
  await w.query(`COPY (${rows}) TO '~/t.parquet'`);
  const expected = await sumIn(`(${rows})`);
  const bytes = readFileSync(w.path('t.parquet'));
  const sealStart = bytes.length - 24 - bytes.readUInt32LE(bytes.length - 8);
  for (let at = 4; at < sealStart; at += 3) {
    w.write(`${at}.parquet`, bytes.with(at, bytes[at] ^ (1 << (at % 7))));
    const outcome = await sumIn(`'~/${at}.parquet'`).catch(({ condition }) => condition);
    expect([expected, 'FAILED_READ_FILE.NO_HINT'], `byte ${at}`).toContainEqual(outcome);
  }
});

test('long values are read, streamed and written in pieces of a bounded size', async ({ w }) => {
  await duckdb(
    `COPY (SELECT i, repeat(md5(i::VARCHAR), 625) AS text FROM range(6000) r(i)) TO '${w.path('t.parquet')}'`,
  );
  const ids = [];
  for await (const batch of w.session.stream(`SELECT * FROM '${w.path('t.parquet')}'`)) {
    expect(batch.numRows * 20_000).toBeLessThan(16 << 20);
    ids.push(...batch.getChildAt(0).toArray());
  }
  expect(ids).toEqual(Array.from({ length: 6000 }, (_, i) => BigInt(i)));
  expect(w.session.memoryUsage().executionBytes).toBe(0);
  await w.query("COPY (SELECT * FROM '~/t.parquet') TO '~/copy.parquet'");
  const copy = `'${w.path('copy.parquet')}'`;
  expect(await duckdb(`SELECT count(*) FROM ${copy} WHERE text = repeat(md5(i::VARCHAR), 625)`)).toEqual([['6000']]);
  expect(await duckdb(`SELECT max(row_group_bytes) < 50e6 FROM parquet_metadata(${copy})`)).toEqual([[true]]);
});

test('a damaged footer fails its checksum, and one that another tool replaced is read', async ({ w }) => {
  await w.query("COPY (SELECT 1 AS apple) TO '~/t.parquet'");
  await w.query("COPY (SELECT 1 AS pear) TO '~/other.parquet'");
  const [bytes, other] = ['t.parquet', 'other.parquet'].map((name) => readFileSync(w.path(name)));
  const footerStart = (file) => file.length - 8 - file.readUInt32LE(file.length - 8);
  w.write('t.parquet', Buffer.concat([bytes.subarray(0, footerStart(bytes)), other.subarray(footerStart(other))]));
  expect(await w.rows("SELECT pear FROM '~/t.parquet'")).toEqual([[1]]);
  bytes[bytes.indexOf('apple')] ^= 1;
  w.write('t.parquet', bytes);
  await expect(w.rows("SELECT * FROM '~/t.parquet'")).rejects.toThrow(/t\.parquet.*footer fails its checksum/);
});

test('a cached folder follows new columns and wider types', async ({ w }) => {
  await w.query("COPY (SELECT 1 a, named_struct('x', 1) s) TO '~/t/1.parquet'");
  await w.query("CACHE TABLE c AS SELECT * FROM '~/t'");
  await w.query("COPY (SELECT named_struct('y', 'n', 'x', 2L) s, true b, 2.5 a) TO '~/t/2.parquet'");
  expect(await w.rows('SELECT * FROM c')).toEqual([
    ['1.0', { x: 1, y: null }, null],
    ['2.5', { x: 2, y: 'n' }, true],
  ]);
  await w.query("COPY (SELECT 'text' a) TO '~/t/3.parquet'");
  await expect(w.rows('SELECT * FROM c')).rejects.toThrow(/`a` is STRING in .*3\.parquet/);
});
