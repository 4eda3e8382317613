// Arrays of numbers, dates and timestamps at even steps.

import { scratch } from '../../columnar/allocator.js';
import { newOffsets } from '../../columnar/lists.js';
import { nullsOfAny } from '../../columnar/null-flags.js';
import type { NumberLane } from '../../columnar/vector.js';
import { listVector, numberVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { addMonths, dayOfMicros, MICROS_PER_DAY, microsOfDay } from '../../core/calendar.js';
import { SqlError } from '../../core/errors.js';
import { BYTES_PER_ELEMENT } from '../../core/heap-guard.js';
import { arrayType, type DataType, isAnsiInterval, isDatetime, isIntegral } from '../../core/types.js';
import { asCalendarInterval, MAX_INT, type Value } from '../../core/values.js';
import { ANY, commonType } from '../coercion.js';
import type { VectorImplementation } from '../definition.js';
import { type Argument, type BoundCall, defineScalar } from '../definition.js';
import { checkedLength, MAX_ELEMENTS } from './shared.js';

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

/** Bounds beyond this are left to the exact tier. */
const MAX_NARROW_BOUND = 2 ** 51;

/** For whole numbers, and for dates with the default step. */
const evenSteps: VectorImplementation = (args, rowCount, context) => {
  const nulls = nullsOfAny(args);
  const [starts, stops, steps] = args.map((vector) => approximated(vector).values);
  const stepOf = (row: number) => (steps ? steps[row] : starts[row] <= stops[row] ? 1 : -1);
  const offsets = newOffsets(rowCount);
  let largest = 0;
  for (let row = 0; row < rowCount; row++) {
    offsets[row + 1] = offsets[row];
    if (nulls?.[row]) continue;
    const reach = Math.max(Math.abs(starts[row]), Math.abs(stops[row]));
    const stepCount = starts[row] === stops[row] ? 0 : (stops[row] - starts[row]) / stepOf(row);
    if (reach > MAX_NARROW_BOUND || !(stepCount >= 0 && stepCount < MAX_ELEMENTS)) {
      context.leave(row);
      continue;
    }
    context.reserve((Math.floor(stepCount) + 1) * 8);
    offsets[row + 1] += Math.floor(stepCount) + 1;
    largest = Math.max(largest, reach);
  }
  const values = scratch.allocate<NumberLane>(largest <= MAX_INT ? Int32Array : Float64Array, offsets[rowCount]);
  for (let row = 0; row < rowCount; row++) {
    const step = stepOf(row);
    for (let at = offsets[row], value = starts[row]; at < offsets[row + 1]; at++, value += step) values[at] = value;
  }
  return listVector(offsets, numberVector(values), nulls);
};

const SHORTEST_MONTH = 28;

function times({ args: [{ type }], zone }: BoundCall) {
  const isDate = type.kind === 'date';
  const isZoned = type.kind === 'timestamp';
  return (first: Whole, last: Whole, step: Value = [0, first <= last ? 1 : -1, 0n]) => {
    const start = typeof first === 'number' ? microsOfDay(first) : first;
    const stop = typeof last === 'number' ? microsOfDay(last) : last;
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

function roughLength(type: DataType, start: Whole, stop: Whole, step: Value | undefined): number {
  const span = Math.abs(Number(stop) - Number(start));
  if (isIntegral(type)) return span / Math.abs(Number(step ?? 1));
  const [months, days, micros] = asCalendarInterval(step ?? MICROS_PER_DAY);
  const stepDays = months * SHORTEST_MONTH + days + Number(micros) / Number(MICROS_PER_DAY);
  return (type.kind === 'date' ? span : span / Number(MICROS_PER_DAY)) / Math.abs(stepDays);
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
  resultBytes({ args }, start: Whole, stop: Whole, step: Value) {
    const length = roughLength(args[0].type, start, stop, step);
    // A longer one fails with an error of its own.
    return length <= MAX_ELEMENTS ? length * BYTES_PER_ELEMENT : 0;
  },
  bindVector({ args }) {
    const [{ type }] = args;
    return isIntegral(type) || (type.kind === 'date' && args.length === 2) ? evenSteps : undefined;
  },
  examples: {
    'sequence(9, 2, -3)': '[9, 6, 3]',
    "sequence(DATE '2024-01-31', DATE '2024-03-01', INTERVAL '1' MONTH)": '[2024-01-31, 2024-02-29]',
  },
});
