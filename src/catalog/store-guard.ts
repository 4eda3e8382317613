// Keeps writes of files away from stores, whoever's they are and whether or not they are open.

import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SqlError } from '../core/errors.js';
import { realPathOf } from '../core/real-path.js';
import { APPLICATION_ID } from './schema.js';
import { CATALOG_FILE } from './store-folder.js';
import { LOCK_FILE } from './store-lock.js';

/** Format 1 has no application id, but SQLite keeps the text of its schema in the first page, of at most this size. */
const FIRST_PAGE_BYTES = 65_536;
const APPLICATION_ID_OFFSET = 68;

function isStore(folder: string): boolean {
  const catalog = join(folder, CATALOG_FILE);
  if (!existsSync(catalog) || !statSync(catalog).isFile()) return false;
  if (existsSync(join(folder, LOCK_FILE))) return true;
  // A store has no lock file until this version opens it, and a backup may leave it out.
  const descriptor = openSync(catalog, 'r');
  try {
    const page = Buffer.alloc(FIRST_PAGE_BYTES);
    readSync(descriptor, page, 0, page.length, 0);
    return page.readUInt32BE(APPLICATION_ID_OFFSET) === APPLICATION_ID || page.includes('CREATE TABLE cache_entries');
  } finally {
    closeSync(descriptor);
  }
}

function storeAround(realPath: string): string | undefined {
  if (isStore(realPath)) return realPath;
  return dirname(realPath) === realPath ? undefined : storeAround(dirname(realPath));
}

/** Follows links, as the listing of a folder does. */
async function storeBelow(realPath: string, visited: Set<string>): Promise<string | undefined> {
  const isFolder = (await stat(realPath).catch(() => undefined))?.isDirectory();
  if (!isFolder || visited.has(realPath)) return undefined;
  visited.add(realPath);
  const entries = await readdir(realPath, { withFileTypes: true });
  if (entries.some(({ name }) => name === CATALOG_FILE) && isStore(realPath)) return realPath;
  for (const entry of entries.filter((candidate) => !candidate.isFile())) {
    const path = realPathOf(join(realPath, entry.name));
    const store = (entry.isSymbolicLink() && storeAround(path)) || (await storeBelow(path, visited));
    if (store) return store;
  }
  return undefined;
}

/** Refuses a local path that is a store or lies in one, and for an overwrite also one that holds a store. */
export async function assertOutsideStores(path: string, isOverwrite: boolean): Promise<void> {
  const realPath = realPathOf(path);
  const store = storeAround(realPath) ?? (isOverwrite ? await storeBelow(realPath, new Set()) : undefined);
  if (store)
    throw new SqlError(
      'PATH_NOT_ALLOWED',
      `Writing to ${path} could change the files of the store ${store}. Choose a path outside it.`,
    );
}
