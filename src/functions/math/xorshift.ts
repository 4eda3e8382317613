// The generator behind Spark's rand(), so that a seed gives the same numbers here.
import { murmurWords } from '../system/murmur.js';

const SCALA_ARRAY_SEED = 0x3c074a61;

export class XorShift {
  #low: number;
  #high: number;
  #spareGaussian: number | undefined;

  constructor(seed: bigint) {
    const bytes = new DataView(new ArrayBuffer(8));
    bytes.setBigInt64(0, seed);
    const words = [bytes.getInt32(0, true), bytes.getInt32(4, true)];
    this.#low = murmurWords(words, SCALA_ARRAY_SEED);
    this.#high = murmurWords(words, this.#low);
  }

  /** The shifts by 21, 35 and 4 of a 64-bit state, on its two words. */
  nextBits(count: number): number {
    const high = this.#high ^ ((this.#high << 21) | (this.#low >>> 11));
    const low = this.#low ^ (this.#low << 21) ^ (high >>> 3);
    this.#high = high ^ ((high << 4) | (low >>> 28));
    this.#low = low ^ (low << 4);
    return this.#low & (-1 >>> (32 - count));
  }

  nextDouble(): number {
    return (this.nextBits(26) * 2 ** 27 + this.nextBits(27)) / 2 ** 53;
  }

  /** Java's polar method, which makes two at a time. */
  nextGaussian(): number {
    const spare = this.#spareGaussian;
    this.#spareGaussian = undefined;
    if (spare !== undefined) return spare;
    for (;;) {
      const x = 2 * this.nextDouble() - 1;
      const y = 2 * this.nextDouble() - 1;
      const square = x * x + y * y;
      if (square >= 1 || square === 0) continue;
      const factor = Math.sqrt((-2 * Math.log(square)) / square);
      this.#spareGaussian = y * factor;
      return x * factor;
    }
  }
}
