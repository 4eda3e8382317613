// A table whose rows the store keeps.

import { type Catalog, contentsOf } from '../../catalog/catalog.js';
import type { TableDefinition } from '../../catalog/definitions.js';
import { labelOf } from '../../catalog/definitions.js';
import { SqlError } from '../../core/errors.js';
import { holdsInstants } from '../../core/types.js';
import { partitionFieldsOf } from '../../tables/stored-columns.js';
import { type StoreView, TableReader } from '../../tables/table-reader.js';
import { type ProviderScope, type TableProvider, zoneOf } from './provider.js';

/** Keeps a reader for as long as its definition is in use, so that a statement describes only what has changed. */
export class TableReaders {
  readonly #byZone = new WeakMap<TableDefinition, Map<string, TableReader>>();
  readonly #store: StoreView;

  constructor(catalog: Catalog) {
    this.#store = {
      dataPath: (name) => catalog.store.dataPath(name),
      hasVersion: (version) => catalog.history.has(version),
    };
  }

  readerOf(table: TableDefinition, sessionZone: () => string): TableReader {
    if (!table.columns)
      throw new SqlError('UNABLE_TO_INFER_SCHEMA', `\`${table.name}\` needs columns, a query or a LOCATION.`);
    const usesZone = partitionFieldsOf(table).some(({ type }) => holdsInstants(type));
    const zone = usesZone ? (table.options.timezone ?? sessionZone()) : 'UTC';
    if (!this.#byZone.has(table)) this.#byZone.set(table, new Map());
    const readers = this.#byZone.get(table)!;
    if (!readers.has(zone)) readers.set(zone, new TableReader(table, labelOf(table), zone, this.#store));
    return readers.get(zone)!;
  }
}

export function managedProvider(table: TableDefinition, scope: ProviderScope): TableProvider {
  return {
    snapshot: () => scope.engine.readers.readerOf(table, zoneOf(scope)).snapshotOf(contentsOf(scope.catalog, table.id)),
    // Nothing changes the store's own files behind its back.
    async refresh() {},
  };
}
