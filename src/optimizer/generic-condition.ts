// A condition with holes in place of the constants that it compares with: `tenant = 7` becomes `tenant = $0`.
// A hole is an Outer, of which the planner knows only the type. So a plan that is made for it is right for every value.

import { transformUp } from '../core/tree.js';
import { DATE, isTimestamp, sameType } from '../core/types.js';
import { castCall } from '../logical/build.js';
import { expressionKey } from '../logical/canonical.js';
import type { Call, Expr, Literal } from '../logical/expression.js';
import { allOf, columnsIn, conjunctsOf, isComparison, substitute } from '../logical/expression.js';
import { Facts } from './cache/facts.js';
import { comparisonFrom } from './cache/time/buckets.js';
import { directReadingOf } from './cache/time/time-functions.js';
import { foldConstants } from './rules/fold-constants.js';
import { simplifyConditions } from './rules/simplify-conditions.js';

/** What the matcher would see in a constant but cannot see in a hole, and so is to be spelled out in the condition. */
export type Hints = Readonly<{
  /** With the time zone, `ts >= TIMESTAMP '2025-03-01'` is spelled `CAST(ts AS DATE) >= $0`. */
  dayZone?: string;
  /** Conditions of cache entries. One that a comparison implies is added to it. */
  entryConditions: readonly Expr[];
}>;

export const NO_HINTS: Hints = { entryConditions: [] };

type Comparison = Call & Readonly<{ inputs: readonly [Expr, Literal] }>;

function comparesWithConstant(expr: Expr): expr is Comparison {
  if (!isComparison(expr)) return false;
  const constant = expr.inputs[1];
  return constant.kind === 'Literal' && constant.value !== null;
}

/** Takes an analyzed condition. Its constants also go to the right of their comparisons. */
export const withConstantsFolded = (condition: Expr): Expr =>
  transformUp(condition, (node) => simplifyConditions(foldConstants(node)));

/** The same comparison of the time's day, if it cuts no day in two. */
function byDay(comparison: Comparison, zone: string | undefined): Comparison {
  const [time] = comparison.inputs;
  if (zone === undefined || !isTimestamp(time.type)) return comparison;
  const day = castCall(time, DATE, false, () => zone);
  const ofDay = comparisonFrom([{ reading: directReadingOf(day)!, key: day, stored: day }], comparison);
  return ofDay && comparesWithConstant(ofDay) ? ofDay : comparison;
}

/** An entry's column is taken for the compared one by its name. A wrong guess only adds a condition that holds. */
function impliedAmong(entryConditions: readonly Expr[], comparison: Comparison): Expr[] {
  const [compared] = comparison.inputs;
  if (compared.kind !== 'Column') return [];
  return entryConditions.flatMap((condition) => {
    const [column, ...others] = columnsIn([condition]);
    if (column?.name !== compared.name || others.length > 0 || !sameType(column.type, compared.type)) return [];
    const own = substitute(condition, new Map([[column.id, compared]]));
    return new Facts([comparison]).implies(own) ? [own] : [];
  });
}

/** With these `values` in its holes, the condition means the same as the one that it was made from. */
type GenericCondition = Readonly<{ condition: Expr; values: readonly Literal[] }>;

/** Takes a condition whose constants are folded. Its holes are numbered from `firstIndex`. */
export function withHoles(condition: Expr, { dayZone, entryConditions }: Hints, firstIndex: number): GenericCondition {
  const values: Literal[] = [];
  const conjuncts = conjunctsOf(condition).flatMap((conjunct) => {
    if (!comparesWithConstant(conjunct)) return [conjunct];
    const implied = impliedAmong(entryConditions, conjunct);
    // An entry that has this very condition may lack the column that a hole would be compared with.
    if (implied.some((own) => expressionKey(own) === expressionKey(conjunct))) return [conjunct];
    const comparison = byDay(conjunct, dayZone);
    const [compared, value] = comparison.inputs;
    const index = firstIndex + values.length;
    const hole: Expr = { kind: 'Outer', index, type: value.type, nullable: false, inputs: [] };
    values.push(value);
    return [...implied, { ...comparison, inputs: [compared, hole] }];
  });
  return { condition: allOf(conjuncts), values };
}
