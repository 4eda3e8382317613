// Writing the files of a managed table, and reading their footers. They are Parquet whatever format the table declares,
// since that has checksums and keeps every value.

import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import type { Batch } from '../columnar/vector.js';
import { field } from '../core/types.js';
import type { FileVersion } from '../logical/table.js';
import { IMMUTABLE, unreadable } from '../sources/file-system.js';
import type { FilePart } from '../sources/format.js';
import { loadFormat } from '../sources/formats.js';
import { readSplit, type SplitRequest } from '../sources/read-split.js';
import { flushToDevice } from '../sources/stores/durability.js';
import { type WriteSpec, writeFiles } from '../sources/writing/partitioned-writer.js';
import { writeFailed } from '../sources/writing/write-failed.js';
import { MAX_FILE_ROWS } from './compaction-plan.js';
import { type ManagedTable, partitionFieldsOf, storedColumnsOf } from './stored-columns.js';

export const STORED_FORMAT = 'parquet';

export const newFileName = () => `part-${Date.now()}-${randomUUID()}.${STORED_FORMAT}`;

export const storedFile = (path: string, byteCount: number): FileVersion => ({ path, byteCount, version: IMMUTABLE });

export const storedFieldsOf = (table: ManagedTable) =>
  storedColumnsOf(table).map(({ name, type }) => field(name, type));

/** The row groups of a file, as they are read for the table's present columns. */
export async function partsOf(file: FileVersion, table: ManagedTable): Promise<FilePart[]> {
  const format = await loadFormat(STORED_FORMAT);
  return format
    .splitsOf(file, storedFieldsOf(table), {})
    .catch((error) => Promise.reject(unreadable(file.path, error)));
}

export const rowCountOf = (parts: readonly FilePart[]) => parts.reduce((sum, { rowCount }) => sum + rowCount, 0);

function writerOptionsOf({ format, options: { compression } }: ManagedTable): Record<string, string> {
  const hasCodec = format === STORED_FORMAT && compression !== undefined;
  return { managedtable: 'true', ...(hasCodec && { compression }) };
}

/** Says how to write rows that have all of the table's columns. */
export function writeSpecOf(table: ManagedTable): WriteSpec {
  const partitionFields = partitionFieldsOf(table);
  return {
    format: STORED_FORMAT,
    schema: [...storedFieldsOf(table), ...partitionFields],
    partitionColumnCount: partitionFields.length,
    options: { ...writerOptionsOf(table), maxrecordsperfile: String(MAX_FILE_ROWS) },
    namesInstants: true,
  };
}

/** Copies the rows of some splits into one new file. It is plain data, so that a worker can do it. */
export type RewriteRequest = Readonly<{
  reads: readonly SplitRequest[];
  table: ManagedTable;
  path: string;
  isDurable: boolean;
}>;

export async function rewriteFile({ reads, table, path, isDurable }: RewriteRequest): Promise<void> {
  async function* batches(): AsyncIterable<Batch> {
    for (const read of reads) yield* readSplit(read);
  }
  const options = writerOptionsOf(table);
  const spec = { format: STORED_FORMAT, schema: storedFieldsOf(table), partitionColumnCount: 0, options };
  try {
    await writeFiles(batches(), spec, () => path, true);
    if (isDurable) [path, dirname(path)].forEach(flushToDevice);
  } catch (error) {
    throw writeFailed(error as Error);
  }
}
