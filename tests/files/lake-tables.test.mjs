import { readdirSync, symlinkSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { test } from './workspace.mjs';

describe.for([
  ['Delta Lake', '_delta_log/00000000000000000000.json'],
  ['Iceberg', 'metadata/00001-5f.metadata.json'],
  ['Hudi', '.hoodie/hoodie.properties'],
])('a %s table', ([kind, logFile]) => {
  async function makeTable(w) {
    await w.query("COPY (SELECT 1 v) TO '~/lake/t/data/k=1/a.parquet'");
    w.write(`lake/t/${logFile}`, '{"v":5}');
    symlinkSync(w.path('lake/t/data'), w.path('link'));
  }

  test('is not read as plain files unless the format is named', async ({ w }) => {
    await makeTable(w);
    const refusal = new RegExp(`lake/t is an? ${kind} table`);
    for (const path of ['lake', 'lake/t/data/k=1', 'lake/t/d*/*/*.parquet', 'lake/**/*.parquet', 'link'])
      await expect(w.rows(`SELECT * FROM '~/${path}'`), path).rejects.toThrow(refusal);
    // A Delta Lake table is read by its log, which here is not a valid one.
    const ofWhole = kind === 'Delta Lake' ? /DELTA_STATE_RECOVER_ERROR/ : refusal;
    await expect(w.rows("SELECT * FROM '~/lake/t'")).rejects.toThrow(ofWhole);
    await expect(w.session.read.load(w.path('lake/t')).count()).rejects.toThrow(ofWhole);
    await expect(w.query("CREATE TABLE t LOCATION '~/lake/t'")).rejects.toThrow(ofWhole);
    await expect(w.rows("SELECT * FROM parquet.`~/lake/t` UNION ALL SELECT * FROM '~/lake/t'")).rejects.toThrow(
      ofWhole,
    );
    expect(await w.rows('SELECT v FROM parquet.`~/lake/t`')).toEqual([[1]]);
    expect(await w.rows("SELECT v FROM '~/lake/t' WITH (format 'parquet')")).toEqual([[1]]);
    expect(await w.rows("SELECT v FROM '~/lake/t/data/k=1/a.parquet'")).toEqual([[1]]);
  });

  test('is never written to', async ({ w }) => {
    await makeTable(w);
    await w.query("CREATE TABLE t USING parquet LOCATION '~/lake/t'");
    const before = readdirSync(w.path('lake'), { recursive: true });
    for (const sql of [
      'INSERT INTO t VALUES (2, 2)',
      'INSERT OVERWRITE t VALUES (2, 2)',
      "COPY (SELECT 2 v) TO '~/lake/t/data/new/' (mode 'append')",
      "COPY (SELECT 2 v) TO '~/lake/t/data/k=1/a.parquet'",
      "COPY (SELECT 2 v) TO '~/link/b.parquet'",
      "INSERT OVERWRITE DIRECTORY '~/lake' USING parquet SELECT 2 v",
    ])
      await expect(w.query(sql), sql).rejects.toThrow(`${kind} table`);
    expect(readdirSync(w.path('lake'), { recursive: true })).toEqual(before);
  });

  test('does not stand in the way of its neighbours', async ({ w }) => {
    await makeTable(w);
    await w.query("COPY (SELECT 2 v) TO '~/lake/b.csv'");
    await w.query("COPY (SELECT 3 v) TO '~/lake/other/' (format 'csv')");
    expect(await w.rows("SELECT * FROM '~/lake/**/*.csv'")).toEqual([[2], [3]]);
  });
});

test("a table's log can be read, and a folder called metadata makes no table", async ({ w }) => {
  w.write('t/_delta_log/0.json', '{"v":1}');
  w.write('plain/metadata/a.json', '{"v":2}');
  expect(await w.rows("SELECT * FROM '~/t/_delta_log/*.json'")).toEqual([[1]]);
  expect(await w.rows("SELECT * FROM '~/plain'")).toEqual([[2]]);
});
