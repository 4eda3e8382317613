// A vector as compressed bytes: its shape as JSON, then each of its arrays.
// Numbers are split into planes of bytes, after taking differences where they ascend, because planes compress far better.

import { type ArrayClass, mapArrays, scratch, type TypedArray } from '../columnar/allocator.js';
import { inSlices } from '../columnar/slices.js';
import type { Vector } from '../columnar/vector.js';
import { bufferOf } from '../core/value-text.js';
import { zstdCompress, zstdDecompress } from '../core/zstd.js';

const CLASSES: Readonly<Record<string, ArrayClass<TypedArray>>> = {
  Uint8Array,
  Uint16Array,
  Int32Array,
  Float64Array,
  BigInt64Array,
};

type StoredArray = Readonly<{ array: string; length: number; byteCount: number; isDelta: boolean }>;

const bytesOf = (array: TypedArray) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** The highest planes are left out as long as they hold only zeros. */
function toPlanes(bytes: Uint8Array, width: number): Uint8Array {
  if (width === 1) return bytes;
  const planes = new Uint8Array(bytes.length);
  let used = 0;
  for (let plane = 0, to = 0; plane < width; plane++) {
    let bits = 0;
    for (let from = plane; from < bytes.length; from += width) bits |= planes[to++] = bytes[from];
    if (bits !== 0 || plane === 0) used = to;
  }
  return planes.subarray(0, used);
}

function addPlane(start: number, end: number, _: number, values: Int32Array, plane: Uint8Array, shift: number) {
  for (let i = start; i < end; i++) values[i] |= plane[i] << shift;
  return 0;
}

function addTwoPlanes(
  start: number,
  end: number,
  _: number,
  values: Int32Array,
  second: Uint8Array,
  third: Uint8Array,
) {
  for (let i = start; i < end; i++) values[i] |= (second[i] << 8) | (third[i] << 16);
  return 0;
}

function addUp(start: number, end: number, _: number, values: Int32Array) {
  for (let i = Math.max(1, start); i < end; i++) values[i] += values[i - 1];
  return 0;
}

function fromPlanes(planes: Uint8Array, kind: ArrayClass<TypedArray>, length: number): TypedArray {
  const width = kind.BYTES_PER_ELEMENT;
  if (width === 1) return planes;
  const array = scratch.allocate(kind, length);
  const planeCount = length > 0 ? planes.length / length : 0;
  if (array instanceof Int32Array) {
    const plane = (index: number) => planes.subarray(index * length, (index + 1) * length);
    array.set(plane(0));
    if (planeCount >= 3) inSlices(addTwoPlanes, length, array, plane(1), plane(2));
    if (planeCount === 2 || planeCount === 4)
      inSlices(addPlane, length, array, plane(planeCount - 1), 8 * (planeCount - 1));
    return array;
  }
  const bytes = bytesOf(array).fill(0);
  for (let plane = 0, from = 0; plane < planeCount; plane++)
    for (let to = plane; to < bytes.length; to += width) bytes[to] = planes[from++];
  return array;
}

function differences(values: Int32Array): Int32Array | undefined {
  for (let i = 1; i < values.length; i++) if (values[i] < values[i - 1]) return undefined;
  const deltas = values.slice();
  for (let i = 1; i < values.length; i++) deltas[i] -= values[i - 1];
  return deltas;
}

/** A 32-bit length, then that much JSON. */
function framed(header: unknown): Uint8Array {
  const json = Buffer.from(`\0\0\0\0${JSON.stringify(header)}`);
  json.writeUInt32LE(json.length - 4);
  return json;
}

export function encodeColumn(vector: Vector): Uint8Array {
  const parts: Uint8Array[] = [];
  const shape = mapArrays(vector, (array) => {
    const deltas = array instanceof Int32Array ? differences(array) : undefined;
    parts.push(zstdCompress(toPlanes(bytesOf(deltas ?? array), array.BYTES_PER_ELEMENT)));
    return {
      array: array.constructor.name,
      length: array.length,
      byteCount: parts.at(-1)!.length,
      isDelta: deltas !== undefined,
    } satisfies StoredArray as never;
  });
  return Buffer.concat([framed(shape), ...parts]);
}

/** The vector may lie in scratch space. */
export function decodeColumn(bytes: Uint8Array): Vector {
  const buffer = bufferOf(bytes);
  let at = 4 + buffer.readUInt32LE(0);
  return JSON.parse(buffer.toString('utf8', 4, at), (_, value: StoredArray | null) => {
    if (!value?.array) return value;
    const array = fromPlanes(
      zstdDecompress(bytes.subarray(at, at + value.byteCount)),
      CLASSES[value.array],
      value.length,
    );
    at += value.byteCount;
    if (value.isDelta && array instanceof Int32Array) inSlices(addUp, array.length, array);
    return array;
  });
}
