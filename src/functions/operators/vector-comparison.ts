// Comparisons on vectors, for what inline code cannot hold: wide numbers, nested values and long lists.

import { scratch } from '../../columnar/allocator.js';
import { rowOrderOf } from '../../columnar/compare-rows.js';
import { interleave, withNulls } from '../../columnar/interleave.js';
import { bit } from '../../columnar/loops.js';
import {
  eitherFlag,
  flaggedRows,
  negatedFlags,
  newFlags,
  nullsOfAny,
  trueOrUnknown,
  unlessEmpty,
} from '../../columnar/null-flags.js';
import { valueHashes } from '../../columnar/row-hashes.js';
import { gather, nullsOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { vectorOf } from '../../columnar/values.js';
import type { Vector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { wideOperand } from '../../columnar/wide-numbers.js';
import type { DataType } from '../../core/types.js';
import { BOOLEAN, isBigValued } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { equalityKeyOf } from '../../core/values.js';
import type { BoundCall, LazyOperand, VectorImplementation } from '../definition.js';
import { connectiveOnVectors } from './branches.js';

/** V8 compares bigints that come straight from a BigInt64Array as the processor's own integers. */
function compareWide(
  start: number,
  end: number,
  _: number,
  left: BigInt64Array,
  leftStep: number,
  right: BigInt64Array,
  rightStep: number,
  outcomes: number,
  flags: Uint8Array,
): number {
  for (let row = start; row < end; row++) {
    const i = row * leftStep;
    const j = row * rightStep;
    // Low words count as unsigned, which reverses the order of two that differ in their highest bit.
    const low =
      (bit(left[i] > right[j]) - bit(left[i] < right[j])) * (1 - 2 * (bit(left[i] < 0n) ^ bit(right[j] < 0n)));
    const order = (bit(left[i + 1] > right[j + 1]) - bit(left[i + 1] < right[j + 1])) * 2 + low;
    flags[row] = (outcomes >> (1 + bit(order > 0) - bit(order < 0))) & 1;
  }
  return 0;
}

/** `holds` is given -1, 0 or 1. A NULL comes before every value. */
function orderFlags(left: Vector, right: Vector, type: DataType, holds: (order: number) => boolean): Uint8Array {
  const outcomes = bit(holds(-1)) | (bit(holds(0)) << 1) | (bit(holds(1)) << 2);
  const flags = scratch.allocate(Uint8Array, left.length);
  if (isBigValued(type)) {
    const a = wideOperand(left);
    const b = wideOperand(right);
    inSlices(compareWide, flags.length, a.words, a.step * 2, b.words, b.step * 2, outcomes, flags);
    return flags;
  }
  const compare = rowOrderOf(left, right, type);
  for (let row = 0; row < flags.length; row++) flags[row] = (outcomes >> (Math.sign(compare(row, row)) + 1)) & 1;
  return flags;
}

export const comparedVectors =
  (type: DataType, holds: (order: number) => boolean): VectorImplementation =>
  (args) =>
    numberVector(orderFlags(args[0], args[1], type, holds), nullsOfAny(args));

export const nullSafeEquality =
  (type: DataType): VectorImplementation =>
  ([left, right], rowCount) => {
    const compare = rowOrderOf(left, right, type);
    const flags = scratch.allocate(Uint8Array, rowCount);
    for (let row = 0; row < rowCount; row++) flags[row] = bit(compare(row, row) === 0);
    return numberVector(flags);
  };

/** The greatest operand that is not NULL, or with a `sign` of -1 the least. */
export const extremeOperands =
  (type: DataType, sign: number): VectorImplementation =>
  (args, rowCount) =>
    args.reduce((best, other) => {
      const isBetter = orderFlags(other, best, type, (order) => order === sign);
      const hasNone = nullsOf(best);
      const offersNone = nullsOf(other);
      for (let row = 0; (hasNone || offersNone) && row < rowCount; row++)
        isBetter[row] = offersNone?.[row] ? 0 : isBetter[row] | (hasNone?.[row] ?? 0);
      const parts = [best, other].map((vector, flag) => {
        const rows = flaggedRows(isBetter, flag as 0 | 1);
        return { rows, values: gather([vector], rows)[0] };
      });
      return interleave(parts, rowCount, type);
    });

const SLOTS_PER_VALUE = 8;

/** Gives a function that flags the rows whose value is one of these. */
function memberTestOf(values: readonly Value[], type: DataType): (tested: Vector) => Uint8Array {
  const members = vectorOf(values, type);
  const memberHashes = valueHashes(members, type).slice();
  const shift = Math.clz32(values.length * SLOTS_PER_VALUE + SLOTS_PER_VALUE);
  const slots = new Int32Array(2 ** (32 - shift)).fill(-1);
  const mask = slots.length - 1;
  for (let member = 0; member < values.length; member++) {
    let slot = Math.imul(memberHashes[member], 0x9e3779b1) >>> shift;
    while (slots[slot] >= 0) slot = (slot + 1) & mask;
    slots[slot] = member;
  }
  return (tested) => {
    const hashes = valueHashes(tested, type);
    const compare = rowOrderOf(tested, members, type);
    const flags = newFlags(tested.length);
    for (let row = 0; row < flags.length; row++)
      for (let slot = Math.imul(hashes[row], 0x9e3779b1) >>> shift; slots[slot] >= 0; slot = (slot + 1) & mask)
        if (memberHashes[slots[slot]] === hashes[row] && compare(row, slots[slot]) === 0) flags[row] = 1;
    return flags;
  };
}

/** IN: the constants of the list are looked up at once, and the other items are compared in turn, as OR would. */
export function membershipOnVectors({ args }: BoundCall): VectorImplementation<LazyOperand> {
  const [{ type }] = args;
  const constants = args.slice(1).map(({ constant }) => constant);
  const keyOf = equalityKeyOf(type);
  const present = constants.filter((value) => value !== null && value !== undefined);
  const isMember = memberTestOf([...new Map(present.map((value) => [keyOf(value), value])).values()], type);
  const listHasNull = constants.includes(null);
  const otherIndexes = constants.flatMap((value, i) => (value === undefined ? [i + 1] : []));
  const equal = comparedVectors(type, (order) => order === 0);
  return (operands, rowCount, context) => {
    const tested = operands[0]();
    const nulls = constants.length > 0 ? unlessEmpty(nullsOf(tested)) : null;
    const isListed = isMember(tested);
    if (otherIndexes.length === 0) return trueOrUnknown(isListed, listHasNull ? negatedFlags(isListed) : null, nulls);
    // A NULL is passed as decided, so that no item is evaluated for it.
    const first = trueOrUnknown(eitherFlag(isListed, nulls)!, listHasNull ? negatedFlags(isListed) : null, null);
    const others = otherIndexes.map((index) => (rows?: Int32Array) => {
      const item = operands[index](rows);
      return equal([rows ? gather([tested], rows)[0] : tested, item], item.length, context)!;
    });
    return withNulls(connectiveOnVectors(true)([() => first, ...others], rowCount, context)!, nulls, BOOLEAN);
  };
}
