// An immutable set of row numbers, kept as runs of consecutive ones. It is one typed array, so it travels to workers.
// Each run takes three places: its first number, the number after its last, and how many numbers come before it.

import { NumberList } from './number-list.js';

export type RowSet = Float64Array;

const RUN_WIDTH = 3;

export const NO_ROWS: RowSet = new Float64Array(0);

export const rowRange = (first: number, end: number): RowSet =>
  first < end ? Float64Array.of(first, end, 0) : NO_ROWS;

export const runCountOf = (rows: RowSet) => rows.length / RUN_WIDTH;
export const runFirst = (rows: RowSet, run: number) => rows[run * RUN_WIDTH];
export const runEnd = (rows: RowSet, run: number) => rows[run * RUN_WIDTH + 1];
const countBeforeRun = (rows: RowSet, run: number) => rows[run * RUN_WIDTH + 2];
const countThroughRun = (rows: RowSet, run: number) =>
  countBeforeRun(rows, run) + runEnd(rows, run) - runFirst(rows, run);

export const sizeOf = (rows: RowSet) => (rows.length === 0 ? 0 : countThroughRun(rows, runCountOf(rows) - 1));

/** The least number of a set that is not empty, and the number after its greatest. */
export const spanOf = (rows: RowSet) => ({ first: runFirst(rows, 0), end: runEnd(rows, runCountOf(rows) - 1) });

/** Takes runs in ascending order, and joins those that touch. */
export class RowSetBuilder {
  readonly #places = new NumberList();
  #size = 0;

  add(first: number, end: number): void {
    if (first >= end) return;
    const places = this.#places;
    if (places.fromEnd(-2) === first) places.setFromEnd(-2, end);
    else {
      places.push(first);
      places.push(end);
      places.push(this.#size);
    }
    this.#size += end - first;
  }

  addAll(rows: RowSet): void {
    for (let run = 0; run < runCountOf(rows); run++) this.add(runFirst(rows, run), runEnd(rows, run));
  }

  build(): RowSet {
    return this.#places.toArray();
  }
}

/** The least index below `count` that passes the test, or `count`. All indexes after one that passes must pass too. */
export function firstIndexWhere(count: number, passes: (index: number) => boolean): number {
  let low = 0;
  let high = count;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

const firstRunPast = (rows: RowSet, number: number) =>
  firstIndexWhere(runCountOf(rows), (run) => runEnd(rows, run) > number);

/** How many of the set's numbers are less than this one. */
export function rankOf(rows: RowSet, number: number): number {
  const run = firstRunPast(rows, number);
  if (run === runCountOf(rows)) return sizeOf(rows);
  return countBeforeRun(rows, run) + Math.max(0, number - runFirst(rows, run));
}

/** The number that has `rank` smaller ones in the set. */
export function numberAt(rows: RowSet, rank: number): number {
  const run = firstIndexWhere(runCountOf(rows), (candidate) => countThroughRun(rows, candidate) > rank);
  return runFirst(rows, run) + rank - countBeforeRun(rows, run);
}

export function intersection(rows: RowSet, others: RowSet): RowSet {
  const common = new RowSetBuilder();
  if (rows.length === 0 || others.length === 0) return NO_ROWS;
  let run = firstRunPast(rows, runFirst(others, 0));
  let other = firstRunPast(others, runFirst(rows, 0));
  while (run < runCountOf(rows) && other < runCountOf(others)) {
    const end = Math.min(runEnd(rows, run), runEnd(others, other));
    common.add(Math.max(runFirst(rows, run), runFirst(others, other)), end);
    if (runEnd(rows, run) === end) run++;
    else other++;
  }
  return common.build();
}

export function within(rows: RowSet, first: number, end: number): RowSet {
  const isInside = rows.length === 0 || (first <= spanOf(rows).first && spanOf(rows).end <= end);
  return isInside ? rows : intersection(rows, rowRange(first, end));
}

export function difference(rows: RowSet, removed: RowSet): RowSet {
  if (rows.length === 0 || removed.length === 0) return rows;
  const kept = new RowSetBuilder();
  let hole = firstRunPast(removed, runFirst(rows, 0));
  for (let run = 0; run < runCountOf(rows); run++) {
    const end = runEnd(rows, run);
    let first = runFirst(rows, run);
    while (hole < runCountOf(removed) && runFirst(removed, hole) < end) {
      kept.add(first, runFirst(removed, hole));
      first = Math.max(first, runEnd(removed, hole));
      // A hole that reaches beyond this run may cut the next one too.
      if (first > end) break;
      hole++;
    }
    kept.add(first, end);
  }
  return kept.build();
}

/** Joins sets of which each lies wholly before the next. */
export function joinedSets(sets: readonly RowSet[]): RowSet {
  if (sets.length === 1) return sets[0];
  const all = new RowSetBuilder();
  for (const rows of sets) all.addAll(rows);
  return all.build();
}

/** The places that the numbers of `part` have among those of `whole`, which holds them all. */
export function positionsIn(whole: RowSet, part: RowSet): RowSet {
  const positions = new RowSetBuilder();
  for (let run = 0; run < runCountOf(part); run++) {
    const position = rankOf(whole, runFirst(part, run));
    positions.add(position, position + runEnd(part, run) - runFirst(part, run));
  }
  return positions.build();
}

/** Writes each number, less `offset`, into an array of the set's size. */
export function listInto<T extends Int32Array | Float64Array>(target: T, rows: RowSet, offset = 0): T {
  let at = 0;
  for (let run = 0; run < runCountOf(rows); run++) {
    const end = runEnd(rows, run) - offset;
    for (let number = runFirst(rows, run) - offset; number < end; number++) target[at++] = number;
  }
  return target;
}
