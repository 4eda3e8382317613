import { execFileSync } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { arraysOf, openSession } from './support/sessions.mjs';

const SORTED = 'SELECT id FROM range(1000000) ORDER BY hash(id)';
const heldBytes = (session) => session.memoryUsage().executionBytes;
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );

function outputOfProgram(flag, body) {
  const program = `import { Session } from 'hearth-sql'; const session = await Session.open(); ${body}; await session.close();`;
  const options = { cwd: join(import.meta.dirname, '..'), encoding: 'utf8', timeout: 100_000 };
  return execFileSync(process.execPath, [flag, '--input-type=module', '-e', program], options).trim();
}

test('a stalled stream lets go of its memory, and its next read says why', async () => {
  const session = await openSession({ settings: { 'hearth.stream.idleSeconds': 0.05 } });
  const stream = session.stream(SORTED);
  await stream.next();
  expect(heldBytes(session)).toBeGreaterThan(0);
  await vi.waitFor(() => expect(heldBytes(session)).toBe(0), 30_000);
  expect((await failureOf(stream.next())).condition).toBe('LIMIT_EXCEEDED.IDLE_STREAM');
});

test('an abandoned stream lets go of its memory', () => {
  const body = `
    await session.stream('${SORTED}').next();
    console.log(session.memoryUsage().executionBytes > 0);
    while (session.memoryUsage().executionBytes > 0) await new Promise((resolve) => setTimeout(resolve, 20, gc()))`;
  expect(outputOfProgram('--expose-gc', body)).toBe('true');
});

test('a closed session gives its memory back while the program still refers to it', () => {
  const body = `
    await session.query('CACHE TABLE t AS SELECT xxhash64(id) FROM range(20000000)');
    const wanted = process.memoryUsage.rss() - session.memoryUsage().cacheBytes;
    await session.close();
    for (let i = 0; i < 100 && process.memoryUsage.rss() > wanted; i++) await new Promise((resolve) => setTimeout(resolve, 20, gc()));
    console.log(process.memoryUsage.rss() <= wanted)`;
  expect(outputOfProgram('--expose-gc', body)).toBe('true');
});

test('a cached view lets go of the rows of a table that is replaced', () => {
  const body = `
    const replace = () => session.query('CREATE OR REPLACE TABLE t (note STRING)');
    await replace();
    await session.query('CREATE VIEW v AS SELECT max(note) FROM t');
    await session.query('CACHE TABLE v');
    const bytesAfter = async (rounds) => {
      for (let i = 0; i < rounds; i++) {
        await replace();
        await session.query('INSERT INTO t SELECT repeat(md5(string(id)), 60) FROM range(100)');
        await session.query('TABLE v');
      }
      gc();
      gc();
      return process.memoryUsage().arrayBuffers;
    };
    // The history of 200 queries holds some.
    const before = await bytesAfter(210);
    console.log((await bytesAfter(100)) - before < 10_000_000)`;
  expect(outputOfProgram('--expose-gc', body)).toBe('true');
});

test('an unread stream holds up neither a writer nor close()', async () => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT * FROM range(200000)');
  const stream = session.stream('SELECT * FROM t');
  await stream.next();
  await session.query('INSERT OVERWRITE t VALUES (1)');
  await session.close();
  expect((await failureOf(stream.next())).condition).toBe('QUERY_CANCELLED');
});

test('a result past the limit points to stream(), which reads it', async () => {
  const session = await openSession({ settings: { 'spark.driver.maxResultSize': '1MB' } });
  for (const held of [
    () => session.query('SELECT * FROM range(1000000000)'),
    () => session.query('SELECT a.id, b.id FROM range(100000) a, range(100000) b'),
    () => session.range(1_000_000).collect(),
  ])
    expect((await failureOf(held())).message).toMatch(/LIMIT_EXCEEDED\.RESULT.*stream\(\)/);
  let rowCount = 0;
  for await (const batch of session.stream('SELECT * FROM range(1000000)')) rowCount += batch.numRows;
  expect(rowCount).toBe(1_000_000);
});

test('rows that would not fit the JavaScript heap are refused', () => {
  const body = `
    const result = await session.query('SELECT id, -id FROM range(3000000)');
    try { result.rows(); } catch (error) { console.log(error.condition, result.toArrow().numRows); }`;
  expect(outputOfProgram('--max-old-space-size=128', body)).toBe('LIMIT_EXCEEDED.RESULT 3000000');
});

