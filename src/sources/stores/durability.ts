// Making local files and folders survive a power cut. On macOS, Node's fsync already asks for F_FULLFSYNC.
import * as fs from 'node:fs';
import { dirname } from 'node:path';

function flush(path: string, flags: 'r' | 'r+'): void {
  const descriptor = fs.openSync(path, flags);
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Makes a file's contents, or a folder's list of names, durable. */
export function flushToDevice(path: string): void {
  // Windows flushes only what is open for writing, which a folder cannot be. NTFS journals changes to folders itself.
  if (process.platform !== 'win32') flush(path, 'r');
  else if (!fs.statSync(path).isDirectory()) flush(path, 'r+');
}

/** Makes a folder and those missing above it. Gives the folders that gained a name, which have yet to be flushed. */
export function makeFolder(path: string): string[] {
  const changed: string[] = [];
  for (let folder = path; !fs.statSync(folder, { throwIfNoEntry: false }); folder = dirname(folder)) {
    if (dirname(folder) === folder) break;
    changed.push(dirname(folder));
  }
  fs.mkdirSync(path, { recursive: true });
  return changed;
}

export function makeDurableFolder(path: string): void {
  for (const folder of makeFolder(path)) flushToDevice(folder);
}

const MAX_QUICK_FLUSH_BYTES = 256 << 10;

export const isQuickToFlush = (path: string) => fs.statSync(path).size <= MAX_QUICK_FLUSH_BYTES;

/** For a file that may be large: the event loop goes on while it is flushed. */
export async function flushInBackground(path: string): Promise<void> {
  const file = await fs.promises.open(path, process.platform === 'win32' ? 'r+' : 'r');
  await file.sync().finally(() => file.close());
}
