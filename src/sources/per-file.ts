import { LruMap } from '../core/lru.js';
import type { FileVersion } from '../logical/table.js';
import { assertUnchanged, unreadable } from './file-system.js';

const MAX_REMEMBERED_FILES = 50_000;
const MAX_READINGS_PER_FILE = 16;

/** One for each use of `oncePerVersion`. */
const resultsByPath: LruMap<string, unknown>[] = [];

/** Frees what is remembered of a file that was deleted, and whose name will not be used again. */
export function forgetFile(path: string): void {
  for (const byPath of resultsByPath) byPath.delete(path);
}

/**
 * Remembers what `compute` gives for the latest version of each file, unless it fails.
 * Its other arguments must be JSON, or functions that do not affect it.
 */
export function oncePerVersion<Rest extends unknown[], T>(
  compute: (file: FileVersion, ...rest: Rest) => Promise<T>,
  capacity = MAX_REMEMBERED_FILES,
): (file: FileVersion, ...rest: Rest) => Promise<T> {
  const byPath = new LruMap<string, Readonly<{ version: string; slots: LruMap<string, { result?: Promise<T> }> }>>(
    capacity,
  );
  resultsByPath.push(byPath);
  return (file, ...rest) => {
    const version = JSON.stringify(file);
    const key = JSON.stringify(rest.filter((arg) => typeof arg !== 'function'));
    const known = byPath.get(file.path);
    const { slots } =
      known?.version === version ? known : byPath.set(file.path, { version, slots: new LruMap(MAX_READINGS_PER_FILE) });
    const slot = slots.get(key) ?? slots.set(key, {});
    slot.result ??= compute(file, ...rest).catch(async (error) => {
      slot.result = undefined;
      await assertUnchanged(file);
      throw unreadable(file.path, error);
    });
    return slot.result;
  };
}
