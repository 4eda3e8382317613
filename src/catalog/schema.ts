// The tables of the catalog. docs/storage-format.md says what their columns hold.
// Each index is a second copy of its table, so that `integrity_check` finds any damaged byte.

export const FORMAT_VERSION = 2;

/** "HRTH", which SQLite keeps in the file's header. */
export const APPLICATION_ID = 0x48525448;

/** Format 1 had these too, though `refreshes` only from its first refresh on. */
const DEFINITIONS = `
  CREATE TABLE IF NOT EXISTS objects (id TEXT PRIMARY KEY, definition TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS cache_entries (name TEXT PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS refreshes (path TEXT PRIMARY KEY, id TEXT NOT NULL);
  CREATE INDEX IF NOT EXISTS objects_copy ON objects (id, definition);
  CREATE INDEX IF NOT EXISTS cache_entries_copy ON cache_entries (name, record);
  CREATE INDEX IF NOT EXISTS refreshes_copy ON refreshes (path, id);`;

const CONTENTS = `
  CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE history (
    writer TEXT PRIMARY KEY, position INTEGER NOT NULL, last_commit INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE versions (
    table_id TEXT PRIMARY KEY, version TEXT NOT NULL, last_series INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE series (
    table_id TEXT, series INTEGER, partition_values TEXT NOT NULL, end_row INTEGER NOT NULL,
    PRIMARY KEY (table_id, series)) WITHOUT ROWID;
  CREATE TABLE files (
    name TEXT PRIMARY KEY, state TEXT NOT NULL CHECK (state IN ('pending', 'live', 'retired')),
    table_id TEXT, series INTEGER, first_row INTEGER, end_row INTEGER,
    byte_count INTEGER, last_column_id INTEGER, column_count INTEGER, numbers TEXT) WITHOUT ROWID;
  CREATE TABLE tails (
    table_id TEXT, series INTEGER, first_row INTEGER, json TEXT NOT NULL,
    PRIMARY KEY (table_id, series, first_row)) WITHOUT ROWID;
  CREATE TABLE marks (
    table_id TEXT, series INTEGER, page INTEGER, numbers TEXT NOT NULL,
    PRIMARY KEY (table_id, series, page)) WITHOUT ROWID;
  CREATE INDEX properties_copy ON properties (name, value);
  CREATE INDEX history_copy ON history (position, writer, last_commit);
  CREATE INDEX versions_copy ON versions (table_id, version, last_series);
  CREATE INDEX series_copy ON series (table_id, series, partition_values, end_row);
  CREATE INDEX files_copy ON files (
    state, table_id, series, first_row, end_row, name, byte_count, last_column_id, column_count, numbers);
  CREATE INDEX tails_copy ON tails (table_id, series, first_row, json);
  CREATE INDEX marks_copy ON marks (table_id, series, page, numbers);`;

export const CREATE_SCHEMA = `
  ${DEFINITIONS}
  ${CONTENTS}
  INSERT INTO properties VALUES ('store_id', lower(hex(randomblob(16))));
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};`;

/** The first step of the migration. The files wait in `format_1_files` until migration.ts has numbered their rows. */
export const UPGRADE_FROM_FORMAT_1 = `
  DROP INDEX files_copy;
  ALTER TABLE files RENAME TO format_1_files;
  CREATE INDEX format_1_files_copy ON format_1_files (table_id, name, folders, byte_count, state);
  ${CREATE_SCHEMA}
  INSERT INTO files (name, state) SELECT name, 'retired' FROM format_1_files WHERE state <> 'live';
  DELETE FROM format_1_files WHERE state <> 'live';`;

export const PUT_OBJECT = 'REPLACE INTO objects VALUES (?, ?)';
export const PUT_CACHE_RECORD = 'REPLACE INTO cache_entries VALUES (?, ?)';
