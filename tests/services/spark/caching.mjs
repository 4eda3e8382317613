import { expect, test } from 'vitest';
import { StorageLevel } from '../../../dist/index.js';
import { arraysIn } from '../../api/frames.mjs';
import { openRemote } from './cluster.mjs';

test('persist and unpersist act on the cluster', async () => {
  const session = await openRemote();
  const build = () => session.range(100).filter('id % 10 = 0');
  build().createTempView('earlier');
  const frame = build().persist(StorageLevel.DISK_ONLY_2);
  expect(frame.storageLevel).toBe(StorageLevel.DISK_ONLY_2);
  expect((await build().run()).metrics.cacheRows).toBe(10);
  expect(frame.isCached).toBe(true);
  const twin = build().persist(StorageLevel.MEMORY_ONLY);
  expect(await twin.explainString()).toContain('InMemoryRelation');
  expect(twin.storageLevel).toBe(StorageLevel.DISK_ONLY_2);
  await frame.unpersist();
  expect([frame.isCached, twin.isCached]).toEqual([false, false]);
  expect(await frame.explainString()).not.toContain('InMemoryRelation');
});

test('a persisted frame that draws random numbers is read from its cache', async () => {
  const frame = (await openRemote()).range(5).selectExpr('rand() AS r').cache();
  expect(await arraysIn(frame)).toEqual(await arraysIn(frame));
  expect(frame.isCached).toBe(true);
  await frame.unpersist();
});

test('CACHE TABLE and the catalog act on the cluster', async () => {
  const session = await openRemote("CACHE TABLE few OPTIONS ('storageLevel' 'MEMORY_ONLY') AS SELECT * FROM range(7)");
  const state = async () => [await session.catalog.isCached('few'), session.table('few').storageLevel.name];
  expect(await state()).toEqual([true, 'MEMORY_ONLY']);
  await session.catalog.uncacheTable('few');
  expect(await state()).toEqual([false, 'NONE']);
  await session.catalog.cacheTable('few', 'DISK_ONLY');
  expect(await state()).toEqual([true, 'DISK_ONLY']);
  await session.query('CLEAR CACHE');
  expect(await state()).toEqual([false, 'NONE']);
});

test.each(['checkpoint', 'localCheckpoint'])('%s cuts the plan', async (method) => {
  const cut = await (await openRemote()).range(3).selectExpr('id * 2 AS n')[method]();
  expect(await cut.explainString()).not.toContain('Range');
  expect(await arraysIn(cut.orderBy('n'))).toEqual([[0], [2], [4]]);
});
