// Tumbling and sliding windows of time. The analyzer gives a row one copy for each window that holds it.

import { scratch } from '../../columnar/allocator.js';
import { newOffsets } from '../../columnar/lists.js';
import { listVector, numberVector, structVector } from '../../columnar/vector.js';
import { approximated } from '../../columnar/words.js';
import { floorMod } from '../../core/calendar.js';
import { SqlError } from '../../core/errors.js';
import { parseUnitList } from '../../core/interval-parse.js';
import { MICROS_PER_UNIT } from '../../core/interval-text.js';
import {
  arrayType,
  BIGINT,
  field,
  isIntegral,
  isTimestamp,
  structType,
  TIMESTAMP,
  TIMESTAMP_NTZ,
} from '../../core/types.js';
import { typeClass } from '../coercion.js';
import type { VectorImplementation } from '../definition.js';
import { type Argument, defineMacro, defineScalar } from '../definition.js';

const MAX_WINDOWS_PER_ROW = 100_000n;

const WINDOW = typeClass(
  'a time window',
  (type) =>
    type.kind === 'struct' &&
    `${type.fields.map(({ name }) => name)}` === 'start,end' &&
    type.fields.every((child) => isTimestamp(child.type)),
);

function microsOf({ type, constant }: Argument): bigint {
  if (constant !== undefined && constant !== null && (isIntegral(type) || type.kind === 'dayTimeInterval'))
    return BigInt(constant as number | bigint);
  const interval = typeof constant === 'string' ? parseUnitList(constant)?.interval : undefined;
  if (!interval)
    throw new SqlError('CANNOT_PARSE_INTERVAL', "The durations of `window` are constants such as '10 minutes'.");
  if (interval[0] !== 0)
    throw new SqlError('_LEGACY_ERROR_TEMP_3231', 'A window cannot be measured in months. Use date_trunc.');
  return BigInt(interval[1]) * MICROS_PER_UNIT.day + interval[2];
}

export const window = defineMacro({
  name: 'window',
  doc: 'The window of time that holds a timestamp, as a struct of `start` and `end`. Windows last `windowDuration`, and begin every `slideDuration` from `startTime` after the epoch. A row is repeated for each window that holds it, and dropped if its time is NULL.',
  arity: [2, 4],
  parameterNames: ['timeColumn', 'windowDuration', 'slideDuration', 'startTime'],
  expand() {
    throw new SqlError('UNSUPPORTED_EXPR_FOR_OPERATOR', '`window` belongs in a select list or in GROUP BY.');
  },
  examples: { "window(TIMESTAMP_NTZ '2024-05-01 09:20:00', '15 minutes').start": '2024-05-01 09:15:00' },
});

export const sessionWindow = defineMacro({
  name: 'session_window',
  doc: 'The window from a timestamp until `gapDuration` after it, as a struct of `start` and `end`. In GROUP BY, the windows that touch within a group are joined into one session. A row is dropped if its time is NULL or its gap is not positive.',
  arity: [2, 2],
  parameterNames: ['timeColumn', 'gapDuration'],
  expand() {
    throw new SqlError('UNSUPPORTED_EXPR_FOR_OPERATOR', '`session_window` belongs in a select list or in GROUP BY.');
  },
  examples: { "session_window(TIMESTAMP_NTZ '2024-05-01 09:20:00', '15 minutes').end": '2024-05-01 09:35:00' },
});

export const explodeWindows = defineMacro({
  name: '$explode_windows',
  arity: [2, 4],
  generates: { isOuter: false, hasPosition: false, unpacks: false },
  expand([time, ...durations], { apply, call, describe, literal }) {
    const [length, slide = length, offset = 0n] = durations.map((duration) => microsOf(describe(duration)));
    if (length <= 0n || slide <= 0n)
      throw new SqlError('DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE', 'The durations of `window` must be above 0.');
    if (slide > length || offset >= slide || -offset >= slide)
      throw new SqlError(
        'DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION',
        'In `window`, the slide must not exceed the duration, and the start time must be less than the slide.',
      );
    if (length / slide > MAX_WINDOWS_PER_ROW)
      throw new SqlError('LIMIT_EXCEEDED', `A row can be in at most ${MAX_WINDOWS_PER_ROW} windows.`);
    const instant = WINDOW.accepts(describe(time).type) ? call('window_time', time) : time;
    return apply('$windows', [instant, ...[length, slide, offset].map((micros) => literal(micros, BIGINT))]);
  },
});

/** Times and durations below this have exact sums. */
const MAX_NARROW_MICROS = 2 ** 52;

const windowLists =
  (length: number, slide: number, offset: number): VectorImplementation =>
  ([vector], rowCount, context) => {
    const { values: times, nulls } = approximated(vector);
    const most = rowCount * Math.ceil(length / slide);
    context.reserve(most * 16);
    const starts = scratch.allocate(Float64Array, most);
    const ends = scratch.allocate(Float64Array, most);
    const offsets = newOffsets(rowCount);
    let count = 0;
    for (let row = 0; row < rowCount; offsets[++row] = count) {
      const time = times[row];
      if (nulls?.[row]) continue;
      if (Math.abs(time) + length >= MAX_NARROW_MICROS) {
        context.leave(row);
        continue;
      }
      for (let start = Math.floor((time - offset) / slide) * slide + offset; start + length > time; start -= slide) {
        starts[count] = start;
        ends[count++] = start + length;
      }
    }
    const fields = [starts, ends].map((values) => numberVector(values.subarray(0, count)));
    return listVector(offsets, structVector(count, fields), nulls);
  };

export const windows = defineScalar({
  name: '$windows',
  params: [[TIMESTAMP, TIMESTAMP_NTZ], BIGINT, BIGINT, BIGINT],
  returns: ([{ type }]) => arrayType(structType([field('start', type), field('end', type)]), false),
  scalar(time: bigint, length: bigint, slide: bigint, offset: bigint) {
    const found: bigint[][] = [];
    for (let start = time - floorMod(time - offset, slide); start + length > time; start -= slide)
      found.push([start, start + length]);
    return found;
  },
  bindVector({ args }) {
    const [length, slide, offset] = args.slice(1).map(({ constant }) => Number(constant));
    return length < MAX_NARROW_MICROS ? windowLists(length, slide, offset) : undefined;
  },
});

export const windowTime = defineScalar({
  name: 'window_time',
  doc: 'The last instant of a window that `window` gave: a microsecond before its end.',
  params: [WINDOW],
  returns: ([{ type }]) => (type.kind === 'struct' ? type.fields[1].type : TIMESTAMP),
  scalar: ([, end]: (bigint | null)[]) => (end === null ? null : end - 1n),
  examples: { "window_time(window(TIMESTAMP_NTZ '2024-05-01 09:20:00', '1 hour'))": '2024-05-01 09:59:59.999999' },
});
