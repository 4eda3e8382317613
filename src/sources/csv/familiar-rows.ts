// Lets inference pass over the rows that cannot change what it has found, which in a large file are nearly all.
// They are described by a regular expression, whose native code is four times as fast as finding and testing fields.
// A field can match in only one way, so a row that does not match costs no more than its length.

import { type CsvDialect, NONE } from '../../core/csv-records.js';
import { bufferOf } from '../../core/value-text.js';
import type { Options } from '../../logical/syntax.js';
import { textOption } from '../options.js';
import { type ColumnProfile, DATE_READINGS, NUMBER_READINGS, PATTERN_READINGS } from '../text/column-profile.js';
import { MAX_DOUBLE_DIGITS } from '../text/number-profile.js';
import { zoneOf } from '../text/value-parsers.js';

/** Beyond this, compiling the expression takes longer than it saves. */
const MAX_COLUMNS = 200;
/** A longer string would be made outside the young heap, which is slower. */
const SLICE_BYTES = 64 << 10;
/** Any number of this many digits is an INT. */
const INT_DIGITS = 9;

const NO_VALUE = '(?!)';
const BOOLEAN = '[Tt]rue|[Ff]alse|TRUE|FALSE';
const NO_SUCH_DAY = '00|1[3-9]|..-(?:00|3[2-9])|02-(?:29|3)|(?:0[469]|11)-31';
const LEAP_YEAR = String.raw`(?:\d\d(?:0[48]|[2468][048]|[13579][26])|2000)`;
const DAY = String.raw`(?:\d\d\d\d-(?!${NO_SUCH_DAY})[01]\d-[0-3]\d|${LEAP_YEAR}-02-29)`;
const TIME = String.raw`[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6})?`;

const literal = (byte: number) => `\\x${byte.toString(16).padStart(2, '0')}`;

function familiarNumber(profile: ColumnProfile, delimiter: string): string {
  const isPoint = profile.allows('point') || profile.allows('plain');
  const isComma = profile.allows('comma');
  const seen = [...(isPoint ? [profile.numbers.point] : []), ...(isComma ? [profile.numbers.comma] : [])];
  const seenDigits = Math.min(...seen.map(({ wholeDigits }) => wholeDigits));
  const digits = Math.min(seenDigits, seen.some(({ bits }) => bits === 32) ? INT_DIGITS : MAX_DOUBLE_DIGITS);
  if (digits < 1) return NO_VALUE;
  const separator = isPoint ? '.' : ',';
  const scale = seen.length > 1 || separator === delimiter ? 0 : Math.min(seen[0].scale, MAX_DOUBLE_DIGITS - digits);
  const fraction = scale > 0 ? String.raw`(?:[${separator}]\d{1,${scale}})?` : '';
  const unixTime = digits === INT_DIGITS && seenDigits > digits ? String.raw`|1\d{9}` : '';
  return String.raw`-?(?!0\d)\d{1,${digits}}${fraction}${unixTime}`;
}

function familiarDatetime({ hasTime, hasZone, hasSkippedTime }: ColumnProfile, options: Options): string {
  const mayFindSkippedTime = !hasSkippedTime && zoneOf(options).fixedOffset === undefined;
  const zones = [...(hasZone ? ['Z'] : []), ...(mayFindSkippedTime ? [] : [''])];
  return hasTime && zones.length > 0 ? `${DAY}(?:${TIME}(?:${zones.join('|')}))?` : DAY;
}

function familiarValue(profile: ColumnProfile, delimiter: string, options: Options): string {
  if (profile.isEmpty || profile.readings & PATTERN_READINGS) return NO_VALUE;
  if (profile.readings & NUMBER_READINGS) return familiarNumber(profile, delimiter);
  return profile.readings & DATE_READINGS ? familiarDatetime(profile, options) : BOOLEAN;
}

function familiarField(profile: ColumnProfile, dialect: CsvDialect, options: Options): string {
  const delimiter = String.fromCharCode(dialect.delimiter[0]);
  if (profile.readings === 0) {
    const unescaped = `[^"${dialect.escape === NONE ? '' : literal(dialect.escape)}]*`;
    return String.raw`[^"${delimiter}\r\n][^${delimiter}\r\n]*|"${unescaped}(?:""${unescaped})*"|`;
  }
  const value = familiarValue(profile, delimiter, options);
  const marker = textOption(options, 'nullValue') ?? '';
  const isDistinct = /^[\w\\/.?-]+$/.test(marker) && !new RegExp(`^(?:${value})$`).test(marker);
  return `${value}|"(?:${value}|)"|${isDistinct ? `${[...Buffer.from(marker)].map(literal).join('')}|` : ''}`;
}

const isUsual = ({ delimiter, quote, comment, trimsStart, keepsLineBreaks, emptyValue }: CsvDialect) =>
  /^[,;|\t]$/.test(bufferOf(delimiter).toString()) &&
  quote === '"'.charCodeAt(0) &&
  comment === NONE &&
  !trimsStart &&
  keepsLineBreaks === 'withinQuotes' &&
  !emptyValue;

/** How many of the first bytes are whole records that would leave `profiles` as they are. */
export function familiarByteCount(
  bytes: Uint8Array,
  profiles: readonly ColumnProfile[],
  dialect: CsvDialect,
  options: Options,
): number {
  if (profiles.length > MAX_COLUMNS || !isUsual(dialect) || profiles.every(({ isEmpty }) => isEmpty)) return 0;
  const fields = profiles.map((profile) => `(?:${familiarField(profile, dialect, options)})`);
  const rows = new RegExp(String.raw`\n?(?:${fields.join(literal(dialect.delimiter[0]))}[\r\n]+)*`, 'y');
  let byteCount = 0;
  do {
    rows.lastIndex = 0;
    rows.test(bufferOf(bytes).toString('latin1', byteCount, byteCount + SLICE_BYTES));
    byteCount += rows.lastIndex;
  } while (rows.lastIndex > 0);
  return byteCount;
}
