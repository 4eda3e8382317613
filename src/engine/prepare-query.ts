// Gets a query ready to run, from a recent plan if that still holds.

import { isRepeatable, readsClockOrSeed, readsUnversioned } from '../cache/definition.js';
import { oncePer } from '../core/once.js';
import type { StatementOf } from '../logical/statement.js';
import type { TableSnapshot } from '../logical/table.js';
import type { BoundQuery } from '../runtime/pipeline/scans.js';
import type { Basis, PlannedQuery } from './recent-plans.js';
import type { StatementContext } from './statement-context.js';

/** `isVolatile`: it holds the clock or a fresh seed, which normalizing may have folded into constants. */
export type PreparedQuery = Readonly<{ planned: PlannedQuery; bound: BoundQuery; isVolatile: boolean }>;

/** A table's identity may outlast the renaming of a column. */
const layoutKeyOf = oncePer(({ identity, schema }: TableSnapshot) =>
  JSON.stringify([identity, schema.map(({ name }) => name)]),
);

function basisOf({ loader, settings }: StatementContext): Basis {
  const { database, temporary, functions, variables, routines } = loader.state;
  const { databases, objects } = loader.snapshot;
  const loaded = [...loader.loadedViews, ...[...loader.loadedTables.keys()].map(layoutKeyOf)];
  return new Set([settings, database, temporary, functions, variables, routines, databases, objects, ...loaded]);
}

export async function prepareQuery(
  { query, sql }: StatementOf<'Query'>,
  context: StatementContext,
): Promise<PreparedQuery> {
  const { cache, plans } = context.engine;
  const names = await context.namesFor(query);
  const basis = basisOf(context);
  const isPlainText = sql !== undefined && context.parameters.size === 0;
  const tables = [...context.loader.loadedTables.keys()];
  // Two versions of one table could not be told apart in a plan that is given other versions.
  const versions = new Map(tables.map(({ identity, version }) => [identity, version]));
  const isKeepable = isPlainText && tables.every(({ identity, version }) => versions.get(identity) === version);
  const recent = isKeepable ? plans.find(query, basis, tables) : undefined;
  if (recent) return { planned: recent, bound: context.acquire(recent), isVolatile: false };

  const { changeCount } = cache;
  const analyzed = await context.analyzeWith(names, query);
  const isCacheAsAnalyzed = changeCount === cache.changeCount;
  const planned = context.plan(analyzed);
  const isStable = isRepeatable(analyzed);
  const readsSnapshot = [...planned.match.used].some(({ definition }) => definition.isSnapshot);

  if (isKeepable && isStable && isCacheAsAnalyzed && !readsSnapshot && !context.hasReadClock && !planned.bypassed)
    plans.keep(query, basis, planned, tables, context.hasReadRows);
  const bound = context.acquire(planned);
  return { planned, bound, isVolatile: !isStable && (readsClockOrSeed(analyzed) || readsUnversioned(analyzed)) };
}
