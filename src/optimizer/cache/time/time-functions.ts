// What matching knows of functions of time: within which buckets each is constant, and which never fall as time passes.
// Coarser groups, formats, ranges and their ragged edges all follow from the one table here.

import { microsOfDay, toEpochDay } from '../../../core/calendar.js';
import { isDatetime } from '../../../core/types.js';
import { truncationUnitOf } from '../../../functions/datetime/truncation.js';
import type { Call, Expr } from '../../../logical/expression.js';
import { startsStayWithin, truncationStaysWithin } from './clock-changes.js';
import type { Grain } from './grains.js';
import { commonGrain, GRAINS, isWholeDays, liesWithin } from './grains.js';

type TimeFunction = Readonly<{
  /** The call gives one value throughout each bucket of this grain. Undefined if its other arguments rule that out. */
  grain: Grain | ((call: Call) => Grain | undefined);
  /** The place of the time among the arguments, if it is not the first. */
  position?: number;
  /** It gives the start of the bucket, and so is monotone. */
  givesStart?: true;
  /** For another monotone function: the reading of the wall clock at which it first gives a value. */
  firstGives?(value: bigint): bigint;
}>;

const textOf = (expr: Expr) => (expr.kind === 'Literal' && typeof expr.value === 'string' ? expr.value : '');

function grainOfUnit(unit: Expr): Grain | undefined {
  const name = truncationUnitOf(textOf(unit));
  return GRAINS.find((grain) => grain === name);
}

/** Fractions of a second and the letters for the zone are missing, so a pattern with one has no grain. */
const PATTERN_LETTERS: Readonly<Partial<Record<Grain, string>>> = {
  year: 'Gy',
  quarter: 'Qq',
  month: 'ML',
  day: 'dDEF',
  hour: 'ahHkK',
  minute: 'm',
  second: 's',
};

function grainOfPattern({ inputs: [, pattern] }: Call): Grain | undefined {
  const letters = textOf(pattern).replace(/'[^']*'|[^a-zA-Z]/g, '');
  const grains = [...letters].map((letter) => GRAINS.find((grain) => PATTERN_LETTERS[grain]?.includes(letter)));
  return grains.length > 0 && grains.every((grain) => grain !== undefined) ? commonGrain(grains) : undefined;
}

function grainOfCast({ type, inputs: [time] }: Call): Grain | undefined {
  if (!isDatetime(type)) return undefined;
  if (type.kind === 'date' || time.type.kind === 'date') return 'day';
  return type.kind === 'timestamp' ? 'instant' : undefined;
}

function grainOfTrunc({ inputs: [, unit] }: Call): Grain | undefined {
  const grain = grainOfUnit(unit);
  // It gives NULL for days and all that is finer.
  return grain && !liesWithin(grain, 'day') ? grain : undefined;
}

/** Functions of a DATE that are constant only within a day need no entry, since the cast to DATE has one. */
const TIME_FUNCTIONS = new Map<string, TimeFunction>(
  Object.entries({
    date_trunc: { grain: ({ inputs }) => grainOfUnit(inputs[0]), position: 1, givesStart: true },
    trunc: { grain: grainOfTrunc, givesStart: true },
    cast: { grain: grainOfCast, givesStart: true },
    date_format: { grain: grainOfPattern },
    to_char: { grain: grainOfPattern },
    year: { grain: 'year', firstGives: (year) => microsOfDay(toEpochDay(Number(year), 1, 1)) },
    quarter: { grain: 'quarter' },
    month: { grain: 'month' },
    monthname: { grain: 'month' },
    last_day: { grain: 'month' },
    weekofyear: { grain: 'week' },
    $year_of_week: { grain: 'week' },
    hour: { grain: 'hour' },
    minute: { grain: 'minute' },
    second: { grain: 'second' },
  } satisfies Record<string, TimeFunction>),
);

/** An expression is constant within the buckets of `time`. Only those of a TIMESTAMP have a `zone`. */
export type Reading = Readonly<{ time: Expr; grain: Grain; zone: string | undefined }> &
  Pick<TimeFunction, 'givesStart' | 'firstGives'>;

/** What a call reads of its own argument. */
export function directReadingOf(expr: Expr): Reading | undefined {
  const known = expr.kind === 'Call' ? TIME_FUNCTIONS.get(expr.name) : undefined;
  if (!known || expr.kind !== 'Call') return undefined;
  const time = expr.inputs[known.position ?? 0];
  if (!isDatetime(time.type)) return undefined;
  const grain = typeof known.grain === 'string' ? known.grain : known.grain(expr);
  const zone = time.type.kind === 'timestamp' ? expr.zone : undefined;
  return grain && { time, grain, zone, givesStart: known.givesStart, firstGives: known.firstGives };
}

/** Whether the start that `inner` gives is in the same bucket of `outer` as the time that it was made from. */
function keepsBucket(inner: Call, { time, grain }: Reading, outer: Reading): boolean {
  if (inner.type.kind !== 'timestamp') return true;
  if (inner.zone !== outer.zone) return false;
  const isWallClock = time.type.kind !== 'timestamp';
  if (isWallClock) return startsStayWithin(inner.zone!, grain, outer.grain);
  return truncationStaysWithin(inner.zone!, grain, outer.grain);
}

const knownReadings = new WeakMap<Expr, readonly Reading[]>();

/** What a call reads of its argument, and of each time below that. `month(CAST(ts AS DATE))` reads the month of `ts` too. */
export function readingsOf(expr: Expr): readonly Reading[] {
  const known = knownReadings.get(expr);
  if (known) return known;
  const readings: Reading[] = [];
  for (let outer = directReadingOf(expr); outer; outer = readingBelow(outer)) readings.push(outer);
  knownReadings.set(expr, readings);
  return readings;
}

function readingBelow(outer: Reading): Reading | undefined {
  const inner = directReadingOf(outer.time);
  if (!inner?.givesStart) return undefined;
  const isCoarsened = liesWithin(inner.grain, outer.grain);
  // The day of a week's start still stands for that week.
  const isRestated = outer.givesStart && outer.grain === 'day' && isWholeDays(inner.grain);
  if (!(isCoarsened || isRestated) || !keepsBucket(outer.time as Call, inner, outer)) return undefined;
  return { ...outer, time: inner.time, zone: inner.zone, grain: isCoarsened ? outer.grain : inner.grain };
}
