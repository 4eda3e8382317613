// Hive's tables and statements, and the sources text and binaryFile. Unless a test says otherwise, the rows are those
// that Spark 4.1 gives with Hive support.
import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect } from 'vitest';
import { openSession } from '../support/sessions.mjs';
import { test } from './workspace.mjs';

const COMMAS = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','";
const linesOf = async (w, sql) => (await w.query(sql)).format('hive').split('\n');

describe('text', () => {
  test.for([
    ['INT', { 1: '1', '+4': '4', 3.7: '3', '6.': '6', ' 2 ': 'NULL', '7e1': 'NULL', 99999999999: 'NULL', '': 'NULL' }],
    ['BOOLEAN', { true: 'true', False: 'false', 1: 'NULL', t: 'NULL' }],
    ['DOUBLE', { ' 2.5 ': '2.5', '1e3d': '1000.0', NaN: 'NaN', '-Infinity': '-Infinity', inf: 'NULL' }],
    ['DECIMAL(5, 2)', { 1.235: '1.24', '1e1': '10.00', '.5': '0.50', 12345.6: 'NULL', ' 1.5 ': 'NULL' }],
    ['DATE', { '2020-1-2': '2020-01-02', '2020-02-30': '2020-03-01', '2020-01-02 10:00:00': 'NULL', 20200102: 'NULL' }],
    [
      'TIMESTAMP',
      { '2020-1-2 3:4:5.25': '2020-01-02 03:04:05.25', '2020-01-02T03:04:05': 'NULL', '2020-01-02': 'NULL' },
    ],
    ['BINARY', { 'aGk=': 'hi', 'hi!': 'hi!' }],
    ['VARCHAR(2)', { row: 'ro', '\\N': 'NULL', '"': '"' }],
    ['ARRAY<STRING>', { 'a\x02\x02\\N': '["a","",null]', '': '[]', '\\N': 'NULL' }],
    ['ARRAY<ARRAY<INT>>', { '1\x032\x023': '[[1,2],[3]]' }],
    [
      'MAP<STRING, STRING>',
      { 'k\x03v\x02j\x02k\x03w\x02\\N\x03z': '{"j":null,"k":"v"}', 'k\x03a\x03b': '{"k":"a\x03b"}' },
    ],
    ['STRUCT<x: INT, y: ARRAY<INT>>', { '1\x022\x033\x02more': '{"x":1,"y":[2,3]}', '': '{"x":null,"y":null}' }],
  ])('is read as %s', async ([type, values], { w }) => {
    w.write('in/000000_0', `${Object.keys(values).join('\x01\n')}\x01`);
    await w.query(`CREATE EXTERNAL TABLE t (v ${type}) STORED AS TEXTFILE LOCATION '~/in'`);
    expect(await linesOf(w, 'TABLE t')).toEqual(Object.values(values));
  });

  test('has fields by position, in lines of any ending and in every visible file', async ({ w }) => {
    w.write('in/a.csv', '1,a,more\r\n2\r\n\r\n');
    w.write('in/b.gz', gzipSync('3,c'));
    w.write('in/_hidden', '4,d');
    await w.query("CREATE TABLE t (n INT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY '44' LOCATION '~/in'");
    expect(await linesOf(w, 'TABLE t')).toEqual(['1\ta', '2\tNULL', 'NULL\tNULL', '3\tc']);
    expect(await w.rows('SELECT int(count(*)) FROM t')).toEqual([[4]]);
  });

  test("follows the SerDe's properties, also under a cache, where Spark passes over some", async ({ w }) => {
    w.write('in/a', Buffer.from('head\nNA,é\\,b\nx,y,z\nfoot\n', 'latin1'));
    await w.query(`CREATE TABLE t (a STRING, b STRING) ${COMMAS} ESCAPED BY '\\\\' NULL DEFINED AS 'NA' LOCATION '~/in'
      TBLPROPERTIES ('skip.header.line.count' = '1', 'serialization.encoding' = 'ISO-8859-1')`);
    await w.query('CACHE TABLE t');
    await w.query("ALTER TABLE t SET TBLPROPERTIES ('skip.footer.line.count' = '1')");
    await w.query("ALTER TABLE t SET SERDEPROPERTIES ('serialization.last.column.takes.rest' = 'true')");
    expect(await linesOf(w, 'TABLE t')).toEqual(['NULL\té,b', 'x\ty,z']);
  });

  test('of OpenCSVSerde is quoted, and all strings', async ({ w }) => {
    w.write('in/a', '"x,y","z""w"\n"p\\"q", 7 \nNA,\n');
    await w.query(
      "CREATE TABLE t (a STRING, b INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde' LOCATION '~/in'",
    );
    await w.query(`INSERT INTO t VALUES ('"\\\\,', '')`);
    expect(await linesOf(w, 'TABLE t')).toEqual(['x,y\tz"w', 'p"q\t 7 ', 'NA\t', '"\\,\t']);
  });

  test('is written as Spark writes it, and reads back', async ({ w }) => {
    const row = `1 a, int(NULL) b, 1e10 c, 1.50 d, TIMESTAMP '2020-01-02 03:04:05.12' e, X'6869' f, array(1, NULL) g,
      map('a', array(1, 2)) h, named_struct('a', 1, 'b', 'x') i`;
    await w.query(`INSERT OVERWRITE LOCAL DIRECTORY '~/out' ${COMMAS} SELECT ${row}`);
    expect(w.read(`out/${w.names('out').at(-1)}`)).toBe(
      '1,\\N,1.0E10,1.50,2020-01-02 03:04:05.12,aGk=,1\x02\\N,a\x031\x042,1\x02x\n',
    );
    const awkward = `${row}, 'a,b\\nc\\\\\\r' j, '\\\\N' k, array('\\002,') l`;
    await w.query(`CREATE TABLE t ${COMMAS} ESCAPED BY '\\\\' LOCATION '~/t'
      TBLPROPERTIES ('skip.header.line.count' = '2', 'skip.footer.line.count' = '1') AS SELECT ${awkward}`);
    await w.query('INSERT OVERWRITE t TABLE t');
    expect(await w.rows('TABLE t')).toEqual(await w.rows(`SELECT ${awkward}`));
  });

  test('that would read back as other rows is not written, unlike in Spark', async ({ w }) => {
    await w.query(`CREATE TABLE t (s STRING) ${COMMAS} LOCATION '~/t'`);
    await expect(w.query("INSERT INTO t VALUES ('a,b')")).rejects.toThrow(/`s` holds ",".*ESCAPED BY/);
    expect(await w.rows('TABLE t')).toEqual([]);
  });
});

