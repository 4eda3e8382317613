import * as arrow from 'apache-arrow';
import { expect } from 'vitest';
import { test } from './workspace.mjs';

const contentsOf = (table) => table.schema.fields.map((field, i) => [String(field), table.getChildAt(i).get(0)]);

test('columns that share a name keep their types', async ({ w }) => {
  const sql = "SELECT 1 a, 'x' a, 2.5D a";
  const expected = [
    ['a: Int32', 1],
    ['a: Utf8', 'x'],
    ['a: Float64', 2.5],
  ];
  const table = (await w.query(sql)).toArrow();
  expect(contentsOf(table)).toEqual(expected);
  expect(contentsOf((await w.session.stream(sql).next()).value)).toEqual(expected);
  expect((await w.query(`${sql} WHERE false`)).toArrow().numRows).toBe(0);
  const received = arrow.tableFromIPC(arrow.tableToIPC(table));
  expect((await w.session.createDataFrame(received).run()).arrays()).toEqual([[1, 'x', 2.5]]);
});

test('a file whose columns share a name is refused', async ({ w }) => {
  w.write('t.arrow', arrow.tableToIPC((await w.query('SELECT 1 a, 2 a')).toArrow()));
  await expect(w.rows("SELECT * FROM '~/t.arrow'")).rejects.toThrow(/more than one column called `a`/);
});

test.for([new arrow.Utf8(), new arrow.LargeUtf8(), new arrow.Utf8View()])(
  '%s keeps a leading U+FEFF',
  async (type, { w }) => {
    const texts = ['\ufeffa', null, `\ufeff${'long'.repeat(9)}`];
    const table = new arrow.Table({ s: arrow.vectorFromArray(texts, type) });
    w.write('t.arrow', arrow.tableToIPC(table));
    expect((await w.rows("SELECT * FROM '~/t.arrow'")).flat()).toEqual(texts);
    expect((await w.session.createDataFrame(table).run()).arrays().flat()).toEqual(texts);
  },
);

test('a stream with nested columns and no batch has no rows', async ({ w }) => {
  const { schema } = (await w.query('SELECT array(1) l, map(1, 2) m, struct(array(1) x) s')).toArrow();
  const writer = new arrow.RecordBatchStreamWriter().reset(undefined, schema);
  const bytes = writer.finish().toUint8Array(true);
  w.write('t.arrows', bytes);
  expect(await w.columns("SELECT * FROM '~/t.arrows'")).toBe('l array<int>, m map<int,int>, s struct<x:array<int>>');
  expect(await w.rows("SELECT * FROM '~/t.arrows'")).toEqual([]);
  expect(await w.session.createDataFrame(arrow.tableFromIPC(bytes)).count()).toBe(0);
});
