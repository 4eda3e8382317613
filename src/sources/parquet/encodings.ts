// Parquet's encodings, decoded straight into vectors of the stored values.

import type { Encoding } from 'hyparquet';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { copyBytes } from '../../columnar/select.js';
import { type FlatVector, numberVector, textVector, wideVector } from '../../columnar/vector.js';
import { packText } from '../pack-text.js';
import { type Element, viewOf } from './footer.js';
import { decodeHybrid } from './hybrid.js';

/** Gives undefined unless all values fit the narrow lane. The loop takes two at a time, which halves its own cost. */
function narrowed(view: DataView, count: number): Int32Array | undefined {
  const values = new Int32Array(count);
  for (let row = 0; row < count; row += 2) {
    const next = Math.min(row + 1, count - 1);
    const a = view.getInt32(row << 3, true);
    const b = view.getInt32(next << 3, true);
    if ((view.getInt32((row << 3) + 4, true) ^ (a >> 31)) | (view.getInt32((next << 3) + 4, true) ^ (b >> 31)))
      return undefined;
    values[row] = a;
    values[next] = b;
  }
  return values;
}

function decodeInt64(view: DataView, count: number): FlatVector {
  const narrow = narrowed(view, count);
  if (narrow) return numberVector(narrow);
  let row = 0;
  const values = new Float64Array(count);
  for (; row < count; row++) {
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
  const starts = new Int32Array(count);
  const offsets = new Int32Array(count + 1);
  for (let row = 0, at = 0; row < count; row++) {
    const length = view.getInt32(at, true);
    starts[row] = at + 4;
    offsets[row + 1] = offsets[row] + length;
    at += 4 + length;
    if (length < 0 || at > bytes.length) throw new Error('a page ends early');
  }
  return textVector(offsets, packText(bytes, starts, offsets));
}

const BYTE_WIDTHS: Readonly<Record<string, number>> = { INT32: 4, FLOAT: 4, INT64: 8, DOUBLE: 8, INT96: 12 };
const byteWidthOf = ({ physical, byteLength }: Element) => BYTE_WIDTHS[physical!] ?? byteLength;

export function decodePlain(bytes: Uint8Array, count: number, element: Element): FlatVector {
  if (element.physical === 'BYTE_ARRAY') return decodeByteArrays(bytes, count);
  const width = element.physical === 'BOOLEAN' ? 1 / 8 : byteWidthOf(element);
  if (count * width > bytes.length) throw new Error('a page ends early');
  const aligned = () => bytes.slice(0, count * width);
  switch (element.physical) {
    case 'BOOLEAN':
      return numberVector(new Uint8Array(count).map((_, row) => (bytes[row >> 3] >> (row & 7)) & 1));
    case 'INT32':
      return numberVector(new Int32Array(aligned().buffer));
    case 'INT64':
      return decodeInt64(viewOf(bytes), count);
    case 'FLOAT':
      return numberVector(new Float64Array(new Float32Array(aligned().buffer)));
    case 'DOUBLE':
      return numberVector(new Float64Array(aligned().buffer));
    default:
      return textVector(
        new Int32Array(count + 1).map((_, row) => row * width),
        aligned(),
      );
  }
}

function joinStreams(bytes: Uint8Array, count: number, width: number): Uint8Array {
  if (count * width > bytes.length) throw new Error('a page ends early');
  const joined = new Uint8Array(count * width);
  for (let stream = 0; stream < width; stream++)
    for (let row = 0; row < count; row++) joined[row * width + stream] = bytes[stream * count + row];
  return joined;
}

/** Each value is a prefix of the one before it, if `sharesPrefixes`, and then bytes of its own. */
function decodeDeltaText(bytes: Uint8Array, count: number, sharesPrefixes: boolean): FlatVector {
  const reader = { view: viewOf(bytes), offset: 0 };
  const prefixes = new Int32Array(count);
  const suffixes = new Int32Array(count);
  const offsets = new Int32Array(count + 1);
  if (sharesPrefixes) deltaBinaryUnpack(reader, count, prefixes);
  deltaBinaryUnpack(reader, count, suffixes);
  for (let row = 0; row < count; row++) offsets[row + 1] = offsets[row] + prefixes[row] + suffixes[row];
  const lengthOf = (row: number) => (row < 0 ? 0 : offsets[row + 1] - offsets[row]);
  if (prefixes.some((prefix, row) => prefix < 0 || prefix > lengthOf(row - 1) || suffixes[row] < 0))
    throw new Error('a page has impossible lengths');
  if (suffixes.reduce((end, suffix) => end + suffix, reader.offset) > bytes.length)
    throw new Error('a page ends early');
  const packed = new Uint8Array(offsets[count]);
  for (let row = 0; row < count; reader.offset += suffixes[row++]) {
    if (prefixes[row] > 0) packed.copyWithin(offsets[row], offsets[row - 1], offsets[row - 1] + prefixes[row]);
    copyBytes(bytes, reader.offset, reader.offset + suffixes[row], packed, offsets[row] + prefixes[row]);
  }
  return textVector(offsets, packed);
}

/** Decodes any encoding but the dictionary's. */
export function decodeValues(bytes: Uint8Array, count: number, encoding: Encoding, element: Element): FlatVector {
  if (encoding === 'PLAIN' || count === 0) return decodePlain(bytes, count, element);
  switch (encoding) {
    case 'RLE': {
      const flags = new Uint8Array(count);
      decodeHybrid(bytes.subarray(4), 1, flags, 1);
      return numberVector(flags);
    }
    case 'BYTE_STREAM_SPLIT':
      return decodePlain(joinStreams(bytes, count, byteWidthOf(element)), count, element);
    case 'DELTA_BINARY_PACKED': {
      const values = element.physical === 'INT32' ? new Int32Array(count) : new BigInt64Array(count);
      // The library reads whole words, so it may look past the last value.
      deltaBinaryUnpack({ view: viewOf(Buffer.concat([bytes, Buffer.alloc(8)])), offset: 0 }, count, values);
      return decodePlain(new Uint8Array(values.buffer), count, element);
    }
    case 'DELTA_LENGTH_BYTE_ARRAY':
    case 'DELTA_BYTE_ARRAY':
      return decodeDeltaText(bytes, count, encoding === 'DELTA_BYTE_ARRAY');
    default:
      throw new Error(`the encoding ${encoding} is not supported`);
  }
}
