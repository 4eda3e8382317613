import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seeded } from '../support/random.mjs';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const ROWS = "SELECT id, id % 1000 AS k, concat('row ', id) AS label FROM range(0, 400000, 1, 8)";
const SORTED = `${ROWS} ORDER BY k, id`;
const TOTALS = 'SELECT count(*), sum(id), sum(k), sum(length(label)) FROM c';
const EXPECTED = [[400_000, 79_999_800_000, 199_800_000, 3_888_890]];

const cache = (level, sql = ROWS) => `CACHE TABLE c OPTIONS ('storageLevel' '${level}') AS ${sql}`;

test.each([
  ['MEMORY_ONLY', true, false],
  ['MEMORY_ONLY_SER', true, false],
  ['MEMORY_AND_DISK', true, false],
  ['MEMORY_AND_DISK_SER', true, false],
  ['OFF_HEAP', true, false],
  ['DISK_ONLY', false, true],
  ['DISK_ONLY_3', false, true],
])('%s keeps rows where it says', async (level, inMemory, onDisk) => {
  const session = await openSession({}, cache(level));
  const [entry] = await entriesOf(session);
  expect([entry.cached_partitions, entry.memory_bytes > 0, entry.disk_bytes > 0]).toEqual([8, inMemory, onDisk]);
  expect(await arraysOf(session, TOTALS)).toEqual(EXPECTED);
});

test('NONE makes the view and no entry', async () => {
  const session = await openSession({}, cache('NONE'));
  expect([await entriesOf(session), await arraysOf(session, TOTALS)]).toEqual([[], EXPECTED]);
});

test.each(
  ['MEMORY_ONLY', 'MEMORY_AND_DISK'].flatMap((level) => [
    [level, ROWS],
    [level, SORTED],
  ]),
)('%s works for more than fits: %s', async (level, sql) => {
  const session = await openSession({ memory: '4MB' }, cache(level, sql));
  for (let pass = 0; pass < 3; pass++) expect(await arraysOf(session, TOTALS)).toEqual(EXPECTED);
  expect(session.memoryUsage().cacheBytes).toBeLessThan(4 << 20);
});

test('scanning a relation that is larger than memory keeps the part that fits', async () => {
  const session = await openSession({ memory: '4MB' }, cache('MEMORY_ONLY'), TOTALS);
  const [{ cached_partitions: kept }] = await entriesOf(session);
  expect(kept).toBeGreaterThan(0);
  expect((await session.query(TOTALS)).metrics.recomputedPartitions).toBe(8 - kept);
});

test('a new entry pushes an idle one to disk', async () => {
  const session = await openSession(
    { memory: '14MB' },
    cache('MEMORY_AND_DISK'),
    `CACHE TABLE newer AS ${ROWS.replace('range(0', 'range(1')}`,
  );
  await expect.poll(async () => (await entriesOf(session))[0].disk_bytes).toBeGreaterThan(0);
  const result = await session.query(TOTALS);
  expect([result.arrays(), result.metrics.recomputedPartitions]).toEqual([EXPECTED, 0]);
});

test('OFF_HEAP has a budget of its own', async () => {
  const session = await openSession({ settings: { 'spark.memory.offHeap.size': '1kb' } }, cache('OFF_HEAP'));
  expect(await entriesOf(session)).toMatchObject([{ memory_bytes: 0, cached_partitions: 8 }]);
});

test('a LIMIT fills only the partitions that it reads', async () => {
  const session = await openSession({}, `CACHE LAZY TABLE c AS ${ROWS}`, 'SELECT * FROM c LIMIT 5');
  expect(await entriesOf(session)).toMatchObject([{ partitions: 8, cached_partitions: 1 }]);
});

test('fifty queries compute a partition once, though the first is cancelled', async () => {
  const session = await openSession(
    {},
    `CREATE TABLE t USING parquet AS ${ROWS}`,
    'CACHE LAZY TABLE c AS SELECT * FROM t WHERE k >= 0',
  );
  const controller = new AbortController();
  const first = session.query(TOTALS, { signal: controller.signal }).catch(({ condition }) => condition);
  const others = Array.from({ length: 49 }, () => session.query(TOTALS));
  setImmediate(() => controller.abort());
  const results = await Promise.all(others);
  expect(await first).toBe('QUERY_CANCELLED');
  for (const result of results) expect(result.arrays()).toEqual(EXPECTED);
  expect(results.reduce((sum, { metrics }) => sum + metrics.sourceRows, 0)).toBeLessThanOrEqual(400_000);
});

