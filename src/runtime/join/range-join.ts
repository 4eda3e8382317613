// Joins on inequalities, such as an instant within an interval or a value within a band.
// The build rows of each key are sorted by one value, and a probe row searches them for those that can pass.
// Values are compared as doubles, which may tie where they differ. So this only proposes pairs, and the join's condition
// decides.

import { arena, scratch, withScratch } from '../../columnar/allocator.js';
import { compareBytes } from '../../columnar/bytes.js';
import { concatFlat } from '../../columnar/concat.js';
import { sortedRows } from '../../columnar/radix-sort.js';
import { flatten, gather, pick } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { NOT_FOUND } from '../../columnar/text-set.js';
import type { Batch, NumberVector, TextVector, Vector } from '../../columnar/vector.js';
import { baseOf, numberVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { SqlError } from '../../core/errors.js';
import { DOUBLE, INT, isFloating, isNumberLike } from '../../core/types.js';
import { expressionKey } from '../../logical/canonical.js';
import type { Column, Expr } from '../../logical/expression.js';
import { literal } from '../../logical/expression.js';
import type { HashJoin } from '../../physical/plan.js';
import { projectionOf } from '../kernels/expression.js';
import type { TaskContext } from '../pipeline/task-context.js';
import type { PairCursor, Pairs } from './join-pairs.js';
import type { BuildInput, Matches, RangeOrder } from './join-table.js';

/** `sign * build <= sign * probe` holds for every pair that passes. */
type Bound = Readonly<{ build: Expr; probe: Expr; sign: number; isStrict: boolean }>;

/** The rows are sorted by the build value of `upper`. `lower` bounds the same value, and `end` bounds another. */
type Bounds = Readonly<{ upper: Bound; lower?: Bound; end?: Bound }>;

/** With fewer rows for each key, trying them all is as quick. */
const MIN_MATCHES = 24;
/** This many bytes of a text fit a double exactly. */
const TEXT_BYTES = 6;
const MAX_STEPPED_INTEGER = 2 ** 52;

function boundsOf({ inequalities = [], buildSide }: HashJoin): Bounds | undefined {
  const all = inequalities.map(({ left, right, isLeftLess, isStrict }): Bound => {
    const isBuildLess = isLeftLess === (buildSide === 'left');
    const sides = buildSide === 'left' ? { build: left, probe: right } : { build: right, probe: left };
    return { ...sides, sign: isBuildLess ? 1 : -1, isStrict };
  });
  const isSameValue = (a: Bound, b: Bound) => expressionKey(a.build) === expressionKey(b.build);
  const oppositeOf = (bound: Bound) => all.find((other) => isSameValue(bound, other) && other.sign !== bound.sign);
  const upper = all.find(oppositeOf) ?? all[0];
  return upper && { upper, lower: oppositeOf(upper), end: all.find((other) => !isSameValue(upper, other)) };
}

function commonPrefixOf(vector: Vector): Uint8Array {
  if (baseOf(vector).form !== 'text') return new Uint8Array(0);
  const { bytes, offsets, nulls, length } = flatten(vector) as TextVector;
  let prefix: Uint8Array | undefined;
  for (let row = 0; row < length; row++) {
    if (nulls?.[row]) continue;
    prefix ??= bytes.slice(offsets[row], offsets[row + 1]);
    let shared = 0;
    while (
      shared < prefix.length &&
      offsets[row] + shared < offsets[row + 1] &&
      bytes[offsets[row] + shared] === prefix[shared]
    )
      shared++;
    if (shared < prefix.length) prefix = prefix.subarray(0, shared);
  }
  return prefix ?? new Uint8Array(0);
}

function textsAsNumbers({ bytes, offsets, nulls, length }: TextVector, prefix: Uint8Array): NumberVector {
  const values = scratch.allocate(Float64Array, length);
  for (let row = 0; row < length; row++) {
    const end = offsets[row + 1];
    const start = offsets[row] + prefix.length;
    const order = compareBytes(bytes, offsets[row], Math.min(start, end), prefix, 0, prefix.length);
    let value = 0;
    for (let at = start; at < start + TEXT_BYTES; at++) value = value * 256 + (at < end ? bytes[at] : 0);
    values[row] = order === 0 ? value : order * Number.POSITIVE_INFINITY;
  }
  return numberVector(values, nulls);
}

/** Doubles in the order of the values, times `sign`. NaN is the greatest value, and a NULL becomes `forNull`. */
function orderedNumbers(vector: Vector, prefix: Uint8Array, sign: number, forNull: number): Float64Array {
  const isText = baseOf(vector).form === 'text';
  const { values, nulls, length } = isText
    ? textsAsNumbers(flatten(vector) as TextVector, prefix)
    : approximated(vector);
  const numbers = scratch.allocate(Float64Array, length);
  numbers.set(values);
  for (let row = 0; row < length; row++) {
    const value = Number.isNaN(numbers[row]) ? Number.POSITIVE_INFINITY : numbers[row];
    numbers[row] = nulls !== null && nulls[row] !== 0 ? forNull : value * sign;
  }
  return numbers;
}

/** The condition may have a guard that keeps a bound from the rows on which it fails. */
function unlessFailing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) return undefined;
    throw error;
  }
}

