// Regular expressions that backtrack without end must neither hang a session nor resist cancelling.
import { afterAll, expect, test } from 'vitest';
import { Session } from '../dist/index.js';

const session = await Session.open();
afterAll(() => session.close());

const TEXT = "concat(repeat('a', 200), '!')";

test('nested quantifiers take linear time', async () => {
  expect((await session.query(`SELECT ${TEXT} RLIKE '^(a+)+$'`)).format('hive')).toBe('false');
});

const RUNAWAY = `${TEXT} RLIKE '^(?=a)(a+)+$'`;

test.each([`SELECT ${RUNAWAY}`, `SELECT id FROM range(3) WHERE ${RUNAWAY}`])(
  'a pattern that needs backtracking can be cancelled: %s',
  async (sql) => {
    await expect(session.query(sql, { signal: AbortSignal.timeout(200) })).rejects.toMatchObject({
      condition: 'QUERY_CANCELLED',
    });
    expect((await session.query('SELECT 1')).format('hive')).toBe('1');
  },
);

test('a constant that is evaluated during analysis gives up', async () => {
  await expect(session.query(`VALUES (${RUNAWAY})`)).rejects.toMatchObject({ condition: 'LIMIT_EXCEEDED.PATTERN' });
});

test('the pattern of a SHOW does not backtrack', async () => {
  await session.query(`CREATE TEMPORARY VIEW ${'a'.repeat(80)} AS SELECT 1 AS one`);
  expect((await session.query("SHOW VIEWS LIKE '(a+)+b'")).rowCount).toBe(0);
  expect((await session.query("SHOW VIEWS LIKE '(A+)+'")).rowCount).toBe(1);
});

test('a pattern that only the backtracker runs takes long texts and nested loops', async () => {
  const sql = `SELECT regexp_extract(repeat('ab', 100000), '(?:(a)|b)*'), regexp_extract(${TEXT}, '^(a*)*$')`;
  expect((await session.query(sql)).arrays()).toEqual([['a', '']]);
});

test.each(['\\X', '\\N{DIGIT ONE}', '\\b{g}', '(?c)a'])('%s is refused by name', async (pattern) => {
  await expect(session.query(`SELECT 'a' RLIKE r'${pattern}'`)).rejects.toThrow('not supported');
});
