// Arithmetic on dates.
import { addMonths, daysInMonth, isoWeekday, SECONDS_PER_DAY, secondsOf, toCivil } from '../../core/calendar.js';
import { integer, js, TRUE } from '../../core/code.js';
import { DAY_NAMES } from '../../core/datetime-pattern.js';
import { SqlError } from '../../core/errors.js';
import type { TimeZone } from '../../core/time-zone.js';
import { BOOLEAN, DATE, DOUBLE, INT, STRING, TIMESTAMP } from '../../core/types.js';
import { emitCall } from '../code.js';
import { defineScalar, TOTAL, withDefaults } from '../definition.js';
import { emitInRange } from '../ranges.js';
import { emitByDay } from './narrow.js';
import { DAY_COUNT } from './parameters.js';
import { checkedDate } from './shifts.js';

const TO_DATE = { returns: DATE, nullable: 'withArguments' } as const;

export const dateAdd = defineScalar({
  name: 'date_add',
  aliases: ['dateadd'],
  doc: 'The date that many days later. With a unit and two more arguments it is `timestampadd`.',
  display: (args) => `date_add(${args.join(', ')})`,
  params: [DATE, DAY_COUNT],
  ...TO_DATE,
  scalar: (date: number, days: number) => checkedDate(date + days),
  emit: ([date, days], emitter) => emitInRange(js`${date.value} + ${days.value}`, DATE, emitter),
  examples: { "date_add(DATE '2024-02-28', 2)": '2024-03-01' },
});

export const dateSub = defineScalar({
  name: 'date_sub',
  doc: 'The date that many days earlier.',
  params: [DATE, DAY_COUNT],
  ...TO_DATE,
  scalar: (date: number, days: number) => checkedDate(date - days),
  emit: ([date, days], emitter) => emitInRange(js`${date.value} - ${days.value}`, DATE, emitter),
  examples: { "date_sub(DATE '2024-03-01', 1)": '2024-02-29' },
});

export const dateDiff = defineScalar({
  name: 'datediff',
  aliases: ['date_diff'],
  doc: 'The days from the second date to the first. With a unit and two more arguments it is `timestampdiff`.',
  params: [DATE, DATE],
  returns: INT,
  ...TOTAL,
  scalar: (end: number, start: number) => (end - start) | 0,
  emit: ([end, start]) => js`(${end.value} - ${start.value}) | 0`,
  examples: { "datediff(DATE '2024-03-01', DATE '2024-02-01')": '29' },
});

export const plusMonths = defineScalar({
  name: 'add_months',
  doc: "The date that many months later, or that month's last day if it is too short.",
  params: [DATE, INT],
  ...TO_DATE,
  scalar: (date: number, months: number) => checkedDate(addMonths(date, months)),
  emit: ([date, months], emitter) =>
    emitInRange(js`${emitter.constant(addMonths)}(${date.value}, ${months.value})`, DATE, emitter),
  examples: { "add_months(DATE '2024-01-31', 1)": '2024-02-29' },
});

function endOfMonth(date: number): number {
  const { year, month, day } = toCivil(date);
  return date + daysInMonth(year, month) - day;
}

export const lastDay = defineScalar({
  name: 'last_day',
  doc: "The last day of a date's month.",
  params: [DATE],
  ...TO_DATE,
  scalar: (date: number) => checkedDate(endOfMonth(date)),
  emit: ([date], emitter) => emitInRange(emitByDay(date.value, endOfMonth, emitter), DATE, emitter),
  examples: { "last_day(DATE '2100-02-10')": '2100-02-28' },
});

const WEEKDAYS = new Map(
  DAY_NAMES.flatMap((name, i) => [2, 3, name.length].map((length) => [name.slice(0, length).toLowerCase(), i + 1])),
);

export const nextDay = defineScalar({
  name: 'next_day',
  doc: "The first later date that falls on a day of the week, such as 'MO', 'Mon' or 'Monday'.",
  params: [DATE, STRING],
  returns: DATE,
  scalar(date: number, name: string) {
    const weekday = WEEKDAYS.get(name.toLowerCase());
    if (!weekday) throw new SqlError('ILLEGAL_DAY_OF_WEEK', `'${name}' is not a day of the week.`);
    return checkedDate(date + 1 + ((weekday - isoWeekday(date) + 6) % 7));
  },
  emit([{ value }], emitter, { args }) {
    const weekday = WEEKDAYS.get(String(args[1].constant).toLowerCase());
    if (!weekday) return undefined;
    const ahead = js`(${integer(weekday)} - ${emitCall(emitter, isoWeekday, value)} + 6) % 7`;
    return emitInRange(js`${value} + 1 + ${ahead}`, DATE, emitter);
  },
  examples: { "next_day(DATE '2024-02-29', 'Thu')": '2024-03-07' },
});

/** `seconds` count from 1970. */
function placeInMonth(seconds: number, zone: TimeZone) {
  const midnight = Math.floor((seconds + zone.offsetAt(seconds)) / SECONDS_PER_DAY) * SECONDS_PER_DAY;
  const { year, month, day } = toCivil(midnight / SECONDS_PER_DAY);
  return {
    months: year * 12 + month,
    day,
    isLastDay: day === daysInMonth(year, month),
    seconds: day * SECONDS_PER_DAY + seconds - (midnight - zone.offsetOfLocal(midnight)),
  };
}

function monthsFrom(endSeconds: number, startSeconds: number, rounds: boolean, zone: TimeZone): number {
  const a = placeInMonth(endSeconds, zone);
  const b = placeInMonth(startSeconds, zone);
  if (a.day === b.day || (a.isLastDay && b.isLastDay)) return a.months - b.months;
  const months = a.months - b.months + (a.seconds - b.seconds) / (31 * SECONDS_PER_DAY);
  return rounds ? Math.round(months * 1e8) / 1e8 : months;
}

export const monthsBetween = defineScalar({
  name: 'months_between',
  doc: 'The months from the second time to the first. The result is whole for equal days of the month and for two last days; otherwise a month counts 31 days. It is rounded to 8 digits unless the third argument is false.',
  display: withDefaults(2, 'true'),
  params: [TIMESTAMP, TIMESTAMP, BOOLEAN],
  optional: 1,
  returns: DOUBLE,
  ...TOTAL,
  bind:
    ({ zone }) =>
    (end: bigint, start: bigint, rounds = true) =>
      monthsFrom(secondsOf(end), secondsOf(start), rounds, zone),
  emit([end, start, rounds], emitter, { zone }) {
    const seconds = [end, start].map(({ value }) => js`Math.floor(${value} / 1e6)`);
    return emitCall(emitter, monthsFrom, ...seconds, rounds ?? TRUE, emitter.constant(zone));
  },
  examples: {
    "months_between(DATE '2024-03-31', DATE '2024-02-29')": '1.0',
    "months_between(DATE '2024-03-02', DATE '2024-01-01')": '2.03225806',
  },
});
