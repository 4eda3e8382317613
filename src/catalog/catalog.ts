// Tables, views and cache entries, kept in SQLite and mirrored in immutable snapshots.

import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { SqlError, toSqlError } from '../core/errors.js';
import { internStrings } from '../core/interning.js';
import { constantly, once } from '../core/once.js';
import { SortedMap } from '../core/sorted-map.js';
import { emptyContents, segmentsOf, type TableContents } from '../tables/contents.js';
import { ContentsEditor } from '../tables/editor.js';
import {
  type CacheRecord,
  type DatabaseDefinition,
  DEFAULT_DATABASE,
  type Definition,
  isManaged,
  type TableDefinition,
} from './definitions.js';
import { History } from './history.js';
import { finishMigration } from './migration.js';
import { PUT_CACHE_RECORD, PUT_OBJECT } from './schema.js';
import { assertNoSecret } from './secret-options.js';
import { Store } from './store.js';
import { createTemporaryFolder, removeTemporaryFolder, unavailable } from './store-folder.js';
import { readContents, TableJournal } from './stored-contents.js';

export type Snapshot = Readonly<{
  /** By name. */
  databases: ReadonlyMap<string, DatabaseDefinition>;
  /** By id. */
  objects: ReadonlyMap<string, Definition>;
  /** By `nameKey`. */
  named: SortedMap<string, Definition>;
  /** By the id of a managed table. They are read when they are first needed, which is before any change to them. */
  contents: SortedMap<string, () => TableContents>;
}>;

export type Change = Readonly<{
  put?: Definition;
  /** The id of an object to drop, with its rows. */
  drop?: string;
  /** A change to the contents of a managed table. `table` is its definition after the commit. */
  rows?: Readonly<{ table: TableDefinition; edit(editor: ContentsEditor): void }>;
}>;

/** `retired` are the names of the files that are no longer needed, though running queries may still read them. */
export type Committed = Readonly<{ retired: readonly string[]; touchedSeries: ReadonlySet<number> }>;

const NO_CONTENTS = emptyContents();

const nameKey = ({ database, name }: Pick<Definition, 'database' | 'name'>) => `${database}\0${name}`.toLowerCase();

export const findObject = ({ named }: Snapshot, database: string, name: string) =>
  named.get(nameKey({ database, name }));

export const contentsOf = ({ contents }: Snapshot, tableId: string) => contents.get(tableId)?.() ?? NO_CONTENTS;

export const alreadyExists = ({ name }: Pick<Definition, 'name'>) =>
  new SqlError('TABLE_OR_VIEW_ALREADY_EXISTS', `A table or view \`${name}\` already exists.`);

function notMigrated({ name }: Definition, cause: Error): never {
  const { condition, reason } = toSqlError(cause);
  throw new SqlError(
    condition,
    `\`${name}\` could not be brought into this version's format. Mend the cause and open the store again, or drop the table. ${reason}`,
  );
}

function withDefinitions(snapshot: Snapshot, { put, drop }: Change): Snapshot {
  if (!put && !drop) return snapshot;
  const objects = new Map(snapshot.objects);
  let { named, contents } = snapshot;
  for (const id of [drop, put?.id]) {
    const old = id && objects.get(id);
    if (old) named = named.without(nameKey(old));
  }
  if (drop) {
    objects.delete(drop);
    contents = contents.without(drop);
  }
  if (put) {
    if (!snapshot.databases.has(put.database))
      throw new SqlError('SCHEMA_NOT_FOUND', `The database \`${put.database}\` was dropped.`);
    if (named.get(nameKey(put))) throw alreadyExists(put);
    objects.set(put.id, put);
    named = named.with(nameKey(put), put);
  }
  return { ...snapshot, objects, named, contents };
}

export class Catalog {
  snapshot: Snapshot = {
    databases: new Map([[DEFAULT_DATABASE, { kind: 'database', name: DEFAULT_DATABASE }]]),
    objects: new Map(),
    named: new SortedMap(),
    contents: new SortedMap(),
  };
  /** Tells this store from others. */
  readonly id: string;
  readonly history: History;
  /** For each file or folder that REFRESH TABLE has covered, an id that changes each time. */
  readonly refreshIds = new Map<string, string>();
  /** A temporary store is never opened again, so it records nothing. Its folder is made when something needs it. */
  #temporary: Store | undefined;
  #unmigrated: ReadonlyMap<string, Error> = new Map();

  private constructor(private readonly durable?: Store) {
    this.id = durable?.property('store_id') ?? randomUUID();
    this.history = new History(durable);
  }

  /** Without a path the store is temporary. `zone` is the session's. */
  static async open(path: string | undefined, zone: () => string): Promise<Catalog> {
    if (path === undefined) return new Catalog();
    const store = new Store(resolve(path), true);
    try {
      const catalog = new Catalog(store);
      await catalog.#load(store, zone);
      return catalog;
    } catch (error) {
      store.close();
      throw error;
    }
  }

  get isDurable(): boolean {
    return this.durable !== undefined;
  }

  get store(): Store {
    if (this.durable) return this.durable;
    this.#temporary ??= new Store(createTemporaryFolder(), false);
    return this.#temporary;
  }

