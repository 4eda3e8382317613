// The files in a table's `_delta_log`, and which of them make up a version.

import { SqlError } from '../../core/errors.js';
import { bufferOf } from '../../core/value-text.js';
import type { FileVersion } from '../../logical/table.js';
import { storeOf, unreadable } from '../file-system.js';
import { DELTA_LOG } from '../lake-tables.js';
import { joinPath } from '../paths.js';
import type { Location } from '../stores/store.js';
import { parseJsonObject, readWhole } from './actions.js';

export type Commit = Readonly<{ version: number; file: FileVersion; modifiedMs: number }>;
/** It has all of its parts. */
export type Checkpoint = Readonly<{ version: number; files: readonly FileVersion[] }>;

/** Both ascend by version. */
export type LogFiles = Readonly<{ commits: readonly Commit[]; checkpoints: readonly Checkpoint[] }>;

/** A version is the state of `checkpoint`, or nothing, with the commits applied. */
export type Segment = Readonly<{ checkpoint?: Checkpoint; commits: readonly Commit[] }>;

/** `assertAllowed` is called for each file before it is read. */
export type DeltaLocation = Location & Readonly<{ assertAllowed(path: string): void }>;

const VERSION_DIGITS = 20;
const COMMIT_NAME = /^\d{20}\.json$/;
const CHECKPOINT_NAME = /^\d{20}\.checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[^.]+\.(?:json|parquet))$/;

export const logPathOf = (table: Location, ...names: string[]) => joinPath(table.path, [DELTA_LOG, ...names]);

/** Undefined if there is no such file. */
export async function fileAt(path: string, { access }: Pick<Location, 'access'>): Promise<FileVersion | undefined> {
  const store = await storeOf({ path });
  const entry = await store.fileAt({ path, access }).catch((error) => Promise.reject(unreadable(path, error)));
  return entry?.file;
}

/** Lists the files of this version and all later ones. */
export async function listLog(table: DeltaLocation, firstVersion: number): Promise<LogFiles> {
  const folder = { path: logPathOf(table), access: table.access };
  table.assertAllowed(folder.path);
  const children = await (await storeOf(folder))
    .listChildren(folder, '', String(firstVersion).padStart(VERSION_DIGITS, '0'))
    .catch((error) => Promise.reject(unreadable(folder.path, error)));
  const commits: Commit[] = [];
  const checkpoints: Checkpoint[] = [];
  const partsBySeries = new Map<string, FileVersion[]>();
  for (const { name, file, modifiedMs = 0 } of children ?? []) {
    if (!file) continue;
    const version = Number(name.slice(0, VERSION_DIGITS));
    if (COMMIT_NAME.test(name)) commits.push({ version, file, modifiedMs });
    const match = CHECKPOINT_NAME.exec(name);
    // A writer that fails may leave an empty checkpoint, or only some of its parts.
    if (!match || file.byteCount === 0) continue;
    const [, partCount] = match;
    const series = partCount ? `${version} ${partCount}` : name;
    const files = [...(partsBySeries.get(series) ?? []), file];
    partsBySeries.set(series, files);
    if (files.length === Number(partCount ?? 1)) checkpoints.push({ version, files });
  }
  return { commits, checkpoints };
}

/** The version in `_last_checkpoint`. That file only saves listing, so one that makes no sense is passed over. */
async function hintedVersion(table: DeltaLocation): Promise<number> {
  const path = logPathOf(table, '_last_checkpoint');
  table.assertAllowed(path);
  const file = await fileAt(path, table).catch(() => undefined);
  const bytes = file && (await readWhole(file).catch(() => undefined));
  const version = bytes && parseJsonObject(bufferOf(bytes).toString())?.version;
  return typeof version === 'number' && Number.isSafeInteger(version) && version > 0 ? version : 0;
}

/** Lists no more than is needed for reading `version`, or the latest one. */
export async function listFromCheckpoint(table: DeltaLocation, version = Number.POSITIVE_INFINITY): Promise<LogFiles> {
  const hinted = await hintedVersion(table);
  if (hinted > 0 && hinted <= version) {
    const recent = await listLog(table, hinted);
    if (recent.checkpoints.some((checkpoint) => checkpoint.version <= version)) return recent;
  }
  return listLog(table, 0);
}

/** It is -1 for a log without files. */
export const latestVersionOf = ({ commits, checkpoints }: LogFiles) =>
  Math.max(commits.at(-1)?.version ?? -1, checkpoints.at(-1)?.version ?? -1);

/** The first version that can still be read, since old commits are cleaned up. Takes the whole log. */
export const earliestVersionOf = ({ commits, checkpoints }: LogFiles): number | undefined =>
  commits[0]?.version === 0 ? 0 : checkpoints[0]?.version;

/** The commits after the version `after`, up to `last`. Fails if one is missing. */
export function commitsBetween({ commits }: LogFiles, after: number, last: number, table: Location): Commit[] {
  const found = commits.filter(({ version }) => version > after && version <= last);
  if (found.length === last - after) return found;
  const gap = found.findIndex(({ version }, i) => version !== after + 1 + i);
  const missing = after + 1 + (gap < 0 ? found.length : gap);
  throw new SqlError(
    missing === 0 ? 'DELTA_TRUNCATED_TRANSACTION_LOG' : 'DELTA_VERSIONS_NOT_CONTIGUOUS',
    `Version ${last} of ${table.path} cannot be read: its log has no commit ${missing}, and no checkpoint that covers it.`,
  );
}

export function segmentOf(files: LogFiles, version: number, table: Location): Segment {
  const checkpoint = files.checkpoints.findLast((candidate) => candidate.version <= version);
  return { checkpoint, commits: commitsBetween(files, checkpoint?.version ?? -1, version, table) };
}

export const notDeltaTable = ({ path }: Location) =>
  new SqlError('DELTA_MISSING_DELTA_TABLE', `${path} is not a Delta Lake table: it has no commits in ${DELTA_LOG}.`);

/** For a file that the log names. */
export async function requireFile(path: string, near: Pick<Location, 'access'>): Promise<FileVersion> {
  const file = await fileAt(path, near);
  if (file) return file;
  throw new SqlError(
    'DELTA_FILE_NOT_FOUND',
    `The Delta log names ${path}, which is missing. VACUUM deletes the files of old versions.`,
  );
}
