// `session.catalog`.
import { SqlError } from '../../core/errors.js';
import type { StorageLevel } from '../../core/storage-level.js';
import { frameOf } from '../../logical/frame-syntax.js';
import type { Options } from '../../logical/syntax.js';
import { parseName } from '../../parser/parse.js';
import { levelOf, viewName } from './actions.js';
import type { Backend } from './backend.js';

export class SessionCatalog {
  constructor(private readonly backend: Backend) {}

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
}
