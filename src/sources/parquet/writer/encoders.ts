// Turns vectors into stored values, and those into Parquet's encodings. All results lie in the given region.
import type { ParquetType } from 'hyparquet';
import type { ArrayClass } from '../../../columnar/allocator.js';
import { flatten } from '../../../columnar/select.js';
import {
  indexedVector,
  isDictionary,
  isShared,
  type NumberLane,
  type NumberVector,
  type Rows,
  type Vector,
  type WideVector,
} from '../../../columnar/vector.js';
import { fixedValues, type PlainValues, pickValues, textValues } from '../stored-values.js';
import type { Region } from '../workspace.js';

export const WIDE_DECIMAL_BYTES = 16;

/** A column gets a dictionary if it has no more distinct values than this, and enough rows for each. */
const MAX_ENTRIES = 1 << 14;
const MIN_ROWS_PER_ENTRY = 4;
const SLOTS_PER_ENTRY = 4;

export type Dictionary = Readonly<{ entries: PlainValues; codes: Uint16Array }>;

const bytesOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView) => new Uint8Array(buffer, byteOffset, byteLength);

function inLane<T extends NumberLane>(kind: ArrayClass<T>, values: NumberLane, region: Region): T {
  if (values instanceof kind) return region.adopt(values as T);
  const converted = region.allocate(kind, values.length);
  converted.set(values);
  return converted;
}

function asInt64(vector: NumberVector | WideVector, region: Region): Uint8Array {
  const { kernels } = region;
  const { length } = vector;
  const target = region.allocate(Uint8Array, length * 8);
  if (vector.form === 'wide') {
    if (!kernels.wideToInt64(region.adopt(vector.words).byteOffset, length, target.byteOffset))
      throw new Error('a number is too large for its column');
  } else if (vector.values instanceof Float64Array)
    kernels.doublesToInt64(region.adopt(vector.values).byteOffset, length, target.byteOffset);
  else kernels.int32ToInt64(inLane(Int32Array, vector.values, region).byteOffset, length, target.byteOffset);
  return target;
}

function asBigEndian(vector: NumberVector | WideVector, region: Region): Uint8Array {
  const { kernels } = region;
  const { length } = vector;
  const words = vector.form === 'wide' ? region.adopt(vector.words) : region.allocate(BigInt64Array, length * 2);
  if (vector.form !== 'wide') kernels.int64ToWide(asInt64(vector, region).byteOffset, length, true, words.byteOffset);
  const target = region.allocate(Uint8Array, length * WIDE_DECIMAL_BYTES);
  // Reversing the bytes is the same in both directions.
  kernels.fromBigEndian(words.byteOffset, 0, WIDE_DECIMAL_BYTES, length, target.byteOffset);
  return target;
}

/** The vector has no NULL. */
export function plainValuesOf(given: Vector, physical: ParquetType, region: Region): PlainValues {
  const vector = flatten(given, region);
  const { length } = vector;
  if (vector.form === 'text') {
    const start = vector.offsets[0];
    const offsets = region.allocate(Int32Array, length + 1);
    region.kernels.addToAll(region.adopt(vector.offsets).byteOffset, length + 1, -start, offsets.byteOffset);
    return textValues(offsets, region.adopt(vector.bytes.subarray(start, vector.offsets[length])));
  }
  const numbers = vector as NumberVector;
  switch (physical) {
    case 'BOOLEAN':
      return fixedValues(inLane(Uint8Array, numbers.values, region), 1, length);
    case 'INT32':
      return fixedValues(bytesOf(inLane(Int32Array, numbers.values, region)), 4, length);
    case 'INT64':
      return fixedValues(asInt64(numbers, region), 8, length);
    case 'FLOAT': {
      const bytes = region.allocate(Uint8Array, length * 4);
      new Float32Array(bytes.buffer, bytes.byteOffset, length).set(numbers.values);
      return fixedValues(bytes, 4, length);
    }
    case 'DOUBLE':
      return fixedValues(bytesOf(inLane(Float64Array, numbers.values, region)), 8, length);
    default:
      return fixedValues(asBigEndian(numbers, region), WIDE_DECIMAL_BYTES, length);
  }
}

/** The arguments by which kernels find values of either form. */
export const layoutOf = (values: PlainValues): [bytes: number, offsets: number, width: number, count: number] =>
  values.form === 'text'
    ? [values.bytes.byteOffset, values.offsets.byteOffset, 0, values.length]
    : [values.bytes.byteOffset, 0, values.width, values.length];

