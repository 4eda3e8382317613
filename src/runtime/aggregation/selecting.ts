// Chooses the rows that a state gets: those that pass its FILTER, have no NULL argument, and are new to their group.
import { scratch } from '../../columnar/allocator.js';
import { eitherFlag, flaggedRows, flagsOf, negatedFlags, nullsOfAny, unlessEmpty } from '../../columnar/null-flags.js';
import { gather, pick } from '../../columnar/select.js';
import type { Vector } from '../../columnar/vector.js';
import type { GroupedState } from './state.js';

/** The rows in which no vector is NULL and the condition holds, or undefined if that is all of them. */
export function presentRows(vectors: readonly Vector[], condition?: Vector): Int32Array | undefined {
  const rejected = unlessEmpty(eitherFlag(nullsOfAny(vectors), condition ? negatedFlags(flagsOf(condition)) : null));
  return rejected ? flaggedRows(rejected, 0) : undefined;
}

/** Adds the given rows, or all without a list. */
export function addRows(
  state: GroupedState,
  args: readonly Vector[],
  groups: Int32Array,
  groupCount: number,
  rows: Int32Array | undefined,
): void {
  if (!rows) state.add(args, groups, groupCount);
  else if (rows.length > 0) state.add(gather(args, rows), pick(groups, rows, scratch), groupCount);
}

export const addPresent = (state: GroupedState, args: readonly Vector[], groups: Int32Array, groupCount: number) =>
  addRows(state, args, groups, groupCount, presentRows(args));

/** A state that hands rows on to another. */
export abstract class Forwarding implements GroupedState {
  constructor(protected readonly inner: GroupedState) {}

  get byteSize(): number {
    return this.inner.byteSize;
  }

  abstract add(args: readonly Vector[], groups: Int32Array, groupCount: number): void;

  result(groupCount: number): Vector {
    return this.inner.result(groupCount);
  }
}

/** Takes all inputs of a call, and applies its FILTER and its rule for NULLs. */
export class Selecting extends Forwarding {
  constructor(
    inner: GroupedState,
    private readonly skipsNulls: boolean,
    private readonly isFiltered: boolean,
  ) {
    super(inner);
  }

  add(inputs: readonly Vector[], groups: Int32Array, groupCount: number): void {
    const args = this.isFiltered ? inputs.slice(0, -1) : inputs;
    const rows = presentRows(this.skipsNulls ? args : [], inputs[args.length]);
    addRows(this.inner, args, groups, groupCount, rows);
  }
}
