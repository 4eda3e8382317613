// Writes dates and timestamps with a pattern.
import {
  type CivilDate,
  floorMod,
  isoWeekday,
  MICROS_PER_SECOND,
  microsOfDay,
  ordinalDay,
  quarterOf,
  SECONDS_PER_DAY,
  secondsOf,
  toCivil,
} from './calendar.js';
import {
  abbreviated,
  DAY_NAMES,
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
import { twoDigits } from './datetime-text.js';
import { type TimeZone, UTC } from './time-zone.js';
import { zoneName } from './time-zone-names.js';

export type DatetimeFormatter = Readonly<{
  timestamp(micros: bigint, zone: TimeZone): string;
  /** For TIMESTAMP_NTZ. */
  local(localMicros: bigint): string;
  date(epochDay: number): string;
}>;

type Moment = Readonly<{
  date: CivilDate;
  epochDay: number;
  secondOfDay: number;
  micros: bigint;
  offset: number;
  zone: TimeZone;
}>;
type Writer = (moment: Moment) => string;

const hourOf = ({ secondOfDay }: Moment) => Math.floor(secondOfDay / 3600);

const NUMBERS: Readonly<Record<string, (moment: Moment) => number>> = {
  M: ({ date }) => date.month,
  L: ({ date }) => date.month,
  d: ({ date }) => date.day,
  D: ({ epochDay }) => ordinalDay(epochDay),
  F: ({ date }) => ((date.day - 1) % 7) + 1,
  Q: ({ epochDay }) => quarterOf(epochDay),
  q: ({ epochDay }) => quarterOf(epochDay),
  H: hourOf,
  k: (moment) => hourOf(moment) || 24,
  K: (moment) => hourOf(moment) % 12,
  h: (moment) => hourOf(moment) % 12 || 12,
  m: ({ secondOfDay }) => Math.floor(secondOfDay / 60) % 60,
  s: ({ secondOfDay }) => secondOfDay % 60,
};

function yearText(year: number, count: number): string {
  if (count === 2) return twoDigits(Math.abs(year) % 100);
  const digits = String(Math.abs(year)).padStart(count, '0');
  return year < 0 ? `-${digits}` : count >= 4 && digits.length > count ? `+${digits}` : digits;
}

function offsetText(offset: number, field: PatternField): string {
  const size = Math.abs(offset);
  const hours = Math.floor(size / 3600);
  const minutes = Math.floor(size / 60) % 60;
  const seconds = size % 60;
  const sign = offset < 0 ? '-' : '+';
  if (isGmtOffset(field)) {
    if (offset === 0) return 'GMT';
    const rest = seconds ? [minutes, seconds] : minutes || field.count === 4 ? [minutes] : [];
    return `GMT${sign}${[field.count === 4 ? twoDigits(hours) : hours, ...rest.map(twoDigits)].join(':')}`;
  }
  const { separator, needsMinutes, hasSeconds, zeroIsZ } = offsetStyle(field);
  if (offset === 0 && zeroIsZ) return 'Z';
  const rest = hasSeconds && seconds ? [minutes, seconds] : needsMinutes || minutes ? [minutes] : [];
  return sign + [hours, ...rest].map(twoDigits).join(separator);
}

function fieldWriter(field: PatternField, countsInEra: boolean): Writer {
  const { letter, count } = field;
  const sized = (names: readonly string[]) => (count === 4 ? names : names.map(abbreviated));
  if (count >= 3 && (letter === 'M' || letter === 'L')) {
    const names = sized(MONTH_NAMES);
    return ({ date }) => names[date.month - 1];
  }
  if (count >= 3 && (letter === 'Q' || letter === 'q')) {
    const names = ['1st', '2nd', '3rd', '4th'].map((ordinal) =>
      count === 4 ? `${ordinal} quarter` : `Q${ordinal[0]}`,
    );
    return ({ epochDay }) => names[quarterOf(epochDay) - 1];
  }
  const number = NUMBERS[letter];
  if (number) return (moment) => String(number(moment)).padStart(count, '0');
  switch (letter) {
    case 'y':
      return ({ date: { year } }) => yearText(countsInEra && year < 1 ? 1 - year : year, count);
    case 'G':
      return ({ date }) => ERA_NAMES[count === 4 ? 'full' : 'short'][Number(date.year > 0)];
    case 'E': {
      const names = sized(DAY_NAMES);
      return ({ epochDay }) => names[isoWeekday(epochDay) - 1];
    }
    case 'a':
      return (moment) => (hourOf(moment) < 12 ? 'AM' : 'PM');
    case 'S':
      return ({ micros }) =>
        String(floorMod(micros, MICROS_PER_SECOND)).padStart(6, '0').padEnd(count, '0').slice(0, count);
    case 'V':
      return ({ zone }) => zone.id;
    case 'z':
    case 'v':
      return ({ zone, micros }) =>
        zoneName(zone, secondsOf(micros), { isLong: count === 4, isGeneric: letter === 'v' });
    default:
      return ({ offset }) => offsetText(offset, field);
  }
}

const writersOf = (parts: readonly PatternPart[], countsInEra: boolean): Writer[] =>
  parts.flatMap((part) => {
    if (part.kind === 'optional') return writersOf(part.parts, countsInEra);
    return part.kind === 'text' ? () => part.text : fieldWriter(part, countsInEra);
  });

function written(writers: readonly Writer[], micros: bigint, zone: TimeZone): string {
  const seconds = secondsOf(micros);
  const offset = zone.offsetAt(seconds);
  const epochDay = Math.floor((seconds + offset) / SECONDS_PER_DAY);
  const secondOfDay = seconds + offset - epochDay * SECONDS_PER_DAY;
  const moment = { date: toCivil(epochDay), epochDay, secondOfDay, micros, offset, zone };
  let text = '';
  for (const write of writers) text += write(moment);
  return text;
}

/** Writes some of the parts of a pattern. */
export function partsFormatterOf(parts: readonly PatternPart[], countsInEra: boolean): DatetimeFormatter['timestamp'] {
  const writers = writersOf(parts, countsInEra);
  return (micros, zone) => written(writers, micros, zone);
}

/** Throws if the pattern is not valid. */
export const formatterOf = perPattern((pattern): DatetimeFormatter => {
  const parts = patternParts(pattern, 'format');
  const timestamp = partsFormatterOf(parts, hasEra(parts));
  return {
    timestamp,
    local: (micros) => timestamp(micros, UTC),
    date: (epochDay) => timestamp(microsOfDay(epochDay), UTC),
  };
});
