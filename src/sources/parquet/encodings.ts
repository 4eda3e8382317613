// Parquet's encodings, decoded straight into vectors of the stored values.
import type { Encoding } from 'hyparquet';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { copyBytes } from '../../columnar/select.js';
import { type FlatVector, numberVector, type Rows, textVector, wideVector } from '../../columnar/vector.js';
import { unsupported } from '../../core/errors.js';
import { packText } from '../pack-text.js';
import { type Element, viewOf } from './footer.js';

/** The widest value that a 32-bit word holds at any offset within its first byte. */
const MAX_WORD_BITS = 25;

export const bitWidthOf = (largest: number) => 32 - Math.clz32(largest);

function unpack(
  bytes: Uint8Array,
  view: DataView,
  start: number,
  width: number,
  target: Rows,
  first: number,
  end: number,
): void {
  const mask = (2 ** width - 1) | 0;
  const byteEnd = start + Math.ceil(((end - first) * width) / 8);
  if (byteEnd > bytes.length) throw new Error('a page ends early');
  if (width <= MAX_WORD_BITS && byteEnd + 4 <= bytes.length) {
    for (let i = first, bit = 0; i < end; i++, bit += width)
      target[i] = (view.getInt32(start + (bit >>> 3), true) >>> (bit & 7)) & mask;
    return;
  }
  for (let i = first, bit = 0; i < end; i++, bit += width) {
    const at = start + (bit >>> 3);
    const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
    target[i] =
      ((bit & 7) > 0 ? (word >>> (bit & 7)) | (bytes[at + 4] << (32 - (bit & 7))) : word >>> (bit & 7)) & mask;
  }
}

/** Fills `target` with values of `width` bits. */
export function decodeHybrid(bytes: Uint8Array, width: number, target: Rows): void {
  const view = viewOf(bytes);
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
      unpack(bytes, view, at, width, target, done, end);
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
  const [prefixes, suffixes, offsets] = [new Int32Array(count), new Int32Array(count), new Int32Array(count + 1)];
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
      decodeHybrid(bytes.subarray(4), 1, flags);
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
      throw unsupported(`The Parquet encoding ${encoding}`);
  }
}
