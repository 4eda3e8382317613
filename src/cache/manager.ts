// The cache entries of an engine, and how a query's plan comes to read them.
// An entry never checks its sources itself: a query that can use it has just listed them, and brings their versions.

import { randomUUID } from 'node:crypto';
import type { Settings } from '../core/settings.js';
import { transformUp } from '../core/tree.js';
import { typeSql } from '../core/types.js';
import { planKey } from '../logical/canonical.js';
import { cachedScan, type Origin, outputOf, type Plan, type View } from '../logical/plan.js';
import type { CachedRelation } from '../logical/table.js';
import { allPlansOf, mapSubqueries } from '../logical/walk.js';
import { type Candidate, computeCost, useCachedPlans } from '../optimizer/cache/match.js';
import { furthest, type Miss } from '../optimizer/cache/miss.js';
import { estimateOf } from '../optimizer/estimates.js';
import { normalize, optimize } from '../optimizer/optimize.js';
import { planQuery } from '../physical/planner.js';
import type { Runtime } from '../runtime/scheduler/execution.js';
import type { BlockStore } from '../storage/block-store.js';
import {
  definitionKeyOf,
  type Entry,
  type EntrySpec,
  isRepeatable,
  originsOf,
  type Sources,
  sourcesOf,
  versionOf,
  withSources,
} from './entry.js';
import type { Trace } from './explanation.js';
import { Materialization } from './rows/materialization.js';

export type CacheServices = Readonly<{
  runtime: Runtime;
  store: BlockStore;
  foldersFor(settings: Settings): readonly string[];
  onDropped(entry: Entry): void;
}>;

/** Decoding a row costs about this many times as much as reading it in place. */
const DECODE_COST = 3;

const typesOf = (columns: Materialization['schema']) => `${columns.map(({ type }) => typeSql(type))}`;
const firstSourceOf = (entry: Entry) => entry.sources.keys().next().value!;

function costOf({ plan, current, sources: own, spec }: Entry, sources: Sources, isNamed: boolean): number {
  const rows = current?.version === versionOf(own, sources) ? current.rows : undefined;
  const blocks = rows?.blocks() ?? [];
  const missingShare =
    blocks.length === 0 ? Number(!rows?.isFilled) : blocks.filter((block) => !block).length / blocks.length;
  const reading =
    ((current?.rows.statistics() ?? estimateOf(plan)).rowCount + 1) * (spec.level.deserialized ? 1 : DECODE_COST);
  // Whoever reads a lazy entry by its name expects that to fill it.
  return isNamed ? reading * 0.99 : reading + missingShare * computeCost(plan);
}

export class CacheManager {
  readonly #byOrigin = new Map<Origin, Entry>();
  /** By their first source. Snapshots are not here, since no plan matches them. */
  readonly #bySource = new Map<string, Set<Entry>>();
  #lastId = 0;
  /** Of entries that came, went or got another definition. */
  changeCount = 0;

  constructor(private readonly services: CacheServices) {}

