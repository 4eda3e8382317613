// XXH64.
const PRIME_1 = 0x9e3779b185ebca87n;
const PRIME_2 = 0xc2b2ae3d27d4eb4fn;
const PRIME_3 = 0x165667b19e3779f9n;
const PRIME_4 = 0x85ebca77c2b2ae63n;
const PRIME_5 = 0x27d4eb2f165667c5n;
const STRIPE_BYTES = 32;

const wrap = (value: bigint) => BigInt.asUintN(64, value);
const rotateLeft = (value: bigint, bits: bigint) => wrap(value << bits) | (wrap(value) >> (64n - bits));
const round = (state: bigint, word: bigint) => wrap(rotateLeft(state + word * PRIME_2, 31n) * PRIME_1);

function hashStripes(bytes: Buffer, end: number, seed: bigint): bigint {
  const lanes = [seed + PRIME_1 + PRIME_2, seed + PRIME_2, seed, seed - PRIME_1];
  for (let at = 0; at < end; at += 8) lanes[(at / 8) % 4] = round(lanes[(at / 8) % 4], bytes.readBigUInt64LE(at));
  const sum = [1n, 7n, 12n, 18n].reduce((total, bits, i) => total + rotateLeft(lanes[i], bits), 0n);
  return lanes.reduce((hash, lane) => wrap((hash ^ round(0n, lane)) * PRIME_1 + PRIME_4), sum);
}

export function xxhash64(bytes: Buffer, seed: bigint): bigint {
  let at = bytes.length - (bytes.length % STRIPE_BYTES);
  let hash = (at > 0 ? hashStripes(bytes, at, seed) : seed + PRIME_5) + BigInt(bytes.length);
  for (; at + 8 <= bytes.length; at += 8)
    hash = rotateLeft(hash ^ round(0n, bytes.readBigUInt64LE(at)), 27n) * PRIME_1 + PRIME_4;
  for (; at + 4 <= bytes.length; at += 4)
    hash = rotateLeft(hash ^ (BigInt(bytes.readUInt32LE(at)) * PRIME_1), 23n) * PRIME_2 + PRIME_3;
  for (; at < bytes.length; at++) hash = rotateLeft(hash ^ (BigInt(bytes[at]) * PRIME_5), 11n) * PRIME_1;
  hash = wrap(hash);
  hash = wrap((hash ^ (hash >> 33n)) * PRIME_2);
  hash = wrap((hash ^ (hash >> 29n)) * PRIME_3);
  return BigInt.asIntN(64, hash ^ (hash >> 32n));
}
