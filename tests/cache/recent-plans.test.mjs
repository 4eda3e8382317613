// A text that runs again may reuse its plan. Each case changes one thing that the plan was made from.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { arraysOf, openSession, temporaryFolder } from '../support/sessions.mjs';

async function answersOf(session, sql) {
  const [first, second] = [await arraysOf(session, sql), await arraysOf(session, sql)];
  expect(second).toEqual(first);
  return second.flat();
}

const CHANGES = {
  'a table': [['CREATE TABLE t AS SELECT 1 AS n'], 'SELECT sum(n) FROM t', ['INSERT INTO t VALUES (1)']],
  'a temporary view': [['CREATE TEMP VIEW t AS SELECT 1'], 'TABLE t', ['CREATE OR REPLACE TEMP VIEW t AS SELECT 2']],
  'a name that a temporary view hides': [
    ['CREATE TABLE t AS SELECT 1 AS n'],
    'TABLE t',
    ['CREATE TEMP VIEW t AS SELECT 2'],
  ],
  'a global view': [
    ['CREATE GLOBAL TEMP VIEW t AS SELECT 1'],
    'TABLE global_temp.t',
    ['CREATE OR REPLACE GLOBAL TEMP VIEW t AS SELECT 2'],
  ],
  'the database': [
    ['CREATE DATABASE d', 'CREATE VIEW t AS SELECT 1', 'CREATE VIEW d.t AS SELECT 2'],
    'TABLE t',
    ['USE d'],
  ],
  'a variable': [['DECLARE v = 1'], 'SELECT v', ['SET VAR v = 2']],
  'a function': [
    ['CREATE FUNCTION f() RETURNS INT RETURN 1'],
    'SELECT f()',
    ['CREATE OR REPLACE FUNCTION f() RETURNS INT RETURN 2'],
  ],
  'a temporary function': [
    ['CREATE TEMPORARY FUNCTION f() RETURNS INT RETURN 1'],
    'SELECT f()',
    ['CREATE OR REPLACE TEMPORARY FUNCTION f() RETURNS INT RETURN 2'],
  ],
  'the time zone': [[], 'SELECT hour(timestamp_seconds(3600))', ["SET TIME ZONE '+01:00'"]],
  'a snapshot': [
    ['CREATE TABLE t AS SELECT 1 AS n', "CACHE TABLE t OPTIONS ('refresh' 'manual')", 'INSERT INTO t VALUES (1)'],
    'SELECT sum(n) FROM t',
    ['REFRESH TABLE t'],
  ],
};

test.each(Object.entries(CHANGES))('a repeated query follows %s', async (_, [setup, sql, changes]) => {
  const session = await openSession({}, ...setup);
  expect(await answersOf(session, sql)).toEqual([1]);
  for (const change of changes) await session.query(change);
  expect(await answersOf(session, sql)).toEqual([2]);
});

test('a repeated query follows files, parameters and JavaScript functions', async () => {
  const [session, path] = [await openSession(), join(temporaryFolder(), 'n.csv')];
  for (const n of [1, 2]) {
    writeFileSync(path, `n\n${n}\n`);
    session.udf.register('f', () => n, { parameters: [], returns: 'INT' });
    expect(await answersOf(session, 'SELECT f()')).toEqual([n]);
    expect((await session.query('SELECT :n', { params: { n } })).arrays()).toEqual([[n]]);
  }
  for (const n of [3, 4]) {
    writeFileSync(path, `n\n${n}\n`);
    expect(await answersOf(session, `SELECT n FROM '${path}'`)).toEqual([n]);
  }
});

test('sessions with their own views do not share a plan', async () => {
  const first = await openSession({}, 'CREATE TEMP VIEW t AS SELECT 1');
  const second = first.newSession();
  onTestFinished(() => second.close());
  await second.query('CREATE TEMP VIEW t AS SELECT 2');
  expect([await answersOf(first, 'TABLE t'), await answersOf(second, 'TABLE t')]).toEqual([[1], [2]]);
});

test('a repeated query reads the clock and draws a seed again', async () => {
  const session = await openSession();
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  for (const day of [1, 2]) {
    vi.setSystemTime(Date.UTC(2030, 0, day, 9));
    for (const today of ['current_date()', "DATE'today'", "CAST('12:00' AS TIMESTAMP)", "TIMESTAMP'12:00'"])
      expect(await answersOf(session, `SELECT day(${today})`)).toEqual([day]);
  }
  for (const sql of [
    'SELECT rand()',
    'SELECT uuid()',
    'FROM (FROM range(1000)) TABLESAMPLE (50 PERCENT)',
    'SELECT (SELECT rand())',
  ])
    expect(await arraysOf(session, sql)).not.toEqual(await arraysOf(session, sql));
});

test('a repeated query uses a cache exactly while it is there', async () => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT id FROM range(100)');
  const rowsRead = async () => {
    await session.query('SELECT sum(id) FROM t WHERE id > 50');
    const { sourceRows, cacheRows } = (await session.query('SELECT sum(id) FROM t WHERE id > 50')).metrics;
    return { sourceRows, cacheRows };
  };
  expect(await rowsRead()).toEqual({ sourceRows: 100, cacheRows: 0 });
  await session.query('CACHE TABLE c AS SELECT id FROM t WHERE id >= 20');
  expect(await rowsRead()).toEqual({ sourceRows: 0, cacheRows: 80 });
  await session.query('UNCACHE TABLE c');
  expect(await rowsRead()).toEqual({ sourceRows: 100, cacheRows: 0 });
});
