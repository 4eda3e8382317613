// Picking rows: by range or by index without copying values, or into a flat copy.

import type { Code } from '../core/code.js';
import { compile, js } from '../core/code.js';
import { once } from '../core/once.js';
import { type Allocator, arena, classOf, scratch } from './allocator.js';
import { forEachIndex, unrolledLoop } from './loops.js';
import { vectorTooLarge } from './room.js';
import { inSlices, type SliceLoop } from './slices.js';
import type { ListVector, Nulls, StructVector } from './vector.js';
import {
  type Batch,
  baseOf,
  type FlatVector,
  indexedVector,
  limbsOf,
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

type Lane = NumberLane | Rows;
type CopyLoop = SliceLoop<[source: Lane, rows: Rows, target: Lane]>;

/** Each combination of array classes gets a copy of the loop, which so stays monomorphic. */
function copyLoopsOf(body: Code): (source: Lane, rows: Rows, target: Lane) => void {
  const loops: CopyLoop[] = [];
  const loopSource = js`function copyValues(start, end, _, source, rows, target) { ${forEachIndex(body)} return 0; }`;
  return (source, rows, target) => {
    const variant = (source.BYTES_PER_ELEMENT * 9 + target.BYTES_PER_ELEMENT) * 5 + rows.BYTES_PER_ELEMENT;
    loops[variant] ??= compile<CopyLoop>(loopSource, String(variant));
    inSlices(loops[variant], rows.length, source, rows, target);
  };
}

export const pickInto = copyLoopsOf(js`target[i] = source[rows[i]];`);

/** Takes values, the place of each, and the array in which those places are. */
export const scatter = copyLoopsOf(js`target[rows[i]] = source[i];`);

export function pick<T extends Lane>(source: T, rows: Rows, allocator: Allocator): T {
  const target = allocator.allocate(classOf(source), rows.length);
  pickInto(source, rows, target);
  return target;
}

const count = unrolledLoop<[first: number, rows: Int32Array]>(js`count`, js`first, rows`, js`rows[i] = first + i;`);

/** Copying these is several times as quick as counting. */
const FIRST_ROWS = once(() => {
  const rows = new Int32Array(1 << 15);
  inSlices(count, rows.length, 0, rows);
  return rows;
});

export function sequence(start: number, length: number, allocator: Allocator): Int32Array {
  const rows = allocator.allocate(Int32Array, length);
  if (start >= 0 && start + length <= FIRST_ROWS().length) rows.set(FIRST_ROWS().subarray(start, start + length));
  else inSlices(count, length, start, rows);
  return rows;
}

function subtract(start: number, end: number, _: number, values: Int32Array, amount: number, target: Int32Array) {
  for (let row = start; row < end; row++) target[row] = values[row] - amount;
  return 0;
}

/** Fills `target` with the values less `amount`, and gives it. */
export function subtractInto(target: Int32Array, values: Int32Array, amount: number): Int32Array {
  inSlices(subtract, values.length, values, amount, target);
  return target;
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
  let allBits = 0;
  for (let i = start, sum = sums[start]; i < end; i++) {
    sum = (sum + offsets[rows[i] + 1] - offsets[rows[i]]) | 0;
    sums[i + 1] = sum;
    allBits |= sum;
  }
  // A sum that overflows turns negative.
  return allBits >> 31;
}

function pickOffsets(offsets: Int32Array, rows: Int32Array, allocator: Allocator): Int32Array {
  const picked = allocator.allocate(Int32Array, rows.length + 1);
  picked[0] = 0;
  if (inSlices(addLengths, rows.length, offsets, rows, picked) < 0) throw vectorTooLarge();
  return picked;
}

/** So that a loop over rows sees one class of array. */
export function asInt32(rows: Rows, allocator: Allocator = scratch): Int32Array {
  if (rows instanceof Int32Array) return rows;
  const wide = allocator.allocate(Int32Array, rows.length);
  wide.set(rows);
  return wide;
}

/** The place of each row in the vector's base. The result may lie in scratch space. */
export const rowsInBase = (vector: Vector): Int32Array =>
  vector.form === 'indexed' ? asInt32(vector.rows) : sequence(0, vector.length, scratch);

/** A flag for each row, or null if the base has no NULL. The result may lie in scratch space. */
export function nullsOf(vector: Vector): Nulls {
  const { nulls } = baseOf(vector);
  return nulls && vector.form === 'indexed' ? pick(nulls, vector.rows, scratch) : nulls;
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
  const shift = (at - start) | 0;
  if (end - start < 4) {
    for (let from = start; from < end; from++) target.setUint8(from + shift, source.getUint8(from));
  } else if (end - start < 8) {
    target.setInt32(at, source.getInt32(start, true), true);
    target.setInt32(end - 4 + shift, source.getInt32(end - 4, true), true);
  } else {
    const last = (end - 8) | 0;
    for (let from = start; from < last; from = (from + 8) | 0) copyEight(source, from, target, (from + shift) | 0);
    copyEight(source, last, target, (last + shift) | 0);
  }
}

/** A double would do it in one move, but a NaN need not keep its bits. */
function copyEight(source: DataView, from: number, target: DataView, to: number): void {
  target.setInt32(to, source.getInt32(from, true), true);
  target.setInt32((to + 4) | 0, source.getInt32((from + 4) | 0, true), true);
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

function pickLimbs(start: number, end: number, _: number, source: Int32Array, rows: Int32Array, target: Int32Array) {
  for (let i = start; i < end; i++) {
    const from = rows[i] * 4;
    target[i * 4] = source[from];
    target[i * 4 + 1] = source[from + 1];
    target[i * 4 + 2] = source[from + 2];
    target[i * 4 + 3] = source[from + 3];
  }
  return 0;
}

function listElements(
  start: number,
  end: number,
  _: number,
  starts: Int32Array,
  rows: Int32Array,
  offsets: Int32Array,
  elements: Int32Array,
) {
  for (let i = start; i < end; i++) {
    const shift = starts[rows[i]] - offsets[i];
    for (let at = offsets[i]; at < offsets[i + 1]; at++) elements[at] = at + shift;
  }
  return 0;
}

function pickLists(base: ListVector, rows: Int32Array, allocator: Allocator): [Int32Array, Vector] {
  const offsets = pickOffsets(base.offsets, rows, allocator);
  const elementRows = arena.allocate(Int32Array, offsets[rows.length]);
  inSlices(listElements, rows.length, base.offsets, rows, offsets, elementRows);
  return [offsets, gather([base.elements], elementRows, arena)[0]];
}

function shiftOffsets(start: number, end: number, _: number, offsets: Int32Array, shifted: Int32Array): number {
  for (let i = start; i < end; i++) shifted[i] = offsets[i] - offsets[0];
  return 0;
}

/** The same lists, with offsets that start at 0 and no elements but their own. No element is copied. */
export function tightLists(vector: Vector, allocator: Allocator = scratch): ListVector {
  const base = baseOf(vector) as ListVector;
  if (vector.form === 'indexed') {
    const nulls = base.nulls && pick(base.nulls, vector.rows, allocator);
    return listVector(...pickLists(base, asInt32(vector.rows), allocator), nulls);
  }
  const offsets = allocator.allocate(Int32Array, base.length + 1);
  inSlices(shiftOffsets, offsets.length, base.offsets, offsets);
  return listVector(offsets, slice(base.elements, base.offsets[0], base.offsets[base.length]), base.nulls);
}

/** The fields of structs, with a row for each of the vector's. What they hold for a NULL is arbitrary. */
export function fieldsOf(vector: Vector, allocator: Allocator = scratch): readonly Vector[] {
  const { fields } = baseOf(vector) as StructVector;
  return vector.form === 'indexed' ? gather(fields, vector.rows, allocator) : fields;
}

/** A copy of the given rows that shares nothing with `base`. */
export function take(base: FlatVector, rows: Rows, allocator: Allocator): FlatVector {
  const picked = base.nulls && pick(base.nulls, rows, allocator);
  const nulls = picked?.includes(1) ? picked : null;
  switch (base.form) {
    case 'number':
      return numberVector(pick(base.values, rows, allocator), nulls);
    case 'text':
      return textVector(...pickText(base, asInt32(rows, arena), allocator), nulls);
    case 'struct':
      return structVector(
        rows.length,
        gather(base.fields, rows).map((child) => flatten(child, allocator)),
        nulls,
      );
    case 'wide': {
      const wide = wideVector(allocator.allocate(BigInt64Array, rows.length * 2), nulls);
      inSlices(pickLimbs, rows.length, limbsOf(base), asInt32(rows, arena), limbsOf(wide));
      return wide;
    }
    case 'list': {
      const [offsets, elements] = pickLists(base, asInt32(rows, arena), allocator);
      return listVector(offsets, flatten(elements, allocator), nulls);
    }
  }
}

export const flatten = (vector: Vector, allocator: Allocator = scratch): FlatVector =>
  vector.form === 'indexed' ? take(vector.base, vector.rows, allocator) : vector;
