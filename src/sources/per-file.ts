import { LruMap } from '../core/lru.js';
import type { FileVersion } from '../logical/table.js';
import { unreadable } from './file-system.js';

export const MAX_REMEMBERED_FILES = 50_000;

/** Remembers what `compute` gives for each version of a file. Its other arguments must be JSON. */
export function oncePerVersion<Rest extends unknown[], T>(
  compute: (file: FileVersion, ...rest: Rest) => Promise<T>,
  capacity = MAX_REMEMBERED_FILES,
): (file: FileVersion, ...rest: Rest) => Promise<T> {
  const known = new LruMap<string, T>(capacity);
  return async (file, ...rest) => {
    const key = JSON.stringify([file.path, file.version, rest]);
    return (
      known.get(key) ??
      known.set(key, await compute(file, ...rest).catch((error) => Promise.reject(unreadable(file.path, error))))
    );
  };
}

const FILES_AT_ONCE = 16;

/** Overlaps the waiting for remote files. */
export async function mapFiles<F, T>(files: readonly F[], work: (file: F) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const outcomes = await Promise.allSettled(files.slice(start, start + FILES_AT_ONCE).map(work));
    for (const outcome of outcomes) {
      if (outcome.status === 'rejected') throw outcome.reason;
      results.push(outcome.value);
    }
  }
  return results;
}
