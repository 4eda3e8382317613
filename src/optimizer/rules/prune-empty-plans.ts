import { type Expr, isLiteral } from '../../logical/expression.js';
import { outputOf, type Plan, padsLeft } from '../../logical/plan.js';

const isEmpty = (plan: Plan) => plan.kind === 'Values' && plan.rows.length === 0;
const neverHolds = (condition: Expr) => isLiteral(condition, false) || isLiteral(condition, null);

function givesNoRows(plan: Plan): boolean {
  switch (plan.kind) {
    case 'Filter':
      return neverHolds(plan.condition) || isEmpty(plan.inputs[0]);
    case 'Limit':
      return plan.limit === 0 || isEmpty(plan.inputs[0]);
    case 'Aggregate':
      return plan.groups.length > 0 && isEmpty(plan.inputs[0]);
    case 'Join':
      if (plan.joinType === 'inner' || plan.joinType === 'semi')
        return neverHolds(plan.condition) || plan.inputs.some(isEmpty);
      return !padsLeft(plan.joinType) && isEmpty(plan.inputs[0]);
    case 'Union':
      return plan.inputs.every(isEmpty);
    case 'Project':
    case 'Sort':
    case 'Window':
    case 'Expand':
    case 'Generate':
      return isEmpty(plan.inputs[0]);
    default:
      return false;
  }
}

/** Before: Filter(false, x). After: a table without rows, so nothing in x is computed, and nothing in it can fail. */
export function pruneEmptyPlans(plan: Plan): Plan {
  if (givesNoRows(plan)) return { kind: 'Values', inputs: [], output: outputOf(plan), rows: [] };
  if (plan.kind !== 'Union' || !plan.inputs.some(isEmpty)) return plan;
  return { ...plan, inputs: plan.inputs.filter((input) => !isEmpty(input)) };
}
