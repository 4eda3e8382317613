// Passes on each row that is the first with its values in its group.
import { grown, scratch } from '../../columnar/allocator.js';
import { gather } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Vector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import type { DataType } from '../../core/types.js';
import { INT } from '../../core/types.js';
import { firstRows } from '../hashing/ids.js';
import { KeyIndex } from '../hashing/key-index.js';
import { GroupIds } from '../operators/group-ids.js';
import { addRows, Forwarding } from './selecting.js';
import type { GroupedState } from './state.js';

/** While all groups together have no more values than this, each has a bit for each value. */
const MAX_MASKED_VALUES = 32;

function listUnseen(
  start: number,
  end: number,
  listed: number,
  groups: Int32Array,
  ids: Int32Array,
  masks: Int32Array,
  rows: Int32Array,
): number {
  let count = listed;
  for (let row = start; row < end; row++) {
    const mask = masks[groups[row]];
    masks[groups[row]] = mask | (1 << ids[row]);
    rows[count] = row;
    count += (~mask >>> ids[row]) & 1;
  }
  return count;
}

export class Distinct extends Forwarding {
  readonly #values: GroupIds;
  #masks = new Int32Array(0);
  /** Takes over from the masks. Its keys are a group and the values. */
  #pairs: KeyIndex | undefined;

  /** It compares as many of the first arguments as there are `types`. */
  constructor(
    inner: GroupedState,
    private readonly types: readonly DataType[],
  ) {
    super(inner);
    this.#values = new GroupIds(types);
  }

  override get byteSize(): number {
    return this.inner.byteSize + this.#masks.byteLength + (this.#pairs?.byteSize ?? 0);
  }

  add(args: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const rows = this.#unseenRows(args.slice(0, this.types.length), groups, groupCount);
    addRows(this.inner, args, groups, groupCount, rows.length < groups.length ? rows : undefined);
  }

  #unseenRows(values: readonly Vector[], groups: Int32Array, groupCount: number): Int32Array {
    if (!this.#pairs) {
      const ids = this.#values.idsOf(values, groups.length);
      if (this.#values.count <= MAX_MASKED_VALUES) {
        if (groupCount > this.#masks.length) this.#masks = grown(this.#masks, groupCount);
        const rows = scratch.allocate(Int32Array, groups.length);
        return rows.subarray(0, inSlices(listUnseen, groups.length, groups, ids, this.#masks, rows));
      }
      this.#pairs = this.#pairsOfMasks();
    }
    const known = this.#pairs.size;
    return firstRows(this.#pairs.add([numberVector(groups), ...values], groups.length), known);
  }

  #pairsOfMasks(): KeyIndex {
    const masks = this.#masks;
    let count = 0;
    for (const mask of masks) for (let rest = mask; rest !== 0; rest &= rest - 1) count++;
    const groups = scratch.allocate(Int32Array, count);
    const ids = scratch.allocate(Int32Array, count);
    for (let group = 0, at = 0; group < masks.length; group++) {
      for (let rest = masks[group]; rest !== 0; rest &= rest - 1, at++) {
        groups[at] = group;
        ids[at] = 31 - Math.clz32(rest & -rest);
      }
    }
    const pairs = new KeyIndex([INT, ...this.types]);
    if (count > 0) pairs.add([numberVector(groups), ...gather(this.#values.keys(), ids)], count);
    this.#masks = new Int32Array(0);
    return pairs;
  }
}
