// Whether a query uses each related entry, and if not, why.
import { nodesOf } from '../core/tree.js';
import type { Expr } from '../logical/expression.js';
import { expressionsOf, type Plan } from '../logical/plan.js';
import { isDeterministic } from '../logical/properties.js';
import { allPlansOf } from '../logical/walk.js';
import { tryCachedPlan } from '../optimizer/cache/match.js';
import type { Miss } from '../optimizer/cache/miss.js';
import { nameOfLeaf, UNTRIED } from '../optimizer/cache/miss.js';
import type { Definition } from './definition.js';
import { displayNameOf, type Entry } from './entry.js';
import type { Match } from './matching.js';
import { sourcesOf } from './sources.js';

/** `isNearMiss`: the query reads the entry's tables in the same way, but needs other rows or columns. */
export type Verdict = Readonly<{ entry: Entry; name: string; used: boolean; reason: string; isNearMiss: boolean }>;

function snapshotReason(entry: Entry, { plan }: Definition): string {
  const exprs = allPlansOf(plan).flatMap(expressionsOf).flatMap(nodesOf);
  const culprit = exprs.find(
    (expr): expr is Expr & { name: string } => expr.kind === 'Call' && !isDeterministic({ ...expr, inputs: [] }),
  );
  const cause = entry.spec.isManual
    ? 'It is refreshed manually'
    : `It calls ${culprit?.name.replace('$', '') ?? 'current_timestamp'}(), which is nondeterministic`;
  return `${cause}, so it is a snapshot, which only its own name reaches.`;
}

export function verdictsFor(
  entries: readonly Entry[],
  analyzed: Plan,
  {
    normalized,
    used,
    misses,
    definitions,
  }: Pick<Match, 'normalized' | 'used' | 'misses'> & Partial<Pick<Match, 'definitions'>>,
  isReuseOn: boolean,
): Verdict[] {
  const sources = sourcesOf(analyzed);
  const definitionOf = (entry: Entry) => definitions?.get(entry) ?? entry.definition;
  const missOf = (entry: Entry) => {
    const miss = misses.get(entry);
    if (miss !== UNTRIED) return miss;
    const tried = tryCachedPlan(normalized, definitionOf(entry).plan);
    return (!tried.isUsed && tried.miss) || miss;
  };
  const reasonFor = (entry: Entry, miss: Miss | undefined) => {
    const definition = definitionOf(entry);
    if (used.has(entry)) return 'The query reads it.';
    if (definition.isSnapshot) return snapshotReason(entry, definition);
    if (!isReuseOn) return 'hearth.cache.reuse is false.';
    const foreign = [...definition.sources].find(([key]) => !sources.has(key));
    if (foreign) return `The cache also reads ${nameOfLeaf(foreign[1])}, which the query does not.`;
    if (entry.rows?.state === 'failed') return 'Filling it failed.';
    return miss?.reason() ?? 'Another cache answers the part of the query that it covers.';
  };
  return entries
    .filter((entry) => used.has(entry) || [...definitionOf(entry).sources.keys()].some((key) => sources.has(key)))
    .map((entry) => {
      const miss = missOf(entry);
      const isNearMiss = used.size === 0 && miss?.isNear === true;
      return { entry, name: displayNameOf(entry), used: used.has(entry), reason: reasonFor(entry, miss), isNearMiss };
    });
}
