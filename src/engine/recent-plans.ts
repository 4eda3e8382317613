// The plans of recent queries, so that running a text again takes no planning. No rows are kept here.
// Names are loaded and files listed every time; a plan serves only while all that it was made from is the same object.

import type { CacheManager } from '../cache/manager.js';
import type { Match } from '../cache/matching.js';
import type { Sources } from '../cache/sources.js';
import { sourcesOf } from '../cache/sources.js';
import { LruMap } from '../core/lru.js';
import type { Plan } from '../logical/plan.js';
import type { Query } from '../logical/syntax.js';
import type { PhysicalQuery } from '../physical/plan.js';

/** The steps from an analyzed plan to a physical one, none of which changes anything. */
export type PlannedQuery = Readonly<{ analyzed: Plan; match: Match; optimized: Plan; physical: PhysicalQuery }>;

/** The settings, definitions and versions of tables that analysis read. */
export type Basis = ReadonlySet<unknown>;

type Kept = Readonly<{ planned: PlannedQuery; sources: Sources; basis: Basis; cacheState: readonly unknown[] }>;

const MAX_PLANS = 100;

const haveSameMembers = (a: Basis, b: Basis) => a.size === b.size && [...a].every((member) => b.has(member));
const haveSameItems = (a: readonly unknown[], b: readonly unknown[]) =>
  a.length === b.length && a.every((item, i) => item === b[i]);

export class RecentPlans {
  readonly #kept = new LruMap<Query, Kept>(MAX_PLANS);

  constructor(private readonly cache: CacheManager) {}

  find(query: Query, basis: Basis): PlannedQuery | undefined {
    const kept = this.#kept.get(query);
    if (!kept || !haveSameMembers(kept.basis, basis)) return undefined;
    return haveSameItems(kept.cacheState, this.cache.stateFor(kept.sources)) ? kept.planned : undefined;
  }

  keep(query: Query, basis: Basis, planned: PlannedQuery): void {
    const sources = sourcesOf(planned.match.normalized);
    this.#kept.set(query, { planned, sources, basis, cacheState: this.cache.stateFor(sources) });
  }
}
