// Rows as they cross the wire.
import { toArrowTable } from '../columnar/arrow.js';
import { batchOfArrow } from '../columnar/arrow-import.js';
import { arrow } from '../columnar/arrow-library.js';
import { batchOf } from '../columnar/values.js';
import type { Batch } from '../columnar/vector.js';
import * as types from '../core/types.js';
import type { Value } from '../core/values.js';

/** Each response holds a whole Arrow stream. A copy is aligned for any typed array. */
export const batchesOfIpc = (bytes: Uint8Array): Batch[] =>
  [...arrow().RecordBatchReader.from(new Uint8Array(bytes))].map(batchOfArrow);

export const ipcOfBatches = (batches: readonly Batch[], schema: readonly types.Field[]): Uint8Array =>
  arrow().tableToIPC(toArrowTable(batches, schema), 'stream');

export function ipcOfRows(rows: readonly (readonly Value[])[], schema: readonly types.Field[]): Uint8Array {
  const columnTypes = schema.map(({ type }) => type);
  return ipcOfBatches([batchOf(rows, columnTypes)], schema);
}

export const ddlOf = (schema: readonly types.Field[]) =>
  schema
    .map(
      ({ name, type, nullable }) =>
        `${types.quoteIdentifier(name)} ${types.typeSql(type)}${nullable ? '' : ' NOT NULL'}`,
    )
    .join(', ');
