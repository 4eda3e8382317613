// The value at a rank among weighted numbers, without sorting them all.

import { grown, scratch, tabulate, withScratch } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { sortedRows } from '../../columnar/radix-sort.js';
import { pick } from '../../columnar/select.js';
import type { NumberLane } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { DOUBLE } from '../../core/types.js';

const MAX_INSERTION_LENGTH = 24;
/** For more ranks than this, sorting once is faster than a search for each. */
const MAX_SEARCHES = 4;
/** Below this length the built-in sort beats a radix sort. */
const MIN_RADIX_LENGTH = 2048;

const ASCENDING = [{ expr: { type: DOUBLE }, ascending: true, nullsFirst: true }];
const orderOf = (values: Float64Array) => sortedRows([numberVector(values)], ASCENDING, values.length);

/** Sorts the first `length` values as Java does: -0.0 comes before 0.0, and NaN last. */
export function sortDoubles(values: Float64Array, length: number): void {
  let isPlain = true;
  for (let i = 0; i < length; i++) if (Number.isNaN(values[i]) || Object.is(values[i], -0)) isPlain = false;
  if (isPlain && length <= MAX_INSERTION_LENGTH) {
    for (let i = 1; i < length; i++) {
      const value = values[i];
      let at = i;
      for (; at > 0 && values[at - 1] > value; at--) values[at] = values[at - 1];
      values[at] = value;
    }
    return;
  }
  const used = values.subarray(0, length);
  if (!isPlain || length < MIN_RADIX_LENGTH) used.sort();
  else withScratch(() => used.set(pick(used, orderOf(used), scratch)));
}

/** Takes values and weights in pairs, and copies those on one side of the pivot. It has no branch to mispredict. */
function keepSide(pairs: Float64Array, length: number, pivot: number, sign: number, kept: Float64Array): number {
  let keptLength = 0;
  for (let at = 0; at < length; at += 2) {
    const value = pairs[at];
    kept[keptLength] = value;
    kept[keptLength + 1] = pairs[at + 1];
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
  /** Each value but NaN, and its weight. */
  #pairs = new Float64Array(0);
  #length = 0;
  /** If so, each weight includes those before it. */
  #isSorted = false;
  #candidates = new Float64Array(0);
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

  load(values: NumberLane, weights: NumberLane, start: number, end: number): void {
    if ((end - start) * 2 > this.#pairs.length) this.#pairs = grown(new Float64Array(0), (end - start) * 2 + 64);
    const pairs = this.#pairs;
    let length = 0;
    let numberCount = 0;
    let nanCount = 0;
    let negativeCount = 0;
    for (let i = start; i < end; i++) {
      if (Number.isNaN(values[i])) nanCount += weights[i];
      else if (weights[i] > 0) {
        pairs[length++] = values[i];
        pairs[length++] = weights[i];
        numberCount += weights[i];
        if (values[i] < 0 || (this.hasNegativeZero && Object.is(values[i], -0))) negativeCount += weights[i];
      }
    }
    this.count = numberCount + nanCount;
    this.#numberCount = numberCount;
    this.#negativeCount = negativeCount;
    this.#length = length;
    this.#foundStart = this.#foundEnd = -1;
    this.#isSorted = length <= MAX_INSERTION_LENGTH * 2 || this.searchCount > MAX_SEARCHES;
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

  #sort(): void {
    const pairs = this.#pairs;
    const length = this.#length;
    if (length > MAX_INSERTION_LENGTH * 16) {
      const unsorted = pairs.slice(0, length);
      const order = orderOf(tabulate(Float64Array, length / 2, (i) => unsorted[i * 2]));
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
    const pairs = this.#pairs;
    let least = Number.POSITIVE_INFINITY;
    for (let at = 0; at < this.#length; at += 2) {
      const value = pairs[at];
      // The first test seldom holds for a value above the bound, and the two together take one branch.
      if ((bit(value < least) & bit(value > bound)) !== 0) least = value;
    }
    return least;
  }

  /** Hoare's selection: weighs what lies below a pivot, and goes on with the side that has the rank. */
  #search(rank: number): void {
    if (this.#length > this.#candidates.length) this.#candidates = grown(new Float64Array(0), this.#pairs.length);
    let pairs = this.#pairs;
    let length = this.#length;
    let start = 0;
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
      length = keepSide(pairs, length, pivot, isAbove ? 1 : -1, this.#candidates);
      pairs = this.#candidates;
      // Weights beyond 2^53 are rounded, and may not add up to the rank.
      if (length === 0) return;
    }
  }

  /** The median of three values at irregular places. */
  #pivotIn(pairs: Float64Array, length: number): number {
    const a = pairs[this.#placeBelow(length)];
    const b = pairs[this.#placeBelow(length)];
    const c = pairs[this.#placeBelow(length)];
    return Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
  }

  #placeBelow(length: number): number {
    this.#seed = (Math.imul(this.#seed, 1664525) + 1013904223) & 0x3fffffff;
    return (this.#seed * 2 ** -30 * length) & ~1;
  }
}
