// What an entry caches. Its name may come to mean another plan, as when a view is replaced or the time zone is set.

import { planKey } from '../logical/canonical.js';
import { literal } from '../logical/expression.js';
import type { Origin, Plan } from '../logical/plan.js';
import { expressionsOf } from '../logical/plan.js';
import { holdsVolatileValue, isDeterministicPlan } from '../logical/properties.js';
import { allPlansOf, mapSubqueries, transformExpressions } from '../logical/walk.js';
import { normalize } from '../optimizer/optimize.js';
import type { Sources } from './sources.js';
import { originsOf, sourcesOf } from './sources.js';

export type Definition = Readonly<{
  /** Changes when the plan does, but not with a new seed or a later clock. */
  key: string;
  /** Normalized. Its tables may be out of date: see `withSources`. */
  plan: Plan;
  /** Its rows cannot be computed again, so only its own name reaches it. */
  isSnapshot: boolean;
  sources: Sources;
  /** The tables and views that it names. */
  dependencies: ReadonlySet<Origin>;
}>;

export const readsClockOrSeed = (root: Plan) =>
  allPlansOf(root).some((plan) => expressionsOf(plan).some(holdsVolatileValue));

export const readsUnversioned = (root: Plan) =>
  allPlansOf(root).some((plan) => plan.kind === 'Scan' && plan.table.isUnversioned);

/** Takes an analyzed plan, since folding constants hides the clock. */
export const isRepeatable = (analyzed: Plan) =>
  isDeterministicPlan(analyzed) && !readsClockOrSeed(analyzed) && !readsUnversioned(analyzed);

const withoutVolatileValues = (root: Plan): Plan =>
  transformExpressions(mapSubqueries(root, withoutVolatileValues), (expr) =>
    expr.kind === 'Literal' && expr.isVolatile ? literal(null, expr.type) : expr,
  );

export const definitionKeyOf = (analyzed: Plan) => planKey(withoutVolatileValues(analyzed));

/** `known` saves normalizing a plan that has not changed. */
export function definitionOf(analyzed: Plan, isManual: boolean, known?: Definition): Definition {
  const key = definitionKeyOf(analyzed);
  const dependencies = originsOf(analyzed);
  if (key === known?.key) return { ...known, dependencies };
  return {
    key,
    plan: normalize(analyzed),
    isSnapshot: isManual || !isRepeatable(analyzed),
    sources: sourcesOf(analyzed),
    dependencies,
  };
}
