// Tables, views and cache entries, kept in SQLite and mirrored in immutable snapshots.
// A data file is recorded as pending before it exists, becomes live in the transaction that commits it, and is retired
// in the one that replaces it. Only pending and retired files are ever deleted.

import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { SqlError } from '../core/errors.js';
import { flushToDevice, makeFolder } from '../sources/stores/durability.js';
import {
  type CacheRecord,
  type DatabaseDefinition,
  type DataFile,
  DEFAULT_DATABASE,
  type Definition,
} from './definitions.js';
import { assertNoSecret } from './secret-options.js';
import type { OpenStore } from './store-folder.js';
import { createTemporaryFolder, openStore, removeTemporaryFolder } from './store-folder.js';

/** Databases are by name, the others by id. */
export type Snapshot = Readonly<{
  databases: ReadonlyMap<string, DatabaseDefinition>;
  objects: ReadonlyMap<string, Definition>;
  files: ReadonlyMap<string, readonly DataFile[]>;
}>;

export type Change = Readonly<{
  put?: Definition;
  /** The id of an object to drop, with its files. */
  drop?: string;
  /** Pending files that become part of `put`. */
  add?: readonly DataFile[];
  /** Which of the files that `put` had are replaced. */
  replaces?: (file: DataFile) => boolean;
}>;

type FileRow = Readonly<{ name: string; table_id: string; folders: string; byte_count: number }>;

export const findObject = ({ objects }: Snapshot, database: string, name: string) =>
  [...objects.values()].find(
    (object) => object.name === name.toLowerCase() && object.database === database.toLowerCase(),
  );

export class Catalog {
  snapshot: Snapshot = {
    databases: new Map([[DEFAULT_DATABASE, { kind: 'database', name: DEFAULT_DATABASE }]]),
    objects: new Map(),
    files: new Map(),
  };
  readonly isDurable: boolean;
  /** For each file or folder that REFRESH TABLE has covered, an id that changes each time. */
  readonly refreshIds = new Map<string, string>();
  #open: OpenStore | undefined;

