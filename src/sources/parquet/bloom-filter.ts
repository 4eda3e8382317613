// Reads a chunk's split-block Bloom filter, which tells of most values that the chunk does not have them.
import { deserializeTCompactProtocol } from 'hyparquet/src/thrift.js';
import { viewOf } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import type { TextVector } from '../../columnar/vector.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { BINARY, type DataType, isDatetime, isIntegral, isText, sameType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import type { RowTest } from '../format.js';
import type { Chunk, Element } from './footer.js';
import { isStoredAsIs } from './leaf-types.js';
import { CHECKSUM_BYTES, checksumOf } from './seal.js';
import { inWorkspace, type Region } from './workspace.js';

const BLOCK_BYTES = 32;
/** This much is read with the header. */
const FIRST_READ_BYTES = 16 << 10;
/** For up to this many values, a large filter's blocks are read one by one. */
const MAX_SEPARATE_READS = 32;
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

/** The values that a test allows, as a column of the type `stored` has them. Undefined if a filter cannot tell. */
export function soughtBytesOf(
  { values, texts }: RowTest,
  element: Element,
  stored: DataType,
  wanted: DataType,
): TextVector | undefined {
  const isAlike = sameType(stored, wanted) || [isIntegral, isText].some((isKind) => isKind(stored) && isKind(wanted));
  if (!isAlike || (element.julianZone && isDatetime(stored))) return undefined;
  if (texts && isStoredAsIs(element)) return texts;
  const bytes = values?.map((value) => storedBytesOf(value, element));
  return bytes?.every((each) => each !== undefined) ? (vectorOf(bytes, BINARY) as TextVector) : undefined;
}

/** Two words for each value, of which the second is where its block starts. */
export function placesInFilter(
  values: Pick<TextVector, 'length' | 'offsets' | 'bytes'>,
  filterBytes: number,
  region: Region,
): Int32Array {
  const { bytes, offsets, length } = region.adopt(values);
  const places = region.allocate(Int32Array, length * 2);
  region.kernels.placeInFilter(bytes.byteOffset, offsets.byteOffset, length, filterBytes, places.byteOffset);
  return places;
}

/** The blocks of a filter that matter, and the places of the values among them. */
type Probe = Readonly<{ blocks: Uint8Array; places: Int32Array }>;

async function withOwnBlocks(places: Int32Array, file: FileVersion, start: number): Promise<Probe> {
  const starts = [...places.filter((_, i) => i % 2 === 1)];
  const blocks = await mapOverlapping(starts, (blockStart) => readRange(file, start + blockStart, BLOCK_BYTES));
  return {
    blocks: Buffer.concat(blocks, starts.length * BLOCK_BYTES),
    places: places.map((word, i) => (i % 2 === 0 ? word : (i >> 1) * BLOCK_BYTES)),
  };
}

function passes(probe: Probe, region: Region): boolean {
  const { blocks, places } = region.adopt(probe);
  return region.kernels.mayBeInFilter(places.byteOffset, places.length / 2, blocks.byteOffset) === 1;
}

/** For a chunk that has a filter. */
export async function mayContainAny(file: FileVersion, chunk: Chunk, values: TextVector): Promise<boolean> {
  const offset = chunk.bloomFilterOffset!;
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
  const end = reader.offset + byteCount;
  const wholeBytes = end + (chunk.isSealed ? CHECKSUM_BYTES : 0);
  if (!isKnown || !(byteCount > 0 && byteCount % BLOCK_BYTES === 0 && offset + wholeBytes <= file.byteCount))
    return true;

  const places = inWorkspace((region) => placesInFilter(values, byteCount, region).slice());
  let probe: Probe;
  if (wholeBytes > first.length && !chunk.isSealed && values.length <= MAX_SEPARATE_READS)
    probe = await withOwnBlocks(places, file, offset + reader.offset);
  else {
    const whole = wholeBytes > first.length ? await readRange(file, offset, wholeBytes) : first;
    if (chunk.isSealed && !checksumOf(whole.subarray(0, end)).equals(whole.subarray(end, wholeBytes)))
      throw new Error('a Bloom filter fails its checksum, so the file is damaged');
    probe = { blocks: whole.subarray(reader.offset, end), places };
  }
  return inWorkspace((region) => passes(probe, region));
}
