// Writes a stream of rows as data files, one folder per partition.
import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, fsyncSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { heap } from '../columnar/allocator.js';
import { concatBatches } from '../columnar/concat.js';
import { gatherBatch } from '../columnar/select.js';
import { readerOf } from '../columnar/values.js';
import type { Batch } from '../columnar/vector.js';
import { SqlError } from '../core/errors.js';
import { timeZone } from '../core/time-zone.js';
import type { Field } from '../core/types.js';
import type { Options } from '../logical/syntax.js';
import type { Encoder } from './format.js';
import { loadFormat } from './formats.js';
import { partitionFolder } from './partitions.js';

export type WriteSpec = Readonly<{
  format: string;
  options: Options;
  /** The batches' columns; partition columns come last. */
  schema: readonly Field[];
  partitionColumnCount: number;
  /** Called before a file is created, so that the caller can clean up after a failure. */
  pathFor(folders: readonly string[], fileName: string): string;
  /** Whether the files must survive a power cut once this returns. */
  isDurable: boolean;
}>;

export type WrittenFile = Readonly<{ path: string; folders: readonly string[] }>;
type Partition = { folders: readonly string[]; held: Batch[]; path?: string; writer?: Encoder };

const ROW_GROUP_ROWS = 128 * 1024;

export function flushToDevice(path: string): void {
  const descriptor = openSync(path, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function splitByPartition(batch: Batch, { schema, partitionColumnCount, options }: WriteSpec): Map<string, Batch> {
  if (partitionColumnCount === 0) return new Map([['', batch]]);
  const storedCount = schema.length - partitionColumnCount;
  const zone = timeZone(options.timezone ?? 'UTC');
  const readers = schema
    .slice(storedCount)
    .map((column, i) => ({ column, read: readerOf(batch.columns[storedCount + i], column.type) }));
  const rowsByPath = new Map<string, number[]>();
  for (let row = 0; row < batch.rowCount; row++) {
    const path = readers.map(({ column, read }) => partitionFolder(column, read(row), zone)).join('/');
    if (!rowsByPath.get(path)?.push(row)) rowsByPath.set(path, [row]);
  }
  const stored = { ...batch, columns: batch.columns.slice(0, storedCount) };
  return new Map([...rowsByPath].map(([path, rows]) => [path, gatherBatch(stored, Int32Array.from(rows), heap)]));
}

async function writeAll(batches: AsyncIterable<Batch>, spec: WriteSpec): Promise<WrittenFile[]> {
  const format = await (await loadFormat(spec.format)).loadWriter!();
  const stored = spec.schema.slice(0, spec.schema.length - spec.partitionColumnCount);
  const partitions = new Map<string, Partition>();
  let heldRows = 0;
  const flush = () => {
    for (const partition of [...partitions.values()].filter(({ held }) => held.length > 0)) {
      partition.path ??= spec.pathFor(partition.folders, `part-${randomUUID()}.${spec.format}`);
      mkdirSync(dirname(partition.path), { recursive: true });
      partition.writer ??= format.createEncoder(stored, spec.options);
      appendFileSync(
        partition.path,
        partition.writer.encode(
          concatBatches(
            partition.held.splice(0),
            stored.map(({ type }) => type),
          ),
        ),
      );
    }
    heldRows = 0;
  };
  for await (const batch of batches) {
    for (const [path, part] of splitByPartition(batch, spec)) {
      if (!partitions.get(path)?.held.push(part))
        partitions.set(path, { folders: path === '' ? [] : path.split('/'), held: [part] });
    }
    heldRows += batch.rowCount;
    if (heldRows >= ROW_GROUP_ROWS / 2) flush();
  }
  flush();
  for (const { writer, path } of partitions.values()) {
    appendFileSync(path!, writer!.finish());
    if (spec.isDurable) for (const written of [path!, dirname(path!)]) flushToDevice(written);
  }
  return [...partitions.values()].map(({ path, folders }) => ({ path: path!, folders }));
}

export const writeFiles = (batches: AsyncIterable<Batch>, spec: WriteSpec) =>
  writeAll(batches, spec).catch((error) => {
    throw error instanceof SqlError
      ? error
      : new SqlError('TASK_WRITE_FAILED', `Writing failed: ${error.message}`, undefined, { cause: error });
  });
