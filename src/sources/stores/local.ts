// Files on this machine.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FileVersion } from '../../logical/table.js';
import type { EntryFilter, Store } from './store.js';

/** File times advance in ticks, and a second change within the tick of the first would leave the version as it was. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [12, 2000];
const STAGING_PREFIX = '.hearth-staging-';
const LOG_MARK = ' wal=';

const versionOf = ({ ino, size, mtimeNs, ctimeNs }: fs.BigIntStats) => `${ino}:${size}:${mtimeNs}:${ctimeNs}`;
const stat = (path: string) => fs.statSync(path, { bigint: true, throwIfNoEntry: false });

/** How long until a change to the file must show in a time that is now `timeNs`. */
function untrustedMs(timeNs: bigint): number {
  const tick = timeNs % 1_000_000_000n === 0n ? COARSE_TICK_MS : FINE_TICK_MS;
  const age = Date.now() - Number(timeNs / 1_000_000n);
  return Math.abs(age) < tick ? tick - Math.max(age, 0) : 0;
}

type Found = Readonly<{ path: string; stats: fs.BigIntStats; names: readonly string[] }>;

function walk(path: string, names: readonly string[], ancestors: readonly bigint[], filter: EntryFilter): Found[] {
  const stats = stat(path);
  if (!stats || ancestors.includes(stats.ino)) return [];
  if (!stats.isDirectory()) return stats.isFile() ? [{ path, stats, names }] : [];
  return fs
    .readdirSync(path)
    .sort()
    .filter((name) => filter([...names, name]))
    .flatMap((name) => walk(join(path, name), [...names, name], [...ancestors, stats.ino], filter));
}

/** A file that is too young to trust gets a version that is never seen again. */
const fileOf = ({ path, stats }: Found): FileVersion => ({
  path,
  byteCount: Number(stats.size),
  version: untrustedMs(stats.ctimeNs) > 0 ? `${versionOf(stats)} ${randomUUID()}` : versionOf(stats),
});

/** Opening a database may create an empty log or touch its change time, so neither counts. */
function logVersionOf(path: string): string {
  const log = stat(`${path}-wal`);
  return log?.size ? `${log.ino}:${log.size}:${log.mtimeNs}` : 'none';
}

/** SQLite keeps its latest commits in a log beside the database. */
export async function withWriteAheadLog(file: FileVersion): Promise<FileVersion> {
  const waitMs = () => untrustedMs(stat(`${file.path}-wal`)?.mtimeNs ?? 0n);
  if (waitMs() > 0) await sleep(waitMs() + 1);
  return {
    ...file,
    version: `${file.version}${waitMs() > 0 ? ` ${randomUUID()}` : ''}${LOG_MARK}${logVersionOf(file.path)}`,
  };
}

export function flushToDevice(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function hasEnded(processId: number): boolean {
  try {
    return !process.kill(processId, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

export const local: Store = {
  /** Waits out a file that is too young to trust. */
  async list({ path }, filter) {
    if (!stat(path)) return undefined;
    const root = fs.realpathSync(path);
    let found = walk(root, [], [], filter);
    const waitMs = found.reduce((longest, { stats }) => Math.max(longest, untrustedMs(stats.ctimeNs)), 0);
    if (waitMs > 0) {
      await sleep(waitMs + 1);
      found = walk(root, [], [], filter);
    }
    return found.map((each) => ({ file: fileOf(each), names: each.names }));
  },

  async listByPrefix({ path }, prefix) {
    return walk(path, [], [], (names) => names.length === 1 && names[0].startsWith(prefix)).map(fileOf);
  },

  async readRange({ path }, offset, byteCount, spare) {
    const descriptor = fs.openSync(path, 'r');
    try {
      const bytes = spare ?? new Uint8Array(Buffer.allocUnsafeSlow(byteCount).buffer);
      return bytes.subarray(0, fs.readSync(descriptor, bytes, 0, byteCount, offset));
    } finally {
      fs.closeSync(descriptor);
    }
  },

  hasChanged({ path, version }) {
    const [stats, log] = [stat(path), version.split(LOG_MARK)[1]];
    return !stats || versionOf(stats) !== version.split(' ')[0] || (log !== undefined && log !== logVersionOf(path));
  },

  async createFolder({ path }) {
    fs.mkdirSync(path, { recursive: true });
  },

  /** Also clears away what killed writers have staged. */
  createStagingFolder({ path }) {
    fs.mkdirSync(path, { recursive: true });
    for (const name of fs.readdirSync(path))
      if (name.startsWith(STAGING_PREFIX) && hasEnded(Number.parseInt(name.slice(STAGING_PREFIX.length), 10)))
        fs.rmSync(join(path, name), { recursive: true, force: true });
    return fs.mkdtempSync(join(path, `${STAGING_PREFIX}${process.pid}-`));
  },

  async put(stagedPath, { path }) {
    const replaced = stat(path);
    flushToDevice(stagedPath);
    if (replaced) fs.chmodSync(stagedPath, Number(replaced.mode));
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.renameSync(stagedPath, path);
    flushToDevice(dirname(path));
  },

  async remove({ path: root }, paths) {
    for (const path of paths.filter((candidate) => fs.existsSync(candidate))) {
      fs.rmSync(path);
      for (let folder = dirname(path); folder.length > root.length; folder = dirname(folder)) {
        if (fs.lstatSync(folder).isSymbolicLink() || fs.readdirSync(folder).length > 0) break;
        fs.rmdirSync(folder);
      }
    }
  },
};
