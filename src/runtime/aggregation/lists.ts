// States that are a list for each group. Rows are only appended as they come, and put in the order of their groups once.
import { arena, grown, scratch, withScratch } from '../../columnar/allocator.js';
import { retained } from '../../columnar/concat.js';
import { flaggedRows } from '../../columnar/null-flags.js';
import { packingOf } from '../../columnar/pack.js';
import { fieldsOf, gather, sequence, slice, tightLists } from '../../columnar/select.js';
import { copiedBytesOf } from '../../columnar/sizes.js';
import { inSlices } from '../../columnar/slices.js';
import type { ListVector, Nulls, Vector } from '../../columnar/vector.js';
import { listVector } from '../../columnar/vector.js';
import { SqlError } from '../../core/errors.js';
import type { DataType } from '../../core/types.js';
import { isNumberLike } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { placesByIds } from '../hashing/ids.js';
import { Forwarding } from './selecting.js';
import type { GroupedState } from './state.js';

/** The offsets of texts and lists have 31 bits, and the size of a log is an estimate. */
const MAX_PACKED_BYTES = 1.5 * 2 ** 30;

/** The values of one column, in the order of their arrival. Codes of a dictionary stay codes. */
export class ValueLog {
  readonly parts: Vector[] = [];
  length = 0;
  byteSize = 0;

  constructor(readonly type: DataType) {}

  append(values: Vector): void {
    if (values.length === 0) return;
    this.parts.push(retained(values));
    this.length += values.length;
    this.byteSize += copiedBytesOf(values);
    if (this.length > MAX_INT || (this.byteSize > MAX_PACKED_BYTES && !isNumberLike(this.type)))
      throw new SqlError(
        'UNABLE_TO_ACQUIRE_MEMORY',
        'The values that an aggregate keeps are too many for one vector. Use smaller groups.',
      );
  }

  /** All values as one vector, in their order or each at its place. */
  packed(places?: Int32Array): Vector {
    if (this.parts.length === 1 && !places) return this.parts[0];
    return packingOf(this.parts, this.type).write(arena, places);
  }
}

/** Stops with -1 unless the rows are in the order of their groups. */
function checkOrder(start: number, end: number, _: number, groups: Int32Array): number {
  let descents = 0;
  for (let row = Math.max(1, start); row < end; row++) descents |= groups[row] - groups[row - 1];
  return descents >> 31;
}

/** The group of each row of a log. */
export class GroupLog {
  /** It is empty for as long as there is one group. */
  #groups = new Int32Array(0);
  length = 0;

  get byteSize(): number {
    return this.#groups.length > 0 ? this.length * 4 : 0;
  }

  append(groups: Int32Array, groupCount: number): void {
    const length = this.length + groups.length;
    if (groupCount > 1) {
      if (length > this.#groups.length) this.#groups = grown(this.#groups, length);
      this.#groups.set(groups, this.length);
    }
    this.length = length;
  }

  /** Where the rows of each group start once they are sorted, and the place of each row unless they are already. */
  sorted(groupCount: number): Readonly<{ offsets: Int32Array; places?: Int32Array }> {
    if (this.#groups.length === 0) return { offsets: arena.allocate(Int32Array, groupCount + 1).fill(this.length, 1) };
    const groups = this.#groups.subarray(0, this.length);
    const { starts, places } = placesByIds(groups, groupCount);
    return { offsets: starts, places: inSlices(checkOrder, groups.length, groups) < 0 ? places : undefined };
  }
}

/** The values of each group, in their order. */
export class Lists implements GroupedState {
  readonly #values: ValueLog;
  readonly #groups = new GroupLog();

  constructor(type: DataType) {
    this.#values = new ValueLog(type);
  }

  get byteSize(): number {
    return this.#values.byteSize + this.#groups.byteSize;
  }

  add([values]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    this.#values.append(values);
    this.#groups.append(groups, groupCount);
  }

  result(groupCount: number): ListVector {
    const { offsets, places } = this.#groups.sorted(groupCount);
    return listVector(offsets, this.#values.packed(places));
  }
}

function repeatGroups(
  start: number,
  end: number,
  _: number,
  offsets: Int32Array,
  groups: Int32Array,
  repeated: Int32Array,
) {
  for (let row = start; row < end; row++) {
    const group = groups[row];
    const last = offsets[row + 1];
    for (let at = offsets[row]; at < last; at++) repeated[at] = group;
  }
  return 0;
}

/** Long lists are taken apart in pieces that fit the scratch space. */
const MAX_PIECE_LENGTH = 1 << 16;

/** Merges states that are lists, by adding each of their elements. With `unpacks`, its fields are the arguments. */
export class Unnesting extends Forwarding {
  constructor(
    inner: GroupedState,
    private readonly unpacks = false,
  ) {
    super(inner);
  }

  add([lists]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const { offsets, elements } = tightLists(lists);
    const owners = scratch.allocate(Int32Array, elements.length);
    inSlices(repeatGroups, groups.length, offsets, groups, owners);
    for (let start = 0; start < owners.length; start += MAX_PIECE_LENGTH) {
      const end = Math.min(owners.length, start + MAX_PIECE_LENGTH);
      const piece = slice(elements, start, end);
      withScratch(() =>
        this.inner.add(this.unpacks ? fieldsOf(piece) : [piece], owners.subarray(start, end), groupCount),
      );
    }
  }
}

function countPresent(start: number, end: number, before: number, nulls: Uint8Array, offsets: Int32Array): number {
  let count = before;
  for (let row = start; row < end; row++) offsets[row + 1] = count += nulls[row] ^ 1;
  return count;
}

/** A list for each row, which has its element unless `nulls` flags it. */
export function singletons(elements: Vector, nulls: Nulls): ListVector {
  const { length } = elements;
  if (!nulls) return listVector(sequence(0, length + 1, scratch), elements);
  const offsets = scratch.allocate(Int32Array, length + 1).fill(0, 0, 1);
  inSlices(countPresent, length, nulls, offsets);
  return listVector(offsets, gather([elements], flaggedRows(nulls, 0))[0]);
}
