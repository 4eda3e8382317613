// Answers a block, or an aggregation of one, from a cached plan that contains its rows
// (after Goldstein and Larson, "Optimizing Queries Using Materialized Views", 2001).
import { withInputs } from '../../core/tree.js';
import { BIGINT } from '../../core/types.js';
import { aggregateFunction } from '../../functions/registry.js';
import { rollsUpInAnyOrder, rollupOf } from '../../logical/aggregates.js';
import { call } from '../../logical/build.js';
import {
  type AggregateCall,
  allOf,
  type Column,
  columnsIn,
  contains,
  type Expr,
  literal,
  type Named,
  newColumn,
  substitute,
} from '../../logical/expression.js';
import { type Aggregate, aggregate, filter, join, type Plan, project } from '../../logical/plan.js';
import { equalMeansSame } from './facts.js';
import { cannotRollUp, isNarrower, lacksColumn, lacksGroup, lacksInput, type Miss } from './miss.js';
import { bestOf, type Pairing } from './pairing.js';
import { Rewriter } from './rewriter.js';
import { type SelectBlock, selectBlockOf } from './select-block.js';

/** A cached plan's block, and its output in the order of the stored columns. */
export type Cached = Readonly<{ block: SelectBlock; output: readonly Column[] }>;

/** `build` takes a scan of the cached relation whose output is `columns`. */
export type Answer = Readonly<{ columns: readonly Column[]; otherLeaves: readonly Plan[]; build(scan: Plan): Plan }>;

/** What is wanted of a block: some of its columns, or an aggregation of it. */
export type Wanted = readonly Column[] | Aggregate;

const isAggregation = (wanted: Wanted): wanted is Aggregate => 'kind' in wanted;

/** The cached rows, joined with the query's other leaves and filtered by what is left. */
function rowsFrom(held: readonly Named[], pairing: Pairing): ((scan: Plan) => Plan) | Column {
  const rewriter = new Rewriter(held, pairing.cachedFacts, pairing.hidden);
  const conditions = pairing.residual.map(rewriter.rewrite);
  return (
    rewriter.missing ??
    ((scan) =>
      filter(
        pairing.otherLeaves.reduce((left, leaf) => join('inner', left, leaf, []), scan),
        conditions,
      ))
  );
}

export function answerFromRows(cached: Cached, query: SelectBlock, wanted: Wanted): Answer | Miss {
  return bestOf(cached.block, query, (pairing): Answer | Miss => {
    const held = cached.output.map((column) => ({
      column: newColumn(column),
      expr: pairing.translate(cached.block.values.get(column.id)!),
    }));
    const rows = rowsFrom(held, pairing);
    if (typeof rows !== 'function') return lacksColumn(rows);
    const rewriter = new Rewriter(held, pairing.queryFacts, pairing.hidden);
    const rewritten = <E extends Expr>({ column, expr }: Named<E>) => ({
      column,
      expr: rewriter.rewrite(substitute(expr, query.values)) as E,
    });
    const items = (isAggregation(wanted) ? wanted.groups : wanted.map((column) => ({ column, expr: column }))).map(
      rewritten,
    );
    const aggregates = isAggregation(wanted) ? wanted.aggregates.map(rewritten) : undefined;
    if (rewriter.missing) return lacksColumn(rewriter.missing);
    return {
      columns: held.map(({ column }) => column),
      otherLeaves: pairing.otherLeaves,
      build: (scan) => (aggregates ? aggregate(rows(scan), items, aggregates) : project(rows(scan), items)),
    };
  });
}

const countsRows = ({ name, inputs, distinct, filtered }: AggregateCall) =>
  name === 'count' &&
  !distinct &&
  !filtered &&
  inputs.every((input) => input.kind === 'Literal' && input.value !== null);

