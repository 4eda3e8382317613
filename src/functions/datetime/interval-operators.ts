// The overloads of the arithmetic operators for intervals.
import { MICROS_PER_DAY } from '../../core/calendar.js';
import { js } from '../../core/code.js';
import { divideHalfUp, pow10 } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import {
  BIGINT,
  CALENDAR_INTERVAL,
  DAY_TIME,
  type DataType,
  DOUBLE,
  INT,
  isAnsiInterval,
  isFloating,
  isIntegral,
  YEAR_MONTH,
} from '../../core/types.js';
import type { CalendarInterval } from '../../core/values.js';
import { ANSI_INTERVAL, ANY, NUMERIC } from '../coercion.js';
import { firstType, infix, type ScalarOverload } from '../definition.js';
import { commonOperands } from '../operators/numeric-operands.js';
import { exactly, exactlyOrNull } from '../parameters.js';
import { emitDivideHalfUp, emitInRange, overflow, rangeCheck } from '../ranges.js';
import { swapped } from './operators.js';

const MIXED = exactly(CALENDAR_INTERVAL, 'INTERVAL');
const checkedInt = rangeCheck(INT);
const checkedLong = rangeCheck(BIGINT);

export const checkedInterval = (months: number, days: number, micros: bigint): CalendarInterval => [
  checkedInt(months) | 0,
  checkedInt(days) | 0,
  checkedLong(micros),
];

export const widestInterval = ({ kind }: DataType) => (kind === 'yearMonthInterval' ? YEAR_MONTH : DAY_TIME);

export function intervalSums(sign: 1 | -1): ScalarOverload[] {
  const shared = { params: [ANY, ANY], returns: firstType, nullable: 'withArguments' } as const;
  return [
    {
      ...shared,
      coerce: commonOperands(isAnsiInterval),
      bind({ type }) {
        const checked = rangeCheck(type);
        return (a: number, b: number) => checked(sign > 0 ? a + b : a - b);
      },
      emit: ([a, b], emitter, { type }) =>
        emitInRange(js`${a.value} ${sign > 0 ? js`+` : js`-`} ${b.value}`, type, emitter),
    },
    {
      ...shared,
      params: [MIXED, exactlyOrNull(CALENDAR_INTERVAL, 'INTERVAL')],
      scalar: (a: CalendarInterval, b: CalendarInterval) =>
        checkedInterval(a[0] + sign * b[0], a[1] + sign * b[1], a[2] + BigInt(sign) * b[2]),
    },
  ];
}

function checkDivisor(divisor: number | bigint): void {
  if (Number(divisor) === 0)
    throw new SqlError('INTERVAL_DIVIDED_BY_ZERO', 'Division by zero. try_divide gives NULL instead.');
}

function roundedAway(value: number, type: DataType): bigint {
  if (!Number.isFinite(value)) throw overflow(type);
  return BigInt(Math.sign(value) * Math.round(Math.abs(value)));
}

function scalings(divides: boolean): ScalarOverload[] {
  const scale = (value: number, factor: number) => (divides ? value / factor : value * factor);
  return [
    {
      params: [ANSI_INTERVAL, NUMERIC],
      returns: ([{ type }]) => widestInterval(type),
      nullable: 'withArguments',
      columnName: infix(divides ? '/' : '*'),
      emit([{ value: interval }, { value: factor }], emitter, { args, type }) {
        if (args[1].type.kind === 'decimal') return undefined;
        if (divides) emitter.require(js`${factor} !== 0`);
        if (divides && isIntegral(args[1].type))
          return emitInRange(emitDivideHalfUp(interval, factor, emitter), type, emitter);
        const scaled = emitter.local(js`${interval} ${divides ? js`/` : js`*`} ${factor}`);
        return emitInRange(js`Math.sign(${scaled}) * Math.round(Math.abs(${scaled})) + 0`, type, emitter);
      },
      bind({ args: [, { type: factorType }], type }) {
        const checked = rangeCheck(type);
        const one = pow10(factorType.kind === 'decimal' ? factorType.scale : 0);
        return (interval: number | bigint, factor: number | bigint) => {
          if (divides) checkDivisor(factor);
          const up = divides ? one : factor;
          const down = divides ? factor : one;
          const result = isFloating(factorType)
            ? roundedAway(scale(Number(interval), factor as number), type)
            : divideHalfUp(BigInt(interval) * BigInt(up), BigInt(down));
          return typeof interval === 'number' ? Number(checked(result)) : checked(result);
        };
      },
    },
    {
      params: [MIXED, DOUBLE],
      returns: CALENDAR_INTERVAL,
      nullable: 'withArguments',
      columnName: (args) => `${divides ? 'divide' : 'multiply'}_interval(${args.join(', ')})`,
      scalar(interval: CalendarInterval, factor: number) {
        if (divides) checkDivisor(factor);
        const [months, days, micros] = interval.map((part) => scale(Number(part), factor));
        // A fraction of a day becomes time; a fraction of a month is dropped.
        const time = roundedAway(micros + Number(MICROS_PER_DAY) * (days % 1), BIGINT);
        return checkedInterval(Math.trunc(months), Math.trunc(days), time);
      },
    },
  ];
}

export const INTERVAL_TIMES = scalings(false).flatMap((overload) => [overload, swapped(overload)]);
export const INTERVAL_DIVIDE = scalings(true);

export const INTERVAL_QUOTIENT: ScalarOverload = {
  params: [ANY, ANY],
  coerce: commonOperands(isAnsiInterval),
  returns: BIGINT,
  nullable: 'withArguments',
  scalar(a: number | bigint, b: number | bigint) {
    if (Number(b) === 0) throw new SqlError('DIVIDE_BY_ZERO', 'Division by an interval of zero.');
    return checkedLong(BigInt(a) / BigInt(b));
  },
};

export const INTERVAL_NEGATIVE: ScalarOverload = {
  params: [MIXED],
  returns: CALENDAR_INTERVAL,
  nullable: 'withArguments',
  scalar: ([months, days, micros]: CalendarInterval) => checkedInterval(-months, -days, -micros),
};
