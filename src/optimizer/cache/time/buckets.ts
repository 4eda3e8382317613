// The buckets of time that a cached relation tells apart, and what can be computed from them.

import { replaceNodes } from '../../../core/tree.js';
import { DATE, INT, STRING, sameType } from '../../../core/types.js';
import { call, cast, castCall } from '../../../logical/build.js';
import { expressionKey } from '../../../logical/canonical.js';
import type { Call, Expr, Literal, Named } from '../../../logical/expression.js';
import { allOf, isCall, literal } from '../../../logical/expression.js';
import type { Bound } from './bounds.js';
import { boundsOf, conditionOf, spellingsOf, stepsAt, valueAt } from './bounds.js';
import { startsStayWithin, truncationStaysWithin } from './clock-changes.js';
import type { Grain } from './grains.js';
import { GRAINS, liesWithin } from './grains.js';
import type { Reading } from './time-functions.js';
import { directReadingOf, readingsOf } from './time-functions.js';

/** `stored` gives, from the cached columns, the value of `key`, which is the start of the bucket. */
export type Buckets = Readonly<{ reading: Reading; key: Expr; stored: Expr }>;

type Start = Pick<Buckets, 'key' | 'stored'>;

/** Text in these patterns casts back to the first day of its bucket. */
const DATE_PATTERNS = new Set(['yyyy', 'yyyy-MM', 'yyyy-MM-dd']);

const firstDayOf = (date: Expr, grain: Grain) => (grain === 'day' ? date : call('trunc', date, literal(grain, STRING)));

/** The starts of buckets that follow from the key of a year or from formatted text. */
function impliedStarts({ column, expr }: Named, held: readonly Named[]): Start[] {
  const reading = directReadingOf(expr);
  if (!reading || expr.kind !== 'Call') return [];
  const [time, pattern] = expr.inputs;
  if (expr.name === 'date_format' && DATE_PATTERNS.has((pattern as Literal).value as string)) {
    const date = castCall(time, DATE, false, () => expr.zone);
    return [{ key: firstDayOf(date, reading.grain), stored: cast(column, DATE) }];
  }
  if (expr.name !== 'year') return [];
  const field = (name: string) =>
    held.find((item) => expressionKey(item.expr) === expressionKey(call(name, time)))?.column;
  const [quarter, month, day] = ['quarter', 'month', 'day'].map(field);
  const one = literal(1, INT);
  const start = (grain: Grain, ...parts: Expr[]) => [
    { key: firstDayOf(time, grain), stored: call('make_date', column, ...parts) },
  ];
  if (month) return start(day ? 'day' : 'month', month, day ?? one);
  if (quarter) return start('quarter', call('-', call('*', quarter, literal(3, INT)), literal(2, INT)), one);
  return start('year', one, one);
}

/** The finest come first. */
export function bucketsIn(held: readonly Named[]): Buckets[] {
  return held
    .flatMap((item) => [{ key: item.expr, stored: item.column }, ...impliedStarts(item, held)])
    .flatMap(({ key, stored }) => readingsOf(key).map((reading) => ({ reading, key, stored })))
    .filter(({ reading, key }) => reading.givesStart && tellsBucketsApart(key))
    .sort((a, b) => GRAINS.indexOf(a.reading.grain) - GRAINS.indexOf(b.reading.grain));
}

/** A cast of a wall clock's reading to an instant gives a skipped time the value of a later one. */
function tellsBucketsApart(key: Expr): boolean {
  if (!isCall(key, 'cast') || key.type.kind !== 'timestamp' || key.inputs[0].type.kind === 'timestamp') return true;
  const { grain } = directReadingOf(key)!;
  return startsStayWithin(key.zone!, grain, grain);
}

const isSameTime = (a: Expr, b: Expr) => expressionKey(a) === expressionKey(b);

function decides({ reading: kept }: Buckets, wanted: Reading): boolean {
  if (!isSameTime(kept.time, wanted.time) || kept.zone !== wanted.zone) return false;
  return (
    liesWithin(kept.grain, wanted.grain) && (!kept.zone || truncationStaysWithin(kept.zone, kept.grain, wanted.grain))
  );
}

/** The function that is constant within each of some buckets, applied to the bucket's start. */
export function functionFrom(all: readonly Buckets[], expr: Expr): Expr | undefined {
  for (const wanted of readingsOf(expr)) {
    const buckets = all.findLast((candidate) => decides(candidate, wanted));
    if (!buckets) continue;
    const { stored, key, reading } = buckets;
    const zone = () => reading.zone ?? (key as Call).zone;
    const start = sameType(stored.type, wanted.time.type) ? stored : castCall(stored, wanted.time.type, false, zone);
    return replaceNodes(expr, (node) => (node === wanted.time ? start : undefined));
  }
  return undefined;
}

/** A time is NULL exactly if the start of its bucket is. */
export function nullTestFrom(all: readonly Buckets[], test: Expr): Expr | undefined {
  if (!isCall(test, 'isnull') && !isCall(test, 'isnotnull')) return undefined;
  const buckets = all.find(({ reading }) => isSameTime(reading.time, test.inputs[0]));
  return buckets && call(test.name, buckets.stored);
}

/** The key of the bucket that starts at this value of the time, if one does. */
export function keyStartingAt({ key, reading }: Buckets, at: bigint): bigint | undefined {
  const value = valueAt(key, reading, at);
  return value !== undefined && stepsAt(key, reading, at, value) ? value : undefined;
}

/** The bound as one on the time that the buckets divide. */
export const boundWithin = ({ reading }: Buckets, bound: Bound): Bound | undefined =>
  spellingsOf(bound).find(({ time }) => isSameTime(time, reading.time));

/** A comparison that cuts no bucket in two, as one of the buckets' starts. */
export function comparisonFrom(all: readonly Buckets[], test: Expr): Expr | undefined {
  const bounds = boundsOf(test);
  if (!bounds) return undefined;
  for (const buckets of all) {
    const conditions = bounds.map((bound) => {
      const within = boundWithin(buckets, bound);
      const at = within && keyStartingAt(buckets, within.at);
      return at === undefined ? undefined : conditionOf({ time: buckets.stored, isLower: bound.isLower, at });
    });
    if (conditions.every((condition) => condition !== undefined)) return allOf(conditions);
  }
  return undefined;
}
