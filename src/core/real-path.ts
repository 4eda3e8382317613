import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';

/** Where an absolute path leads, also if its end does not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    const folder = realPathOf(dirname(path));
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    const isDanglingLink = isMissing && lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isDanglingLink ? realPathOf(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
  }
}
