// Listing files, their versions, and reading ranges of them.
import { randomUUID } from 'node:crypto';
import { type BigIntStats, closeSync, openSync, readdirSync, readSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SqlError } from '../core/errors.js';
import type { FileVersion } from '../logical/table.js';

/** `folders` lead from the listed path to the file. */
export type ListedFile = Readonly<{ file: FileVersion; folders: readonly string[] }>;

/** The version of a file that the store wrote and never changes. */
export const IMMUTABLE = 'immutable';

/** File times advance in ticks, and a second change within the tick of the first would leave the version as it was. */
const [FINE_TICK_MS, COARSE_TICK_MS] = [12, 2000];

const versionOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats) => `${ino}:${size}:${mtimeNs}:${ctimeNs}`;
const stat = (path: string) => statSync(path, { bigint: true, throwIfNoEntry: false });

/** How long until a change to the file must show in its times. */
function untrustedMs({ ctimeNs, ctimeMs }: BigIntStats): number {
  const tick = ctimeNs % 1_000_000_000n === 0n ? COARSE_TICK_MS : FINE_TICK_MS;
  const age = Date.now() - Number(ctimeMs);
  return Math.abs(age) < tick ? tick - Math.max(age, 0) : 0;
}

const isHidden = (name: string) => name.startsWith('.') || (name.startsWith('_') && !name.includes('='));

type Found = Readonly<{ path: string; stats: BigIntStats; folders: readonly string[] }>;

function walk(path: string, folders: readonly string[], ancestors: readonly bigint[]): Found[] {
  const stats = stat(path);
  if (!stats || ancestors.includes(stats.ino)) return [];
  if (!stats.isDirectory()) return stats.isFile() ? [{ path, stats, folders: folders.slice(0, -1) }] : [];
  return readdirSync(path)
    .filter((name) => !isHidden(name))
    .sort()
    .flatMap((name) => walk(join(path, name), [...folders, name], [...ancestors, stats.ino]));
}

/** The data files at or under `path`, in the order of their names. It waits out a file that is too young to trust. */
export async function listFiles(path: string): Promise<ListedFile[]> {
  if (!stat(path)) throw new SqlError('PATH_NOT_FOUND', `There is no file or folder ${path}.`);
  const root = realpathSync(path);
  let found = walk(root, [], []);
  const waitMs = found.reduce((longest, { stats }) => Math.max(longest, untrustedMs(stats)), 0);
  if (waitMs > 0) {
    await sleep(waitMs + 1);
    found = walk(root, [], []);
  }
  return found.map(({ path: filePath, stats, folders }) => {
    const version = untrustedMs(stats) > 0 ? `${versionOf(stats)} ${randomUUID()}` : versionOf(stats);
    return { file: { path: filePath, byteCount: Number(stats.size), version }, folders };
  });
}

export async function assertUnchanged({ path, version }: FileVersion): Promise<void> {
  if (version === IMMUTABLE) return;
  const stats = stat(path);
  if (!stats || versionOf(stats) !== version.split(' ')[0])
    throw new SqlError('FAILED_READ_FILE.FILE_CHANGED', `${path} changed while it was being read.`);
}

export async function readRange({ path }: FileVersion, offset: number, byteCount: number): Promise<Uint8Array> {
  const descriptor = openSync(path, 'r');
  try {
    const bytes = new Uint8Array(Buffer.allocUnsafeSlow(byteCount).buffer);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, byteCount, offset));
  } finally {
    closeSync(descriptor);
  }
}

export const unreadable = (path: string, error: unknown) =>
  error instanceof SqlError
    ? error
    : new SqlError('FAILED_READ_FILE.NO_HINT', `Cannot read ${path}: ${(error as Error).message}`, undefined, {
        cause: error,
      });

export const isRemote = (path: string) => /^s3[an]?:\/\//i.test(path);
