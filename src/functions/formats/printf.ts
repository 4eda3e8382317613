// The templates of Java's Formatter, for format_string. Doubles are rounded as the decimals that they print as.
import { digitCount, formatDecimal, parseDecimal, rescale } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import type { TimeZone } from '../../core/time-zone.js';
import {
  BIGINT,
  type DataType,
  INT,
  INTEGRAL_BITS,
  type IntegralKind,
  isBigValued,
  isFloating,
  isIntegral,
  typeSql,
} from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import type { Value } from '../../core/values.js';
import { checkedTextLength } from '../string/characters.js';
import { grouped } from './decimal-format.js';

type Specifier = Readonly<{ flags: string; width: number; precision: number | undefined; conversion: string }>;

const SPECIFIER = /%(?:(\d+)\$)?([-#+ 0,(<]*)(\d+)?(?:\.(\d+))?(.?)/gs;
const MAX_PRECISION = 10_000;

const invalid = (reason: string) =>
  new SqlError('INVALID_ARGUMENT', `In the template of \`format_string\`, ${reason}.`);

function signed(digits: string, isNegative: boolean, { flags, width }: Specifier): string {
  const [before, after] = isNegative
    ? flags.includes('(')
      ? ['(', ')']
      : ['-', '']
    : [/[+ ]/.exec(flags)?.[0] ?? '', ''];
  const body = flags.includes(',') ? digits.replace(/^\d+/, (whole) => grouped(whole, 3)) : digits;
  return (
    before +
    (flags.includes('0') && /^\d/.test(body) ? body.padStart(width - before.length - after.length, '0') : body) +
    after
  );
}

function realDigits(size: number, { conversion, precision = 6 }: Specifier): string {
  if (!Number.isFinite(size)) return String(size);
  if (precision > MAX_PRECISION) throw invalid(`a precision is over ${MAX_PRECISION}`);
  const { unscaled, scale } = parseDecimal(String(size))!;
  const fixed = (places: number) => formatDecimal(rescale(unscaled, scale, places), places);
  if (conversion === 'f') return fixed(precision);
  const places = conversion === 'g' ? Math.max(precision - 1, 0) : precision;
  const rounded = rescale(unscaled, digitCount(unscaled) - 1, places);
  const carry = Number(digitCount(rounded) > places + 1);
  const power = digitCount(unscaled) - 1 - scale + carry;
  if (conversion === 'g' && power >= -4 && power <= places) return fixed(places - power);
  return `${formatDecimal(carry ? rounded / 10n : rounded, places)}e${power < 0 ? '-' : '+'}${String(Math.abs(power)).padStart(2, '0')}`;
}

function converted(value: Value, type: DataType, specifier: Specifier, zone: TimeZone): string {
  const { conversion, precision, flags, width } = specifier;
  if (conversion === 'b') return String(value !== null && value !== false).slice(0, precision);
  if (value === null || conversion === 's') return formatValue(value, type, zone).slice(0, precision);
  if (isFloating(type) && 'efg'.includes(conversion))
    return signed(
      realDigits(Math.abs(value as number), specifier),
      (value as number) < 0 || Object.is(value, -0),
      specifier,
    );
  if (isIntegral(type) && precision === undefined) {
    const whole = BigInt(value as number);
    if (conversion === 'd') return signed(String(whole).replace('-', ''), whole < 0n, specifier);
    if (conversion === 'c' && whole >= 0n && whole <= 0x10ffffn) return String.fromCodePoint(Number(whole));
    if (conversion === 'x' || conversion === 'o') {
      const prefix = flags.includes('#') ? (conversion === 'x' ? '0x' : '0') : '';
      const digits = BigInt.asUintN(INTEGRAL_BITS[type.kind as IntegralKind], whole).toString(
        conversion === 'x' ? 16 : 8,
      );
      return prefix + (flags.includes('0') ? digits.padStart(width - prefix.length, '0') : digits);
    }
  }
  throw invalid(`%${conversion} cannot show ${typeSql(type)}`);
}

export function formatTemplate(
  template: string,
  values: readonly Value[],
  types: readonly DataType[],
  zone: TimeZone,
): string {
  let next = 0;
  let index = -1;
  return template.replace(
    SPECIFIER,
    (
      written,
      position: string | undefined,
      flags: string,
      widthText = '0',
      precision: string | undefined,
      letter: string,
    ) => {
      if (letter === 'n') return '\n';
      if (!/^[%bBsScCdoxXeEfgG]$/.test(letter)) throw invalid(`${written} is not supported`);
      if (position === '0') throw new SqlError('INVALID_PARAMETER_VALUE.ZERO_INDEX', 'Arguments count from %1$.');
      const width = checkedTextLength(Number(widthText));
      if (width === 0 && /[-0]/.test(flags)) throw invalid(`${written} needs a width`);
      if (/[bsc%]/i.test(letter) && /[^-<]/.test(flags)) throw invalid(`${written} has a flag for numbers`);
      const pad = (text: string) => (flags.includes('-') ? text.padEnd(width) : text.padStart(width));
      if (letter === '%') return pad('%');
      if (!flags.includes('<')) index = position ? Number(position) - 1 : next++;
      if (index < 0 || index >= values.length) throw invalid(`${written} has no argument`);
      const conversion = letter.toLowerCase();
      const specifier = {
        flags,
        width,
        precision: precision === undefined ? undefined : Number(precision),
        conversion,
      };
      const text = converted(values[index], storedType(types[index]), specifier, zone);
      return pad(letter === conversion ? text : text.toUpperCase());
    },
  );
}

/** Spark passes dates, timestamps and intervals as the numbers that it stores. */
function storedType(type: DataType): DataType {
  if (type.kind === 'date' || type.kind === 'yearMonthInterval') return INT;
  return isBigValued(type) && type.kind !== 'decimal' ? BIGINT : type;
}
