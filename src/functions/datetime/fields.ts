// Fields of dates and timestamps.
import {
  floorMod,
  isoWeekday,
  MICROS_PER_MINUTE,
  ordinalDay,
  quarterOf,
  SECONDS_PER_DAY,
  secondsOf,
  toCivil,
} from '../../core/calendar.js';
import { js } from '../../core/code.js';
import { abbreviated, DAY_NAMES, MONTH_NAMES } from '../../core/datetime-pattern.js';
import { DATE, decimalType, INT, STRING } from '../../core/types.js';
import { emitConstantText, safeInteger } from '../code.js';
import { defineScalar, TOTAL } from '../definition.js';
import { emitByDay, emitLocal, emitLocalSeconds } from './narrow.js';
import { ANY_TIMESTAMP, clockOf } from './parameters.js';

function dateField([name, ...aliases]: string[], read: (date: number) => number, doc?: string, example = '') {
  return defineScalar({
    name,
    aliases,
    doc,
    params: [DATE],
    returns: INT,
    ...TOTAL,
    scalar: read,
    emit: ([{ value }], emitter) => emitByDay(value, read, emitter),
    examples: { [`${name}(DATE '2024-02-29')`]: example },
  });
}

/** An ISO week belongs to the year that holds its Thursday. */
const thursdayOf = (date: number) => date + 4 - isoWeekday(date);

export const dateFields = [
  dateField(['year'], (date) => toCivil(date).year, 'The year of a date.', '2024'),
  dateField(['quarter'], quarterOf, 'The quarter of the year, from 1 to 4.', '1'),
  dateField(['month'], (date) => toCivil(date).month, 'The month of a date, from 1 to 12.', '2'),
  dateField(['day', 'dayofmonth'], (date) => toCivil(date).day, 'The day of the month.', '29'),
  dateField(['dayofyear'], ordinalDay, 'The day of the year, from 1 to 366.', '60'),
  dateField(['dayofweek'], (date) => (isoWeekday(date) % 7) + 1, 'The day of the week, from 1 for Sunday to 7.', '5'),
  dateField(['weekday'], (date) => isoWeekday(date) - 1, 'The day of the week, from 0 for Monday to 6.', '3'),
  dateField(
    ['weekofyear'],
    (date) => Math.ceil(ordinalDay(thursdayOf(date)) / 7),
    'The ISO week, which starts on Monday. Week 1 holds the first Thursday of the year.',
    '9',
  ),
  dateField(['$iso_weekday'], isoWeekday),
  dateField(['$year_of_week'], (date) => toCivil(thursdayOf(date)).year),
];

/** `indexOf` gives a date's place in `names`. */
const dateName = (
  name: string,
  subject: string,
  names: readonly string[],
  indexOf: (date: number) => number,
  example: string,
) =>
  defineScalar({
    name,
    doc: `The English name of the ${subject}, in three letters.`,
    params: [DATE],
    returns: STRING,
    ...TOTAL,
    scalar: (date: number) => abbreviated(names[indexOf(date)]),
    emit([date], emitter) {
      const { value } = emitConstantText(names.map(abbreviated).join(''), emitter);
      const start = emitter.local(js`${emitByDay(date.value, indexOf, emitter)} * 3`);
      return { value, range: [start, js`${start} + 3`] };
    },
    examples: { [`${name}(DATE '2024-02-29')`]: example },
  });

export const dateNames = [
  dateName('dayname', 'day of the week', DAY_NAMES, (date) => isoWeekday(date) - 1, 'Thu'),
  dateName('monthname', 'month', MONTH_NAMES, (date) => toCivil(date).month - 1, 'Feb'),
];

function timeField(name: string, unitSeconds: number, count: number, example: string) {
  const read = (seconds: number) =>
    (((seconds - Math.floor(seconds / SECONDS_PER_DAY) * SECONDS_PER_DAY) / unitSeconds) | 0) % count;
  return defineScalar({
    name,
    doc: `The ${name} of a timestamp, from 0 to ${count - 1}.`,
    params: [ANY_TIMESTAMP],
    returns: INT,
    ...TOTAL,
    bind({ args, zone }) {
      const clock = clockOf(args[0].type, zone);
      return (micros: bigint) => read(secondsOf(clock.toLocal(micros)));
    },
    emit: ([{ value }], emitter, { args, zone }) =>
      js`${emitter.constant(read)}(${emitLocalSeconds(value, clockOf(args[0].type, zone), emitter)})`,
    examples: { [`${name}(TIMESTAMP '1969-07-20 20:17:40')`]: example },
  });
}

export const timeFields = [
  timeField('hour', 3600, 24, '20'),
  timeField('minute', 60, 60, '17'),
  timeField('second', 1, 60, '40'),
];

export const secondWithFraction = defineScalar({
  name: '$second_with_fraction',
  params: [ANY_TIMESTAMP],
  returns: decimalType(8, 6),
  ...TOTAL,
  bind:
    ({ args, zone }) =>
    (micros: bigint) =>
      floorMod(clockOf(args[0].type, zone).toLocal(micros), MICROS_PER_MINUTE),
  emit([{ value }], emitter, { args, zone }) {
    const local = safeInteger(emitLocal(value, clockOf(args[0].type, zone), emitter), emitter, 9e15);
    return js`${local} - Math.floor(${local} / 6e7) * 6e7`;
  },
});