describe('partitions', () => {
  test('of an external table are found, or added with any location', async ({ w }) => {
    for (const [name, text] of Object.entries({ 't/p=1/a': '1', 't/landing/a': '2', 'far/a': '3' }))
      w.write(name, text);
    await w.query("CREATE EXTERNAL TABLE t (n INT) PARTITIONED BY (p INT) STORED AS TEXTFILE LOCATION '~/t'");
    await w.query('CACHE TABLE t');
    expect(await linesOf(w, 'TABLE t')).toEqual(['1\t1']);
    await w.query(`ALTER TABLE t ADD PARTITION (p = 1) LOCATION '~/t/p=1' PARTITION (p = 2) LOCATION '~/t/landing'
      PARTITION (p = 3) LOCATION '~/far' PARTITION (p = 4) LOCATION '~/later'`);
    expect(await linesOf(w, 'TABLE t')).toEqual(['1\t1', '2\t2', '3\t3']);
    await expect(w.query('INSERT OVERWRITE t VALUES (9, 3)')).rejects.toThrow(/LOCATION of its own/);
    await w.query('ALTER TABLE t DROP IF EXISTS PARTITION (p = 2), PARTITION (p = 3), PARTITION (p = 9)');
    await w.query("ALTER TABLE t ADD PARTITION (p = 5) LOCATION '~/far'");
    expect(await linesOf(w, 'TABLE t')).toEqual(['1\t1', '3\t5']);
    await expect(w.query('ALTER TABLE t DROP PARTITION (p = 1)')).rejects.toThrow(/files of an external table/);
    await w.query('DROP TABLE t');
    expect(['t/p=1/a', 't/landing/a', 'far/a'].map(w.read)).toEqual(['1', '2', '3']);
  });

  test('are named in the case that partitionBy gave', async ({ w }) => {
    await w.session.sql('SELECT 1 AS id, 2 AS year').write.partitionBy('YEAR').parquet(w.path('a'));
    await w.query("COPY (SELECT 1 AS id, 2 AS YEAR) TO '~/b' (partitionBy 'Year')");
    expect([w.names('a'), w.names('b')]).toEqual([
      ['YEAR=2', '_SUCCESS'],
      ['Year=2', '_SUCCESS'],
    ]);
    await w.query("COPY (SELECT 1 AS id, 3 AS year) TO '~/a' (partitionBy 'year', mode 'append')");
    expect(await w.rows("SELECT * FROM '~/a'")).toEqual([
      [1, 2],
      [1, 3],
    ]);
  });
});

