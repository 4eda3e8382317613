// COUNT, SUM, MIN and MAX of number-like columns, all updated in one generated loop over typed arrays.
// An integer that leaves the safe range moves to a bigint on the side, so the results stay exact.

import { grown, tabulate } from '../../columnar/allocator.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import { readerOf, vectorOf } from '../../columnar/values.js';
import {
  baseOf,
  type FlatVector,
  indexesOf,
  type NumberVector,
  numberVector,
  type Vector,
} from '../../columnar/vector.js';
import { isBigValued, isFloating, isNumberLike } from '../../core/types.js';
import { type Code, compile, integer, js } from '../../functions/code.js';
import { overflow, rangeTest } from '../../functions/ranges.js';
import type { AggregateCall } from '../../logical/expression.js';
import { layoutOf } from '../kernels/generator.js';

type Operation = 'count' | 'sum' | 'min' | 'max';
const OPERATIONS = new Map<string, Operation>([
  ['count', 'count'],
  ['sum', 'sum'],
  ['$merge_sums', 'sum'],
  ['$merge_counts', 'sum'],
  ['min', 'min'],
  ['max', 'max'],
]);

export function isNative({ name, inputs, distinct, filtered }: AggregateCall): boolean {
  return (
    OPERATIONS.has(name) &&
    inputs.length === 1 &&
    !distinct &&
    !filtered &&
    (name === 'count' || isNumberLike(inputs[0].type))
  );
}

class State {
  readonly operation: Operation;
  values = new Float64Array(0);
  /** Only written for vectors that have NULLs. */
  nullCounts = new Float64Array(0);
  readonly wide = new Map<number, bigint>();

  constructor(readonly call: AggregateCall) {
    this.operation = OPERATIONS.get(call.name)!;
  }

  /** NaN is the greatest double, so it is where a minimum starts. */
  get initial(): number {
    if (this.operation === 'min') return isFloating(this.call.type) ? Number.NaN : Number.POSITIVE_INFINITY;
    return this.operation === 'max' ? Number.NEGATIVE_INFINITY : 0;
  }

  addWide(group: number, value: bigint): void {
    const old = this.wide.get(group);
    if (this.operation === 'sum') this.wide.set(group, (old ?? 0n) + value);
    else if (old === undefined || (this.operation === 'min' ? value < old : value > old)) this.wide.set(group, value);
  }

  carry(group: number, value: number): void {
    this.addWide(group, BigInt(this.values[group]) + BigInt(value));
    this.values[group] = 0;
  }

  result(rowCounts: Float64Array): FlatVector {
    const { type, nullable } = this.call;
    const counts =
      this.nullCounts.length > 0
        ? tabulate(Float64Array, rowCounts.length, (group) => rowCounts[group] - (this.nullCounts[group] ?? 0))
        : rowCounts;
    if (this.operation === 'count') return numberVector(counts);
    const nulls =
      nullable && counts.includes(0)
        ? tabulate(Uint8Array, counts.length, (group) => Number(counts[group] === 0))
        : null;
    const values = this.values.subarray(0, counts.length);
    if (nulls) for (let group = 0; group < values.length; group++) if (nulls[group]) values[group] = 0;
    if (isFloating(type)) return numberVector(values, nulls);
    const fits = rangeTest(type);
    const holdsAnyNarrow = this.operation !== 'sum' || fits(Number.MAX_SAFE_INTEGER);
    if (this.wide.size === 0 && holdsAnyNarrow) {
      return numberVector(
        isBigValued(type) ? values : type.kind === 'boolean' ? new Uint8Array(values) : new Int32Array(values),
        nulls,
      );
    }
    return vectorOf(
      Array.from(values, (value, group) => {
        if (nulls?.[group]) return null;
        if (Number.isFinite(value)) this.addWide(group, BigInt(value));
        if (!fits(this.wide.get(group)!)) throw overflow(type);
        return this.wide.get(group)!;
      }),
      type,
    );
  }
}

