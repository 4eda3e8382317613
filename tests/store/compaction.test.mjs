// Compaction, OPTIMIZE and VACUUM, and what the caches on a table read while it changes.
import { cpSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';

const TABLE = 'CREATE TABLE t AS SELECT id FROM range(200000)';
const insertRange = (first, end) => `INSERT INTO t SELECT id FROM range(${first}, ${end})`;

/** The count of the rows, and how many were read from the table itself. */
async function countAndReads(session, name = 't') {
  const result = await session.query(`SELECT count(id) FROM ${name}`);
  return [result.arrays()[0][0], result.metrics.sourceRows];
}

test('small commits become few files and few blocks, in their order', async () => {
  const path = temporaryFolder();
  const session = await openSession({ path }, 'CREATE TABLE t (id BIGINT)', 'CACHE TABLE t');
  for (let first = 0; first < 60_000; first += 200) {
    await session.query(insertRange(first, first + 200));
    expect(await countAndReads(session)).toEqual([first + 200, 200]);
  }
  expect((await entriesOf(session))[0].partitions).toBeLessThan(12);
  await expect.poll(() => filesUnder(path, '.parquet').length, { timeout: 20_000 }).toBeLessThan(8);
  const inOrder = [...Array(60_000).keys()];
  expect((await arraysOf(session, 'TABLE t')).flat()).toEqual(inOrder);
  await session.query('UNCACHE TABLE t');
  expect((await arraysOf(session, 'TABLE t')).flat()).toEqual(inOrder);
});

test('the tails of many partitions go to files before any is full', async () => {
  const path = temporaryFolder();
  const session = await openSession({ path }, 'CREATE TABLE t (s STRING) PARTITIONED BY (p INT)');
  for (let p = 0; p < 25; p++) await session.insert('t', [{ s: 'x'.repeat(200_000), p }]);
  await expect.poll(() => filesUnder(path, '.parquet').length, { timeout: 20_000 }).toBeGreaterThan(2);
  expect(await arraysOf(session, 'SELECT sum(length(s)) FROM t')).toEqual([[5_000_000]]);
});

test('a program that opens the store for each insert gets them compacted too', async () => {
  const path = temporaryFolder();
  for (let first = 0; first < 4500; first += 900)
    await (
      await openSession({ path }, 'CREATE TABLE IF NOT EXISTS t (id BIGINT)', insertRange(first, first + 900))
    ).close();
  expect(filesUnder(path, '.parquet')).toHaveLength(1);
});

test('a file that has lost many rows is written anew in the background', async () => {
  const path = temporaryFolder();
  const session = await openSession({ path }, TABLE);
  const bytes = () =>
    filesUnder(path, '.parquet').reduce((sum, file) => sum + (statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
  const before = bytes();
  await session.query('DELETE FROM t WHERE id % 4 > 0');
  await expect.poll(bytes, { timeout: 20_000 }).toBeLessThan(before / 2);
  await session.query('DELETE FROM t WHERE id IN (8, 9)');
  expect(await arraysOf(session, 'SELECT id FROM t LIMIT 3')).toEqual([[0], [4], [12]]);
});

describe.each(['MEMORY_AND_DISK', 'MEMORY_AND_DISK_SER', 'DISK_ONLY'])('a cache at %s', (level) => {
  const options = `OPTIONS ('storageLevel' '${level}')`;

  test('reads only new rows, through deletes, OPTIMIZE and restarts', async () => {
    const path = temporaryFolder();
    let session = await openSession({ path }, TABLE, `CACHE TABLE t ${options}`);
    const readAfter = async (...steps) => {
      for (const step of steps) {
        if (step === 'restart') await session.close();
        if (step === 'restart') session = await openSession({ path });
        else await session.query(step);
      }
      return countAndReads(session);
    };
    expect(await readAfter(insertRange(0, 5), 'OPTIMIZE t')).toEqual([200_005, 5]);
    expect(await readAfter('DELETE FROM t WHERE id % 1000 = 999')).toEqual([199_805, 0]);
    expect(await readAfter('OPTIMIZE t', 'restart')).toEqual([199_805, 0]);
    expect(await readAfter('UPDATE t SET id = -1 WHERE id = 70000', 'OPTIMIZE t', 'restart')).toEqual([199_805, 1]);
    expect(await arraysOf(session, 'SELECT min(id), count_if(id = 70000) FROM t')).toEqual([[-1, 0]]);
    const [{ partitions }] = await entriesOf(session);
    await session.close();
    expect(filesUnder(path, '.block')).toHaveLength(partitions);
  });

  test('of a filter computes again only the range that lost a row, and one of an aggregate outlasts OPTIMIZE', async () => {
    const session = await openSession(
      {},
      TABLE,
      insertRange(200_000, 200_010),
      `CACHE TABLE evens ${options} AS SELECT id FROM t WHERE id % 2 = 0`,
      'DELETE FROM t WHERE id = 200004',
    );
    const [count, reads] = await countAndReads(session, 'evens');
    expect(count).toBe(100_004);
    expect(reads).toBeLessThan(70_000);
    await session.query(`CACHE TABLE top ${options} AS SELECT max(id) AS id FROM t`);
    await session.query('OPTIMIZE t');
    expect([await countAndReads(session, 'evens'), await countAndReads(session, 'top')]).toEqual([
      [100_004, 0],
      [1, 0],
    ]);
  });
});

test('a lazy entry is filled from the files that replaced those of its plan', async () => {
  const session = await openSession(
    {},
    TABLE,
    insertRange(0, 2000),
    `CACHE LAZY TABLE found AS WITH kinds AS (SELECT id % 1000 AS k, count(*) AS n FROM t GROUP BY 1)
      SELECT r.id FROM range(0, 900000, 1, 3) r JOIN kinds a ON r.id = a.k JOIN kinds b ON r.id = b.k + 1`,
    'SELECT * FROM found LIMIT 1',
    'CACHE LAZY TABLE t',
    'SELECT * FROM t LIMIT 1',
    'OPTIMIZE t',
  );
  expect((await countAndReads(session, 'found'))[0]).toBe(999);
  expect((await countAndReads(session))[0]).toBe(202_000);
});

test('a damaged block is not merged or trimmed, but computed again', async () => {
  const path = temporaryFolder();
  const session = await openSession({ path }, TABLE, "CACHE TABLE t OPTIONS ('storageLevel' 'DISK_ONLY')");
  for (const file of filesUnder(path, '.block')) writeFileSync(file, readFileSync(file).subarray(0, -1));
  await session.query('DELETE FROM t WHERE id % 1000 = 0');
  expect(await countAndReads(session)).toEqual([199_800, 199_800]);
});

test('blocks from after a copy was taken are not trusted once that copy is restored', async () => {
  const path = temporaryFolder();
  const copy = temporaryFolder();
  const first = await openSession({ path }, 'CREATE TABLE t (id BIGINT)', 'INSERT INTO t VALUES 1', 'CACHE TABLE t');
  cpSync(path, copy, { recursive: true, filter: (source) => !source.includes('blocks') });
  for (const sql of ['INSERT INTO t VALUES 2', 'TABLE t']) await first.query(sql);
  await first.close();
  const restored = await openSession({ path: copy }, 'INSERT INTO t VALUES 3');
  await restored.close();
  rmSync(join(copy, 'blocks'), { recursive: true, force: true });
  cpSync(join(path, 'blocks'), join(copy, 'blocks'), { recursive: true });
  expect(await arraysOf(await openSession({ path: copy }), 'TABLE t')).toEqual([[1], [3]]);
});

test('input_file_name follows compaction', async () => {
  const path = temporaryFolder();
  const session = await openSession(
    { path },
    'CREATE TABLE t (id BIGINT)',
    'INSERT INTO t VALUES 1',
    'CACHE TABLE names AS SELECT input_file_name() FROM t',
  );
  expect(await arraysOf(session, 'TABLE names')).toEqual([['']]);
  await session.query('OPTIMIZE t');
  expect((await arraysOf(session, 'TABLE names'))[0][0]).toContain(filesUnder(path, '.parquet')[0]);
});

test('VACUUM leaves no byte of deleted rows or dropped columns, and names the snapshots that it cannot change', async () => {
  const path = temporaryFolder();
  // Text without repeats is stored as it is, also where it is compressed.
  const secrets = ['qZ8#xK2v', 'Jm4!wT7c', 'Rb9$yN3f'];
  const session = await openSession(
    { path },
    "CREATE TABLE t (id INT, s STRING, note STRING) OPTIONS (compression 'none')",
    `INSERT OVERWRITE t VALUES (1, '${secrets[0]}', NULL), (2, 'kept', '${secrets[2]}')`,
    `INSERT INTO t VALUES (3, '${secrets[1]}', NULL), (4, 'kept', '${secrets[2]}')`,
    "CACHE TABLE sorted OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT id, s FROM t ORDER BY id",
    "CACHE TABLE t OPTIONS ('storageLevel' 'DISK_ONLY')",
    "CACHE TABLE placed OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT s, input_file_name() FROM t",
    "CACHE TABLE frozen OPTIONS ('refresh' 'manual') AS SELECT count(*) FROM t",
    "DELETE FROM t WHERE s <> 'kept'",
    'ALTER TABLE t DROP COLUMN note',
    'TABLE t',
  );
  const found = () => {
    const files = filesUnder(path, '').filter((file) => statSync(file).isFile());
    return secrets.filter((secret) => files.some((file) => readFileSync(file).includes(secret)));
  };
  expect(found()).toEqual(secrets);
  expect(await arraysOf(session, 'VACUUM t')).toEqual([[['frozen']]]);
  expect(found()).toEqual([]);
  expect(await countAndReads(session, 'sorted')).toEqual([2, 0]);
});
