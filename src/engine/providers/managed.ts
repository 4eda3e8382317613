// A table whose rows the store keeps.

import type { TableDefinition } from '../../catalog/definitions.js';
import { IMMUTABLE, withoutAccess } from '../../sources/file-system.js';
import { loadFileTable } from '../../sources/file-table.js';
import { runSurvey } from '../../sources/formats.js';
import { type ProviderScope, type TableProvider, zoneOf } from './provider.js';

export function managedProvider(table: TableDefinition, label: string, scope: ProviderScope): TableProvider {
  const { id, format, columns, partitionedBy } = table;
  return {
    snapshot() {
      const files = (scope.catalog.files.get(id) ?? []).map(({ name, folders, byteCount }) => ({
        file: { path: scope.engine.catalog.dataPath(name), byteCount, version: IMMUTABLE },
        folders,
      }));
      const spec = { label, location: id, format, options: withoutAccess(table.options), columns, partitionedBy };
      return loadFileTable(spec, files, zoneOf(scope), runSurvey);
    },
    // Nothing changes the store's own files behind its back.
    async refresh() {},
  };
}
