// What a place that holds files provides: the local disk, or S3.
import type { Options } from '../../logical/syntax.js';
import type { FileVersion } from '../../logical/table.js';

/** `access` holds the endpoint and keys for a remote path. */
export type Location = Readonly<{ path: string; access?: Options }>;

export type Entry = Readonly<{
  file: FileVersion;
  /** They lead from the listed path to the file, and are empty if that path is the file. */
  names: readonly string[];
  modifiedMs: number;
  /** Changes when the file is replaced, but not when it is appended to. */
  identity: string;
}>;

/** One pass over what lies at a path. */
export type Listing = Readonly<{
  /** In the order of their names; undefined if nothing is at the path. */
  entries: Entry[] | undefined;
  /** False if files may have come or gone during the pass. */
  isSnapshot: boolean;
}>;

/** Takes the names that lead to a file or folder, and says whether it is listed or entered. */
export type EntryFilter = (names: readonly string[]) => boolean;

/** A file or folder directly in another. */
export type Child = Readonly<{ name: string; file?: FileVersion; modifiedMs?: number }>;

/** A finished local file, and the path that it is to have. */
export type Move = Readonly<{ stagedPath: string; path: string }>;

/** A check that fails throws. Only a definite answer counts as "absent", since a write may rely on it. */
export interface Store {
  /** With `namePrefix`, the path is a folder, and what does not start with that prefix in it may be left out. */
  list(location: Location, filter: EntryFilter, namePrefix?: string): Promise<Listing>;
  /**
   * Those whose names start with `prefix` and sort after `after`, in that order. Without either, undefined says that
   * there is no such folder.
   */
  listChildren(folder: Location, prefix: string, after?: string): Promise<Child[] | undefined>;
  /** The file with exactly this path. */
  fileAt(location: Location): Promise<Entry | undefined>;
  isFolder(location: Location): Promise<boolean>;
  /** Where a path leads after links, also if its end does not exist yet. */
  realPath(path: string): string;
  /** The result may lie in `spare`, which must be long enough. */
  readRange(file: FileVersion, offset: number, byteCount: number, spare?: Uint8Array): Promise<Uint8Array>;
  hasChanged(file: FileVersion): boolean;
  createFolder(location: Location): Promise<void>;
  /** A new local folder, from which `put` can move files into `folder`. */
  createStagingFolder(folder: Location): string;
  /** The paths lie in `folder`. Readers see each old file or all of the new one, and a power cut cannot undo it. */
  put(folder: Location, moves: readonly Move[]): Promise<void>;
  /** The paths lie in `folder`. Folders between the two go when they become empty. */
  remove(folder: Location, paths: readonly string[]): Promise<void>;
}

/** Whether a store's error says that we have no right to look. */
export const isForbidden = (error: unknown) => /^(EACCES|EPERM)$/.test((error as NodeJS.ErrnoException).code ?? '');
