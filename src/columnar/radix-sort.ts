// A stable sort of rows by several keys: by the first word of their keys, then each run of ties by the next word.

import type { DataType } from '../core/types.js';
import { arena } from './allocator.js';
import { bit } from './loops.js';
import { sequence } from './select.js';
import type { SortOrder } from './sort-words.js';
import { type WordSource, wordSourcesOf } from './sort-words.js';
import type { Vector } from './vector.js';

/** What sorting needs of a plan's sort key. */
type SortKey = SortOrder & Readonly<{ expr: Readonly<{ type: DataType }> }>;

const MAX_INSERTION_ROWS = 32;
const MAX_DIGIT_BITS = 11;
const SIGN_BIT = 1 << 31;

/** Compares words as unsigned. With `>>> 0`, V8 compiles for small numbers and discards that code again and again. */
const isBelow = (a: number, b: number) => (a ^ SIGN_BIT) < (b ^ SIGN_BIT);

class Sorter {
  readonly rows: Int32Array;
  readonly #words: Int32Array;
  readonly #spareRows: Int32Array;
  readonly #spareWords: Int32Array;
  /** The runs that are left to sort, each as its start, its end, a key and a depth in that key. */
  readonly #pending: number[] = [];
  readonly #counts = arena.allocate(Int32Array, 1 << MAX_DIGIT_BITS);

  constructor(
    private readonly sources: readonly WordSource[],
    rowCount: number,
  ) {
    this.rows = sequence(0, rowCount, arena);
    this.#words = arena.allocate(Int32Array, rowCount);
    this.#spareRows = arena.allocate(Int32Array, rowCount);
    this.#spareWords = arena.allocate(Int32Array, rowCount);
  }

  /** Sorts the rows from `start` up to `end` among themselves. */
  sortRange(start: number, end: number): void {
    if (end - start > 1) this.sort(end, 0, start, end);
  }

  /** Only the first `limit` places need be right, and only ties with a row from `firstRefined` on need be broken. */
  sort(limit: number, firstRefined = 0, firstRow = 0, endRow = this.rows.length): void {
    const words = this.#words;
    const pending = this.#pending;
    if (this.sources.length > 0) pending.push(firstRow, endRow, 0, 0);
    while (pending.length > 0) {
      const depth = pending.pop()!;
      const key = pending.pop()!;
      const end = pending.pop()!;
      const start = pending.pop()!;
      const source = this.sources[key];
      source.fill(this.rows, start, end, depth, words);
      if (end - start <= MAX_INSERTION_ROWS) this.#insertionSort(start, end);
      else this.#radixSort(start, end);
      for (let first = start, i = start + 1; i <= end && first < limit; i++) {
        if (i < end && words[i] === words[first]) continue;
        const isOpen = i - first > 1 && this.rows[i - 1] >= firstRefined;
        if (isOpen && source.continues(words[first], depth)) pending.push(first, i, key, depth + 1);
        else if (isOpen && key + 1 < this.sources.length) pending.push(first, i, key + 1, 0);
        first = i;
      }
    }
  }

  #insertionSort(start: number, end: number): void {
    const { rows } = this;
    const words = this.#words;
    for (let i = start + 1; i < end; i++) {
      const word = words[i];
      const row = rows[i];
      let at = i;
      for (; at > start && isBelow(word, words[at - 1]); at--) {
        words[at] = words[at - 1];
        rows[at] = rows[at - 1];
      }
      words[at] = word;
      rows[at] = row;
    }
  }

  /** Sorts on just the bits in which the words differ, least significant digit first. */
  #radixSort(start: number, end: number): void {
    let words = this.#words;
    let rows = this.rows;
    let spareWords = this.#spareWords;
    let spareRows = this.#spareRows;
    let varying = 0;
    let descents = 0;
    for (let i = start + 1; i < end; i++) {
      varying |= words[i] ^ words[i - 1];
      descents |= bit(isBelow(words[i], words[i - 1]));
    }
    if (descents === 0) return;
    const lowest = 31 - Math.clz32(varying & -varying);
    const highest = 32 - Math.clz32(varying);
    const passes = Math.ceil((highest - lowest) / Math.min(MAX_DIGIT_BITS, 32 - Math.clz32(end - start)));
    const digitBits = Math.ceil((highest - lowest) / passes);
    for (let shift = lowest; shift < highest; shift += digitBits) {
      this.#distribute(words, rows, spareWords, spareRows, start, end, shift, (1 << digitBits) - 1);
      [words, spareWords] = [spareWords, words];
      [rows, spareRows] = [spareRows, rows];
    }
    if (rows === this.rows) return;
    this.rows.set(rows.subarray(start, end), start);
    this.#words.set(words.subarray(start, end), start);
  }

  #distribute(
    words: Int32Array,
    rows: Int32Array,
    toWords: Int32Array,
    toRows: Int32Array,
    start: number,
    end: number,
    shift: number,
    mask: number,
  ): void {
    const counts = this.#counts.fill(0, 0, mask + 1);
    for (let i = start; i < end; i++) counts[(words[i] >>> shift) & mask]++;
    for (let digit = 0, at = start; digit <= mask; digit++) {
      const count = counts[digit];
      counts[digit] = at;
      at += count;
    }
    for (let i = start; i < end; i++) {
      const word = words[i];
      const at = counts[(word >>> shift) & mask]++;
      toWords[at] = word;
      toRows[at] = rows[i];
    }
  }
}

const sorterOf = (vectors: readonly Vector[], keys: readonly SortKey[], rowCount: number) =>
  new Sorter(
    vectors.flatMap((vector, i) => wordSourcesOf(vector, keys[i].expr.type, keys[i])),
    rowCount,
  );

/** The first `limit` rows in the order of the keys, whose values are in `vectors`. */
export function sortedRows(
  vectors: readonly Vector[],
  keys: readonly SortKey[],
  rowCount: number,
  limit = rowCount,
): Int32Array {
  const sorter = sorterOf(vectors, keys, rowCount);
  sorter.sort(limit);
  return sorter.rows.subarray(0, Math.min(limit, rowCount));
}

/** Sorts the elements of each list. `vectors` have the keys of the elements, and `offsets` start at 0. */
export function sortedInLists(offsets: Int32Array, vectors: readonly Vector[], keys: readonly SortKey[]): Int32Array {
  const sorter = sorterOf(vectors, keys, offsets[offsets.length - 1]);
  for (let row = 1; row < offsets.length; row++) sorter.sortRange(offsets[row - 1], offsets[row]);
  return sorter.rows;
}

/** Groups rows by which splitters they lie between. In `vectors` the splitters follow the rows. */
export function rowsBetweenSplitters(
  vectors: readonly Vector[],
  keys: readonly SortKey[],
  rowCount: number,
  splitterCount: number,
): { starts: Int32Array; rows: Int32Array } {
  const sorter = sorterOf(vectors, keys, rowCount + splitterCount);
  sorter.sort(Number.POSITIVE_INFINITY, rowCount);
  const { rows } = sorter;
  const starts = new Int32Array(splitterCount + 2).fill(rowCount, -1);
  for (let i = 0, passed = 0; i < rows.length; i++) {
    if (rows[i] < rowCount) rows[i - passed] = rows[i];
    else starts[passed + 1] = i - passed++;
  }
  return { starts, rows: rows.subarray(0, rowCount) };
}
