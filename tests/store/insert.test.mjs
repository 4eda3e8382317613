// session.insert(), and the small commits that live in the catalog.
import { tableFromArrays } from 'apache-arrow';
import { expect, test } from 'vitest';
import { arraysOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const EVERY_TYPE = `SELECT * FROM VALUES
  (true, 1Y, 2S, 3, 9223372036854775807, float(0.1), double('NaN'), 12345678901234567890.123456789, 'é😀\\u0000',
   X'00FF', DATE '0001-02-03', TIMESTAMP '2024-11-03 06:10:00.123456Z', TIMESTAMP_NTZ '2024-01-01 00:00:00.000001',
   INTERVAL '1-2' YEAR TO MONTH, INTERVAL '-3 04:05:06.7' DAY TO SECOND, array(array(-0.0D, double('-inf')), NULL),
   map(1L, 'a', 2L, NULL), map('k', DATE '2020-01-01'), named_struct('a', 1.5, 'b', named_struct('c', X''))),
  (${Array(19).fill('NULL')})`;
const ALL = { bigint: true };

test.each([
  ['objects', (result) => result.rows(ALL)],
  ['an Arrow table', (result) => result.toArrow()],
])('it takes the rows of a result as %s, and has them after a restart', async (_, rowsOf) => {
  const path = temporaryFolder();
  const zone = "SET TIME ZONE 'America/New_York'";
  const session = await openSession({ path }, zone, `CREATE TABLE a AS ${EVERY_TYPE}`, 'CREATE TABLE b LIKE a');
  const original = await session.query('TABLE a');
  expect(await session.insert('b', rowsOf(original))).toMatchObject({ insertedRows: 2 });
  expect((await session.query('TABLE b')).rows(ALL)).toEqual(original.rows(ALL));
  expect(filesUnder(path, '.parquet')).toHaveLength(1);
  await session.close();
  expect((await (await openSession({ path }, zone)).query('TABLE b')).rows(ALL)).toEqual(original.rows(ALL));
});

test('a string that is not UTF-8 keeps its bytes', async () => {
  const session = await openSession(
    {},
    "CREATE TABLE a AS SELECT string(X'C328') AS s",
    'CREATE TABLE b LIKE a',
    'INSERT INTO b TABLE a',
  );
  expect(await arraysOf(session, 'SELECT hex(s) FROM b')).toEqual(await arraysOf(session, 'SELECT hex(s) FROM a'));
});

const TABLE = `CREATE TABLE t (id BIGINT NOT NULL, state CHAR(4) DEFAULT 'new', at TIMESTAMP, s STRUCT<a: INT>)
  PARTITIONED BY (day DATE DEFAULT DATE '2025-01-01')`;

test('keys ignore case, and what is absent gets its default', async () => {
  const session = await openSession({}, TABLE);
  await session.insert('default.t', [
    { ID: '9007199254740993' },
    { id: 2, state: null, at: new Date(0), day: undefined },
  ]);
  await session.insert('t', tableFromArrays({ day: ['2025-02-03'], id: Int32Array.of(3) }));
  await session.insert('t', []);
  expect(await arraysOf(session, 'SELECT string(id), state, at, day FROM t')).toEqual([
    ['9007199254740993', 'new ', null, '2025-01-01'],
    ['2', null, '1970-01-01T00:00:00Z', '2025-01-01'],
    ['3', 'new ', null, '2025-02-03'],
  ]);
});

const after = (count, row) => [...Array.from({ length: count }, (_, id) => ({ id })), row];

test.each([
  [after(1, { id: 1, stat: 'x' }), /Row 2, column `stat`: .*Did you mean `state`/],
  [after(1, { id: 1.5 }), /Row 2, column `id`: 1.5 is not a value of type BIGINT/],
  [after(1, { id: '9223372036854775808' }), /Row 2, column `id`/],
  [after(1, { id: 1, at: 'noon' }), /Row 2, column `at`: .*noon/],
  [after(1, { id: 1, state: 'longer' }), /Row 2, column `state`: .*CHAR\(4\)/],
  [after(1, { id: 1, s: { b: 1 } }), /Row 2, column `s`: The struct has no field `b`/],
  [after(1, { id: 1, ID: 2 }), /Row 2, column `ID`: Two keys/],
  [after(1, [1]), /Row 2 is not an object/],
  [after(90_000, {}), /Row 90001, column `id`: .*NOT NULL/],
  [tableFromArrays({ id: [1, null] }), /Row 2, column `id`: .*NOT NULL/],
  [tableFromArrays({ id: [1], extra: [1] }), /column `extra`/],
  [tableFromArrays({ id: [true] }), /`id` is BIGINT and cannot take BOOLEAN/],
  [{ id: 1 }, /takes an array of objects/],
])('bad rows are named, and none is stored: %#', async (rows, message) => {
  const path = temporaryFolder();
  const session = await openSession({ path }, TABLE);
  await expect(session.insert('t', rows)).rejects.toThrow(message);
  expect([await arraysOf(session, 'TABLE t'), filesUnder(path, '.parquet')]).toEqual([[], []]);
});

test('it writes to an external table, and not in a read-only session', async () => {
  const path = temporaryFolder();
  const session = await openSession({ path }, `CREATE TABLE t (n INT) USING csv LOCATION '${temporaryFolder()}'`);
  await session.insert('t', [{ n: 1 }]);
  await session.close();
  const reader = await openSession({ path, readOnly: true });
  await expect(reader.insert('t', [{ n: 2 }])).rejects.toThrow('READ_ONLY_SESSION');
  expect(await arraysOf(reader, 'TABLE t')).toEqual([[1]]);
});