test.each([
  ['tokens', () => `SELECT 1 IN (${'1,'.repeat(2_000_000)}1)`, 'LIMIT_EXCEEDED.STATEMENT'],
  ['characters', () => `SELECT '${'x'.repeat(128_000_000)}'`, 'LIMIT_EXCEEDED.STATEMENT'],
  ['parentheses', () => `SELECT ${'('.repeat(20_000)}1${')'.repeat(20_000)}`, 'LIMIT_EXCEEDED.NESTING'],
  ['subqueries', () => `${'SELECT * FROM ('.repeat(5000)}SELECT 1${')'.repeat(5000)}`, 'LIMIT_EXCEEDED.NESTING'],
  ['types', () => `SELECT CAST(NULL AS ${'ARRAY<'.repeat(5000)}INT${'>'.repeat(5000)})`, 'LIMIT_EXCEEDED.NESTING'],
  [
    'uses of CTEs',
    () =>
      `WITH c0 AS (SELECT 1), ${Array.from({ length: 40 }, (_, i) => `c${i + 1} AS (FROM c${i} UNION ALL FROM c${i})`)} FROM c40`,
    'LIMIT_EXCEEDED.PLAN',
  ],
  ['repeated text', () => "SELECT repeat('abc', 1000000000)", 'LIMIT_EXCEEDED.STRING'],
  ['elements', () => 'SELECT sequence(1, 2000000000)', 'COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER'],
])('too many %s are refused', async (_, sql, condition) => {
  const session = await openSession();
  expect((await failureOf(session.query(sql()))).condition).toBe(condition);
  expect(await arraysOf(session, 'SELECT 1')).toEqual([[1]]);
});

test('a chain of 1,000 operators runs', async () => {
  const sql = `SELECT int(sum(id${' + 2 - 1'.repeat(500)})) FROM range(2)`;
  expect(await arraysOf(await openSession(), sql)).toEqual([[1001]]);
});

test('only close names are suggested, and otherwise the names are listed', async () => {
  const session = await openSession({}, 'CREATE TEMP VIEW t AS SELECT 1 AS id, 2 AS day, 3 AS name');
  const reasonFor = async (name) => (await failureOf(session.query(`SELECT ${name} FROM t`))).reason;
  expect(await reasonFor('nmae')).toBe('There is no column `nmae`. Did you mean `name`?');
  expect(await reasonFor('price')).toBe('There is no column `price`. Available: `id`, `day`, `name`.');
});

test('an exception from onProgress is the error of its statement', async () => {
  const session = await openSession();
  const failure = new RangeError('the bar broke');
  const onProgress = () => {
    throw failure;
  };
  await expect(session.query('SELECT sum(id) FROM range(1000000)', { onProgress })).rejects.toBe(failure);
  await expect(session.query('CACHE TABLE ids AS SELECT * FROM range(10)', { onProgress })).rejects.toBe(failure);
  expect(await arraysOf(session, 'SELECT count(*) FROM range(10)')).toEqual([[10]]);
});

test.each([
  ['SELECT size(sequence(1, 2000000))'],
  ['SELECT size(a) FROM VALUES (sequence(1, 2000000)) AS t(a)'],
  ["SELECT max(md5(concat(repeat('a', 3000), n))) FROM range(2) LATERAL VIEW explode(sequence(id, 9000)) AS n"],
])('work that grows leaves the calling thread: %s', async (sql) => {
  const session = await openSession();
  let mostJobs = 0;
  const listen = ({ taskCount }) => {
    mostJobs = Math.max(mostJobs, taskCount);
  };
  subscribe('hearth:workers', listen);
  onTestFinished(() => unsubscribe('hearth:workers', listen));
  await session.query(sql);
  expect(mostJobs).toBeGreaterThan(0);
});

test('peakBytes counts the groups that an aggregate holds', async () => {
  const session = await openSession();
  const sql = 'SELECT size(collect_list(id * 4294967296)) FROM range(0, 400000, 1, 1)';
  expect((await session.query(sql)).metrics.peakBytes).toBeGreaterThanOrEqual(400_000 * 8);
});
