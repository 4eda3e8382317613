// The form in which a partition is kept: one vector per column, in the narrowest lane, with repetitive text in a dictionary.

import type { DataType } from '../core/types.js';
import { isFloating } from '../core/types.js';
import { scratch, withScratch } from './allocator.js';
import { codesFor, concat } from './concat.js';
import { sequence } from './select.js';
import { addTexts, createTextSet, textsOf } from './text-set.js';
import { vectorOf } from './values.js';
import {
  type Batch,
  indexedVector,
  isDictionary,
  isShared,
  type NumberVector,
  numberVector,
  storedChildTypes,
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
  const { length } = vector;
  if (length === 0) return undefined;
  const maxEntries = Math.min(MAX_DICTIONARY_ENTRIES, length / MIN_ROWS_PER_ENTRY);
  const set = createTextSet();
  const codes = scratch.allocate(Int32Array, length);
  // Free text gives itself away within the first rows.
  for (let start = 0; start < length; start += MAX_DICTIONARY_ENTRIES) {
    const rows = sequence(start, Math.min(MAX_DICTIONARY_ENTRIES, length - start), scratch);
    addTexts(set, vector, rows, codes.subarray(start, start + rows.length));
    if (set.size >= maxEntries) return undefined;
  }
  const rows = codesFor(set.size, length);
  rows.set(codes);
  return indexedVector(textsOf(set), rows);
}

/** Whether the vector holds nothing beyond its own rows, so that it needs no copy. */
function isTight(vector: Vector): boolean {
  if (vector.form === 'indexed')
    return (
      isDictionary(vector) &&
      !isShared(vector) &&
      vector.base.form === 'text' &&
      isTight(vector.base) &&
      vector.rows.BYTES_PER_ELEMENT < 4
    );
  return (
    vector.form === 'number' ||
    (vector.form === 'text' && vector.offsets[vector.length] - vector.offsets[0] === vector.bytes.length)
  );
}

function compact(parts: readonly Vector[], type: DataType): Vector {
  if (parts.length === 0) return vectorOf([], type);
  const vector = parts.length === 1 && isTight(parts[0]) ? parts[0] : concat(parts);
  const childTypes = storedChildTypes(type);
  if (vector.form === 'text') return withScratch(() => asDictionary(vector)) ?? vector;
  if (vector.form === 'list') return { ...vector, elements: compact([vector.elements], childTypes[0]) };
  if (vector.form === 'struct')
    return { ...vector, fields: vector.fields.map((child, i) => compact([child], childTypes[i])) };
  return vector.form === 'number' && !isFloating(type) && vector.values instanceof Float64Array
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
