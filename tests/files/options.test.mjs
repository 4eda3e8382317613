// Each option changes what it says, or is refused. The rows for Spark's options are those of Spark 4.1.
import { utimesSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { test } from './workspace.mjs';

describe('choosing files', () => {
  test('modifiedBefore and modifiedAfter', async ({ w }) => {
    for (const hour of [1, 2, 3]) {
      w.write(`t/${hour}.csv`, `${hour}\n`);
      utimesSync(w.path(`t/${hour}.csv`), 0, new Date(`2020-01-01T0${hour}:00:00Z`));
    }
    const hours = async (options) => (await w.rows(`SELECT * FROM '~/t' WITH (${options})`)).flat();
    expect(await hours("modifiedBefore '2020-01-01T02:00:00'")).toEqual([1]);
    expect(await hours("modifiedAfter '2020-01-01T02:00:00'")).toEqual([3]);
    expect(await hours("modifiedAfter '2020-01-01T02:00:00', timeZone 'Europe/Oslo'")).toEqual([2, 3]);
    await expect(hours("modifiedAfter 'yesterday evening'")).rejects.toThrow(/`modifiedAfter` must be a time/);
    await w.query("CACHE TABLE c AS SELECT * FROM '~/t' WITH (modifiedAfter '2020-01-01T02:00:00')");
    utimesSync(w.path('t/1.csv'), 0, new Date());
    expect(await w.rows('SELECT * FROM c')).toEqual([[1], [3]]);
  });

  test('recursiveFileLookup', async ({ w }) => {
    w.write('t/y=1/a.csv', '1\n');
    w.write('t/y=1/old/a.csv', '9\n');
    const read = (path, value) => w.rows(`SELECT * FROM '~/${path}' WITH (recursiveFileLookup ${value})`);
    expect(await read('t', false)).toEqual([[1, 1]]);
    expect(await read('t/*/o*', false)).toEqual([[9, 1]]);
    expect(await read('t', true)).toEqual([[1], [9]]);
  });

  test('basePath', async ({ w }) => {
    w.write('t/y=1/m=2/a.csv', '5\n');
    w.write('t/y=2/m=2/a.csv', '6\n');
    const read = (path, base) => w.rows(`SELECT * FROM '~/${path}' WITH (basePath '~/${base}')`);
    for (const path of ['t/y=1', 't/y=1/m=2/a.csv', 't/y=1/*/*.csv'])
      expect(await read(path, 't/')).toEqual([[5, 1, 2]]);
    await expect(read('t/y=1', 't/y=2')).rejects.toThrow(/does not lie in the `basePath`/);
    await w.query("CREATE TABLE t USING csv OPTIONS (path '~/t/y=1', basePath '~/t')");
    await expect(w.query("INSERT INTO t VALUES ('7', 1, 2)")).rejects.toThrow(/basePath/);
  });

  test('mergeSchema false takes the columns of the first file', async ({ w }) => {
    await w.query("COPY (SELECT 1 a) TO '~/t/1.parquet'");
    await w.query("COPY (SELECT 2 a, 3 b) TO '~/t/2.parquet'");
    expect(await w.rows("SELECT * FROM '~/t' WITH (mergeSchema false)")).toEqual([[1], [2]]);
  });
});

test.for(['parquet', 'csv'])('maxRecordsPerFile for %s', async (format, { w }) => {
  await w.query(`COPY (SELECT id FROM range(12)) TO '~/t/' (format '${format}', maxRecordsPerFile 4)`);
  expect(w.names('t').filter((name) => name.endsWith(format))).toHaveLength(3);
  expect(await w.rows("SELECT * FROM '~/t'")).toEqual(await w.rows('SELECT * FROM range(12)'));
});

test.for([
  ['csv', "locale 'de-DE'"],
  ['csv', "unescapedQuoteHandling 'SKIP_VALUE'"],
  ['csv', "charToEscapeQuoteEscaping '^'"],
  ['json', "singleVariantColumn 'v'"],
  ['json', 'pretty true'],
  ['parquet', 'ignoreCorruptFiles true'],
  ['parquet', "datetimeRebaseMode 'LEGACY'"],
  ['parquet', "parquet.encryption.footer.key 'k'"],
])('%s refuses %s in every syntax', async ([format, option], { w }) => {
  await w.query(`COPY (SELECT 1 a) TO '~/t/' (format '${format}')`);
  for (const sql of [
    `SELECT * FROM '~/t' WITH (${option})`,
    `CREATE TEMP VIEW v USING ${format} OPTIONS (path '~/t', ${option})`,
    `CREATE TABLE t USING ${format} OPTIONS (${option}) AS SELECT 1 a`,
    `INSERT OVERWRITE DIRECTORY '~/u' USING ${format} OPTIONS (${option}) SELECT 1 a`,
    `COPY (SELECT 1 a) TO '~/u.${format}' (${option})`,
  ])
    await expect(w.query(sql), sql).rejects.toThrow(`\`${option.split(' ')[0]}\` is not supported`);
});

test("an unknown name is an error, except in Spark's own syntax", async ({ w }) => {
  w.write('t/a.csv', 'a\n1\n');
  await w.query("CREATE TABLE external USING csv OPTIONS (path '~/t', colour 'red')");
  await w.query('CREATE TABLE managed AS SELECT 1 a');
  for (const sql of [
    "SELECT * FROM '~/t' WITH (colour 'red')",
    "SELECT * FROM csv.`~/t` WITH (colour 'red')",
    "SELECT * FROM external WITH (colour 'red')",
    "SELECT * FROM managed WITH (colour 'red')",
    "CREATE VIEW v AS SELECT * FROM '~/t' WITH (colour 'red')",
    "CACHE TABLE c AS SELECT * FROM '~/t' WITH (colour 'red')",
    "COPY managed TO '~/u.csv' (colour 'red')",
  ])
    await expect(w.query(sql), sql).rejects.toThrow(/no option `colour`/);
  const frame = w.session.range(1);
  for (const call of [
    () => w.session.read.csv(w.path('t'), { colour: 'red' }).count(),
    () => frame.write.option('colour', 'red').json(w.path('u')),
    () => frame.write.saveAsTable('u', { colour: 'red' }),
    () => frame.write.option('colour', 'red').insertInto('managed'),
  ])
    await expect(call()).rejects.toThrow(/no option `colour`/);
  await expect(w.query("COPY managed TO '~/u.csv' (delimeter ';')")).rejects.toThrow(/Did you mean `delimiter`/);
  await expect(w.query("COPY managed TO '~/u.parquet' (sep ';')")).rejects.toThrow(/`sep` for the format parquet/);
  expect(w.names('.')).toEqual(['t']);
});
