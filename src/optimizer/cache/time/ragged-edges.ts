// A range of time that starts or ends inside a bucket: whole buckets come from the cache, and the edges from the rows.

import { ignoresDuplicates, rollsUpInAnyOrder, rollupOf } from '../../../logical/aggregates.js';
import type { AggregateCall, Expr, Named } from '../../../logical/expression.js';
import { allOf, anyOf, named, newColumn, substitute } from '../../../logical/expression.js';
import type { Aggregate, Plan } from '../../../logical/plan.js';
import { aggregate, outputOf } from '../../../logical/plan.js';
import { canFail } from '../../../logical/properties.js';
import { withFreshColumns } from '../../../logical/walk.js';
import { Facts } from '../facts.js';
import type { SelectBlock } from '../select-block.js';
import { planOfBlock } from '../steps.js';
import type { Bound } from './bounds.js';
import { boundsOf, bucketAround, conditionOf } from './bounds.js';
import type { Buckets } from './buckets.js';
import { boundWithin, keyStartingAt } from './buckets.js';

/** Two blocks that together have the rows of one, each once. Both edges are in one, since some files are read whole. */
export type Cut = Readonly<{ whole: SelectBlock; edges: SelectBlock }>;

/** The nearest start of a bucket that is within the bound. */
function innerStart(buckets: Buckets, { at, isLower }: Bound): bigint | undefined {
  const isWithin = (start: bigint) => (isLower ? start >= at : start <= at);
  return [at, ...bucketAround(at, buckets.reading)].find(
    (start) => isWithin(start) && keyStartingAt(buckets, start) !== undefined,
  );
}

/** Undefined if the block's range has no edge, or no whole bucket. `facts` must hold on its rows. */
export function cutAtBuckets(block: SelectBlock, buckets: Buckets, facts: Facts): Cut | undefined {
  const boundsByCondition = block.conditions.map((condition) => {
    const bounds = boundsOf(facts.canonical(condition))?.map((bound) => boundWithin(buckets, bound));
    return bounds?.every((bound) => bound !== undefined) ? bounds : [];
  });
  const ascending = boundsByCondition.flat().sort((a, b) => Number(a.at - b.at));
  const tightest = [ascending.findLast(({ isLower }) => isLower), ascending.find(({ isLower }) => !isLower)];
  const inner: Bound[] = [];
  const outside: Expr[] = [];
  for (const bound of tightest.filter((found) => found !== undefined)) {
    const at = innerStart(buckets, bound);
    if (at === undefined) return undefined;
    inner.push({ ...bound, at });
    if (at !== bound.at) outside.push(conditionOf({ ...bound, at, isLower: !bound.isLower }));
  }
  // The edges of an earlier cut have no whole bucket either.
  if (outside.length === 0 || new Facts(block.conditions).implies(anyOf(outside))) return undefined;
  if (inner.length === 2 && inner[0].at >= inner[1].at) return undefined;
  // Each condition keeps its place, where it may guard others.
  const conditions = block.conditions.map((condition, i) => {
    const sides = boundsByCondition[i].map(({ isLower }) => inner.find((bound) => bound.isLower === isLower)!);
    return sides.length > 0 ? allOf(sides.map(conditionOf)) : condition;
  });
  return { whole: { ...block, conditions }, edges: { ...block, conditions: [...block.conditions, anyOf(outside)] } };
}

/** `part` aggregates some of the rows, and `merge` makes the whole result from the results for all parts. */
export type Parts = Readonly<{ part: Aggregate; merge(results: readonly Plan[]): Plan }>;

/** The arguments of a DISTINCT call become groups of the parts. Undefined if some call cannot be merged. */
export function inParts(whole: Aggregate): Parts | undefined {
  const groups = whole.groups.map(({ column, expr }) => named(expr, column.name));
  const partials: Named<AggregateCall>[] = [];
  const merged: Named<AggregateCall>[] = [];
  const asGroup = (input: Expr) => {
    if (input.kind === 'Literal') return input;
    groups.push(named(input, 'distinct'));
    return groups.at(-1)!.column;
  };
  for (const { column, expr } of whole.aggregates) {
    if (rollsUpInAnyOrder(expr)) {
      partials.push(named(expr, column.name));
      merged.push({ column, expr: rollupOf(expr, partials.at(-1)!.column) });
      continue;
    }
    const needsGuard = expr.filtered && canFail(expr);
    const isConstant = expr.inputs.every(({ kind }) => kind === 'Literal');
    if (!ignoresDuplicates(expr) || needsGuard || isConstant) return undefined;
    merged.push({ column, expr: { ...expr, inputs: expr.inputs.map(asGroup) } });
  }
  const part = aggregate(whole.inputs[0], groups, partials);
  const output = outputOf(part).map(newColumn);
  const inUnion = new Map(outputOf(part).map(({ id }, i) => [id, output[i]]));
  return {
    part,
    merge: (results) =>
      aggregate(
        { kind: 'Union', inputs: results, output },
        whole.groups.map(({ column }, i) => ({ column, expr: output[i] })),
        merged.map(({ column, expr }) => ({ column, expr: substitute(expr, inUnion) as AggregateCall })),
      ),
  };
}

/** The aggregation of the edges, with columns of its own. */
export function aggregateOfEdges(edges: SelectBlock, { groups, aggregates }: Aggregate): Plan {
  const inline = <E extends Expr>({ column, expr }: Named<E>) => ({
    column,
    expr: substitute(expr, edges.values) as E,
  });
  return withFreshColumns(aggregate(planOfBlock(edges), groups.map(inline), aggregates.map(inline)));
}
