// Lays a cached block over a query's: which leaves are the same, and what the query still has to filter.
import { planKey } from '../../logical/canonical.js';
import { type Column, type Expr, idsOf, newColumn, substitute } from '../../logical/expression.js';
import { type Aggregate, outputOf, type Plan } from '../../logical/plan.js';
import { isDeterministic } from '../../logical/properties.js';
import { equalMeansSame, Facts } from './facts.js';
import { furthest, isNarrower, lacksGroup, lacksInput, Miss } from './miss.js';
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

/** Two aggregations are one if they form the same groups from the same rows. The query may drop whole groups. */
function pairAggregates(cached: Aggregate, query: Aggregate): LeafPair | Miss {
  const cachedBlock = selectBlockOf(cached.inputs[0]);
  const queryBlock = selectBlockOf(query.inputs[0]);
  if (
    cachedBlock.leaves.length !== queryBlock.leaves.length ||
    !query.aggregates.every(({ expr }) => isDeterministic(expr))
  )
    return lacksInput(cached);
  return bestOf(cachedBlock, queryBlock, ({ translate, hidden, residual, cachedFacts }) => {
    const inline = ({ column, expr }: Aggregate['groups'][number]) => ({
      column,
      expr: substitute(expr, queryBlock.values),
    });
    const groups = query.groups.map(inline);
    const rewriter = new Rewriter(
      groups.filter(({ expr }) => equalMeansSame(expr)),
      cachedFacts,
      hidden,
    );
    const keyOfCached = (expr: Expr) => rewriter.keyOf(translate(substitute(expr, cachedBlock.values)));
    const cachedGroups = new Set(cached.groups.map(({ expr }) => keyOfCached(expr)));
    const queryGroups = new Set(groups.map(({ expr }) => rewriter.keyOf(expr)));
    if (cachedGroups.size !== queryGroups.size || [...queryGroups].some((key) => !cachedGroups.has(key)))
      return lacksInput(cached);
    const filters = residual.map(rewriter.rewrite);
    if (rewriter.missing) return lacksGroup(rewriter.missing);
    // Without groups there is a row even when no input row passes.
    if (groups.length === 0 && filters.length > 0) return lacksInput(cached);
    const byKey = new Map(
      [...groups, ...query.aggregates.map(inline)].map(({ column, expr }) => [rewriter.keyOf(expr), column]),
    );
    const columns = [...cached.groups, ...cached.aggregates].map(
      ({ column, expr }) => [column.id, byKey.get(keyOfCached(expr)) ?? newColumn(column)] as const,
    );
    return { leaf: query, columns, residual: filters };
  });
}

function pairLeaves(cached: Plan, leaf: Plan): LeafPair | Miss {
  if (planKey(cached) === planKey(leaf))
    return { leaf, columns: outputOf(cached).map(({ id }, i) => [id, outputOf(leaf)[i]]), residual: [] };
  return cached.kind === 'Aggregate' && leaf.kind === 'Aggregate' ? pairAggregates(cached, leaf) : lacksInput(cached);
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
    hidden: idsOf(covered.flatMap(outputOf)),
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
      .reduce(furthest, lacksInput(cached.leaves[unpaired]));
  let miss = lacksInput(cached.leaves[0]);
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
