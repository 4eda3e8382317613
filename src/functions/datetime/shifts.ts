// Moving dates and timestamps. Months and days move the wall clock; shorter units move the instant.
import { addMonths, dayOfMicros, MICROS_PER_DAY, microsOfDay } from '../../core/calendar.js';
import type { TimeZone } from '../../core/time-zone.js';
import { DATE, TIMESTAMP } from '../../core/types.js';
import { rangeCheck } from '../ranges.js';

export const checkedDate = rangeCheck(DATE);
export const checkedMicros = rangeCheck(TIMESTAMP);

export function shiftTimestamp(micros: bigint, months: number, days: number, time: bigint, zone: TimeZone): bigint {
  if (months === 0 && days === 0) return checkedMicros(micros + time);
  const local = zone.toLocal(micros);
  const date = dayOfMicros(local);
  const moved = checkedDate((months === 0 ? date : addMonths(date, months)) + days);
  return checkedMicros(zone.fromLocal(local + microsOfDay(moved - date), zone.offsetSeconds(micros)) + time);
}

export const addDayTime = (micros: bigint, interval: bigint, zone: TimeZone) =>
  shiftTimestamp(micros, 0, Number(interval / MICROS_PER_DAY), interval % MICROS_PER_DAY, zone);
