// The lock that keeps a second process out of a store, and ends with the process that holds it.
// SQLite's own lock is a POSIX record lock, which ends as soon as the program closes any descriptor of the catalog, as
// copying the store does. This one belongs to its descriptor alone.

import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { lazyRequire } from '../core/lazy-require.js';

export const LOCK_FILE = 'hearth.lock';

/** Its version is pinned, since 1.6 crashes Node 20. */
const fileLocks = lazyRequire<{ tryLock(descriptor: number): boolean }>('fs-native-extensions');

/** The package has no binary for Alpine's C library. There SQLite's lock is the only one. */
const hasFileLocks = () => !existsSync('/etc/alpine-release');

/** Gives the function that unlocks it, or nothing if another session holds it. */
export function tryLockStore(folder: string): (() => void) | undefined {
  const descriptor = openSync(join(folder, LOCK_FILE), 'a');
  let isGranted = false;
  try {
    isGranted = !hasFileLocks() || fileLocks().tryLock(descriptor);
  } finally {
    if (!isGranted) closeSync(descriptor);
  }
  return isGranted ? () => closeSync(descriptor) : undefined;
}
