// Writes rows to a path outside the store, so that readers see all of the old data or all of the new.
//
// Files are first written to a staging folder. A folder's files cannot be swapped in one step, but one file can be:
// a mask hides the new files while they are moved in, and is then replaced by one that hides the old files while they
// are deleted. Wherever the process dies, the mask that it leaves shows one whole version.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Batch } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import { isForeign, isOwn } from '../file-names.js';
import { storeOf } from '../file-system.js';
import { assertNoLakeTableAt, listEntries, type TableFile } from '../list-files.js';
import { isMask, MASK_PREFIX, SUCCESS_FILE } from '../masks.js';
import { limitOption, textOption } from '../options.js';
import { escapeForWindows, escapeLetters } from '../partitions.js';
import { isRemote, joinPath, parentOf } from '../paths.js';
import { flushInBackground, isQuickToFlush } from '../stores/durability.js';
import type { Entry, Location, Store } from '../stores/store.js';
import { type WriteSpec, type WrittenFile, writeFiles, writerFor } from './partitioned-writer.js';
import { writeFailed } from './write-failed.js';

/** Given the files of a write, says which old files they replace. */
export type Replacement = (written: readonly WrittenFile[]) => (old: TableFile) => boolean;

/** A cancelled write stops after moving no more files than this. */
const MOVES_AT_ONCE = 32;

type Staging = Readonly<{ store: Store; pathFor(name: string): string }>;

async function withStaging(
  folder: Location,
  spec: WriteSpec,
  work: (staging: Staging) => Promise<void>,
): Promise<void> {
  const store = await storeOf(folder);
  await writerFor(spec);
  let path: string | undefined;
  try {
    path = store.createStagingFolder(folder);
    await work({ store, pathFor: (name) => join(path!, name) });
  } catch (error) {
    throw writeFailed(error as Error);
  } finally {
    if (path) await rm(path, { recursive: true, force: true });
  }
}

export async function writeSingleFile(batches: AsyncIterable<Batch>, spec: WriteSpec, target: Location): Promise<void> {
  if (spec.partitionColumnCount > 0)
    throw new SqlError('PATH_ALREADY_EXISTS', `${target.path} is a file, and partitions need a folder.`);
  const isGzipByName = /\.gz$/i.test(target.path) && textOption(spec.options, 'compression') === undefined;
  const options = isGzipByName ? { ...spec.options, compression: 'gzip' } : spec.options;
  if (limitOption(options, 'maxRecordsPerFile') !== undefined)
    throw new SqlError('INVALID_OPTIONS', `${target.path} is one file, and \`maxRecordsPerFile\` needs a folder.`);
  await assertNoLakeTableAt(target);
  const folder = { ...target, path: parentOf(target.path) };
  await withStaging(folder, spec, async ({ store, pathFor }) => {
    const [{ path: stagedPath }] = await writeFiles(batches, { ...spec, options }, pathFor, true);
    // Flushing a large file takes long, and the write can still be cancelled until it is moved.
    if (!isRemote(target.path) && !isQuickToFlush(stagedPath)) await flushInBackground(stagedPath);
    await spec.host?.assertWanted();
    await store.put(folder, [{ stagedPath, path: target.path }]);
  });
}

function replacedEntries(entries: readonly Entry[], format: string, replaces: (old: TableFile) => boolean): Entry[] {
  const replaced = entries.filter(
    (entry) =>
      !isMask(entry) &&
      !isForeign(entry.file.path, format) &&
      replaces({ file: entry.file, folders: entry.names.slice(0, -1) }),
  );
  const doubtful = replaced.find(({ file }) => !isOwn(file.path, format));
  if (!doubtful) return replaced;
  throw new SqlError(
    'UNSUPPORTED_OVERWRITE.PATH',
    `${doubtful.file.path} would be read as data, but its name does not show that it is ${format}, so it is not deleted. Move or rename it.`,
  );
}

/** The disks of macOS and Windows take `k=a` and `k=A` for one folder, so there the later one is spelled with escapes. */
function relativePaths(written: readonly WrittenFile[], existing: readonly Entry[], platform: string): string[] {
  const spellings = new Map(existing.flatMap(({ names }) => names.map((name) => [name.toLowerCase(), name])));
  const distinct = (folder: string) => {
    if (!spellings.has(folder.toLowerCase())) spellings.set(folder.toLowerCase(), folder);
    return platform !== 'linux' && spellings.get(folder.toLowerCase()) !== folder ? escapeLetters(folder) : folder;
  };
  const spelled = (folder: string) => distinct(platform === 'win32' ? escapeForWindows(folder) : folder);
  return written.map(({ folders, name }) => [...folders.map(spelled), name].join('/'));
}

/** Without a `replacement` it appends. */
export async function writeFolder(
  batches: AsyncIterable<Batch>,
  spec: WriteSpec,
  folder: Location,
  replacement?: Replacement,
): Promise<void> {
  if (textOption(spec.options, 'basePath') !== undefined)
    throw new SqlError('UNSUPPORTED_FEATURE', 'Rows cannot be written with the option `basePath`. Write to that path.');
  await assertNoLakeTableAt(folder);
  await withStaging(folder, spec, async ({ store, pathFor }) => {
    const written = await writeFiles(batches, spec, pathFor, true);
    const existing = (await listEntries(folder)) ?? [];
    const old = replacement ? replacedEntries(existing, spec.format, replacement(written)) : [];
    const added = relativePaths(written, existing, isRemote(folder.path) ? 'linux' : process.platform);
    const mask = `${MASK_PREFIX}${randomUUID()}`;
    const pathOf = (relative: string) => joinPath(folder.path, [relative]);
    const remove = (relatives: readonly string[]) => store.remove(folder, relatives.map(pathOf));
    const putText = (name: string, text: string) => {
      writeFileSync(pathFor(name), text);
      return store.put(folder, [{ stagedPath: pathFor(name), path: pathOf(name) }]);
    };
    await putText(mask, JSON.stringify(added));
    try {
      const moves = written.map(({ path }, i) => ({ stagedPath: path, path: pathOf(added[i]) }));
      for (let start = 0; start < moves.length; start += MOVES_AT_ONCE) {
        await store.put(folder, moves.slice(start, start + MOVES_AT_ONCE));
        await spec.host?.assertWanted();
      }
      await spec.host?.assertWanted();
    } catch (error) {
      await remove(added);
      await remove([mask]);
      throw error;
    }
    const removed = old.map(({ names }) => names.join('/'));
    await putText(mask, JSON.stringify(removed));
    await remove(removed);
    await putText(SUCCESS_FILE, '');
    // Once all old data is gone, the masks of killed writers hide nothing.
    const isAllNew =
      old.length > 0 && old.length === existing.filter(({ file }) => isOwn(file.path, spec.format)).length;
    const stale = isAllNew ? existing.filter(isMask).map(({ names }) => names.join('/')) : [];
    await remove([mask, ...stale]);
  });
}
