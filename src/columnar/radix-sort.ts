// A stable sort of rows by several keys: by the first word of their keys, then each run of ties by the next word.

import type { DataType } from '../core/types.js';
import { arena } from './allocator.js';
import { bit } from './loops.js';
import { sequence } from './select.js';
import { inSlices } from './slices.js';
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

/** These two compare each word with the next, from `first` on. */
function findVaryingBits(start: number, end: number, _: number, first: number, words: Int32Array, bits: Int32Array) {
  let varying = bits[0];
  for (let i = first + start; i < first + end; i++) varying |= words[i] ^ words[i + 1];
  bits[0] = varying;
  return 0;
}

/** It stops with -1 at a word that is below the one before it. */
function checkOrder(start: number, end: number, _: number, first: number, words: Int32Array): number {
  let descents = 0;
  for (let i = first + start; i < first + end; i++) descents |= bit(isBelow(words[i + 1], words[i]));
  return 0 - descents;
}

/** Rows with their words, which a pass of the sort moves from one side to the other. */
type Side = Readonly<{ words: Int32Array; rows: Int32Array }>;

function countDigits(
  start: number,
  end: number,
  _: number,
  first: number,
  words: Int32Array,
  shift: number,
  mask: number,
  counts: Int32Array,
): number {
  for (let i = first + start; i < first + end; i++) counts[(words[i] >> shift) & mask]++;
  return 0;
}

function countsToPlaces(counts: Int32Array, digitCount: number, first: number): void {
  for (let digit = 0, at = first; digit < digitCount; digit++) {
    const count = counts[digit];
    counts[digit] = at;
    at += count;
  }
}

function moveByDigit(
  start: number,
  end: number,
  _: number,
  first: number,
  { words, rows }: Side,
  { words: toWords, rows: toRows }: Side,
  shift: number,
  mask: number,
  places: Int32Array,
): number {
  for (let i = first + start; i < first + end; i++) {
    const word = words[i];
    const at = places[(word >> shift) & mask]++;
    toWords[at] = word;
    toRows[at] = rows[i];
  }
  return 0;
}

class Sorter {
  readonly rows: Int32Array;
  readonly #words: Int32Array;
  readonly #spare: Side;
  /** The runs that are left to sort, each as its start, its end, a key and a depth in that key. */
  readonly #pending: number[] = [];
  readonly #counts = arena.allocate(Int32Array, 1 << MAX_DIGIT_BITS);

  constructor(
    private readonly sources: readonly WordSource[],
    rowCount: number,
  ) {
    this.rows = sequence(0, rowCount, arena);
    this.#words = arena.allocate(Int32Array, rowCount);
    this.#spare = { words: arena.allocate(Int32Array, rowCount), rows: arena.allocate(Int32Array, rowCount) };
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
    const rowCount = end - start;
    if (inSlices(checkOrder, rowCount - 1, start, this.#words) === 0) return;
    const counts = this.#counts;
    const bits = new Int32Array(1);
    inSlices(findVaryingBits, rowCount - 1, start, this.#words, bits);
    const [varying] = bits;
    const lowest = 31 - Math.clz32(varying & -varying);
    const highest = 32 - Math.clz32(varying);
    const passes = Math.ceil((highest - lowest) / Math.min(MAX_DIGIT_BITS, 32 - Math.clz32(rowCount)));
    const digitBits = Math.ceil((highest - lowest) / passes);
    const mask = (1 << digitBits) - 1;
    let from: Side = { words: this.#words, rows: this.rows };
    let to = this.#spare;
    for (let shift = lowest; shift < highest; shift += digitBits) {
      counts.fill(0, 0, mask + 1);
      inSlices(countDigits, rowCount, start, from.words, shift, mask, counts);
      countsToPlaces(counts, mask + 1, start);
      inSlices(moveByDigit, rowCount, start, from, to, shift, mask, counts);
      [from, to] = [to, from];
    }
    if (from.rows === this.rows) return;
    this.rows.set(from.rows.subarray(start, end), start);
    this.#words.set(from.words.subarray(start, end), start);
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
