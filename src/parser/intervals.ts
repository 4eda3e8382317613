// Interval literals.
import { MICROS_PER_DAY } from '../core/calendar.js';
import { atSpan, type Span, SqlError } from '../core/errors.js';
import { parseDayTime, parseUnitList, parseYearMonth, type UnitList } from '../core/interval-parse.js';
import { DAY_TIME_UNITS } from '../core/interval-text.js';
import { rangeCheck } from '../functions/ranges.js';
import type { Term } from '../logical/syntax.js';
import { at, build, choose, expect, gate, mark, on, peek, repeat, rule, when } from './grammar.js';
import { identifier, stringValue } from './names.js';
import { intervalType } from './types.js';

const UNIT = /^(year|month|week|day|hour|minute|(milli|micro|nano)?second)s?$/i;

function isAmountAt(start: number): boolean {
  const distance = at('+|-', start) ? start + 1 : start;
  return at('<string>|<number> <word>', distance) && UNIT.test(peek(distance + 1).image);
}

export const AT_INTERVAL = gate('interval', () => at('INTERVAL') && isAmountAt(2));

/** The literal has the narrowest type that covers the units written. */
export function unitListLiteral({ interval: [months, days, micros], fields }: UnitList, span: Span): Term {
  const yearMonth = (['year', 'month'] as const).filter((unit) => fields.has(unit));
  const dayTime = DAY_TIME_UNITS.filter((unit) => fields.has(unit));
  if (yearMonth.length > 0 && dayTime.length > 0)
    throw new SqlError(
      'INVALID_INTERVAL_FORMAT',
      'An interval cannot mix years or months with days or shorter units. Add them one after the other, or use make_interval.',
      span,
    );
  const units = [...yearMonth, ...dayTime];
  const type = intervalType(units[0], units[1] && units.at(-1), span);
  const value = yearMonth.length > 0 ? months : rangeCheck(type)(BigInt(days) * MICROS_PER_DAY + micros);
  return { kind: 'Literal', value, type, span };
}

type Amount = Readonly<{ text: string; isQuoted: boolean; unit: string; endUnit?: string }>;

const amount = rule('intervalAmount', (): Amount => {
  const isNegated = when('+|-', ({ image }) => image === '-');
  const isQuoted = build(() => at('<string>'));
  const written = choose(
    ['<string>', stringValue],
    on('<number>', ({ image }) => image),
  );
  const unit = identifier();
  const endUnit = when('TO', () => identifier());
  return build(() => {
    const text = !isNegated ? written : written.startsWith('-') ? written.slice(1) : `-${written}`;
    return { text, isQuoted, unit: unit.toLowerCase(), endUnit: endUnit?.toLowerCase() };
  });
});

function intervalLiteral(amounts: readonly Amount[], span: Span): Term {
  const invalid = (problem: string) => new SqlError('INVALID_INTERVAL_FORMAT', problem, span);
  if (amounts.some(({ endUnit }) => endUnit)) {
    const [{ text, isQuoted, unit, endUnit }] = amounts;
    if (amounts.length > 1 || !isQuoted)
      throw invalid("An interval with TO is one quoted value, as in INTERVAL '1-6' YEAR TO MONTH.");
    const type = intervalType(unit, endUnit, span);
    const value = atSpan(span, () =>
      type.kind === 'yearMonthInterval' ? parseYearMonth(text, type) : parseDayTime(text, type),
    );
    return { kind: 'Literal', value, type, span };
  }
  const list = amounts.some(({ text }) => /[a-z]/i.test(text))
    ? undefined
    : parseUnitList(amounts.map(({ text, unit }) => `${text} ${unit}`).join(' '));
  if (!list)
    throw invalid(
      'An interval takes whole numbers within its range, of units from YEAR to MICROSECOND. Only SECOND takes a fraction.',
    );
  return unitListLiteral(list, span);
}

export const interval = rule('interval', (): Term => {
  const span = mark();
  expect('INTERVAL');
  const amounts = [amount()];
  repeat(
    gate('amount', () => isAmountAt(1)),
    () => amounts.push(amount()),
  );
  return build(() => intervalLiteral(amounts, span()));
});
