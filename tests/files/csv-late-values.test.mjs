// After a file's first megabyte, inference passes over rows that look like earlier ones. That must never show.
import { expect } from 'vitest';
import { test } from './workspace.mjs';

const NUMBERS = ['007', '-01', '+5', '1e3', '1.', '1-', 'x', ' 1', '""', '"1', '1,5', '1.5', '1.234', '1.234,5'];
const LONG_NUMBERS = ['123456', '2147483648', '12345678901234567', '9999999999999999999', '0.12345678901234567891'];
const DAYS = ['00-10', '13-01', '01-00', '01-32', '02-29', '02-30', '04-31', '11-31'].map((day) => `2025-${day}`);
const TIMES = ['02:30:00', '24:00:00', '10:60:00', '10:00:60', '10:00:00Z', '10:00:00.1234567'].map(
  (time) => `2025-03-30 ${time}`,
);

/** Early values, late values, and options. */
const CASES = [
  [['12'], [...NUMBERS, ...LONG_NUMBERS, 'NA']],
  [['12'], ['NA', 'NAN', '3000000000'], "nullValue 'NA'"],
  [['1700000000'], ['1999999999', '2147483648', '-2147483649']],
  [['12.5'], [...NUMBERS, ...LONG_NUMBERS]],
  [['12.50'], ['123.5', '1.555', '100'], 'prefersDecimal true'],
  [['123456789012', '0.00001'], ['999999999999.99999']],
  [['12,5'], NUMBERS],
  [['1.234'], ['1.23', '1234.567', '0.123', '12']],
  [['true'], ['False', 'tRUE', 'yes', '1']],
  [['2025-01-31'], [...DAYS, '2024-02-29', '1900-02-29', '2000-02-29', '13.01.2025', TIMES[0]]],
  [['2025-01-31 10:00:00'], TIMES],
  [['2025-01-31 10:00:00'], TIMES, "timeZone 'Europe/Berlin'"],
  [['2025-03-30 02:30:00'], TIMES, "timeZone 'Europe/Berlin'"],
  [[''], ['1', 'true', '2025-01-31']],
  [['text'], ['"a;b"', '"a""', '"a"b', 'a;b', '"a\n1;b"']],
];

test.for(CASES)('a late value after %j counts as an early one does', async ([early, late, options], { w }) => {
  const outcomeOf = async (value, repeats) => {
    const rows = early.map((each) => `${each};${'-'.repeat(4000)}\n`).join('');
    w.write('t.csv', `v;padding\n${rows.repeat(repeats)}${value};end\n${rows}`);
    const sql = `SELECT typeof(v), string(v) FROM '~/t.csv' WITH (sep ';', header true, ${options ?? 'detect true'})`;
    return w.rows(`${sql} WHERE padding = 'end'`).catch(({ condition }) => condition);
  };
  for (const value of late) expect(await outcomeOf(value, 300), value).toEqual(await outcomeOf(value, 2));
});
