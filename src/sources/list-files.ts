// Finds the files at a path, which may be a file, a folder or a pattern.
import { SqlError } from '../core/errors.js';
import type { FileVersion } from '../logical/table.js';
import { Glob, isGlob } from './glob.js';
import { LakeTableSearch } from './lake-tables.js';
import { foldersWithMasksFor, unmasked } from './masks.js';
import { isRemote, parentOf } from './paths.js';
import { snapshotOf } from './snapshot.js';
import type { Entry, EntryFilter, Location } from './stores/store.js';

/** `folders` lead to the file from the root of its table, and give its partition. */
export type TableFile = Readonly<{ file: FileVersion; folders: readonly string[] }>;

export type ListedFile = TableFile &
  Readonly<{
    /** Where `folders` begin. */
    root: string;
    /** The last of `folders`: those below what the path or pattern names. */
    subfolders: readonly string[];
    /** The path is the file's own. */
    isNamed: boolean;
    modifiedMs: number;
  }>;

/** `refusesLakeTables` is for when no format was named, so that nobody has asked for the plain files. */
export type ListRequest = Location & Readonly<{ refusesLakeTables?: boolean }>;

/** What Spark, Hadoop's S3 clients and office programs leave beside data. */
const isHidden = (name: string) =>
  name.startsWith('.') ||
  name.endsWith('._COPYING_') ||
  name.endsWith('_$folder$') ||
  name.startsWith('~$') ||
  (name.startsWith('_') && !name.includes('='));

const isVisible: EntryFilter = (names) => !isHidden(names.at(-1)!);

/** Masks and the files that they hide are included. Undefined if nothing is at the path. */
export async function listEntries(location: Location, filter = isVisible): Promise<Entry[] | undefined> {
  return (await snapshotOf(location, { filter })).entries;
}

/** Fails if the path is, lies in or holds a Delta Lake, Iceberg or Hudi table. */
export async function assertNoLakeTableAt(location: Location): Promise<void> {
  const search = new LakeTableSearch(location);
  await listEntries(location, (names) => {
    search.notice(names);
    return isVisible(names);
  });
  await search.assertWritable();
}

/** Undefined if nothing is at the path, or nothing matches `glob`. */
async function filesAt({ refusesLakeTables, ...given }: ListRequest, glob?: Glob): Promise<ListedFile[] | undefined> {
  const location = { ...given, path: glob?.base ?? given.path };
  const search = refusesLakeTables ? new LakeTableSearch(location) : undefined;
  const filter: EntryFilter = (names) => {
    search?.notice(names);
    return isVisible(names) && (!glob || glob.mayLeadToMatch(names));
  };
  // In S3, a listing by prefix leaves out the masks in its own folder.
  const ownFolder = glob?.namePrefix && isRemote(location.path) ? [{ path: location.path, names: [] }] : [];
  const above = [...ownFolder, ...foldersWithMasksFor(location.path)];
  const snapshot = await snapshotOf(location, { filter, above, namePrefix: glob?.namePrefix });
  if (!snapshot.entries) return undefined;
  const matchedCount = ({ names }: Entry) => (glob ? glob.matchedCount(names) : 0);
  const visible = await unmasked(snapshot.entries, snapshot.markersAbove);
  const entries = visible.filter((entry) => matchedCount(entry) !== undefined);
  if (glob && entries.length === 0) return undefined;
  await search?.assertReadable(entries, glob !== undefined);
  return entries.map((entry) => ({
    file: entry.file,
    root: entry.names.length === 0 ? parentOf(location.path) : location.path,
    folders: entry.names.slice(0, -1),
    subfolders: entry.names.slice(matchedCount(entry), -1),
    isNamed: entry.names.length === 0,
    modifiedMs: entry.modifiedMs,
  }));
}

/** In the order of their names. A path that exists is never a pattern. */
export async function listFiles(request: ListRequest): Promise<ListedFile[]> {
  const { path } = request;
  const files = (await filesAt(request)) ?? (isGlob(path) ? await filesAt(request, new Glob(path)) : undefined);
  if (!files) throw new SqlError('PATH_NOT_FOUND', `There is no file or folder ${path}.`);
  return files;
}
