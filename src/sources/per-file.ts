import { LruMap } from '../core/lru.js';
import type { FileVersion } from '../logical/table.js';
import { assertUnchanged, unreadable } from './file-system.js';

const MAX_REMEMBERED_FILES = 50_000;

/** Remembers what `compute` gives for each version of a file, unless it fails. Its other arguments must be JSON, or functions that do not affect it. */
export function oncePerVersion<Rest extends unknown[], T>(
  compute: (file: FileVersion, ...rest: Rest) => Promise<T>,
  capacity = MAX_REMEMBERED_FILES,
): (file: FileVersion, ...rest: Rest) => Promise<T> {
  const known = new LruMap<string, { result?: Promise<T> }>(capacity);
  return (file, ...rest) => {
    const key = JSON.stringify([file, rest]);
    const slot = known.get(key) ?? known.set(key, {});
    slot.result ??= compute(file, ...rest).catch(async (error) => {
      slot.result = undefined;
      await assertUnchanged(file);
      throw unreadable(file.path, error);
    });
    return slot.result;
  };
}
