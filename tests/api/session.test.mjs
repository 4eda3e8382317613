import { tableFromIPC, tableToIPC } from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { Session, SqlError, sql } from '../../dist/index.js';
import { arraysOf, openSession } from '../support/sessions.mjs';
import { failure } from './frames.mjs';

const ENDLESS = 'SELECT sum(id % 7) FROM range(1000000000000)';

/** An expression, its JavaScript value, and its Arrow type. */
const VALUES = [
  ['true', true, 'Bool'],
  ['-1Y', -1, 'Int8'],
  ['2S', 2, 'Int16'],
  ['3', 3, 'Int32'],
  ['4L', 4, 'Int64'],
  ['0.1F', 0.1, 'Float32'],
  ["double('NaN')", Number.NaN, 'Float64'],
  ['-12345678901234567890.50', '-12345678901234567890.50', 'Decimal[22e+2]'],
  ["'é😀'", 'é😀', 'Utf8'],
  ["X'00FF'", Buffer.from([0, 255]), 'Binary'],
  ["DATE '1969-12-31'", '1969-12-31', 'Date32<DAY>'],
  ["TIMESTAMP '2024-02-03 04:05:06.000007'", '2024-02-03T04:05:06.000007Z', 'Timestamp<MICROSECOND, UTC>'],
  ["TIMESTAMP_NTZ '2024-02-03 04:05:06'", '2024-02-03T04:05:06', 'Timestamp<MICROSECOND>'],
  ["INTERVAL '1-2' YEAR TO MONTH", "INTERVAL '1-2' YEAR TO MONTH", 'Interval<YEAR_MONTH>'],
  ["INTERVAL '1 02:03:04' DAY TO SECOND", "INTERVAL '1 02:03:04' DAY TO SECOND", 'Duration<MICROSECOND>'],
  ['array(1, NULL)', [1, null], 'List<Int32>'],
  ["map('a', 1)", { a: 1 }, 'Map<{key:Utf8, value:Int32}>'],
  ["map(1, 'a')", [[1, 'a']], 'Map<{key:Int32, value:Utf8}>'],
  ["named_struct('a', array('x'))", { a: ['x'] }, 'Struct<{a:List<Utf8>}>'],
  ['NULL', null, 'Null'],
];

describe('values', () => {
  test.each(VALUES)('%s in JavaScript and Arrow, and back', async (expression, value, arrowType) => {
    const session = await openSession();
    const result = await session.query(`SELECT if(id = 0, ${expression}, NULL) AS v FROM range(2)`);
    const rows = [{ v: value }, { v: null }];
    expect(result.rows()).toEqual(rows);
    const table = tableFromIPC(tableToIPC(result.toArrow()));
    expect(String(table.schema.fields[0].type)).toBe(arrowType);
    expect(await session.createDataFrame(table).collect()).toEqual(rows);
    expect(await session.createDataFrame(rows, `v ${result.columns[0].type}`).collect()).toEqual(rows);
  });

  test('nothing is lost unless an option asks for it', async () => {
    const session = await openSession({ settings: { 'spark.sql.session.timeZone': 'Asia/Kolkata' } });
    const result = await session.query('SELECT 9007199254740993 AS n, 1.50 AS d, timestamp_seconds(0) AS t');
    expect(() => result.rows()).toThrow('bigint: true');
    expect(result.arrays({ bigint: true })).toEqual([[9007199254740993n, '1.50', '1970-01-01T05:30:00+05:30']]);
    expect(result.arrays({ bigint: true, decimals: 'number', dates: 'date' })[0].slice(1)).toEqual([1.5, new Date(0)]);
    const repeated = await session.query('SELECT 1 AS a, 2 AS a');
    expect(() => repeated.rows()).toThrow('arrays()');
  });

  test('a BIGINT is an exact number up to 2^53, and its zero has no sign', async () => {
    const session = await openSession({ settings: { 'hearth.execution.kernels': 'always' } });
    const result = await session.query('SELECT nullif(id, 2) * -9007199254740991 AS n FROM range(-1, 3)');
    expect(result.rows()).toEqual([{ n: 9007199254740991 }, { n: 0 }, { n: -9007199254740991 }, { n: null }]);
    const beyond = await session.query('SELECT id + 9007199254740991 AS n FROM range(2)');
    expect(() => beyond.arrays()).toThrow('9007199254740992 is too large');
  });

  test('formats', async () => {
    const result = await (await openSession()).query(`SELECT 'a,"b"' AS s, '' AS e, NULL AS n, array('x') AS l`);
    expect(result.format('csv')).toBe('s,e,n,l\n"a,""b""","",,[x]');
    expect(JSON.parse(result.format('json'))).toEqual(result.rows()[0]);
    expect(result.format('hive')).toBe('a,"b"\t\tNULL\t["x"]');
    expect(result.format('table')).toContain('NULL');
    expect(() => result.format('xml')).toThrow(SqlError);
  });
});

