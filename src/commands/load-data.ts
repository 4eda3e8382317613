// LOAD DATA. It inserts the rows of the files, which it leaves where they are; Spark would move them unless LOCAL.

import { randomUUID } from 'node:crypto';
import type { TableDefinition } from '../catalog/definitions.js';
import { fileOptionsOf, isManaged } from '../catalog/definitions.js';
import { SqlError, unsupported } from '../core/errors.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { TableLayout } from '../logical/table.js';
import { withResolvedPaths } from '../sources/file-system.js';
import { loadFormat } from '../sources/formats.js';
import { tableLayoutOf } from './columns.js';
import { insertInto } from './insert.js';
import type { Command } from './output.js';
import { fixedPartitionValues } from './partition-choice.js';
import { hasFilesAt } from './snapshot-guard.js';
import { inTurn, requireStoredTable } from './tables.js';

/** The files at the path, read as the table's own would be. */
function sourceFor(table: TableDefinition, layout: TableLayout, path: string, context: StatementContext) {
  const { basepath: _, ...own } = fileOptionsOf(table);
  const source: TableDefinition = {
    kind: 'table',
    id: randomUUID(),
    database: '',
    name: path,
    format: table.format,
    options: withResolvedPaths({ ...own, path }, context.settings),
    columns: layout.schema.slice(0, layout.schema.length - layout.partitionColumnCount),
    partitionedBy: [],
  };
  return source;
}

export const loadData: Command<'LoadData'> = ({ name, path, overwrite, partition }, outer) =>
  inTurn(name, outer, async (context) => {
    const table = requireStoredTable(name, context);
    if (table.format === 'delta') throw unsupported('LOAD DATA into a Delta Lake table', name.span);
    const layout = await tableLayoutOf(table, context);
    if (fixedPartitionValues(partition, layout, context).size < layout.partitionColumnCount)
      throw new SqlError(
        'INVALID_SQL_SYNTAX.EMPTY_PARTITION_VALUE',
        `LOAD DATA needs a PARTITION clause with a value for each partition column of \`${table.name}\`.`,
        name.span,
      );
    await loadFormat(table.format);
    const source = sourceFor(table, layout, path, context);
    const files = await context.loader.snapshotOf(source).catch((error) => {
      const isMissing = error instanceof SqlError && error.condition === 'PATH_NOT_FOUND';
      throw isMissing ? new SqlError('LOAD_DATA_PATH_NOT_EXISTS', error.reason) : error;
    });
    if (!isManaged(table) && hasFilesAt(files, { path: table.options.path }))
      throw new SqlError(
        'UNSUPPORTED_OVERWRITE.PATH',
        `${path} lies in the table's own folder, so loading it would repeat its rows or delete it.`,
      );
    await insertInto(table, { overwrite, partition }, () => context.analyzeObject(source), context);
  });
