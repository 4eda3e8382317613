// Lays a cached block over a query's: which leaves are the same, and what the query still has to filter.
import { expressionKey, planKey } from '../../logical/canonical.js';
import type { Named } from '../../logical/expression.js';
import { type Column, type Expr, fixesColumn, idsOf, isCall, newColumn, substitute } from '../../logical/expression.js';
import { type Aggregate, outputOf, type Plan } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';
import { equalMeansSame, Facts } from './facts.js';
import { furthest, isNarrower, lacksForm, lacksGroup, lacksInput, Miss, UNRELATED } from './miss.js';
import { Rewriter } from './rewriter.js';
import { type SelectBlock, selectBlockOf } from './select-block.js';

/** The cached block has every row that the query's needs, each as often. All expressions are in the query's columns. */
export type Pairing = Readonly<{
  translate(cachedExpr: Expr): Expr;
  /** The columns of the query's leaves that the cached block stands for. */
  hidden: ReadonlySet<number>;
  otherLeaves: readonly Plan[];
  /** What the query asks beyond what holds for all cached rows. */
  residual: readonly Expr[];
  cachedFacts: Facts;
  queryFacts: Facts;
}>;

/** The query's leaf is the cached one, filtered by `residual`. `columns` maps the cached leaf's ids. */
type LeafPair = Readonly<{ leaf: Plan; columns: readonly (readonly [number, Column])[]; residual: readonly Expr[] }>;

/** Self-joins pair up in many ways. */
const MAX_PAIRINGS = 48;

const factsByBlock = new WeakMap<SelectBlock, Facts>();

function factsOf(block: SelectBlock): Facts {
  if (!factsByBlock.has(block)) factsByBlock.set(block, new Facts(block.conditions));
  return factsByBlock.get(block)!;
}

/**
 * Two aggregations are one if they form the same groups from the same rows. The query may drop whole groups, and need not
 * group by a key that it fixes to one value.
 */
function pairAggregates(cached: Aggregate, query: Aggregate): LeafPair | Miss {
  const cachedBlock = selectBlockOf(cached.inputs[0]);
  const queryBlock = selectBlockOf(query.inputs[0]);
  // Without groups there is a row even when no input row passes.
  const isGlobal = query.groups.length === 0;
  if (
    cachedBlock.leaves.length !== queryBlock.leaves.length ||
    (isGlobal && cached.groups.length > 0) ||
    cached.groups.length > query.groups.length + queryBlock.conditions.filter((test) => isCall(test, '=')).length ||
    !query.aggregates.every(({ expr }) => isDeterministic(expr))
  )
    return lacksForm(cached);
  const outcome = bestOf(cachedBlock, queryBlock, ({ translate, hidden, residual, cachedFacts }) => {
    const keyOf = (expr: Expr) => expressionKey(cachedFacts.canonical(expr));
    const keyInQuery = ({ expr }: Named) => keyOf(substitute(expr, queryBlock.values));
    const wanted = new Map([...query.groups, ...query.aggregates].map((item) => [keyInQuery(item), item.column]));
    const paired = ({ column, expr: written }: Named) => {
      const expr = translate(substitute(written, cachedBlock.values));
      return { id: column.id, expr, column: wanted.get(keyOf(expr)) ?? newColumn(column) };
    };
    const groups = cached.groups.map(paired);
    const groupKeys = new Set(groups.map(({ expr }) => keyOf(expr)));
    if (!query.groups.every((group) => groupKeys.has(keyInQuery(group)))) return lacksForm(cached);
    const rewriter = new Rewriter(
      groups.filter(({ expr }) => equalMeansSame(expr)),
      cachedFacts,
      hidden,
    );
    const filters = residual.map(rewriter.rewrite);
    const isOneGroup = ({ column, expr }: Named) =>
      wanted.has(keyOf(expr)) || filters.some((condition) => fixesColumn(condition, column));
    if (!groups.every(isOneGroup) || (isGlobal && filters.length > 0)) return lacksForm(cached);
    if (rewriter.lack) return lacksGroup(rewriter);
    const columns = [...groups, ...cached.aggregates.map(paired)].map(({ id, column }) => [id, column] as const);
    return { leaf: query, columns, residual: filters };
  });
  return outcome instanceof Miss && !outcome.isNear ? lacksForm(cached) : outcome;
}

function pairLeaves(cached: Plan, leaf: Plan): LeafPair | Miss {
  if (cached.kind !== leaf.kind) return UNRELATED;
  if (outputOf(cached).length === outputOf(leaf).length && planKey(cached) === planKey(leaf))
    return { leaf, columns: outputOf(cached).map(({ id }, i) => [id, outputOf(leaf)[i]]), residual: [] };
  return cached.kind === 'Aggregate' && leaf.kind === 'Aggregate' ? pairAggregates(cached, leaf) : UNRELATED;
}

function* assignments(
  choices: readonly (readonly LeafPair[])[],
  chosen: readonly LeafPair[] = [],
): Iterable<readonly LeafPair[]> {
  if (chosen.length === choices.length) return yield chosen;
  for (const pair of choices[chosen.length])
    if (!chosen.some(({ leaf }) => leaf === pair.leaf)) yield* assignments(choices, [...chosen, pair]);
}

function pairingOf(cached: SelectBlock, query: SelectBlock, pairs: readonly LeafPair[]): Pairing | Miss {
  const columns = new Map(pairs.flatMap((pair) => pair.columns));
  const translate = (expr: Expr) => substitute(expr, columns);
  const conditions = cached.conditions.map(translate);
  const queryFacts = factsOf(query);
  const unmet = conditions.find((condition) => !queryFacts.implies(condition));
  if (unmet) return isNarrower(unmet);
  const cachedFacts = new Facts(conditions);
  const covered = pairs.map(({ leaf }) => leaf);
  const residual = [...pairs.flatMap((pair) => pair.residual), ...query.conditions].filter(
    (condition) => !cachedFacts.implies(condition),
  );
  return {
    translate,
    hidden: idsOf([...covered.flatMap(outputOf), ...columns.values()]),
    otherLeaves: query.leaves.filter((leaf) => !covered.includes(leaf)),
    residual,
    cachedFacts,
    queryFacts,
  };
}

/** The first result that `use` makes of a pairing of the two blocks, or the miss that came closest. */
export function bestOf<T>(cached: SelectBlock, query: SelectBlock, use: (pairing: Pairing) => T | Miss): T | Miss {
  const outcomes = cached.leaves.map((cachedLeaf) => query.leaves.map((leaf) => pairLeaves(cachedLeaf, leaf)));
  const choices = outcomes.map((row) => row.filter((outcome): outcome is LeafPair => !(outcome instanceof Miss)));
  const unpaired = choices.findIndex(
    (row) => row.length < choices.filter((other) => other[0]?.leaf === row[0]?.leaf).length,
  );
  if (unpaired >= 0)
    return outcomes[unpaired]
      .filter((outcome) => outcome instanceof Miss)
      .reduce(furthest, lacksInput(cached, cached.leaves[unpaired], query));
  let miss = lacksForm(cached.leaves[0]);
  let tried = 0;
  for (const pairs of assignments(choices)) {
    const pairing = pairingOf(cached, query, pairs);
    const outcome = pairing instanceof Miss ? pairing : use(pairing);
    if (!(outcome instanceof Miss)) return outcome;
    miss = furthest(miss, outcome);
    if (++tried === MAX_PAIRINGS) break;
  }
  return miss;
}
