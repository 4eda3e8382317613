// Picking rows: by range or by index without copying values, or into a flat copy.
import { type Allocator, classOf, scratch } from './allocator.js';
import {
  type Batch,
  type FlatVector,
  indexedVector,
  listVector,
  type NumberLane,
  numberVector,
  type Rows,
  structVector,
  type TextVector,
  textVector,
  type Vector,
  wideVector,
} from './vector.js';

// One loop per array class keeps each of them monomorphic.
function pickInt32(source: Int32Array, rows: Rows, target: Int32Array): void {
  for (let i = 0; i < rows.length; i++) target[i] = source[rows[i]];
}
function pickFloat64(source: Float64Array, rows: Rows, target: Float64Array): void {
  for (let i = 0; i < rows.length; i++) target[i] = source[rows[i]];
}
function pickCodes(source: Uint8Array | Uint16Array, rows: Rows, target: Uint8Array | Uint16Array): void {
  for (let i = 0; i < rows.length; i++) target[i] = source[rows[i]];
}

export function pick<T extends NumberLane | Rows>(source: T, rows: Rows, allocator: Allocator): T {
  const target = allocator.allocate(classOf(source), rows.length);
  if (source instanceof Int32Array) pickInt32(source, rows, target as Int32Array);
  else if (source instanceof Float64Array) pickFloat64(source, rows, target as Float64Array);
  else pickCodes(source, rows, target as Uint8Array);
  return target;
}

export function sequence(start: number, length: number, allocator: Allocator): Int32Array {
  const rows = allocator.allocate(Int32Array, length);
  for (let i = 0; i < length; i++) rows[i] = start + i;
  return rows;
}

export function slice(vector: Vector, start: number, end: number): Vector {
  if (vector.form === 'indexed') return indexedVector(vector.base, vector.rows.subarray(start, end));
  const nulls = vector.nulls?.subarray(start, end) ?? null;
  switch (vector.form) {
    case 'number':
      return numberVector(vector.values.subarray(start, end), nulls);
    case 'wide':
      return wideVector(vector.words.subarray(start * 2, end * 2), nulls);
    case 'text':
      return textVector(vector.offsets.subarray(start, end + 1), vector.bytes, nulls);
    case 'list':
      return listVector(vector.offsets.subarray(start, end + 1), vector.elements, nulls);
    case 'struct':
      return structVector(
        end - start,
        vector.fields.map((child) => slice(child, start, end)),
        nulls,
      );
  }
}

export function sliceBatch(batch: Batch, start: number, limit: number): Batch {
  const end = Math.min(limit, batch.rowCount);
  if (start === 0 && end === batch.rowCount) return batch;
  return { rowCount: end - start, columns: batch.columns.map((column) => slice(column, start, end)) };
}

/** The given rows of each vector. Vectors that shared their row indexes still do. */
export function gather(vectors: readonly Vector[], rows: Rows, allocator: Allocator = scratch): Vector[] {
  let composed: Map<Rows, Rows> | undefined;
  return vectors.map((vector) => {
    if (vector.form !== 'indexed') return indexedVector(vector, rows);
    composed ??= new Map();
    if (!composed.has(vector.rows)) composed.set(vector.rows, pick(vector.rows, rows, allocator));
    return indexedVector(vector.base, composed.get(vector.rows)!);
  });
}

export const gatherBatch = (batch: Batch, rows: Rows, allocator?: Allocator): Batch => ({
  rowCount: rows.length,
  columns: gather(batch.columns, rows, allocator),
});

function pickOffsets(offsets: Int32Array, rows: Rows, allocator: Allocator): Int32Array {
  const picked = allocator.allocate(Int32Array, rows.length + 1);
  picked[0] = 0;
  for (let i = 0; i < rows.length; i++) picked[i + 1] = picked[i] + offsets[rows[i] + 1] - offsets[rows[i]];
  return picked;
}

/** Below this length a loop beats making a view for `set`. */
const SHORT_COPY_BYTES = 96;

export function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > SHORT_COPY_BYTES) target.set(source.subarray(start, end), at);
  else for (let from = start, to = at; from < end; from++, to++) target[to] = source[from];
}

function pickText(base: TextVector, rows: Rows, allocator: Allocator): [Int32Array, Uint8Array] {
  const offsets = pickOffsets(base.offsets, rows, allocator);
  const bytes = allocator.allocate(Uint8Array, offsets[rows.length]);
  for (let i = 0; i < rows.length; i++)
    copyBytes(base.bytes, base.offsets[rows[i]], base.offsets[rows[i] + 1], bytes, offsets[i]);
  return [offsets, bytes];
}

/** A copy of the given rows that shares nothing with `base`. */
export function take(base: FlatVector, rows: Rows, allocator: Allocator): FlatVector {
  const picked = base.nulls && pick(base.nulls, rows, allocator);
  const nulls = picked?.includes(1) ? picked : null;
  switch (base.form) {
    case 'number':
      return numberVector(pick(base.values, rows, allocator), nulls);
    case 'text':
      return textVector(...pickText(base, rows, allocator), nulls);
    case 'struct':
      return structVector(
        rows.length,
        gather(base.fields, rows).map((child) => flatten(child, allocator)),
        nulls,
      );
    case 'wide': {
      const words = allocator.allocate(BigInt64Array, rows.length * 2);
      for (let i = 0; i < words.length; i++) words[i] = base.words[rows[i >> 1] * 2 + (i & 1)];
      return wideVector(words, nulls);
    }
    case 'list': {
      const offsets = pickOffsets(base.offsets, rows, allocator);
      const elementRows = new Int32Array(offsets[rows.length]);
      for (let i = 0; i < rows.length; i++) {
        for (let at = offsets[i]; at < offsets[i + 1]; at++) elementRows[at] = base.offsets[rows[i]] + at - offsets[i];
      }
      return listVector(offsets, flatten(gather([base.elements], elementRows)[0], allocator), nulls);
    }
  }
}

export const flatten = (vector: Vector, allocator: Allocator = scratch): FlatVector =>
  vector.form === 'indexed' ? take(vector.base, vector.rows, allocator) : vector;
