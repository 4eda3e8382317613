// Parquet's PLAIN encoding and its hybrid of runs and packed bits, decoded straight into vectors.
import type { SchemaElement } from 'hyparquet';
import { copyBytes } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import { type FlatVector, numberVector, type Rows, textVector, wideVector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { bufferOf } from '../../core/value-text.js';

const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

function unpack(bytes: Uint8Array, start: number, width: number, target: Rows, first: number, end: number): void {
  const mask = 2 ** width - 1;
  for (let i = first, bit = 0; i < end; i++, bit += width) {
    const at = start + (bit >>> 3);
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    target[i] =
      (width > 25 && (bit & 7) > 0 ? (word >>> (bit & 7)) | (bytes[at + 4] << (32 - (bit & 7))) : word >>> (bit & 7)) &
      mask;
  }
}

/** Fills `target` with values of `width` bits. */
export function decodeHybrid(bytes: Uint8Array, width: number, target: Rows): void {
  for (let at = 0, done = 0; done < target.length; ) {
    let header = 0;
    for (let shift = 0, more = true; more; shift += 7) {
      if (at >= bytes.length) throw new Error('a page ends early');
      header |= (bytes[at] & 0x7f) << shift;
      more = bytes[at++] > 0x7f;
    }
    const count = header >>> 1;
    const end = Math.min(target.length, done + (header & 1 ? count * 8 : count));
    if (header & 1) {
      unpack(bytes, at, width, target, done, end);
      at += count * width;
    } else {
      let value = 0;
      for (let shift = 0; shift < width; shift += 8) value |= bytes[at++] << shift;
      target.fill(value, done, end);
    }
    done = end;
  }
}

function decodeInt64(view: DataView, count: number): FlatVector {
  const narrow = new Int32Array(count);
  let row = 0;
  for (; row < count; row++) {
    narrow[row] = view.getInt32(row * 8, true);
    if (view.getInt32(row * 8 + 4, true) !== narrow[row] >> 31) break;
  }
  if (row === count) return numberVector(narrow);
  const values = new Float64Array(count);
  for (row = 0; row < count; row++) {
    values[row] = view.getInt32(row * 8 + 4, true) * 2 ** 32 + view.getUint32(row * 8, true);
    if (!Number.isSafeInteger(values[row])) break;
  }
  if (row === count) return numberVector(values);
  return wideVector(
    BigInt64Array.from({ length: count * 2 }, (_, i) => view.getBigInt64((i >> 1) * 8, true) >> (i & 1 ? 64n : 0n)),
  );
}

function decodeByteArrays(bytes: Uint8Array, count: number): FlatVector {
  const view = viewOf(bytes);
  const offsets = new Int32Array(count + 1);
  for (let row = 0; row < count; row++) offsets[row + 1] = offsets[row] + view.getUint32(offsets[row] + row * 4, true);
  if (offsets[count] + count * 4 > bytes.length) throw new Error('a page ends early');
  const packed = new Uint8Array(offsets[count]);
  for (let row = 0; row < count; row++)
    copyBytes(bytes, offsets[row] + row * 4 + 4, offsets[row + 1] + row * 4 + 4, packed, offsets[row]);
  return textVector(offsets, packed);
}

function decodePhysical(bytes: Uint8Array, count: number, element: SchemaElement): FlatVector {
  const aligned = (width: number) => {
    if (count * width > bytes.length) throw new Error('a page ends early');
    return bytes.slice(0, count * width);
  };
  switch (element.type) {
    case 'BOOLEAN':
      return numberVector(Uint8Array.from({ length: count }, (_, row) => (bytes[row >> 3] >> (row & 7)) & 1));
    case 'INT32':
      return numberVector(new Int32Array(aligned(4).buffer));
    case 'INT64':
      return decodeInt64(viewOf(bytes), count);
    case 'FLOAT':
      return numberVector(new Float64Array(new Float32Array(aligned(4).buffer)));
    case 'DOUBLE':
      return numberVector(new Float64Array(aligned(8).buffer));
    case 'BYTE_ARRAY':
      return decodeByteArrays(bytes, count);
    default:
      return textVector(
        Int32Array.from({ length: count + 1 }, (_, row) => row * element.type_length!),
        aligned(element.type_length!),
      );
  }
}

export function decodePlain(bytes: Uint8Array, count: number, element: SchemaElement, type: DataType): FlatVector {
  const vector = decodePhysical(bytes, count, element);
  if (vector.form !== 'text' || type.kind !== 'decimal') return vector;
  const { offsets } = vector;
  const unscaled = (row: number) =>
    BigInt.asIntN(
      (offsets[row + 1] - offsets[row]) * 8,
      BigInt(`0x0${bufferOf(vector.bytes).toString('hex', offsets[row], offsets[row + 1])}`),
    );
  return vectorOf(
    Array.from({ length: count }, (_, row) => unscaled(row)),
    type,
  );
}
