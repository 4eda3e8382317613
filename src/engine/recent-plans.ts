// The plans of recent queries, so that running a text again takes no planning. No rows are kept here.
// Names are loaded and files listed every time; a plan serves only while all that it was made from is the same object.

import { isRepeatable, readsClockOrSeed, readsUnversioned, type Sources, sourcesOf } from '../cache/entry.js';
import type { Trace } from '../cache/explanation.js';
import { watchingExpiry } from '../core/expiry.js';
import { LruMap } from '../core/lru.js';
import type { Plan } from '../logical/plan.js';
import type { StatementOf } from '../logical/statement.js';
import type { PhysicalQuery } from '../physical/plan.js';
import type { StatementContext } from './statement-context.js';

export type PlannedQuery = Readonly<{ analyzed: Plan; trace: Trace; physical: PhysicalQuery; isVolatile: boolean }>;

/** `basis` is what analysis read, and `cacheState` what matching did. */
type Kept = Readonly<{ planned: PlannedQuery; sources: Sources; basis: ReadonlySet<unknown>; cacheState: unknown[] }>;

const MAX_PLANS = 100;

const areSame = (a: readonly unknown[], b: readonly unknown[]) =>
  a.length === b.length && a.every((item, i) => item === b[i]);

function basisOf({ loader, settings }: StatementContext): Set<unknown> {
  const { database, temporary, functions, variables, routines } = loader.state;
  return new Set([settings, database, temporary, functions, variables, routines, loader.snapshot, ...loader.loaded]);
}

export class RecentPlans {
  readonly #kept = new LruMap<object, Kept>(MAX_PLANS);

  async plan({ query, sql }: StatementOf<'Query'>, context: StatementContext): Promise<PlannedQuery> {
    const { cache } = context.engine;
    const names = await context.namesFor(query);
    const [kept, basis] = [this.#kept.get(query), basisOf(context)];
    const isCurrent =
      context.parameters.size === 0 &&
      kept?.basis.size === basis.size &&
      [...basis].every((part) => kept.basis.has(part)) &&
      areSame(kept.cacheState, cache.stateFor(kept.sources));
    if (isCurrent) return kept.planned;

    return watchingExpiry(Number.POSITIVE_INFINITY, async (watcher) => {
      const { changeCount } = cache;
      const analyzed = await context.analyzeWith(names, query);
      const isCacheAsAnalyzed = changeCount === cache.changeCount;
      const physical = context.plan(analyzed);
      const { trace } = context.lastQuery!;
      const isStable = isRepeatable(analyzed);
      const isVolatile = !isStable && (readsClockOrSeed(analyzed) || readsUnversioned(analyzed));
      const planned = { analyzed, trace, physical, isVolatile };
      const mayKeep =
        sql !== undefined &&
        context.parameters.size === 0 &&
        isStable &&
        !context.hasReadClock &&
        isCacheAsAnalyzed &&
        watcher.expiresAt === Number.POSITIVE_INFINITY &&
        ![...trace.used].some(({ isSnapshot }) => isSnapshot);
      if (!mayKeep) return planned;
      const sources = sourcesOf(trace.normalized);
      this.#kept.set(query, { planned, sources, basis, cacheState: cache.stateFor(sources) });
      return planned;
    });
  }
}
