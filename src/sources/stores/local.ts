// Files on this machine.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { LruMap } from '../../core/lru.js';
import { pauser } from '../../core/pauses.js';
import type { FileVersion } from '../../logical/table.js';
import { flushInBackground, flushToDevice, isQuickToFlush, makeDurableFolder, makeFolder } from './durability.js';
import { hasLogChanged } from './sqlite-log.js';
import { isBefore, stampIn, stampOf, stat, toMs, untrustedMs } from './stamps.js';
import type { Entry, EntryFilter, Store } from './store.js';

const STAGING_PREFIX = '.hearth-staging-';
const MAX_REMEMBERED_FOLDERS = 64;
const MIN_REMEMBERED_NAMES = 200;

type Found = Readonly<{ path: string; stats: fs.BigIntStats; names: readonly string[] }>;

/** Gives undefined if the path, or a folder on the way to it, is not there. */
function unlessAbsent<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (/^(ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? '')) return undefined;
    throw error;
  }
}

/** Each mounted device numbers its files anew. */
const identityOf = ({ dev, ino }: fs.BigIntStats) => `${dev}:${ino}`;

/** It is a snapshot if nothing that it passed has changed since shortly before it began. */
function walk(root: string, filter: EntryFilter): Readonly<{ found: Found[]; isSnapshot: boolean }> {
  const startedAt = Date.now();
  const found: Found[] = [];
  let isSnapshot = true;
  const visit = (path: string, names: readonly string[], ancestors: readonly string[]) => {
    const stats = stat(path);
    if (!stats) return;
    if (!isBefore(stats.ctimeNs, startedAt)) isSnapshot = false;
    if (stats.isFile()) found.push({ path, stats, names });
    // A link may lead back to a folder that is being walked.
    if (!stats.isDirectory() || ancestors.includes(identityOf(stats))) return;
    const inside = [...ancestors, identityOf(stats)];
    for (const name of unlessAbsent(() => fs.readdirSync(path).sort()) ?? []) {
      const childNames = [...names, name];
      if (filter(childNames)) visit(join(path, name), childNames, inside);
    }
    const statsAfter = stat(path);
    if (!statsAfter || stampOf(statsAfter) !== stampOf(stats)) isSnapshot = false;
  };
  visit(root, [], []);
  return { found, isSnapshot };
}

/** A file that is too young to trust gets a version that is never seen again. */
const fileOf = (path: string, stats: fs.BigIntStats): FileVersion => ({
  path,
  byteCount: Number(stats.size),
  version: untrustedMs(stats.ctimeNs) > 0 ? `${stampOf(stats)} ${randomUUID()}` : stampOf(stats),
});

const entryOf = ({ path, stats, names }: Found): Entry => ({
  file: fileOf(path, stats),
  names,
  modifiedMs: toMs(stats.mtimeNs),
  identity: identityOf(stats),
});

const namesByFolder = new LruMap<string, Readonly<{ stamp: string; names: readonly string[] }>>(MAX_REMEMBERED_FOLDERS);

/** A long list of names is kept for as long as the folder's stamp shows that none has come or gone. */
function namesIn(folder: string): readonly string[] | undefined {
  // Most of the folders that are asked for are absent, and `stat` says so without the cost of an exception.
  const stats = stat(folder);
  if (!stats) return undefined;
  const stamp = stampOf(stats);
  const known = namesByFolder.get(folder);
  if (known?.stamp === stamp) return known.names;
  const isSettled = isBefore(stats.ctimeNs, Date.now());
  const names = fs.readdirSync(folder);
  if (isSettled && names.length >= MIN_REMEMBERED_NAMES) namesByFolder.set(folder, { stamp, names });
  return names;
}

function realPath(path: string): string {
  const real = unlessAbsent(() => fs.realpathSync(path));
  return real ?? (dirname(path) === path ? path : join(realPath(dirname(path)), basename(path)));
}

