// Temporary views that are `USING spark`. Their columns are fetched once, so reading a cache of one needs no cluster.
import type { TableDefinition } from '../catalog/definitions.js';
import { SqlError } from '../core/errors.js';
import type { FileTable } from '../logical/table.js';

const tables = new WeakMap<TableDefinition, FileTable>();

export const isSparkView = ({ format }: TableDefinition) => format === 'spark';

export async function sparkTableOf(view: TableDefinition, zone: string): Promise<FileTable> {
  return tables.get(view) ?? (await reloadSparkView(view, zone));
}

export async function reloadSparkView(view: TableDefinition, zone: string): Promise<FileTable> {
  if (view.columns) throw new SqlError('INVALID_OPTIONS', 'The spark source takes its columns from its query.');
  const { loadSparkTable } = await import('../sources/spark-format.js');
  const table = await loadSparkTable(view.name, view.options, tables.get(view)?.options.timezone ?? zone);
  tables.set(view, table);
  return table;
}

/** A stored table would put the token in the catalog. */
export function assertNotSparkView(table: TableDefinition): void {
  if (isSparkView(table))
    throw new SqlError(
      'UNSUPPORTED_FEATURE',
      'The spark source is only read, through CREATE TEMPORARY VIEW ... USING spark.',
    );
}
