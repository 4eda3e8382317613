// Finds the data files at a path, which may be a file, a folder or a pattern.
import { SqlError } from '../core/errors.js';
import type { Options } from '../logical/syntax.js';
import type { FileVersion } from '../logical/table.js';
import { assertSupported, formatOfName, isForeign } from './file-names.js';
import { assertUnchanged, readRange, storeOf, unreadable } from './file-system.js';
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

export async function unmasked(entries: readonly Entry[]): Promise<Entry[]> {
  const hidden = new Set<string>();
  for (const { file, names } of entries.filter(isMask)) {
    const bytes = await readRange(file, 0, file.byteCount).finally(() => assertUnchanged(file));
    for (const path of JSON.parse(Buffer.from(bytes).toString())) hidden.add([...names.slice(0, -1), path].join('/'));
  }
  return entries.filter((entry) => !isMask(entry) && !hidden.has(entry.names.join('/')));
}

async function matchingEntries(location: Location): Promise<Entry[] | undefined> {
  const glob = new Glob(location.path);
  const entries = await listEntries({ ...location, path: glob.base }, (names) => glob.matches(names, true));
  const matching = entries?.filter((entry) => isMask(entry) || glob.matches(entry.names, false));
  return matching?.length ? matching : undefined;
}

/** In the order of their names. A path that exists is never a pattern. */
export async function listFiles(location: Location): Promise<ListedFile[]> {
  const entries =
    (await listEntries(location)) ?? (isGlob(location.path) ? await matchingEntries(location) : undefined);
  if (!entries) throw new SqlError('PATH_NOT_FOUND', `There is no file or folder ${location.path}.`);
  return (await unmasked(entries)).map(({ file, names }) => ({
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
