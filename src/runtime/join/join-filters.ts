// How far down a plan the bitmap of a join's build keys may travel.
import { isIntegral } from '../../core/types.js';
import { isLosslessCast } from '../../functions/cast/rules.js';
import { type Column, type Expr, idsOf, isCall } from '../../logical/expression.js';
import { padsLeft, padsRight } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';
import type { HashJoin, PhysicalPlan } from '../../physical/plan.js';
import type { KeyBitmap, KeyFilter } from '../hashing/key-filter.js';

/** Rows whose value in `column` is not in the bitmap may be dropped. */
export type ColumnFilter = KeyFilter & Readonly<{ column: Column }>;

/** A filter whose join may still be building its table, and may come to have no bitmap. */
export type JoinFilter = Readonly<{ column: Column; bitmap: Promise<KeyBitmap | undefined>; isMandatory: boolean }>;

/** Waits for the joins of these filters. */
export async function settledFilters(filters: readonly JoinFilter[]): Promise<ColumnFilter[]> {
  const bitmaps = await Promise.all(filters.map(({ bitmap }) => bitmap));
  return filters.flatMap((filter, i) => (bitmaps[i] ? [{ ...filter, bitmap: bitmaps[i] }] : []));
}

/** The column that holds the same numbers as `expr`. */
export function sourceColumn(expr: Expr): Column | undefined {
  if (isCall(expr, 'cast') && isIntegral(expr.type) && isLosslessCast(expr.inputs[0].type, expr.type))
    return sourceColumn(expr.inputs[0]);
  return expr.kind === 'Column' ? expr : undefined;
}

function columnsInJoinInput(join: HashJoin, side: 'left' | 'right', column: Column): Column[] {
  const isOwn = idsOf(join.inputs[side === 'left' ? 0 : 1].output).has(column.id);
  if (isOwn) return (side === 'left' ? padsLeft : padsRight)(join.joinType) ? [] : [column];
  const otherSide = side === 'left' ? 'right' : 'left';
  if (join.joinType === 'full' || (side === 'left' ? join.joinType !== 'inner' : join.joinType === 'right')) return [];
  return join.keys.flatMap((key) =>
    sourceColumn(key[otherSide])?.id === column.id ? (sourceColumn(key[side]) ?? []) : [],
  );
}

/** The columns of an input on which a filter of the node's output column may act instead. */
function columnsBelow(plan: PhysicalPlan, inputIndex: number, column: Column): Column[] {
  switch (plan.kind) {
    case 'Exchange':
      return [column];
    case 'Filter':
      return isDeterministic(plan.condition) ? [column] : [];
    case 'HashAggregate':
      return plan.groups.filter(({ id }) => id === column.id);
    case 'Union':
      return [plan.inputs[inputIndex].output[plan.output.findIndex(({ id }) => id === column.id)]];
    case 'HashJoin':
      return isDeterministic(plan.condition)
        ? columnsInJoinInput(plan, inputIndex === 0 ? 'left' : 'right', column)
        : [];
    case 'Project':
      if (!plan.items.every(({ expr }) => isDeterministic(expr))) return [];
      return plan.items.flatMap((item) => (item.column.id === column.id ? (sourceColumn(item.expr) ?? []) : []));
    default:
      return [];
  }
}

/** Splits filters into those for each input, and those that can go no further than the node's output. */
export function distributeFilters(
  plan: PhysicalPlan,
  filters: readonly JoinFilter[],
): { below: JoinFilter[][]; here: JoinFilter[] } {
  const needsAllRowsOfKey =
    (plan.kind === 'HashAggregate' && !plan.isPartial) ||
    (plan.kind === 'HashJoin' && plan.joinType !== 'inner' && plan.joinType !== 'semi');
  const moved = filters.map(({ column, bitmap, isMandatory }) =>
    plan.inputs.map((_, i) =>
      columnsBelow(plan, i, column).map((inner) => ({
        column: inner,
        bitmap,
        isMandatory: isMandatory || needsAllRowsOfKey,
      })),
    ),
  );
  return {
    below: plan.inputs.map((_, i) => moved.flatMap((byInput) => byInput[i])),
    here: filters.filter((_, i) => moved[i].flat().length === 0),
  };
}