describe('parameters', () => {
  test('by name, by position and in lists', async () => {
    const session = await openSession();
    const params = [1, 2n ** 40n, 0.5, "it's", null, new Date(0), Buffer.from('x')];
    const result = await session.query('SELECT ?, ?, ?, ?, ?, ?, ?', { params });
    expect(result.columns.map(({ type }) => type)).toEqual([
      'int',
      'bigint',
      'double',
      'string',
      'void',
      'timestamp',
      'binary',
    ]);
    expect(
      (await session.query('SELECT id FROM range(5) WHERE id IN (:ids)', { params: { ids: [1, 3] } })).arrays(),
    ).toEqual([[1], [3]]);
    await expect(session.query('SELECT :a', { params: { a: undefined } })).rejects.toThrow('undefined');
    await expect(session.query('SELECT :a')).rejects.toMatchObject(failure('UNBOUND_SQL_PARAMETER'));
  });

  test('the sql tag keeps values out of the text', async () => {
    const session = await openSession();
    const [text, condition] = ["'; DROP TABLE t --", sql`id > ${0}`];
    expect(
      await arraysOf(
        session,
        sql`SELECT ${text}, IDENTIFIER(${'id'}) FROM range(3) WHERE ${condition} AND id IN (${[0, 2]})`,
      ),
    ).toEqual([[text, 2]]);
    await expect(session.query(sql`SELECT '${text}'`)).rejects.toThrow('inside quotes');
  });
});

describe('the life of a session', () => {
  test('an error has a place, and leaves it usable', async () => {
    const session = await openSession();
    await expect(session.query('SELECT\n  di FROM range(1)')).rejects.toMatchObject({
      ...failure('UNRESOLVED_COLUMN'),
      sqlState: '42703',
      position: { line: 2, column: 3 },
    });
    expect(await arraysOf(session, 'SELECT 1')).toEqual([[1]]);
  });

  test('a stream can be left early, and a query cancelled', async () => {
    const session = await openSession();
    for await (const batch of session.stream('SELECT id FROM range(1000000000)')) {
      expect(batch.getChild('id').get(1)).toBe(1n);
      break;
    }
    await expect(session.query(ENDLESS, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject(
      failure('QUERY_CANCELLED'),
    );
    await expect(session.sql(ENDLESS).collect({ signal: AbortSignal.abort() })).rejects.toMatchObject(
      failure('QUERY_CANCELLED'),
    );
    expect(session.memoryUsage().executionBytes).toBe(0);
  });

  test('newSession shares tables, but not views or settings', async () => {
    const session = await openSession(
      {},
      'CREATE TABLE t AS SELECT 1',
      'CREATE TEMP VIEW v AS SELECT 2',
      "SET TIME ZONE 'Asia/Tokyo'",
    );
    const other = session.newSession();
    await session.close();
    expect(await arraysOf(other, 'SELECT *, current_timezone() FROM t')).toEqual([[1, 'UTC']]);
    await expect(other.query('TABLE v')).rejects.toMatchObject(failure('TABLE_OR_VIEW_NOT_FOUND'));
    await other[Symbol.asyncDispose]();
  });

  test('close cancels what runs and refuses the rest, while results stay valid', async () => {
    const session = await openSession();
    const result = await session.query('SELECT id FROM range(2)');
    const running = session.query(ENDLESS).catch((error) => error.condition);
    await Promise.all([session.close(), session.close()]);
    expect(await running).toBe('QUERY_CANCELLED');
    await expect(session.range(1).count()).rejects.toMatchObject(failure('SESSION_CLOSED'));
    expect(result.arrays()).toEqual([[0], [1]]);
  });

  test.each([{ memory: 'lots' }, { threads: 0 }])('open refuses %j', async (options) => {
    await expect(Session.open(options)).rejects.toMatchObject(failure('INVALID_ARGUMENT', Object.keys(options)[0]));
  });
});

test('half a surrogate pair in a parameter equals itself after it was stored', async () => {
  const session = await openSession();
  const params = { text: 'a\ud83d' };
  await session.query('CREATE TABLE notes AS SELECT :text AS note', { params });
  expect((await session.query('SELECT hex(note) FROM notes WHERE note = :text', { params })).arrays()).toEqual([
    ['61EFBFBD'],
  ]);
});
