// The form in which a partition is kept: one vector per column, in the narrowest lane, with repetitive text in a dictionary.

import { type DataType, isBigValued } from '../core/types.js';
import { heap } from './allocator.js';
import { codesFor, concat } from './concat.js';
import { codeTexts, createTextSet, textsOf } from './text-set.js';
import { vectorOf } from './values.js';
import {
  type Batch,
  indexedVector,
  isDictionary,
  type NumberVector,
  numberVector,
  type TextVector,
  type Vector,
} from './vector.js';

const MAX_DICTIONARY_ENTRIES = 1 << 12;
const MIN_ROWS_PER_ENTRY = 4;

function narrowed(vector: NumberVector): NumberVector {
  const { values, nulls } = vector;
  for (let row = 0; row < values.length; row++) if ((values[row] | 0) !== values[row]) return vector;
  return numberVector(new Int32Array(values), nulls);
}

function asDictionary(vector: TextVector): Vector | undefined {
  const { length, nulls } = vector;
  const maxEntries = Math.min(MAX_DICTIONARY_ENTRIES, length / MIN_ROWS_PER_ENTRY);
  const set = createTextSet();
  // A trial on the first rows rules out most free text.
  codeTexts(set, vector, undefined, new Int32Array(Math.min(length, MAX_DICTIONARY_ENTRIES * 2)), maxEntries);
  if (set.size >= maxEntries) return undefined;
  const codes = heap.allocate(Int32Array, length);
  codeTexts(set, vector, undefined, codes, maxEntries);
  if (set.size >= maxEntries) return undefined;
  const rows = codesFor(set.size + 1, length);
  for (let row = 0; row < length; row++) rows[row] = codes[row] < 0 ? set.size : codes[row];
  return indexedVector(textsOf(set, nulls !== null), rows);
}

/** Whether the vector holds nothing beyond its own rows, so that it needs no copy. */
function isTight(vector: Vector): boolean {
  if (vector.form === 'indexed')
    return (
      isDictionary(vector) && vector.base.form === 'text' && isTight(vector.base) && vector.rows.BYTES_PER_ELEMENT < 4
    );
  return (
    vector.form === 'number' ||
    (vector.form === 'text' && vector.offsets[vector.length] - vector.offsets[0] === vector.bytes.length)
  );
}

function compact(parts: readonly Vector[], type: DataType): Vector {
  if (parts.length === 0) return vectorOf([], type);
  const vector = parts.length === 1 && isTight(parts[0]) ? parts[0] : concat(parts);
  if (vector.form === 'text') return asDictionary(vector) ?? vector;
  return vector.form === 'number' && isBigValued(type) && vector.values instanceof Float64Array
    ? narrowed(vector)
    : vector;
}

export const compactBatch = (batches: readonly Batch[], types: readonly DataType[]): Batch => ({
  rowCount: batches.reduce((sum, batch) => sum + batch.rowCount, 0),
  columns: types.map((type, i) =>
    compact(
      batches.map((batch) => batch.columns[i]),
      type,
    ),
  ),
});
