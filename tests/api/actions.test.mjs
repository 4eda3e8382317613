import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { arraysOf, openSession, temporaryFolder } from '../support/sessions.mjs';
import { arraysIn, failure, openShop, sortedArraysIn } from './frames.mjs';

test("show has Spark's form", async () => {
  const session = await openSession();
  const frame = session.sql("SELECT id, repeat('ab', 15) AS s, array(1, NULL) AS a FROM range(3)");
  expect((await frame.showString(1)).split('\n')).toEqual([
    '+---+--------------------+---------+',
    '| id|                   s|        a|',
    '+---+--------------------+---------+',
    '|  0|ababababababababa...|[1, NULL]|',
    '+---+--------------------+---------+',
    'only showing top 1 row',
  ]);
  expect(await session.range(1).showString(20, false)).toBe('+---+\n|id |\n+---+\n|0  |\n+---+');
  expect(await session.range(1).showString(20, true, true)).toBe('-RECORD 0--\n id  | 0   ');
  expect(await session.range(1).showString(0, true, true)).toBe('(0 rows)');
  expect((await frame.schemaString()).split('\n')).toEqual([
    'root',
    ' |-- id: long (nullable = false)',
    ' |-- s: string (nullable = false)',
    ' |-- a: array (nullable = false)',
    ' |    |-- element: integer (containsNull = true)',
  ]);
});

test('take, first and iteration', async () => {
  const numbers = (await openSession()).range(0, 100, 1, 4);
  expect(await numbers.take(2)).toEqual([{ id: 0 }, { id: 1 }]);
  expect(await numbers.filter('id < 0').first()).toBeUndefined();
  expect(await numbers.filter('id < 0').isEmpty()).toBe(true);
  const ids = [];
  for await (const batch of numbers) ids.push(...batch.getChild('id'));
  expect(ids).toEqual(Array.from({ length: 100 }, (_, i) => BigInt(i)));
});

test.each(['parquet', 'json', 'csv'])('%s is written and read back', async (format) => {
  const { session, sales } = await openShop();
  const path = join(temporaryFolder(), 'out');
  await sales.write.format(format).option('header', true).partitionBy('region').save(path);
  expect(readdirSync(path)).toContain('region=west');
  const read = () => session.read.format(format).options({ header: true, inferSchema: true }).load(path);
  expect(await sortedArraysIn(read().select(await sales.columns()))).toEqual(await arraysIn(sales));
  await expect(sales.write[format](path)).rejects.toMatchObject(failure('PATH_ALREADY_EXISTS'));
  await sales.write[format](path, { mode: 'append', header: true, partitionBy: 'region' });
  expect(await read().count()).toBe(10);
});

test("the CSV reader has Spark's defaults, and takes a schema", async () => {
  const session = await openSession();
  const path = join(temporaryFolder(), 'a.csv');
  writeFileSync(path, 'n,s\n1,x\n');
  expect(await session.read.csv(path).first()).toEqual({ _c0: 'n', _c1: 's' });
  expect(await session.read.schema('n DOUBLE, s STRING').csv([path, path], { header: true }).collect()).toEqual([
    { n: 1, s: 'x' },
    { n: 1, s: 'x' },
  ]);
});

test('saveAsTable appends by name, and insertInto by position', async () => {
  const session = await openSession();
  const row = session.sql('SELECT 1 AS a, 2 AS b');
  await row.write.saveAsTable('t');
  await expect(row.write.saveAsTable('t')).rejects.toMatchObject(failure('TABLE_OR_VIEW_ALREADY_EXISTS'));
  await row.write.mode('ignore').saveAsTable('t');
  await row.select('b', 'a').write.mode('append').saveAsTable('t');
  await row.select('b', 'a').write.insertInto('t');
  expect(await arraysOf(session, 'SELECT * FROM t ORDER BY a')).toEqual([
    [1, 2],
    [1, 2],
    [2, 1],
  ]);
  await session.table('t').filter('a = 2').write.mode('overwrite').saveAsTable('t');
  expect(await arraysOf(session, 'SELECT * FROM t')).toEqual([[2, 1]]);
  expect([await session.catalog.tableExists('t'), await session.catalog.tableExists('u')]).toEqual([true, false]);
});
