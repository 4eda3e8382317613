// Copying one snapshot of a store into a store folder. Data files never change, so writers go on meanwhile.
// The copy's catalog changes in one transaction, at the end. Until then it is the earlier backup, or refuses to open.

import { constants } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { SqlError } from '../core/errors.js';
import { difference } from '../core/row-set.js';
import { flushInBackground, flushToDevice } from '../sources/stores/durability.js';
import { writeFailed } from '../sources/writing/write-failed.js';
import { type Segment, segmentsOf, type TableContents } from '../tables/contents.js';
import { storedTypesOf } from '../tables/stored-columns.js';
import { encodeRows } from '../tables/tail-rows.js';
import { type Catalog, contentsOf, type Snapshot } from './catalog.js';
import { type CacheRecord, isManaged } from './definitions.js';
import { type HistoryRow, putHistoryRow } from './history.js';
import { PUT_CACHE_RECORD, PUT_OBJECT } from './schema.js';
import { assertNoSecret } from './secret-options.js';
import { Store } from './store.js';
import { TableJournal } from './stored-contents.js';

/** What the source held at one moment. */
type Moment = Readonly<{ snapshot: Snapshot; history: readonly HistoryRow[]; cacheRecords: readonly CacheRecord[] }>;

/** `tails` has the JSON of the segments that are in no file. */
type CopiedTable = Readonly<{ id: string; contents: TableContents; tails: ReadonlyMap<Segment, string> }>;

const REPLACED = ['objects', 'cache_entries', 'history', 'versions', 'series', 'tails', 'marks'];

function claim(target: Store, source: Catalog): void {
  if (target.property('backup_of') === source.id) return;
  if (target.all('SELECT 1 FROM objects UNION ALL SELECT 1 FROM cache_entries LIMIT 1').length > 0)
    throw new SqlError(
      'STORE_UNAVAILABLE',
      `${target.folder} is a store with other contents. Choose a new or empty folder.`,
    );
  target.write(() => target.run("REPLACE INTO properties VALUES ('unfinished_backup', ?)", source.id));
}

async function tablesOf(snapshot: Snapshot): Promise<CopiedTable[]> {
  const tables: CopiedTable[] = [];
  for (const table of snapshot.objects.values()) {
    if (table.kind !== 'table' || !isManaged(table)) continue;
    const contents = contentsOf(snapshot, table.id);
    const tails = new Map<Segment, string>();
    for (const segment of segmentsOf(contents))
      if (segment.batch) tails.set(segment, JSON.stringify(encodeRows(segment.batch, storedTypesOf(table))));
    tables.push({ id: table.id, contents, tails });
    await setImmediate();
  }
  return tables;
}

async function copyFiles(
  tables: readonly CopiedTable[],
  source: Catalog,
  target: Store,
  assertWanted: () => Promise<void>,
) {
  const present = target.all<{ name: string }>("SELECT name FROM files WHERE state = 'live'").map(({ name }) => name);
  const missing = new Set(
    tables.flatMap(({ contents }) => segmentsOf(contents).flatMap(({ file }) => file?.name ?? [])),
  );
  for (const name of present) missing.delete(name);
  for (const name of missing) {
    await assertWanted();
    const path = target.reserveFile(name);
    await copyFile(source.store.dataPath(name), path, constants.COPYFILE_FICLONE);
    await flushInBackground(path);
  }
  if (missing.size > 0) flushToDevice(target.dataPath(''));
}

function storeTable({ id, contents, tails }: CopiedTable, target: Store): void {
  const journal = new TableJournal(target, id);
  journal.putVersion(contents);
  for (const series of contents.series.values()) {
    journal.putSeries(series);
    for (const segment of series.segments) {
      if (segment.file) journal.putFile(series, segment);
      else journal.putTail(series, segment.first, tails.get(segment)!);
      journal.putMarks(series, difference(segment.stored, segment.live));
    }
  }
}

function storeMoment({ snapshot, history, cacheRecords }: Moment, tables: readonly CopiedTable[], target: Store): void {
  for (const part of REPLACED) target.run(`DELETE FROM ${part}`);
  target.run("UPDATE files SET state = 'retired'");
  for (const database of snapshot.databases.values())
    target.run(PUT_OBJECT, `database:${database.name}`, JSON.stringify(database));
  for (const object of snapshot.objects.values()) target.run(PUT_OBJECT, object.id, JSON.stringify(object));
  for (const record of cacheRecords) target.run(PUT_CACHE_RECORD, record.name, JSON.stringify(record));
  for (const row of history) putHistoryRow(target, row);
  for (const table of tables) storeTable(table, target);
}

/**
 * The folder must be new, empty, or an unchanged backup of this store, which then gets only the files that it lacks.
 * The caller keeps the source's files from being deleted. `assertWanted` throws once the backup is cancelled.
 */
export async function backUp(
  source: Catalog,
  cacheRecords: readonly CacheRecord[],
  folder: string,
  assertWanted: () => Promise<void>,
): Promise<void> {
  const moment = { snapshot: source.snapshot, history: source.history.rows(), cacheRecords };
  for (const object of moment.snapshot.objects.values()) assertNoSecret(object);
  const tables = await tablesOf(moment.snapshot);
  const target = new Store(folder, true, { mayUpgrade: false });
  try {
    claim(target, source);
    target.deleteLeftoverFiles();
    await copyFiles(tables, source, target, assertWanted);
    await assertWanted();
    target.write(() => {
      storeMoment(moment, tables, target);
      target.run("DELETE FROM properties WHERE name = 'unfinished_backup'");
      target.run("REPLACE INTO properties VALUES ('backup_of', ?)", source.id);
    });
    // An earlier backup may have held rows that have been erased since.
    target.scrub();
  } catch (error) {
    throw writeFailed(error as Error);
  } finally {
    target.deleteLeftoverFiles();
    target.close();
  }
}
