// Runs a fold over the values of each group. Values are logged, and sorted by group now and then. Only a group with
// many of them gets a fold of its own, and all others take turns with one at the end.
import { arena, grown, scratch } from '../../columnar/allocator.js';
import { pick } from '../../columnar/select.js';
import type { Vector } from '../../columnar/vector.js';
import { listVector, numberVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { DOUBLE } from '../../core/types.js';
import type { Fold } from '../../functions/aggregate/folds.js';
import { Lists } from './lists.js';
import type { GroupedState } from './state.js';

const MIN_SORTED_ROWS = 1 << 18;
const MIN_OWN_FOLD_ROWS = 1 << 12;

export class Folds implements GroupedState {
  readonly #folds = new Map<number, Fold>();
  #logged = new Lists(DOUBLE);
  #loggedRows = 0;
  #maxLoggedRows = MIN_SORTED_ROWS;
  #foldBytes = 0;

  constructor(private readonly newFold: () => Fold) {}

  get byteSize(): number {
    return this.#logged.byteSize + this.#foldBytes;
  }

  add([input]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const values = scratch.allocate(Float64Array, groups.length);
    values.set(approximated(input).values);
    this.#logged.add([numberVector(values)], groups, groupCount);
    this.#loggedRows += groups.length;
    if (this.#loggedRows >= this.#maxLoggedRows) this.#feedLargeGroups(groupCount);
  }

  result(groupCount: number): Vector {
    const logged = this.#logged.result(groupCount);
    const values = approximated(logged.elements).values as Float64Array;
    const offsets = arena.allocate(Int32Array, groupCount + 1);
    const shared = this.newFold();
    let numbers = new Float64Array(0);
    for (let group = 0; group < groupCount; group++) {
      const fold = this.#folds.get(group) ?? shared;
      fold.add(values, logged.offsets[group], logged.offsets[group + 1]);
      const condensed = fold.condensed();
      offsets[group + 1] = offsets[group] + condensed.length;
      if (offsets[group + 1] > numbers.length) numbers = grown(numbers, offsets[group + 1]);
      numbers.set(condensed, offsets[group]);
      fold.reset();
    }
    return listVector(offsets, numberVector(numbers.subarray(0, offsets[groupCount])));
  }

  #feedLargeGroups(groupCount: number): void {
    const { offsets, elements } = this.#logged.result(groupCount);
    const values = approximated(elements).values as Float64Array;
    const keptRows = scratch.allocate(Int32Array, values.length);
    const keptGroups = scratch.allocate(Int32Array, values.length);
    let kept = 0;
    for (let group = 0; group < groupCount; group++) {
      const start = offsets[group];
      const end = offsets[group + 1];
      if (end - start >= MIN_OWN_FOLD_ROWS) {
        if (!this.#folds.has(group)) this.#folds.set(group, this.newFold());
        this.#folds.get(group)!.add(values, start, end);
        continue;
      }
      for (let row = start; row < end; row++, kept++) {
        keptRows[kept] = row;
        keptGroups[kept] = group;
      }
    }
    this.#logged = new Lists(DOUBLE);
    const rest = pick(values, keptRows.subarray(0, kept), arena);
    this.#logged.add([numberVector(rest)], keptGroups.subarray(0, kept), groupCount);
    this.#loggedRows = kept;
    this.#maxLoggedRows = Math.max(MIN_SORTED_ROWS, kept * 2, groupCount);
    this.#foldBytes = 0;
    for (const fold of this.#folds.values()) this.#foldBytes += fold.byteSize;
  }
}