  /** Without a path the store is temporary, and its folder is made only when something needs it. */
  constructor(path: string | undefined) {
    this.isDurable = path !== undefined;
    if (path === undefined) return;
    this.#open = openStore(resolve(path), true);
    const { database } = this.#open;
    for (const [refreshed, id] of database.prepare('SELECT path, id FROM refreshes').raw().all() as string[][])
      this.refreshIds.set(refreshed, id);
    const files = new Map<string, DataFile[]>();
    for (const row of database.prepare("SELECT * FROM files WHERE state = 'live' ORDER BY rowid").all() as FileRow[]) {
      const file = { name: row.name, folders: JSON.parse(row.folders), byteCount: row.byte_count };
      if (!files.get(row.table_id)?.push(file)) files.set(row.table_id, [file]);
    }
    const [databases, objects] = [new Map(this.snapshot.databases), new Map<string, Definition>()];
    for (const object of this.#parsed<Definition | DatabaseDefinition>('SELECT definition FROM objects'))
      if (object.kind === 'database') databases.set(object.name, object);
      else objects.set(object.id, object);
    this.snapshot = { databases, objects, files };
    this.deleteFiles(database.prepare("SELECT name FROM files WHERE state <> 'live'").pluck().all() as string[]);
  }

  get folder(): string {
    return this.#opened().folder;
  }

  dataPath(name: string): string {
    return join(this.folder, 'tables', name);
  }

  /** Records a data file that is about to be written, and gives its path. */
  reserveFile(name: string): string {
    this.#write((database) => database.prepare("INSERT INTO files (name, state) VALUES (?, 'pending')").run(name));
    const changedFolders = makeFolder(this.dataPath(''));
    if (this.isDurable) changedFolders.forEach(flushToDevice);
    return this.dataPath(name);
  }

  /** Lets a statement fail before it does the work that leads up to `commit`. */
  assertStorable(object: Definition): void {
    if (this.isDurable) assertNoSecret(object);
  }

  /** Applies a change as a whole or not at all. Gives the files that it retired, which running queries may still read. */
  commit({ put, drop, add = [], replaces }: Change): string[] {
    if (put && !this.snapshot.databases.has(put.database))
      throw new SqlError('SCHEMA_NOT_FOUND', `The database \`${put.database}\` was dropped.`);
    if (put) this.assertStorable(put);
    const [objects, files] = [new Map(this.snapshot.objects), new Map(this.snapshot.files)];
    const old = (put && files.get(put.id)) ?? [];
    const retired = [...((drop && files.get(drop)) || []), ...old.filter((file) => replaces?.(file))].map(
      ({ name }) => name,
    );
    this.#write((database) => {
      if (drop) database.prepare('DELETE FROM objects WHERE id = ?').run(drop);
      // A temporary store is never opened again, and its definitions may hold secrets.
      if (put && this.isDurable)
        database.prepare('REPLACE INTO objects VALUES (?, ?)').run(put.id, JSON.stringify(put));
      // Replacing the row moves it to the end, so files stay in the order of their commits.
      for (const file of add)
        database
          .prepare("REPLACE INTO files VALUES (?, ?, ?, ?, 'live')")
          .run(file.name, put!.id, JSON.stringify(file.folders), file.byteCount);
      for (const name of retired) database.prepare("UPDATE files SET state = 'retired' WHERE name = ?").run(name);
    });
    for (const map of drop ? [objects, files] : []) map.delete(drop!);
    if (put) objects.set(put.id, put);
    if (put) files.set(put.id, [...old.filter((file) => !replaces?.(file)), ...add]);
    this.snapshot = { ...this.snapshot, objects, files };
    return retired;
  }

  putDatabase(definition: DatabaseDefinition): void {
    const { name } = definition;
    this.#write((database) =>
      database.prepare('REPLACE INTO objects VALUES (?, ?)').run(`database:${name}`, JSON.stringify(definition)),
    );
    this.snapshot = { ...this.snapshot, databases: new Map(this.snapshot.databases).set(name, definition) };
  }

  dropDatabase(name: string): void {
    if ([...this.snapshot.objects.values()].some(({ database }) => database === name))
      throw new SqlError(
        'SCHEMA_NOT_EMPTY',
        `The database \`${name}\` has tables or views. Drop them, or add CASCADE.`,
      );
    this.#write((database) => database.prepare('DELETE FROM objects WHERE id = ?').run(`database:${name}`));
    this.snapshot = {
      ...this.snapshot,
      databases: new Map([...this.snapshot.databases].filter(([other]) => other !== name)),
    };
  }

  /** For pending and retired files. What fails now is tried again when the store next opens. */
  deleteFiles(names: readonly string[]): void {
    if (names.length === 0 || !this.#open?.database.open) return;
    try {
      for (const name of names) rmSync(this.dataPath(name), { force: true });
      this.#write((database) => names.map((name) => database.prepare('DELETE FROM files WHERE name = ?').run(name)));
    } catch {}
  }

  markRefreshed(path: string): void {
    const id = randomUUID();
    if (this.isDurable)
      this.#write((database) => database.prepare('REPLACE INTO refreshes VALUES (?, ?)').run(path, id));
    this.refreshIds.set(path, id);
  }

  cacheRecords(): CacheRecord[] {
    return this.isDurable ? this.#parsed('SELECT record FROM cache_entries ORDER BY rowid') : [];
  }

  putCacheRecord(record: CacheRecord): void {
    if (this.isDurable)
      this.#write((database) =>
        database.prepare('REPLACE INTO cache_entries VALUES (?, ?)').run(record.name, JSON.stringify(record)),
      );
  }

  deleteCacheRecord(name: string): void {
    if (this.isDurable)
      this.#write((database) => database.prepare('DELETE FROM cache_entries WHERE name = ?').run(name));
  }

  close(): void {
    this.#open?.close();
    if (this.#open && !this.isDurable) removeTemporaryFolder(this.#open.folder);
  }

  #opened(): OpenStore {
    this.#open ??= openStore(createTemporaryFolder(), false);
    return this.#open;
  }

  #parsed<T>(sql: string): T[] {
    return (this.#opened().database.prepare(sql).pluck().all() as string[]).map((json) => JSON.parse(json));
  }

  #write(change: (database: Sqlite.Database) => unknown): void {
    const { database, folder } = this.#opened();
    try {
      database.transaction(change)(database);
    } catch (error) {
      throw new SqlError(
        'STORE_UNAVAILABLE',
        `Cannot write to the store ${folder}, which is unchanged: ${(error as Error).message}`,
      );
    }
  }
}
