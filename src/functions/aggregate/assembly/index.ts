// The marks of approx_count_distinct, from XXH64 with Spark's seed. JavaScript has no cheap 64-bit product, and takes
// ten times as long. Addresses are those of arrays in the instance's memory.
// biome-ignore-all lint/correctness/noPrecisionLoss: AssemblyScript reads these literals as 64-bit integers.

const SEED: u64 = 42;
const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;
const RANK_BITS: u32 = 6;

function round(lane: u64, word: u64): u64 {
  return rotl<u64>(lane + word * PRIME_2, 31) * PRIME_1;
}

function addLane(hash: u64, lane: u64): u64 {
  return (hash ^ round(0, lane)) * PRIME_1 + PRIME_4;
}

function addLong(hash: u64, word: u64): u64 {
  return rotl<u64>(hash ^ round(0, word), 27) * PRIME_1 + PRIME_4;
}

function addInt(hash: u64, word: u32): u64 {
  return rotl<u64>(hash ^ (u64(word) * PRIME_1), 23) * PRIME_2 + PRIME_3;
}

function storeMark(unmixed: u64, indexBits: u32, target: usize): void {
  let hash = (unmixed ^ (unmixed >> 33)) * PRIME_2;
  hash = (hash ^ (hash >> 29)) * PRIME_3;
  hash ^= hash >> 32;
  const rank = clz<u64>((hash << indexBits) | (u64(1) << (indexBits - 1))) + 1;
  store<u32>(target, u32(((hash >> (64 - indexBits)) << RANK_BITS) | rank));
}

export function markInts(source: usize, count: u32, indexBits: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++)
    storeMark(addInt(SEED + PRIME_5 + 4, load<u32>(source + i * 4)), indexBits, target + i * 4);
}

/** Takes the low and the high words from two arrays, each word `stride` bytes after the one before. */
export function markLongs(low: usize, high: usize, stride: u32, count: u32, indexBits: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const word = u64(load<u32>(low + i * stride)) | (u64(load<u32>(high + i * stride)) << 32);
    storeMark(addLong(SEED + PRIME_5 + 8, word), indexBits, target + i * 4);
  }
}

function hashStripes(start: usize, end: usize): u64 {
  let a = SEED + PRIME_1 + PRIME_2;
  let b = SEED + PRIME_2;
  let c = SEED;
  let d = SEED - PRIME_1;
  for (let at = start; at < end; at += 32) {
    a = round(a, load<u64>(at));
    b = round(b, load<u64>(at, 8));
    c = round(c, load<u64>(at, 16));
    d = round(d, load<u64>(at, 24));
  }
  const hash = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18);
  return addLane(addLane(addLane(addLane(hash, a), b), c), d);
}

/** `bytes` is where the first offset points. */
export function markTexts(bytes: usize, offsets: usize, count: u32, indexBits: u32, target: usize): void {
  const origin = bytes - load<u32>(offsets);
  for (let i: u32 = 0; i < count; i++) {
    const start = origin + load<u32>(offsets + i * 4);
    const end = origin + load<u32>(offsets + i * 4, 4);
    let at = end - ((end - start) & 31);
    let hash = (at > start ? hashStripes(start, at) : SEED + PRIME_5) + u64(end - start);
    for (; at + 8 <= end; at += 8) hash = addLong(hash, load<u64>(at));
    for (; at + 4 <= end; at += 4) hash = addInt(hash, load<u32>(at));
    for (; at < end; at++) hash = rotl<u64>(hash ^ (u64(load<u8>(at)) * PRIME_5), 11) * PRIME_1;
    storeMark(hash, indexBits, target + i * 4);
  }
}
