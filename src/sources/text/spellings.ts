// Numbers and dates as spreadsheets write them, turned into the text that a cast reads.

import { MONTH_NAMES } from '../../core/datetime-pattern.js';
import { twoDigits } from '../../core/datetime-text.js';

export type NumberSpelling = 'point' | 'comma';
/** `ymd` also covers every date that names its month. */
export type DateSpelling = 'ymd' | 'dmy' | 'mdy';
export type Spelling = NumberSpelling | DateSpelling;

/** A plain space groups digits only before a fraction, since `555 123 456` is more often a phone number. */
const numberPattern = (group: string, decimal: string) =>
  new RegExp(
    `^([-+\u2212]?)(\\d*|[1-9]\\d{0,2}(?:[${group}'\u2019\u00a0\u202f]\\d{3})+|[1-9]\\d{0,2}(?: \\d{3})+(?=[${decimal}]))(?:[${decimal}](\\d+))?([eE][-+]?\\d+)?$`,
  );
const PLAIN_NUMBER = /^-?\d+(?:\.\d+)?$/;
const NUMBER_PATTERNS = { point: numberPattern(',', '.'), comma: numberPattern('.', ',') };

/** Accountants write `(1.50)` or `1.50-`. Without a fraction, that is more often a footnote or an open range. */
const ACCOUNTING_NEGATIVE = /^\((\d.*[.,]\d+)\)$|^(\d.*[.,]\d+)-$/;

export function plainNumber(written: string, spelling: NumberSpelling): string | undefined {
  if (spelling === 'point' && PLAIN_NUMBER.test(written)) return written;
  const text = written.replace(ACCOUNTING_NEGATIVE, '-$1$2');
  const [, sign, whole, fraction, exponent = ''] = NUMBER_PATTERNS[spelling].exec(text) ?? [];
  if (!whole && !fraction) return undefined;
  return `${sign.replace('\u2212', '-')}${whole.replace(/\D/g, '')}${fraction ? `.${fraction}` : ''}${exponent}`;
}

const TIME = /(?:T|,? +)(\d\d?)(:\d\d)(:\d\d(?:\.\d{1,6}0*)?)?(?: ?([AP])M| ?(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?$/i;
const YEAR_FIRST = /^(?<year>\d{4})([-/.])(?<month>\d\d?)\2(?<day>\d\d?)$/;
const DAY_AND_NAME = /^(?<day>\d\d?)\.?[- ](?<month>[a-z]{3,9})\.?[- ](?<year>\d{4})$/i;
const NAME_AND_DAY = /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?),? (?<year>\d{4})$/i;

/** Nobody who writes the month first uses dots. */
const DATE_PATTERNS: Readonly<Record<DateSpelling, readonly RegExp[]>> = {
  ymd: [YEAR_FIRST, DAY_AND_NAME, NAME_AND_DAY],
  dmy: [/^(?<day>\d\d?)([-/.])(?<month>\d\d?)\2(?<year>\d{4})$/, YEAR_FIRST, DAY_AND_NAME, NAME_AND_DAY],
  mdy: [/^(?<month>\d\d?)([-/])(?<day>\d\d?)\2(?<year>\d{4})$/, YEAR_FIRST, DAY_AND_NAME, NAME_AND_DAY],
};

const monthOf = (text: string) =>
  Number(text) || MONTH_NAMES.findIndex((name) => name.toLowerCase().startsWith(text.toLowerCase())) + 1;

/** `2025-03-04`, with a time after it if the text has one. Whether that day exists is not checked. */
export function isoDatetime(text: string, spelling: DateSpelling): string | undefined {
  const time = TIME.exec(text);
  const dateText = time ? text.slice(0, time.index) : text;
  const date = DATE_PATTERNS[spelling].find((pattern) => pattern.test(dateText))?.exec(dateText)?.groups;
  const day = date && `${date.year}-${twoDigits(monthOf(date.month))}-${twoDigits(Number(date.day))}`;
  if (!day || !time) return day;
  const [, hour, minutes, seconds = ':00', half, zone = ''] = time;
  if (half && Number(hour) > 12) return undefined;
  const hours = half ? (Number(hour) % 12) + (half.toUpperCase() === 'P' ? 12 : 0) : Number(hour);
  return `${day} ${twoDigits(hours)}${minutes}${seconds}${zone.toUpperCase()}`;
}
