// A chunk's split-block Bloom filter, which tells of most values that the chunk does not have them.
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../columnar/select.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { type DataType, isDatetime, isIntegral, isText, sameType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { Word64, xxhashBytes } from '../../functions/system/xxhash.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import type { Element } from './footer.js';
import { isStoredAsIs } from './leaf-types.js';

const BLOCK_BYTES = 32;
/** The format's factors, one for each word of a block. */
const SALTS = [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31];
/** This much is read with the header. Blocks that lie beyond are read one by one. */
const FIRST_READ_BYTES = 16 << 10;
const MAX_VALUES = 32;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** The bytes that a writer hashed for this value, where they are certain. */
function storedBytesOf(value: Value, element: Element): Uint8Array | undefined {
  const { physical, annotation } = element;
  if (annotation === 'UUID')
    return UUID.test(value as string) ? Buffer.from((value as string).replaceAll('-', ''), 'hex') : undefined;
  if (!isStoredAsIs(element)) return undefined;
  if (physical === 'INT32') return new Uint8Array(Int32Array.of(Number(value)).buffer);
  if (physical === 'INT64') return new Uint8Array(BigInt64Array.of(BigInt(value as bigint)).buffer);
  // Equal floating-point numbers can differ in their bits, and several byte sequences decode to the replacement character.
  if (!physical!.endsWith('BYTE_ARRAY') || (typeof value === 'string' && value.includes('\ufffd'))) return undefined;
  return Buffer.from(value as string);
}

/** The hashes of values of the type `wanted`, for a column of the type `stored`. Undefined if a filter cannot tell. */
export function bloomHashesOf(
  values: readonly Value[],
  element: Element,
  stored: DataType,
  wanted: DataType,
): Word64[] | undefined {
  const isAlike = sameType(stored, wanted) || [isIntegral, isText].some((isKind) => isKind(stored) && isKind(wanted));
  if (!isAlike || values.length > MAX_VALUES || (element.julianZone && isDatetime(stored))) return undefined;
  const hashes: Word64[] = [];
  for (const value of values) {
    const bytes = storedBytesOf(value, element);
    if (!bytes) return undefined;
    hashes.push(xxhashBytes(new Word64(), viewOf(bytes), 0, bytes.length));
  }
  return hashes;
}

export async function mayContainAny(file: FileVersion, offset: number, hashes: readonly Word64[]): Promise<boolean> {
  const first = await readRange(file, offset, Math.min(FIRST_READ_BYTES, file.byteCount - offset));
  const reader = { view: viewOf(first), offset: 0 };
  const {
    field_1: byteCount,
    field_2: algorithm,
    field_3: hashing,
    field_4: compression,
  } = deserializeTCompactProtocol(reader);
  // The format has only one choice for each of these so far.
  const isKnown = algorithm?.field_1 && hashing?.field_1 && compression?.field_1;
  if (!isKnown || !(byteCount > 0 && byteCount % BLOCK_BYTES === 0)) return true;
  const outcomes = await mapOverlapping(hashes, async ({ high, low }) => {
    const index = Number((BigInt(high >>> 0) * BigInt(byteCount / BLOCK_BYTES)) >> 32n);
    const start = reader.offset + index * BLOCK_BYTES;
    const block = viewOf(
      start + BLOCK_BYTES <= first.length ? first.subarray(start) : await readRange(file, offset + start, BLOCK_BYTES),
    );
    return SALTS.every((salt, i) => (block.getInt32(i * 4, true) >>> (Math.imul(low, salt) >>> 27)) & 1);
  });
  return outcomes.includes(true);
}
