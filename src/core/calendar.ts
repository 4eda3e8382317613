// The proleptic Gregorian calendar, on days and microseconds since 1970-01-01.

export const SECONDS_PER_DAY = 86_400;
export const MS_PER_DAY = 86_400_000;
export const MICROS_PER_SECOND = 1_000_000n;
export const MICROS_PER_MINUTE = 60_000_000n;
export const MICROS_PER_HOUR = 3_600_000_000n;
export const MICROS_PER_DAY = 86_400_000_000n;

const DAYS_PER_ERA = 146_097;
/** The days from 0000-03-01 to 1970-01-01. Counting years from March puts each leap day last. */
const DAYS_BEFORE_EPOCH = 719_468;

export type CivilDate = Readonly<{ year: number; month: number; day: number }>;

export const isLeapYear = (year: number) => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

export function daysInMonth(year: number, month: number): number {
  if (month === 2) return isLeapYear(year) ? 29 : 28;
  return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
}

export const isValidDate = (year: number, month: number, day: number) =>
  month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);

const daysBeforeYear = (yearOfEra: number) => yearOfEra * 365 + (yearOfEra >> 2) - ((yearOfEra / 100) | 0);

export function toEpochDay(year: number, month: number, day: number): number {
  const marchYear = month <= 2 ? year - 1 : year;
  const era = Math.floor(marchYear / 400);
  const dayOfYear = (((153 * ((month + 9) % 12) + 2) / 5) | 0) + day - 1;
  return era * DAYS_PER_ERA + daysBeforeYear(marchYear - era * 400) + dayOfYear - DAYS_BEFORE_EPOCH;
}

export function toCivil(epochDay: number): CivilDate {
  const era = Math.floor((epochDay + DAYS_BEFORE_EPOCH) / DAYS_PER_ERA);
  const dayOfEra = (epochDay + DAYS_BEFORE_EPOCH - era * DAYS_PER_ERA) | 0;
  const leapDays = ((dayOfEra / 1460) | 0) - ((dayOfEra / 36_524) | 0) + ((dayOfEra / 146_096) | 0);
  const yearOfEra = ((dayOfEra - leapDays) / 365) | 0;
  const dayOfYear = dayOfEra - daysBeforeYear(yearOfEra);
  const monthsSinceMarch = ((5 * dayOfYear + 2) / 153) | 0;
  const month = ((monthsSinceMarch + 2) % 12) + 1;
  const day = dayOfYear - (((153 * monthsSinceMarch + 2) / 5) | 0) + 1;
  return { year: era * 400 + yearOfEra + (month <= 2 ? 1 : 0), month, day };
}

/** Clamps to the last day of a shorter month. */
export function addMonths(epochDay: number, months: number): number {
  const { year, month, day } = toCivil(epochDay);
  const total = year * 12 + month - 1 + months;
  const newYear = Math.floor(total / 12);
  const newMonth = total - newYear * 12 + 1;
  return toEpochDay(newYear, newMonth, Math.min(day, daysInMonth(newYear, newMonth)));
}

export function floorDiv(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  return dividend % divisor < 0n ? quotient - 1n : quotient;
}

export const floorMod = (dividend: bigint, divisor: bigint) => dividend - floorDiv(dividend, divisor) * divisor;
export const dayOfMicros = (localMicros: bigint) => Number(floorDiv(localMicros, MICROS_PER_DAY));
export const microsOfDay = (epochDay: number) => BigInt(epochDay) * MICROS_PER_DAY;
export const secondsOf = (micros: bigint) => Number(floorDiv(micros, MICROS_PER_SECOND));

/** From 1 for Monday to 7 for Sunday. */
export const isoWeekday = (epochDay: number) => (((epochDay % 7) + 10) % 7) + 1;
export const ordinalDay = (epochDay: number) => epochDay - toEpochDay(toCivil(epochDay).year, 1, 0);
export const quarterOf = (epochDay: number) => ((toCivil(epochDay).month + 2) / 3) | 0;
