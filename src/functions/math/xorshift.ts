// The generator behind Spark's rand(), so that a seed gives the same numbers here.
import type { Evaluator, RowContext } from '../definition.js';

const rotateLeft = (word: number, bits: number) => (word << bits) | (word >>> (32 - bits));

/** MurmurHash3 of eight bytes, given as two little-endian words. */
function murmur(words: readonly number[], seed: number): number {
  let hash = seed;
  for (const word of words)
    hash =
      (Math.imul(rotateLeft(hash ^ Math.imul(rotateLeft(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593), 13), 5) +
        0xe6546b64) |
      0;
  hash ^= 8;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

const SCALA_ARRAY_SEED = 0x3c074a61;

export class XorShift {
  #low: number;
  #high: number;

  constructor(seed: bigint) {
    const bytes = new DataView(new ArrayBuffer(8));
    bytes.setBigInt64(0, seed);
    const words = [bytes.getInt32(0, true), bytes.getInt32(4, true)];
    this.#low = murmur(words, SCALA_ARRAY_SEED);
    this.#high = murmur(words, this.#low);
  }

  /** The shifts by 21, 35 and 4 of a 64-bit state, on its two words. */
  nextBits(count: number): number {
    const high = this.#high ^ ((this.#high << 21) | (this.#low >>> 11));
    const low = this.#low ^ (this.#low << 21) ^ (high >>> 3);
    this.#high = high ^ ((high << 4) | (low >>> 28));
    this.#low = low ^ (low << 4);
    return this.#low & (2 ** count - 1);
  }

  nextDouble(): number {
    return (this.nextBits(26) * 2 ** 27 + this.nextBits(27)) / 2 ** 53;
  }
}

/** A generator that starts afresh, from the seed plus the partition's number, with each partition. */
export function perPartition(seed: Evaluator, context: RowContext): (row: number) => XorShift {
  let current: { partition: number; generator: XorShift } | undefined;
  return (row) => {
    const { partition } = context;
    if (current?.partition !== partition)
      current = { partition, generator: new XorShift(((seed(row) as bigint | null) ?? 0n) + BigInt(partition)) };
    return current.generator;
  };
}
