// Temporary views that are `USING spark`. Their columns are fetched once, so reading a cache of one needs no cluster.

import type { TableDefinition } from '../../catalog/definitions.js';
import { SqlError } from '../../core/errors.js';
import type { TableSnapshot } from '../../logical/table.js';
import { type ProviderScope, type TableProvider, zoneOf } from './provider.js';

/** `fetched` holds what the cluster last said of the view's query. */
export type SparkView = TableDefinition & Readonly<{ fetched: { snapshot?: TableSnapshot } }>;

export const usesSpark = ({ format }: TableDefinition) => format === 'spark';
export const newSparkView = (table: TableDefinition): SparkView => ({ ...table, fetched: {} });
export const isSparkView = (table: TableDefinition): table is SparkView => 'fetched' in table;

export function sparkProvider(view: SparkView, scope: ProviderScope): TableProvider {
  const { fetched } = view;
  scope.engine.restrictions.assertClusterAllowed(view.options.url ?? '');

  async function fetchColumns(): Promise<TableSnapshot> {
    if (view.columns) throw new SqlError('INVALID_OPTIONS', 'The spark source takes its columns from its query.');
    const { loadSparkTable } = await import('../../sources/spark-format.js');
    const zone = fetched.snapshot?.options.timezone ?? zoneOf(scope)();
    fetched.snapshot = await loadSparkTable(view.name, view.options, zone);
    return fetched.snapshot;
  }

  return {
    snapshot: async () => fetched.snapshot ?? fetchColumns(),
    refresh: async () => void (await fetchColumns()),
  };
}

/** A stored table would put the token in the catalog. */
export function assertNotSpark(table: TableDefinition): void {
  if (usesSpark(table))
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      'The spark source is only read, through CREATE TEMPORARY VIEW ... USING spark.',
    );
}
