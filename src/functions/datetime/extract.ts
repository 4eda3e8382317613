// EXTRACT and date_part, which choose a function by the name of a field.
import { MICROS_PER_DAY, MICROS_PER_MINUTE } from '../../core/calendar.js';
import { integer, js } from '../../core/code.js';
import { SqlError } from '../../core/errors.js';
import { DAY_TIME_UNITS, MICROS_PER_UNIT } from '../../core/interval-text.js';
import { type DataType, DOUBLE, decimalType, INT, TINYINT, typeSql } from '../../core/types.js';
import { asCalendarInterval, type CalendarInterval } from '../../core/values.js';
import { ANY } from '../coercion.js';
import { defineMacro, defineScalar, TOTAL } from '../definition.js';
import { DAY_MICROS } from './narrow.js';

const FUNCTIONS_BY_FIELD = new Map(
  Object.entries({
    year: 'year y years yr yrs',
    $year_of_week: 'yearofweek',
    quarter: 'quarter qtr',
    month: 'month mon mons months',
    weekofyear: 'week w weeks',
    day: 'day d days',
    dayofweek: 'dayofweek dow',
    $iso_weekday: 'dayofweek_iso dow_iso',
    dayofyear: 'doy',
    hour: 'hour h hours hr hrs',
    minute: 'minute m min mins minutes',
    second: 'second s sec seconds secs',
  }).flatMap(([name, fields]) => fields.split(' ').map((field) => [field, name])),
);

const INTERVAL_UNITS = ['year', 'month', ...DAY_TIME_UNITS];

/** `size` and `count` tell inline code how many of the smallest unit make this one, and how many of it make the next. */
const intervalField = (
  unit: string,
  returns: DataType,
  read: (interval: CalendarInterval) => number | bigint,
  size: number,
  count = 2 ** 53,
) =>
  defineScalar({
    name: `$interval_${unit}`,
    params: [ANY],
    returns,
    ...TOTAL,
    scalar: (value: number | bigint | CalendarInterval) => read(asCalendarInterval(value)),
    emit([{ value }], { local }) {
      const units = local(js`Math.trunc(${value} / ${integer(size)})`);
      return js`${units} - Math.trunc(${units} / ${integer(count)}) * ${integer(count)}`;
    },
  });

export const intervalFields = [
  intervalField('year', INT, ([months]) => (months / 12) | 0, 12),
  intervalField('month', TINYINT, ([months]) => (months % 12) | 0, 1, 12),
  intervalField('day', INT, ([, days, micros]) => (days + Number(micros / MICROS_PER_DAY)) | 0, DAY_MICROS),
  intervalField('hour', TINYINT, ([, , micros]) => Number((micros / MICROS_PER_UNIT.hour) % 24n), 36e8, 24),
  intervalField('minute', TINYINT, ([, , micros]) => Number((micros / MICROS_PER_MINUTE) % 60n), 6e7, 60),
  intervalField('second', decimalType(8, 6), ([, , micros]) => micros % MICROS_PER_MINUTE, 1, 6e7),
];

function extractorOf(field: string, source: DataType): string | undefined {
  const name = FUNCTIONS_BY_FIELD.get(field.toLowerCase());
  if (!source.kind.endsWith('Interval')) return name === 'second' ? '$second_with_fraction' : name;
  const units =
    'start' in source
      ? INTERVAL_UNITS.slice(INTERVAL_UNITS.indexOf(source.start), INTERVAL_UNITS.indexOf(source.end) + 1)
      : INTERVAL_UNITS;
  return name && units.includes(name) ? `$interval_${name}` : undefined;
}

export const extract = defineMacro({
  name: 'extract',
  aliases: ['date_part', 'datepart'],
  doc: 'A field of a date, timestamp or interval: YEAR, YEAROFWEEK, QUARTER, MONTH, WEEK, DAY, DOW, DOW_ISO, DOY, HOUR, MINUTE or SECOND, which keeps its fraction.',
  arity: [2, 2],
  display: (args, name) => `${name}(${args.join(name === 'date_part' ? ', ' : ' FROM ')})`,
  expand([field, source], { call, describe, literal }) {
    const { constant } = describe(field);
    if (constant === undefined) throw new SqlError('NON_FOLDABLE_ARGUMENT', 'The field to extract must be a constant.');
    if (constant === null) return literal(null, DOUBLE);
    const { type } = describe(source);
    const name = extractorOf(String(constant), type);
    if (!name) throw new SqlError('INVALID_EXTRACT_FIELD', `${typeSql(type)} has no field '${constant}'.`);
    return call(name, source);
  },
  examples: {
    "extract(WEEK FROM DATE '2021-01-03')": '53',
    "date_part('second', TIMESTAMP '2024-02-29 10:00:07.25')": '7.250000',
    'extract(HOUR FROM INTERVAL 1 DAY 27 HOURS)': '3',
  },
});
