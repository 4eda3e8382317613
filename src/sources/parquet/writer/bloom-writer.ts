// Writes a Bloom filter for a chunk of text keys, such as UUIDs, whose bounds say nothing of where a key is.
import { placesInFilter } from '../bloom-filter.js';
import { checksumOf } from '../seal.js';
import type { StoredValues } from '../stored-values.js';
import type { Region } from '../workspace.js';
import { thriftBytesOf } from './thrift-bytes.js';

/** Fewer values are read as quickly as a filter. */
const MIN_VALUES = 8192;
/** Longer values are seldom keys. */
const MAX_MEAN_BYTES = 64;
/** A filter then lets through less than one in 2,000 of the values that it lacks, so it serves for many at once. */
const MIN_BITS_PER_VALUE = 20;
const MAX_SHARE_OF_CHUNK = 0.2;

/** The filter with its header, and then their checksum. Undefined if it would not pay. */
export function bloomFilterOf(values: StoredValues, chunkBytes: number, region: Region): Uint8Array | undefined {
  if (values.form !== 'text' || values.length < MIN_VALUES) return undefined;
  // Arrow reads only filters whose size is a power of two.
  const byteCount = 2 ** Math.ceil(Math.log2((values.length * MIN_BITS_PER_VALUE) / 8));
  const textBytes = values.offsets[values.length] - values.offsets[0];
  if (textBytes > values.length * MAX_MEAN_BYTES || byteCount > chunkBytes * MAX_SHARE_OF_CHUNK) return undefined;
  const blocks = region.allocate(Uint8Array, byteCount).fill(0);
  region.kernels.addToFilter(placesInFilter(values, byteCount, region).byteOffset, values.length, blocks.byteOffset);
  const onlyChoice = { field_1: {} };
  const header = thriftBytesOf({ field_1: byteCount, field_2: onlyChoice, field_3: onlyChoice, field_4: onlyChoice });
  const filter = Buffer.concat([header, blocks]);
  return Buffer.concat([filter, checksumOf(filter)]);
}
