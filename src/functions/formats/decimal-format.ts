// The patterns of Java's DecimalFormat, such as `#,##0.00`, for format_number.
import { absolute, digitCount, type ParsedDecimal, pow10 } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';

const PATTERN = /^((?:'[^']*'|[^#0,.;'])*)([#0,]*)(\.[#0]*)?(?:E(0+))?((?:'[^']*'|[^#0,.;'])*)$/;

export const grouped = (digits: string, size: number) =>
  digits.replace(new RegExp(`\\B(?=(?:\\d{${size}})+$)`, 'g'), ',');

function roundHalfEven(size: bigint, dropped: number): bigint {
  if (dropped <= 0) return size * pow10(-dropped);
  const divisor = pow10(dropped);
  const quotient = size / divisor;
  return (size % divisor) * 2n + (quotient % 2n) > divisor ? quotient + 1n : quotient;
}

function partsOf(pattern: string) {
  const match = PATTERN.exec(pattern);
  if (!match || /0.*#/.test(match[2]) || /#0/.test(match[3] ?? '') || match[2].endsWith(','))
    throw new SqlError('INVALID_ARGUMENT', `'${pattern}' is no number pattern.`);
  const [, prefix, whole, fraction = '', exponent, suffix] = match;
  return { prefix, whole, fraction, exponent, suffix };
}

const unquoted = (affix: string) =>
  affix.replace(/'([^']*)'|¤/g, (_, quoted?: string) => (quoted === undefined ? '$' : quoted || "'"));
const zerosIn = (text: string) => text.split('0').length - 1;

export function formatWithPattern({ unscaled, scale }: ParsedDecimal, isNegative: boolean, pattern: string): string {
  const [positive, negative] = pattern.split(';');
  const { prefix, whole, fraction, exponent, suffix } = partsOf(positive);
  const marks = (prefix + suffix).replace(/'[^']*'/g, '');
  const ownScale = scale - (marks.includes('%') ? 2 : marks.includes('‰') ? 3 : 0);
  let places = Math.max(fraction.length - 1, 0);
  const wholeDigits = digitCount(unscaled) - ownScale;
  const step = whole.length > 1 && whole.includes('#') ? whole.length : 1;
  const leading = step > 1 ? 1 : zerosIn(whole);
  let power = exponent && unscaled !== 0n ? Math.floor((wholeDigits - leading) / step) * step : 0;
  // In engineering notation, unused places before the point go to the fraction.
  if (exponent && step > 1 && unscaled !== 0n) places += step - (wholeDigits - power);
  let rounded = roundHalfEven(absolute(unscaled), ownScale + power - places);
  if (exponent && digitCount(rounded) > Math.max(leading, step) + places) {
    rounded /= pow10(step);
    power += step;
  }
  const digits = String(rounded).padStart(places + 1, '0');
  const tail = digits
    .slice(digits.length - places)
    .replace(/0+$/, '')
    .padEnd(zerosIn(fraction), '0');
  // In a pattern without any 0, Java treats the last # before the point as a 0.
  const least = zerosIn(whole) || (!tail || (whole !== '' && zerosIn(fraction) === 0) ? 1 : 0);
  const head = digits
    .slice(0, digits.length - places)
    .replace(/^0/, '')
    .padStart(least, '0');
  const number =
    (whole.includes(',') ? grouped(head, whole.split(',').at(-1)!.length) : head) +
    (tail || fraction === '.' ? `.${tail}` : '') +
    (exponent ? `E${power < 0 ? '-' : ''}${String(Math.abs(power)).padStart(exponent.length, '0')}` : '');
  const around = !isNegative ? { prefix, suffix } : negative ? partsOf(negative) : { prefix: `-${prefix}`, suffix };
  return unquoted(around.prefix) + number + unquoted(around.suffix);
}
