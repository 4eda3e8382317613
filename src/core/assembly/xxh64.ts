// XXH64, for the AssemblyScript modules. Spark's sketches use it with the seed 42, Parquet's Bloom filters with 0.
// biome-ignore-all lint/correctness/noPrecisionLoss: AssemblyScript reads these literals as 64-bit integers.

const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;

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

function mixed(unmixed: u64): u64 {
  let hash = (unmixed ^ (unmixed >> 33)) * PRIME_2;
  hash = (hash ^ (hash >> 29)) * PRIME_3;
  return hash ^ (hash >> 32);
}

/** For a whole number of stripes, of 32 bytes each. */
function hashStripes(start: usize, end: usize, seed: u64): u64 {
  let a = seed + PRIME_1 + PRIME_2;
  let b = seed + PRIME_2;
  let c = seed;
  let d = seed - PRIME_1;
  for (let at = start; at < end; at += 32) {
    a = round(a, load<u64>(at));
    b = round(b, load<u64>(at, 8));
    c = round(c, load<u64>(at, 16));
    d = round(d, load<u64>(at, 24));
  }
  const hash = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18);
  return addLane(addLane(addLane(addLane(hash, a), b), c), d);
}

export function hashInt(word: u32, seed: u64): u64 {
  return mixed(addInt(seed + PRIME_5 + 4, word));
}

export function hashLong(word: u64, seed: u64): u64 {
  return mixed(addLong(seed + PRIME_5 + 8, word));
}

export function hashBytes(start: usize, end: usize, seed: u64): u64 {
  let at = end - ((end - start) & 31);
  let hash = (at > start ? hashStripes(start, at, seed) : seed + PRIME_5) + u64(end - start);
  for (; at + 8 <= end; at += 8) hash = addLong(hash, load<u64>(at));
  for (; at + 4 <= end; at += 4) hash = addInt(hash, load<u32>(at));
  for (; at < end; at++) hash = rotl<u64>(hash ^ (u64(load<u8>(at)) * PRIME_5), 11) * PRIME_1;
  return mixed(hash);
}
