// Builds a column's vector from the levels and values of its leaves, without making a value per row.

import { classOf, type TypedArray } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import { sequence } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import {
  baseOf,
  type FlatVector,
  indexedVector,
  indexesOf,
  listVector,
  type Nulls,
  numberVector,
  structVector,
  textVector,
  type Vector,
  wideVector,
} from '../../columnar/vector.js';
import type { LeafData } from './leaf-reader.js';
import { leafType } from './leaf-types.js';
import { type Leaf, leavesOf, type Shape } from './schema.js';
import type { Region } from './workspace.js';

/** All batches of a chunk get the same copy, since operators remember results by dictionary. */
const dictionariesWithNull = new WeakMap<FlatVector, FlatVector>();

function withNullEntry(entries: FlatVector, { element }: Leaf): FlatVector {
  if (!dictionariesWithNull.has(entries))
    dictionariesWithNull.set(entries, concatFlat([entries, vectorOf([null], leafType(element))]));
  return dictionariesWithNull.get(entries)!;
}

/** Deals the values out to the rows that are not NULL. */
function withNulls(values: Vector, nulls: Uint8Array, leaf: Leaf, region: Region): Vector {
  const { kernels } = region;
  const spread = <T extends TypedArray>(array: T, perRow = 1, filler = 0) => {
    const target = region.allocate(classOf(array), nulls.length * perRow);
    const width = array.BYTES_PER_ELEMENT * perRow;
    kernels.spread(array.byteOffset, width, nulls.byteOffset, nulls.length, filler, target.byteOffset);
    return target;
  };
  if (values.form === 'number' && !values.nulls) return numberVector(spread(values.values), nulls);
  if (values.form === 'wide') return wideVector(spread(values.words, 2), nulls);
  if (values.form === 'text') {
    const offsets = region.allocate(Int32Array, nulls.length + 1);
    kernels.spreadOffsets(values.offsets.byteOffset, nulls.byteOffset, nulls.length, offsets.byteOffset);
    return textVector(offsets, values.bytes, nulls);
  }
  const entries = baseOf(values);
  const codes = indexesOf(values) ?? sequence(0, values.length, region);
  return indexedVector(withNullEntry(entries, leaf), spread(codes, 1, entries.length));
}

/** A flag for each value of the shape, which exists from the definition level `existsAt`. */
function nullFlagsOf(shape: Shape, existsAt: number, data: LeafData, region: Region) {
  const { count, definitions, repetitions } = data;
  if (!definitions || shape.definedAt === existsAt) return undefined;
  const { kernels } = region;
  const flags = region.allocate(Uint8Array, count);
  const length = kernels.markNulls(
    definitions.byteOffset,
    repetitions?.byteOffset ?? 0,
    count,
    shape.depth,
    existsAt,
    shape.definedAt,
    flags.byteOffset,
  );
  return { flags: flags.subarray(0, length), nullCount: kernels.countEqual(flags.byteOffset, length, 1) };
}

function offsetsOf(list: Shape, existsAt: number, { count, definitions, repetitions }: LeafData, region: Region) {
  const offsets = region.allocate(Int32Array, count + 1);
  const length = region.kernels.listOffsets(
    definitions!.byteOffset,
    repetitions!.byteOffset,
    count,
    list.depth,
    existsAt,
    list.definedAt,
    offsets.byteOffset,
  );
  return offsets.subarray(0, length + 1);
}

export function ofLength(length: number, vector: Vector): Vector {
  if (vector.length !== length) throw new Error("a column's values do not match its levels");
  return vector;
}

/** `leaves` are by chunk index. */
export function assemble(shape: Shape, leaves: ReadonlyMap<number, LeafData>, region: Region, existsAt = 0): Vector {
  const data = leaves.get(leavesOf(shape)[0].chunkIndex)!;
  const marked = nullFlagsOf(shape, existsAt, data, region);
  const nulls: Nulls = marked?.nullCount ? marked.flags : null;
  if (shape.kind === 'leaf') {
    if (!nulls) return data.values;
    return withNulls(ofLength(nulls.length - marked!.nullCount, data.values), nulls, shape, region);
  }
  if (shape.kind === 'list') {
    const offsets = offsetsOf(shape, existsAt, data, region);
    const elements = assemble(shape.inputs[0], leaves, region, shape.definedAt + 1);
    return listVector(offsets, ofLength(offsets[offsets.length - 1], elements), nulls);
  }
  const fields = shape.inputs.map((child) => assemble(child, leaves, region, existsAt));
  const length = nulls?.length ?? fields[0].length;
  return structVector(
    length,
    fields.map((child) => ofLength(length, child)),
    nulls,
  );
}
