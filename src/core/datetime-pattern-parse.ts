// Reads dates and timestamps with a pattern, as strictly as java.time does, but ignoring case.
import { isLeapYear, isValidDate, microsOfDay, toCivil, toEpochDay } from './calendar.js';
import {
  abbreviated,
  ERA_NAMES,
  hasEra,
  isGmtOffset,
  MONTH_NAMES,
  offsetStyle,
  type PatternField,
  type PatternPart,
  patternParts,
  perPattern,
} from './datetime-pattern.js';
import { findTimeZone, type TimeZone } from './time-zone.js';
import { regionAtStart, zoneNamedAtStart } from './time-zone-names.js';
import { asBigint } from './values.js';

/** Each gives undefined for text that does not fit the pattern. Fields that it lacks are those of 1970-01-01 00:00. */
export type DatetimeParser = Readonly<{
  timestamp(text: string, sessionZone: TimeZone): bigint | undefined;
  /** For TIMESTAMP_NTZ; a zone in the text is ignored. */
  local(text: string): bigint | undefined;
  date(text: string): number | undefined;
}>;

/** What has been read, by pattern letter. */
type Reading = { fields: Record<string, number | undefined>; zone?: TimeZone };
/** Gives the position after what it read, or FAILED. */
type Reader = (text: string, position: number, reading: Reading) => number;
const FAILED = -1;

function store({ fields }: Reading, letter: string, value: number, end: number): number {
  if (fields[letter] !== undefined && fields[letter] !== value) return FAILED;
  fields[letter] = value;
  return end;
}

function digitsEnd(text: string, start: number, maxCount: number): number {
  let end = start;
  while (end - start < maxCount && text.charCodeAt(end) >= 48 && text.charCodeAt(end) <= 57) end++;
  return end;
}

const isNumber = (part: PatternPart) =>
  part.kind === 'field' && ('ydDhHkKms'.includes(part.letter) || ('ML'.includes(part.letter) && part.count < 3));
/** A fraction may have fewer digits than its letters, so only `S` has a fixed width. */
function isFixedWidth({ letter, count }: PatternField): boolean {
  if (letter === 'S') return count === 1;
  return count === (letter === 'D' ? 3 : 2);
}

/**
 * A number of any width leaves digits for the numbers of fixed width right after it, as in `yyyyMMdd`.
 * As in java.time, it leaves none if another number of any width follows those.
 */
function reservedWidth(following: readonly PatternPart[]): number {
  let width = 0;
  for (const part of following) {
    if (part.kind === 'field' && (isNumber(part) || part.letter === 'S') && isFixedWidth(part)) width += part.count;
    else return isNumber(part) ? 0 : width;
  }
  return width;
}

function numberReader(field: PatternField, following: readonly PatternPart[]): Reader {
  const { count } = field;
  const letter = field.letter === 'L' ? 'M' : field.letter;
  const isFixed = isFixedWidth(field);
  const maxCount = isFixed ? count : letter === 'D' && count === 2 ? 3 : 19;
  const reserved = isFixed ? 0 : reservedWidth(following);
  // A year that is longer than `yyyy` carries a sign, and only then may it be a plus.
  const signsExcess = letter === 'y' && count >= 4;
  return (text, position, reading) => {
    const sign =
      maxCount === 19 && (text[position] === '-' || (signsExcess && text[position] === '+')) ? text[position] : '';
    const start = position + sign.length;
    const available = digitsEnd(text, start, maxCount + reserved) - start;
    const length = Math.max(count, available - reserved);
    if (available < count || (signsExcess && sign !== '-' && length > count !== (sign === '+'))) return FAILED;
    const value = Number(text.slice(position, start + length));
    if (Object.is(value, -0)) return FAILED;
    return store(reading, letter, letter === 'y' && isFixed ? 2000 + value : value, start + length);
  };
}

const hasText = (text: string, position: number, lowerCase: string) =>
  text.slice(position, position + lowerCase.length).toLowerCase() === lowerCase;

function nameReader(letter: string, names: readonly string[], firstValue: number): Reader {
  const choices = names.map((name) => name.toLowerCase());
  return (text, position, reading) => {
    const index = choices.findIndex((choice) => hasText(text, position, choice));
    return index < 0 ? FAILED : store(reading, letter, firstValue + index, position + choices[index].length);
  };
}

function offsetSource(field: PatternField): string {
  if (isGmtOffset(field))
    return `GMT(?:[+-]${field.count === 4 ? '\\d\\d:\\d\\d' : '\\d\\d?(?::\\d\\d)?'}(?::\\d\\d)?)?`;
  if ('Vzv'.includes(field.letter)) return '(?:UTC?|GMT)?[+-]\\d\\d:\\d\\d(?::\\d\\d)?|UTC?|GMT|Z';
  const { separator, needsMinutes, hasSeconds, zeroIsZ } = offsetStyle(field);
  const pair = `(?:${separator}\\d\\d)`;
  return `${zeroIsZ ? 'Z|' : ''}[+-]\\d\\d${pair}${needsMinutes ? '' : '?'}${hasSeconds ? `${pair}?` : ''}`;
}

