// From the key numbers of probe rows to pairs of rows. Each loop is a small function of its own, which V8 compiles quickly.

import { scratch } from '../../columnar/allocator.js';
import { bit, unrolledLoop } from '../../columnar/loops.js';
import { pick, sequence } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { NOT_FOUND } from '../../columnar/text-set.js';
import { js } from '../../core/code.js';
import { areAllFound } from '../hashing/ids.js';
import type { JoinTable, Matches } from './join-table.js';

export type Pairs = Readonly<{ probeRows: Int32Array; buildRows: Int32Array }>;

/**
 * Walks the pairs of a batch's rows, in the order of those rows and a bounded number at a time.
 * Setting a row's id to NOT_FOUND skips the rest of its pairs.
 */
export interface PairCursor {
  readonly isDone: boolean;
  next(capacity: number): Pairs;
}

export function foundFlags(ids: Int32Array): Uint8Array {
  const flags = scratch.allocate(Uint8Array, ids.length);
  for (let row = 0; row < ids.length; row++) flags[row] = ~ids[row] >>> 31;
  return flags;
}

/** Notes in `found` that these rows have a pair, and spares them the rest of their matches. */
export function settleRows(rows: Int32Array, ids: Int32Array, found: Int32Array): true {
  for (let i = 0; i < rows.length; i++) {
    found[rows[i]] = 0;
    ids[rows[i]] = NOT_FOUND;
  }
  return true;
}

export function markRows(rows: Int32Array, matched: Uint8Array): void {
  for (let i = 0; i < rows.length; i++) matched[rows[i]] = 1;
}

const listFound = unrolledLoop<[ids: Int32Array, rows: Int32Array, found: Int32Array]>(
  js`listFound`,
  js`ids, rows, found`,
  js`const id = ids[i]; rows[carried] = i; found[carried] = id; carried = (carried + (~id >>> 31)) | 0;`,
);

/** Here the build rows are still ids. */
function foundPairs(ids: Int32Array): Pairs {
  if (areAllFound(ids)) return { probeRows: sequence(0, ids.length, scratch), buildRows: ids };
  const rows = scratch.allocate(Int32Array, ids.length);
  const found = scratch.allocate(Int32Array, ids.length);
  const count = inSlices(listFound, ids.length, ids, rows, found);
  return { probeRows: rows.subarray(0, count), buildRows: found.subarray(0, count) };
}

function uniquePairs(ids: Int32Array, rowOfId: Int32Array | undefined): Pairs {
  const pairs = foundPairs(ids);
  return rowOfId ? { probeRows: pairs.probeRows, buildRows: pick(rowOfId, pairs.buildRows, scratch) } : pairs;
}

/** Counts rows from `first`. It moves `place` and adds pairs, and stops with -1 once there is no room for more. */
function fillPairs(
  start: number,
  end: number,
  _: number,
  first: number,
  ids: Int32Array,
  starts: Int32Array,
  rows: Int32Array,
  place: Int32Array,
  probeRows: Int32Array,
  buildRows: Int32Array,
): number {
  let count = place[2];
  for (let row = first + start, taken = place[1]; row < first + end && count < probeRows.length; row++, taken = 0) {
    const id = Math.max(ids[row], 0);
    const from = starts[id] + taken;
    const wanted = (starts[id + 1] - from) & ~(ids[row] >> 31);
    const length = Math.min(wanted, probeRows.length - count);
    for (let i = 0; i < length; i++, count++) {
      probeRows[count] = row;
      buildRows[count] = rows[from + i];
    }
    place[0] = row + bit(length === wanted);
    place[1] = (taken + length) & -bit(length < wanted);
  }
  place[2] = count;
  return ~((count - probeRows.length) >> 31);
}

export class MatchCursor implements PairCursor {
  /** The probe row, how many of its matches were taken, and how many pairs are listed. */
  readonly #place = new Int32Array(3);

  constructor(
    private readonly ids: Int32Array,
    private readonly table: JoinTable,
  ) {}

  /** The probe row that it has come to. */
  get row(): number {
    return this.#place[0];
  }

  get isDone(): boolean {
    return this.#place[0] >= this.ids.length;
  }

  next(capacity: number): Pairs {
    const { ids } = this;
    const { matches, rowOfId } = this.table;
    if (!matches) {
      this.#place[0] = ids.length;
      return uniquePairs(ids, rowOfId);
    }
    const probeRows = scratch.allocate(Int32Array, capacity);
    const buildRows = scratch.allocate(Int32Array, capacity);
    const place = this.#place.fill(0, 2);
    inSlices(
      fillPairs,
      ids.length - place[0],
      place[0],
      ids,
      matches.starts,
      matches.rows,
      place,
      probeRows,
      buildRows,
    );
    return { probeRows: probeRows.subarray(0, place[2]), buildRows: buildRows.subarray(0, place[2]) };
  }
}

/** Adds a pair with `nullRow` for each probe row from `first` up to `end` that has none. */
export function padded({ probeRows, buildRows }: Pairs, first: number, end: number, nullRow: number): Pairs {
  const capacity = probeRows.length + end - first;
  const probes = scratch.allocate(Int32Array, capacity);
  const builds = scratch.allocate(Int32Array, capacity);
  let count = 0;
  let unseen = first;
  for (let i = 0; i <= probeRows.length; i++) {
    const row = i < probeRows.length ? probeRows[i] : end;
    for (; unseen < row; unseen++, count++) {
      probes[count] = unseen;
      builds[count] = nullRow;
    }
    if (i === probeRows.length) break;
    probes[count] = row;
    builds[count++] = buildRows[i];
    unseen = row + 1;
  }
  return { probeRows: probes.subarray(0, count), buildRows: builds.subarray(0, count) };
}

/** Marks the rows of each key once, however many probe rows have it. */
export function markKeys(ids: Int32Array, { starts, rows }: Matches, matched: Uint8Array): true {
  for (let row = 0; row < ids.length; row++) {
    const id = ids[row];
    if (id === NOT_FOUND || matched[rows[starts[id]]] === 1) continue;
    for (let at = starts[id + 1] - 1; at >= starts[id]; at--) matched[rows[at]] = 1;
  }
  return true;
}
