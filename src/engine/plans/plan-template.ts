// One plan for all statements of a shape. It is planned with holes in its conditions, and so is right for any constants.
// Each statement has only its conditions analyzed. If they are the template's apart from the holes, it fills those in.

import type { Entry } from '../../cache/entry.js';
import type { Match } from '../../cache/matching.js';
import { queryKey } from '../../cache/refresh/plan-key.js';
import { nodesOf, someNode, transformUp } from '../../core/tree.js';
import { bindArguments, contains, type Expr, isCall, type Literal } from '../../logical/expression.js';
import { mapExpressions, type Plan } from '../../logical/plan.js';
import { filterConditionsIn, subqueriesOf } from '../../logical/walk.js';
import { mayAnswerWithOtherConstants } from '../../optimizer/cache/match.js';
import { type Hints, NO_HINTS } from '../../optimizer/generic-condition.js';
import { normalize } from '../../optimizer/optimize.js';
import { expressionsOfNode, mapNodeExpressions } from '../../physical/expressions.js';
import type { PhysicalQuery } from '../../physical/plan.js';
import { type GenericQuery, genericQueryOf, holeValuesOf, type ShapedQuery } from './generic-query.js';
import type { PlannedQuery } from './planned-query.js';

export type PlanTemplate = Readonly<{
  /** The query with the hints that let it match the cache. */
  hinted: GenericQuery;
  /** The plan of that query, which still has its holes. */
  planned: PlannedQuery;
  /** The analyzed query without hints, since advice and explanations are to see the conditions as they were written. */
  plain: Plan;
}>;

const hasHole = (expr: Expr) => contains(expr, 'Outer');

const filledPlan = (root: Plan, values: readonly Literal[]) =>
  transformUp(root, (plan) => mapExpressions(plan, (expr) => bindArguments(expr, values)));

function filledQuery(query: PhysicalQuery, values: readonly Literal[]): PhysicalQuery {
  const root = transformUp(query.root, (plan) =>
    expressionsOfNode(plan).some(hasHole) ? mapNodeExpressions(plan, (expr) => bindArguments(expr, values)) : plan,
  );
  return { ...query, root };
}

/** The plan of a statement of the template's shape. Undefined if its constants need another. */
export function fillTemplate(
  { hinted, planned, plain }: PlanTemplate,
  statement: ShapedQuery,
): PlannedQuery | undefined {
  const values = holeValuesOf(statement, hinted);
  if (!values) return undefined;
  const analyzed = filledPlan(plain, values.plain);
  const matched = filledPlan(planned.match.matched, values.hinted);
  return {
    analyzed,
    match: { ...planned.match, normalized: normalize(analyzed), matched },
    optimized: filledPlan(planned.optimized, values.hinted),
    physical: filledQuery(planned.physical, values.hinted),
  };
}

/** Subqueries have Outers of their own, from which holes could not be told. The optimizer makes some of these joins. */
function mayHaveSubquery(plan: Plan): boolean {
  const isExistenceTest = plan.kind === 'Join' && (plan.joinType === 'semi' || plan.joinType === 'anti');
  return isExistenceTest || subqueriesOf(plan).length > 0;
}

/** An equality is guessed to keep as many rows for any constant, but a range may keep few or all. */
function mayReorderJoins(withHoles: Plan): boolean {
  const isOpenRange = (condition: Expr) => hasHole(condition) && !isCall(condition, '=');
  return someNode(withHoles, ({ kind }) => kind === 'Join') && filterConditionsIn(withHoles).some(isOpenRange);
}

/** Whether other constants might match an entry that these do not, or one that they do in a further place. */
function mayMatchMore({ normalized, used, misses }: Match): boolean {
  const scanned = nodesOf(normalized).flatMap((plan) => (plan.kind === 'Scan' ? plan.table.identity : []));
  const isScannedTwice = (table: string) => scanned.indexOf(table) !== scanned.lastIndexOf(table);
  const isSpent = (entry: Entry) => used.has(entry) && ![...entry.definition.sources.keys()].some(isScannedTwice);
  const open = [...used, ...misses.keys()].filter((entry) => !isSpent(entry));
  const openPlans = open.map(({ definition }) => definition.plan);
  return mayAnswerWithOtherConstants(normalized, openPlans);
}

/** A template that gives this statement the same plan as planning it alone has, if there is one. */
export function templateFor(
  statement: ShapedQuery,
  own: PlannedQuery,
  plan: (analyzed: Plan) => PlannedQuery,
): PlanTemplate | undefined {
  if (someNode(own.analyzed, mayHaveSubquery) || mayMatchMore(own.match)) return undefined;
  const plain = genericQueryOf(statement, NO_HINTS)?.analyzed;
  if (!plain || mayReorderJoins(plain)) return undefined;
  const entryConditions = [...own.match.used].flatMap(({ definition }) => filterConditionsIn(definition.plan));
  const choices: Hints[] = [{ entryConditions }];
  if (own.match.used.size > 0)
    choices.push({ entryConditions, dayZone: statement.inputs.settings.get('spark.sql.session.timeZone') });
  for (const hints of choices) {
    const hinted = genericQueryOf(statement, hints)!;
    const template = { hinted, planned: plan(hinted.analyzed), plain };
    const filled = fillTemplate(template, statement);
    if (filled && !template.planned.bypassed && queryKey(filled.physical) === queryKey(own.physical)) return template;
  }
  return undefined;
}
