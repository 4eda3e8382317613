// Sums of wide integers by group, without a bigint for a row or a group: each 32-bit limb is added up apart.
import { arena, grown } from '../../columnar/allocator.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { flatten } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import type { NumberVector, Vector, WideVector } from '../../columnar/vector.js';
import { limbsOf, numberVector, readWide, wideVector } from '../../columnar/vector.js';
import { approximated, asWide } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { isBigValued } from '../../core/types.js';
import type { RowRanges } from '../../functions/definition.js';
import { overflow, rangeTest } from '../../functions/ranges.js';
import type { GroupedState } from './state.js';

const LIMB_SPAN = 2 ** 32;
/** Four sums of limbs, and whether the group has had a value. */
const STRIDE = 5;
/** The limbs of this many rows add up exactly. */
const MAX_UNCARRIED_ROWS = 1 << 20;

function addLimbs(start: number, end: number, _: number, limbs: Int32Array, groups: Int32Array, sums: Float64Array) {
  for (let row = start; row < end; row++) {
    const at = groups[row] * STRIDE;
    sums[at] += limbs[row * 4] >>> 0;
    sums[at + 1] += limbs[row * 4 + 1] >>> 0;
    sums[at + 2] += limbs[row * 4 + 2] >>> 0;
    sums[at + 3] += limbs[row * 4 + 3];
    sums[at + 4] = 1;
  }
  return 0;
}

/** Moves what each of the lower limbs has beyond 32 bits into the next. */
function carryLimbs(start: number, end: number, _: number, sums: Float64Array): number {
  for (let group = start; group < end; group++) {
    for (let at = group * STRIDE; at < group * STRIDE + 3; at++) {
      const carried = Math.floor(sums[at] / LIMB_SPAN);
      sums[at] -= carried * LIMB_SPAN;
      sums[at + 1] += carried;
    }
  }
  return 0;
}

/** Stops with -1 at a sum that does not fit 128 bits. */
function readLimbs(start: number, end: number, _: number, sums: Float64Array, limbs: Int32Array, nulls: Uint8Array) {
  for (let group = start; group < end; group++) {
    for (let i = 0; i < 4; i++) limbs[group * 4 + i] = sums[group * STRIDE + i];
    if (limbs[group * 4 + 3] !== sums[group * STRIDE + 3]) return -1;
    nulls[group] = 1 - sums[group * STRIDE + 4];
  }
  return 0;
}

/** The totals in the narrowest lane. It throws if one does not fit `type`. */
function totalsOf(sums: Float64Array, groupCount: number, type: DataType): Vector {
  inSlices(carryLimbs, groupCount, sums);
  const isEmpty = arena.allocate(Uint8Array, groupCount);
  const words = arena.allocate(BigInt64Array, groupCount * 2);
  if (inSlices(readLimbs, groupCount, sums, limbsOf(wideVector(words)), isEmpty) < 0) throw overflow(type);
  const totals = wideVector(words, unlessEmpty(isEmpty));
  const rounded = approximated(totals);
  const [least, greatest] = numberRange(rounded.values, null);
  const reach = Math.max(0, -least, greatest);
  const fits = rangeTest(type);
  // Rounding is far less than this margin, so only totals near the bound need an exact look.
  if (!fits(Math.ceil(reach * 1.001)))
    for (let group = 0; group < groupCount; group++) if (!fits(readWide(words, group))) throw overflow(type);
  if (!isBigValued(type)) return numberVector(new Int32Array(rounded.values), totals.nulls);
  return reach <= Number.MAX_SAFE_INTEGER ? rounded : totals;
}

/** The sum over each frame of a window, from the one before and the rows that enter and leave. */
export function limbSumsOver(values: WideVector, { starts, ends }: RowRanges, type: DataType): Vector {
  const limbs = limbsOf(values);
  const sums = arena.allocate(Float64Array, values.length * STRIDE);
  const current = new Float64Array(STRIDE);
  let changeCount = 0;
  function addRow(row: number, sign: number): void {
    if (values.nulls?.[row]) return;
    for (let i = 0; i < 3; i++) current[i] += sign * (limbs[row * 4 + i] >>> 0);
    current[3] += sign * limbs[row * 4 + 3];
    current[4] += sign;
    if (++changeCount % MAX_UNCARRIED_ROWS === 0) carryLimbs(0, 1, 0, current);
  }
  for (let row = 0, first = 0, reached = 0; row < values.length; row++) {
    for (; reached < ends[row]; reached++) addRow(reached, 1);
    for (; first < starts[row]; first++) addRow(first, -1);
    for (let i = 0; i < 4; i++) sums[row * STRIDE + i] = current[i];
    sums[row * STRIDE + 4] = Math.min(1, current[4]);
  }
  return totalsOf(sums, values.length, type);
}

/** Takes no NULLs. */
export class LimbSums implements GroupedState {
  #sums = new Float64Array(0);
  #uncarriedRows = 0;

  constructor(private readonly type: DataType) {}

  get byteSize(): number {
    return this.#sums.byteLength;
  }

  add([values]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const limbs = limbsOf(asWide(flatten(values) as NumberVector | WideVector));
    for (let start = 0; start < groups.length; start += MAX_UNCARRIED_ROWS) {
      const part = groups.subarray(start, start + MAX_UNCARRIED_ROWS);
      this.#reserve(groupCount, part.length);
      inSlices(addLimbs, part.length, limbs.subarray(start * 4), part, this.#sums);
    }
  }

  addNarrow(group: number, value: number): void {
    this.#reserve(group + 1, 1);
    this.#sums[group * STRIDE] += value >>> 0;
    this.#sums[group * STRIDE + 1] += Math.floor(value / LIMB_SPAN);
    this.#sums[group * STRIDE + 4] = 1;
  }

  result(groupCount: number): Vector {
    this.#reserve(groupCount, 0);
    return totalsOf(this.#sums, groupCount, this.type);
  }

  #reserve(groupCount: number, rowCount: number): void {
    if (groupCount * STRIDE > this.#sums.length) this.#sums = grown(this.#sums, groupCount * STRIDE);
    if (this.#uncarriedRows + rowCount > MAX_UNCARRIED_ROWS) {
      inSlices(carryLimbs, this.#sums.length / STRIDE, this.#sums);
      this.#uncarriedRows = 0;
    }
    this.#uncarriedRows += rowCount;
  }
}
