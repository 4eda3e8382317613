// Numbers that are kept in ascending order as they come and go, for a percentile over a window's frames.

import { grown } from '../../columnar/allocator.js';
import { sortDoubles } from './sort-doubles.js';

/** When more than this have come since it was last read, sorting all anew is faster than placing each. */
const MAX_PLACED = 16;

/** The order of `sortDoubles`. */
const precedes = (a: number, b: number) =>
  a === 0 && b === 0 ? 1 / a < 1 / b : a < b || (Number.isNaN(b) && !Number.isNaN(a));

export class SortedNumbers {
  count = 0;
  #values = new Float64Array(8);
  /** The values from here on have yet to be placed. */
  #sortedCount = 0;

  add(value: number): void {
    if (this.count === this.#values.length) this.#values = grown(this.#values, this.count + 1);
    this.#values[this.count++] = value;
  }

  remove(value: number): void {
    this.#sort();
    const place = this.#placeOf(value);
    this.#values.copyWithin(place, place + 1, this.count);
    this.#sortedCount = --this.count;
  }

  at(rank: number): number {
    this.#sort();
    return this.#values[rank];
  }

  #sort(): void {
    const values = this.#values;
    if (this.count - this.#sortedCount > MAX_PLACED) {
      sortDoubles(values, this.count);
      this.#sortedCount = this.count;
    }
    for (; this.#sortedCount < this.count; this.#sortedCount++) {
      const value = values[this.#sortedCount];
      const place = this.#placeOf(value);
      values.copyWithin(place + 1, place, this.#sortedCount);
      values[place] = value;
    }
  }

  /** The first sorted value that does not precede this one. */
  #placeOf(value: number): number {
    let low = 0;
    let high = this.#sortedCount;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (precedes(this.#values[middle], value)) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
