// One plan for all statements of a shape. It is planned with holes in its conditions, and so is right for any constants.
// Each statement has only its conditions analyzed. If they are the template's apart from the holes, it fills those in.

import { analyze, type Inputs, rootContext } from '../../analyzer/analyze.js';
import type { Scope } from '../../analyzer/context.js';
import { resolveCondition } from '../../analyzer/expressions.js';
import type { Match } from '../../cache/matching.js';
import { queryKey } from '../../cache/refresh/plan-key.js';
import { nodesOf, someNode, transformUp } from '../../core/tree.js';
import { expressionKey } from '../../logical/canonical.js';
import { bindArguments, conjunctsOf, contains, type Expr, isCall, type Literal } from '../../logical/expression.js';
import { mapExpressions, type Plan } from '../../logical/plan.js';
import type { Query } from '../../logical/syntax.js';
import { subqueriesOf } from '../../logical/walk.js';
import { mayAnswerWithOtherConstants } from '../../optimizer/cache/match.js';
import { type Hints, NO_HINTS, simplified, withHoles } from '../../optimizer/generic-condition.js';
import { normalize } from '../../optimizer/optimize.js';
import { expressionsOfNode, mapNodeExpressions } from '../../physical/expressions.js';
import type { PhysicalQuery } from '../../physical/plan.js';
import type { PlannedQuery } from './planned-query.js';
import type { QueryShape } from './query-shape.js';

/** A condition with holes. `position` is its place among those of the shape, and `columns` are what its names mean. */
type Clause = Readonly<{ position: number; columns: Scope['columns']; condition: Expr }>;

/** An analyzed plan with holes. A common table that is read twice has its clause twice. */
type Outline = Readonly<{ analyzed: Plan; clauses: readonly Clause[]; hints: Hints }>;

export type PlanTemplate = Readonly<{
  /** It was planned from `hinted`. */
  planned: PlannedQuery;
  hinted: Outline;
  /** Analyzed without hints, since advice and explanations are to see the conditions as they were written. */
  written: Plan;
}>;

/** A statement, with what it takes to analyze it. */
export type ShapedQuery = Readonly<{ query: Query; shape: QueryShape; inputs: Inputs }>;

const hasHole = (expr: Expr) => contains(expr, 'Outer');

/** Undefined if it holds the present instant or a fresh seed, of which the history would then know nothing. */
function conditionOf({ shape, inputs }: ShapedQuery, position: number, columns: Scope['columns']): Expr | undefined {
  const resolved = resolveCondition(shape.conditions[position], { context: rootContext(inputs), columns }, 'WHERE');
  const isVolatile = someNode(resolved, (node) => node.kind === 'Literal' && node.isVolatile === true);
  return isVolatile ? undefined : simplified(resolved);
}

/** Undefined if something that may differ for the next statement is outside of its clauses. */
function outlineOf(statement: ShapedQuery, hints: Hints): Outline | undefined {
  const { query, shape, inputs } = statement;
  const clauses: Clause[] = [];
  const values: Literal[] = [];
  let isUsable = true;
  const conditionFor: Inputs['conditionFor'] = (term, { columns, context }) => {
    // The analyzer may have copied the term, and the clauses of views come here too.
    const position = shape.conditions.findIndex(({ span }) => span === term.span);
    if (position < 0) return undefined;
    // Within a subquery an Outer would be taken for one of its arguments.
    const own = context.outer ? undefined : conditionOf(statement, position, columns);
    isUsable &&= own !== undefined && term === shape.conditions[position];
    if (!own) return undefined;
    const condition = withHoles(own, hints, values);
    clauses.push({ position, columns, condition });
    return condition;
  };
  // The clauses ask the statement's own inputs for `current_date`, so this hears only of the rest.
  const startTime = () => {
    isUsable = false;
    return inputs.startTime();
  };
  const analyzed = analyze(query, { ...inputs, conditionFor, startTime });
  const hasAll = new Set(clauses.map(({ position }) => position)).size === shape.conditions.length;
  return isUsable && hasAll ? { analyzed, clauses, hints } : undefined;
}

const filledPlan = (root: Plan, values: readonly Literal[]) =>
  transformUp(root, (plan) => mapExpressions(plan, (expr) => bindArguments(expr, values)));

function filledQuery(query: PhysicalQuery, values: readonly Literal[]): PhysicalQuery {
  const root = transformUp(query.root, (plan) =>
    expressionsOfNode(plan).some(hasHole) ? mapNodeExpressions(plan, (expr) => bindArguments(expr, values)) : plan,
  );
  return { ...query, root };
}

/** The plan of a statement of the template's shape. Undefined if its constants need another. */
export function fillTemplate(template: PlanTemplate, statement: ShapedQuery): PlannedQuery | undefined {
  const { planned, hinted, written } = template;
  const values: Literal[] = [];
  const writtenValues: Literal[] = [];
  for (const clause of hinted.clauses) {
    const own = conditionOf(statement, clause.position, clause.columns);
    if (!own || expressionKey(withHoles(own, hinted.hints, values)) !== expressionKey(clause.condition))
      return undefined;
    withHoles(own, NO_HINTS, writtenValues);
  }
  const analyzed = filledPlan(written, writtenValues);
  return {
    analyzed,
    match: { ...planned.match, normalized: normalize(analyzed), matched: filledPlan(planned.match.matched, values) },
    optimized: filledPlan(planned.optimized, values),
    physical: filledQuery(planned.physical, values),
  };
}

const conditionsIn = (root: Plan) =>
  nodesOf(root).flatMap((plan) => (plan.kind === 'Filter' ? conjunctsOf(plan.condition) : []));

/** Whether other constants could call for another order of joins, or for another entry. */
function dependsOnConstants(written: Plan, match: Match): boolean {
  const hasRanges = conditionsIn(written).some((condition) => hasHole(condition) && !isCall(condition, '='));
  if (hasRanges && someNode(written, ({ kind }) => kind === 'Join')) return true;
  const unused = [...match.misses.keys()].filter((entry) => !match.used.has(entry));
  const unusedPlans = unused.map(({ definition }) => definition.plan);
  return mayAnswerWithOtherConstants(match.normalized, unusedPlans);
}

/** A template that gives this statement the very plan that it has got by itself, if there is one. */
export function templateFor(
  statement: ShapedQuery,
  own: PlannedQuery,
  plan: (analyzed: Plan) => PlannedQuery,
): PlanTemplate | undefined {
  // In a physical plan an Outer is the result of a subquery, so a plan can have those or holes.
  if (someNode(own.analyzed, (node) => subqueriesOf(node).length > 0)) return undefined;
  const written = outlineOf(statement, NO_HINTS)?.analyzed;
  if (!written || dependsOnConstants(written, own.match)) return undefined;
  const entryConditions = [...own.match.used].flatMap(({ definition }) => conditionsIn(definition.plan));
  const choices: Hints[] = [{ entryConditions }];
  if (own.match.used.size > 0)
    choices.push({ entryConditions, dayZone: statement.inputs.settings.get('spark.sql.session.timeZone') });
  for (const hints of choices) {
    const hinted = outlineOf(statement, hints)!;
    const template = { planned: plan(hinted.analyzed), hinted, written };
    const filled = fillTemplate(template, statement);
    if (filled && !template.planned.bypassed && queryKey(filled.physical) === queryKey(own.physical)) return template;
  }
  return undefined;
}
