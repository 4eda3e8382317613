import { isManaged, type TableDefinition } from '../../catalog/definitions.js';
import { DeltaProvider, isExternalDelta } from './delta.js';
import { listedFilesProvider } from './listed-files.js';
import { managedProvider } from './managed.js';
import type { ProviderScope, TableProvider } from './provider.js';
import { isSparkView, sparkProvider } from './spark.js';

export function providerFor(table: TableDefinition, scope: ProviderScope): TableProvider {
  if (isSparkView(table)) return sparkProvider(table, scope);
  if (isExternalDelta(table)) return new DeltaProvider(table, scope);
  return isManaged(table) ? managedProvider(table, scope) : listedFilesProvider(table, scope);
}
