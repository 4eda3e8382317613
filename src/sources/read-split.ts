// Reads a split in any format. The format gives the stored rows of a part of a file; the split's row selection, column
// mapping and partition values are applied here, as are the scan's tests.

import { arena } from '../columnar/allocator.js';
import { retain } from '../columnar/concat.js';
import { gather, pick, scatter } from '../columnar/select.js';
import { vectorOf } from '../columnar/values.js';
import { type Batch, indexedVector, numberVector, type Vector } from '../columnar/vector.js';
import { listInto, numberAt, type RowSet, rankOf, sizeOf, within } from '../core/row-set.js';
import type { ColumnOrigin } from '../logical/table.js';
import { assertUnchanged, unreadable } from './file-system.js';
import type { LazyBatch, ReadRequest, RowChoice } from './format.js';
import { loadFormat } from './formats.js';
import { filtered } from './staged-filter.js';

/** Here `schema` includes the partition columns. The rows that `choice` would not pick may be left out. */
export type SplitRequest = ReadRequest & Readonly<{ format: string; partitionColumnCount: number; choice?: RowChoice }>;

/** `batch` has those of the `readRows` that passed, if any did. It lasts only until the next is asked for. */
export type ScannedRows = Readonly<{ batch: Batch | undefined; readRows: number }>;

/** By column of the table. */
function originsOf({ split, schema, partitionColumnCount }: SplitRequest): ColumnOrigin[] {
  const stored = schema.slice(0, schema.length - partitionColumnCount);
  return [
    ...(split.mapping ?? stored.map(({ name }): ColumnOrigin => ({ kind: 'stored', name }))),
    ...split.partitionValues.map((value): ColumnOrigin => ({ kind: 'constant', value })),
  ];
}

/** The batch has the columns with these ordinals. */
function asLazy({ rowCount, columns }: Batch, ordinals: readonly number[], firstRow: number): LazyBatch {
  const byOrdinal = new Map(ordinals.map((ordinal, i) => [ordinal, columns[i]]));
  return {
    firstRow,
    rowCount,
    allocator: arena,
    bytesPerRow: () => 0,
    async columns(wanted, rows) {
      const vectors = wanted.map((ordinal) => byOrdinal.get(ordinal)!);
      return rows ? gather(vectors, rows, arena) : vectors;
    },
  };
}

async function* storedBatches(request: SplitRequest, origins: readonly ColumnOrigin[]): AsyncIterable<LazyBatch> {
  const { batch, selection, rowCount } = request.split;
  if (batch) {
    yield asLazy(batch, [...batch.columns.keys()], 0);
    return;
  }
  const ordinals = request.ordinals.filter((ordinal) => origins[ordinal].kind === 'stored');
  const schema = request.schema.slice(0, request.schema.length - request.partitionColumnCount).map((column, i) => {
    const origin = origins[i];
    return origin.kind === 'stored' ? { ...column, name: origin.name } : column;
  });
  const split = { ...request.split, rowCount: selection?.storedRowCount ?? rowCount };
  const format = await loadFormat(request.format);
  let firstRow = 0;
  for await (const read of format.read({ ...request, split, schema, ordinals })) {
    yield 'firstRow' in read ? read : asLazy(read, ordinals, firstRow);
    firstRow += read.rowCount;
  }
}

/** The rows of a batch that the split selects, or undefined for all. */
function selectedRows(
  { firstRow, rowCount, allocator }: LazyBatch,
  positions: RowSet | undefined,
): Int32Array | undefined {
  const selected = positions && within(positions, firstRow, firstRow + rowCount);
  if (!selected || sizeOf(selected) === rowCount) return undefined;
  return listInto(allocator.allocate(Int32Array, sizeOf(selected)), selected, firstRow);
}