/** The aggregate of the cached groups that gives `wanted`. `onGroups` rewrites its inputs, if they depend on groups alone. */
function rolledUp(
  wanted: AggregateCall,
  partials: readonly Named<AggregateCall>[],
  rewriter: Rewriter,
  onGroups: () => Expr[] | undefined,
): Expr | undefined {
  const { ignoresDuplicates } = aggregateFunction(wanted.name);
  const partial = partials.find(
    ({ expr }) => rewriter.keyOf(expr) === rewriter.keyOf(wanted) || (countsRows(expr) && countsRows(wanted)),
  );
  if (partial && rollsUpInAnyOrder(wanted)) return rollupOf(wanted, partial.column);
  const inputs = onGroups();
  if (!inputs) return undefined;
  if (wanted.distinct || ignoresDuplicates) return withInputs<Expr>(wanted, inputs);
  const rowCount = wanted.name === 'count' ? partials.find(({ expr }) => countsRows(expr)) : undefined;
  const counts = inputs.map((input, i) =>
    wanted.filtered && i === inputs.length - 1 ? input : call('isnotnull', input),
  );
  return rowCount && rollupOf(wanted, call('case', allOf(counts), rowCount.column, literal(0n, BIGINT)));
}

/** Coarser groups from a cached aggregation. */
export function answerFromGroups(cached: Cached, query: SelectBlock, wanted: Aggregate): Answer | Miss {
  const [grouped] = cached.block.leaves;
  // Its one row is there even for no input, so an aggregation without groups is no summary of rows.
  if (cached.block.leaves.length > 1 || grouped.kind !== 'Aggregate' || grouped.groups.length === 0)
    return lacksInput(grouped);
  const inner = selectBlockOf(grouped.inputs[0]);
  const definitions = new Map(
    [...grouped.groups, ...grouped.aggregates].map(({ column, expr }) => [column.id, substitute(expr, inner.values)]),
  );
  const isPerGroup = (expr: Expr) => !contains(expr, 'Aggregate');
  const having = cached.block.conditions.map((condition) => substitute(condition, definitions));
  if (!having.every(isPerGroup)) return isNarrower(having.find((condition) => !isPerGroup(condition))!);

  return bestOf({ ...inner, conditions: [...inner.conditions, ...having] }, query, (pairing): Answer | Miss => {
    const held = cached.output.map((column) => ({
      column: newColumn(column),
      expr: pairing.translate(substitute(cached.block.values.get(column.id)!, definitions)),
    }));
    const floatingGroups = grouped.groups.filter(({ expr }) => !equalMeansSame(expr)).map(({ column }) => column.id);
    const keys = held.filter(
      ({ expr }, i) =>
        isPerGroup(expr) &&
        !columnsIn([cached.block.values.get(cached.output[i].id)!]).some(({ id }) => floatingGroups.includes(id)),
    );
    const partials = held.filter((item): item is Named<AggregateCall> => item.expr.kind === 'Aggregate');
    const rows = rowsFrom(keys, pairing);
    if (typeof rows !== 'function') return lacksGroup(rows);

    const newRewriter = () => new Rewriter(keys, pairing.queryFacts, pairing.hidden);
    const rewriter = newRewriter();
    const groups = wanted.groups.map(({ column, expr }) => {
      const value = substitute(expr, query.values);
      // A double that was a group can be one again, though nothing may be computed from it.
      return {
        column,
        expr:
          held.find(
            (item) =>
              rewriter.keyOf(item.expr) === rewriter.keyOf(value) &&
              isPerGroup(item.expr) &&
              item.expr.kind === 'Column',
          )?.column ?? rewriter.rewrite(value),
      };
    });
    if (rewriter.missing) return lacksGroup(rewriter.missing);
    const aggregates: Named<AggregateCall>[] = [];
    for (const { column, expr: written } of wanted.aggregates) {
      const original = substitute(written, query.values) as AggregateCall;
      const expr = rolledUp(original, partials, rewriter, () => {
        const own = newRewriter();
        const inputs = original.inputs.map(own.rewrite);
        return own.missing ? undefined : inputs;
      });
      if (!expr) return cannotRollUp(original);
      aggregates.push({ column, expr: expr as AggregateCall });
    }
    return {
      columns: held.map(({ column }) => column),
      otherLeaves: pairing.otherLeaves,
      build: (scan) => aggregate(rows(scan), groups, aggregates),
    };
  });
}