  get entries(): Entry[] {
    return [...this.#byOrigin.values()];
  }

  /** The entry of this name, or one with an equal plan. */
  find(view: View, settings: Settings): Entry | undefined {
    const resolved = this.#visitNames(view, settings);
    if (this.#byOrigin.has(view.origin) || !isRepeatable(resolved)) return this.#byOrigin.get(view.origin);
    const key = planKey(normalize(resolved));
    return this.#within(sourcesOf(resolved)).find(({ plan }) => planKey(plan) === key);
  }

  add(view: View, spec: EntrySpec, settings: Settings): Entry {
    const entry: Entry = {
      id: ++this.#lastId,
      spec,
      origin: view.origin,
      createdAt: performance.now(),
      usage: { hits: 0, savedMs: 0, evictions: 0, fillMs: 0, wasFilled: false },
      plan: view,
      definitionKey: '',
      isSnapshot: false,
      sources: new Map(),
      dependencies: new Set(),
    };
    this.#byOrigin.set(view.origin, entry);
    this.changeCount++;
    this.#visitNames(view, settings);
    return entry;
  }

  /** The entry's rows for the versions of the tables in `view`, whose plan it has. */
  rowsOf(entry: Entry, view: View, settings: Settings): Materialization {
    const resolved = this.#visitNames(view, settings);
    return entry.isSnapshot ? entry.current!.rows : this.#rowsFor(entry, sourcesOf(resolved), settings);
  }

  drop(entry: Entry, keepOnDisk = false): void {
    if (this.#byOrigin.get(entry.origin) !== entry) return;
    this.#byOrigin.delete(entry.origin);
    this.#unindex(entry);
    this.empty(entry, keepOnDisk);
    this.services.onDropped(entry);
  }

  empty(entry: Entry, keepOnDisk = false): void {
    entry.current?.rows.disown(keepOnDisk);
    entry.current = undefined;
  }

  /** After a table or view was changed or dropped: its entry and those built on it follow, or go. */
  async revalidate(origin: Origin, settings: Settings): Promise<void> {
    for (const entry of this.entries.filter(({ dependencies }) => dependencies.has(origin))) {
      const view = await entry.spec.analyze().catch(() => undefined);
      if (view?.origin === entry.origin) this.#visitNames(view, settings);
      else this.drop(entry);
    }
  }

  /** From an analyzed plan to a normalized one that reads the cache wherever it can. */
  match(analyzed: Plan, settings: Settings): Trace {
    const [used, misses] = [new Set<Entry>(), new Map<Entry, Miss>()];
    const normalized = normalize(this.#visitNames(analyzed, settings, used));
    const candidates = settings.get('hearth.cache.reuse')
      ? this.#candidatesFor(
          normalized,
          (entry, sources) => used.add(entry) && this.#rowsFor(entry, sources, settings),
          misses,
        )
      : [];
    return { normalized, matched: useCachedPlans(normalized, candidates), used, misses };
  }

  /** While each of these stays the same, so does the match of a plan that reads these sources and no snapshot. */
  stateFor(sources: Sources): unknown[] {
    const stateOf = ({ spec, current }: Entry) => {
      const rows = current?.rows;
      return [spec, rows, rows?.isFilled, rows?.hasFailed, rows?.isBroken];
    };
    return [this.changeCount, ...this.#within(sources).flatMap(stateOf)];
  }

  /** Whether a normalized plan could do without any source and any join. It changes no entry. */
  answersAllOf(normalized: Plan): boolean {
    const candidates = this.#candidatesFor(normalized, ({ id, spec, plan }) => ({
      ...spec,
      identity: `${id}`,
      schema: outputOf(plan),
      statistics: () => ({ rowCount: 1, columns: [] }),
    }));
    return !allPlansOf(useCachedPlans(normalized, candidates)).some(
      ({ kind }) => kind === 'Scan' || kind === 'Range' || kind === 'Join',
    );
  }

  /** The entries that read nothing beyond these sources. */
  #within(sources: Sources): Entry[] {
    return [...sources.keys()]
      .flatMap((key) => [...(this.#bySource.get(key) ?? [])])
      .filter((entry) => [...entry.sources.keys()].every((key) => sources.has(key)));
  }

  #candidatesFor(
    normalized: Plan,
    relationOf: (entry: Entry, sources: Sources) => CachedRelation,
    misses?: Map<Entry, Miss>,
    beforeId = Number.POSITIVE_INFINITY,
  ): Candidate[] {
    if (this.#bySource.size === 0) return [];
    const [sources, named] = [sourcesOf(normalized), originsOf(normalized)];
    const isUsable = ({ id, current, origin, sources: own }: Entry) =>
      id < beforeId && (named.has(origin) || !current?.rows.hasFailed || current.version !== versionOf(own, sources));
    return this.#within(sources)
      .filter(isUsable)
      .map((entry) => {
        let cost: number | undefined;
        return {
          plan: entry.plan,
          cost: () => (cost ??= costOf(entry, sources, named.has(entry.origin))),
          relation: () => relationOf(entry, sources),
          noteMiss: (miss) => void misses?.set(entry, furthest(misses.get(entry), miss)),
        };
      });
  }

  /** Brings the entries that a plan names up to date with their definitions, and puts snapshots in place of their names. */
  #visitNames(root: Plan, settings: Settings, used?: Set<Entry>): Plan {
    if (this.#byOrigin.size === 0) return root;
    return transformUp(
      mapSubqueries(root, (plan) => this.#visitNames(plan, settings, used)),
      (plan) => {
        const entry = plan.kind === 'View' ? this.#byOrigin.get(plan.origin) : undefined;
        if (entry) this.#define(entry, plan);
        if (!entry?.isSnapshot) return plan;
        used?.add(entry);
        // The View stays, so that entries built on a snapshot still know what they depend on.
        return { ...plan, inputs: [cachedScan(this.#rowsFor(entry, sourcesOf(plan), settings, plan), outputOf(plan))] };
      },
    );
  }

  #define(entry: Entry, analyzed: Plan): void {
    const definitionKey = definitionKeyOf(analyzed);
    entry.dependencies = originsOf(analyzed);
    if (definitionKey === entry.definitionKey) return;
    this.#unindex(entry);
    Object.assign(entry, {
      definitionKey,
      plan: normalize(analyzed),
      sources: sourcesOf(analyzed),
      isSnapshot: entry.spec.isManual || !isRepeatable(analyzed),
    });
    if (!entry.isSnapshot)
      this.#bySource.set(
        firstSourceOf(entry),
        (this.#bySource.get(firstSourceOf(entry)) ?? new Set<Entry>()).add(entry),
      );
    if (!entry.spec.isManual || (entry.current && typesOf(entry.current.rows.schema) !== typesOf(outputOf(analyzed))))
      this.empty(entry);
  }

  #unindex(entry: Entry): void {
    this.changeCount++;
    const peers = this.#bySource.get(firstSourceOf(entry));
    if (peers?.delete(entry) && peers.size === 0) this.#bySource.delete(firstSourceOf(entry));
  }

  /** A snapshot's new run takes its clock and seeds from `analyzed`. */
  #rowsFor(entry: Entry, sources: Sources, settings: Settings, analyzed?: Plan): Materialization {
    const { spec, current, isSnapshot, usage } = entry;
    const version = versionOf(entry.sources, sources);
    if (current && !current.rows.isBroken && (spec.isManual || current.version === version)) return current.rows;

    const plan = analyzed ? normalize(analyzed) : withSources(entry.plan, sources);
    const older = settings.get('hearth.cache.reuse')
      ? this.#candidatesFor(plan, (other) => this.#rowsFor(other, sources, settings), undefined, entry.id)
      : [];
    const optimized = optimize(useCachedPlans(plan, older), settings.get('hearth.optimizer.enabled'));
    const { runtime, store, foldersFor } = this.services;
    const rows = new Materialization(
      {
        name: spec.name,
        level: spec.level,
        version,
        isSnapshot,
        usage,
        settings,
        definitionKey: isSnapshot ? randomUUID() : planKey(plan),
        isWhole: spec.isManual,
        isAutomatic: spec.isAutomatic === true,
        query: planQuery(optimized),
        estimate: { rowCount: estimateOf(optimized).rowCount, columns: [] },
        folders: () => foldersFor(settings),
      },
      store,
      runtime,
    );
    // The new rows take hold first, so that partitions which did not change stay.
    rows.own();
    current?.rows.disown();
    entry.current = { version, rows };
    return rows;
  }
}
