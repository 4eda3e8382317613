// Finds the narrowest numeric type that keeps every number of a column as it is written.
import { BIGINT, type DataType, DOUBLE, decimalType, INT, MAX_PRECISION } from '../../core/types.js';
import type { Options } from '../../logical/syntax.js';
import { isLikeSpark } from '../like-spark.js';
import { flagOption } from '../options.js';

/** Every decimal number of this many digits comes back from a DOUBLE unchanged. */
export const MAX_DOUBLE_DIGITS = 15;
/** No more digits than these are printed for a DOUBLE. */
const MAX_PRINTED_DIGITS = 17;
const MIN_NORMAL_DOUBLE = 2 ** -1022;

/** Whether printing `value` gives the digits that it was read from. */
function fitsDouble(value: number, written: string, hasExponent: boolean): boolean {
  const digits = written.replace(/^0+|0+$/g, '');
  if (digits === '') return true;
  if (!Number.isFinite(value)) return false;
  if (digits.length <= MAX_DOUBLE_DIGITS && value >= MIN_NORMAL_DOUBLE) return true;
  const printed = (count?: number) => value.toExponential(count).replace(/\.|e.*/g, '');
  // Numerical programs print more digits than a DOUBLE has, but always with an exponent.
  const mayBePrinted = digits.length <= (hasExponent ? MAX_PRECISION : MAX_PRINTED_DIGITS);
  return digits === printed() || (mayBePrinted && digits === printed(digits.length - 1));
}

export class NumberProfile {
  wholeDigits = 0;
  scale = 0;
  /** The width of the narrowest integer type that holds the numbers, if they are whole. */
  bits = 32;
  /** Some number has an exponent or is not finite. */
  isScientific = false;
  exceedsDouble = false;

  /** For a number of at most MAX_DOUBLE_DIGITS digits. */
  addShort(wholeDigits: number, scale: number, unscaled: number): void {
    if (wholeDigits > this.wholeDigits) this.wholeDigits = wholeDigits;
    if (scale > this.scale) this.scale = scale;
    if (this.bits === 32 && (unscaled | 0) !== unscaled) this.bits = 64;
  }

  /** `text` has digits, and perhaps a minus, a point and an exponent. */
  add(text: string): void {
    const [, whole = '', fraction = '', exponent] = /^[-+]?(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i.exec(text) ?? [];
    if (exponent !== undefined || whole + fraction === '') this.isScientific = true;
    if (whole + fraction === '') return;
    const shift = Number(exponent ?? 0);
    const value = Number(text);
    this.addShort(whole.length + shift, fraction.length - shift, value);
    if (text.length > MAX_DOUBLE_DIGITS && /^-?\d+$/.test(text) && BigInt.asIntN(64, BigInt(text)) !== BigInt(text))
      this.bits = 128;
    // Most programs print the shortest digits that give the DOUBLE back, as JavaScript does.
    this.exceedsDouble ||=
      String(value) !== text && !fitsDouble(Math.abs(value), whole + fraction, exponent !== undefined);
  }

  merge(other: NumberProfile): void {
    this.addShort(other.wholeDigits, other.scale, 0);
    this.bits = Math.max(this.bits, other.bits);
    this.isScientific ||= other.isScientific;
    this.exceedsDouble ||= other.exceedsDouble;
  }

  /** Undefined when only text keeps the numbers. */
  type(options: Options): DataType | undefined {
    const prefersDecimal = flagOption(options, 'prefersDecimal') ?? false;
    const precision = Math.max(1, this.wholeDigits + this.scale);
    const decimal = precision <= MAX_PRECISION && !this.isScientific ? decimalType(precision, this.scale) : undefined;
    if (this.scale === 0 && !this.isScientific) return this.bits === 32 ? INT : this.bits === 64 ? BIGINT : decimal;
    return this.exceedsDouble && !isLikeSpark(options) ? decimal : (prefersDecimal && decimal) || DOUBLE;
  }
}
