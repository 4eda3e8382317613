// Under `WHERE rank <= 3`, most rows can be dropped before they are shuffled and sorted for the window.

import { isNumberLike } from '../core/types.js';
import { conjunctsOf, type Expr, isPassed, type Named, type WindowCall, windowParts } from '../logical/expression.js';
import type { PhysicalPlan, WindowExec } from './plan.js';

const RANKINGS = ['row_number', 'rank', 'dense_rank'];
const MAX_LIMIT = 100;

/** The greatest value of the column that can meet the condition. */
function limitIn(condition: Expr, { column }: Named<WindowCall>): number {
  const [tested, bound] = condition.inputs;
  const isBound =
    condition.kind === 'Call' &&
    ['=', '<=', '<'].includes(condition.name) &&
    tested.kind === 'Column' &&
    tested.id === column.id &&
    bound.kind === 'Literal' &&
    typeof bound.value === 'number';
  return isBound ? Math.max(1, (bound.value as number) - Number(condition.name === '<')) : Number.POSITIVE_INFINITY;
}

function belowExchange(plan: PhysicalPlan, wrap: (input: PhysicalPlan) => PhysicalPlan): PhysicalPlan {
  const [input] = plan.inputs;
  const isNextToWindow = plan.kind === 'Exchange' && (plan.keys.length > 0 || plan.order !== undefined);
  return { ...plan, inputs: [isNextToWindow ? wrap(input) : belowExchange(input, wrap)] };
}

function limitWindow(window: WindowExec, condition: Expr): PhysicalPlan {
  const { items } = window;
  const { partitionBy, orderBy } = windowParts(items[0].expr);
  const [key] = orderBy;
  if (!items.every(({ expr }) => RANKINGS.includes(expr.name)) || key?.expr.kind !== 'Column') return window;
  const limits = items.map((item) => Math.min(...conjunctsOf(condition).map((test) => limitIn(test, item))));
  const limit = Math.min(...limits);
  if (limit > MAX_LIMIT || !isNumberLike(key.expr.type)) return window;
  return belowExchange(window, (input) => ({
    kind: 'WindowGroupLimit',
    inputs: [input],
    output: input.output,
    groups: partitionBy.filter((expr) => expr.kind === 'Column'),
    key,
    limit,
    countsTiesOnce: items[limits.indexOf(limit)].expr.name === 'dense_rank',
  }));
}

/** Adds a WindowGroupLimit below `plan`, if that is a ranking window whose rank the filter's `condition` bounds. */
export function withGroupLimit(plan: PhysicalPlan, condition: Expr): PhysicalPlan {
  if (plan.kind === 'Window') return limitWindow(plan, condition);
  if (plan.kind !== 'Project' || !plan.items.every(isPassed)) return plan;
  return { ...plan, inputs: [withGroupLimit(plan.inputs[0], condition)] };
}
