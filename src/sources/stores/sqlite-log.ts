// SQLite keeps its latest commits in a log beside the database, so the log is part of the database's version.
import { randomUUID } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type Database from 'better-sqlite3';
import { lazyRequire } from '../../core/lazy-require.js';
import type { FileVersion } from '../../logical/table.js';
import { stat, untrustedMs } from './stamps.js';

const LOG_MARK = ' wal=';
const UNKNOWN = 'unknown';

const sqlite = lazyRequire<typeof Database>('better-sqlite3');

export const openReadOnly = (path: string): Database.Database =>
  new (sqlite())(path, { readonly: true, fileMustExist: true });

const logStats = (path: string) => stat(`${realpathSync(path)}-wal`);

/**
 * A commit is written to the log, synced, and only then shown to readers, so the log's stamp is final too early. What
 * readers see is recorded in the -shm file. SQLite must read that for us: closing a descriptor of our own would drop the
 * locks of other connections in this process.
 */
function visibleFrames(path: string): number | typeof UNKNOWN {
  const database = openReadOnly(path);
  try {
    const [{ busy, log }] = database.pragma('wal_checkpoint(NOOP)') as { busy: number; log: number }[];
    return busy ? UNKNOWN : log;
  } catch {
    // SQLite does not answer those who may not write the log. If the file is damaged, reading it will say so.
    return UNKNOWN;
  } finally {
    database.close();
  }
}

/** Opening a database may create an empty log or touch its change time, so neither counts. */
function logVersionOf(path: string): string {
  const log = logStats(path);
  return log?.size ? `${log.ino}:${log.size}:${log.mtimeNs}:${visibleFrames(path)}` : 'none';
}

/** If the log's state cannot be told for sure, the version is one that is never seen again. */
export async function withWriteAheadLog(file: FileVersion): Promise<FileVersion> {
  const waitMs = () => untrustedMs(logStats(file.path)?.mtimeNs ?? 0n);
  if (waitMs() > 0) await sleep(waitMs() + 1);
  const log = logVersionOf(file.path);
  const isCertain = waitMs() === 0 && !log.endsWith(UNKNOWN);
  return { ...file, version: `${file.version}${isCertain ? '' : ` ${randomUUID()}`}${LOG_MARK}${log}` };
}

/** False for a file whose version includes no log. */
export function hasLogChanged({ path, version }: FileVersion): boolean {
  const log = version.split(LOG_MARK)[1];
  return log !== undefined && log !== logVersionOf(path);
}
