// Exact decimal arithmetic on unscaled bigints.
import { type DataType, type DecimalType, decimalType, MAX_PRECISION } from './types.js';

const POWERS = Array.from({ length: 120 }, (_, exponent) => 10n ** BigInt(exponent));

export const pow10 = (exponent: number): bigint => POWERS[exponent] ?? 10n ** BigInt(exponent);
export const absolute = (value: bigint) => (value < 0n ? -value : value);
export const fitsPrecision = (unscaled: bigint, precision: number) => absolute(unscaled) < pow10(precision);

/** Divides, rounding halves away from zero. */
export function divideHalfUp(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  if (absolute(dividend % divisor) * 2n < absolute(divisor)) return quotient;
  return dividend < 0n === divisor < 0n ? quotient + 1n : quotient - 1n;
}

export function rescale(unscaled: bigint, from: number, to: number): bigint {
  if (from === to) return unscaled;
  return to > from ? unscaled * pow10(to - from) : divideHalfUp(unscaled, pow10(from - to));
}

export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(absolute(unscaled)).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export type ParsedDecimal = Readonly<{ unscaled: bigint; scale: number }>;

/** Reads `-1.50` or `2e3`. The scale is negative when the exponent exceeds the fraction's digits. */
export function parseDecimal(text: string): ParsedDecimal | undefined {
  const match = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,9}))?$/i.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = match;
  if (whole + fraction === '') return undefined;
  return { unscaled: BigInt(sign + whole + fraction), scale: fraction.length - Number(exponent) };
}

export const digitCount = (unscaled: bigint) => String(absolute(unscaled)).length;

/** Java's BigDecimal.toString, which gives very small numbers an exponent. */
export function decimalText(unscaled: bigint, scale: number): string {
  const places = digitCount(unscaled) - 1;
  return places - scale >= -6 ? formatDecimal(unscaled, scale) : `${formatDecimal(unscaled, places)}E${places - scale}`;
}

/** Rounds to `type`; undefined when the value is too large. A huge exponent costs nothing. */
export function fitDecimal({ unscaled, scale }: ParsedDecimal, type: DecimalType): bigint | undefined {
  const wholeDigits = digitCount(unscaled) - scale;
  if (unscaled === 0n || wholeDigits < -type.scale - 1) return 0n;
  if (wholeDigits > MAX_PRECISION) return undefined;
  const result = rescale(unscaled, scale, type.scale);
  return fitsPrecision(result, type.precision) ? result : undefined;
}

const MAX_EXACT_POWER = 22;

/** The nearest double. Dividing is exact only while both operands are. */
export function decimalToDouble(unscaled: bigint, scale: number): number {
  const value = Number(unscaled);
  return Number.isSafeInteger(value) && scale <= MAX_EXACT_POWER
    ? value / Number(pow10(scale))
    : Number(`${unscaled}e-${scale}`);
}

/** The exact value of a finite double. */
export function exactDecimal(value: number): ParsedDecimal {
  let scaled = value;
  let scale = 0;
  for (; !Number.isInteger(scaled); scale++) scaled *= 2;
  return { unscaled: BigInt(scaled) * 5n ** BigInt(scale), scale };
}

/** The float nearest to a number. Its nearest double decides, unless that lies halfway between two floats. */
export function nearestFloat(double: number, exact: () => ParsedDecimal | undefined): number {
  const float = Math.fround(double);
  const other = 2 * double - float;
  const value = float !== double && Number.isFinite(other) && Math.fround(other) === other ? exact() : undefined;
  if (!value) return float;
  const half = exactDecimal(double);
  const scale = Math.max(value.scale, half.scale);
  const excess = rescale(value.unscaled, value.scale, scale) - rescale(half.unscaled, half.scale, scale);
  return excess === 0n ? float : (excess > 0n ? Math.max : Math.min)(float, other);
}

export const boundedDecimal = (precision: number, scale: number) =>
  decimalType(Math.min(precision, MAX_PRECISION), Math.min(scale, MAX_PRECISION));

/** Past 38 digits Spark gives up fraction digits for whole ones, but keeps at least six. */
export function adjustedDecimal(precision: number, scale: number): DecimalType {
  if (precision <= MAX_PRECISION) return decimalType(precision, scale);
  return decimalType(MAX_PRECISION, Math.max(MAX_PRECISION - (precision - scale), Math.min(scale, 6)));
}

const INTEGRAL_DIGITS: Partial<Record<DataType['kind'], number>> = { tinyint: 3, smallint: 5, int: 10, bigint: 20 };

/** The decimal type that Spark uses for an integral or decimal type. */
export const asDecimal = (type: DataType): DecimalType =>
  type.kind === 'decimal' ? type : decimalType(INTEGRAL_DIGITS[type.kind] ?? 10, 0);