function previousGreaterOf(ends: Float64Array): Int32Array {
  const previous = arena.allocate(Int32Array, ends.length);
  for (let place = 0; place < ends.length; place++) {
    let candidate = place - 1;
    while (candidate >= 0 && ends[candidate] <= ends[place]) candidate = previous[candidate];
    previous[place] = candidate;
  }
  return previous;
}

/** Sorts the rows of each id, if the join has inequalities and that pays. */
export function orderForRanges(
  { join, input, batches, task }: BuildInput,
  matches: Matches,
  maxMatches: number,
): Readonly<{ rows: Int32Array; order: RangeOrder }> | undefined {
  const bounds = maxMatches >= MIN_MATCHES ? boundsOf(join) : undefined;
  if (!bounds) return undefined;
  const { upper, end = upper } = bounds;
  const project = projectionOf([upper.build, end.build], input, task);
  const parts = unlessFailing(() =>
    batches.map((batch) => withScratch(() => project(batch).map((vector) => concatFlat([vector])))),
  );
  if (!parts) return undefined;
  const values = [0, 1].map((i) => gather([concatFlat(parts.map((part) => part[i]))], matches.rows)[0]);
  const prefixes = values.map(commonPrefixOf);
  const starts = orderedNumbers(values[0], prefixes[0], upper.sign, Number.POSITIVE_INFINITY);
  // Negated, so that the bound asks for a great enough value.
  const ends = orderedNumbers(values[1], prefixes[1], -end.sign, Number.NEGATIVE_INFINITY);
  const ids = arena.allocate(Int32Array, matches.rows.length);
  for (let id = 1; id + 1 < matches.starts.length; id++) ids.fill(id, matches.starts[id], matches.starts[id + 1]);
  const keys = [INT, DOUBLE].map((type) => ({ expr: literal(null, type), ascending: true, nullsFirst: true }));
  const places = sortedRows([numberVector(ids), numberVector(starts)], keys, ids.length);
  const sortedEnds = pick(ends, places, arena);
  return {
    rows: pick(matches.rows, places, arena),
    order: {
      starts: pick(starts, places, arena),
      ends: sortedEnds,
      previousGreater: previousGreaterOf(sortedEnds),
      prefixes,
    },
  };
}

/** For each row, the first place of its id whose start is above its limit or, with `stopsAtEqual`, is not below it. */
function searchPlaces(
  start: number,
  end: number,
  _: number,
  ids: Int32Array,
  idStarts: Int32Array,
  starts: Float64Array,
  limits: Float64Array,
  stopsAtEqual: boolean,
  places: Int32Array,
): number {
  for (let row = start; row < end; row++) {
    const id = ids[row];
    const limit = limits[row];
    let low = id < 0 ? 0 : idStarts[id];
    let high = id < 0 ? 0 : idStarts[id + 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (stopsAtEqual ? starts[middle] < limit : starts[middle] <= limit) low = middle + 1;
      else high = middle;
    }
    places[row] = low;
  }
  return 0;
}

/** Walks the build rows that may pass for each row of a batch, from the last to the first. */
export class RangeCursor implements PairCursor {
  #row = 0;
  /** Where only a first match matters, each row proposes one pair before any proposes more. */
  #isFirstRound: boolean;

