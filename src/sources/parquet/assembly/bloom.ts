// Split-block Bloom filters, and XXH64 with the seed 0, by which Parquet places values in them.

const PRIME_1: u64 = (u64(0x9e3779b1) << 32) | 0x85ebca87;
const PRIME_2: u64 = (u64(0xc2b2ae3d) << 32) | 0x27d4eb4f;
const PRIME_3: u64 = (u64(0x165667b1) << 32) | 0x9e3779f9;
const PRIME_4: u64 = (u64(0x85ebca77) << 32) | 0xc2b2ae63;
const PRIME_5: u64 = (u64(0x27d4eb2f) << 32) | 0x165667c5;

const BLOCK_BYTES: u32 = 32;

function round(lane: u64, input: u64): u64 {
  return rotl<u64>(lane + input * PRIME_2, 31) * PRIME_1;
}

function withLane(hash: u64, lane: u64): u64 {
  return (hash ^ round(0, lane)) * PRIME_1 + PRIME_4;
}

/** For a whole number of stripes, of 32 bytes each. */
function hashOfStripes(start: usize, end: usize): u64 {
  let a = PRIME_1 + PRIME_2;
  let b = PRIME_2;
  let c: u64 = 0;
  let d = 0 - PRIME_1;
  for (let at = start; at < end; at += 32) {
    a = round(a, load<u64>(at));
    b = round(b, load<u64>(at, 8));
    c = round(c, load<u64>(at, 16));
    d = round(d, load<u64>(at, 24));
  }
  const sum = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18);
  return withLane(withLane(withLane(withLane(sum, a), b), c), d);
}

function hashOf(start: usize, length: u32): u64 {
  const end = start + length;
  let at = start + (length & ~31);
  let hash = (length >= 32 ? hashOfStripes(start, at) : PRIME_5) + length;
  for (; at + 8 <= end; at += 8) hash = rotl<u64>(hash ^ round(0, load<u64>(at)), 27) * PRIME_1 + PRIME_4;
  for (; at + 4 <= end; at += 4) hash = rotl<u64>(hash ^ (u64(load<u32>(at)) * PRIME_1), 23) * PRIME_2 + PRIME_3;
  for (; at < end; at++) hash = rotl<u64>(hash ^ (u64(load<u8>(at)) * PRIME_5), 11) * PRIME_1;
  hash = (hash ^ (hash >> 33)) * PRIME_2;
  hash = (hash ^ (hash >> 29)) * PRIME_3;
  return hash ^ (hash >> 32);
}

/** Gives each value two words: the one that picks its bits, and where its block starts in a filter of this size. */
export function placeInFilter(bytes: usize, offsets: usize, count: u32, filterBytes: u32, places: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const start = load<u32>(offsets + i * 4);
    const hash = hashOf(bytes + start, load<u32>(offsets + i * 4, 4) - start);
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
