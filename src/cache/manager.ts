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
import type { Execution } from '../runtime/scheduler/execution.js';
import type { Checkpoint } from './checkpoint.js';
import { definitionOf, isRepeatable } from './definition.js';
import { Dictionaries } from './dictionaries.js';
import type { Entry, EntrySpec, EntryView } from './entry.js';
import { displayNameOf } from './entry.js';
import { EntryIndex } from './entry-index.js';
import { EntryRelation, keepsRows, missingShareOf } from './entry-relation.js';
import type { Match } from './matching.js';
import { CacheMatcher } from './matching.js';
import { BackgroundRefreshes } from './refresh/background.js';
import { BYPASSED } from './refresh/bypass.js';
import { PartRows } from './refresh/part-rows.js';
import { RowIndexes } from './row-indexes.js';
import type { CachedRows } from './rows/cached-rows.js';
import type { RowServices, RowsSpec } from './rows/rows-spec.js';
import { emptyUsage } from './rows/rows-spec.js';
import type { Sources } from './sources.js';
import { sourcesOf } from './sources.js';

export type CacheServices = RowServices &
  Readonly<{
    foldersFor(settings: Settings): readonly string[];
    onDropped(entry: Entry): void;
    onRefreshedInBackground(execution: Execution): void;
  }>;

/** An entry that lacks no more than this share of its work costs about as much to read as a full one. */
const SMALL_SHARE = 0.05;

function without(entries: EntryView, avoided: readonly EntryRelation[]): EntryView {
  const isUsable = (entry: Entry | undefined) => avoided.every((relation) => relation.entry !== entry);
  return {
    isEmpty: false,
    byOrigin: (origin) => [entries.byOrigin(origin)].find(isUsable),
    within: (sources) => entries.within(sources).filter(isUsable),
  };
}

export class CacheManager {
  readonly #index = new EntryIndex();
  #lastId = 0;

  readonly #background: BackgroundRefreshes;

  constructor(private readonly services: CacheServices) {
    this.#background = new BackgroundRefreshes(services.runtime, services.onRefreshedInBackground);
  }

  get entries(): Entry[] {
    return this.#index.all();
  }

  get changeCount(): number {
    return this.#index.changeCount;
  }

  get isRefreshingInBackground(): boolean {
    return !this.#background.isIdle;
  }

  byOrigin(origin: Origin): Entry | undefined {
    return this.#index.byOrigin(origin);
  }

