// Reading and writing the files that hold blocks. They are never flushed: a torn one fails its checksum and is rebuilt.
import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, mkdirSync, openSync, readSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { ReadRange } from './block-format.js';

export function withBlockFile<T>(path: string, use: (read: ReadRange) => T): T {
  const file = openSync(path, 'r');
  try {
    const { size } = fstatSync(file);
    return use((offset, byteCount) => {
      const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(byteCount, size - offset)));
      return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset));
    });
  } finally {
    closeSync(file);
  }
}

/** Gives the paths that were written. A full disk costs a cache its copy, and fails no query. */
export function writeCopies(paths: readonly string[], bytes: Uint8Array): string[] {
  return paths.filter((path) => {
    const unfinished = `${path}.${randomUUID()}.tmp`;
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(unfinished, bytes);
      renameSync(unfinished, path);
      return true;
    } catch {
      removeFile(unfinished);
      return false;
    }
  });
}

/** A file that cannot be removed now is found again when the store next opens. */
export function removeFile(path: string): void {
  try {
    rmSync(path, { force: true });
  } catch {}
}
