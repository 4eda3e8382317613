// The overloads of + and - that move or subtract dates and timestamps.
import { addMonths, MICROS_PER_DAY, microsOfDay } from '../../core/calendar.js';
import { integer, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import type { TimeZone } from '../../core/time-zone.js';
import {
  CALENDAR_INTERVAL,
  DATE,
  DAY_TIME,
  type DataType,
  isDatetime,
  isTimestamp,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  YEAR_MONTH,
} from '../../core/types.js';
import { formatValue } from '../../core/value-text.js';
import { asCalendarInterval, type CalendarInterval } from '../../core/values.js';
import { emitCall, safeInteger } from '../code.js';
import { ANY, typeClass } from '../coercion.js';
import { type Argument, firstType, type ScalarOverload } from '../definition.js';
import { exactly, exactlyOrNull, fitsInt } from '../parameters.js';
import { emitInRange } from '../ranges.js';
import { emitLocal, plusDuration, shiftedNarrow } from './narrow.js';
import { clockOf } from './parameters.js';
import { checkedDate, checkedMicros, shiftTimestamp } from './shifts.js';

const DAY_MICROS = integer(Number(MICROS_PER_DAY));
const A_DATE = exactly(DATE);
const A_TIMESTAMP = typeClass('TIMESTAMP', isTimestamp);
const DAYS = typeClass('INTERVAL DAY', (type) => type.kind === 'dayTimeInterval' && type.end === 'day');
const MONTHS = exactly(YEAR_MONTH, 'INTERVAL');
const MIXED = exactly(CALENDAR_INTERVAL, 'INTERVAL');

type Sign = 1 | -1;

function dateShifts(sign: Sign): ScalarOverload[] {
  const code = sign > 0 ? js`+` : js`-`;
  const name = sign > 0 ? 'date_add' : 'date_sub';
  const shift = {
    returns: DATE,
    nullable: 'withArguments',
    columnName: (args: readonly string[]) => args.join(` ${code} `),
  } as const;
  return [
    {
      ...shift,
      params: [A_DATE, typeClass('INT', fitsInt)],
      columnName: (args) => `${name}(${args.join(', ')})`,
      scalar: (date: number, days: number) => checkedDate(date + sign * days),
      emit: ([date, days], emitter) => emitInRange(js`${date.value} ${code} ${days.value}`, DATE, emitter),
    },
    {
      ...shift,
      params: [A_DATE, DAYS],
      columnName: ([date, days]) =>
        `date_add(${date}, ${sign > 0 ? `extractansiintervaldays(${days})` : `(- extractansiintervaldays(${days}))`})`,
      scalar: (date: number, micros: bigint) => checkedDate(date + sign * Number(micros / MICROS_PER_DAY)),
      emit: ([date, days], emitter) =>
        emitInRange(js`${date.value} ${code} Math.trunc(${days.value} / ${DAY_MICROS})`, DATE, emitter),
    },
    {
      ...shift,
      params: [A_DATE, MONTHS],
      scalar: (date: number, months: number) => checkedDate(addMonths(date, sign * months)),
      emit: ([date, months], emitter) =>
        emitInRange(js`${emitter.constant(addMonths)}(${date.value}, 0 ${code} ${months.value})`, DATE, emitter),
    },
    {
      ...shift,
      params: [A_DATE, MIXED],
      scalar(date: number, [months, days, micros]: CalendarInterval) {
        if (micros !== 0n)
          throw new SqlError(
            'INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION',
            'A date cannot move by part of a day. Cast it to TIMESTAMP first.',
          );
        return checkedDate(addMonths(date, sign * months) + sign * days);
      },
    },
  ];
}

function moved(micros: bigint, interval: number | bigint | CalendarInterval, sign: Sign, zone: TimeZone): bigint {
  const [months, days, time] = asCalendarInterval(interval);
  return shiftTimestamp(micros, sign * months, sign * days, sign > 0 ? time : -time, zone);
}

function timestampShifts(sign: Sign): ScalarOverload[] {
  // A bare NULL counts as an interval after `+`, but as a timestamp after `-`.
  const durations = (sign > 0 ? exactlyOrNull : exactly)(DAY_TIME, 'INTERVAL');
  const shift: Omit<ScalarOverload, 'params'> = {
    returns: firstType,
    nullable: 'withArguments',
    columnName: (args) => args.join(sign > 0 ? ' + ' : ' - '),
    bind:
      ({ type, zone }) =>
      (micros: bigint, interval: bigint) =>
        moved(micros, interval, sign, clockOf(type, zone)),
    emit([time, interval], emitter, { args, type, zone }) {
      const clock = clockOf(type, zone);
      const amount = sign > 0 ? interval.value : js`(0 - ${interval.value})`;
      if (args[1].type.kind === 'yearMonthInterval')
        return safeInteger(
          emitCall(emitter, shiftedNarrow, time, amount, js`0`, js`0`, emitter.constant(clock)),
          emitter,
        );
      if (clock.fixedOffset !== undefined) return safeInteger(js`${time.value} + ${amount}`, emitter);
      return safeInteger(emitCall(emitter, plusDuration, time, amount, emitter.constant(clock)), emitter);
    },
  };
  return [
    { ...shift, params: [A_TIMESTAMP, [durations, MONTHS, MIXED]] },
    { ...shift, params: [A_DATE, durations], coerce: ([, { type }]) => [TIMESTAMP, type] },
    {
      ...shift,
      params: [exactly(STRING), [exactly(DAY_TIME, 'INTERVAL'), MIXED]],
      coerce: ([, { type }]) => [TIMESTAMP, type],
      returns: STRING,
      emit: undefined,
      bind:
        ({ zone }) =>
        (micros: bigint, interval: bigint) =>
          formatValue(moved(micros, interval, sign, zone), TIMESTAMP, zone),
    },
  ];
}

/** The same overload with its two operands in the other order. Spark's column name keeps the first order. */
export function swapped(overload: ScalarOverload, columnName = overload.columnName): ScalarOverload {
  const { params, coerce, returns, scalar, bind, emit } = overload;
  const swap = <T>(pair: readonly T[]) => [pair[1], pair[0]];
  return {
    ...overload,
    params: swap(params),
    coerce: coerce && ((args) => coerce(swap(args))?.toReversed()),
    returns: typeof returns === 'function' ? (args) => returns(swap(args)) : returns,
    columnName: columnName && ((args) => columnName(swap(args))),
    scalar: undefined,
    bind(call) {
      const apply = scalar ?? bind!({ ...call, args: swap(call.args) });
      return (a: never, b: never) => apply(b, a);
    },
    emit: emit && ((operands, emitter, call) => emit(swap(operands), emitter, { ...call, args: swap(call.args) })),
  };
}

/** Dates and timestamps are subtracted in the finest type of the two, which a string or NULL takes on. */
function differenceOperands(args: readonly Argument[]): DataType[] | undefined {
  const types = args.map(({ type }) => type);
  if (!types.every((type) => isDatetime(type) || type.kind === 'string' || type.kind === 'void')) return undefined;
  const common = [TIMESTAMP_NTZ, TIMESTAMP, DATE].find(({ kind }) => types.some((type) => type.kind === kind));
  return common && [common, common];
}

const difference: ScalarOverload = {
  params: [ANY, ANY],
  coerce: differenceOperands,
  returns: ([{ type }]) => (type.kind === 'date' ? { ...DAY_TIME, end: 'day' } : DAY_TIME),
  nullable: 'withArguments',
  bind({ args: [{ type }], zone }) {
    if (type.kind === 'date') return (end: number, start: number) => checkedMicros(microsOfDay(end - start));
    const clock = clockOf(type, zone);
    return (end: bigint, start: bigint) => checkedMicros(clock.toLocal(end) - clock.toLocal(start));
  },
  emit([end, start], emitter, { args: [{ type }], zone }) {
    const clock = clockOf(type, zone);
    const plain = js`${emitLocal(end.value, clock, emitter)} - ${emitLocal(start.value, clock, emitter)}`;
    return safeInteger(type.kind === 'date' ? js`(${plain}) * ${DAY_MICROS}` : plain, emitter);
  },
};

const additions = [...dateShifts(1), ...timestampShifts(1)];

export const DATETIME_PLUS = [...additions, ...additions.map((overload) => swapped(overload))];
export const DATETIME_MINUS = [...dateShifts(-1), ...timestampShifts(-1), difference];
