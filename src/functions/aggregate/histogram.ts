// The streaming histogram of Ben-Haim and Tom-Tov (JMLR 2010), with Spark's rounding and its choice among ties.

import { grown } from '../../columnar/allocator.js';
import type { Fold } from './folds.js';

/** Spark breaks ties between equally close bins with numbers from a java.util.Random with this seed. */
const SEED = 31183;
/** That generator has 48 bits, which are kept as two halves so that their products stay exact. */
const HALF = 2 ** 24;
const MULTIPLIER_HIGH = 0x5de;
const MULTIPLIER_LOW = 0xece66d;

export class Histogram implements Fold {
  /** The center and the height of each bin, in ascending order. */
  #bins = new Float64Array(8);
  #length = 0;
  #randomHigh = 0;
  #randomLow = 0;

  constructor(private readonly maxBinCount: number) {
    this.reset();
  }

  get byteSize(): number {
    return this.#bins.byteLength;
  }

  reset(): void {
    this.#length = 0;
    this.#randomHigh = MULTIPLIER_HIGH;
    this.#randomLow = MULTIPLIER_LOW ^ SEED;
  }

  add(values: Float64Array, start: number, end: number): void {
    for (let i = start; i < end; i++) {
      this.#insert(values[i]);
      if (this.#length > this.maxBinCount * 2) this.#mergeClosest();
    }
  }

  condensed(): Float64Array {
    return this.#bins.subarray(0, this.#length);
  }

  #insert(center: number): void {
    if (this.#length === this.#bins.length) this.#bins = grown(this.#bins, this.#length + 2);
    const bins = this.#bins;
    let at = this.#length;
    while (at > 0 && !(bins[at - 2] <= center)) at -= 2;
    if (at > 0 && bins[at - 2] === center) {
      bins[at - 1]++;
      return;
    }
    for (let from = this.#length - 1; from >= at; from--) bins[from + 2] = bins[from];
    bins[at] = center;
    bins[at + 1] = 1;
    this.#length += 2;
  }

  #mergeClosest(): void {
    const bins = this.#bins;
    let closest = 0;
    let leastGap = bins[2] - bins[0];
    let ties = 1;
    for (let at = 2; at < this.#length - 2; at += 2) {
      const gap = bins[at + 2] - bins[at];
      if (gap < leastGap) {
        closest = at;
        leastGap = gap;
        ties = 1;
      } else if (gap === leastGap && this.#nextDouble() <= 1 / ++ties) closest = at;
    }
    const height = bins[closest + 1] + bins[closest + 3];
    bins[closest] = bins[closest] * (bins[closest + 1] / height) + (bins[closest + 2] / height) * bins[closest + 3];
    bins[closest + 1] = height;
    this.#length -= 2;
    for (let to = closest + 2; to < this.#length; to++) bins[to] = bins[to + 2];
  }

  #nextDouble(): number {
    return (this.#nextBits(26) * 2 ** 27 + this.#nextBits(27)) / 2 ** 53;
  }

  #nextBits(count: number): number {
    const low = this.#randomLow * MULTIPLIER_LOW + 11;
    const high = this.#randomHigh * MULTIPLIER_LOW + this.#randomLow * MULTIPLIER_HIGH + Math.floor(low / HALF);
    this.#randomLow = low & (HALF - 1);
    this.#randomHigh = high & (HALF - 1);
    return (this.#randomHigh << (count - 24)) | (this.#randomLow >>> (48 - count));
  }
}