  /** Lets a statement fail before it does the work that leads up to `commit`. */
  assertStorable(object: Definition): void {
    if (this.isDurable) assertNoSecret(object);
  }

  /** Applies a change as a whole or not at all, with one sync. */
  commit(change: Change): Committed {
    const { put, drop, rows } = change;
    if (put) this.assertStorable(put);
    const next = withDefinitions(this.snapshot, change);
    const dropped = drop && !this.#unmigrated.has(drop) ? segmentsOf(contentsOf(this.snapshot, drop)) : [];
    const journal = rows && this.durable && new TableJournal(this.durable, rows.table.id);
    const editor = rows && new ContentsEditor(contentsOf(next, rows.table.id), rows.table, journal);
    const apply = () => {
      if (this.durable) this.#storeDefinitions(this.durable, change);
      if (!editor) return;
      rows.edit(editor);
      if (!editor.hasNewVersion) return;
      editor.contents = { ...editor.contents, version: this.history.newVersion(), compacted: {} };
      journal?.putVersion(editor.contents);
    };
    if (this.durable) this.#write(apply);
    else apply();
    this.snapshot = next;
    if (editor) {
      const { contents } = editor;
      if (contents !== NO_CONTENTS) contents.compacted.latest = contents;
      this.snapshot = { ...next, contents: next.contents.with(rows.table.id, constantly(contents)) };
    }
    const retired = [...dropped.flatMap(({ file }) => file ?? []), ...(editor?.retired ?? [])];
    return { retired: retired.map(({ name }) => name), touchedSeries: editor?.touched ?? new Set() };
  }

  putDatabase(definition: DatabaseDefinition): void {
    const { name } = definition;
    this.#write((store) => store.run(PUT_OBJECT, `database:${name}`, JSON.stringify(definition)));
    this.snapshot = { ...this.snapshot, databases: new Map(this.snapshot.databases).set(name, definition) };
  }

  dropDatabase(name: string): void {
    if ([...this.snapshot.objects.values()].some(({ database }) => database === name))
      throw new SqlError(
        'SCHEMA_NOT_EMPTY',
        `The database \`${name}\` has tables or views. Drop them, or add CASCADE.`,
      );
    this.#write((store) => store.run('DELETE FROM objects WHERE id = ?', `database:${name}`));
    const databases = new Map(this.snapshot.databases);
    databases.delete(name);
    this.snapshot = { ...this.snapshot, databases };
  }

  markRefreshed(path: string): void {
    const id = randomUUID();
    this.durable?.write(() => this.store.run('REPLACE INTO refreshes VALUES (?, ?)', path, id));
    this.refreshIds.set(path, id);
  }

  cacheRecords(): CacheRecord[] {
    const rows = this.durable?.all<{ record: string }>('SELECT record FROM cache_entries ORDER BY rowid') ?? [];
    return rows.map(({ record }) => JSON.parse(record));
  }

  putCacheRecord(record: CacheRecord): void {
    this.durable?.write(() => this.store.run(PUT_CACHE_RECORD, record.name, JSON.stringify(record)));
  }

  deleteCacheRecord(name: string): void {
    this.durable?.write(() => this.store.run('DELETE FROM cache_entries WHERE name = ?', name));
  }

  close(): void {
    this.durable?.deleteLeftoverFiles();
    this.durable?.close();
    this.#temporary?.close();
    if (this.#temporary) removeTemporaryFolder(this.#temporary.folder);
  }

  async #load(store: Store, zone: () => string): Promise<void> {
    if (store.property('unfinished_backup'))
      throw unavailable(store.folder, 'it is a backup that was not finished. Make the backup again.');
    for (const { path, id } of store.all<{ path: string; id: string }>('SELECT path, id FROM refreshes'))
      this.refreshIds.set(path, id);
    const databases = new Map(this.snapshot.databases);
    const objects = new Map<string, Definition>();
    for (const { definition } of store.all<{ definition: string }>('SELECT definition FROM objects')) {
      const object: Definition | DatabaseDefinition = internStrings(JSON.parse(definition));
      if (object.kind === 'database') databases.set(object.name, object);
      else objects.set(object.id, object);
    }
    store.deleteLeftoverFiles();
    this.#unmigrated = await finishMigration(objects, { store, history: this.history, zone });
    let { named, contents } = this.snapshot;
    for (const object of objects.values()) {
      named = named.with(nameKey(object), object);
      if (object.kind !== 'table' || !isManaged(object)) continue;
      const failure = this.#unmigrated.get(object.id);
      const read = () => (failure ? notMigrated(object, failure) : readContents(store, object));
      contents = contents.with(object.id, once(read));
    }
    this.snapshot = { databases, objects, named, contents };
  }

  #storeDefinitions(store: Store, { put, drop }: Change): void {
    if (drop) {
      store.run('DELETE FROM objects WHERE id = ?', drop);
      new TableJournal(store, drop).dropTable();
    }
    if (put) store.run(PUT_OBJECT, put.id, JSON.stringify(put));
  }

  /** Stores a change to definitions or rows. After one, a backup is a store of its own, which no later backup replaces. */
  #write(change: (store: Store) => void): void {
    this.durable?.write(() => {
      this.store.run("DELETE FROM properties WHERE name = 'backup_of'");
      change(this.store);
    });
  }
}
