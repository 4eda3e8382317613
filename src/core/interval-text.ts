// Intervals as text.
import { MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND } from './calendar.js';
import { formatFraction, twoDigits } from './datetime-text.js';
import { absolute } from './decimal.js';
import { type DayTimeType, type DayTimeUnit, typeSql, type YearMonthType } from './types.js';
import type { CalendarInterval } from './values.js';

export const DAY_TIME_UNITS: readonly DayTimeUnit[] = ['day', 'hour', 'minute', 'second'];
export const MICROS_PER_UNIT: Readonly<Record<DayTimeUnit, bigint>> = {
  day: MICROS_PER_DAY,
  hour: MICROS_PER_HOUR,
  minute: MICROS_PER_MINUTE,
  second: MICROS_PER_SECOND,
};

/** The quoted part of the literal: `-1-2`. */
export function yearMonthFields(months: number, { start, end }: YearMonthType): string {
  const size = Math.abs(months);
  const text = start === 'month' ? `${size}` : `${Math.floor(size / 12)}${end === 'month' ? `-${size % 12}` : ''}`;
  return months < 0 ? `-${text}` : text;
}

/** The quoted part of the literal: `1 02:03:04.5`. */
export function dayTimeFields(micros: bigint, { start, end }: DayTimeType): string {
  let rest = absolute(micros);
  let text = micros < 0n ? '-' : '';
  for (const unit of DAY_TIME_UNITS.slice(DAY_TIME_UNITS.indexOf(start), DAY_TIME_UNITS.indexOf(end) + 1)) {
    const count = rest / MICROS_PER_UNIT[unit];
    rest %= MICROS_PER_UNIT[unit];
    if (unit !== start) text += unit === 'hour' ? ' ' : ':';
    text += unit === 'day' ? count : twoDigits(count);
  }
  return end === 'second' ? text + formatFraction(rest) : text;
}

const literal = (fields: string, type: YearMonthType | DayTimeType) => typeSql(type).replace(' ', ` '${fields}' `);

export const formatYearMonth = (months: number, type: YearMonthType) => literal(yearMonthFields(months, type), type);
export const formatDayTime = (micros: bigint, type: DayTimeType) => literal(dayTimeFields(micros, type), type);

export function formatCalendarInterval([months, days, micros]: CalendarInterval): string {
  const counts = {
    years: Math.trunc(months / 12),
    months: months % 12,
    days,
    hours: Number(micros / MICROS_PER_HOUR),
    minutes: Number((micros % MICROS_PER_HOUR) / MICROS_PER_MINUTE),
  };
  const parts = Object.entries(counts)
    .filter(([, count]) => count !== 0)
    .map(([unit, count]) => `${count} ${unit}`);
  const rest = absolute(micros % MICROS_PER_MINUTE);
  if (rest !== 0n || parts.length === 0) {
    parts.push(
      `${micros < 0n ? '-' : ''}${rest / MICROS_PER_SECOND}${formatFraction(rest % MICROS_PER_SECOND)} seconds`,
    );
  }
  return parts.join(' ');
}
