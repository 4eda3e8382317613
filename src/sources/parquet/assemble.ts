// Builds a column's vector from the levels and values of its leaves, without making a value per row.

import { arena } from '../../columnar/allocator.js';
import { codesFor, concatFlat } from '../../columnar/concat.js';
import { take } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import {
  baseOf,
  indexedVector,
  indexesOf,
  listVector,
  type Nulls,
  structVector,
  type Vector,
} from '../../columnar/vector.js';
import { leafType } from './leaf-types.js';
import type { LeafData } from './pages.js';
import { type Leaf, leavesOf, type Shape } from './schema.js';

/** Only text that repeats is worth keeping in its dictionary. */
function expanded(vector: Vector): Vector {
  if (vector.form !== 'indexed') return vector;
  const { base, rows } = vector;
  return base.form === 'text' && base.length * 2 <= rows.length ? vector : take(base, rows, arena);
}

function withNulls(values: Vector, nulls: Uint8Array, leaf: Leaf): Vector {
  const base = baseOf(values);
  const codes = indexesOf(values);
  const rows = codesFor(base.length + 1, nulls.length);
  for (let row = 0, next = 0; row < rows.length; row++)
    rows[row] = nulls[row] ? base.length : codes ? codes[next++] : next++;
  return indexedVector(concatFlat([base, vectorOf([null], leafType(leaf.element))]), rows);
}

type Rows = Readonly<{ length: number; nullCount: number; nulls: Nulls; offsets: Int32Array }>;

/** An entry starts a row of `shape` if it repeats no deeper list, and is defined as far as `existsAt`. */
function rowsOf(shape: Shape, existsAt: number, { count, definitions, repetitions }: LeafData): Rows {
  const isList = shape.kind === 'list';
  const nulls = new Uint8Array(count);
  const offsets = new Int32Array(isList ? count + 1 : 0);
  let length = 0;
  let elementCount = 0;
  let nullCount = 0;
  for (let i = 0; i < count; i++) {
    const definition = definitions ? definitions[i] : Number.POSITIVE_INFINITY;
    const repetition = repetitions ? repetitions[i] : 0;
    if (repetition <= shape.depth && definition >= existsAt) {
      if (definition < shape.definedAt) {
        nulls[length] = 1;
        nullCount++;
      }
      length++;
    }
    if (!isList) continue;
    if (repetition <= shape.depth + 1 && definition > shape.definedAt) elementCount++;
    offsets[length] = elementCount;
  }
  return {
    length,
    nullCount,
    nulls: nullCount > 0 ? nulls.subarray(0, length) : null,
    offsets: offsets.subarray(0, length + 1),
  };
}

function ofLength(length: number, vector: Vector): Vector {
  if (vector.length !== length) throw new Error("a column's values do not match its levels");
  return vector;
}

/** `leaves` are by chunk index. */
export function assemble(shape: Shape, leaves: ReadonlyMap<number, LeafData>, existsAt = 0): Vector {
  const data = leaves.get(leavesOf(shape)[0].chunkIndex)!;
  if (shape.kind === 'leaf' && !data.definitions) return expanded(data.values);
  const { length, nullCount, nulls, offsets } = rowsOf(shape, existsAt, data);
  if (shape.kind === 'leaf') {
    const present = ofLength(length - nullCount, data.values);
    return expanded(nulls ? withNulls(present, nulls, shape) : present);
  }
  if (shape.kind === 'list')
    return listVector(
      offsets,
      ofLength(offsets[length], assemble(shape.inputs[0], leaves, shape.definedAt + 1)),
      nulls,
    );
  return structVector(
    length,
    shape.inputs.map((child) => ofLength(length, assemble(child, leaves, existsAt))),
    nulls,
  );
}