/** A number for each row of the batch. It is arbitrary for those that are not selected. */
function numbersOf(batch: LazyBatch, numbers: RowSet, positions: RowSet | undefined): Float64Array {
  const { firstRow, rowCount, allocator } = batch;
  const selected = selectedRows(batch, positions);
  const count = selected?.length ?? rowCount;
  const rank = positions ? rankOf(positions, firstRow) : firstRow;
  const here = within(numbers, numberAt(numbers, rank), numberAt(numbers, rank + count - 1) + 1);
  const listed = listInto(allocator.allocate(Float64Array, count), here);
  if (!selected) return listed;
  const byRow = allocator.allocate(Float64Array, rowCount);
  scatter(listed, selected, byRow);
  return byRow;
}

/** Searching for one row's number takes as long as listing this many. */
const ROWS_PER_SOUGHT_NUMBER = 50;

function numbersAt(rows: Int32Array, batch: LazyBatch, numbers: RowSet, positions: RowSet | undefined): Float64Array {
  const found = batch.allocator.allocate(Float64Array, rows.length);
  for (let i = 0; i < rows.length; i++) {
    const position = batch.firstRow + rows[i];
    found[i] = numberAt(numbers, positions ? rankOf(positions, position) : position);
  }
  return found;
}

/** Adds the columns that are not stored. */
function withAllColumns(
  stored: LazyBatch,
  { split, schema }: SplitRequest,
  origins: readonly ColumnOrigin[],
): LazyBatch {
  const { allocator } = stored;
  return {
    ...stored,
    async columns(ordinals, rows) {
      const read = await stored.columns(
        ordinals.filter((ordinal) => origins[ordinal].kind === 'stored'),
        rows,
      );
      let readCount = 0;
      const columnAt = (ordinal: number): Vector => {
        const origin = origins[ordinal];
        switch (origin.kind) {
          case 'stored':
            return read[readCount++];
          case 'constant': {
            const zeros = allocator.allocate(Uint8Array, rows?.length ?? stored.rowCount).fill(0);
            return indexedVector(vectorOf([origin.value], schema[ordinal].type), zeros);
          }
          case 'numbers': {
            const positions = split.selection?.positions;
            if (rows && rows.length * ROWS_PER_SOUGHT_NUMBER < stored.rowCount)
              return numberVector(numbersAt(rows, stored, origin.numbers, positions));
            const numbers = numbersOf(stored, origin.numbers, positions);
            return numberVector(rows ? pick(numbers, rows, allocator) : numbers);
          }
        }
      };
      return ordinals.map(columnAt);
    },
  };
}

/**
 * Gives the `output` columns, which are among the request's, of the rows that pass its tests. The file's version is
 * checked after reading each batch and before giving it, so no row of a changed file gets out.
 */
async function* scanPart(request: SplitRequest, output: readonly number[]): AsyncIterable<ScannedRows> {
  const { split, tests = [], choice } = request;
  const origins = originsOf(request);
  const assertSameFile = () => (split.batch ? undefined : assertUnchanged(split.file));
  try {
    for await (const stored of storedBatches(request, origins)) {
      const selected = selectedRows(stored, split.selection?.positions);
      const readRows = selected?.length ?? stored.rowCount;
      if (readRows === 0) continue;
      const batch = await filtered(withAllColumns(stored, request, origins), selected, tests, output, choice);
      await assertSameFile();
      yield { batch, readRows };
    }
  } catch (error) {
    await assertSameFile();
    throw unreadable(split.file.path, error);
  }
  await assertSameFile();
}

/** A split of a Delta Lake table is made without opening its file, and may hold any number of row groups. */
async function* scanDeltaSplit(request: SplitRequest, output: readonly number[]): AsyncIterable<ScannedRows> {
  const { parquetRequestsOf } = await import('./delta/parts.js');
  const parts = await parquetRequestsOf(request).catch((error) =>
    Promise.reject(unreadable(request.split.file.path, error)),
  );
  for (const part of parts) yield* scanPart(part, output);
}

export const scanSplit: typeof scanPart = (request, output) =>
  request.format === 'delta' ? scanDeltaSplit(request, output) : scanPart(request, output);

/** The batches last as long as the job. */
export async function* readSplit(request: SplitRequest): AsyncIterable<Batch> {
  for await (const { batch } of scanSplit(request, request.ordinals)) if (batch) yield retain(batch);
}
