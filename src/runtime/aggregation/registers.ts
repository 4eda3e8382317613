// The registers of sketches and bitmaps. A group only logs its marks, until it has had so many that a byte for each
// register takes less memory.
import { arena, grown, scratch } from '../../columnar/allocator.js';
import { inSlices } from '../../columnar/slices.js';
import type { NumberLane, Vector } from '../../columnar/vector.js';
import { listVector, numberVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { BIGINT } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { RANKS } from '../../functions/aggregate/registers.js';
import { Lists } from './lists.js';
import { addRows } from './selecting.js';
import type { GroupedState } from './state.js';

/** A logged mark takes about this much. */
const MARK_BYTES = 8;

/** Raises the registers of groups that have some, and lists the other rows. */
function raiseOrList(
  start: number,
  end: number,
  listed: number,
  marks: NumberLane,
  groups: Int32Array,
  status: Int32Array,
  ranks: Uint8Array,
  size: number,
  rows: Int32Array,
): number {
  let count = listed;
  for (let row = start; row < end; row++) {
    const own = status[groups[row]];
    if (own >= 0) {
      status[groups[row]] = own + 1;
      rows[count++] = row;
      continue;
    }
    const rank = marks[row] & (RANKS - 1);
    const at = ~own * size + (marks[row] - rank) / RANKS;
    if (rank > ranks[at]) ranks[at] = rank;
  }
  return count;
}

function raise(marks: NumberLane, start: number, end: number, ranks: Uint8Array, first: number): void {
  for (let i = start; i < end; i++) {
    const at = first + ((marks[i] / RANKS) | 0);
    ranks[at] = Math.max(ranks[at], marks[i] & (RANKS - 1));
  }
}

/** Writes a mark for each register that some marks raise, and leaves `ranks` empty again. Gives where it stopped. */
function writeSparse(marks: NumberLane, start: number, end: number, ranks: Uint8Array, output: NumberLane, at: number) {
  raise(marks, start, end, ranks, 0);
  let next = at;
  for (let i = start; i < end; i++) {
    const register = (marks[i] / RANKS) | 0;
    if (ranks[register] !== 0) output[next++] = register * RANKS + ranks[register];
    ranks[register] = 0;
  }
  return next;
}

function writeDense(ranks: Uint8Array, first: number, size: number, output: NumberLane, at: number): number {
  let next = at;
  for (let register = 0; register < size; register++)
    if (ranks[first + register] !== 0) output[next++] = register * RANKS + ranks[first + register];
  return next;
}

export class Registers implements GroupedState {
  /** For each group, how many marks it has logged, or else the complement of its number among those with registers. */
  #status = new Int32Array(0);
  #ranks = new Uint8Array(0);
  #denseCount = 0;
  readonly #logged = new Lists(BIGINT);

  /** `size` is the count of a group's registers. */
  constructor(private readonly size: number) {}

  get byteSize(): number {
    return this.#status.byteLength + this.#denseCount * this.size + this.#logged.byteSize;
  }

  add([input]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const { size } = this;
    if (groupCount > this.#status.length) this.#status = grown(this.#status, groupCount);
    const status = this.#status;
    const marks = approximated(input).values;
    const listed = scratch.allocate(Int32Array, groups.length);
    const count = inSlices(raiseOrList, groups.length, marks, groups, status, this.#ranks, size, listed);
    const rows = listed.subarray(0, count);
    addRows(this.#logged, [numberVector(marks)], groups, groupCount, count < groups.length ? rows : undefined);
    for (let i = 0; i < count; i++) {
      const group = groups[rows[i]];
      if (status[group] * MARK_BYTES >= size) status[group] = ~this.#denseCount++;
    }
    if (this.#denseCount * size > this.#ranks.length) this.#ranks = grown(this.#ranks, this.#denseCount * size);
  }

  result(groupCount: number): Vector {
    const { size } = this;
    if (groupCount > this.#status.length) this.#status = grown(this.#status, groupCount);
    const logged = this.#logged.result(groupCount);
    const marks = approximated(logged.elements).values;
    const lane = size * RANKS <= MAX_INT ? Int32Array : Float64Array;
    const output = arena.allocate<NumberLane>(lane, marks.length + this.#denseCount * size);
    const offsets = arena.allocate(Int32Array, groupCount + 1);
    const spare = arena.allocate(Uint8Array, size);
    for (let group = 0; group < groupCount; group++) {
      const start = logged.offsets[group];
      const end = logged.offsets[group + 1];
      const first = ~this.#status[group] * size;
      if (first < 0) offsets[group + 1] = writeSparse(marks, start, end, spare, output, offsets[group]);
      else {
        raise(marks, start, end, this.#ranks, first);
        offsets[group + 1] = writeDense(this.#ranks, first, size, output, offsets[group]);
      }
    }
    return listVector(offsets, numberVector(output.subarray(0, offsets[groupCount])));
  }
}
