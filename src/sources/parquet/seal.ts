// Parquet has checksums for pages but none for the footer, where a flipped bit can change a type or a bound. So Hearth
// puts one just before the footer, in bytes that nothing refers to and other readers never see.
import { crc32 } from 'node:zlib';

const MARK = Buffer.from('\0hearth\x01', 'latin1');
const CHECKSUM_AT = MARK.length + 4;
export const SEAL_BYTES = CHECKSUM_AT + 4;

export function sealOf(footer: Uint8Array): Buffer {
  const seal = Buffer.concat([MARK], SEAL_BYTES);
  seal.writeUInt32LE(footer.length, MARK.length);
  seal.writeUInt32LE(crc32(footer), CHECKSUM_AT);
  return seal;
}

/**
 * Says whether the footer is sealed. `before` are the bytes before it. A seal of another length is left from a footer
 * that a tool has replaced.
 */
export function checkSeal(before: Uint8Array, footer: Uint8Array, isRequired: boolean): boolean {
  const found = before.subarray(-SEAL_BYTES);
  const expected = sealOf(footer);
  const isSealed = expected.subarray(0, CHECKSUM_AT).equals(found.subarray(0, CHECKSUM_AT));
  if ((isSealed || isRequired) && !expected.equals(found))
    throw new Error('its footer fails its checksum, so the file is damaged');
  return isSealed;
}

export const CHECKSUM_BYTES = 4;

/** In a sealed file, this follows each page index and Bloom filter. */
export function checksumOf(index: Uint8Array): Buffer {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(index));
  return checksum;
}
