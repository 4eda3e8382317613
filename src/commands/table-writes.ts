// Writing rows into a table of either kind.

import type { Change } from '../catalog/catalog.js';
import { isManaged, type TableDefinition } from '../catalog/definitions.js';
import { unsupported } from '../core/errors.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { ContentsEditor } from '../tables/editor.js';
import { foldersOf } from '../tables/stored-columns.js';
import { inTurnAt, writeExternal } from './external-writes.js';
import { type NewRows, writeManaged } from './managed-writes.js';
import { batchesOf, type Write } from './new-rows.js';
import { replacedBy } from './partition-choice.js';

/** Writes the rows, and commits them together with `definitions`. */
export async function writeRows(
  table: TableDefinition,
  write: Write,
  context: StatementContext,
  definitions: Pick<Change, 'put' | 'drop'> = {},
): Promise<void> {
  const { overwrite, layout } = write;
  if (Object.keys(table.partitionLocations ?? {}).length > 0)
    throw unsupported('Writing to a table with a partition that has a LOCATION of its own');
  if (!isManaged(table)) {
    await inTurnAt(table.options.path, context, () => writeExternal(table, write, context));
    // The files are in place, so it is too late to be cancelled.
    if (definitions.put) context.engine.commit(definitions);
    return;
  }
  const replacedId = overwrite ? table.id : write.replacedId;
  const edit = (editor: ContentsEditor, rows: NewRows) => {
    if (overwrite) {
      const written = rows.partitions.map((partition) => ({ folders: foldersOf(partition, table) }));
      const isReplaced = replacedBy(overwrite, written, layout, context);
      context.execution.metrics.deletedRows = editor.dropPartitions((partition) =>
        isReplaced({ folders: foldersOf(partition, table) }),
      );
    }
    rows.appendTo(editor);
  };
  const batches = batchesOf(write, table, ({ origin }) => origin === replacedId, context);
  // Only appends come often enough to need the tail. A new table or an overwrite gets files at once.
  const mayUseTail = !overwrite && !definitions.put;
  await writeManaged(table, { batches, mayUseTail, edit, definitions }, context);
}
