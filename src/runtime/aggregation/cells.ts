// COUNT, SUM, MIN and MAX of number-like columns, all updated in one generated loop over typed arrays.
// An integer that leaves the safe range moves to a bigint on the side, so the results stay exact.

import { grown, tabulate } from '../../columnar/allocator.js';
import { flatten } from '../../columnar/select.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import { vectorOf } from '../../columnar/values.js';
import {
  baseOf,
  type FlatVector,
  indexesOf,
  type NumberVector,
  numberVector,
  readWide,
  type Vector,
  type WideVector,
} from '../../columnar/vector.js';
import type { Code } from '../../core/code.js';
import { compile, integer, js } from '../../core/code.js';
import { isBigValued, isFloating, isNumberLike } from '../../core/types.js';
import { overflow, rangeTest } from '../../functions/ranges.js';
import type { AggregateCall } from '../../logical/expression.js';
import { layoutOf } from '../kernels/generator.js';
import { LimbSums } from './limb-sums.js';

type Operation = 'count' | 'sum' | 'min' | 'max';
const OPERATIONS = new Map<string, Operation>([
  ['count', 'count'],
  ['sum', 'sum'],
  ['$merge_sums', 'sum'],
  ['$merge_counts', 'sum'],
  ['min', 'min'],
  ['max', 'max'],
  ['bool_and', 'min'],
  ['bool_or', 'max'],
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
  readonly #limbSums = new LimbSums((group, total) => this.addWide(group, total));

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

  addWideVector(vector: WideVector, groups: Int32Array, groupCount: number): void {
    if (this.operation === 'sum' && this.#limbSums.add(vector, groups, groupCount)) return;
    for (let row = 0; row < groups.length; row++)
      if (!vector.nulls?.[row]) this.addWide(groups[row], readWide(vector.words, row));
  }

  carry(group: number, sum: number, value: number): void {
    this.addWide(group, BigInt(sum) + BigInt(value));
  }

  result(rowCounts: Float64Array): FlatVector {
    const { type, nullable } = this.call;
    this.#limbSums.flush();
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

function updateCode({ operation, call }: State, j: Code, slot: Code): Code {
  const isInteger = !isFloating(call.type);
  if (operation === 'min')
    return js`if (value < ${slot} ${isInteger ? js`` : js`|| ${slot} !== ${slot}`}) ${slot} = value;`;
  if (operation === 'max')
    return js`if (value > ${slot} ${isInteger ? js`` : js`|| value !== value`}) ${slot} = value;`;
  if (!isInteger) return js`${slot} += value;`;
  return js`let sum = ${slot} + value;
    if (Math.abs(sum) > ${integer(Number.MAX_SAFE_INTEGER)}) { states[${j}].carry(group, ${slot}, value); sum = 0; }
    ${slot} = sum;`;
}

/** `arrays` has each argument's indexes, values and NULLs. */
type Loop = SliceLoop<
  [states: readonly State[], arrays: readonly unknown[], groups: Int32Array, rowCounts: Float64Array]
>;

/** With one group, its values stay in variables while the loop runs. */
function loopSource(states: readonly State[], args: readonly Vector[], isOneGroup: boolean): Code {
  const [prologue, epilogue]: Code[][] = [[], []];
  function slotIn(j: Code, array: Code): Code {
    prologue.push(js`const ${array}${j} = states[${j}].${array};`);
    if (!isOneGroup) return js`${array}${j}[group]`;
    prologue.push(js`let ${array}Held${j} = ${array}${j}[0];`);
    epilogue.push(js`${array}${j}[0] = ${array}Held${j};`);
    return js`${array}Held${j}`;
  }
  const body = states.flatMap((state, index) => {
    const { form, nulls } = baseOf(args[index]);
    const readsValues = state.operation !== 'count' && form === 'number';
    if (!readsValues && !nulls) return [];
    const j = integer(index);
    prologue.push(
      js`const rows${j} = arrays[${j} * 3], input${j} = arrays[${j} * 3 + 1], nulls${j} = arrays[${j} * 3 + 2];`,
    );
    const update = readsValues ? js`const value = input${j}[at]; ${updateCode(state, j, slotIn(j, js`values`))}` : js``;
    return js`{ const at = ${args[index].form === 'indexed' ? js`rows${j}[row]` : js`row`};
      ${nulls ? js`${slotIn(j, js`nullCounts`)} += nulls${j}[at];` : js``}
      ${nulls && readsValues ? js`if (nulls${j}[at] === 0) { ${update} }` : update} }`;
  });
  const loop = js`for (let row = start; row < end; row++) {
    ${isOneGroup ? js`const group = 0;` : js`const group = groups[row]; rowCounts[group]++;`}
    ${body}
  }`;
  return js`function aggregate(start, end, _, states, arrays, groups, rowCounts) {
    ${prologue}
    ${isOneGroup ? js`rowCounts[0] += end - start;` : js``}
    ${isOneGroup && body.length === 0 ? js`` : loop}
    ${epilogue}
    return 0;
  }`;
}

export class NativeAggregates {
  #states: readonly State[];
  readonly #loops = new Map<string, Loop>();
  #rowCounts = new Float64Array(0);

  constructor(
    calls: readonly AggregateCall[],
    private readonly isOneGroup: boolean,
  ) {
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
      if (form === 'wide' && state.operation !== 'count')
        state.addWideVector(flatten(args[i]) as WideVector, groups, groupCount);
    });
    const layout = `${args.map(layoutOf)}`;
    if (!this.#loops.has(layout))
      this.#loops.set(layout, compile(loopSource(this.#states, args, this.isOneGroup), layout));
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
