// Joining vectors end to end, and keeping a batch beyond the push that delivered it.
import type { DataType } from '../core/types.js';
import { MAX_INT } from '../core/values.js';
import type { TypedArray } from './allocator.js';
import { type Allocator, arena, copyArray, hasArray, isScratch, scratch, withScratch } from './allocator.js';
import { vectorTooLarge } from './room.js';
import { flatten, pick, rowsInBase, slice, tightLists } from './select.js';
import { addTexts, createTextSet, textsOf } from './text-set.js';
import { vectorOf } from './values.js';
import {
  type Batch,
  baseOf,
  type FlatVector,
  type IndexedVector,
  indexedVector,
  isDictionary,
  type ListVector,
  listVector,
  type Nulls,
  type NumberLane,
  type NumberVector,
  numberVector,
  type Rows,
  type StructVector,
  structVector,
  type TextVector,
  textVector,
  type Vector,
  type WideVector,
  wideVector,
} from './vector.js';
import { asWide } from './words.js';

const totalLength = (parts: readonly { length: number }[]) => parts.reduce((sum, part) => sum + part.length, 0);

function forEachPlaced<T extends Vector>(parts: readonly T[], visit: (part: T, firstRow: number) => void): void {
  let firstRow = 0;
  for (const part of parts) {
    visit(part, firstRow);
    firstRow += part.length;
  }
}

function concatNulls(parts: readonly FlatVector[]): Nulls {
  if (!parts.some((part) => part.nulls?.includes(1))) return null;
  const nulls = arena.allocate(Uint8Array, totalLength(parts));
  forEachPlaced(parts, (part, at) => part.nulls && nulls.set(part.nulls, at));
  return nulls;
}

function concatOffsets(parts: readonly (TextVector | ListVector)[], allocator: Allocator): Int32Array {
  const offsets = allocator.allocate(Int32Array, totalLength(parts) + 1);
  offsets[0] = 0;
  forEachPlaced(parts, (part, at) => {
    const shift = offsets[at] - part.offsets[0];
    if (part.offsets[part.length] + shift > MAX_INT) throw vectorTooLarge();
    for (let row = 1; row <= part.length; row++) offsets[at + row] = part.offsets[row] + shift;
  });
  return offsets;
}

function concatNumbers(parts: readonly NumberVector[], nulls: Nulls, allocator: Allocator): NumberVector {
  const width = parts.reduce((widest, part) => Math.max(widest, part.values.BYTES_PER_ELEMENT), 1);
  const values = allocator.allocate<NumberLane>(
    width === 8 ? Float64Array : width === 4 ? Int32Array : Uint8Array,
    totalLength(parts),
  );
  forEachPlaced(parts, (part, at) => values.set(part.values, at));
  return numberVector(values, nulls);
}

function concatWide(parts: readonly (NumberVector | WideVector)[], nulls: Nulls): WideVector {
  const words = arena.allocate(BigInt64Array, totalLength(parts) * 2);
  forEachPlaced(parts, (part, at) => withScratch(() => words.set(asWide(part).words, at * 2)));
  return wideVector(words, nulls);
}

function concatText(parts: readonly TextVector[], nulls: Nulls, allocator: Allocator): TextVector {
  const offsets = concatOffsets(parts, allocator);
  const bytes = allocator.allocate(Uint8Array, offsets[offsets.length - 1]);
  forEachPlaced(parts, (part, at) =>
    bytes.set(part.bytes.subarray(part.offsets[0], part.offsets[part.length]), offsets[at]),
  );
  return textVector(offsets, bytes, nulls);
}

/** A flat copy of one or more vectors of one type. */
export function concatFlat(vectors: readonly Vector[], allocator = arena): FlatVector {
  const scoped = allocator === scratch ? (work: () => FlatVector) => work() : withScratch;
  if (vectors.length === 1 && vectors[0].form === 'indexed') return scoped(() => flatten(vectors[0], allocator));
  return scoped(() => {
    const parts = vectors.map((vector) => flatten(vector));
    const nulls = concatNulls(parts);
    switch (parts[0].form) {
      case 'text':
        return concatText(parts as TextVector[], nulls, allocator);
      case 'list': {
        const lists = parts as ListVector[];
        const elements = lists.map((list) => slice(list.elements, list.offsets[0], list.offsets[list.length]));
        return listVector(concatOffsets(lists, arena), concatFlat(elements), nulls);
      }
      case 'struct': {
        const fields = parts[0].fields.map((_, i) =>
          concatFlat((parts as StructVector[]).map((part) => part.fields[i])),
        );
        return structVector(totalLength(parts), fields, nulls);
      }
      default:
        return parts.every((part) => part.form === 'number')
          ? concatNumbers(parts, nulls, allocator)
          : concatWide(parts as WideVector[], nulls);
    }
  });
}

