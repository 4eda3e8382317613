// Counts, sums and summaries over frames, in time that does not depend on the size of the frames.
// Frames only move forward, which the methods here rely on.
import { arena, grown } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { flatten, nullsOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Nulls, NumberVector, Vector, WideVector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { asWide } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { isBigValued, isFloating } from '../../core/types.js';
import type { Summary } from '../../functions/aggregate/summaries.js';
import { mergeAny } from '../../functions/aggregate/summaries.js';
import type { RowRanges } from '../../functions/definition.js';
import { rangeTest } from '../../functions/ranges.js';
import { countedRows } from '../../functions/window/picks.js';
import { limbSumsOver } from '../aggregation/limb-sums.js';
import { doublesOf, summaryVector } from '../aggregation/summaries.js';

/** Frames up to this size are added up row by row, in Spark's order. */
const MAX_DIRECT_ROWS = 16;

function subtractAtEdges(
  start: number,
  end: number,
  _: number,
  running: Float64Array,
  { starts, ends }: RowRanges,
  totals: Float64Array,
) {
  for (let row = start; row < end; row++) totals[row] = running[ends[row]] - running[starts[row]];
  return 0;
}

function countAtEdges(
  start: number,
  end: number,
  _: number,
  before: Int32Array,
  { starts, ends }: RowRanges,
  counts: Int32Array,
) {
  for (let row = start; row < end; row++) counts[row] = before[ends[row]] - before[starts[row]];
  return 0;
}

export function countsOver(values: Vector, frames: RowRanges): Int32Array {
  const counts = arena.allocate(Int32Array, values.length);
  inSlices(countAtEdges, counts.length, countedRows(values, true).before, frames, counts);
  return counts;
}

function flagZeros(start: number, end: number, _: number, counts: Int32Array, flags: Uint8Array): number {
  for (let row = start; row < end; row++) flags[row] = bit(counts[row] === 0);
  return 0;
}

function emptyFrames(values: Vector, frames: RowRanges): Nulls {
  const flags = arena.allocate(Uint8Array, values.length);
  inSlices(flagZeros, flags.length, countsOver(values, frames), flags);
  return unlessEmpty(flags);
}

/** The values as doubles, with 0 for NULL. */
function addendsOf({ values, nulls }: NumberVector): Float64Array {
  if (!nulls && values instanceof Float64Array) return values;
  const addends = arena.allocate(Float64Array, values.length);
  addends.set(values);
  if (nulls) for (let row = 0; row < nulls.length; row++) if (nulls[row]) addends[row] = 0;
  return addends;
}

/** Gives the sum of the magnitudes so far. */
function runTotals(start: number, end: number, before: number, addends: Float64Array, running: Float64Array): number {
  let reach = before;
  for (let row = start; row < end; row++) {
    running[row + 1] = running[row] + addends[row];
    reach += Math.abs(addends[row]);
  }
  return reach;
}

/** Differences of running totals, if those stay exact and cannot leave the range of `type`. */
function narrowTotals(addends: Float64Array, frames: RowRanges, type: DataType): Float64Array | undefined {
  const running = arena.allocate(Float64Array, addends.length + 1);
  const reach = inSlices(runTotals, addends.length, addends, running);
  if (reach > Number.MAX_SAFE_INTEGER || !isBigValued(type) || !rangeTest(type)(reach)) return undefined;
  const totals = arena.allocate(Float64Array, addends.length);
  inSlices(subtractAtEdges, totals.length, running, frames, totals);
  return totals;
}

/**
 * Subtracting would lose precision and never forget an infinity. So a frame is cut at `middle`: the totals from each
 * earlier row up to there are kept, and the total from there on grows.
 */
function floatingTotals(addends: Float64Array, { starts, ends }: RowRanges): Float64Array {
  const totals = arena.allocate(Float64Array, addends.length);
  const toMiddle = arena.allocate(Float64Array, addends.length + 1);
  let middle = 0;
  let reached = 0;
  let rest = 0;
  for (let row = 0; row < totals.length; row++) {
    const start = starts[row];
    const end = ends[row];
    if (start > middle) {
      middle = end - start <= MAX_DIRECT_ROWS || start >= reached ? start : end;
      reached = middle;
      rest = 0;
      toMiddle[middle] = 0;
      for (let at = middle - 1; at >= start; at--) toMiddle[at] = addends[at] + toMiddle[at + 1];
    }
    for (; reached < end; reached++) rest += addends[reached];
    totals[row] = toMiddle[start] + rest;
  }
  return totals;
}

export function sumsOver(values: Vector, frames: RowRanges, type: DataType): Vector {
  const flat = flatten(values, arena) as NumberVector | WideVector;
  const addends = flat.form === 'number' ? addendsOf(flat) : undefined;
  const totals = addends && (isFloating(type) ? floatingTotals(addends, frames) : narrowTotals(addends, frames, type));
  if (totals) return numberVector(totals, emptyFrames(flat, frames));
  return limbSumsOver(asWide(flat), frames, type);
}

/** As `floatingTotals`, for the summaries of variance and its kin. */
export function summariesOver(summary: Summary, args: readonly Vector[], { starts, ends }: RowRanges): Vector {
  const { length } = starts;
  const size = summary.fields.length;
  const [first, second = first] = args.map(doublesOf);
  const [firstNulls, secondNulls] = args.map(nullsOf);
  const results = arena.allocate(Float64Array, length * size);
  const rest = new Float64Array(size);
  /** By distance from `middle`. */
  let toMiddle = new Float64Array(size);
  let middle = 0;
  let reached = 0;
  const add = (states: Float64Array, at: number, row: number) => {
    if (!firstNulls?.[row] && !secondNulls?.[row]) summary.add(states, at, first[row], second[row]);
  };
  for (let row = 0; row < length; row++) {
    const start = starts[row];
    const end = ends[row];
    if (start > middle) {
      middle = end - start <= MAX_DIRECT_ROWS || start >= reached ? start : end;
      reached = middle;
      for (let i = 0; i < size; i++) rest[i] = 0;
      const used = (middle - start + 1) * size;
      if (used > toMiddle.length) toMiddle = grown(toMiddle, used);
      for (let at = size; at < used; at += size) {
        for (let i = at; i < at + size; i++) toMiddle[i] = toMiddle[i - size];
        add(toMiddle, at, middle - at / size);
      }
    }
    for (; reached < end; reached++) add(rest, 0, reached);
    mergeAny(summary, results, row * size, toMiddle, (middle - start) * size);
    mergeAny(summary, results, row * size, rest, 0);
  }
  return summaryVector(summary, results, length);
}
