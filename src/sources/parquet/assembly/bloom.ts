// Split-block Bloom filters, as Parquet lays them out.

import { hashBytes } from '../../../core/assembly/xxh64';

const SEED: u64 = 0;
const BLOCK_BYTES: u32 = 32;

/** Gives each value two words: the one that picks its bits, and where its block starts in a filter of this size. */
export function placeInFilter(bytes: usize, offsets: usize, count: u32, filterBytes: u32, places: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const hash = hashBytes(bytes + load<u32>(offsets + i * 4), bytes + load<u32>(offsets + i * 4, 4), SEED);
    store<u32>(places + i * 8, u32(hash));
    store<u32>(places + i * 8, u32(((hash >> 32) * (filterBytes / BLOCK_BYTES)) >> 32) * BLOCK_BYTES, 4);
  }
}

/** One bit for each of the four words. */
function bitsOf(key: u32, salts: v128): v128 {
  const shifts = i32x4.shr_u(i32x4.mul(i32x4.splat(key), salts), 27);
  return i32x4(
    1 << i32x4.extract_lane(shifts, 0),
    1 << i32x4.extract_lane(shifts, 1),
    1 << i32x4.extract_lane(shifts, 2),
    1 << i32x4.extract_lane(shifts, 3),
  );
}

function lowBitsOf(key: u32): v128 {
  return bitsOf(key, i32x4(0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d));
}

function highBitsOf(key: u32): v128 {
  return bitsOf(key, i32x4(0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31));
}

export function addToFilter(places: usize, count: u32, filter: usize): void {
  for (let at = places; at < places + count * 8; at += 8) {
    const key = load<u32>(at);
    const block = filter + load<u32>(at, 4);
    v128.store(block, v128.or(v128.load(block), lowBitsOf(key)));
    v128.store(block, v128.or(v128.load(block, 16), highBitsOf(key)), 16);
  }
}

export function mayBeInFilter(places: usize, count: u32, filter: usize): bool {
  for (let at = places; at < places + count * 8; at += 8) {
    const key = load<u32>(at);
    const block = filter + load<u32>(at, 4);
    const lacking = v128.or(
      v128.andnot(lowBitsOf(key), v128.load(block)),
      v128.andnot(highBitsOf(key), v128.load(block, 16)),
    );
    if (!v128.any_true(lacking)) return true;
  }
  return false;
}
