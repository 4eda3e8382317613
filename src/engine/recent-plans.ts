// The plans of recent queries, so that running a text again takes no planning. No rows are kept here.
// Names are loaded and files listed every time; a plan serves only while all that it was made from is the same object.
// Only its tables may be other versions, of about the same size, since no plan's meaning depends on their rows.

import type { EntryRelation } from '../cache/entry-relation.js';
import type { CacheManager } from '../cache/manager.js';
import type { Match } from '../cache/matching.js';
import { isLikeInSize, overSources, type Sources, sourcesOf } from '../cache/sources.js';
import { LruMap } from '../core/lru.js';
import type { Plan } from '../logical/plan.js';
import type { Query } from '../logical/syntax.js';
import type { TableSnapshot } from '../logical/table.js';
import { allPlansOf } from '../logical/walk.js';
import { allNodesOf, type PhysicalQuery } from '../physical/plan.js';

/** The steps from an analyzed plan to a physical one, none of which changes anything. */
export type PlannedQuery = Readonly<{
  analyzed: Plan;
  match: Match;
  optimized: Plan;
  physical: PhysicalQuery;
  /** The entries that it does without, because it is quicker than bringing them up to date. */
  bypassed?: readonly EntryRelation[];
  /** Set if it was planned for other versions of its tables. `physical` scans these, and so must the entries that it reads. */
  sources?: Sources;
}>;

/** The settings, definitions and layouts of tables that analysis read. */
export type Basis = ReadonlySet<unknown>;

type Kept = Readonly<{
  planned: PlannedQuery;
  sources: Sources;
  basis: Basis;
  /** Set if the plan holds only for these very tables, as when PIVOT took its columns from their rows. */
  onlyTables?: readonly TableSnapshot[];
  cacheState: readonly unknown[];
}>;

/** Plans are weighed by their nodes. A dashboard has some hundred small ones, a text for each panel and each choice. */
const MAX_NODES = 10_000;

const haveSameMembers = (a: Basis, b: Basis) => a.size === b.size && [...a].every((member) => b.has(member));
const haveSameItems = (a: readonly unknown[], b: readonly unknown[]) =>
  a.length === b.length && a.every((item, i) => item === b[i]);

/** The same map if no table has changed, and undefined if one has changed much. */
function withVersions(sources: Sources, tables: readonly TableSnapshot[]): Sources | undefined {
  let current: Map<string, Plan> | undefined;
  for (const table of tables) {
    const leaf = sources.get(table.identity);
    if (leaf?.kind !== 'Scan' || leaf.table === table) continue;
    if (!isLikeInSize(leaf.table.statistics().rowCount, table.statistics().rowCount)) return undefined;
    current ??= new Map(sources);
    current.set(table.identity, { ...leaf, table });
  }
  return current ?? sources;
}

export class RecentPlans {
  readonly #kept = new LruMap<Query, Kept>(MAX_NODES);

  constructor(private readonly cache: CacheManager) {}

  /** `tables` are the versions to read. */
  find(query: Query, basis: Basis, tables: readonly TableSnapshot[]): PlannedQuery | undefined {
    const kept = this.#kept.get(query);
    if (!kept || !haveSameMembers(kept.basis, basis)) return undefined;
    if (kept.onlyTables && !haveSameMembers(new Set(kept.onlyTables), new Set(tables))) return undefined;
    const sources = kept.onlyTables ? kept.sources : withVersions(kept.sources, tables);
    const { planned } = kept;
    if (!sources || !haveSameItems(kept.cacheState, this.cache.stateFor(planned.match, sources))) return undefined;
    return sources === kept.sources
      ? planned
      : { ...planned, sources, physical: overSources(planned.physical, sources) };
  }

  /** Call it before the plan acquires any rows. `hasReadRows` says whether its analysis read those of the tables. */
  keep(
    query: Query,
    basis: Basis,
    planned: PlannedQuery,
    tables: readonly TableSnapshot[],
    hasReadRows: boolean,
  ): void {
    const sources = sourcesOf(planned.match.normalized);
    // The analyzer makes a table of its own for input_file_name(), which no later version can take the place of.
    const isDerived = (leaf: Plan) => leaf.kind === 'Scan' && !tables.includes(leaf.table);
    const onlyTables = hasReadRows || [...sources.values()].some(isDerived) ? tables : undefined;
    const kept = { planned, sources, basis, onlyTables, cacheState: this.cache.stateFor(planned.match, sources) };
    this.#kept.set(query, kept, allPlansOf(planned.analyzed).length + allNodesOf(planned.physical).length);
  }
}
