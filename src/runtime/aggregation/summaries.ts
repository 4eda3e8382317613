// The summaries behind variance, correlation and regression. A group's numbers lie side by side.
import { arena, grown, scratch, tabulate } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { newFlags, nullsOfAny } from '../../columnar/null-flags.js';
import { fieldsOf, flatten } from '../../columnar/select.js';
import type { SliceLoop } from '../../columnar/slices.js';
import { inSlices } from '../../columnar/slices.js';
import type { NumberLane, NumberVector, Vector } from '../../columnar/vector.js';
import { numberVector, structVector } from '../../columnar/vector.js';
import { compile, js } from '../../core/code.js';
import type { Summary } from '../../functions/aggregate/summaries.js';
import { mergeAny } from '../../functions/aggregate/summaries.js';
import { prefetch } from './prefetch.js';
import type { GroupedState } from './state.js';

type AddLoop = SliceLoop<
  [
    add: Summary['add'],
    states: Float64Array,
    size: number,
    groups: Int32Array,
    first: NumberLane,
    second: NumberLane,
    nulls: Uint8Array,
    readAhead: typeof prefetch,
  ]
>;

/** Each summary gets a copy of the loop, into which V8 can then inline its `add`. */
const ADD_LOOP = js`function summarize(start, end, _, add, states, size, groups, first, second, nulls, readAhead) {
  readAhead(start, end, groups, states, size);
  for (let row = start; row < end; row++)
    if (nulls[row] === 0) add(states, Math.imul(groups[row], size), first[row], second[row]);
  return 0;
}`;

function mergeEach(
  start: number,
  end: number,
  _: number,
  summary: Summary,
  states: Float64Array,
  groups: Int32Array,
  others: Float64Array,
) {
  const size = summary.fields.length;
  prefetch(start, end, groups, states, size);
  for (let row = start; row < end; row++) mergeAny(summary, states, groups[row] * size, others, row * size);
  return 0;
}

function copyStrided(
  start: number,
  end: number,
  _: number,
  source: NumberLane,
  sourceStride: number,
  target: Float64Array,
  targetStride: number,
) {
  for (let i = start; i < end; i++) target[i * targetStride] = source[i * sourceStride];
  return 0;
}

export const doublesOf = (vector: Vector) => (flatten(vector) as NumberVector).values;

/** Structs of the summaries that follow one another in `states`. An empty one is NULL. */
export function summaryVector({ fields }: Summary, states: Float64Array, length: number): Vector {
  const columns = fields.map((_, i) => {
    const values = arena.allocate(Float64Array, length);
    inSlices(copyStrided, length, states.subarray(i), fields.length, values, 1);
    return values;
  });
  const [counts] = columns;
  const nulls = counts.includes(0) ? tabulate(Uint8Array, length, (row) => bit(counts[row] === 0)) : null;
  return structVector(
    length,
    columns.map((values) => numberVector(values)),
    nulls,
  );
}

export class Summaries implements GroupedState {
  #states = new Float64Array(0);

  /** It takes values, which may be NULL, or with `merges` summaries, which may not. */
  constructor(
    private readonly summary: Summary,
    private readonly merges: boolean,
  ) {}

  get byteSize(): number {
    return this.#states.byteLength;
  }

  add(args: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const { summary } = this;
    const size = summary.fields.length;
    this.#reserve(groupCount);
    if (this.merges) {
      const others = scratch.allocate(Float64Array, groups.length * size);
      for (const [i, values] of fieldsOf(args[0]).entries())
        inSlices(copyStrided, groups.length, doublesOf(values), 1, others.subarray(i), size);
      inSlices(mergeEach, groups.length, summary, this.#states, groups, others);
    } else {
      const [first, second = first] = args.map(doublesOf);
      const nulls = nullsOfAny(args) ?? newFlags(groups.length);
      inSlices(
        compile<AddLoop>(ADD_LOOP, summary.name),
        groups.length,
        summary.add,
        this.#states,
        size,
        groups,
        first,
        second,
        nulls,
        prefetch,
      );
    }
  }

  result(groupCount: number): Vector {
    this.#reserve(groupCount);
    return summaryVector(this.summary, this.#states, groupCount);
  }

  #reserve(groupCount: number): void {
    const length = groupCount * this.summary.fields.length;
    if (length > this.#states.length) this.#states = grown(this.#states, length);
  }
}
