// A stretch of projections, filters and inner joins, flattened: the unit that containment works on.
import { foldUp } from '../../core/tree.js';
import { conjunctsOf, type Expr, substitute } from '../../logical/expression.js';
import { expressionsOf, outputOf, type Plan } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';

/** The rows of the cross product of `leaves` that pass `conditions`. All expressions read only the leaves' columns. */
export type SelectBlock = Readonly<{
  leaves: readonly Plan[];
  /** In the order in which they guard each other. */
  conditions: readonly Expr[];
  /** What each output column holds, by id. */
  values: ReadonlyMap<number, Expr>;
  /** Only a block from `openingsOf` has steps. The conditions and values that follow one may read its columns too. */
  steps?: readonly Step[];
}>;

/** An operator whose first input is the block's rows after the first `guardCount` conditions and the earlier steps. */
export type Step = Readonly<{ operator: Plan; guardCount: number }>;

/** Inlining can double an expression at each projection. Past this size the projection stays a leaf. */
const MAX_INLINED_NODES = 500;

const sizes = new WeakMap<Expr, number>();
const sizeOf = (expr: Expr) =>
  foldUp<Expr, number>(expr, (_, inputs) => inputs.reduce((sum, size) => sum + size, 1), sizes);

const leafBlock = (plan: Plan): SelectBlock => ({
  leaves: [plan],
  conditions: [],
  values: new Map(outputOf(plan).map((column) => [column.id, column])),
});

function flatten(plan: Plan, inputs: SelectBlock[]): SelectBlock {
  if (plan.kind === 'View') return inputs[0];
  const isFlat =
    plan.kind === 'Project' || plan.kind === 'Filter' || (plan.kind === 'Join' && plan.joinType === 'inner');
  if (!isFlat || !expressionsOf(plan).every(isDeterministic)) return leafBlock(plan);
  const values = inputs.length === 1 ? inputs[0].values : new Map(inputs.flatMap((input) => [...input.values]));
  const written = expressionsOf(plan);
  const exprs = written.map((expr) => substitute(expr, values));
  const hasOutgrown = (expr: Expr, i: number) =>
    expr !== written[i] && sizeOf(expr) > MAX_INLINED_NODES + sizeOf(written[i]);
  if (exprs.some(hasOutgrown)) return leafBlock(plan);
  const leaves = inputs.flatMap((input) => input.leaves);
  const conditions = inputs.flatMap((input) => input.conditions);
  if (plan.kind === 'Project')
    return { leaves, conditions, values: new Map(plan.items.map(({ column }, i) => [column.id, exprs[i]])) };
  return { leaves, conditions: [...conditions, ...conjunctsOf(exprs[0])], values };
}

const blocks = new WeakMap<Plan, SelectBlock>();

export const selectBlockOf = (plan: Plan): SelectBlock => foldUp(plan, flatten, blocks);

/** The same rows in any order. */
export function withoutSorts(block: SelectBlock): SelectBlock {
  const [leaf] = block.leaves;
  if (block.leaves.length > 1 || leaf.kind !== 'Sort') return block;
  const inner = withoutSorts(selectBlockOf(leaf.inputs[0]));
  const inline = (expr: Expr) => substitute(expr, inner.values);
  return {
    leaves: inner.leaves,
    conditions: [...inner.conditions, ...block.conditions.map(inline)],
    values: new Map([...block.values].map(([id, expr]) => [id, inline(expr)])),
  };
}
