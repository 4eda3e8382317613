// The marks of approx_count_distinct, from XXH64 with Spark's seed. JavaScript has no cheap 64-bit product, and takes
// ten times as long. Addresses are those of arrays in the instance's memory.

import { hashBytes, hashInt, hashLong } from '../../../core/assembly/xxh64';

const SEED: u64 = 42;
const RANK_BITS: u32 = 6;

function storeMark(hash: u64, indexBits: u32, target: usize): void {
  const rank = clz<u64>((hash << indexBits) | (u64(1) << (indexBits - 1))) + 1;
  store<u32>(target, u32(((hash >> (64 - indexBits)) << RANK_BITS) | rank));
}

export function markInts(source: usize, count: u32, indexBits: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) storeMark(hashInt(load<u32>(source + i * 4), SEED), indexBits, target + i * 4);
}

/** Takes the low and the high words from two arrays, each word `stride` bytes after the one before. */
export function markLongs(low: usize, high: usize, stride: u32, count: u32, indexBits: u32, target: usize): void {
  for (let i: u32 = 0; i < count; i++) {
    const word = u64(load<u32>(low + i * stride)) | (u64(load<u32>(high + i * stride)) << 32);
    storeMark(hashLong(word, SEED), indexBits, target + i * 4);
  }
}

/** `bytes` is where the first offset points. */
export function markTexts(bytes: usize, offsets: usize, count: u32, indexBits: u32, target: usize): void {
  const origin = bytes - load<u32>(offsets);
  for (let i: u32 = 0; i < count; i++) {
    const start = origin + load<u32>(offsets + i * 4);
    const end = origin + load<u32>(offsets + i * 4, 4);
    storeMark(hashBytes(start, end, SEED), indexBits, target + i * 4);
  }
}
