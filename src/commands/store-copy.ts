// Copying a store's databases, tables, views and cache definitions into a store folder.
import { copyFile, mkdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { Catalog, type Snapshot } from '../catalog/catalog.js';
import { cancelled, SqlError } from '../core/errors.js';
import type { Engine } from '../engine/engine.js';
import { flushToDevice } from '../sources/stores/durability.js';

export type StoreCopy = Readonly<{ folder: string; snapshot: Snapshot }>;

const contentsOf = ({ databases, objects, files }: Snapshot) =>
  JSON.stringify([
    [...databases.keys()].sort().map((name) => databases.get(name)),
    [...objects.keys()].sort().map((id) => [objects.get(id), files.get(id)?.map(({ name }) => name) ?? []]),
  ]);

const isEmpty = (catalog: Catalog) =>
  catalog.snapshot.objects.size === 0 && catalog.snapshot.databases.size === 1 && catalog.cacheRecords().length === 0;

async function copyObjects(source: Catalog, snapshot: Snapshot, target: Catalog, signal: AbortSignal): Promise<void> {
  // A data file never changes, so one that an earlier copy brought stays.
  const present = new Set([...target.snapshot.files.values()].flat().map(({ name }) => name));
  const filesOf = (id: string) => snapshot.files.get(id) ?? [];
  const folders = new Set<string>();
  for (const { name } of [...snapshot.files.values()].flat().filter(({ name }) => !present.has(name))) {
    if (signal.aborted) throw cancelled();
    const path = target.reserveFile(name);
    await mkdir(dirname(path), { recursive: true });
    await copyFile(source.dataPath(name), path);
    flushToDevice(path);
    folders.add(dirname(path)).add(target.dataPath('')).add(target.folder);
  }
  folders.forEach(flushToDevice);
  for (const database of snapshot.databases.values()) target.putDatabase(database);
  for (const id of target.snapshot.objects.keys())
    if (!snapshot.objects.has(id)) target.deleteFiles(target.commit({ drop: id }));
  for (const put of snapshot.objects.values()) {
    const names = new Set(filesOf(put.id).map(({ name }) => name));
    const add = filesOf(put.id).filter(({ name }) => !present.has(name));
    target.deleteFiles(target.commit({ put, add, replaces: ({ name }) => !names.has(name) }));
  }
  for (const name of target.snapshot.databases.keys()) if (!snapshot.databases.has(name)) target.dropDatabase(name);
}

/** The folder must hold no tables, or exactly those of the `previous` copy, which is then brought up to date. */
export async function copyStore(
  { catalog, cache }: Engine,
  path: string,
  previous: StoreCopy | undefined,
  signal: AbortSignal,
): Promise<StoreCopy> {
  const [{ snapshot }, folder] = [catalog, resolve(path)];
  const target = new Catalog(folder);
  try {
    const isOurs = previous?.folder === folder && contentsOf(previous.snapshot) === contentsOf(target.snapshot);
    if (!isOurs && !isEmpty(target))
      throw new SqlError(
        'STORE_UNAVAILABLE',
        `${folder} is a store with other contents. Choose a new or empty folder.`,
      );
    for (const object of snapshot.objects.values()) target.assertStorable(object);
    await copyObjects(catalog, snapshot, target, signal);
    for (const { name, objectId } of target.cacheRecords()) if (objectId) target.deleteCacheRecord(name);
    for (const { origin, spec } of cache.entries)
      if (snapshot.objects.has(origin))
        target.putCacheRecord({ name: origin, objectId: origin, level: spec.level.name, isManual: spec.isManual });
    return { folder, snapshot };
  } finally {
    target.close();
  }
}
