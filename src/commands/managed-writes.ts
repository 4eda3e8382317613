// Adding rows to a managed table. A few go into the catalog's own transaction, and more into new files.

import { statSync } from 'node:fs';
import type { Change } from '../catalog/catalog.js';
import type { TableDefinition } from '../catalog/definitions.js';
import { arena, byteSize } from '../columnar/allocator.js';
import { flatten } from '../columnar/select.js';
import { readerOf } from '../columnar/values.js';
import type { Batch, Vector } from '../columnar/vector.js';
import { mapOverlapping } from '../core/map-overlapping.js';
import type { StatementContext } from '../engine/statement-context.js';
import { partitionFolder } from '../sources/partitions.js';
import { flushInBackground, flushToDevice } from '../sources/stores/durability.js';
import { writeFiles, writerFor } from '../sources/writing/partitioned-writer.js';
import { writeFailed } from '../sources/writing/write-failed.js';
import { type Partition, partitionKey } from '../tables/contents.js';
import type { ContentsEditor } from '../tables/editor.js';
import { dataFileOf, layoutOf, partitionFieldsOf, partitionIn, storedTypesOf } from '../tables/stored-columns.js';
import { partsOf, rowCountOf, storedFile, writeSpecOf } from '../tables/table-files.js';
import { encodeRows, type JsonRow } from '../tables/tail-rows.js';
import { specOf } from './external-writes.js';
import { writeHostOf } from './new-rows.js';
import { limitingFormatOf } from './table-formats.js';

/** Rows that are ready to be committed. */
export type NewRows = Readonly<{ partitions: readonly Partition[]; appendTo(editor: ContentsEditor): void }>;

export type ManagedWrite = Readonly<{
  /** They have all of the table's columns. */
  batches: AsyncGenerator<Batch>;
  mayUseTail: boolean;
  /** Makes the commit's changes, once all rows have come. */
  edit(editor: ContentsEditor, rows: NewRows): void;
  definitions?: Pick<Change, 'put' | 'drop'>;
}>;

/** A commit beyond either size goes into files. */
const MAX_SMALL_ROWS = 1000;
const MAX_SMALL_BYTES = 256 << 10;

/** The columns must suit both the format that the table declares and the one that it is stored in. */
export async function assertWritableColumns(table: TableDefinition, context: StatementContext): Promise<void> {
  if (limitingFormatOf(table)) await writerFor(specOf(table, layoutOf(table), context));
  const spec = writeSpecOf(table);
  // Making an encoder checks the table's options, which would otherwise first fail in the background.
  (await writerFor(spec)).createEncoder([], spec.options);
}

function tailRowsOf(batches: readonly Batch[], table: TableDefinition): NewRows {
  const types = storedTypesOf(table);
  const partitionFields = partitionFieldsOf(table);
  const groups = new Map<string, { partition: Partition; rows: JsonRow[] }>();
  for (const { rowCount, columns } of batches) {
    const readers = partitionFields.map(({ type }, i) => readerOf(columns[types.length + i], type));
    const rows = encodeRows({ rowCount, columns: columns.slice(0, types.length) }, types);
    for (const [position, row] of rows.entries()) {
      const partition = partitionIn(partitionFields.map((column, i) => partitionFolder(column, readers[i](position))));
      const key = partitionKey(partition);
      if (!groups.has(key)) groups.set(key, { partition, rows: [] });
      groups.get(key)!.rows.push(row);
    }
  }
  return {
    partitions: [...groups.values()].map(({ partition }) => partition),
    appendTo(editor) {
      for (const { partition, rows } of groups.values()) editor.appendRows(partition, rows);
    },
  };
}

/** `reserve` gives the path for the name of a file that is about to be written. */
async function fileRowsOf(
  batches: AsyncIterable<Batch>,
  table: TableDefinition,
  reserve: (name: string) => string,
  context: StatementContext,
): Promise<NewRows> {
  const { store } = context.engine.catalog;
  const written = await writeFiles(batches, { ...writeSpecOf(table), host: writeHostOf(context) }, reserve);
  const files = await mapOverlapping(written, async ({ name, path, folders }) => {
    await context.assertWanted();
    if (store.isDurable) await flushInBackground(path);
    const byteCount = statSync(path).size;
    const rowCount = rowCountOf(await partsOf(storedFile(path, byteCount), table));
    return { partition: partitionIn(folders), file: dataFileOf(name, table), byteCount, rowCount };
  });
  if (store.isDurable && files.length > 0) flushToDevice(store.dataPath(''));
  return {
    partitions: files.map(({ partition }) => partition),
    appendTo(editor) {
      for (const file of files) editor.appendFile(file.partition, file);
    },
  };
}

/** Takes batches until there are no more, or too many rows for the tail. */
async function firstBatchesOf(batches: AsyncIterator<Batch>): Promise<Readonly<{ taken: Batch[]; isAll: boolean }>> {
  const taken: Batch[] = [];
  let rowCount = 0;
  let byteCount = 0;
  while (rowCount <= MAX_SMALL_ROWS && byteCount <= MAX_SMALL_BYTES) {
    const { done, value } = await batches.next();
    if (done) return { taken, isAll: true };
    taken.push(value);
    rowCount += value.rowCount;
    // A dictionary's values are written once for each row.
    if (rowCount <= MAX_SMALL_ROWS)
      byteCount += byteSize(value.columns.map((column: Vector) => flatten(column, arena)));
  }
  return { taken, isAll: false };
}

async function* resumed(taken: readonly Batch[], rest: AsyncIterable<Batch>): AsyncIterable<Batch> {
  yield* taken;
  yield* rest;
}

export async function writeManaged(
  table: TableDefinition,
  { batches, mayUseTail, edit, definitions }: ManagedWrite,
  context: StatementContext,
): Promise<void> {
  const { catalog, compactor } = context.engine;
  const begun: string[] = [];
  const reserve = (name: string) => {
    begun.push(name);
    return catalog.store.reserveFile(name);
  };
  try {
    await context.execution.waitFor(compactor.roomFor(table.id));
    const { taken, isAll } = mayUseTail ? await firstBatchesOf(batches) : { taken: [], isAll: false };
    const rows = isAll ? tailRowsOf(taken, table) : await fileRowsOf(resumed(taken, batches), table, reserve, context);
    await context.commit({ ...definitions, rows: { table, edit: (editor) => edit(editor, rows) } });
  } catch (error) {
    if (begun.length > 0) catalog.store.deleteFiles(begun);
    throw writeFailed(error as Error);
  }
}
