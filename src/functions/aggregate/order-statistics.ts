// The value at a rank among weighted numbers, without sorting them all.

import { scratch, tabulate } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { sortedRows } from '../../columnar/radix-sort.js';
import type { NumberLane } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { DOUBLE } from '../../core/types.js';
import { sortDoubles } from './sort-doubles.js';

const MAX_INSERTION_LENGTH = 24;
/** For more ranks than this, sorting once is faster than a search for each. */
const MAX_SEARCHES = 4;
/** With more values than this, a sample first rules out most of them. */
const MIN_SAMPLED_LENGTH = 2048;

const ASCENDING = [{ expr: { type: DOUBLE }, ascending: true, nullsFirst: true }];

/** Takes values and weights in pairs, and keeps those on one side of the pivot. It has no branch to mispredict. */
function keepSide(pairs: Float64Array, length: number, pivot: number, sign: number): number {
  let keptLength = 0;
  for (let at = 0; at < length; at += 2) {
    const value = pairs[at];
    pairs[keptLength] = value;
    pairs[keptLength + 1] = pairs[at + 1];
    keptLength += bit(value * sign > pivot * sign) << 1;
  }
  return keptLength;
}

/** Ranks one group after another. NaN is the greatest value, -0.0 comes before 0.0, and ranks count from 0. */
export class Ranking {
  /** The total weight. */
  count = 0;
  /** The weight of all but NaN. */
  #numberCount = 0;
  /** The weight of the values before 0.0. */
  #negativeCount = 0;
  #values: NumberLane = new Float64Array(0);
  #weights: NumberLane = new Float64Array(0);
  #start = 0;
  #end = 0;
  /** The values that are being looked at, each followed by its weight. */
  #pairs = new Float64Array(0);
  #length = 0;
  /** If so, the pairs have all values but NaN, and each weight includes those before it. */
  #isSorted = false;
  /** The last search found that this value has the ranks from `#foundStart` up to `#foundEnd`. */
  #found = 0;
  #foundStart = 0;
  #foundEnd = 0;
  #seed = 1;

  /** `searchCount` is about how many places of each group will be asked for. */
  constructor(
    private readonly searchCount: number,
    private readonly hasNegativeZero: boolean,
  ) {}

