import { type Column, type Expr, type Named, newColumn, substitute } from '../../logical/expression.js';
import { type Aggregate, aggregate, mapExpressions, type Plan, project } from '../../logical/plan.js';
import { lacksColumn, type Miss } from './miss.js';
import { bestOf, type Pairing } from './pairing.js';
import { Rewriter } from './rewriter.js';
import type { SelectBlock } from './select-block.js';
import { planOfBlock } from './steps.js';

/** A cached plan's block, and its output in the order of the stored columns. */
export type Cached = Readonly<{ block: SelectBlock; output: readonly Column[] }>;

/** `build` takes a scan of the cached relation whose output is `columns`. The rows of `edges` are not in the cache. */
export type Answer = Readonly<{
  columns: readonly Column[];
  otherLeaves: readonly Plan[];
  edges?: SelectBlock;
  build(scan: Plan): Plan;
}>;

/** What is wanted of a block: some of its columns, or an aggregation of it. */
export type Wanted = readonly Column[] | Aggregate;

const isAggregation = (wanted: Wanted): wanted is Aggregate => 'kind' in wanted;

/** The cached rows, joined with the query's other leaves and filtered by what is left. Check `rewriter` for a lack. */
export function rowsFrom(rewriter: Rewriter, query: SelectBlock, pairing: Pairing): (scan: Plan) => Plan {
  const conditions = pairing.residual.map(rewriter.rewrite);
  const steps = query.steps?.map(({ operator, guardCount }) => ({
    operator: mapExpressions(operator, rewriter.rewrite),
    guardCount: pairing.residual.filter((condition) => query.conditions.indexOf(condition) < guardCount).length,
  }));
  return (scan) => planOfBlock({ leaves: [scan, ...pairing.otherLeaves], conditions, steps });
}

export function answerFromRows(cached: Cached, query: SelectBlock, wanted: Wanted): Answer | Miss {
  return bestOf(cached.block, query, (pairing): Answer | Miss => {
    const held = cached.output.map((column) => ({
      column: newColumn(column),
      expr: pairing.translate(cached.block.values.get(column.id)!),
    }));
    const beforeFilter = new Rewriter(held, pairing.cachedFacts, pairing.hidden);
    const rows = rowsFrom(beforeFilter, query, pairing);
    if (beforeFilter.lack) return lacksColumn(beforeFilter.lack.column);
    const rewriter = new Rewriter(held, pairing.queryFacts, pairing.hidden);
    const rewritten = <E extends Expr>({ column, expr }: Named<E>) => ({
      column,
      expr: rewriter.rewrite(substitute(expr, query.values)) as E,
    });
    const items = (isAggregation(wanted) ? wanted.groups : wanted.map((column) => ({ column, expr: column }))).map(
      rewritten,
    );
    const aggregates = isAggregation(wanted) ? wanted.aggregates.map(rewritten) : undefined;
    if (rewriter.lack) return lacksColumn(rewriter.lack.column);
    return {
      columns: held.map(({ column }) => column),
      otherLeaves: pairing.otherLeaves,
      build: (scan) => (aggregates ? aggregate(rows(scan), items, aggregates) : project(rows(scan), items)),
    };
  });
}
