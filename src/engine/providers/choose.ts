import { isManaged, type TableDefinition } from '../../catalog/definitions.js';
import { listedFilesProvider } from './listed-files.js';
import { managedProvider } from './managed.js';
import type { ProviderScope, TableProvider } from './provider.js';
import { isSparkView, sparkProvider } from './spark.js';

/** `label` names the table in plans and messages. */
export function providerFor(table: TableDefinition, label: string, scope: ProviderScope): TableProvider {
  if (isSparkView(table)) return sparkProvider(table, scope);
  return isManaged(table) ? managedProvider(table, label, scope) : listedFilesProvider(table, label, scope);
}
