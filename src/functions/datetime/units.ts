// timestampadd and timestampdiff. The parser passes their bare unit as a string.
import { dayOfMicros, floorMod, MICROS_PER_DAY, toCivil } from '../../core/calendar.js';
import { integer, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { MICROS_PER_UNIT } from '../../core/interval-text.js';
import { BIGINT, STRING, TIMESTAMP } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { emitCall, safeInteger } from '../code.js';
import { type Argument, defineScalar } from '../definition.js';
import { DAY_MICROS, emitLocal, plusDuration, shiftedNarrow } from './narrow.js';
import { ANY_TIMESTAMP, clockOf } from './parameters.js';
import { addDayTime, checkedMicros, shiftTimestamp } from './shifts.js';

/** The size of each unit: a number counts months, and a bigint counts microseconds. */
const UNIT_SIZES = new Map<string, number | bigint>(
  Object.entries({
    year: 12,
    quarter: 3,
    month: 1,
    week: 7n * MICROS_PER_DAY,
    dayofyear: MICROS_PER_DAY,
    ...MICROS_PER_UNIT,
    millisecond: 1000n,
    microsecond: 1n,
  }),
);

function unitSize({ constant }: Argument): number | bigint {
  const size = UNIT_SIZES.get(String(constant).toLowerCase());
  if (size) return size;
  throw new SqlError(
    'INVALID_PARAMETER_VALUE.DATETIME_UNIT',
    `${constant} is not one of the units ${[...UNIT_SIZES.keys()].join(', ').toUpperCase()}.`,
  );
}

export const timestampAdd = defineScalar({
  name: 'timestampadd',
  doc: 'Moves a timestamp by a number of units, from YEAR to MICROSECOND.',
  params: [STRING, BIGINT, ANY_TIMESTAMP],
  returns(args) {
    unitSize(args[0]);
    return args[2].type;
  },
  nullable: 'withArguments',
  bind({ args, type, zone }) {
    const size = unitSize(args[0]);
    const clock = clockOf(type, zone);
    return (unit: string, count: bigint, micros: bigint) => {
      try {
        if (typeof size === 'number') return shiftTimestamp(micros, Number(count) * size, 0, 0n, clock);
        return size < MICROS_PER_DAY ? checkedMicros(micros + count * size) : addDayTime(micros, count * size, clock);
      } catch (cause) {
        throw new SqlError('DATETIME_OVERFLOW', `Adding ${count} ${unit} leaves the range of timestamps.`, undefined, {
          cause,
        });
      }
    };
  },
  emit([, { value: count }, time], emitter, { args, type, zone }) {
    const size = unitSize(args[0]);
    const clock = emitter.constant(clockOf(type, zone));
    const amount = safeInteger(
      js`${count} * ${integer(Number(size))}`,
      emitter,
      typeof size === 'number' ? MAX_INT : undefined,
    );
    if (typeof size === 'number')
      return safeInteger(emitCall(emitter, shiftedNarrow, time, amount, js`0`, js`0`, clock), emitter);
    const moved =
      size < MICROS_PER_DAY ? js`${time.value} + ${amount}` : emitCall(emitter, plusDuration, time, amount, clock);
    return safeInteger(moved, emitter);
  },
  examples: { "timestampadd(QUARTER, -1, TIMESTAMP '2024-05-31 08:00:00')": '2024-02-29 08:00:00' },
});

/** A number that rises by 32 with each month. */
function placeOfDay(epochDay: number): number {
  const { year, month, day } = toCivil(epochDay);
  return (year * 12 + month) * 32 + day;
}

/** `timeOrder` is the sign of the end's time of day less the start's. */
function monthsBetweenDays(startDay: number, endDay: number, timeOrder: number): number {
  // A last day that is not complete does not count.
  const lastDay = Math.sign(endDay - startDay) === -timeOrder ? endDay + timeOrder : endDay;
  return Math.trunc((placeOfDay(lastDay) - placeOfDay(startDay)) / 32);
}

function wholeMonths(start: bigint, end: bigint): number {
  const timeOrder = Math.sign(Number(floorMod(end, MICROS_PER_DAY) - floorMod(start, MICROS_PER_DAY)));
  return monthsBetweenDays(dayOfMicros(start), dayOfMicros(end), timeOrder);
}

function wholeMonthsOfNarrow(start: number, end: number): number {
  const startDay = Math.floor(start / DAY_MICROS);
  const endDay = Math.floor(end / DAY_MICROS);
  return monthsBetweenDays(startDay, endDay, Math.sign(end - endDay * DAY_MICROS - (start - startDay * DAY_MICROS)));
}

export const timestampDiff = defineScalar({
  name: 'timestampdiff',
  doc: 'The whole units, from YEAR to MICROSECOND, that the wall clock moves from the first timestamp to the second.',
  params: [STRING, TIMESTAMP, TIMESTAMP],
  returns(args) {
    unitSize(args[0]);
    return BIGINT;
  },
  nullable: 'withArguments',
  bind({ args, zone }) {
    const size = unitSize(args[0]);
    return (_unit: string, start: bigint, end: bigint) => {
      const from = zone.toLocal(start);
      const to = zone.toLocal(end);
      return typeof size === 'number'
        ? BigInt(Math.trunc(wholeMonths(from, to) / size))
        : checkedMicros((to - from) / size);
    };
  },
  emit([, start, end], emitter, { args, zone }) {
    const size = unitSize(args[0]);
    const from = emitLocal(start.value, zone, emitter);
    const to = emitLocal(end.value, zone, emitter);
    const span =
      typeof size === 'number'
        ? emitCall(emitter, wholeMonthsOfNarrow, from, to)
        : safeInteger(js`${to} - ${from}`, emitter);
    return js`Math.trunc(${span} / ${integer(Number(size))}) + 0`;
  },
  examples: { "timestampdiff(MONTH, TIMESTAMP '2024-01-15 12:00:00', TIMESTAMP '2024-03-15 11:00:00')": '1' },
});
