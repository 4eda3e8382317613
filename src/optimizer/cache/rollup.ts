// Answers an aggregation from a cached one with finer groups.

import type { AggregateCall, Expr, Named } from '../../logical/expression.js';
import { columnsIn, contains, idsOf, newColumn, substitute } from '../../logical/expression.js';
import type { Aggregate } from '../../logical/plan.js';
import { aggregate } from '../../logical/plan.js';
import { isDeterministicPlan } from '../../logical/properties.js';
import type { Answer, Cached } from './containment.js';
import { rowsFrom } from './containment.js';
import { equalMeansSame } from './facts.js';
import { cannotAddEdges, cannotRollUp, dropsGroups, furthest, lacksGroup, Miss } from './miss.js';
import { bestOf } from './pairing.js';
import { Partials } from './partials.js';
import { Rewriter } from './rewriter.js';
import type { SelectBlock } from './select-block.js';
import { selectBlockOf } from './select-block.js';
import { openingsOf, stepInputsOf } from './steps.js';
import type { Cut } from './time/ragged-edges.js';
import { aggregateOfEdges, cutAtBuckets, inParts } from './time/ragged-edges.js';

/** A cached aggregation. All expressions read only the columns of the leaves of `rows`. */
type Rollup = Readonly<{
  rows: SelectBlock;
  groups: readonly Expr[];
  /** What each stored column holds. Nothing may be computed from a double that was a group, since -0.0 became 0.0. */
  stored: readonly (Named & Readonly<{ role: 'key' | 'floating key' | 'result' }>)[];
}>;

const isPerGroup = (expr: Expr) => !contains(expr, 'Aggregate');

function describeRollup({ block, output }: Cached): Rollup | Miss | undefined {
  const [grouped] = block.leaves;
  // Its one row is there even for no input, so an aggregation without groups is no summary of rows.
  if (block.leaves.length > 1 || grouped.kind !== 'Aggregate' || grouped.groups.length === 0) return undefined;
  const inner = selectBlockOf(grouped.inputs[0]);
  const definitions = new Map(
    [...grouped.groups, ...grouped.aggregates].map(({ column, expr }) => [column.id, substitute(expr, inner.values)]),
  );
  const having = block.conditions.map((condition) => substitute(condition, definitions));
  const onResults = having.find((condition) => !isPerGroup(condition));
  if (onResults) return dropsGroups(onResults);
  const floatingIds = idsOf(grouped.groups.filter(({ expr }) => !equalMeansSame(expr)).map(({ column }) => column));
  const stored = output.map((column) => {
    const value = block.values.get(column.id)!;
    const expr = substitute(value, definitions);
    const isFloating = columnsIn([value]).some(({ id }) => floatingIds.has(id));
    return { column, expr, role: !isPerGroup(expr) ? 'result' : isFloating ? 'floating key' : 'key' } as const;
  });
  return {
    rows: { ...inner, conditions: [...inner.conditions, ...having] },
    groups: grouped.groups.map(({ column }) => definitions.get(column.id)!),
    stored,
  };
}

const rollups = new WeakMap<SelectBlock, Rollup | Miss | undefined>();

function rollupIn(cached: Cached): Rollup | Miss | undefined {
  if (!rollups.has(cached.block)) rollups.set(cached.block, describeRollup(cached));
  return rollups.get(cached.block);
}

function mergeGroups(rollup: Rollup, query: SelectBlock, wanted: Aggregate, mayCut: boolean): Answer | Miss {
  return bestOf(rollup.rows, query, (pairing): Answer | Miss => {
    const held = rollup.stored.map(({ column, expr, role }) => ({
      column: newColumn(column),
      expr: pairing.translate(expr),
      role,
    }));
    const keys = held.filter(({ role }) => role === 'key');
    const beforeFilter = new Rewriter(keys, pairing.cachedFacts, pairing.hidden);
    const rows = rowsFrom(beforeFilter, query, pairing);
    if (beforeFilter.lack) {
      const cuts = mayCut
        ? beforeFilter.buckets.map((buckets) => cutAtBuckets(query, buckets, pairing.cachedFacts))
        : [];
      const cut = cuts.find((found) => found !== undefined);
      return cut ? mergeWithEdges(rollup, cut, wanted) : lacksGroup(beforeFilter);
    }

    const rewriter = new Rewriter(keys, pairing.queryFacts, pairing.hidden);
    const values = wanted.groups.map(({ expr }) => substitute(expr, query.values));
    // A double that was a group can be one again.
    const floatingKeyFor = (value: Expr) =>
      held.find(
        ({ expr, role }) =>
          role === 'floating key' && expr.kind === 'Column' && rewriter.keyOf(expr) === rewriter.keyOf(value),
      );
    const groups = wanted.groups.map(({ column }, i) => ({
      column,
      expr: floatingKeyFor(values[i])?.column ?? rewriter.rewrite(values[i]),
    }));
    if (rewriter.lack) return lacksGroup(rewriter);

    const isFixed = (group: Expr) =>
      pairing.queryFacts.canonical(group).kind === 'Literal' ||
      values.some((value) => rewriter.keyOf(value) === rewriter.keyOf(group));
    const isOneToOne =
      wanted.aggregates.some(({ expr }) => expr.distinct) &&
      pairing.otherLeaves.length === 0 &&
      !query.steps &&
      rollup.groups.map(pairing.translate).every(isFixed);
    const results = held.filter((item): item is typeof item & Named<AggregateCall> => item.expr.kind === 'Aggregate');
    const partials = new Partials(results, rewriter, isOneToOne);
    const aggregates: Named<AggregateCall>[] = [];
    for (const { column, expr: written } of wanted.aggregates) {
      const original = substitute(written, query.values) as AggregateCall;
      const expr = partials.rolledUp(original);
      if (!expr) return cannotRollUp(original);
      aggregates.push({ column, expr });
    }
    return {
      columns: held.map(({ column }) => column),
      otherLeaves: [...pairing.otherLeaves, ...stepInputsOf(query)],
      build: (scan) => aggregate(rows(scan), groups, aggregates),
    };
  });
}

function mergeWithEdges(rollup: Rollup, { whole, edges }: Cut, wanted: Aggregate): Answer | Miss {
  // Each part reads the other inputs for itself, and all must see the same rows.
  const parts = isDeterministicPlan(wanted) ? inParts(wanted) : undefined;
  if (!parts) return cannotAddEdges();
  const answer = mergeGroups(rollup, whole, parts.part, false);
  if (answer instanceof Miss) return answer;
  return {
    ...answer,
    edges,
    build: (scan) => parts.merge([answer.build(scan), aggregateOfEdges(edges, parts.part)]),
  };
}

/** Undefined if the cached plan is no aggregation with groups. */
export function answerFromGroups(cached: Cached, query: SelectBlock, wanted: Aggregate): Answer | Miss | undefined {
  const rollup = rollupIn(cached);
  if (!rollup || rollup instanceof Miss) return rollup;
  let miss: Miss | undefined;
  for (const block of openingsOf(query)) {
    const outcome = mergeGroups(rollup, block, wanted, true);
    if (!(outcome instanceof Miss)) return outcome;
    miss = furthest(outcome, miss);
  }
  return miss;
}
