// Running a hot loop as many short calls. V8 compiles a function twice if one call of it lasts long, and throws the
// first code away when it reaches the end of the loop, which had not run by then.

/** Handles the rows from `start` up to `end`. It gets what the slice before gave, or 0, and a negative result stops it. */
export type SliceLoop<Args extends unknown[]> = (start: number, end: number, carried: number, ...args: Args) => number;

const COLD_SLICE_ROWS = 128;
const SLICE_ROWS = 2048;
/** By this many rows a loop has been compiled. */
const COLD_ROWS = 1 << 20;

const rowsSeen = new WeakMap<object, number>();

export function inSlices<Args extends unknown[]>(loop: SliceLoop<Args>, count: number, ...args: Args): number {
  const seen = rowsSeen.get(loop) ?? 0;
  if (seen < COLD_ROWS) rowsSeen.set(loop, seen + count);
  const step = seen < COLD_ROWS ? COLD_SLICE_ROWS : SLICE_ROWS;
  let carried = 0;
  for (let start = 0; start < count && carried >= 0; start += step)
    carried = loop(start, Math.min(count, start + step), carried, ...args);
  return carried;
}
