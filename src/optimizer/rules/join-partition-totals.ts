import { isNested, isNumberLike } from '../../core/types.js';
import { findFunction } from '../../functions/registry.js';
import { aggregatesIn, decomposed, rollsUp } from '../../logical/aggregates.js';
import { call } from '../../logical/build.js';
import { aggregateIn, named, passed, type WindowCall, windowParts } from '../../logical/expression.js';
import { aggregate, join, outputOf, type Plan, project } from '../../logical/plan.js';
import { isDeterministicPlan } from '../../logical/properties.js';
import { withFreshColumns } from '../../logical/walk.js';
import { estimateOf } from '../estimates.js';
import { decomposeAggregates } from './decompose-aggregates.js';

const MIN_ROWS = 100_000;

function totalsWholePartition(window: WindowCall): boolean {
  const { name, frame, order } = window;
  const isWhole =
    (frame.start === Number.NEGATIVE_INFINITY && frame.end === Number.POSITIVE_INFINITY) || frame.unit === 'range';
  if (!isWhole || order.length > 0 || findFunction(name)?.kind !== 'aggregate') return false;
  const call = aggregateIn(window);
  const parts = aggregatesIn(decomposed(call) ?? call);
  // The window operator guards against giving each row all values of its partition, and a join would not.
  const mayBeLong = !isNumberLike(call.type) && parts.some(({ type }) => type.kind === 'array');
  return !mayBeLong && parts.every(rollsUp);
}

function onlyScans(root: Plan): boolean {
  let plan = root;
  while (plan.kind === 'Project' || plan.kind === 'Filter') plan = plan.inputs[0];
  return (
    (plan.kind === 'Scan' && plan.table.format === 'parquet') ||
    plan.kind === 'InMemoryRelation' ||
    plan.kind === 'Range'
  );
}

/**
 * Before: Window(sum(v) OVER (PARTITION BY k), x). After: Join(x, Aggregate(k, sum(v), x)), which sorts nothing and
 * holds no partition in memory. It reads x twice, so x must be cheap, and give the same rows both times.
 */
export function joinPartitionTotals(plan: Plan): Plan {
  if (plan.kind !== 'Window' || !plan.items.every(({ expr }) => totalsWholePartition(expr))) return plan;
  const [input] = plan.inputs;
  const keys = windowParts(plan.items[0].expr).partitionBy.filter(({ kind }) => kind !== 'Literal');
  const applies =
    onlyScans(input) &&
    isDeterministicPlan(plan) &&
    !keys.some(({ type }) => isNested(type)) &&
    estimateOf(input).rowCount >= MIN_ROWS;
  if (!applies) return plan;
  const groups = keys.map((key) => named(key, 'key'));
  const aggregates = plan.items.map(({ column, expr }) => named(aggregateIn(expr), column.name));
  const totals = withFreshColumns(decomposeAggregates(aggregate(input, groups, aggregates)));
  const found = outputOf(totals);
  return project(
    join(
      'inner',
      input,
      totals,
      keys.map((key, i) => call('<=>', key, found[i])),
    ),
    [...outputOf(input).map(passed), ...plan.items.map(({ column }, i) => ({ column, expr: found[keys.length + i] }))],
  );
}
