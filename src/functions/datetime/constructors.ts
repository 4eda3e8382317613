// Dates, timestamps and intervals from their fields.
import {
  isValidDate,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  microsOfDay,
  toEpochDay,
} from '../../core/calendar.js';
import { integer, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { type TimeZone, timeZone, UTC } from '../../core/time-zone.js';
import {
  CALENDAR_INTERVAL,
  DATE,
  DAY_TIME,
  type DataType,
  decimalType,
  INT,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  VOID,
  YEAR_MONTH,
} from '../../core/types.js';
import type { Emitter, Operand } from '../code.js';
import { emitCall, safeInteger } from '../code.js';
import { defineScalar, withDefaults } from '../definition.js';
import { orNull } from '../operators/try.js';
import { exactly } from '../parameters.js';
import { emitInRange, rangeCheck } from '../ranges.js';
import { checkedInterval } from './interval-operators.js';
import { constantZone, DAY_MICROS, emitInstant } from './narrow.js';
import { clockOf } from './parameters.js';
import { checkedDate, checkedMicros } from './shifts.js';

const outOfBounds = (fields: string) =>
  new SqlError('DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION', `There is no ${fields}.`);

function dateOf(year: number, month: number, day: number): number {
  if (!isValidDate(year, month, day)) throw outOfBounds(`day ${day} in month ${month} of ${year}`);
  return checkedDate(toEpochDay(year, month, day));
}

const dateOrNaN = (year: number, month: number, day: number) =>
  isValidDate(year, month, day) ? toEpochDay(year, month, day) : Number.NaN;

/** A duration in its smallest unit. Each term is a count, which may be left out, and the size of what it counts. */
const emitDuration = (terms: readonly (readonly [Operand | undefined, number])[], emitter: Emitter) =>
  terms.reduce(
    (sum, [count, size]) =>
      count ? safeInteger(js`${sum} + ${safeInteger(js`${count.value} * ${integer(size)}`, emitter)}`, emitter) : sum,
    js`0`,
  );

export const makeDate = defineScalar({
  name: 'make_date',
  doc: 'The date with this year, month and day. Fails if there is none.',
  params: [INT, INT, INT],
  returns: DATE,
  nullable: 'withArguments',
  scalar: dateOf,
  emit: (fields, emitter) => emitInRange(emitCall(emitter, dateOrNaN, ...fields), DATE, emitter),
  examples: { 'make_date(2024, 2, 29)': '2024-02-29' },
});

const timeOf = (hours: number, minutes: number, micros: bigint) =>
  BigInt(hours) * MICROS_PER_HOUR + BigInt(minutes) * MICROS_PER_MINUTE + micros;

function localTimestamp(
  year: number,
  month: number,
  day: number,
  hour: number,
  minute: number,
  micros: bigint,
): bigint {
  // Second 60 is allowed, as the start of the next minute.
  if (micros > MICROS_PER_MINUTE && micros < MICROS_PER_MINUTE + 1_000_000n)
    throw new SqlError('INVALID_FRACTION_OF_SECOND', 'Second 60 cannot have a fraction.');
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0n || micros > MICROS_PER_MINUTE)
    throw outOfBounds(`time ${hour}:${minute}:${Number(micros) / 1e6}`);
  return microsOfDay(dateOf(year, month, day)) + timeOf(hour, minute, micros);
}

const ints = (count: number) => Array.from({ length: count }, () => INT);

