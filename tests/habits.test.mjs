// What people bring from Postgres and DuckDB either works, or fails with Spark's spelling.
import { DuckDBInstance } from '@duckdb/node-api';
import { describe, expect, test } from 'vitest';
import { HABITS } from '../src/core/habits.ts';
import { parametersOf } from '../src/engine/parameters.ts';
import { sqlRelation } from '../src/remote/sql.ts';
import { arraysOf, openSession, temporaryFolder } from './support/sessions.mjs';

const SALES = `CREATE TABLE sales AS SELECT CAST(id AS INT) AS id, CAST(id % 4 AS INT) AS shop, CAST(id % 3 AS INT) AS kind,
  CAST(nullif(id * 7 % 11, 3) AS INT) AS amount FROM range(40) AS numbers(id)`;

const failureOf = (session, sql) =>
  session.query(sql).then(
    () => expect.unreachable(`${sql} ran`),
    (error) => error,
  );

describe('QUALIFY', () => {
  test('gives the rows that DuckDB gives, also from a cache', async () => {
    const session = await openSession({}, SALES);
    const duck = await (await DuckDBInstance.create()).connect();
    await duck.run(SALES);
    const queries = [
      'SELECT id FROM sales QUALIFY row_number() OVER (PARTITION BY shop ORDER BY id DESC) = 1',
      'SELECT id, rank() OVER (ORDER BY amount NULLS LAST) AS place FROM sales s WHERE kind > 0 QUALIFY place <= 4',
      'SELECT id, rank() OVER (ORDER BY id) AS place, count(*) OVER () FROM sales QUALIFY (place) < 3 AND shop = 1',
      'SELECT DISTINCT shop FROM sales QUALIFY row_number() OVER (ORDER BY id) IN (1, 5, 6)',
      'SELECT id, sum(amount) OVER (PARTITION BY shop) FROM sales QUALIFY lag(kind) OVER (ORDER BY id) = 2',
      'SELECT shop, sum(amount) AS total FROM sales GROUP BY shop QUALIFY rank() OVER (ORDER BY total DESC) = 1',
      'SELECT shop FROM sales GROUP BY shop, kind HAVING count(*) > 3 QUALIFY rank() OVER (ORDER BY sum(id)) < 3',
      'SELECT shop, count(*) FROM sales GROUP BY ROLLUP (shop) QUALIFY rank() OVER (ORDER BY count(*) DESC) = 1',
      'SELECT id FROM sales WINDOW w AS (PARTITION BY kind ORDER BY id) QUALIFY row_number() OVER w = 2',
      'SELECT -id AS id FROM sales QUALIFY row_number() OVER (ORDER BY id) = 2',
      'SELECT id FROM sales QUALIFY NOT amount < avg(amount) OVER (PARTITION BY shop)',
      'SELECT id FROM sales QUALIFY row_number() OVER (ORDER BY id) > (SELECT max(amount) * 3 FROM sales)',
      'SELECT id FROM (SELECT * FROM sales QUALIFY row_number() OVER (ORDER BY id) < 9) WHERE shop = 2',
      'SELECT id FROM (SELECT id FROM sales QUALIFY rank() OVER (ORDER BY id) < 9 ORDER BY kind, id LIMIT 4)',
      'SELECT a.id FROM sales a JOIN sales b USING (amount) QUALIFY row_number() OVER (PARTITION BY a.id ORDER BY b.id) = 4',
    ];
    const inOrder = (rows) => rows.map(String).sort();
    for (const cache of ['CLEAR CACHE', 'CACHE TABLE sales']) {
      await session.query(cache);
      for (const sql of queries) {
        const expected = (await duck.runAndReadAll(sql)).getRows();
        expect(expected.length, sql).toBeGreaterThan(0);
        expect(inOrder(await arraysOf(session, sql)), sql).toEqual(inOrder(expected));
      }
    }
  });

  test('is still a name wherever Spark takes it for one', async () => {
    const session = await openSession({}, 'CREATE TABLE t AS SELECT 1 AS qualify');
    for (const sql of [
      'SELECT 1 qualify',
      'SELECT qualify FROM t qualify',
      'SELECT qualify qualify FROM t WHERE qualify = 1',
      'SELECT qualify.a FROM t qualify (a)',
      'SELECT qualify.a FROM (SELECT 1, 2) qualify (a, b) WHERE b = 2',
      'SELECT qualify.qualify FROM t qualify LEFT JOIN t ON true ORDER BY 1',
      'SELECT qualify.qualify FROM t qualify, t',
      'SELECT qualify FROM range(1) LATERAL VIEW explode(array(1)) v qualify',
      'FROM t qualify |> SELECT qualify.qualify',
      'SELECT * FROM t qualify QUALIFY row_number() OVER (ORDER BY qualify) = 1',
    ])
      expect(await arraysOf(session, sql), sql).toEqual([[1]]);
    await session.query('UPDATE t qualify SET qualify = 2');
    expect(await arraysOf(session, 'FROM t')).toEqual([[2]]);
  });

  test('needs a boolean, and only grouped columns', async () => {
    const session = await openSession({}, SALES);
    const conditionOf = async (sql) => (await failureOf(session, sql)).condition;
    expect(await conditionOf('SELECT id FROM sales QUALIFY rank() OVER (ORDER BY id)')).toMatch('FILTER_NOT_BOOLEAN');
    expect(await conditionOf('SELECT shop FROM sales GROUP BY 1 QUALIFY rank() OVER (ORDER BY id) = 1')).toBe(
      'MISSING_AGGREGATION',
    );
  });
});

