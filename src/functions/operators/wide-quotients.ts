// Dividing decimals gives so many digits that the quotient of narrow numbers is usually wide. Long division in four
// 32-bit limbs is several times faster than bigints.

import { scratch } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { flatten } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { type NumberLane, type Vector, type WideVector, wideVector } from '../../columnar/vector.js';
import type { DecimalType } from '../../core/types.js';

/** With this many digits a step and such operands, every intermediate value is exact and no quotient rounds up. */
const STEP_DIGITS = 6;
const MAX_DIVIDEND = 2 ** 52;
const MAX_DIVISOR = 2 ** 32;
/** Up to here the two high limbs fit one double. */
const MAX_DIGITS = 35;

/** Stops with -1 at a row whose operands are too large, or whose divisor is 0. */
function divide(
  start: number,
  end: number,
  _: number,
  dividends: NumberLane,
  divisors: NumberLane,
  nulls: Uint8Array,
  factors: Float64Array,
  maxWhole: number,
  limbs: Int32Array,
): number {
  for (let row = start; row < end; row++) {
    const dividend = nulls[row] ? 0 : Math.abs(dividends[row]);
    const divisor = nulls[row] ? 1 : Math.abs(divisors[row]);
    const whole = Math.floor(dividend / divisor);
    if (!(dividend < MAX_DIVIDEND && divisor < MAX_DIVISOR && whole < maxWhole)) return -1;
    let rest = dividend - whole * divisor;
    let second = Math.floor(whole / 2 ** 32);
    let first = whole - second * 2 ** 32;
    let third = 0;
    for (let step = 0; step < factors.length; step++) {
      const factor = factors[step];
      const digits = Math.floor((rest * factor) / divisor);
      rest = rest * factor - digits * divisor;
      first = first * factor + digits;
      const toSecond = Math.floor(first / 2 ** 32);
      second = second * factor + toSecond;
      const toThird = Math.floor(second / 2 ** 32);
      third = third * factor + toThird;
      first -= toSecond * 2 ** 32;
      second -= toThird * 2 ** 32;
    }
    const sign = dividends[row] < 0 === divisors[row] < 0 ? 1 : -1;
    first = (first + bit(rest * 2 >= divisor)) * sign;
    second = second * sign + Math.floor(first / 2 ** 32);
    third = third * sign + Math.floor(second / 2 ** 32);
    limbs[row * 4] = first;
    limbs[row * 4 + 1] = second;
    limbs[row * 4 + 2] = third;
    limbs[row * 4 + 3] = Math.floor(third / 2 ** 32);
  }
  return 0;
}

/** The dividends get `digitCount` more places. Undefined unless all operands are small. The result lies in scratch space. */
export function quotientsOfNarrow(
  operands: readonly Vector[],
  digitCount: number,
  result: DecimalType,
): WideVector | undefined {
  const [dividends, divisors] = operands.map((operand) => flatten(operand));
  if (dividends.form !== 'number' || divisors.form !== 'number' || digitCount <= 0) return undefined;
  const { length } = dividends;
  const factors = Float64Array.from(
    { length: Math.ceil(digitCount / STEP_DIGITS) },
    (_, step) => 10 ** Math.min(STEP_DIGITS, digitCount - step * STEP_DIGITS),
  );
  const nulls = scratch.allocate(Uint8Array, length).fill(0);
  for (const own of [dividends.nulls, divisors.nulls])
    if (own) for (let row = 0; row < length; row++) nulls[row] |= own[row];
  const words = scratch.allocate(BigInt64Array, length * 2);
  const limbs = new Int32Array(words.buffer, words.byteOffset, length * 4);
  const maxWhole = 10 ** (Math.min(result.precision, MAX_DIGITS) - digitCount) - 1;
  return inSlices(divide, length, dividends.values, divisors.values, nulls, factors, maxWhole, limbs) < 0
    ? undefined
    : wideVector(words, nulls.includes(1) ? nulls : null);
}