/** `VV` reads an offset or the id of a region, and `z` also reads a name. The longest of them counts. */
function zoneReader(field: PatternField): Reader {
  const { letter, count } = field;
  const offsetExpression = new RegExp(`^(?:${offsetSource(field)})`, 'i');
  function offsetAtStart(text: string) {
    const written = offsetExpression.exec(text)?.[0];
    const zone = written && findTimeZone(written.toUpperCase());
    return zone ? { zone, length: written.length } : undefined;
  }
  const finders = [offsetAtStart];
  if (letter === 'z' || letter === 'v') finders.push((text) => zoneNamedAtStart(text, count === 4));
  if ('Vzv'.includes(letter)) finders.push(regionAtStart);
  return (text, position, reading) => {
    let end = FAILED;
    for (const find of finders) {
      const found = find(text.slice(position));
      if (!found || position + found.length <= end) continue;
      reading.zone = found.zone;
      end = position + found.length;
    }
    return end;
  };
}

function fieldReader(field: PatternField): Reader {
  const { letter, count } = field;
  switch (letter) {
    case 'M':
    case 'L':
      return nameReader('M', count === 4 ? MONTH_NAMES : MONTH_NAMES.map(abbreviated), 1);
    case 'G':
      return nameReader(letter, ERA_NAMES[count === 4 ? 'full' : 'short'], 0);
    case 'a':
      return nameReader(letter, ['AM', 'PM'], 0);
    case 'S':
      return (text, position, reading) => {
        const end = digitsEnd(text, position, count);
        return end === position
          ? FAILED
          : store(reading, letter, Number(text.slice(position, end).padEnd(9, '0')), end);
      };
    default:
      return zoneReader(field);
  }
}

function sequenceReader(parts: readonly PatternPart[]): Reader {
  const readers = parts.map((part, i): Reader => {
    if (part.kind === 'field')
      return isNumber(part) ? numberReader(part, parts.slice(i + 1, i + 20)) : fieldReader(part);
    if (part.kind === 'text') {
      const expected = part.text.toLowerCase();
      return (text, position) => (hasText(text, position, expected) ? position + expected.length : FAILED);
    }
    const section = sequenceReader(part.parts);
    return (text, position, reading) => {
      const trial = { ...reading, fields: { ...reading.fields } };
      const end = section(text, position, trial);
      if (end === FAILED) return position;
      Object.assign(reading, trial);
      return end;
    };
  });
  return (text, start, reading) => {
    let position = start;
    for (let i = 0; i < readers.length && position !== FAILED; i++) position = readers[i](text, position, reading);
    return position;
  };
}

function dayOf({ y, G, M, d, D }: Reading['fields'], countsInEra: boolean): number | undefined {
  if (countsInEra && y !== undefined && y < 1) return undefined;
  const year = y === undefined ? 1970 : G === 0 ? 1 - y : y;
  if (Math.abs(year) > 5_000_000) return undefined;
  if (D === undefined) return isValidDate(year, M ?? 1, d ?? 1) ? toEpochDay(year, M ?? 1, d ?? 1) : undefined;
  const epochDay = toEpochDay(year, 1, D);
  const { month, day } = toCivil(epochDay);
  return D >= 1 && D <= (isLeapYear(year) ? 366 : 365) && (M ?? month) === month && (d ?? day) === day
    ? epochDay
    : undefined;
}

const isWithin = (value: number | undefined, least: number, greatest: number) =>
  value === undefined || (value >= least && value <= greatest);

function timeOf({ H, k, h, K, a, m = 0, s = 0, S = 0 }: Reading['fields']): number | undefined {
  if (!(isWithin(H, 0, 23) && isWithin(k, 1, 24) && isWithin(h, 1, 12) && isWithin(K, 0, 11))) return undefined;
  const hour = H ?? (k === undefined ? ((K ?? h ?? 0) % 12) + 12 * (a ?? 0) : k % 24);
  const agrees =
    (k ?? hour) % 24 === hour &&
    (h ?? hour) % 12 === hour % 12 &&
    (K ?? hour) % 12 === hour % 12 &&
    (a === undefined || a === Number(hour >= 12));
  if (!agrees || !isWithin(m, 0, 59) || !isWithin(s, 0, 59)) return undefined;
  return (hour * 3600 + m * 60 + s) * 1e6 + Math.floor(S / 1000);
}

/** Throws if the pattern is not valid. */
export const parserOf = perPattern((pattern): DatetimeParser => {
  const parts = patternParts(pattern, 'parse');
  const read = sequenceReader(parts);
  const countsInEra = hasEra(parts);
  function parse(text: string) {
    const reading: Reading = { fields: {} };
    if (read(text, 0, reading) !== text.length) return undefined;
    const epochDay = dayOf(reading.fields, countsInEra);
    const time = timeOf(reading.fields);
    if (epochDay === undefined || time === undefined) return undefined;
    return { epochDay, localMicros: microsOfDay(epochDay) + BigInt(time), zone: reading.zone };
  }
  return {
    timestamp(text, sessionZone) {
      const parsed = parse(text);
      return parsed && asBigint((parsed.zone ?? sessionZone).fromLocal(parsed.localMicros));
    },
    local(text) {
      const parsed = parse(text);
      return parsed && asBigint(parsed.localMicros);
    },
    date: (text) => parse(text)?.epochDay,
  };
});