test('$1 takes the first value, as often as it is written', async () => {
  const session = await openSession();
  const result = await session.query("SELECT $2, $1::STRING, $2 + $1, '$1' LIMIT $1", { params: [1, 20] });
  expect(result.arrays()).toEqual([[20, '1', 21, '$1']]);
  await expect(session.query('SELECT $2', { params: [1] })).rejects.toThrow(/UNBOUND_SQL_PARAMETER.*number 2/);
  await expect(session.query('SELECT $1, ?', { params: [1, 2] })).rejects.toThrow('MIXED_QUERY_PARAMETERS');
});

test('a cluster, which has no $1, gets it as a named parameter', () => {
  const { text } = sqlRelation('SELECT $2 WHERE a IN ($1) AND b = $2', parametersOf([[1, 2], 'x']));
  expect(text).toBe('SELECT :_2 WHERE a IN (:_1__0, :_1__1) AND b = :_2');
});

test('DESCRIBE takes a file, with its options', async () => {
  const path = `${temporaryFolder()}/sales.csv`;
  const session = await openSession({}, `COPY (SELECT 'Oslo' AS city, 1.5 AS km) TO '${path}'`);
  expect(await arraysOf(session, `DESCRIBE '${path}'`)).toEqual([
    ['city', 'string', null],
    ['km', 'double', null],
  ]);
  expect((await arraysOf(session, `DESC '${path}' WITH (inferSchema false)`))[1]).toEqual(['km', 'string', null]);
});

