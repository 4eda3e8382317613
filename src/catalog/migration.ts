// The second step of opening a store of format 1: numbering the rows of each table's files.
// A table moves out of `format_1_files` in one transaction, so the work can stop anywhere and go on at the next opening.

import { statSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { mapOverlapping } from '../core/map-overlapping.js';
import { withoutAccess } from '../sources/file-system.js';
import { loadFileTable } from '../sources/file-table.js';
import { runSurvey } from '../sources/formats.js';
import { emptyContents } from '../tables/contents.js';
import { ContentsEditor, type NewFile } from '../tables/editor.js';
import { dataColumnsOf, dataFileOf, partitionIn } from '../tables/stored-columns.js';
import { newFileName, partsOf, rewriteFile, rowCountOf, STORED_FORMAT, storedFile } from '../tables/table-files.js';
import type { Definition, TableDefinition } from './definitions.js';
import type { History } from './history.js';
import type { Store } from './store.js';
import { TableJournal } from './stored-contents.js';

type OldFile = Readonly<{ name: string; folders: string; byte_count: number }>;

/** `zone` gives the zone in which format 1 would have read the times in CSV and JSON files. */
export type Migration = Readonly<{ store: Store; history: History; zone(): string }>;

/** Format 1 kept the rows of a table that is `USING csv` or `json` in that format, without checksums. */
async function convertedToParquet(old: OldFile, table: TableDefinition, { store, zone }: Migration) {
  const files = [{ file: storedFile(store.dataPath(old.name), old.byte_count), folders: [] }];
  const spec = {
    label: table.name,
    location: old.name,
    format: table.format,
    options: withoutAccess(table.options),
    columns: dataColumnsOf(table),
  };
  const { format, options, schema, splits } = await loadFileTable(spec, files, zone, runSurvey);
  const ordinals = [...schema.keys()];
  const reads = splits.map((split) => ({ format, options, schema, partitionColumnCount: 0, ordinals, split }));
  const name = newFileName();
  const path = store.reserveFile(name);
  await rewriteFile({ reads, table, path, isDurable: true });
  return { name, byte_count: statSync(path).size };
}

async function counted(old: OldFile, table: TableDefinition, migration: Migration): Promise<NewFile> {
  const isParquet = table.format === STORED_FORMAT;
  const { name, byte_count: byteCount } = isParquet ? old : await convertedToParquet(old, table, migration);
  const parts = await partsOf(storedFile(migration.store.dataPath(name), byteCount), table);
  await setImmediate();
  return { file: dataFileOf(name, table), byteCount, rowCount: rowCountOf(parts) };
}

/** Without a definition, the table was dropped while it could not be migrated. */
async function migrateTable(id: string, table: TableDefinition | undefined, migration: Migration): Promise<void> {
  const { store, history } = migration;
  const oldFiles = store.all<OldFile>('SELECT * FROM format_1_files WHERE table_id = ? ORDER BY rowid', id);
  const newFiles = table ? await mapOverlapping(oldFiles, (old) => counted(old, table, migration), 1) : [];
  store.write(() => {
    const journal = new TableJournal(store, id);
    store.run('DELETE FROM format_1_files WHERE table_id = ?', id);
    // A file that stays is made live again below.
    for (const old of oldFiles) journal.retireFile(old);
    if (!table) return;
    const editor = new ContentsEditor(emptyContents(), table, journal);
    for (const [i, file] of newFiles.entries())
      if (file.rowCount > 0) editor.appendFile(partitionIn(JSON.parse(oldFiles[i].folders)), file);
    journal.putVersion({ ...editor.contents, version: history.newVersion() });
  });
}

/** Gives the errors of the tables that must wait, as for a damaged file or a full disk, by their ids. */
export async function finishMigration(
  objects: ReadonlyMap<string, Definition>,
  migration: Migration,
): Promise<Map<string, Error>> {
  const { store } = migration;
  const failures = new Map<string, Error>();
  if (store.all("SELECT 1 FROM sqlite_schema WHERE name = 'format_1_files'").length === 0) return failures;
  for (const { id } of store.all<{ id: string }>('SELECT DISTINCT table_id AS id FROM format_1_files')) {
    const table = objects.get(id) as TableDefinition | undefined;
    await migrateTable(id, table, migration).catch((error) => failures.set(id, error));
    store.deleteLeftoverFiles();
  }
  if (failures.size === 0) store.write(() => store.run('DROP TABLE format_1_files'));
  return failures;
}