function updateCode({ operation, call }: State, j: Code): Code {
  const slot = js`values${j}[group]`;
  if (operation === 'min') return js`if (value < ${slot} || ${slot} !== ${slot}) ${slot} = value;`;
  if (operation === 'max') return js`if (value > ${slot} || value !== value) ${slot} = value;`;
  if (isFloating(call.type)) return js`${slot} += value;`;
  return js`const sum = ${slot} + value;
    if (Math.abs(sum) <= ${integer(Number.MAX_SAFE_INTEGER)}) ${slot} = sum; else states[${j}].carry(group, value);`;
}

/** `arrays` has each argument's indexes, values and NULLs. */
type Loop = SliceLoop<
  [states: readonly State[], arrays: readonly unknown[], groups: Int32Array, rowCounts: Float64Array]
>;

function loopSource(states: readonly State[], args: readonly Vector[]): Code {
  const prologue: Code[] = [];
  const body = states.flatMap((state, index) => {
    const { form, nulls } = baseOf(args[index]);
    const readsValues = state.operation !== 'count' && form === 'number';
    if (!readsValues && !nulls) return [];
    const j = integer(index);
    const isIndexed = args[index].form === 'indexed';
    prologue.push(js`const { values: values${j}, nullCounts: nullCounts${j} } = states[${j}];
      const rows${j} = arrays[${j} * 3], input${j} = arrays[${j} * 3 + 1], nulls${j} = arrays[${j} * 3 + 2];`);
    const update = readsValues ? js`const value = input${j}[at]; ${updateCode(state, j)}` : js``;
    return js`{ const at = ${isIndexed ? js`rows${j}[row]` : js`row`};
      ${nulls ? js`if (nulls${j}[at] !== 0) nullCounts${j}[group]++; else { ${update} }` : update} }`;
  });
  return js`function aggregate(start, end, _, states, arrays, groups, rowCounts) {
    ${prologue}
    for (let row = start; row < end; row++) {
      const group = groups[row];
      rowCounts[group]++;
      ${body}
    }
    return 0;
  }`;
}

export class NativeAggregates {
  #states: readonly State[];
  readonly #loops = new Map<string, Loop>();
  #rowCounts = new Float64Array(0);

  constructor(calls: readonly AggregateCall[]) {
    this.#states = calls.map((call) => new State(call));
  }

  /** `args` has each aggregate's argument, and `groups` each row's group. */
  update(args: readonly Vector[], groups: Int32Array, groupCount: number): void {
    if (args.length === 0) return;
    this.#reserve(groupCount);
    this.#states.forEach((state, i) => {
      const { nulls, form } = baseOf(args[i]);
      if ((nulls || state.nullCounts.length > 0) && state.nullCounts.length < groupCount)
        state.nullCounts = grown(state.nullCounts, groupCount);
      if (form !== 'wide' || state.operation === 'count') return;
      const read = readerOf(args[i], state.call.inputs[0].type);
      for (const [row, group] of groups.entries()) if (read(row) !== null) state.addWide(group, read(row) as bigint);
    });
    const layout = `${args.map(layoutOf)}`;
    if (!this.#loops.has(layout)) this.#loops.set(layout, compile(loopSource(this.#states, args), layout));
    const arrays = args.flatMap((arg) => [indexesOf(arg), (baseOf(arg) as NumberVector).values, baseOf(arg).nulls]);
    inSlices(this.#loops.get(layout)!, groups.length, this.#states, arrays, groups, this.#rowCounts);
  }

  /** Also starts afresh. */
  takeResults(groupCount: number): FlatVector[] {
    this.#reserve(groupCount);
    const results = this.#states.map((state) => state.result(this.#rowCounts.subarray(0, groupCount)));
    [this.#states, this.#rowCounts] = [this.#states.map(({ call }) => new State(call)), new Float64Array(0)];
    return results;
  }

  #reserve(groupCount: number): void {
    if (groupCount <= this.#rowCounts.length) return;
    this.#rowCounts = grown(this.#rowCounts, groupCount);
    for (const state of this.#states)
      if (state.operation !== 'count') state.values = grown(state.values, groupCount, state.initial);
  }
}
