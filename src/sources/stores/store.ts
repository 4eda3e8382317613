// What a place that holds files provides: the local disk, or S3.
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';

/** `access` holds the endpoint and keys for a remote path. */
export type Location = Readonly<{ path: string; access?: Options }>;

/** `names` lead from the listed path to the file, and are empty if that path is the file. */
export type Entry = Readonly<{ file: FileVersion; names: readonly string[] }>;

/** Takes the names that lead to a file or folder, and says whether it is listed or entered. */
export type EntryFilter = (names: readonly string[]) => boolean;

export interface Store {
  /** In the order of their names; undefined if nothing is at the path. */
  list(location: Location, filter: EntryFilter): Promise<Entry[] | undefined>;
  /** The files directly in `folder` whose names start with `prefix`. */
  listByPrefix(folder: Location, prefix: string): Promise<FileVersion[]>;
  /** The result may lie in `spare`, which must be long enough. */
  readRange(file: FileVersion, offset: number, byteCount: number, spare?: Uint8Array): Promise<Uint8Array>;
  hasChanged(file: FileVersion): boolean;
  createFolder(location: Location): Promise<void>;
  /** A new local folder, from which `put` can move files into `folder`. */
  createStagingFolder(folder: Location): string;
  /** Readers see the old file or all of the new one. */
  put(stagedPath: string, target: Location): Promise<void>;
  /** `paths` lie in `folder`. Folders between the two go when they become empty. */
  remove(folder: Location, paths: readonly string[]): Promise<void>;
}
