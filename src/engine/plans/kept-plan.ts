// What a plan must remember to serve a later statement. No rows are kept here.
// Names are loaded and files listed every time; a plan serves only while all that it was made from is the same object.
// Only its tables may be other versions, of about the same size, since no plan's meaning depends on their rows.

import type { CacheManager } from '../../cache/manager.js';
import { isLikeInSize, overSources, type Sources, sourcesOf } from '../../cache/sources.js';
import type { Plan } from '../../logical/plan.js';
import type { TableSnapshot } from '../../logical/table.js';
import { allPlansOf } from '../../logical/walk.js';
import { allNodesOf } from '../../physical/plan.js';
import type { PlannedQuery } from './planned-query.js';

/** What a statement is planned from, apart from its text. */
export type Situation = Readonly<{
  /** The settings, definitions and layouts of tables that analysis reads. */
  basis: ReadonlySet<unknown>;
  /** The versions to read. */
  tables: readonly TableSnapshot[];
  cache: CacheManager;
}>;

export type KeptPlan = Readonly<{
  planned: PlannedQuery;
  sources: Sources;
  basis: Situation['basis'];
  /** Set if the plan holds only for these very tables, as when PIVOT took its columns from their rows. */
  onlyTables?: ReadonlySet<TableSnapshot>;
  cacheState: readonly unknown[];
  nodeCount: number;
}>;

const haveSameMembers = (a: ReadonlySet<unknown>, b: ReadonlySet<unknown>) =>
  a.size === b.size && [...a].every((member) => b.has(member));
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

/** Call it before the plan acquires any rows. `hasReadRows` says whether its analysis read those of the tables. */
export function keptPlanOf(planned: PlannedQuery, { basis, tables, cache }: Situation, hasReadRows: boolean): KeptPlan {
  const sources = sourcesOf(planned.match.normalized);
  // The analyzer makes a table of its own for input_file_name(), which no later version can take the place of.
  const isDerived = (leaf: Plan) => leaf.kind === 'Scan' && !tables.includes(leaf.table);
  return {
    planned,
    sources,
    basis,
    onlyTables: hasReadRows || [...sources.values()].some(isDerived) ? new Set(tables) : undefined,
    cacheState: cache.stateFor(planned.match, sources),
    nodeCount: allPlansOf(planned.analyzed).length + allNodesOf(planned.physical).length,
  };
}

/** What the plan would read now. Undefined if it no longer serves. */
export function presentSourcesOf(kept: KeptPlan, { basis, tables, cache }: Situation): Sources | undefined {
  if (!haveSameMembers(kept.basis, basis)) return undefined;
  if (kept.onlyTables && !haveSameMembers(kept.onlyTables, new Set(tables))) return undefined;
  const sources = kept.onlyTables ? kept.sources : withVersions(kept.sources, tables);
  return sources && haveSameItems(kept.cacheState, cache.stateFor(kept.planned.match, sources)) ? sources : undefined;
}

export function plannedOver(sources: Sources, kept: KeptPlan): PlannedQuery {
  const { planned } = kept;
  return sources === kept.sources ? planned : { ...planned, sources, physical: overSources(planned.physical, sources) };
}
