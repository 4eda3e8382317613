// An open store: its SQLite file, and the life of its data files.
// A data file is recorded as pending before it exists, becomes live in the transaction that commits it, and is retired
// in the one that replaces it. Only pending and retired files are ever deleted.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { SqlError } from '../core/errors.js';
import { flushToDevice, makeFolder } from '../sources/stores/durability.js';
import { type OpenStore, openStore } from './store-folder.js';

export class Store {
  readonly #open: OpenStore;
  readonly #statements = new Map<string, Sqlite.Statement>();
  readonly #inTransaction: (work: () => unknown) => unknown;

  constructor(
    readonly folder: string,
    readonly isDurable: boolean,
    { mayUpgrade = true } = {},
  ) {
    this.#open = openStore(folder, isDurable, mayUpgrade);
    this.#inTransaction = this.#open.database.transaction((work: () => unknown) => work());
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.#prepared(sql).all(...parameters) as Row[];
  }

  /** Call it within `write`. */
  run(sql: string, ...parameters: unknown[]): void {
    this.#prepared(sql).run(...parameters);
  }

  /** Applies the changes as a whole or not at all. They survive a power cut once it returns. */
  write<T>(change: () => T): T {
    return this.#explained(() => this.#inTransaction(change) as T);
  }

  property(name: string): string | undefined {
    return this.all<{ value: string }>('SELECT value FROM properties WHERE name = ?', name)[0]?.value;
  }

  dataPath(name: string): string {
    return join(this.folder, 'tables', name);
  }

  /** Records a data file that is about to be written, and gives its path. */
  reserveFile(name: string): string {
    this.#writeUnsynced(() => this.run("REPLACE INTO files (name, state) VALUES (?, 'pending')", name));
    const changedFolders = makeFolder(this.dataPath(''));
    if (this.isDurable) changedFolders.forEach(flushToDevice);
    return this.dataPath(name);
  }

  /** Deletes pending or retired files. What fails now is tried again when the store next opens. */
  deleteFiles(names: readonly string[]): void {
    if (names.length === 0 || !this.#open.database.open) return;
    try {
      for (const name of names) rmSync(this.dataPath(name), { force: true });
      this.#writeUnsynced(() => {
        for (const name of names) this.run('DELETE FROM files WHERE name = ?', name);
      });
    } catch {}
  }

  /** Call it only while nothing reads or writes the store's files. */
  deleteLeftoverFiles(): void {
    const leftovers = this.all<{ name: string }>("SELECT name FROM files WHERE state IN ('pending', 'retired')");
    this.deleteFiles(leftovers.map(({ name }) => name));
  }

  /** Leaves nothing of deleted records in the catalog's free space or in its log. */
  scrub(): void {
    this.#explained(() => this.#open.database.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)'));
  }

  close(): void {
    this.#open.close();
  }

  #prepared(sql: string): Sqlite.Statement {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#open.database.prepare(sql));
    return this.#statements.get(sql)!;
  }

  /** The bookkeeping of files needs no sync. It survives the end of the process, and a power cut can only leave a stray file. */
  #writeUnsynced(change: () => void): void {
    if (!this.isDurable) return;
    this.#open.database.pragma('synchronous = NORMAL');
    try {
      this.write(change);
    } finally {
      this.#open.database.pragma('synchronous = FULL');
    }
  }

  #explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof SqlError) throw error;
      const reason = (error as Error).message;
      throw new SqlError(
        'STORE_UNAVAILABLE',
        `Cannot write to the store ${this.folder}, which is unchanged: ${reason}`,
      );
    }
  }
}