  constructor(
    private readonly ids: Int32Array,
    private readonly rows: Int32Array,
    private readonly order: RangeOrder,
    /** By row: its candidates lie from `firsts` up to `nexts`, and their ends must reach `floors`. */
    private readonly firsts: Int32Array,
    private readonly nexts: Int32Array,
    private readonly floors: Float64Array,
    wantsAnyMatch: boolean,
  ) {
    this.#isFirstRound = wantsAnyMatch;
  }

  get isDone(): boolean {
    return this.#row >= this.ids.length;
  }

  next(capacity: number): Pairs {
    const probeRows = scratch.allocate(Int32Array, capacity);
    const buildRows = scratch.allocate(Int32Array, capacity);
    let count = 0;
    while (count < capacity && !this.isDone) count = this.#fill(probeRows, buildRows, count);
    if (this.isDone && this.#isFirstRound) {
      this.#isFirstRound = false;
      this.#row = 0;
    }
    return { probeRows: probeRows.subarray(0, count), buildRows: buildRows.subarray(0, count) };
  }

  /** Takes a few hundred rows a call, so that V8 compiles it early. */
  #fill(probeRows: Int32Array, buildRows: Int32Array, before: number): number {
    const { ids, rows, firsts, nexts, floors } = this;
    const { ends, previousGreater } = this.order;
    const perRow = this.#isFirstRound ? 1 : probeRows.length;
    const lastRow = Math.min(ids.length, this.#row + 512);
    let count = before;
    let row = this.#row;
    for (; row < lastRow; row++) {
      const first = ids[row] === NOT_FOUND ? nexts[row] : firsts[row];
      const maxCount = Math.min(probeRows.length, count + perRow);
      let place = nexts[row] - 1;
      while (place >= first && count < maxCount) {
        if (ends[place] >= floors[row]) {
          probeRows[count] = row;
          buildRows[count++] = rows[place--];
        } else place = previousGreater[place];
      }
      nexts[row] = place + 1;
      if (count === probeRows.length) break;
    }
    this.#row = row;
    return count;
  }
}

/** Gives the cursor for a batch of probe rows with these ids. */
export function rangeCursorsOf(
  join: HashJoin,
  input: readonly Column[],
  matches: Matches,
  order: RangeOrder,
  task: TaskContext,
): (batch: Batch, ids: Int32Array, wantsAnyMatch: boolean) => PairCursor {
  const { upper, lower, end } = boundsOf(join)!;
  /** The upper (`direction` 1) or lower (-1) limit that a bound sets for each row. There is none where it fails. */
  const limitsOf = (bound: Bound | undefined, prefix: Uint8Array, direction: number) => {
    const project = bound && projectionOf([bound.probe], input, task);
    const open = direction * Number.POSITIVE_INFINITY;
    return (batch: Batch) => {
      const vector = unlessFailing(() => project?.(batch)[0]);
      if (!bound || !vector) return scratch.allocate(Float64Array, batch.rowCount).fill(open);
      const limits = orderedNumbers(vector, prefix, direction * bound.sign, -open);
      const { type } = bound.probe;
      // Equal values would otherwise all be proposed, and all be turned down.
      if (bound.isStrict && isNumberLike(type) && !isFloating(type))
        for (let row = 0; row < limits.length; row++)
          if (Math.abs(limits[row]) < MAX_STEPPED_INTEGER) limits[row] -= direction;
      return limits;
    };
  };
  const highest = limitsOf(upper, order.prefixes[0], 1);
  const lowest = limitsOf(lower, order.prefixes[0], -1);
  const floors = limitsOf(end, order.prefixes[1], -1);
  return (batch, ids, wantsAnyMatch) => {
    const search = (limits: Float64Array, stopsAtEqual: boolean) => {
      const places = scratch.allocate(Int32Array, ids.length);
      inSlices(searchPlaces, ids.length, ids, matches.starts, order.starts, limits, stopsAtEqual, places);
      return places;
    };
    const firsts = lower ? search(lowest(batch), true) : pick(matches.starts, withoutMisses(ids), scratch);
    return new RangeCursor(
      ids,
      matches.rows,
      order,
      firsts,
      search(highest(batch), false),
      floors(batch),
      wantsAnyMatch,
    );
  };
}

/** The ids with 0 in place of NOT_FOUND. */
function withoutMisses(ids: Int32Array): Int32Array {
  const present = scratch.allocate(Int32Array, ids.length);
  for (let row = 0; row < ids.length; row++) present[row] = Math.max(0, ids[row]);
  return present;
}
