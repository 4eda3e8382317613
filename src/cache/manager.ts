// The cache entries of an engine, and all that changes them.
// A statement first matches its plan, which changes nothing. If it then runs, it acquires the rows that the plan reads.

import { SqlError } from '../core/errors.js';
import type { Settings } from '../core/settings.js';
import { planKey } from '../logical/canonical.js';
import { identifierSql } from '../logical/expression-sql.js';
import type { Origin, Plan, View } from '../logical/plan.js';
import type { CachedRelation } from '../logical/table.js';
import { normalize } from '../optimizer/optimize.js';
import type { PhysicalQuery } from '../physical/plan.js';
import { cachedRelationsOf } from '../physical/plan.js';
import type { BoundQuery } from '../runtime/pipeline/scans.js';
import { Checkpoint } from './checkpoint.js';
import { definitionOf, isRepeatable } from './definition.js';
import { Dictionaries } from './dictionaries.js';
import type { Entry, EntrySpec, EntryView } from './entry.js';
import { displayNameOf } from './entry.js';
import { EntryIndex } from './entry-index.js';
import { EntryRelation, keepsRows } from './entry-relation.js';
import type { Match } from './matching.js';
import { CacheMatcher } from './matching.js';
import type { CachedRows, RowServices, RowsSpec } from './rows/cached-rows.js';
import { emptyUsage } from './rows/cached-rows.js';
import { lineageOf } from './rows/lineage.js';
import { PartitionedRows } from './rows/partitioned-rows.js';
import { RangedRows } from './rows/ranged-rows.js';
import { WholeRows } from './rows/whole-rows.js';
import type { Sources } from './sources.js';
import { sourcesOf } from './sources.js';

export type CacheServices = RowServices &
  Readonly<{
    foldersFor(settings: Settings): readonly string[];
    onDropped(entry: Entry): void;
  }>;

export class CacheManager {
  readonly #index = new EntryIndex();
  #lastId = 0;

  constructor(private readonly services: CacheServices) {}

  get entries(): Entry[] {
    return this.#index.all();
  }

  get changeCount(): number {
    return this.#index.changeCount;
  }

  byOrigin(origin: Origin): Entry | undefined {
    return this.#index.byOrigin(origin);
  }

