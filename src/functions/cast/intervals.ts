// Casts to and from intervals. A number counts the interval type's last unit.
import { divideHalfUp, type ParsedDecimal, pow10 } from '../../core/decimal.js';
import { MICROS_PER_UNIT } from '../../core/interval-text.js';
import type { DataType, DayTimeType, YearMonthType } from '../../core/types.js';
import { rangeTest } from '../ranges.js';

export type IntervalType = YearMonthType | DayTimeType;

const lastUnitSize = ({ end }: IntervalType) => (end === 'year' ? 12n : end === 'month' ? 1n : MICROS_PER_UNIT[end]);

/** From an exact number or another interval type. What is finer than the last unit is dropped, but seconds keep fractions. */
export function toInterval(from: DataType, to: IntervalType): (value: number | bigint) => number | bigint | undefined {
  const size = lastUnitSize(to);
  const one = pow10(from.kind === 'decimal' ? from.scale : 0);
  const fits = rangeTest(to);
  return (value) => {
    const total = from.kind === to.kind ? BigInt(value) : divideHalfUp(BigInt(value) * size, one);
    if (!fits(total)) return undefined;
    const kept = to.end === 'second' ? total : total - (total % size);
    return to.kind === 'yearMonthInterval' ? Number(kept) : kept;
  };
}

export const intervalAmount = (value: number | bigint, type: IntervalType): ParsedDecimal =>
  type.end === 'second'
    ? { unscaled: BigInt(value), scale: 6 }
    : { unscaled: BigInt(value) / lastUnitSize(type), scale: 0 };
