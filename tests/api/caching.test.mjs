import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { functions as F, StorageLevel } from '../../dist/index.js';
import { arraysOf, entriesOf, filesUnder, openSession, temporaryFolder } from '../support/sessions.mjs';
import { arraysIn, failure } from './frames.mjs';

const openTable = (options) => openSession(options, 'CREATE TABLE t AS SELECT id, id % 10 AS k FROM range(1000)');
const sourceRowsOf = async (frame) => (await frame.run()).metrics.sourceRows;

describe('persist', () => {
  test('is lazy, keeps its first level, and fills only what is read', async () => {
    const session = await openSession();
    const frame = session.range(0, 3200, 1, 32).withColumn('k', 'id % 7');
    expect(frame.persist(StorageLevel.MEMORY_ONLY).cache()).toBe(frame);
    expect([frame.isCached, frame.storageLevel]).toEqual([true, StorageLevel.MEMORY_ONLY]);
    expect(await entriesOf(session)).toMatchObject([{ cached_partitions: 0 }]);
    await frame.showString(5);
    expect(await entriesOf(session)).toMatchObject([{ partitions: 32, cached_partitions: 1 }]);
    await frame.count();
    expect(await entriesOf(session)).toMatchObject([{ cached_partitions: 32, rows: 3200 }]);
    await frame.unpersist({ blocking: true });
    expect([frame.isCached, await entriesOf(session), session.memoryUsage().cacheBytes]).toEqual([false, [], 0]);
  });

  test('serves frames derived earlier, SQL and writes, and follows inserts', async () => {
    const session = await openTable();
    const odd = session.table('t').filter('k % 2 = 1');
    const earlier = odd.groupBy('k').count();
    await odd.cache().count();
    expect(await sourceRowsOf(earlier)).toBe(0);
    expect((await session.query('SELECT * FROM t WHERE k % 2 = 1')).metrics.sourceRows).toBe(0);
    const [{ hits }] = await entriesOf(session);
    await odd.write.parquet(join(temporaryFolder(), 'out'));
    expect(await entriesOf(session)).toMatchObject([{ hits: hits + 1 }]);
    await session.query('INSERT INTO t VALUES (1, 1)');
    expect(await odd.count()).toBe(501);
  });

  test("shares SQL's entries", async () => {
    const session = await openTable();
    await session.catalog.cacheTable('t', StorageLevel.DISK_ONLY);
    expect(await session.catalog.isCached('t')).toBe(true);
    const table = session.table('t').cache();
    await table.count();
    expect([await sourceRowsOf(table), table.storageLevel]).toEqual([0, StorageLevel.DISK_ONLY]);
    await session.table('t').unpersist();
    expect([table.isCached, await session.catalog.isCached('t')]).toEqual([false, false]);
  });

  test('ends with UNCACHE of its id, CLEAR CACHE, DROP TABLE or its session', async () => {
    const session = await openTable();
    const frame = session.table('t').filter('k = 1').cache();
    await session.query(`UNCACHE TABLE ${(await entriesOf(session))[0].name}`);
    expect(frame.isCached).toBe(false);
    frame.cache();
    await session.catalog.clearCache();
    expect(frame.isCached).toBe(false);
    const other = session.newSession();
    await other.table('t').cache().count();
    await other.close();
    frame.cache();
    expect(await entriesOf(session)).toHaveLength(1);
    await session.query('DROP TABLE t');
    expect(await entriesOf(session)).toEqual([]);
  });

  test('leaves the caches built on it filled', async () => {
    const session = await openTable();
    const base = session.table('t').filter('k < 5').cache();
    const counts = base.groupBy('k').count().cache();
    await counts.count();
    await base.unpersist();
    expect(await sourceRowsOf(counts)).toBe(0);
  });

  test('keeps random values and the clock, in derived frames and views', async () => {
    const session = await openSession();
    const frame = session
      .range(0, 100, 1, 4)
      .withColumns({ r: F.rand(), u: F.uuid(), at: F.current_timestamp() })
      .cache();
    const rows = await frame.collect();
    expect(await frame.filter('id >= 50').collect()).toEqual(rows.slice(50));
    frame.createTempView('v');
    expect((await session.query('SELECT * FROM v')).rows()).toEqual(rows);
    expect(await session.catalog.isCached('v')).toBe(true);
    expect(await frame.as('a').join(frame.as('b'), F.expr('a.u = b.u')).count()).toBe(100);
  });
});

describe.each(['checkpoint', 'localCheckpoint'])('%s', (method) => {
  test.each([true, false])('eager %s: runs once, and is a scan that ignores later changes', async (eager) => {
    const session = await openTable();
    const cut = await session.table('t').filter('k = 3')[method]({ eager });
    await session.query('INSERT INTO t VALUES (3, 3)');
    expect(await sourceRowsOf(cut)).toBe(eager ? 0 : 1000);
    await session.catalog.clearCache();
    expect([await sourceRowsOf(cut), await cut.count(), cut.isCached]).toEqual([0, 100, false]);
    expect(await cut.explainString(true)).not.toMatch(/Filter|FileScan/);
    expect(await cut.join(cut.select('id'), 'id').cache().count()).toBe(100);
  });
});