  /** The entry of this name, or one with an equal plan. */
  find(view: View, settings: Settings): Entry | undefined {
    const own = this.byOrigin(view.origin);
    if (own) return own;
    const matcher = new CacheMatcher(this.#index, settings);
    const resolved = matcher.withSnapshots(view);
    if (!isRepeatable(resolved)) return undefined;
    const key = planKey(normalize(resolved));
    const related = [...matcher.definitions.keys(), ...this.#index.within(sourcesOf(resolved))];
    return related.find((entry) => {
      const { plan, isSnapshot } = matcher.definitions.get(entry) ?? entry.definition;
      return !isSnapshot && planKey(plan) === key;
    });
  }

  match(analyzed: Plan, settings: Settings, readsFilesOf?: ReadonlySet<Origin>): Match {
    return new CacheMatcher(this.#index, settings, readsFilesOf).match(analyzed);
  }

  /** What a plan that was normalized for an earlier match would read now. */
  rematch(normalized: Plan, settings: Settings): Plan {
    return new CacheMatcher(this.#index, settings).rematch(normalized);
  }

  /** While each of these stays the same, so does the match of a plan that reads these sources and no snapshot. */
  stateFor(sources: Sources): unknown[] {
    const stateOf = ({ spec, rows }: Entry) => [spec, rows, rows?.isFilled, rows?.state];
    return [this.changeCount, ...this.#index.within(sources).flatMap(stateOf)];
  }

  /** Brings the entries that a matched plan names or reads up to date, and gives its scans their rows. */
  acquire(
    { definitions }: Pick<Match, 'definitions'>,
    query: PhysicalQuery,
    settings: Settings,
  ): BoundQuery<CachedRows> {
    this.#redefine(definitions);
    return this.#bind(query, settings);
  }

  /** The entry's rows for the versions of the tables in `view`, whose plan it has. */
  acquireRows(entry: Entry, view: View, settings: Settings): CachedRows {
    return this.#acquireRows(entry, view, new CacheMatcher(this.#index, settings), settings);
  }

  /**
   * The same for an entry from an earlier run. Its fill reads only the entries that it names, since matching each of
   * many entries against all the others would take quadratic time.
   */
  restoreRows(entry: Entry, view: View, settings: Settings): void {
    const named: EntryView = { isEmpty: false, byOrigin: (origin) => this.byOrigin(origin), within: () => [] };
    this.#acquireRows(entry, view, new CacheMatcher(named, settings), settings);
  }

  /** An automatic entry names no tables, and gets the `dependencies` of the queries that led to it. */
  add(view: View, spec: EntrySpec, settings: Settings, dependencies?: ReadonlySet<Origin>): Entry {
    const resolved = new CacheMatcher(this.#index, settings).withSnapshots(view);
    const definition = definitionOf(resolved, spec.isManual);
    const entry: Entry = {
      id: ++this.#lastId,
      origin: view.origin,
      usage: emptyUsage(),
      createdAt: performance.now(),
      spec,
      definition: dependencies ? { ...definition, dependencies } : definition,
    };
    this.#index.add(entry);
    return entry;
  }

  rename(entry: Entry, name: string): void {
    entry.spec = { ...entry.spec, name };
  }

  drop(entry: Entry, keepOnDisk = false): void {
    if (this.byOrigin(entry.origin) !== entry) return;
    this.#index.remove(entry);
    this.empty(entry, keepOnDisk);
    this.services.onDropped(entry);
  }

  empty(entry: Entry, keepOnDisk = false): void {
    entry.rows?.disown(keepOnDisk);
    entry.rows = undefined;
    entry.dictionaries?.drop();
    entry.dictionaries = undefined;
  }

  /** After a table or view was changed or dropped: its entry and those built on it follow, or go. */
  async revalidate(origin: Origin, settings: Settings): Promise<void> {
    for (const entry of this.entries.filter(({ definition }) => definition.dependencies.has(origin))) {
      const view = await entry.spec.analyze().catch(() => undefined);
      if (view?.origin !== entry.origin) {
        this.drop(entry);
        continue;
      }
      const matcher = new CacheMatcher(this.#index, settings);
      const { plan } = definitionOf(matcher.withSnapshots(view), entry.spec.isManual);
      this.#redefine(matcher.definitions);
      // A renamed column leaves the definition's key as it was, but explanations must use the new name.
      entry.definition = { ...entry.definition, plan };
    }
  }

  #acquireRows(entry: Entry, view: View, matcher: CacheMatcher, settings: Settings): CachedRows {
    const relation = matcher.relationOf(entry, view);
    this.#redefine(matcher.definitions);
    return this.#rowsOf(relation, settings);
  }

  #redefine(definitions: Match['definitions']): void {
    for (const [entry, definition] of definitions) {
      if (!keepsRows(entry, definition)) this.empty(entry);
      if (definition.key === entry.definition.key) entry.definition = definition;
      else this.#index.redefine(entry, definition);
    }
  }

  #bind(query: PhysicalQuery, settings: Settings): BoundQuery<CachedRows> {
    const rows = new Map<CachedRelation, CachedRows>();
    for (const relation of cachedRelationsOf(query)) {
      if (relation instanceof EntryRelation) rows.set(relation, this.#rowsOf(relation, settings));
      if (relation instanceof Checkpoint) rows.set(relation, relation.rows);
    }
    return { query, rows };
  }

  #rowsOf(relation: EntryRelation, settings: Settings): CachedRows {
    if (relation.rows) return relation.rows;
    const { entry, definition, identity, version, contentKey, fillPlan } = relation;
    const plan = this.#bind(fillPlan.query, settings);
    entry.dictionaries ??= new Dictionaries(this.services.runtime, this.services.store);
    const spec: RowsSpec = {
      name: entry.spec.name,
      level: entry.spec.level,
      identity,
      version,
      isSnapshot: definition.isSnapshot,
      isAutomatic: entry.spec.isAutomatic === true,
      estimatedRows: fillPlan.estimatedRows,
      usage: entry.usage,
      dictionaries: entry.dictionaries,
      settings,
      folders: () => this.services.foldersFor(settings),
      lossError: entry.spec.isManual ? () => lostSnapshot(displayNameOf(entry)) : undefined,
    };
    // A manual snapshot is taken at once, since its sources may be gone when a partition is first read.
    const lineage = entry.spec.isManual ? undefined : lineageOf(plan, contentKey, definition.isSnapshot);
    let rows: CachedRows;
    if (lineage?.kind === 'ranges') rows = new RangedRows(spec, plan, this.services, lineage, entry.rows);
    else if (lineage) rows = new PartitionedRows(spec, plan, this.services, lineage.names);
    else rows = new WholeRows(spec, plan, this.services);
    // The new rows take hold first, so that the partitions which did not change stay.
    rows.own();
    entry.rows?.disown();
    entry.rows = rows;
    return rows;
  }
}

const lostSnapshot = (name: string) =>
  new SqlError(
    'CACHE_SNAPSHOT_LOST',
    `Part of the snapshot ${name} was lost, and its sources may have changed since. REFRESH TABLE ${identifierSql(name)} takes a new one.`,
  );