describe('the table of habits', () => {
  const TABLE = `CREATE TABLE t AS SELECT 1 AS a, 2 AS b, 3 AS n, 4 AS key, 5 AS value, 'text' AS text, '{}' AS json,
    array(1, 2) AS list, TIMESTAMP '2025-01-31 12:00:00' AS ts`;

  /** Statements as their authors would write them, each with a part of the advice that it must get. */
  const FOREIGN = {
    "SELECT json->>'name' FROM t": 'get_json_object',
    "SELECT t.json ->> 'name' FROM t": 'get_json_object',
    "SELECT json -> 'name' FROM t": 'get_json_object',
    "SELECT json #>> '{a,b}' FROM t": 'get_json_object',
    'SELECT DISTINCT ON (key) key, ts FROM t': 'QUALIFY',
    'SELECT DISTINCT ON (a, b) * FROM t ORDER BY a': 'QUALIFY',
    'select distinct\n  on (t.key) t.key, t.ts from t': 'QUALIFY',
    "SELECT ts AT TIME ZONE 'UTC' FROM t": 'convert_timezone',
    "SELECT date(ts AT TIME ZONE 'UTC') FROM t": 'convert_timezone',
    'SELECT * FROM generate_series(1, 3)': 'sequence',
    'SELECT * FROM t, unnest(list)': 'explode',
    "SELECT TIMESTAMPTZ '2025-01-01'": 'TIMESTAMP',
    'CREATE TABLE u (at TIMESTAMP WITH TIME ZONE)': 'TIMESTAMP',
    'CREATE TABLE u (x DOUBLE PRECISION)': 'DOUBLE',
    'CREATE TABLE u (x INT[])': 'ARRAY<INT>',
    'SELECT a::varchar FROM t': 'STRING',
    'SELECT [1, 2]': 'array(1',
    'SELECT ARRAY[1, 2]': 'array(1',
    'SELECT * FROM t WHERE a = ANY(list)': 'array_contains',
    'SELECT list && list FROM t': 'arrays_overlap',
    'SELECT list @> list FROM t': 'forall',
    'SELECT list[1:2] FROM t': 'slice',
    "SELECT {'a': 1}": 'named_struct',
    "SELECT * FROM t WHERE text ~ '^a'": 'RLIKE',
    "SELECT * FROM t WHERE text !~* '^a'": 'RLIKE',
    "SELECT * FROM t WHERE text SIMILAR TO 'a%'": 'RLIKE',
    "SELECT E'a\\n'": 'backslash',
    'SELECT $$text$$': "r'text'",
    'SELECT $city': ':name',
    'SELECT a ** 2 FROM t': 'power',
    'SELECT a // 2 FROM t': 'DIV',
    'SELECT * FROM t WHERE a NOTNULL': 'IS NULL',
    'SELECT a AS "Major Genre" FROM t': 'backticks',
    'SELECT t."a" FROM t': 'backticks',
    'SELECT * FROM "t"': 'backticks',
    'SELECT * EXCLUDE (a) FROM t': 'EXCEPT',
    'SELECT * REPLACE (a + 1 AS a) FROM t': 'EXCEPT',
    'SELECT * FROM t ORDER BY a FETCH FIRST 3 ROWS ONLY': 'LIMIT',
    'SELECT * FROM t USING SAMPLE 10%': 'TABLESAMPLE',
    'SELECT * FROM unnest(array(1)) WITH ORDINALITY': 'posexplode',
    'WITH c AS MATERIALIZED (SELECT 1) SELECT * FROM c': 'CACHE TABLE',
    "SELECT string_agg(text, ',' ORDER BY a) FROM t": 'WITHIN GROUP',
    'INSERT INTO t (a) VALUES (1) ON CONFLICT DO NOTHING': 'MERGE',
    'INSERT OR REPLACE INTO t (a) VALUES (1)': 'MERGE',
    'INSERT INTO t (a) VALUES (1) RETURNING a': 'no rows',
    "COPY t FROM 'sales.csv'": 'INSERT INTO',
    'CREATE MACRO twice(x) AS x * 2': 'CREATE FUNCTION',
    'TRUNCATE t': 'TRUNCATE TABLE',
    'SUMMARIZE t': 'summary()',
    "ATTACH 'shop.db'": 'by their path',
    'SELECT * FROM information_schema.tables': 'SHOW TABLES',
  };

  test('foreign syntax fails with advice, and each pattern is tried', async () => {
    const session = await openSession({}, TABLE);
    const reasons = [];
    for (const [sql, advice] of Object.entries(FOREIGN)) {
      const { reason, message } = await failureOf(session, sql);
      expect.soft(reason.split("In Spark's SQL")[1] ?? reason, sql).toContain(advice);
      expect(message).toContain(reason);
      reasons.push(reason);
    }
    const untried = HABITS.filter(({ syntax, write }) => syntax && !reasons.some((reason) => reason.includes(write)));
    expect(untried).toEqual([]);
  });

  test('each foreign function and type fails with its spelling, and with no other guess', async () => {
    const session = await openSession({}, TABLE);
    for (const { functions, types, write } of HABITS) {
      const calls = functions?.split(' ').map((name) => `${name}(a, b)`) ?? [];
      const casts = types?.split(' ').map((name) => `a::${name.toUpperCase()}`) ?? [];
      for (const term of [...calls, ...casts]) {
        const { reason } = await failureOf(session, `SELECT ${term} FROM t`);
        expect.soft(reason, term).toContain(`like this: ${write}`);
        expect.soft(reason, term).not.toContain('Did you mean');
      }
    }
  });

  test('each spelling runs', async () => {
    const folder = temporaryFolder();
    const session = await openSession({}, TABLE);
    for (const format of ['csv', 'json', 'parquet'])
      await session.query(`COPY (SELECT 9 AS key, 1 AS a) TO '${folder}/sales.${format}'`);
    for (const { types, write } of HABITS) {
      const isStatement = /^(SELECT|WITH|MERGE|INSERT|CREATE|TRUNCATE|SHOW) /.test(write);
      const sql = isStatement ? write : `SELECT ${types ? `CAST(NULL AS ${write})` : write} FROM t`;
      const running = session.query(sql.replace("'sales.", `'${folder}/sales.`), { params: { name: 1 } });
      await expect.soft(running, sql).resolves.toBeDefined();
    }
  });

  test('other mistakes get no such advice', async () => {
    const session = await openSession({}, TABLE);
    for (const sql of [
      "SELECT nmae, 'a->>b' FROM t",
      "SELECT concat(nmae, ' at time zone ') FROM t",
      'SELECT list[nmae] FROM t',
      'SELECT a FROM t WHERE',
      'SELECT * FROM "missing.csv"',
      'SELECT uper(text) FROM t',
    ])
      expect((await failureOf(session, sql)).reason, sql).not.toContain("Spark's SQL");
  });
});
