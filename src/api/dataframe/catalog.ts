// `session.catalog`.

import type { Listing } from '../../commands/catalog-listings.js';
import { SqlError } from '../../core/errors.js';
import type { StorageLevel } from '../../core/storage-level.js';
import { frameOf } from '../../logical/frame-syntax.js';
import type { Options } from '../../logical/syntax.js';
import { parseName } from '../../parser/parse.js';
import { HIDDEN_VIEW_PREFIX } from '../remote/statements.js';
import { levelOf, viewName } from './actions.js';
import type { Backend } from './backend.js';

type Described = Readonly<{ name: string; description: string | null }>;
type Placed = Described & Readonly<{ catalog: string | null; namespace: string[] | null; isTemporary: boolean }>;

export type DatabaseDescription = Described & Readonly<{ catalog: string; locationUri: string }>;
export type TableDescription = Placed & Readonly<{ tableType: 'MANAGED' | 'EXTERNAL' | 'VIEW' | 'TEMPORARY' }>;
export type FunctionDescription = Placed & Readonly<{ className: string | null }>;
export type ColumnDescription = Described &
  Readonly<{ dataType: string; nullable: boolean; isPartition: boolean; isBucket: boolean; isCluster: boolean }>;

export class SessionCatalog {
  constructor(private readonly backend: Backend) {}

  /** In a `pattern`, `*` is any text and `|` separates choices, as in SHOW. */
  listDatabases(pattern?: string): Promise<DatabaseDescription[]> {
    return this.#list({ subject: 'databases', pattern });
  }

  /** The tables and views of a database, by default the current one, and the temporary ones. */
  async listTables(database?: string, pattern?: string): Promise<TableDescription[]> {
    const tables = await this.#list<TableDescription>({ subject: 'tables', database, pattern });
    return tables.filter(({ name }) => !name.startsWith(HIDDEN_VIEW_PREFIX));
  }

  listColumns(table: string): Promise<ColumnDescription[]> {
    return this.#list({ subject: 'columns', name: table });
  }

  listFunctions(database?: string, pattern?: string): Promise<FunctionDescription[]> {
    return this.#list({ subject: 'functions', database, pattern });
  }

  async currentDatabase(): Promise<string> {
    return (await this.backend.run({ kind: 'ShowCurrentDatabase' })).arrays()[0][1] as string;
  }

  async setCurrentDatabase(name: string): Promise<void> {
    await this.backend.run({ kind: 'Use', name: { parts: parseName(name) } });
  }

  /** Unlike CACHE TABLE, it fills the cache only when a query first reads the table. */
  async cacheTable(name: string, level?: StorageLevel | string): Promise<void> {
    const options: Options = level === undefined ? {} : { storagelevel: levelOf(level).name };
    await this.backend.run({ kind: 'Cache', name: { parts: parseName(name) }, lazy: true, options });
  }

  async uncacheTable(name: string): Promise<void> {
    await this.backend.run({ kind: 'Uncache', name: { parts: parseName(name) }, ifExists: false });
  }

  async isCached(name: string): Promise<boolean> {
    return this.backend.isTableCached(parseName(name));
  }

  async clearCache(): Promise<void> {
    await this.backend.run({ kind: 'ClearCache' });
  }

  async refreshTable(name: string): Promise<void> {
    await this.backend.run({ kind: 'Refresh', name: { parts: parseName(name) } });
  }

  /** Gives whether there was such a view. */
  async dropTempView(name: string): Promise<boolean> {
    return this.backend.dropView(viewName(name));
  }

  async tableExists(name: string): Promise<boolean> {
    try {
      await this.backend.schema(frameOf({ kind: 'Table', name: parseName(name) }, []));
      return true;
    } catch (error) {
      if (error instanceof SqlError && error.condition === 'TABLE_OR_VIEW_NOT_FOUND') return false;
      throw error;
    }
  }

  async #list<T>(listing: Listing): Promise<T[]> {
    return (await this.backend.list(listing)).rows() as T[];
  }
}
