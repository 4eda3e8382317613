// Proposes the joins and scans that several queries repeat, with only the rows and columns that they need, and the
// results that several compute alike.

import { planKey } from '../../logical/canonical.js';
import type { Column, Expr } from '../../logical/expression.js';
import { columnsIn, idsOf, passed } from '../../logical/expression.js';
import { outputOf, project } from '../../logical/plan.js';
import { Miss } from '../../optimizer/cache/miss.js';
import type { Pairing } from '../../optimizer/cache/pairing.js';
import { bestOf } from '../../optimizer/cache/pairing.js';
import type { SelectBlock } from '../../optimizer/cache/select-block.js';
import { selectBlockOf } from '../../optimizer/cache/select-block.js';
import { planOfBlock } from '../../optimizer/cache/steps.js';
import { groupedBy } from './grouped-by.js';
import type { Proposal, Use } from './uses.js';
import { isJoinCondition, joinKeyOf, joinsStandAlone, mayBeKept } from './uses.js';
import { CACHED_VALUE_WORK, joinWorkOf, rowCountOf, totalWidthOf, workOfCalls } from './work.js';

function pair(shared: SelectBlock, { plan }: Use): Pairing | undefined {
  const pairing = bestOf(shared, selectBlockOf(plan), (found) => found);
  return pairing instanceof Miss ? undefined : pairing;
}

const joinOf = (block: SelectBlock): SelectBlock => ({
  ...block,
  conditions: block.conditions.filter(isJoinCondition),
});

const MAX_TEMPLATES = 4;

/** The join of one use, after those of its filters that hold for all. */
function withCommonFilters({ plan, record }: Use, uses: readonly Use[]): SelectBlock {
  const block = selectBlockOf(plan);
  const joins = joinOf(block).conditions;
  const holdsForAll = (condition: Expr) =>
    mayBeKept(condition, record) && uses.every((use) => pair({ ...block, conditions: [...joins, condition] }, use));
  return {
    ...block,
    conditions: block.conditions.filter((condition) => joins.includes(condition) || holdsForAll(condition)),
  };
}

/** `alike` have exactly the join, and `uses` have it or a larger one. */
function proposalFor(alike: readonly Use[], uses: readonly Use[]): Proposal {
  // Of `x > 5` and `x > 50` only the first holds for all, so several uses' own filters get a try.
  const shared = alike
    .slice(-MAX_TEMPLATES)
    .map((use) => withCommonFilters(use, uses))
    .reduce((a, b) => (b.conditions.length >= a.conditions.length ? b : a));
  const columns = shared.leaves.flatMap(outputOf);
  const rows = planOfBlock(shared);
  const rowCount = rowCountOf(rows);
  const needed = new Set<Column>();
  const served = uses.flatMap((use) => {
    const pairing = pair(shared, use);
    if (!pairing) return [];
    const { values } = selectBlockOf(use.plan);
    const readIds = idsOf(columnsIn([...use.needs.map(({ id }) => values.get(id)!), ...pairing.residual]));
    const read = columns.filter((column) => readIds.has((pairing.translate(column) as Column).id));
    for (const column of read) needed.add(column);
    const width = totalWidthOf(read);
    const joining = pairing.otherLeaves.reduce((sum, leaf) => sum + joinWorkOf(rowCount, leaf), 0);
    const filtering = rowCount * pairing.residual.reduce((sum, condition) => sum + workOfCalls(condition), 0);
    return [{ use, workLeft: rowCount * width * CACHED_VALUE_WORK + joining + filtering }];
  });
  const kept = needed.size > 0 ? columns.filter((column) => needed.has(column)) : columns.slice(0, 1);
  return { kind: 'rows', plan: project(rows, kept.map(passed)), rowCount, served };
}

function columnsKeyOf({ plan, needs }: Use): string {
  const { values, conditions } = selectBlockOf(plan);
  return `${columnsIn([...needs.map(({ id }) => values.get(id)!), ...conditions])
    .map(({ name }) => name)
    .sort()}`;
}

export function proposeRows(blocks: readonly Use[]): Proposal[] {
  const uses = blocks.filter(({ record, plan }) => !record.isVolatile && joinsStandAlone(selectBlockOf(plan)));
  const byJoin = groupedBy(uses, ({ plan }) => joinKeyOf(selectBlockOf(plan)));
  return byJoin.flatMap((alike) => {
    const join = joinOf(selectBlockOf(alike[0].plan));
    const members = byJoin.filter(([use]) => pair(join, use)).flat();
    if (members.length < 2) return [];
    // The columns that only some of the queries read may cost more to keep than those queries gain.
    const narrower = groupedBy(alike, columnsKeyOf).filter((some) => some.length > 1 && some.length < members.length);
    return [proposalFor(alike, members), ...narrower.map((some) => proposalFor(some, some))];
  });
}

export function proposeResults(results: readonly Use[]): Proposal[] {
  const repeated = groupedBy(results, ({ plan }) => planKey(plan)).filter((uses) => uses.length > 1);
  return repeated.map((uses) => {
    const { plan } = uses.at(-1)!;
    const rowCount = rowCountOf(plan);
    return {
      kind: 'result',
      plan,
      rowCount,
      served: uses.map((use) => ({ use, workLeft: rowCount * CACHED_VALUE_WORK })),
    };
  });
}