test('statistics skip partitions, and lose no NaN or NULL', async () => {
  const values =
    "SELECT id, CASE id WHEN 5 THEN double('NaN') WHEN 15 THEN NULL ELSE id END AS r FROM range(0, 40, 1, 4)";
  const session = await openSession({}, cache('MEMORY_ONLY', values));
  const above = await session.query('SELECT id FROM c WHERE r > 38');
  expect([above.arrays(), above.metrics.cacheRows]).toEqual([[[5], [39]], 20]);
  expect(await arraysOf(session, "SELECT id FROM c WHERE r = double('NaN') OR r IS NULL")).toEqual([[5], [15]]);
});

test.each([ROWS, SORTED])('flipped bytes and deleted files never change an answer: %s', async (sql) => {
  const [path, random] = [temporaryFolder(), seeded(3)];
  const session = await openSession({ path }, cache('DISK_ONLY', sql));
  for (let round = 0; round < 8; round++) {
    const file = random.pick(filesUnder(path, '.block'));
    const bytes = readFileSync(file);
    bytes[random.below(round % 2 ? 200 : bytes.length)] ^= 1 << random.below(8);
    if (round === 3) rmSync(file);
    else writeFileSync(file, round === 4 ? bytes.subarray(0, bytes.length >> 1) : bytes);
    const result = await session.query(TOTALS);
    expect(result.arrays()).toEqual(EXPECTED);
    expect(result.metrics.recomputedPartitions).toBeGreaterThan(0);
  }
});

test('copies are spread over spark.local.dir, and a damaged one is repaired', async () => {
  const folders = [temporaryFolder(), temporaryFolder()];
  const session = await openSession({ settings: { 'spark.local.dir': folders.join() } }, cache('DISK_ONLY_2'));
  expect(folders.map((folder) => filesUnder(folder, '.block').length)).toEqual([8, 8]);
  const [damaged] = folders.flatMap((folder) => filesUnder(folder, '.0.block'));
  const original = readFileSync(damaged);
  writeFileSync(damaged, 'noise');
  const result = await session.query(TOTALS);
  expect([result.arrays(), result.metrics.recomputedPartitions]).toEqual([EXPECTED, 0]);
  expect(readFileSync(damaged).equals(original)).toBe(true);
  await session.close();
  expect(folders.flatMap((folder) => filesUnder(folder, ''))).toEqual([]);
});

test('a thousand cache and uncache cycles leave the pool empty', async () => {
  const session = await openSession(
    {},
    'CREATE TEMP VIEW v AS SELECT id % 50 AS k, count(*) AS n FROM range(500) GROUP BY 1',
    'CREATE TEMP VIEW w AS SELECT id + 1 AS n FROM range(0, 500, 1, 3)',
  );
  for (let cycle = 0; cycle < 1000; cycle++) {
    const name = cycle % 2 ? 'v' : 'w';
    await session.query(
      `CACHE TABLE ${name} OPTIONS ('storageLevel' '${['MEMORY_ONLY', 'OFF_HEAP', 'MEMORY_AND_DISK'][cycle % 3]}')`,
    );
    await Promise.all([session.query(`SELECT sum(n) FROM ${name}`), session.query(`UNCACHE TABLE ${name}`)]);
  }
  expect(session.memoryUsage()).toMatchObject({ cacheBytes: 0, executionBytes: 0 });
});

test('UNCACHE during a scan frees memory and files once the scan is over', async () => {
  const path = temporaryFolder();
  const session = await openSession({ path }, cache('MEMORY_AND_DISK'));
  let rowCount = 0;
  for await (const batch of session.stream('SELECT * FROM c')) {
    await session.query('CLEAR CACHE');
    rowCount += batch.numRows;
  }
  expect(rowCount).toBe(400_000);
  await expect.poll(() => session.memoryUsage()).toMatchObject({ cacheBytes: 0, executionBytes: 0 });
  expect(filesUnder(join(path), '.block')).toEqual([]);
});
