// The sizes of buckets of time. A bucket is a stretch of the wall clock, so a day may last 23 hours.
import {
  addMonths,
  dayOfMicros,
  floorMod,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  microsOfDay,
  toCivil,
  toEpochDay,
} from '../../../core/calendar.js';

/** From fine to coarse. */
export const GRAINS = ['instant', 'second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'] as const;

export type Grain = (typeof GRAINS)[number];

const MICROS = new Map<Grain, bigint>([
  ['instant', 1n],
  ['second', MICROS_PER_SECOND],
  ['minute', MICROS_PER_MINUTE],
  ['hour', MICROS_PER_HOUR],
  ['day', MICROS_PER_DAY],
  ['week', 7n * MICROS_PER_DAY],
]);
const MONTHS = new Map<Grain, number>([
  ['month', 1],
  ['quarter', 3],
  ['year', 12],
]);
/** 1970-01-05 was a Monday, so buckets of every fixed size start then. */
const FIRST_MONDAY = 4n * MICROS_PER_DAY;

/** Whether each bucket of `fine` lies within one of `coarse`. Weeks straddle months and years. */
export const liesWithin = (fine: Grain, coarse: Grain) =>
  fine === coarse || (fine !== 'week' && GRAINS.indexOf(fine) < GRAINS.indexOf(coarse));

export const isWholeDays = (grain: Grain) => liesWithin('day', grain);

/** The coarsest grain that lies within all of these. */
export const commonGrain = (grains: readonly Grain[]): Grain =>
  GRAINS.findLast((fine) => grains.every((coarse) => liesWithin(fine, coarse)))!;

/** The start of the bucket that holds a reading of the wall clock, or of the one that many buckets `later`. */
export function bucketStart(localMicros: bigint, grain: Grain, later = 0): bigint {
  const size = MICROS.get(grain);
  if (size) return localMicros - floorMod(localMicros - FIRST_MONDAY, size) + BigInt(later) * size;
  const months = MONTHS.get(grain)!;
  const { year, month } = toCivil(dayOfMicros(localMicros));
  const firstDay = toEpochDay(year, month - ((month - 1) % months), 1);
  return microsOfDay(addMonths(firstDay, later * months));
}

/** About how long a bucket lasts. */
export const microsOfGrain = (grain: Grain) => Number(bucketStart(0n, grain, 1) - bucketStart(0n, grain));
