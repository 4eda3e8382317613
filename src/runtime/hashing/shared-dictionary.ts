// Makes one dictionary for a column of a cached relation, across all of its partitions.

import { BumpAllocator, byteSize, copyArrays, tabulate, withScratch } from '../../columnar/allocator.js';
import { valueHashes } from '../../columnar/row-hashes.js';
import { gather, rowsInBase } from '../../columnar/select.js';
import { addTexts, createTextSet, reserveTexts, textsOf, trimmedSet } from '../../columnar/text-set.js';
import type { Rows, TextSet, TextVector, Vector, WideVector } from '../../columnar/vector.js';
import { baseOf, wideVector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { isText } from '../../core/types.js';
import type { Lease } from '../pipeline/sinks.js';
import { identityTexts } from './entry-coding.js';

/** With `takesUnique` there is a dictionary even if no value repeats. */
export type DictionaryRequest = Readonly<{
  parts: readonly Vector[];
  type: DataType;
  maxBytes: number;
  takesUnique: boolean;
}>;

/** `codes` has an array for each part. All arrays lie in the one extent that was leased. */
export type BuiltDictionary = Readonly<{ set: TextSet; hashes: Int32Array; repeats: boolean; codes: readonly Rows[] }>;

/** With fewer rows for each value, a query gains less from codes than it loses by reading values out of order. */
const MIN_ROWS_PER_VALUE = 3;
/** This many times the square root of the rows is enough for values that repeat to meet in a sample. */
const SAMPLE_FACTOR = 8;
const MAX_BYTE_CODES = 256;

function addValues(set: TextSet, vector: Vector, type: DataType, codes: Int32Array): void {
  withScratch(() => {
    const texts = identityTexts(vector, type);
    addTexts(set, baseOf(texts) as TextVector, rowsInBase(texts), codes);
  });
}

/** Chao's estimator: the values that a sample has once and twice tell how many it lacks. */
function estimateDistinct({ parts, type }: DictionaryRequest, rowCount: number): number {
  const stride = Math.max(1, Math.sqrt(rowCount) / SAMPLE_FACTOR);
  const set = createTextSet();
  const counts = new Int32Array(Math.ceil(rowCount / stride) + parts.length);
  let seed = 1;
  for (const part of parts) {
    // Irregular steps, since equal values often lie next to one another or recur with a period.
    const rows = tabulate(Int32Array, Math.ceil(part.length / stride), () => {
      seed = (seed * 48271) % 2147483647;
      return seed % part.length;
    });
    const distinctRows = Int32Array.from(new Set(rows));
    const codes = new Int32Array(distinctRows.length);
    withScratch(() => addValues(set, gather([part], distinctRows)[0], type, codes));
    for (const code of codes) counts[code]++;
  }
  const seen = (times: number) => counts.filter((count) => count === times).length;
  return set.size + (seen(1) * (seen(1) - 1)) / (2 * (seen(2) + 1));
}

/** The values by code. It shares the set's memory. */
export function entriesOf(set: TextSet, type: DataType): TextVector | WideVector {
  const texts = textsOf(set);
  if (isText(type)) return texts;
  return wideVector(new BigInt64Array(set.bytes.buffer, set.bytes.byteOffset, set.size * 2), texts.nulls);
}

/** Gives nothing if the column has too many values, or there is no room. */
export function buildDictionary(request: DictionaryRequest, lease: Lease): BuiltDictionary | undefined {
  const { parts, type, maxBytes, takesUnique } = request;
  const rowCount = parts.reduce((sum, { length }) => sum + length, 0);
  const maxSize = takesUnique ? rowCount : rowCount / MIN_ROWS_PER_VALUE;
  const expectedSize = takesUnique ? 0 : estimateDistinct(request, rowCount);
  if (expectedSize > maxSize) return undefined;
  const set = createTextSet();
  reserveTexts(set, Math.ceil(expectedSize));
  const codes = parts.map(({ length }) => new Int32Array(length));
  for (const [i, part] of parts.entries()) {
    addValues(set, part, type, codes[i]);
    if (set.size > maxSize || byteSize(set) > maxBytes) return undefined;
  }
  const built = {
    set: trimmedSet(set),
    hashes: valueHashes(entriesOf(set, type), type),
    repeats: set.size * MIN_ROWS_PER_VALUE <= rowCount,
    codes: set.size <= MAX_BYTE_CODES ? codes.map((wide) => new Uint8Array(wide)) : codes,
  };
  const extent = lease(byteSize(built), 'cache');
  return extent instanceof Uint8Array ? copyArrays(built, new BumpAllocator(extent)) : undefined;
}
