// Opening a store's folder: its SQLite file, the lock on it and its format version.
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { SqlError } from '../core/errors.js';
import { lazyRequire } from '../core/lazy-require.js';
import { CREATE_SCHEMA, FORMAT_VERSION, UPGRADE_FROM_FORMAT_1 } from './schema.js';
import { removeAnnouncement } from './server-file.js';
import { LOCK_FILE, tryLockStore } from './store-lock.js';

export const CATALOG_FILE = 'catalog.sqlite';
const TEMPORARY_PREFIX = 'hearth-store-';
/** A younger folder may belong to a process that has not locked it yet. */
const MIN_ABANDONED_MS = 10_000;

const IS_HELD =
  'another session holds it. Close that one, or use session.newSession() within a process. To share it between processes, have the holder call session.serve(), or start it with `hearth serve`.';

export type OpenStore = Readonly<{ folder: string; database: Sqlite.Database; close(): void }>;

const sqlite = lazyRequire<typeof Sqlite>('better-sqlite3');
export const unavailable = (folder: string, reason: string) =>
  new SqlError('STORE_UNAVAILABLE', `Cannot open the store ${folder}: ${reason}`);

export const isHeldError = (error: unknown) => error instanceof SqlError && error.reason.endsWith(IS_HELD);

/** SQLite's exclusive lock comes second, and keeps out the versions of Hearth that know no other. */
function openLocked(folder: string): OpenStore {
  const unlock = tryLockStore(folder);
  if (!unlock) throw new Error(IS_HELD);
  let database: Sqlite.Database | undefined;
  let isClosed = false;
  const close = () => {
    if (isClosed) return;
    isClosed = true;
    database?.close();
    unlock();
  };
  try {
    database = new (sqlite())(join(folder, CATALOG_FILE), { timeout: 0 });
    database.pragma('locking_mode = EXCLUSIVE');
    database.exec('BEGIN EXCLUSIVE; COMMIT');
    return { folder, database, close };
  } catch (error) {
    close();
    throw error;
  }
}

function explainFailure(error: Error & { code?: string }): string {
  if (error.code === 'SQLITE_BUSY') return IS_HELD;
  if (error.message.includes('bindings file'))
    return 'better-sqlite3 has no native binary. Run `npm rebuild better-sqlite3`, and keep that package out of bundles.';
  return error.message;
}

/** Without `mayUpgrade`, a store of an older format is refused and left as it is. */
export function openStore(folder: string, isDurable: boolean, mayUpgrade = true): OpenStore {
  let store: OpenStore | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    if (
      !existsSync(join(folder, CATALOG_FILE)) &&
      readdirSync(folder).some((name) => ![LOCK_FILE, 'lost+found', '.DS_Store'].includes(name))
    ) {
      throw new Error(`it has other files and no ${CATALOG_FILE}. Choose a new or empty folder.`);
    }
    store = openLocked(folder);
    removeAnnouncement(folder);
    const { database } = store;
    // On macOS a plain fsync leaves a commit in the drive's cache, and the files that it retired are deleted next.
    database.pragma(`fullfsync = ${isDurable ? 'ON' : 'OFF'}`);
    database.pragma(`synchronous = ${isDurable ? 'FULL' : 'OFF'}`);
    const version = database.pragma('user_version', { simple: true });
    const isEmptied = version === 0 && existsSync(join(folder, 'tables'));
    if (isEmptied || database.pragma('integrity_check(1)', { simple: true }) !== 'ok')
      throw new Error(`its ${CATALOG_FILE} is damaged. Restore that file from a backup; nothing was changed.`);
    if (version === 1 && !mayUpgrade) throw new Error('it has an older format. Choose a new or empty folder.');
    if (version === 0) database.exec(`BEGIN; ${CREATE_SCHEMA} COMMIT`);
    else if (version === 1) database.exec(`BEGIN; ${UPGRADE_FROM_FORMAT_1} COMMIT`);
    else if (version !== FORMAT_VERSION)
      throw new Error(
        `its format is version ${version}, and this Hearth reads version ${FORMAT_VERSION}. Upgrade Hearth.`,
      );
    // With a write-ahead log a commit takes one sync.
    if (isDurable) database.pragma('journal_mode = WAL');
    database.pragma('temp_store = MEMORY');
    return store;
  } catch (error) {
    store?.close();
    if (error instanceof SqlError) throw error;
    throw unavailable(folder, explainFailure(error as Error));
  }
}

function removeIfAbandoned(folder: string): void {
  try {
    const stats = lstatSync(folder);
    if (
      !stats.isDirectory() ||
      stats.uid !== (process.getuid?.() ?? stats.uid) ||
      Date.now() - stats.mtimeMs < MIN_ABANDONED_MS
    )
      return;
    if (!existsSync(join(folder, CATALOG_FILE))) return;
    openLocked(folder).close();
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // Its process is alive, or another one removed it first.
  }
}

const temporaryFolders = new Set<string>();
const removeAllTemporaryFolders = () => temporaryFolders.forEach(removeTemporaryFolder);

/** Also removes the temporary stores of processes that crashed. */
export function createTemporaryFolder(): string {
  const isStore = (name: string) => name.startsWith(TEMPORARY_PREFIX) && name.length === TEMPORARY_PREFIX.length + 6;
  for (const name of readdirSync(tmpdir()).filter(isStore)) removeIfAbandoned(join(tmpdir(), name));
  const folder = mkdtempSync(join(tmpdir(), TEMPORARY_PREFIX));
  if (temporaryFolders.add(folder).size === 1) process.on('exit', removeAllTemporaryFolders);
  return folder;
}

export function removeTemporaryFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  temporaryFolders.delete(folder);
  if (temporaryFolders.size === 0) process.off('exit', removeAllTemporaryFolders);
}
