// Leaves the calendar that Spark once wrote: Julian before 15 October 1582, and without local mean time before 1900.
// A value keeps its year, month, day and time on the clock.
import { dayOfMicros, MICROS_PER_SECOND, microsOfDay, toEpochDay } from '../../core/calendar.js';
import { type TimeZone, timeZone } from '../../core/time-zone.js';

export const FIRST_GREGORIAN_DAY = toEpochDay(1582, 10, 15);
const JULIAN_MARCH_OF_YEAR_ZERO = toEpochDay(0, 2, 28);
export const START_OF_ZONE_HISTORY = microsOfDay(toEpochDay(1900, 1, 1));
/** A winter and a summer that lie after all known changes of rules. */
const LATE_SEASONS = [toEpochDay(2100, 1, 15), toEpochDay(2100, 7, 15)].map(microsOfDay);

export function fromJulianDay(epochDay: number): number {
  if (epochDay >= FIRST_GREGORIAN_DAY) return epochDay;
  const sinceYearZero = epochDay - JULIAN_MARCH_OF_YEAR_ZERO;
  const marchYear = Math.floor((4 * sinceYearZero + 3) / 1461);
  return toEpochDay(marchYear, 3, 1) + sinceYearZero - Math.floor((1461 * marchYear) / 4);
}

/** Java's old calendar applies the zone's latest standard offset to all times before 1900. */
const standardOffset = (zone: TimeZone) =>
  BigInt(Math.min(...LATE_SEASONS.map((micros) => zone.offsetSeconds(micros)))) * MICROS_PER_SECOND;

export function fromJulianMicros(micros: bigint, zoneId: string): bigint {
  if (micros >= START_OF_ZONE_HISTORY) return micros;
  const zone = timeZone(zoneId);
  const local = micros + standardOffset(zone);
  return zone.fromLocal(local + microsOfDay(fromJulianDay(dayOfMicros(local)) - dayOfMicros(local)));
}
