// Writes vectors in Parquet's PLAIN encoding, and small integers in its hybrid of runs and packed bits.
import type { ParquetType } from 'hyparquet';
import { copyBytes, viewOf } from '../../columnar/select.js';
import { type FlatVector, type NumberLane, type Rows, readWide, type TextVector } from '../../columnar/vector.js';

export const WIDE_DECIMAL_BYTES = 16;

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}

/** `width` is at most 24. The last group of eight is padded. */
function packBits(values: Rows | NumberLane, width: number): Uint8Array {
  const bytes = new Uint8Array(Math.ceil(values.length / 8) * width);
  let pending = 0;
  let pendingBits = 0;
  let at = 0;
  for (let i = 0; i < values.length; i++) {
    pending |= values[i] << pendingBits;
    for (pendingBits += width; pendingBits >= 8; pendingBits -= 8) {
      bytes[at++] = pending;
      pending >>>= 8;
    }
  }
  if (pendingBits > 0) bytes[at] = pending;
  return bytes;
}

/** One run if the values are all alike, and otherwise packed bits, whose repeats the page's compression finds. */
export function encodeHybrid(values: Rows, width: number): Uint8Array {
  let runLength = 0;
  while (runLength < values.length && values[runLength] === values[0]) runLength++;
  if (runLength < values.length)
    return Buffer.concat([Uint8Array.from(varint(Math.ceil(values.length / 8) * 2 + 1)), packBits(values, width)]);
  const repeated = Array.from({ length: Math.ceil(width / 8) }, (_, i) => values[0] >> (i * 8));
  return Uint8Array.from([...varint(values.length * 2), ...repeated]);
}

function encodeText({ offsets, bytes, length }: TextVector): Uint8Array {
  const encoded = new Uint8Array(offsets[length] - offsets[0] + length * 4);
  const view = viewOf(encoded);
  for (let row = 0; row < length; row++) {
    const at = offsets[row] - offsets[0] + row * 4;
    view.setUint32(at, offsets[row + 1] - offsets[row], true);
    copyBytes(bytes, offsets[row], offsets[row + 1], encoded, at + 4);
  }
  return encoded;
}

function encodeInt64(values: NumberLane): Uint8Array {
  const words = new Int32Array(values.length * 2);
  for (let row = 0; row < values.length; row++) {
    words[row * 2] = values[row];
    words[row * 2 + 1] = Math.floor(values[row] / 2 ** 32);
  }
  return new Uint8Array(words.buffer);
}

function encodeWideDecimals(count: number, valueAt: (row: number) => bigint): Uint8Array {
  const view = new DataView(new ArrayBuffer(count * WIDE_DECIMAL_BYTES));
  for (let row = 0; row < count; row++) {
    const value = valueAt(row);
    view.setBigInt64(row * WIDE_DECIMAL_BYTES, value >> 64n);
    view.setBigInt64(row * WIDE_DECIMAL_BYTES + 8, value);
  }
  return new Uint8Array(view.buffer);
}

export function encodePlain(vector: FlatVector, physical: ParquetType): Uint8Array {
  if (vector.form === 'text') return encodeText(vector);
  if (vector.form === 'wide') {
    const valueAt = (row: number) => readWide(vector.words, row);
    return physical === 'INT64'
      ? new Uint8Array(new BigInt64Array(vector.length).map((_, row) => vector.words[row * 2]).buffer)
      : encodeWideDecimals(vector.length, valueAt);
  }
  const values = vector.form === 'number' ? vector.values : new Uint8Array(0);
  switch (physical) {
    case 'BOOLEAN':
      return packBits(values, 1);
    case 'INT32':
      return new Uint8Array(new Int32Array(values).buffer);
    case 'INT64':
      return encodeInt64(values);
    case 'FLOAT':
      return new Uint8Array(new Float32Array(values).buffer);
    case 'DOUBLE':
      return new Uint8Array(new Float64Array(values).buffer);
    default:
      return encodeWideDecimals(values.length, (row) => BigInt(values[row]));
  }
}