describe('LOAD DATA', () => {
  test('adds or replaces rows, and leaves the files where they are', async ({ w }) => {
    w.write('in/a.txt', '1,a\n');
    w.write('in/k=v/b.txt', '2,b\n');
    await w.query(`CREATE TABLE t (n INT, s STRING) PARTITIONED BY (k STRING) ${COMMAS}`);
    await w.query('CACHE TABLE t');
    await w.query("LOAD DATA INPATH '~/in' INTO TABLE t PARTITION (k = 'x')");
    await w.query("LOAD DATA LOCAL INPATH '~/in' INTO TABLE t PARTITION (k = 'y')");
    await w.query("LOAD DATA LOCAL INPATH '~/in/a*' OVERWRITE INTO TABLE t PARTITION (k = 'y')");
    await expect(w.query("LOAD DATA INPATH '~/in' INTO TABLE t")).rejects.toThrow(/PARTITION clause/);
    await expect(w.query("LOAD DATA INPATH '~/no' OVERWRITE INTO TABLE t PARTITION (k = 'x')")).rejects.toThrow(
      /LOAD_DATA_PATH_NOT_EXISTS/,
    );
    expect(await linesOf(w, 'SELECT * FROM t ORDER BY k, n')).toEqual(['1\ta\tx', '2\tb\tx', '1\ta\ty']);
    await w.query('DROP TABLE t');
    expect(['in/a.txt', 'in/k=v/b.txt'].map(w.read)).toEqual(['1,a\n', '2,b\n']);
  });

  test('reads the format that the table declares', async ({ w }) => {
    await w.query("COPY (SELECT 1 n) TO '~/a.parquet'");
    await w.query('CREATE TABLE t (n INT) STORED AS PARQUET');
    await w.query("LOAD DATA INPATH '~/a.parquet' INTO TABLE t");
    expect(await w.rows('TABLE t')).toEqual([[1]]);
    await w.query('CREATE TABLE u (n INT) STORED AS ORC');
    await expect(w.query("LOAD DATA INPATH '~/a.parquet' INTO TABLE u")).rejects.toThrow(/ORC files/);
  });

  test('into an external table loses no file', async ({ w }) => {
    w.write('t/000000_0', '1\n');
    w.write('t/_landing/a', '2\n');
    w.write('t/mine.txt', '3\n');
    w.write('new', '4\n');
    await w.query("CREATE EXTERNAL TABLE t (n INT) STORED AS TEXTFILE LOCATION '~/t'");
    for (const path of ['t', 't/000000_0', 'new'])
      await expect(w.query(`LOAD DATA INPATH '~/${path}' OVERWRITE INTO TABLE t`), path).rejects.toThrow(
        /UNSUPPORTED_OVERWRITE/,
      );
    await w.query("LOAD DATA INPATH '~/new' INTO TABLE t");
    expect((await w.rows('SELECT * FROM t ORDER BY n')).flat()).toEqual([1, 3, 4]);
    expect(['t/000000_0', 't/_landing/a', 'new'].map(w.read)).toEqual(['1\n', '2\n', '4\n']);
  });

  test('keeps to allowedPaths and readOnly', async ({ w }) => {
    w.write('a', '1\n');
    const load = `LOAD DATA INPATH '${w.path('a')}' INTO TABLE t`;
    const bounded = await openSession({ allowedPaths: [w.path('open')] }, 'CREATE TABLE t (n INT) STORED AS TEXTFILE');
    await expect(bounded.query(load)).rejects.toThrow(/PATH_NOT_ALLOWED/);
    await expect((await openSession({ readOnly: true })).query(load)).rejects.toThrow(/READ_ONLY_SESSION/);
  });
});

test("a database's LOCATION is never touched", async ({ w }) => {
  w.write('shop.db/t/mine', 'mine');
  await w.query("CREATE DATABASE shop LOCATION '~/shop.db'");
  await w.query('CREATE TABLE shop.t AS SELECT 1 n');
  await w.query("ALTER DATABASE shop SET LOCATION '~/other'");
  await w.query('DROP DATABASE shop CASCADE');
  expect(readdirSync(w.path('shop.db'), { recursive: true })).toEqual(['t', 't/mine']);
  expect(existsSync(w.path('other'))).toBe(false);
});