  /** The arrays must stay as they are while it is asked for ranks. */
  load(values: NumberLane, weights: NumberLane, start: number, end: number): void {
    let count = 0;
    let nanCount = 0;
    let negativeCount = 0;
    for (let i = start; i < end; i++) {
      const value = values[i];
      count += weights[i];
      negativeCount += weights[i] * bit(value < 0);
      if (Number.isNaN(value)) nanCount += weights[i];
      if (this.hasNegativeZero && Object.is(value, -0)) negativeCount += weights[i];
    }
    this.count = count;
    this.#numberCount = count - nanCount;
    this.#negativeCount = negativeCount;
    this.#values = values;
    this.#weights = weights;
    this.#start = start;
    this.#end = end;
    this.#foundStart = this.#foundEnd = -1;
    // A search writes to little of this array, and the pages that it leaves alone cost nothing.
    if ((end - start) * 2 > this.#pairs.length)
      this.#pairs = new Float64Array(Math.max((end - start) * 2, this.#pairs.length * 2));
    this.#isSorted = end - start <= MAX_INSERTION_LENGTH || this.searchCount > MAX_SEARCHES;
    if (this.#isSorted) this.#sort();
  }

  at(rank: number): number {
    const value = this.#find(rank);
    if (value !== 0) return value;
    return rank < this.#negativeCount ? -0 : 0;
  }

  #find(rank: number): number {
    if (rank >= this.#numberCount) return Number.NaN;
    if (this.#isSorted) return this.#bisect(rank);
    if (rank === this.#foundEnd) return this.#leastAbove(this.#found);
    if (rank < this.#foundStart || rank > this.#foundEnd) this.#search(rank);
    return this.#found;
  }

  /** Puts the values from `low` to `high` in the pairs, and gives the weight of those below. */
  #collect(low: number, high: number): number {
    const values = this.#values;
    const weights = this.#weights;
    const pairs = this.#pairs;
    let length = 0;
    let below = 0;
    for (let i = this.#start; i < this.#end; i++) {
      const value = values[i];
      const weight = weights[i];
      pairs[length] = value;
      pairs[length + 1] = weight;
      length += (bit(value >= low) & bit(value <= high) & bit(weight > 0)) << 1;
      below += weight * bit(value < low);
    }
    this.#length = length;
    return below;
  }

  /** Collects some values among which the rank lies, and gives the weight of those below them. */
  #collectAround(rank: number): number {
    const valueCount = this.#end - this.#start;
    if (valueCount >= MIN_SAMPLED_LENGTH) {
      const size = Math.ceil(4 * Math.sqrt(valueCount));
      const sample = scratch.allocate(Float64Array, size);
      for (let i = 0; i < size; i++) sample[i] = this.#values[this.#start + Math.floor(this.#random() * valueCount)];
      sortDoubles(sample, size);
      // The rank's place in the sample is within three standard deviations of this, unless the weights are uneven.
      const place = (rank / this.count) * size;
      const margin = 1.5 * Math.sqrt(size);
      const low = place > margin ? sample[Math.floor(place - margin)] : Number.NEGATIVE_INFINITY;
      const high = place + margin < size ? sample[Math.floor(place + margin)] : Number.POSITIVE_INFINITY;
      const below = this.#collect(low, high);
      let through = below;
      for (let at = 1; at < this.#length; at += 2) through += this.#pairs[at];
      if (below <= rank && rank < through) return below;
    }
    return this.#collect(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY);
  }

  #sort(): void {
    this.#collect(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY);
    const pairs = this.#pairs;
    const length = this.#length;
    if (length > MAX_INSERTION_LENGTH * 16) {
      const unsorted = pairs.slice(0, length);
      const values = tabulate(Float64Array, length / 2, (i) => unsorted[i * 2]);
      const order = sortedRows([numberVector(values)], ASCENDING, values.length);
      for (let i = 0; i < order.length; i++) {
        pairs[i * 2] = unsorted[order[i] * 2];
        pairs[i * 2 + 1] = unsorted[order[i] * 2 + 1];
      }
    }
    for (let next = 2; next < length; next += 2) {
      const value = pairs[next];
      const weight = pairs[next + 1];
      let at = next;
      for (; at > 0 && pairs[at - 2] > value; at -= 2) {
        pairs[at] = pairs[at - 2];
        pairs[at + 1] = pairs[at - 1];
      }
      pairs[at] = value;
      pairs[at + 1] = weight;
    }
    for (let at = 3; at < length; at += 2) pairs[at] += pairs[at - 2];
  }

  #bisect(rank: number): number {
    let low = 0;
    let high = this.#length / 2 - 1;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#pairs[middle * 2 + 1] > rank) high = middle;
      else low = middle + 1;
    }
    return this.#pairs[low * 2];
  }

  #leastAbove(bound: number): number {
    const values = this.#values;
    let least = Number.POSITIVE_INFINITY;
    for (let i = this.#start; i < this.#end; i++) {
      const value = values[i];
      // Each test alone would mispredict, but they seldom hold together.
      if ((bit(value < least) & bit(value > bound)) !== 0 && this.#weights[i] > 0) least = value;
    }
    return least;
  }

  /** Hoare's selection: weighs what lies below a pivot, and goes on with the side that has the rank. */
  #search(rank: number): void {
    let start = this.#collectAround(rank);
    let length = this.#length;
    const pairs = this.#pairs;
    for (;;) {
      const pivot = this.#pivotIn(pairs, length);
      let below = 0;
      let equal = 0;
      for (let at = 0; at < length; at += 2) {
        below += pairs[at + 1] * bit(pairs[at] < pivot);
        equal += pairs[at + 1] * bit(pairs[at] === pivot);
      }
      this.#found = pivot;
      this.#foundStart = start + below;
      this.#foundEnd = start + below + equal;
      const isAbove = rank >= this.#foundEnd;
      if (!isAbove && rank >= this.#foundStart) return;
      if (isAbove) start = this.#foundEnd;
      length = keepSide(pairs, length, pivot, isAbove ? 1 : -1);
      // Weights beyond 2^53 are rounded, and may not add up to the rank.
      if (length === 0) return;
    }
  }

  /** The median of three values at irregular places. */
  #pivotIn(pairs: Float64Array, length: number): number {
    const a = pairs[(this.#random() * length) & ~1];
    const b = pairs[(this.#random() * length) & ~1];
    const c = pairs[(this.#random() * length) & ~1];
    return Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
  }

  /** From 0 up to 1. */
  #random(): number {
    this.#seed = (Math.imul(this.#seed, 1664525) + 1013904223) & 0x3fffffff;
    return this.#seed * 2 ** -30;
  }
}
