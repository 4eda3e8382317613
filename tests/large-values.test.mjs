// Expressions whose values are far larger than their inputs answer, or fail with a named error, in a small heap.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { arraysOf, openSession } from './support/sessions.mjs';

const TOO_LARGE = 'LIMIT_EXCEEDED.VALUE';
const OUTCOMES = {
  'size(transform(sequence(1, 20000000), x -> struct(x, x)))': 20000000,
  'sum(size(transform(sequence(1, 1000 + id % 2), x -> struct(x, id)))) FROM range(30000)': 30015000,
  'count(*) FROM range(10000) LATERAL VIEW explode(sequence(1, 5000 + id % 2)) v': 50005000,
  "size(split(repeat('a,', 10000000), ','))": 10000001,
  "length(upper(lpad('a', 40000000, 'é😀')))": 40000000,
  'size(array_repeat(array_repeat(1, 1000000), 1000000))': 1000000,
  'size(flatten(array_repeat(sequence(1, 100000), 100000)))': TOO_LARGE,
  'array_repeat(array_repeat(id, 100000), 100000) FROM range(2)': TOO_LARGE,
  'size(aggregate(sequence(1, 40), array(1), (a, x) -> concat(a, a)))': TOO_LARGE,
  "length(replace(repeat('a', 100000), 'a', repeat('b', 100000)))": TOO_LARGE,
  "soundex(repeat('ab', 30000000))": TOO_LARGE,
  'size(a) FROM VALUES (sequence(1, 50000000)) AS t(a)': 50000000,
};

const PROGRAM = `
  const { Session } = await import(process.argv[1]);
  const session = await Session.open({ threads: 2, memory: '256MB' });
  const outcomes = {};
  for (const text of process.argv.slice(2))
    outcomes[text] = await session.query('SELECT ' + text).then((result) => Number(result.arrays()[0][0]), (error) => error.condition);
  console.log(JSON.stringify(outcomes));
  await session.close();`;

test('no expression exhausts a heap of 512 MB', async () => {
  const entry = new URL('../dist/index.js', import.meta.url).href;
  const options = ['--max-old-space-size=512', '--input-type=module', '-e', PROGRAM];
  const { stdout } = await promisify(execFile)(process.execPath, [...options, entry, ...Object.keys(OUTCOMES)]);
  expect(JSON.parse(stdout)).toEqual(OUTCOMES);
});

test('a batch with large results is done in pieces by filters, projections and aggregates', async () => {
  const session = await openSession();
  const long = 'sequence(id, id + 599)';
  const sql = `SELECT count(*), sum(array_max(${long})), sum(n) FROM (SELECT id, size(array_distinct(${long})) AS n
    FROM range(0, 12000, 1, 1) WHERE exists(${long}, x -> x % 1200 = 0))`;
  const ids = Array.from({ length: 12000 }, (_, id) => id).filter((id) => id % 1200 === 0 || id % 1200 > 600);
  const [row] = await arraysOf(session, sql);
  expect(row.map(Number)).toEqual([ids.length, ids.reduce((sum, id) => sum + id + 599, 0), ids.length * 600]);
});
