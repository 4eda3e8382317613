import { transformDown, withInputs } from '../../core/tree.js';
import { type Aggregate, type Plan, project } from '../../logical/plan.js';

const isDistinct = (plan: Plan): plan is Aggregate =>
  plan.kind === 'Aggregate' &&
  plan.aggregates.length === 0 &&
  plan.groups.length > 0 &&
  plan.groups.every(({ expr }) => expr.kind === 'Column');

const onlyPassesRowsOn = (plan: Plan) =>
  plan.kind === 'Union' || (plan.kind === 'Project' && plan.items.every(({ expr }) => expr.kind === 'Column'));

/** The same rows, but perhaps more than once. */
const withDuplicates = (root: Plan) =>
  transformDown(
    root,
    (plan) => (isDistinct(plan) ? project(plan.inputs[0], plan.groups) : plan),
    (plan) => !onlyPassesRowsOn(plan),
  );

/** Before: Distinct(Union(Distinct(Union(a, b)), c)). After: Distinct(Union(Union(a, b), c)). */
export const mergeDistincts = (plan: Plan): Plan =>
  isDistinct(plan) ? withInputs<Plan>(plan, [withDuplicates(plan.inputs[0])]) : plan;
