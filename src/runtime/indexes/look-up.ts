// Finds the rows that have some values through a row index. Each pass is a loop of its own without branches, so that the
// processor waits for many cache misses at once.

import { scratch } from '../../columnar/allocator.js';
import { unrolledLoop } from '../../columnar/loops.js';
import { pick, subtractInto } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { js } from '../../core/code.js';
import { firstIndexWhere } from '../../core/row-set.js';
import { ascendStrictly } from '../hashing/key-filter.js';
import { listSetBits } from '../kernels/masks.js';
import type { RowIndex } from './row-index.js';
import type { WantedValues } from './wanted-values.js';

const sumLengths = unrolledLoop<[firsts: Int32Array, ends: Int32Array]>(
  js`sumLengths`,
  js`firsts, ends`,
  js`carried = (carried + ends[i] - firsts[i]) | 0;`,
);

/** Notes at the first place of each run how far the run lies from there. An empty run is overwritten by the next. */
const markRuns = unrolledLoop<[firsts: Int32Array, ends: Int32Array, shifts: Int32Array]>(
  js`markRuns`,
  js`firsts, ends, shifts`,
  js`shifts[carried] = firsts[i] - carried; carried = (carried + ends[i] - firsts[i]) | 0;`,
);

/** Runs ascend, so the greatest shift so far is that of the present run. */
const fillRuns = unrolledLoop<[places: Int32Array]>(
  js`fillRuns`,
  js`places`,
  js`const rise = (places[i] - carried) | 0; carried = (carried + (rise & ~(rise >> 31))) | 0; places[i] = i + carried;`,
);

const markRows = unrolledLoop<[rows: Int32Array, marks: Int32Array]>(
  js`markRows`,
  js`rows, marks`,
  js`const row = rows[i]; marks[row >> 5] |= 1 << row;`,
);

/** The places in `starts` of the wanted values that lie within the index's range. */
function placesOfValues(index: RowIndex, { min, count }: WantedValues, bits: Int32Array): Int32Array {
  const offsets = listSetBits(bits, count);
  const countBelow = (value: number) => firstIndexWhere(offsets.length, (i) => offsets[i] + min >= value);
  const within = offsets.subarray(countBelow(index.min), countBelow(index.max + 1));
  return subtractInto(within, within, index.min - min);
}

/** The rows of each value in turn. They may be part of the index itself. */
function rowsByValue(index: RowIndex, wanted: WantedValues, maxCount: number): Int32Array | undefined {
  const { starts, rows } = index;
  const min = Math.max(index.min, wanted.min);
  const max = Math.min(index.max, wanted.max);
  if (min > max) return rows.subarray(0, 0);
  if (!wanted.bits) {
    const inRange = rows.subarray(starts[min - index.min], starts[max - index.min + 1]);
    return inRange.length <= maxCount ? inRange : undefined;
  }
  const values = placesOfValues(index, wanted, wanted.bits);
  const firsts = pick(starts, values, scratch);
  const ends = pick(starts.subarray(1), values, scratch);
  const count = inSlices(sumLengths, values.length, firsts, ends);
  if (count > maxCount) return undefined;
  const places = scratch.allocate(Int32Array, count + 1).fill(0);
  inSlices(markRuns, values.length, firsts, ends, places);
  inSlices(fillRuns, count, places);
  return pick(rows, places.subarray(0, count), scratch);
}

/** The rows in ascending order, or undefined if they are more than `maxCount`. They last as scratch space does. */
export function lookUpRows(index: RowIndex, wanted: WantedValues, maxCount: number): Int32Array | undefined {
  const rows = rowsByValue(index, wanted, maxCount);
  if (!rows || rows.length === 0 || ascendStrictly(rows)) return rows;
  const marks = scratch.allocate(Int32Array, Math.ceil(index.rowCount / 32)).fill(0);
  inSlices(markRows, rows.length, rows, marks);
  return listSetBits(marks, rows.length);
}