function hasEnded(processId: number): boolean {
  try {
    return !process.kill(processId, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** Removes `start` and the folders above it while they are empty and within `root`. Gives the first one that stays. */
function removeEmptyFolders(start: string, root: string): string {
  let folder = start;
  while (folder.length > root.length && !fs.lstatSync(folder).isSymbolicLink() && fs.readdirSync(folder).length === 0) {
    fs.rmdirSync(folder);
    folder = dirname(folder);
  }
  return folder;
}

export const local: Store = {
  /** Waits out a file that is too young to trust. */
  async list({ path }, filter) {
    if (!stat(path)) return { entries: undefined, isSnapshot: true };
    const root = realPath(path);
    let pass = walk(root, filter);
    const waitMs = pass.found.reduce((longest, { stats }) => Math.max(longest, untrustedMs(stats.ctimeNs)), 0);
    if (waitMs > 0) {
      await sleep(waitMs + 1);
      pass = walk(root, filter);
    }
    return { entries: pass.found.map(entryOf), isSnapshot: pass.isSnapshot };
  },

  async listChildren({ path }, prefix, after = '') {
    return unlessAbsent(() => namesIn(path))
      ?.filter((name) => name > after && name.startsWith(prefix))
      .sort()
      .map((name) => {
        const stats = stat(join(path, name));
        return stats?.isFile()
          ? { name, file: fileOf(join(path, name), stats), modifiedMs: toMs(stats.mtimeNs) }
          : { name };
      });
  },

  async fileAt({ path }) {
    const stats = unlessAbsent(() => stat(path));
    return stats?.isFile() ? entryOf({ path, stats, names: [] }) : undefined;
  },

  isFolder: async ({ path }) => unlessAbsent(() => stat(path))?.isDirectory() ?? false,

  realPath,

  async readRange({ path }, offset, byteCount, spare) {
    const descriptor = fs.openSync(path, 'r');
    try {
      const bytes = spare ?? new Uint8Array(Buffer.allocUnsafeSlow(byteCount).buffer);
      return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, byteCount, offset));
    } finally {
      fs.closeSync(descriptor);
    }
  },

  hasChanged(file) {
    const stats = stat(file.path);
    return !stats || stampOf(stats) !== stampIn(file.version) || hasLogChanged(file);
  },

  async createFolder({ path }) {
    makeDurableFolder(path);
  },

  /** Also clears away what killed writers have staged. */
  createStagingFolder({ path }) {
    makeDurableFolder(path);
    for (const name of fs.readdirSync(path))
      if (name.startsWith(STAGING_PREFIX) && hasEnded(Number.parseInt(name.slice(STAGING_PREFIX.length), 10)))
        fs.rmSync(join(path, name), { recursive: true, force: true });
    return fs.mkdtempSync(join(path, `${STAGING_PREFIX}${process.pid}-`));
  },

  async put(_folder, moves) {
    const changedFolders = new Set<string>();
    for (const { stagedPath, path } of moves) {
      const replaced = stat(path);
      if (isQuickToFlush(stagedPath)) flushToDevice(stagedPath);
      else await flushInBackground(stagedPath);
      if (replaced) fs.chmodSync(stagedPath, Number(replaced.mode));
      for (const folder of makeFolder(dirname(path))) changedFolders.add(folder);
      fs.renameSync(stagedPath, path);
      changedFolders.add(dirname(path));
      await setImmediate();
    }
    for (const folder of changedFolders) {
      flushToDevice(folder);
      await setImmediate();
    }
  },

  async remove({ path: root }, paths) {
    const changedFolders = new Set<string>();
    const pause = pauser();
    for (const path of paths) {
      await pause();
      if (!unlessAbsent(() => fs.lstatSync(path))) continue;
      fs.rmSync(path);
      changedFolders.add(removeEmptyFolders(dirname(path), root));
    }
    // Otherwise a power cut could bring back files whose mask is gone.
    for (const folder of changedFolders) {
      unlessAbsent(() => flushToDevice(folder));
      await pause();
    }
  },
};
