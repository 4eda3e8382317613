// Fields of dates.
import { type CivilDate, toCivil } from '../../core/calendar.js';
import { DATE, INT } from '../../core/types.js';
import { type Code, js } from '../code.js';
import { defineMacro, defineScalar, TOTAL } from '../definition.js';

const dateField = (name: keyof CivilDate, property: Code, example: string) =>
  defineScalar({
    name,
    doc: `The ${name} of a date.`,
    params: [DATE],
    returns: INT,
    ...TOTAL,
    scalar: (date: number) => toCivil(date)[name],
    emit: ([{ value }], emitter) => js`${emitter.constant(toCivil)}(${value}).${property}`,
    examples: { [`${name}(DATE '2024-02-29')`]: example },
  });

export const dateFields = [
  dateField('year', js`year`, '2024'),
  dateField('month', js`month`, '2'),
  dateField('day', js`day`, '29'),
];

export const dateAdd = defineScalar({
  name: 'date_add',
  doc: 'The date that many days later.',
  params: [DATE, INT],
  returns: DATE,
  ...TOTAL,
  scalar: (date: number, days: number) => (date + days) | 0,
  emit: ([date, days]) => js`(${date.value} + ${days.value}) | 0`,
  examples: { "date_add(DATE '2024-02-28', 2)": '2024-03-01' },
});

export const extract = defineMacro({
  name: 'extract',
  arity: [2, 2],
  expand: ([field, source], { call, describe }) => call(String(describe(field).constant), source),
});
