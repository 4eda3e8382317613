// Finds the data files at a path, which may be a file, a folder or a pattern.
import { sep } from 'node:path';
import { SqlError } from '../core/errors.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion } from '../logical/table.js';
import { assertSupported, formatOfName, isForeign } from './file-names.js';
import { assertUnchanged, isRemote, readRange, storeOf, unreadable } from './file-system.js';
import { Glob, isGlob, namePattern } from './glob.js';
import { textOption } from './options.js';
import { withWriteAheadLog } from './stores/local.js';
import type { Entry, EntryFilter, Location } from './stores/store.js';

/** `folders` lead from the listed path to the file. `isNamed` says that the path is the file's own. */
export type ListedFile = Readonly<{ file: FileVersion; folders: readonly string[]; isNamed?: boolean }>;

/** A mask is a JSON list of paths, from its own folder, that readers must skip. See writing/publish.ts. */
export const MASK_PREFIX = '_hearth-mask-';

export const isMask = ({ names }: Pick<Entry, 'names'>) => names.at(-1)?.startsWith(MASK_PREFIX) ?? false;
const isHidden = (name: string) =>
  name.startsWith('.') ||
  name.endsWith('._COPYING_') ||
  name.startsWith('~$') ||
  (name.startsWith('_') && !name.includes('='));

/** Masks and the files that they hide are included. Undefined if nothing is at the path. */
export async function listEntries(location: Location, filter: EntryFilter = () => true): Promise<Entry[] | undefined> {
  const store = await storeOf(location);
  return store
    .list(location, (names) => isMask({ names }) || (!isHidden(names.at(-1)!) && filter(names)))
    .catch((error) => Promise.reject(unreadable(location.path, error)));
}

async function pathsIn(mask: FileVersion): Promise<string[]> {
  const bytes = await readRange(mask, 0, mask.byteCount).finally(() => assertUnchanged(mask));
  return JSON.parse(Buffer.from(bytes).toString());
}

export async function unmasked(entries: readonly Entry[]): Promise<Entry[]> {
  const hidden = new Set<string>();
  for (const { file, names } of entries.filter(isMask))
    for (const path of await pathsIn(file)) hidden.add([...names.slice(0, -1), path].join('/'));
  return entries.filter((entry) => !isMask(entry) && !hidden.has(entry.names.join('/')));
}

/** A partition that is read alone is hidden in part by the masks of its table. `prefix` leads from a mask to it. */
async function masksAbove(folder: Location): Promise<Readonly<{ mask: FileVersion; prefix: string }>[]> {
  const names = folder.path.split(isRemote(folder.path) ? '/' : sep);
  const found = [];
  for (let depth = names.length - 1; depth > 0 && names[depth].includes('='); depth--) {
    const parent = { ...folder, path: names.slice(0, depth).join('/') };
    // The reader may have no right to list the parent.
    const masks = await (await storeOf(folder)).listByPrefix(parent, MASK_PREFIX).catch(() => []);
    found.push(...masks.map((mask) => ({ mask, prefix: `${names.slice(depth).join('/')}/` })));
  }
  return found;
}

/** Undefined if nothing is at the path. */
async function visibleEntries(location: Location, filter?: EntryFilter): Promise<Entry[] | undefined> {
  const above = await masksAbove(location);
  let entries = await listEntries(location, filter);
  for (const { mask, prefix } of above) {
    const hidden = new Set(await pathsIn(mask));
    entries = entries?.filter(({ names }) => !hidden.has(prefix + names.join('/')));
  }
  return entries && unmasked(entries);
}

async function matchingEntries(location: Location): Promise<Entry[] | undefined> {
  const glob = new Glob(location.path);
  const entries = await visibleEntries({ ...location, path: glob.base }, (names) => glob.matches(names, true));
  const matching = entries?.filter(({ names }) => glob.matches(names, false));
  return matching?.length ? matching : undefined;
}

/** In the order of their names. A path that exists is never a pattern. */
export async function listFiles(location: Location): Promise<ListedFile[]> {
  const entries =
    (await visibleEntries(location)) ?? (isGlob(location.path) ? await matchingEntries(location) : undefined);
  if (!entries) throw new SqlError('PATH_NOT_FOUND', `There is no file or folder ${location.path}.`);
  return entries.map(({ file, names }) => ({
    file,
    folders: names.slice(0, -1),
    isNamed: names.length === 0,
  }));
}

/** The files of a listing that hold a table's rows. */
export async function dataFiles(
  files: readonly ListedFile[],
  format: string,
  options: Options,
): Promise<readonly ListedFile[]> {
  const filter = textOption(options, 'pathGlobFilter');
  const pattern = filter === undefined ? undefined : namePattern(filter);
  const isData = ({ file: { path }, isNamed }: ListedFile) =>
    pattern ? pattern.test(path.split('/').at(-1)!) : isNamed || !isForeign(path, format);
  // A folder with only another format is read all the same, so that a mistake is an error and no empty table.
  const chosen =
    pattern || files.some(isData) ? files.filter(isData) : files.filter(({ file }) => formatOfName(file.path));
  for (const { file } of chosen) assertSupported(file.path);
  if (format !== 'sqlite') return chosen;
  return Promise.all(chosen.map(async (listed) => ({ ...listed, file: await withWriteAheadLog(listed.file) })));
}