function timestampMaker([name, ...aliases]: string[], type: DataType) {
  const isTry = name.startsWith('try_');
  const guarded = isTry ? orNull : <F>(make: F) => make;
  const make = guarded(localTimestamp);
  const check = guarded(checkedMicros<bigint>);
  const zoneParams = type === TIMESTAMP ? [STRING] : [];
  const place = (local: bigint | null, sessionZone: TimeZone, zoneId?: string) => {
    const zone = zoneId === undefined ? sessionZone : timeZone(zoneId);
    return local === null ? null : check((type === TIMESTAMP ? zone : UTC).fromLocal(local));
  };
  return defineScalar({
    name,
    aliases,
    doc: `The ${type.kind.toUpperCase()} with this year, month, day, hour, minute and second${type === TIMESTAMP ? ", in a time zone or the session's" : ''}. ${isTry ? 'NULL' : 'Fails'} if there is none.`,
    overloads: [
      {
        params: [...ints(5), decimalType(16, 6), ...zoneParams],
        optional: zoneParams.length,
        returns: type,
        bind:
          ({ zone }) =>
          (year: number, month: number, day: number, hour: number, minute: number, micros: bigint, zoneId?: string) =>
            place(make(year, month, day, hour, minute, micros), zone, zoneId),
        emit([year, month, day, hour, minute, micros], emitter, { args, zone }) {
          const clock = args.length > 6 ? constantZone(args[6]) : clockOf(type, zone);
          if (!clock) return undefined;
          emitter.require(
            js`${hour.value} >>> 0 < 24 && ${minute.value} >>> 0 < 60 && ${micros.value} >= 0 && ${micros.value} < 6e7`,
          );
          const date = { value: emitCall(emitter, dateOrNaN, year, month, day) };
          return emitInstant(
            emitDuration(
              [
                [date, DAY_MICROS],
                [hour, 36e8],
                [minute, 6e7],
                [micros, 1],
              ],
              emitter,
            ),
            clock,
            emitter,
          );
        },
      },
      // Spark's form with a date and a TIME, a type that Hearth lacks.
      {
        params: [DATE, exactly(VOID, 'TIME'), ...zoneParams],
        optional: 1 + zoneParams.length,
        returns: type,
        bind:
          ({ zone }) =>
          (date: number) =>
            place(microsOfDay(date), zone),
      },
    ],
    examples: isTry
      ? { [`${name}(2023, 2, 29, 0, 0, 0)`]: 'NULL' }
      : { [`${name}(2024, 2, 29, 8, 30, 1.5)`]: '2024-02-29 08:30:01.5' },
  });
}

export const timestampMakers = ['', 'try_'].flatMap((prefix) => [
  timestampMaker([`${prefix}make_timestamp`, `${prefix}make_timestamp_ltz`], TIMESTAMP),
  timestampMaker([`${prefix}make_timestamp_ntz`], TIMESTAMP_NTZ),
]);

const SECONDS = decimalType(18, 6);

const intervalOf = (years = 0, months = 0, weeks = 0, days = 0, hours = 0, minutes = 0, micros = 0n) =>
  checkedInterval(years * 12 + months, weeks * 7 + days, timeOf(hours, minutes, micros));

const MAKE_INTERVAL = {
  display: withDefaults(0, ...'000000', '0.000000'),
  params: [...ints(6), SECONDS],
  optional: 7,
  returns: CALENDAR_INTERVAL,
};

export const makeInterval = defineScalar({
  name: 'make_interval',
  doc: 'An interval of years, months, weeks, days, hours, minutes and seconds, each 0 by default.',
  ...MAKE_INTERVAL,
  nullable: 'withArguments',
  scalar: intervalOf,
  examples: { 'make_interval(1, 2, 1, 1, 0, 90)': '1 years 2 months 8 days 1 hours 30 minutes' },
});

export const tryMakeInterval = defineScalar({
  name: 'try_make_interval',
  doc: 'Like `make_interval`, but NULL on overflow.',
  ...MAKE_INTERVAL,
  optional: 6,
  scalar: orNull(intervalOf),
  examples: { 'try_make_interval(2000000000)': 'NULL' },
});

const checkedMonths = rangeCheck(YEAR_MONTH);
const checkedDuration = rangeCheck(DAY_TIME);

export const makeYmInterval = defineScalar({
  name: 'make_ym_interval',
  doc: 'An interval of years and months, each 0 by default.',
  display: withDefaults(0, '0', '0'),
  params: ints(2),
  optional: 2,
  returns: YEAR_MONTH,
  nullable: 'withArguments',
  scalar: (years = 0, months = 0) => checkedMonths(years * 12 + months),
  emit: ([years, months], emitter) =>
    emitInRange(
      emitDuration(
        [
          [years, 12],
          [months, 1],
        ],
        emitter,
      ),
      YEAR_MONTH,
      emitter,
    ),
  examples: { 'make_ym_interval(1, 14)': "INTERVAL '2-2' YEAR TO MONTH" },
});

export const makeDtInterval = defineScalar({
  name: 'make_dt_interval',
  doc: 'An interval of days, hours, minutes and seconds, each 0 by default.',
  display: withDefaults(0, '0', '0', '0', '0.000000'),
  params: [...ints(3), SECONDS],
  optional: 4,
  returns: DAY_TIME,
  nullable: 'withArguments',
  scalar: (days = 0, hours = 0, minutes = 0, micros: bigint = 0n) =>
    checkedDuration(BigInt(days) * MICROS_PER_DAY + timeOf(hours, minutes, micros)),
  emit: ([days, hours, minutes, micros], emitter) =>
    emitDuration(
      [
        [days, DAY_MICROS],
        [hours, 36e8],
        [minutes, 6e7],
        [micros, 1],
      ],
      emitter,
    ),
  examples: { 'make_dt_interval(1, 25, 0, 0.5)': "INTERVAL '2 01:00:00.5' DAY TO SECOND" },
});