/** Undefined if the values repeat too little. */
export function dictionaryOf(values: PlainValues, region: Region): Dictionary | undefined {
  const maxEntries = Math.min(MAX_ENTRIES, Math.floor(values.length / MIN_ROWS_PER_ENTRY));
  if (maxEntries === 0) return undefined;
  const slots = region.allocate(Uint16Array, 2 ** Math.ceil(Math.log2(maxEntries * SLOTS_PER_ENTRY))).fill(0);
  const codes = region.allocate(Uint16Array, values.length);
  const firstRows = region.allocate(Int32Array, maxEntries);
  const table = [slots.byteOffset, slots.length - 1, maxEntries, codes.byteOffset, firstRows.byteOffset] as const;
  const entryCount = region.kernels.assignCodes(...layoutOf(values), ...table);
  return entryCount < 0 ? undefined : { entries: pickValues(values, firstRows.subarray(0, entryCount), region), codes };
}

/** For text that comes in a dictionary. Its rows are numbered by their codes, so that no text is copied or hashed for each. */
export function dictionaryOfCodes(vector: Vector, region: Region): Dictionary | undefined {
  if (!(isDictionary(vector) || isShared(vector)) || vector.base.form !== 'text') return undefined;
  const rows = region.allocate(Int32Array, vector.length);
  rows.set(vector.rows);
  const numbered = dictionaryOf(fixedValues(bytesOf(rows), 4, rows.length), region);
  if (!numbered) return undefined;
  const { bytes, length } = numbered.entries;
  const used = indexedVector(vector.base, new Int32Array(bytes.buffer, bytes.byteOffset, length));
  return { entries: plainValuesOf(used, 'BYTE_ARRAY', region), codes: numbered.codes };
}

/** The entries that some codes use. */
export function entriesUsedBy(codes: Rows, entries: PlainValues, region: Region): PlainValues {
  const seen = region.allocate(Uint8Array, entries.length).fill(0);
  const used = region.allocate(Int32Array, entries.length);
  const count = region.kernels.listUsedCodes(
    codes.byteOffset,
    codes.length,
    seen.byteOffset,
    seen.length,
    used.byteOffset,
  );
  return pickValues(entries, used.subarray(0, count), region);
}

/** `values` are levels or 16-bit codes. */
export function encodeHybrid(values: Rows, width: number, region: Region): Uint8Array {
  const { byteOffset, BYTES_PER_ELEMENT, length } = values;
  const target = region.allocate(Uint8Array, Math.ceil(length / 8) * (width + 1) + 8);
  return target.subarray(
    0,
    region.kernels.encodeHybrid(byteOffset, BYTES_PER_ELEMENT, length, width, target.byteOffset),
  );
}

export type WrittenEncoding = 'PLAIN' | 'RLE' | 'RLE_DICTIONARY' | 'DELTA_BINARY_PACKED' | 'DELTA_LENGTH_BYTE_ARRAY';

/** A page's values in some encoding. */
export type EncodedValues = Readonly<{ encoding: WrittenEncoding; sections: readonly Uint8Array[] }>;

/** Differences take longer to read than plain integers, and so must save this much. */
const MAX_USEFUL_DELTA_SHARE = 0.75;
/** Covers the header and the padding of the last miniblock. */
const DELTA_SPARE_BYTES = 4096;

function encodeDeltas(integers: ArrayBufferView, count: number, region: Region): Uint8Array {
  // Each block has a header, which takes far less than a byte for each value.
  const target = region.allocate(Uint8Array, integers.byteLength + count + DELTA_SPARE_BYTES);
  const width = integers.byteLength / count;
  return target.subarray(0, region.kernels.encodeDeltas(integers.byteOffset, width, count, target.byteOffset));
}

/** Undefined for values that no delta encoding suits. */
export function inDeltaEncoding(values: PlainValues, physical: ParquetType, region: Region): EncodedValues | undefined {
  const { bytes, length } = values;
  if (length === 0) return undefined;
  if (values.form === 'text') {
    const { offsets } = values;
    const lengths = region.allocate(Int32Array, length);
    region.kernels.listLengths(offsets.byteOffset, length, lengths.byteOffset);
    const sections = [encodeDeltas(lengths, length, region), bytes.subarray(offsets[0], offsets[length])];
    return { encoding: 'DELTA_LENGTH_BYTE_ARRAY', sections };
  }
  if (physical !== 'INT32' && physical !== 'INT64') return undefined;
  const deltas = encodeDeltas(bytes, length, region);
  if (deltas.length > bytes.length * MAX_USEFUL_DELTA_SHARE) return undefined;
  return { encoding: 'DELTA_BINARY_PACKED', sections: [deltas] };
}

export function encodePlain(values: PlainValues, physical: ParquetType, region: Region): Uint8Array {
  const { bytes, length } = values;
  if (values.form === 'text') {
    const { offsets } = values;
    const target = region.allocate(Uint8Array, offsets[length] - offsets[0] + length * 4);
    region.kernels.encodePlainTexts(bytes.byteOffset, offsets.byteOffset, length, target.byteOffset);
    return target;
  }
  if (physical !== 'BOOLEAN') return bytes;
  const target = region.allocate(Uint8Array, Math.ceil(length / 8));
  region.kernels.packBits(bytes.byteOffset, length, target.byteOffset);
  return target;
}
