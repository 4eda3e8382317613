// timestampadd and timestampdiff. The parser passes their bare unit as a string.
import { dayOfMicros, floorMod, MICROS_PER_DAY, toCivil } from '../../core/calendar.js';
import { SqlError } from '../../core/errors.js';
import { MICROS_PER_UNIT } from '../../core/interval-text.js';
import { BIGINT, STRING, TIMESTAMP } from '../../core/types.js';
import { type Argument, defineScalar } from '../definition.js';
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
  examples: { "timestampadd(QUARTER, -1, TIMESTAMP '2024-05-31 08:00:00')": '2024-02-29 08:00:00' },
});

function wholeMonths(start: bigint, end: bigint): number {
  const timeOrder = Math.sign(Number(floorMod(end, MICROS_PER_DAY) - floorMod(start, MICROS_PER_DAY)));
  const startDay = dayOfMicros(start);
  const endDay = dayOfMicros(end);
  // A last day that is not complete does not count.
  const lastDay = Math.sign(endDay - startDay) === -timeOrder ? endDay + timeOrder : endDay;
  const [from, to] = [startDay, lastDay].map(toCivil).map(({ year, month, day }) => (year * 12 + month) * 32 + day);
  return Math.trunc((to - from) / 32);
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
  examples: { "timestampdiff(MONTH, TIMESTAMP '2024-01-15 12:00:00', TIMESTAMP '2024-03-15 11:00:00')": '1' },
});