  sharesName(entry: Entry): boolean {
    return this.#index.sharesName(entry);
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

  match(
    analyzed: Plan,
    settings: Settings,
    readsFilesOf?: ReadonlySet<Origin>,
    avoided: readonly EntryRelation[] = [],
  ): Match {
    if (avoided.length === 0) return new CacheMatcher(this.#index, settings, readsFilesOf).match(analyzed);
    const match = new CacheMatcher(without(this.#index, avoided), settings, readsFilesOf).match(analyzed);
    return { ...match, misses: new Map([...match.misses, ...avoided.map(({ entry }) => [entry, BYPASSED] as const)]) };
  }

  /** What a plan that was normalized for an earlier match would read now. */
  rematch(normalized: Plan, settings: Settings): Plan {
    return new CacheMatcher(this.#index, settings).rematch(normalized);
  }

  /** While each of these stays the same, the match of a plan that reads no snapshot is right, and about as good. */
  stateFor({ used, misses }: Match, sources: Sources): unknown[] {
    const isWeighed = (entry: Entry) => used.has(entry) || (misses.get(entry)?.dependsOnCost ?? true);
    const stateOf = (entry: Entry) => [
      entry.spec,
      entry.rows?.state,
      entry.backgroundWork,
      isWeighed(entry) && missingShareOf(entry, sources) <= SMALL_SHARE,
    ];
    return [this.changeCount, ...this.#index.within(sources).flatMap(stateOf)];
  }

  /**
   * Brings the entries that a matched plan names or reads up to date, and gives its scans their rows. `sources` are
   * needed if it was matched for other versions of them.
   */
  acquire(
    { definitions }: Pick<Match, 'definitions'>,
    query: PhysicalQuery,
    settings: Settings,
    sources?: Sources,
  ): BoundQuery<CachedRows> {
    this.#redefine(definitions);
    const rowsOf = (relation: CachedRelation) => this.#rowsOver(sources, relation, settings);
    return { query, rows: new Map(cachedRelationsOf(query).map((relation) => [relation, rowsOf(relation)])) };
  }

  /** Brings an entry up to date in the background, once a statement that does without it has ended. */
  refreshAfter(statement: Execution, relation: EntryRelation, settings: Settings): void {
    const { entry } = relation;
    if (entry.backgroundWork !== undefined) return;
    const work = relation.pendingWork();
    this.#background.add(entry, this.#rowsOf(relation, settings), work, settings, statement);
  }

  /** How the entry follows changes to its sources, in words. */
  refreshDescriptionOf(entry: Entry, settings: Settings): string {
    const { spec, definition, fillPlan } = entry;
    if (spec.isManual) return 'Only by REFRESH TABLE.';
    if (definition.isSnapshot) return 'As a whole, because it is a snapshot.';
    try {
      const plan = fillPlan ?? new CacheMatcher(this.#index, settings).relationOver(entry, definition.sources).fillPlan;
      return plan.method().description;
    } catch (error) {
      // A lazy entry is first planned when it is read, and that statement reports what is wrong with it.
      if (error instanceof SqlError) return 'Unknown, because it cannot be planned.';
      throw error;
    }
  }

  /** Stops the refreshes in the background. */
  async stopRefreshing(): Promise<void> {
    for (const entry of this.entries) this.#background.cancel(entry);
    await this.#background.ended();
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
      parts: new PartRows(this.services),
      createdAt: performance.now(),
      spec,
      definition: dependencies ? { ...definition, dependencies } : definition,
    };
    this.#index.add(entry);
    return entry;
  }

  rename(entry: Entry, name: string): void {
    this.#index.rename(entry, name);
  }

  drop(entry: Entry, keepOnDisk = false): void {
    if (this.byOrigin(entry.origin) !== entry) return;
    this.#index.remove(entry);
    entry.isDropped = true;
    this.empty(entry, keepOnDisk);
    this.services.onDropped(entry);
  }

  empty(entry: Entry, keepOnDisk = false): void {
    this.#background.cancel(entry);
    entry.parts.clear(keepOnDisk);
    entry.rows = undefined;
    entry.fillPlan = undefined;
    // The join tables of other entries may hold on to its dictionaries.
    for (const { fillPlan, parts } of entry.dictionaries ? this.entries : [])
      if (fillPlan?.entriesRead.some((read) => read.entry === entry)) parts.dropJoinTables();
    entry.dictionaries?.drop();
    entry.dictionaries = undefined;
    entry.indexes?.drop();
    entry.indexes = undefined;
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

  /** The rows for these versions of the tables, or without them for those that the relation was made for. */
  #rowsOver(sources: Sources | undefined, relation: CachedRelation, settings: Settings): CachedRows {
    if (!(relation instanceof EntryRelation)) return (relation as Checkpoint).rows;
    if (!sources || relation.sources === sources || relation.definition.isSnapshot)
      return this.#rowsOf(relation, settings);
    return this.#rowsOf(new CacheMatcher(this.#index, settings).relationOver(relation.entry, sources), settings);
  }

  #rowsOf(relation: EntryRelation, settings: Settings): CachedRows {
    if (relation.rows) return relation.rows;
    const { entry, definition, identity, version, sources, fillPlan } = relation;
    entry.dictionaries ??= new Dictionaries(this.services.runtime, this.services.store);
    entry.indexes ??= new RowIndexes(this.services.runtime, this.services.store);
    // The last version tells more than the plan's estimate, which is often far too high for groups.
    const knownRows = fillPlan === entry.fillPlan ? entry.rows?.statistics().rowCount : undefined;
    const spec: RowsSpec = {
      role: 'result',
      entry,
      isRefresh: entry.usage.wasFilled,

      name: entry.spec.name,
      level: entry.spec.level,
      identity,
      version,
      isSnapshot: definition.isSnapshot,
      isAutomatic: entry.spec.isAutomatic === true,
      estimatedRows: knownRows ?? fillPlan.estimatedRows,
      usage: entry.usage,
      dictionaries: entry.dictionaries,
      indexes: entry.indexes,
      settings,
      folders: () => this.services.foldersFor(settings),
      lossError: entry.spec.isManual ? () => lostSnapshot(displayNameOf(entry)) : undefined,
    };
    const rowsOf = (read: CachedRelation) => this.#rowsOver(sources, read, settings);
    entry.rows = entry.parts.advance(fillPlan.top, spec, { sources, rowsOf });
    entry.fillPlan = fillPlan;
    return entry.rows;
  }
}

const lostSnapshot = (name: string) =>
  new SqlError(
    'CACHE_SNAPSHOT_LOST',
    `Part of the snapshot ${name} was lost, and its sources may have changed since. REFRESH TABLE ${identifierSql(name)} takes a new one.`,
  );
