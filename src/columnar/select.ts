// Picking rows: by range or by index without copying values, or into a flat copy.

import { type Allocator, classOf, heap, scratch } from './allocator.js';
import { inSlices, type SliceLoop } from './slices.js';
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

type Picker = SliceLoop<[source: NumberLane | Rows, rows: Rows, target: NumberLane | Rows]>;

// Each pair of array classes gets a copy of the loop, which so stays monomorphic. Unrolling takes a third off its time.
const PICK_SOURCE = `return function pick(start, end, _, source, rows, target) {
  let i = start | 0;
  for (const odd = Math.min(end, i + ((end - i) & 3) + 4); i < odd; i++) target[i] = source[rows[i]];
  for (; i < end; i = (i + 4) | 0) {
    target[i] = source[rows[i]];
    target[(i + 1) | 0] = source[rows[(i + 1) | 0]];
    target[(i + 2) | 0] = source[rows[(i + 2) | 0]];
    target[(i + 3) | 0] = source[rows[(i + 3) | 0]];
  }
  return 0;
}`;

const pickers: Picker[] = [];

export function pick<T extends NumberLane | Rows>(source: T, rows: Rows, allocator: Allocator): T {
  const target = allocator.allocate(classOf(source), rows.length);
  const variant = source.BYTES_PER_ELEMENT * 8 + rows.BYTES_PER_ELEMENT;
  pickers[variant] ??= new Function(`/* ${variant} */ ${PICK_SOURCE}`)();
  inSlices(pickers[variant], rows.length, source, rows, target);
  return target;
}

function count(start: number, end: number, _: number, first: number, rows: Int32Array) {
  for (let i = start; i < end; i++) rows[i] = first + i;
  return 0;
}

export function sequence(start: number, length: number, allocator: Allocator): Int32Array {
  const rows = allocator.allocate(Int32Array, length);
  inSlices(count, length, start, rows);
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

function addLengths(start: number, end: number, _: number, offsets: Int32Array, rows: Int32Array, sums: Int32Array) {
  for (let i = start, sum = sums[start]; i < end; i++)
    sums[i + 1] = sum = (sum + offsets[rows[i] + 1] - offsets[rows[i]]) | 0;
  return 0;
}

function pickOffsets(offsets: Int32Array, rows: Int32Array, allocator: Allocator): Int32Array {
  const picked = allocator.allocate(Int32Array, rows.length + 1);
  picked[0] = 0;
  inSlices(addLengths, rows.length, offsets, rows, picked);
  return picked;
}

/** So that a loop over rows sees one class of array. */
export function asInt32(rows: Rows, allocator: Allocator = scratch): Int32Array {
  if (rows instanceof Int32Array) return rows;
  const wide = allocator.allocate(Int32Array, rows.length);
  wide.set(rows);
  return wide;
}

/** Below this length a loop beats making a view for `set`. */
const SHORT_COPY_BYTES = 96;

export function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > SHORT_COPY_BYTES) target.set(source.subarray(start, end), at);
  else for (let from = start, to = at; from < end; from++, to++) target[to] = source[from];
}

export const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** `copyBytes`, four at a time. */
export function copyWords(source: DataView, start: number, end: number, target: DataView, at: number): void {
  const shift = at - start;
  if (end - start < 4) for (let from = start; from < end; from++) target.setUint8(from + shift, source.getUint8(from));
  else {
    for (let from = start; from < end - 4; from += 4) target.setInt32(from + shift, source.getInt32(from, true), true);
    target.setInt32(end - 4 + shift, source.getInt32(end - 4, true), true);
  }
}

function copyTexts(
  start: number,
  end: number,
  _: number,
  source: DataView,
  starts: Int32Array,
  rows: Int32Array,
  target: DataView,
  offsets: Int32Array,
) {
  for (let i = start; i < end; i++) copyWords(source, starts[rows[i]], starts[rows[i] + 1], target, offsets[i]);
  return 0;
}

function pickText(base: TextVector, rows: Int32Array, allocator: Allocator): [Int32Array, Uint8Array] {
  const offsets = pickOffsets(base.offsets, rows, allocator);
  const bytes = allocator.allocate(Uint8Array, offsets[rows.length]);
  inSlices(copyTexts, rows.length, viewOf(base.bytes), base.offsets, rows, viewOf(bytes), offsets);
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
      return textVector(...pickText(base, asInt32(rows, heap), allocator), nulls);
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
      const offsets = pickOffsets(base.offsets, asInt32(rows, heap), allocator);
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
