// Quick tests that rule out most entries before any is matched: does the entry read the columns that the query does, does
// the query mention a constant within each range that the entry keeps, and does the entry know how often each row occurs
// if the query asks that? Ruling one out wrongly costs only a hit.

import { once } from '../../core/once.js';
import { nodesOf } from '../../core/tree.js';
import { isDatetime, isFloating } from '../../core/types.js';
import { ignoresDuplicates } from '../../logical/aggregates.js';
import type { Expr, Literal } from '../../logical/expression.js';
import { isComparison } from '../../logical/expression.js';
import type { Plan } from '../../logical/plan.js';
import { expressionsOf, outputOf } from '../../logical/plan.js';
import { allPlansOf, filterConditionsIn, subqueriesOf } from '../../logical/walk.js';
import { rewriteByNeed, withoutUnneeded } from '../needs.js';
import { directReadingOf } from './time/time-functions.js';

type Reads = {
  /** For each scan, by the key of its table, the ordinals of the columns that the plan reads of it. */
  readonly columns: Map<string, ReadonlySet<number>[]>;
  /** Whether one of its aggregations gives the same however often each row occurs. */
  forgetsDuplicates: boolean;
};

/** The values that a filter keeps of some column, with both ends. */
type Range = Readonly<{ isTime: boolean; low: number | string; high: number | string }>;

type Outline = Readonly<Reads & { ranges: readonly Range[] }>;

function readsOf(
  root: Plan,
  needs = outputOf(root),
  found: Reads = { columns: new Map(), forgetsDuplicates: false },
): Reads {
  const { columns } = found;
  rewriteByNeed(root, needs, (whole, isNeeded) => {
    const plan = withoutUnneeded(whole, isNeeded);
    for (const { plan: inner, mode } of subqueriesOf(plan)) readsOf(inner, mode === 'exists' ? [] : undefined, found);
    if (plan.kind === 'Aggregate')
      found.forgetsDuplicates ||= plan.aggregates.every(({ expr }) => ignoresDuplicates(expr));
    if (plan.kind !== 'Scan') return undefined;
    const ordinals = new Set(plan.ordinals.filter((_, i) => isNeeded(plan.output[i])));
    columns.set(plan.table.identity, [...(columns.get(plan.table.identity) ?? []), ordinals]);
    return undefined;
  });
  return found;
}

function comparableOf({ value, type }: Literal): number | string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  return Number(value) / 10 ** (type.kind === 'decimal' ? type.scale : 0);
}

/** `x >= 5` also follows from `x > 4`, so the range of a number is one wider at each end. */
function rangeOf(condition: Expr): Range | undefined {
  const [column, constant] = condition.inputs;
  if (!isComparison(condition)) return undefined;
  const value = column.kind === 'Column' && constant.kind === 'Literal' ? comparableOf(constant) : undefined;
  if (typeof value === 'string') return condition.name === '=' ? { isTime: false, low: value, high: value } : undefined;
  if (value === undefined || isFloating(column.type)) return undefined;
  return {
    isTime: isDatetime(column.type),
    low: condition.name[0] === '<' ? Number.NEGATIVE_INFINITY : value - 1,
    high: condition.name[0] === '>' ? Number.POSITIVE_INFINITY : value + 1,
  };
}

const outlines = new WeakMap<Plan, Outline>();

function outlineOf(cached: Plan): Outline {
  let outline = outlines.get(cached);
  if (!outline) {
    const conditions = filterConditionsIn(cached);
    outline = { ...readsOf(cached), ranges: conditions.flatMap((condition) => rangeOf(condition) ?? []) };
    outlines.set(cached, outline);
  }
  return outline;
}

/** Whether a cached plan reads what some part of the query does. It takes no constant into account. */
export function sieveByReads(query: Plan): (cached: Plan) => boolean {
  const wanted = readsOf(query);
  const hasColumns = (table: string, held: ReadonlySet<number>) =>
    wanted.columns.get(table)?.some((ordinals) => [...ordinals].every((ordinal) => held.has(ordinal))) ?? true;
  return (cached) => {
    const { columns, forgetsDuplicates } = outlineOf(cached);
    if (forgetsDuplicates && !wanted.forgetsDuplicates) return false;
    for (const [table, scans] of columns) if (!scans.every((held) => hasColumns(table, held))) return false;
    return true;
  };
}

/** Whether a cached plan may answer some part of the query. */
export function sieveFor(query: Plan): (cached: Plan) => boolean {
  const readsEnough = sieveByReads(query);
  const nodes = once(() => allPlansOf(query).flatMap(expressionsOf).flatMap(nodesOf));
  const constants = once(() => nodes().flatMap((node) => (node.kind === 'Literal' ? (comparableOf(node) ?? []) : [])));
  // `year(d) = 2024` bounds a date without mentioning one.
  const readsTimes = once(() => nodes().some((node) => directReadingOf(node) !== undefined));
  const mayImply = ({ isTime, low, high }: Range) =>
    (isTime && readsTimes()) ||
    constants().some((value) => typeof value === typeof low && value >= low && value <= high);
  return (cached) => outlineOf(cached).ranges.every(mayImply) && readsEnough(cached);
}
