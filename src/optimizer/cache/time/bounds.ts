// Comparisons of a time with a constant, and how they carry over monotone functions.
// Around a change of the clocks such a function may step back, so each carrying over is tried on the instants there.

import { MICROS_PER_DAY } from '../../../core/calendar.js';
import type { TimeZone } from '../../../core/time-zone.js';
import { timeZone } from '../../../core/time-zone.js';
import { replaceNodes } from '../../../core/tree.js';
import type { DataType } from '../../../core/types.js';
import { isDatetime, isTimestamp } from '../../../core/types.js';
import { call } from '../../../logical/build.js';
import { constantValue } from '../../../logical/evaluate.js';
import type { Expr } from '../../../logical/expression.js';
import { allOf, isComparison, literal } from '../../../logical/expression.js';
import { changesNear } from './clock-changes.js';
import { bucketStart, isWholeDays } from './grains.js';
import type { Reading } from './time-functions.js';
import { directReadingOf } from './time-functions.js';

/** `time >= at` if it is the lower one, and otherwise `time < at`. `at` counts days for a DATE. */
export type Bound = Readonly<{ time: Expr; isLower: boolean; at: bigint }>;

/** Further from 1970 the arithmetic of days and instants can overflow. It is about 100,000 years. */
const MAX_MICROS = 3n * 10n ** 18n;

const literalOf = (value: bigint, type: DataType) => literal(isTimestamp(type) ? value : Number(value), type);

export const conditionOf = ({ time, isLower, at }: Bound): Expr =>
  call(isLower ? '>=' : '<', time, literalOf(at, time.type));

/** The bounds that together mean the same as a comparison of a time, or of a monotone function of one. */
export function boundsOf(test: Expr): Bound[] | undefined {
  const [time, constant] = test.inputs;
  if (!isComparison(test) || constant.kind !== 'Literal' || constant.value === null) return undefined;
  if (!isDatetime(time.type) && !directReadingOf(time)?.firstGives) return undefined;
  const value = BigInt(constant.value as number | bigint);
  const bounds: Bound[] = [];
  if (test.name[0] !== '<') bounds.push({ time, isLower: true, at: test.name === '>' ? value + 1n : value });
  if (test.name[0] !== '>') bounds.push({ time, isLower: false, at: test.name === '<' ? value : value + 1n });
  const limit = isTimestamp(time.type) ? MAX_MICROS : isDatetime(time.type) ? MAX_MICROS / MICROS_PER_DAY : 100_000n;
  return value < limit && value > -limit ? bounds : undefined;
}

const zoneOf = (expr: Expr) => timeZone((expr.kind === 'Call' && expr.zone) || 'UTC');

function wallClockOf(value: bigint, type: DataType, zone: TimeZone): bigint {
  if (type.kind === 'date') return value * MICROS_PER_DAY;
  return type.kind === 'timestamp' ? zone.toLocal(value) : value;
}

/** The start of the bucket that holds a reading of the wall clock, and that of the next, as values of the time. */
function startsAround(localMicros: bigint, { time, grain, zone }: Reading, preferredOffset?: number): bigint[] {
  return [0, 1].map((later) => {
    const start = bucketStart(localMicros, grain, later);
    if (time.type.kind === 'date') return start / MICROS_PER_DAY;
    return zone ? timeZone(zone).fromLocal(start, isWholeDays(grain) ? undefined : preferredOffset) : start;
  });
}

/** The start of the bucket that holds a value of the time, and that of the next. */
export function bucketAround(value: bigint, reading: Reading): bigint[] {
  const zone = timeZone(reading.zone ?? 'UTC');
  return startsAround(wallClockOf(value, reading.time.type, zone), reading, zone.offsetSeconds(value));
}

/** What a monotone function gives for one value of the time that it reads. */
export function valueAt(monotone: Expr, { time }: Reading, value: bigint): bigint | undefined {
  const result = constantValue(
    replaceNodes(monotone, (node) => (node === time ? literalOf(value, time.type) : undefined)),
  );
  return result === undefined || result === null ? undefined : BigInt(result as number | bigint);
}

/** The ends of the stretches around `value` within which a function of the wall clock cannot step back. */
function turningPoints(monotone: Expr, reading: Reading, value: bigint): bigint[] {
  if (reading.time.type.kind === 'date') return [];
  const zone = reading.zone ? timeZone(reading.zone) : zoneOf(monotone);
  return changesNear(zone, value)
    .flatMap(({ at, before, after }) => (reading.zone ? [at, bucketAround(at, reading)[1]] : [at + before, at + after]))
    .flatMap((point) => [point - 1n, point]);
}

/**
 * Whether `monotone >= threshold` holds exactly where `time >= start`. In St. John's the clocks went back from 00:01 to
 * 23:01, so some instants after that midnight belong to the day before.
 */
export function stepsAt(monotone: Expr, reading: Reading, start: bigint, threshold: bigint): boolean {
  return [start - 1n, start, ...turningPoints(monotone, reading, start)].every((point) => {
    const value = valueAt(monotone, reading, point);
    return value !== undefined && value >= threshold === point >= start;
  });
}

/** The same bound on the argument of a monotone function. */
function boundBelow({ time: monotone, isLower, at }: Bound): Bound | undefined {
  const reading = directReadingOf(monotone);
  if (!reading || !(reading.givesStart || reading.firstGives)) return undefined;
  const zone = zoneOf(monotone);
  const localMicros = reading.firstGives?.(at) ?? wallClockOf(at, monotone.type, zone);
  const starts = startsAround(localMicros, reading, zone.offsetSeconds(at));
  const start = starts.find((candidate) => stepsAt(monotone, reading, candidate, at));
  return start === undefined ? undefined : { time: reading.time, isLower, at: start };
}

/** The bound, and then what it comes to for each time below its own. */
export function spellingsOf(bound: Bound): Bound[] {
  const spellings: Bound[] = [];
  for (let next: Bound | undefined = bound; next; next = boundBelow(next)) spellings.push(next);
  return spellings;
}

const knownRanges = new WeakMap<Expr, Expr>();

/** `year(ts) = 2024` as bounds on `ts`, so that it can be compared with other bounds on `ts`. */
export function asRange(test: Expr): Expr {
  const bounds = test.inputs[0]?.kind === 'Call' && directReadingOf(test.inputs[0]) ? boundsOf(test) : undefined;
  if (!bounds) return test;
  if (!knownRanges.has(test))
    knownRanges.set(test, allOf(bounds.map((bound) => conditionOf(spellingsOf(bound).at(-1)!))));
  return knownRanges.get(test)!;
}
