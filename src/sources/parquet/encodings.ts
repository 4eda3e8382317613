// Undoes the encodings of Parquet's values and levels. All arrays lie in the workspace, and the results may lie in `bytes`.

import type { Encoding } from 'hyparquet';
import type { Rows } from '../../columnar/vector.js';
import type { Element } from './footer.js';
import { type CodedValues, codedValues, fixedValues, type PlainValues, textValues } from './stored-values.js';
import type { Region } from './workspace.js';

/** Booleans are given a byte each. */
const BYTE_WIDTHS: Readonly<Record<string, number>> = {
  BOOLEAN: 1,
  INT32: 4,
  FLOAT: 4,
  INT64: 8,
  DOUBLE: 8,
  INT96: 12,
};
const byteWidthOf = ({ physical, byteLength }: Element) => BYTE_WIDTHS[physical!] ?? byteLength;

export const bitWidthOf = (largest: number) => 32 - Math.clz32(largest);

const endsEarly = () => new Error('a page ends early');

/** Fills `target` with values of `width` bits, of which none may be above `largest`. */
function decodeHybrid(bytes: Uint8Array, width: number, target: Rows, largest: number, { kernels }: Region): void {
  const { byteOffset, BYTES_PER_ELEMENT, length } = target;
  const found = kernels.decodeHybrid(bytes.byteOffset, bytes.length, width, byteOffset, BYTES_PER_ELEMENT, length);
  if (found < 0) throw endsEarly();
  if (found > largest) throw new Error('a page has a level or a dictionary code that is out of range');
}

export function decodeLevels(bytes: Uint8Array, count: number, greatest: number, region: Region): Uint8Array {
  const levels = region.allocate(Uint8Array, count);
  decodeHybrid(bytes, bitWidthOf(greatest), levels, greatest, region);
  return levels;
}

/** The array has room for one more code than there are entries, which stands for NULL. */
export function decodeCodes(bytes: Uint8Array, count: number, entryCount: number, region: Region): CodedValues {
  const width = bytes[0];
  if (entryCount === 0) throw new Error('a value is missing from its dictionary');
  if (!(width <= 32)) throw new Error('a page has impossible dictionary codes');
  const bits = Math.max(width, bitWidthOf(entryCount));
  const codes = region.allocate<Rows>(bits <= 8 ? Uint8Array : bits <= 16 ? Uint16Array : Int32Array, count);
  if (width === 0) codes.fill(0);
  else decodeHybrid(bytes.subarray(1), width, codes, entryCount - 1, region);
  return codedValues(codes);
}

/** Text is moved within `bytes`. */
export function decodePlain(bytes: Uint8Array, count: number, element: Element, region: Region): PlainValues {
  if (element.physical === 'BYTE_ARRAY') {
    const offsets = region.allocate(Int32Array, count + 1);
    if (!region.kernels.packPlainTexts(bytes.byteOffset, bytes.length, count, offsets.byteOffset)) throw endsEarly();
    return textValues(offsets, bytes.subarray(0, offsets[count]));
  }
  if (element.physical === 'BOOLEAN') {
    if (count > bytes.length * 8) throw endsEarly();
    const flags = region.allocate(Uint8Array, count);
    region.kernels.unpackBits(bytes.byteOffset, flags.byteOffset, count);
    return fixedValues(flags, 1, count);
  }
  const width = byteWidthOf(element);
  if (!(width >= 0 && count * width <= bytes.length)) throw endsEarly();
  return fixedValues(bytes.subarray(0, count * width), width, count);
}

/** Fills `target` with `count` integers, and gives the bytes that follow them. */
function decodeDeltas(bytes: Uint8Array, count: number, target: Uint8Array | Int32Array, { kernels }: Region) {
  const used = kernels.decodeDeltas(
    bytes.byteOffset,
    bytes.length,
    target.byteOffset,
    target.byteLength / count,
    count,
  );
  if (used < 0) throw endsEarly();
  return bytes.subarray(used);
}

function decodeDeltaText(bytes: Uint8Array, count: number, sharesPrefixes: boolean, region: Region): PlainValues {
  const { kernels } = region;
  const prefixes = sharesPrefixes ? region.allocate(Int32Array, count) : undefined;
  const suffixes = region.allocate(Int32Array, count);
  const offsets = region.allocate(Int32Array, count + 1);
  const rest = decodeDeltas(prefixes ? decodeDeltas(bytes, count, prefixes, region) : bytes, count, suffixes, region);
  if (!kernels.sumLengths(prefixes?.byteOffset ?? 0, suffixes.byteOffset, count, offsets.byteOffset))
    throw new Error('a page has impossible lengths');
  if (!prefixes) {
    if (offsets[count] > rest.length) throw endsEarly();
    return textValues(offsets, rest.subarray(0, offsets[count]));
  }
  const joined = region.allocate(Uint8Array, offsets[count]);
  if (
    !kernels.joinPrefixes(
      rest.byteOffset,
      rest.length,
      prefixes.byteOffset,
      offsets.byteOffset,
      count,
      joined.byteOffset,
    )
  )
    throw endsEarly();
  return textValues(offsets, joined);
}

const PHYSICAL_TYPES_OF: Partial<Record<Encoding, readonly string[]>> = {
  RLE: ['BOOLEAN'],
  BYTE_STREAM_SPLIT: ['INT32', 'INT64', 'FLOAT', 'DOUBLE', 'FIXED_LEN_BYTE_ARRAY'],
  DELTA_BINARY_PACKED: ['INT32', 'INT64'],
  DELTA_LENGTH_BYTE_ARRAY: ['BYTE_ARRAY', 'FIXED_LEN_BYTE_ARRAY'],
  DELTA_BYTE_ARRAY: ['BYTE_ARRAY', 'FIXED_LEN_BYTE_ARRAY'],
};

/** Decodes any encoding but the dictionary's. */
export function decodeValues(
  bytes: Uint8Array,
  count: number,
  encoding: Encoding,
  element: Element,
  region: Region,
): PlainValues {
  if (encoding === 'PLAIN' || count === 0) return decodePlain(bytes, count, element, region);
  if (!PHYSICAL_TYPES_OF[encoding]?.includes(element.physical!))
    throw new Error(`the encoding ${encoding} is not supported for ${element.physical}`);
  if (encoding === 'RLE') return fixedValues(decodeLevels(bytes.subarray(4), count, 1, region), 1, count);
  const width = byteWidthOf(element);
  if (encoding.endsWith('BYTE_ARRAY')) {
    const texts = decodeDeltaText(bytes, count, encoding === 'DELTA_BYTE_ARRAY', region);
    return element.physical === 'BYTE_ARRAY' ? texts : decodePlain(texts.bytes, count, element, region);
  }
  const values = region.allocate(Uint8Array, count * width);
  if (encoding === 'DELTA_BINARY_PACKED') decodeDeltas(bytes, count, values, region);
  else if (values.length > bytes.length) throw endsEarly();
  else region.kernels.joinStreams(bytes.byteOffset, count, width, values.byteOffset);
  return fixedValues(values, width, count);
}
