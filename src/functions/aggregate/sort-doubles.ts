// Sorts doubles by spreading them over buckets of equal width, which is several times faster than the built-in sort.
import { copyArray, scratch, withScratch } from '../../columnar/allocator.js';
import { numberRange } from '../../columnar/statistics.js';

const MAX_INSERTION_LENGTH = 24;
/** Values that crowd into one bucket this many times over are left to the built-in sort. */
const MAX_DEPTH = 4;

function insertionSort(values: Float64Array, start: number, end: number): void {
  for (let i = start + 1; i < end; i++) {
    const value = values[i];
    let at = i;
    for (; at > start && values[at - 1] > value; at--) values[at] = values[at - 1];
    values[at] = value;
  }
}

/** Puts the values in the order of their buckets. `ends` starts as zeros, and gets where each bucket ends. */
function distribute(values: Float64Array, least: number, scale: number, ends: Int32Array): void {
  const unsorted = copyArray(values, scratch);
  for (let i = 0; i < values.length; i++) ends[((unsorted[i] - least) * scale) | 0]++;
  for (let bucket = 0, start = 0; bucket < ends.length; bucket++) {
    const count = ends[bucket];
    ends[bucket] = start;
    start += count;
  }
  for (let i = 0; i < values.length; i++) values[ends[((unsorted[i] - least) * scale) | 0]++] = unsorted[i];
}

/** Leaves each value among at most MAX_INSERTION_LENGTH others that it still has to be sorted with. */
function roughlySort(values: Float64Array, depth: number): void {
  const [least, greatest] = numberRange(values, null);
  if (least === greatest) return;
  const scale = values.length / (greatest - least);
  if (depth === MAX_DEPTH || scale === 0 || !Number.isFinite(scale)) {
    values.sort();
    return;
  }
  const ends = scratch.allocate(Int32Array, values.length + 1).fill(0);
  distribute(values, least, scale, ends);
  for (let bucket = 0, start = 0; bucket < ends.length; start = ends[bucket++])
    if (ends[bucket] - start > MAX_INSERTION_LENGTH) roughlySort(values.subarray(start, ends[bucket]), depth + 1);
}

/** Sorts the first `length` values as Java does: -0.0 comes before 0.0, and NaN last. */
export function sortDoubles(values: Float64Array, length: number): void {
  let isPlain = true;
  for (let i = 0; i < length; i++) if (Number.isNaN(values[i]) || Object.is(values[i], -0)) isPlain = false;
  if (!isPlain) {
    values.subarray(0, length).sort();
    return;
  }
  if (length > MAX_INSERTION_LENGTH) withScratch(() => roughlySort(values.subarray(0, length), 0));
  insertionSort(values, 0, length);
}
