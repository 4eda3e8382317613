// Rounding dates and timestamps down to a unit.
import { dayOfMicros, floorMod, isoWeekday, microsOfDay, toCivil, toEpochDay } from '../../core/calendar.js';
import { integer, js } from '../../core/code.js';
import { MICROS_PER_UNIT } from '../../core/interval-text.js';
import type { TimeZone } from '../../core/time-zone.js';
import { DATE, STRING, TIMESTAMP } from '../../core/types.js';
import { safeInteger } from '../code.js';
import { type Argument, defineScalar } from '../definition.js';
import { emitInRange } from '../ranges.js';
import { emitByDay, emitDay, emitMidnight } from './narrow.js';
import { checkedDate, checkedMicros } from './shifts.js';

type DateFloor = (date: number) => number;

const toMonths =
  (count: number): DateFloor =>
  (date) => {
    const { year, month } = toCivil(date);
    return toEpochDay(year, month - ((month - 1) % count), 1);
  };

const spelled = <T>(units: Record<string, T>) =>
  Object.entries(units).flatMap(([names, unit]) => names.split(' ').map((name) => [name, unit] as const));

const DATE_UNITS = new Map(
  spelled<DateFloor>({
    'year yyyy yy': toMonths(12),
    quarter: toMonths(3),
    'month mm mon': (date) => date + 1 - toCivil(date).day,
    week: (date) => date + 1 - isoWeekday(date),
  }),
);

const { hour, minute, second } = MICROS_PER_UNIT;
const TIMESTAMP_UNITS = new Map<string, DateFloor | bigint>([
  ...DATE_UNITS,
  ...spelled<DateFloor | bigint>({
    'day dd': (date) => date,
    hour,
    minute,
    second,
    millisecond: 1000n,
    microsecond: 1n,
  }),
]);

const constantUnit = <T>(units: ReadonlyMap<string, T>, { constant }: Argument) =>
  typeof constant === 'string' ? units.get(constant.toLowerCase()) : undefined;

export const trunc = defineScalar({
  name: 'trunc',
  doc: "The first day of a date's 'YEAR', 'QUARTER', 'MONTH' or 'WEEK'; NULL for another unit.",
  params: [DATE, STRING],
  returns: DATE,
  scalar(date: number, unit: string) {
    const floor = DATE_UNITS.get(unit.toLowerCase());
    return floor ? checkedDate(floor(date)) : null;
  },
  emit([date], emitter, { args }) {
    const floor = constantUnit(DATE_UNITS, args[1]);
    return floor && emitInRange(emitByDay(date.value, floor, emitter), DATE, emitter);
  },
  examples: { "trunc(DATE '2024-08-17', 'quarter')": '2024-07-01', "trunc(DATE '2024-08-17', 'week')": '2024-08-12' },
});

function truncated(micros: bigint, unit: DateFloor | bigint, zone: TimeZone): bigint {
  const local = zone.toLocal(micros);
  if (typeof unit === 'function') return zone.fromLocal(microsOfDay(unit(dayOfMicros(local))));
  return zone.fromLocal(local - floorMod(local, unit), zone.offsetSeconds(micros));
}

export const dateTrunc = defineScalar({
  name: 'date_trunc',
  doc: "Rounds a timestamp down to a unit, from 'YEAR' to 'MICROSECOND'; NULL for an unknown unit.",
  params: [STRING, TIMESTAMP],
  returns: TIMESTAMP,
  bind:
    ({ zone }) =>
    (name: string, micros: bigint) => {
      const unit = TIMESTAMP_UNITS.get(name.toLowerCase());
      return unit ? checkedMicros(truncated(micros, unit, zone)) : null;
    },
  emit([, { value }], emitter, { args, zone }) {
    const unit = constantUnit(TIMESTAMP_UNITS, args[0]);
    if (unit === undefined) return undefined;
    if (typeof unit === 'function')
      return emitMidnight(emitByDay(emitDay(value, zone, emitter), unit, emitter), zone, emitter);
    const size = integer(Number(unit));
    if (zone.fixedOffset === 0) return safeInteger(js`Math.floor(${value} / ${size}) * ${size}`, emitter);
    const offsetAt = (micros: typeof value) =>
      js`${emitter.constant(zone)}.offsetAt(Math.floor(${micros} / 1e6)) * 1e6`;
    const offset = emitter.local(offsetAt(value));
    const local = safeInteger(js`${value} + ${offset}`, emitter);
    const result = safeInteger(
      js`${safeInteger(js`Math.floor(${local} / ${size}) * ${size}`, emitter)} - ${offset}`,
      emitter,
    );
    emitter.require(js`${offsetAt(result)} === ${offset}`);
    return result;
  },
  examples: {
    "date_trunc('month', TIMESTAMP '2024-08-17 09:41:07')": '2024-08-01 00:00:00',
    "date_trunc('hour', TIMESTAMP '1969-08-17 09:41:07')": '1969-08-17 09:00:00',
  },
});

/** The first spelling of a unit of `date_trunc`, such as 'month' for 'MM'. */
export function truncationUnitOf(written: string): string | undefined {
  const unit = TIMESTAMP_UNITS.get(written.toLowerCase());
  return [...TIMESTAMP_UNITS].find(([, other]) => other === unit)?.[0];
}
