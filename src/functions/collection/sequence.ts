// Arrays of numbers, dates and timestamps at even steps.
import { addMonths, dayOfMicros, microsOfDay } from '../../core/calendar.js';
import { SqlError } from '../../core/errors.js';
import { arrayType, type DataType, isAnsiInterval, isDatetime, isIntegral } from '../../core/types.js';
import { asCalendarInterval, type Value } from '../../core/values.js';
import { ANY, commonType } from '../coercion.js';
import { type Argument, type BoundCall, defineScalar } from '../definition.js';
import { checkedLength } from './shared.js';

type Whole = number | bigint;

function lengthOf(start: bigint, stop: bigint, step: bigint): number {
  if (start === stop) return 1;
  if (step !== 0n && step > 0n === stop > start) return checkedLength((stop - start) / step + 1n, 'sequence');
  throw new SqlError('INVALID_ARGUMENT', 'The step of `sequence` does not lead from its start to its end.');
}

function numbers(start: Whole, stop: Whole, step: Whole = start <= stop ? 1 : -1): Value {
  const length = lengthOf(BigInt(start), BigInt(stop), BigInt(step));
  return Array.from({ length }, (_, i) =>
    typeof start === 'bigint' ? start + BigInt(step) * BigInt(i) : start + Number(step) * i,
  );
}

const SHORTEST_MONTH = 28;

function times({ args: [{ type }], zone }: BoundCall) {
  const isDate = type.kind === 'date';
  const isZoned = type.kind === 'timestamp';
  return (first: Whole, last: Whole, step: Value = [0, first <= last ? 1 : -1, 0n]) => {
    const [start, stop] = [first, last].map((value) => (typeof value === 'number' ? microsOfDay(value) : value));
    const [months, days, micros] = asCalendarInterval(step);
    if (isDate && months === 0 && days === 0 && micros !== 0n)
      throw new SqlError('INVALID_ARGUMENT', 'The step between dates must be at least a day.');
    const roughStep = microsOfDay(months * SHORTEST_MONTH + days) + micros;
    lengthOf(start, stop, roughStep);
    if (start === stop) return [first];
    const local = isZoned ? zone.toLocal(start) : start;
    const day = dayOfMicros(local);
    const values: Value[] = [];
    for (let i = 0; ; i++) {
      const moved = local + microsOfDay(addMonths(day, months * i) + days * i - day);
      const time = (moved === local ? start : isZoned ? zone.fromLocal(moved) : moved) + micros * BigInt(i);
      if (roughStep > 0n ? time > stop : time < stop) return values;
      values.push(isDate ? dayOfMicros(time) : time);
    }
  };
}

function coerce(args: readonly Argument[]): DataType[] {
  const types = args.map(({ type }) => type);
  const all = commonType(types);
  if (all && isIntegral(all)) return types.map(() => all);
  const bound = commonType(types.slice(0, 2));
  const step = types.slice(2);
  if (bound && isDatetime(bound) && step.every((type) => isAnsiInterval(type) || type.kind === 'calendarInterval'))
    return [bound, bound, ...step];
  throw new SqlError(
    'DATATYPE_MISMATCH.SEQUENCE_WRONG_INPUT_TYPES',
    '`sequence` takes whole numbers, or two dates or timestamps and an interval.',
  );
}

export const sequence = defineScalar({
  name: 'sequence',
  doc: 'The whole numbers, dates or timestamps from a start to an end, both included. The step is one, or one day, by default.',
  params: [ANY, ANY, ANY],
  optional: 1,
  coerce,
  returns: ([start]) => arrayType(start.type, false),
  nullable: 'withArguments',
  bind: (call) => (isIntegral(call.args[0].type) ? numbers : times(call)),
  examples: {
    'sequence(9, 2, -3)': '[9, 6, 3]',
    "sequence(DATE '2024-01-31', DATE '2024-03-01', INTERVAL '1' MONTH)": '[2024-01-31, 2024-02-29]',
  },
});