test('checkpoint files go with the session, and a lost one is an error', async () => {
  const [session, folder] = [await openSession(), temporaryFolder()];
  session.setCheckpointDir(folder);
  const lost = await session.range(10).checkpoint();
  for (const file of filesUnder(folder, '.block')) rmSync(file);
  for (let i = 0; i < 2; i++)
    await expect(lost.collect()).rejects.toMatchObject(failure('CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND'));
  await session.range(10).checkpoint();
  const files = filesUnder(folder, '.block');
  expect(files).not.toEqual([]);
  await session.close();
  expect(files.filter(existsSync)).toEqual([]);
});

describe('JavaScript functions', () => {
  const TYPES = { parameters: ['BIGINT'], returns: 'BIGINT' };

  test('a closure runs once per cached row, also when workers do the rest', async () => {
    const session = await openSession({ settings: { 'hearth.execution.inlineRows': 0 } });
    let calls = 0;
    const twice = session.udf.register('twice', (n) => ++calls && n * 2, TYPES);
    const frame = session.range(0, 1000, 1, 4).select(twice('id')).cache();
    expect(await frame.columns()).toEqual(['twice(id)']);
    await frame.showString(1);
    expect(calls).toBeLessThan(1000);
    expect(await arraysIn(frame.agg('sum(`twice(id)`)'))).toEqual([[999_000]]);
    expect(await arraysOf(session, 'SELECT max(twice(id)) FROM range(0, 1000, 1, 4)')).toEqual([[1998]]);
    expect(calls).toBe(1000);
  });

  test('works in joins, groups, sorts and lambdas', async () => {
    const session = await openSession({ settings: { 'hearth.execution.inlineRows': 0 } });
    session.udf.register('half', (n) => n >> 1, TYPES);
    const query = `SELECT half(a.id), transform(array(count(*)), n -> half(n)) FROM range(0, 4, 1, 2) a
      JOIN range(0, 4, 1, 2) b ON half(a.id) = half(b.id) GROUP BY 1 ORDER BY half(max(a.id)) DESC`;
    expect(await arraysOf(session, query)).toEqual([
      [1, [2]],
      [0, [2]],
    ]);
  });

  test('respects guards, is never folded, and is named when it fails', async () => {
    const session = await openSession();
    const seen = [];
    session.udf.register('picky', (n) => (seen.push(n) && n === 0 ? JSON.parse('{') : n), TYPES);
    await session.query('EXPLAIN SELECT picky(7)');
    expect(await arraysOf(session, 'SELECT CASE WHEN id > 0 THEN picky(id) END, picky(NULL) FROM range(2)')).toEqual([
      [null, null],
      [1, null],
    ]);
    expect(seen).toEqual([1]);
    await expect(session.query('SELECT picky(0)')).rejects.toMatchObject({
      ...failure('FAILED_EXECUTE_UDF', '`picky`'),
      cause: expect.any(SyntaxError),
    });
    session.udf.register('wrong', () => 'text', TYPES);
    await expect(session.query('SELECT wrong(1)')).rejects.toThrow(/`wrong`.*BIGINT/);
  });

  test('belongs to its session, and a new one of the name gets no old rows', async () => {
    const session = await openSession();
    session.udf.register('f', () => 1, TYPES);
    await session.query('CACHE TABLE c AS SELECT f(id) FROM range(1)');
    session.udf.register('f', () => 2, TYPES);
    expect(await arraysOf(session, 'SELECT f(id) FROM range(1)')).toEqual([[2]]);
    const other = session.newSession();
    onTestFinished(() => other.close());
    await expect(other.query('SELECT f(1)')).rejects.toMatchObject(failure('UNRESOLVED_ROUTINE'));
  });

  test.each([
    [undefined, 20],
    ['1', 10],
  ])('with version %s, two runs of a store make %i calls', async (version, expected) => {
    const path = temporaryFolder();
    let calls = 0;
    for (let run = 0; run < 2; run++) {
      const session = await openSession({ path });
      const slow = session.udf.register('slow', (n) => ++calls && n, { ...TYPES, version });
      await session.range(10).select(slow('id')).cache().count();
      await session.close();
    }
    expect(calls).toBe(expected);
  });
});

test('VACUUM fills a persisted DataFrame again', async () => {
  const session = await openSession({}, 'CREATE TABLE t AS SELECT id, id % 3 AS k FROM range(10)');
  await session.table('t').groupBy('k').count().cache().collect();
  await session.query('DELETE FROM t WHERE id = 1');
  await session.query('VACUUM t');
  expect((await session.query('SHOW CACHE')).rows()).toMatchObject([{ rows: 3 }]);
});
