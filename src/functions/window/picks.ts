// Window results that are the value of another row.
import { arena } from '../../columnar/allocator.js';
import { packingOf } from '../../columnar/pack.js';
import { gather, nullsOf, sequence } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import { NOT_FOUND } from '../../columnar/text-set.js';
import { vectorOf } from '../../columnar/values.js';
import type { Vector } from '../../columnar/vector.js';
import { baseOf, indexedVector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import type { RowRanges } from '../definition.js';

/** The rows that count, and for each row how many of them come before it. */
export type CountedRows = Readonly<{ rows: Int32Array; before: Int32Array }>;

function listPresent(
  start: number,
  end: number,
  listed: number,
  nulls: Uint8Array,
  rows: Int32Array,
  before: Int32Array,
) {
  let count = listed;
  for (let row = start; row < end; row++) {
    rows[count] = row;
    before[row + 1] = count += nulls[row] ^ 1;
  }
  return count;
}

export function countedRows(values: Vector, skipsNulls: boolean): CountedRows {
  const nulls = skipsNulls && nullsOf(values);
  if (!nulls) {
    const all = sequence(0, values.length + 1, arena);
    return { rows: all, before: all };
  }
  const rows = arena.allocate(Int32Array, values.length);
  const before = arena.allocate(Int32Array, values.length + 1);
  inSlices(listPresent, values.length, nulls, rows, before);
  return { rows, before };
}

/** One NULL. If the values have a shared dictionary with a NULL, it is that entry, so that their codes stay codes. */
export function nullBeside(values: Vector, type: DataType): Vector {
  const nullCode = baseOf(values).dictionary?.set.nullCode ?? NOT_FOUND;
  return nullCode === NOT_FOUND ? vectorOf([null], type) : indexedVector(baseOf(values), Int32Array.of(nullCode));
}

/** Picks the given rows of `values`. Numbers beyond their last row pick from `others`, by default a NULL. */
export function pickOrElse(
  values: Vector,
  rows: Int32Array,
  type: DataType,
  others = nullBeside(values, type),
): Vector {
  const source =
    rows.length > 0 && numberRange(rows, null)[1] >= values.length
      ? packingOf([values, others], type).write(arena)
      : values;
  return gather([source], rows, arena)[0];
}

function pickPositions(
  start: number,
  end: number,
  _: number,
  { starts, ends }: RowRanges,
  { rows, before }: CountedRows,
  position: number,
  picked: Int32Array,
): number {
  for (let row = start; row < end; row++) {
    const first = before[starts[row]];
    const last = before[ends[row]];
    const index = position + (position < 0 ? last : first);
    picked[row] = index >= first && index < last ? rows[index] : picked.length;
  }
  return 0;
}

/** The value at `position` of each frame, which counts from 0, or from -1 at the end. */
export function pickInFrames(
  frames: RowRanges,
  values: Vector,
  type: DataType,
  position: number,
  skipsNulls: boolean,
): Vector {
  const picked = arena.allocate(Int32Array, values.length);
  inSlices(pickPositions, picked.length, frames, countedRows(values, skipsNulls), position, picked);
  return pickOrElse(values, picked, type);
}
