// The overloads of + and - for dates.
import { addMonths, MICROS_PER_DAY } from '../../core/calendar.js';
import { DATE } from '../../core/types.js';
import { typeClass } from '../coercion.js';
import type { ScalarOverload } from '../definition.js';
import { rangeCheck } from '../ranges.js';

const ONLY_DATE = typeClass('DATE', ({ kind }) => kind === 'date');
const DAY_COUNT = typeClass('INT', ({ kind }) => kind === 'int' || kind === 'smallint' || kind === 'tinyint');
const DAYS = typeClass('INTERVAL DAY', (type) => type.kind === 'dayTimeInterval' && type.end === 'day');
const MONTHS = typeClass('INTERVAL YEAR TO MONTH', ({ kind }) => kind === 'yearMonthInterval');

function shifts(sign: 1 | -1): ScalarOverload[] {
  const checked = rangeCheck(DATE);
  const shift = { returns: DATE, nullable: 'withArguments' } as const;
  return [
    { ...shift, params: [ONLY_DATE, DAY_COUNT], scalar: (date: number, days: number) => checked(date + sign * days) },
    {
      ...shift,
      params: [ONLY_DATE, DAYS],
      scalar: (date: number, micros: bigint) => checked(date + sign * Number(micros / MICROS_PER_DAY)),
    },
    {
      ...shift,
      params: [ONLY_DATE, MONTHS],
      scalar: (date: number, months: number) => checked(addMonths(date, sign * months)),
    },
  ];
}

export const DATETIME_PLUS = shifts(1);
export const DATETIME_MINUS = shifts(-1);