test('what these statements define comes back after a restart', async ({ w }) => {
  w.write('a', '1|2\n');
  const options = { path: w.path('store') };
  const first = await openSession(
    options,
    "CREATE TABLE h (a INT, b INT) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'",
    'CREATE TABLE d (p INT, n INT) USING delta PARTITIONED BY (p)',
    'CREATE FUNCTION above(least INT) RETURNS TABLE RETURN SELECT * FROM d WHERE n > least',
  );
  await first.close();
  const session = await openSession(options, `LOAD DATA INPATH '${w.path('a')}' INTO TABLE h`, 'INSERT INTO d TABLE h');
  expect((await session.query('SELECT * FROM above(1)')).format('csv').trim()).toBe('p,n\n1,2');
  await session.close();
});

test('of several INSERTs, none runs twice when a later one fails under a cache', async ({ w }) => {
  await w.query('CREATE TABLE t (id BIGINT)');
  await w.query('CACHE LAZY TABLE c AS SELECT id, 1 DIV id AS inverse FROM range(2)');
  const both = 'FROM range(1) INSERT INTO t SELECT id INSERT INTO t SELECT (SELECT sum(inverse) FROM c)';
  await expect(w.query(both)).rejects.toThrow(/DIVIDE_BY_ZERO/);
  expect(await linesOf(w, 'TABLE t')).toEqual(['0']);
});

test('the source text cuts at any separator', async ({ w }) => {
  w.write('a.txt', 'one\n||two|||three||');
  expect((await w.rows("SELECT * FROM text.`~/a.txt` WITH (lineSep '||')")).flat()).toEqual(['one\n', 'two', '|three']);
});

test('the source binaryFile gives a row for each file of any kind', async ({ w }) => {
  w.write('in/k=1/a.zip', Uint8Array.of(0xff, 0));
  w.write('in/k=2/README.md', 'abc');
  w.write('in/k=2/empty', '');
  utimesSync(w.path('in/k=1/a.zip'), 86_400, 86_400);
  expect(await w.columns('TABLE binaryFile.`~/in`')).toBe(
    'path string, modificationTime timestamp, length bigint, content binary, k int',
  );
  expect(
    await linesOf(w, 'SELECT path, modificationTime, length, hex(content), k FROM binaryFile.`~/in` WHERE length < 3'),
  ).toEqual([`file:${w.path('in/k=1/a.zip')}\t1970-01-02 00:00:00\t2\tFF00\t1`]);
  expect(await w.rows('SELECT int(count(*)) FROM binaryFile.`~/in`')).toEqual([[2]]);
});

test('what stays out is refused by its name', async ({ w }) => {
  const refusals = {
    'SELECT * FROM orc.`~/t`': /ORC files/,
    'SELECT * FROM `com.databricks.spark.avro`.`~/t`': /Avro files/,
    "CREATE EXTERNAL TABLE t (n INT) STORED AS ORC LOCATION '~/t'": /ORC files/,
    "INSERT OVERWRITE DIRECTORY '~/t' STORED AS AVRO SELECT 1": /Avro files/,
    "CREATE TABLE t (n INT) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe' LOCATION '~/t'": /SerDes/,
    "CREATE TABLE t (n INT) STORED BY 'a.Handler'": /STORED BY/,
    "CREATE TABLE t (n INT) ROW FORMAT DELIMITED LINES TERMINATED BY ';'": /LINES TERMINATED BY/,
    'CREATE TABLE t (n INT) USING iceberg': /Iceberg tables/,
    'CREATE TABLE t (n INT, at TIMESTAMP) USING iceberg PARTITIONED BY (days(at))': /expression/,
    'SELECT * FROM iceberg.`~/t`': /Iceberg tables/,
    "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:x', dbtable 't')": /JDBC/,
    "CREATE TEMPORARY VIEW t USING org.apache.spark.sql.jdbc OPTIONS (url 'jdbc:x')": /JDBC/,
    'SELECT * FROM jdbc.t': /JDBC/,
    'SELECT * FROM lake.shop.orders': /Iceberg/,
    'CREATE OR REPLACE TABLE shop.t SHALLOW CLONE u': /CLONE/,
    'SELECT raw:owner.name FROM t': /VARIANT/,
    "SELECT raw:['owner'] FROM t": /VARIANT/,
  };
  for (const [sql, refusal] of Object.entries(refusals)) await expect(w.query(sql), sql).rejects.toThrow(refusal);
  await expect(w.session.read.format('jdbc').option('url', 'jdbc:x').load('t').count()).rejects.toThrow(/JDBC/);
  expect(w.names('.')).toEqual([]);
});
