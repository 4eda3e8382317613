// Reads a split in any format. The format gives the stored rows of a part of a file; the split's row selection, column
// mapping and partition values are applied here.

import { selectRows } from '../columnar/row-selection.js';
import { vectorOf } from '../columnar/values.js';
import { type Batch, indexedVector, numberVector, type Vector } from '../columnar/vector.js';
import { listInto, sizeOf } from '../core/row-set.js';
import type { ColumnOrigin } from '../logical/table.js';
import { assertUnchanged, unreadable } from './file-system.js';
import type { ReadRequest } from './format.js';
import { loadFormat } from './formats.js';

/** Here `schema` includes the partition columns. */
export type SplitRequest = ReadRequest & Readonly<{ format: string; partitionColumnCount: number }>;

/** By column of the table. */
function originsOf({ split, schema, partitionColumnCount }: SplitRequest): ColumnOrigin[] {
  const stored = schema.slice(0, schema.length - partitionColumnCount);
  return [
    ...(split.mapping ?? stored.map(({ name }): ColumnOrigin => ({ kind: 'stored', name }))),
    ...split.partitionValues.map((value): ColumnOrigin => ({ kind: 'constant', value })),
  ];
}

/** Checks the file's version after reading each batch and before giving it, so no row of a changed file gets out. */
async function* storedBatches(request: SplitRequest, origins: readonly ColumnOrigin[]): AsyncIterable<Batch> {
  const { batch, file, selection, rowCount } = request.split;
  const ordinals = request.ordinals.filter((ordinal) => origins[ordinal].kind === 'stored');
  if (batch) {
    yield { rowCount: batch.rowCount, columns: ordinals.map((ordinal) => batch.columns[ordinal]) };
    return;
  }
  const schema = request.schema.slice(0, request.schema.length - request.partitionColumnCount).map((column, i) => {
    const origin = origins[i];
    return origin.kind === 'stored' ? { ...column, name: origin.name } : column;
  });
  const split = { ...request.split, rowCount: selection?.storedRowCount ?? rowCount };
  const format = await loadFormat(request.format);
  try {
    for await (const read of format.read({ ...request, split, schema, ordinals })) {
      await assertUnchanged(file);
      yield read;
    }
  } catch (error) {
    await assertUnchanged(file);
    throw unreadable(file.path, error);
  }
  await assertUnchanged(file);
}

export async function* readSplit(request: SplitRequest): AsyncIterable<Batch> {
  const { split, schema, ordinals } = request;
  const origins = originsOf(request);
  let storedRows = 0;
  let givenRows = 0;
  for await (const stored of storedBatches(request, origins)) {
    const { rowCount, columns } = split.selection ? selectRows(stored, split.selection.positions, storedRows) : stored;
    const unused = [...columns];
    const columnAt = (ordinal: number): Vector => {
      const origin = origins[ordinal];
      switch (origin.kind) {
        case 'stored':
          return unused.shift()!;
        case 'constant':
          return indexedVector(vectorOf([origin.value], schema[ordinal].type), new Uint8Array(rowCount));
        case 'numbers': {
          const all = listInto(new Float64Array(sizeOf(origin.numbers)), origin.numbers);
          return numberVector(all.subarray(givenRows, givenRows + rowCount));
        }
      }
    };
    if (rowCount > 0) yield { rowCount, columns: ordinals.map(columnAt) };
    storedRows += stored.rowCount;
    givenRows += rowCount;
  }
}