export const codesFor = (entryCount: number, length: number) =>
  arena.allocate<Rows>(entryCount <= 1 << 8 ? Uint8Array : entryCount <= 1 << 16 ? Uint16Array : Int32Array, length);

const isTextDictionary = (vector: Vector): vector is IndexedVector =>
  isDictionary(vector) && vector.base.form === 'text';

/** Whether text that came in dictionaries has few enough entries to stay in one. */
export const staysDictionary = (parts: readonly Vector[]) =>
  parts.some(isTextDictionary) && totalLength([...new Set(parts.map(baseOf))]) * 2 <= totalLength(parts);

/** A copy whose codes are as narrow as they can be. */
function copyDictionary({ base, rows }: IndexedVector): IndexedVector {
  const codes = codesFor(base.length, rows.length);
  codes.set(rows);
  return indexedVector(concatFlat([base]), codes);
}

export function mergeDictionaries(parts: readonly Vector[]): IndexedVector {
  if (parts.length === 1 && parts[0].form === 'indexed') return copyDictionary(parts[0]);
  const set = createTextSet();
  const codesByBase = new Map<FlatVector, Int32Array>();
  for (const base of new Set(parts.map(baseOf))) {
    const codes = new Int32Array(base.length);
    withScratch(() => addTexts(set, base as TextVector, rowsInBase(base), codes));
    codesByBase.set(base, codes);
  }
  const rows = codesFor(set.size, totalLength(parts));
  forEachPlaced(parts, (part, at) => {
    const codes = codesByBase.get(baseOf(part))!;
    withScratch(() => rows.set(part.form === 'indexed' ? pick(codes, part.rows, scratch) : codes, at));
  });
  return indexedVector(concatFlat([textsOf(set)]), rows);
}

/** A compact copy of one or more vectors of one type. Text that came in dictionaries stays in one. */
export function concat(vectors: readonly Vector[], allocator = arena): Vector {
  const parts = vectors.filter((vector) => vector.length > 0);
  return staysDictionary(parts) ? mergeDictionaries(parts) : concatFlat(vectors, allocator);
}

export function concatBatches(batches: readonly Batch[], types: readonly DataType[], allocator = arena): Batch {
  const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
  return {
    rowCount,
    columns: types.map((type, i) =>
      rowCount === 0
        ? vectorOf([], type)
        : concat(
            batches.map((batch) => batch.columns[i]),
            allocator,
          ),
    ),
  };
}

const isOutsidePool = (array: TypedArray) => !(array.buffer instanceof SharedArrayBuffer);

const outsideScratch = <T extends TypedArray>(array: T) => (isScratch(array) ? copyArray(array, arena) : array);

/** The parts of nested values are kept one by one, so that codes among them stay codes. */
function retainedFlat(vector: FlatVector): FlatVector {
  if (!hasArray(vector, isScratch)) return vector;
  if (vector.form !== 'struct' && vector.form !== 'list') return concatFlat([vector]);
  const nulls = vector.nulls && outsideScratch(vector.nulls);
  if (vector.form === 'struct') return structVector(vector.length, vector.fields.map(retained), nulls);
  const { offsets, elements } = tightLists(vector, arena);
  return listVector(offsets, retained(elements), nulls);
}

/** `retain` for one vector. */
export function retained(vector: Vector): Vector {
  if (vector.form !== 'indexed') return retainedFlat(vector);
  const { base, rows } = vector;
  // Holding on to a base in the pool costs nothing. Any other may be far larger than the rows that were picked from it.
  if (!isTextDictionary(vector) && hasArray(base, isOutsidePool)) return concatFlat([vector]);
  return indexedVector(retainedFlat(base), outsideScratch(rows));
}

/** A batch that outlives the scratch space. It may share arrays with the task's input, so it ends with the task. */
export const retain = (batch: Batch): Batch => ({ rowCount: batch.rowCount, columns: batch.columns.map(retained) });
