// The cache entries of an engine, and how a query's plan comes to read them.
// An entry never checks its sources itself: a query that can use it has just listed them, and brings their versions.
import { randomUUID } from 'node:crypto';
import type { Settings } from '../../core/settings.js';
import { transformUp } from '../../core/tree.js';
import { typeSql } from '../../core/types.js';
import { planKey } from '../../logical/canonical.js';
import { type Origin, outputOf, type Plan, type View } from '../../logical/plan.js';
import { allPlansOf, mapSubqueries } from '../../logical/walk.js';
import { type CacheLookup, type Hit, scanOf, shapesOf, useCachedPlans } from '../../optimizer/cache/match.js';
import { estimateOf } from '../../optimizer/estimates.js';
import { normalize, optimize } from '../../optimizer/optimize.js';
import { planQuery } from '../../physical/planner.js';
import { Materialization } from '../../runtime/cache/materialization.js';
import type { Runtime } from '../../runtime/execution.js';
import type { BlockStore } from '../../storage/block-store.js';
import { definitionKeyOf, type Entry, type EntrySpec, isRepeatable, tablesOf, versionOf, withTables } from './entry.js';

export type CacheServices = Readonly<{
  runtime: Runtime;
  store: BlockStore;
  foldersFor(settings: Settings): readonly string[];
  onDropped(entry: Entry): void;
}>;

const allColumns = (relation: Materialization): Hit => ({ relation, ordinals: relation.schema.map((_, i) => i) });
const typesOf = (columns: Materialization['schema']) => `${columns.map(({ type }) => typeSql(type))}`;

export class CacheManager {
  readonly #byOrigin = new Map<Origin, Entry>();
  readonly #byKey = new Map<string, Entry[]>();
  #lastId = 0;

  constructor(private readonly services: CacheServices) {}

  get entries(): Entry[] {
    return [...this.#byOrigin.values()];
  }

  /** The entry of this name, or one with an equal plan. */
  find(view: View, settings: Settings): Entry | undefined {
    const resolved = this.#visitNames(view, settings);
    if (this.#byOrigin.has(view.origin) || !isRepeatable(resolved)) return this.#byOrigin.get(view.origin);
    const key = planKey(normalize(resolved));
    return this.#byKey.get(key)?.find(({ shapes }) => shapes[0].key === key);
  }

  add(view: View, spec: EntrySpec, settings: Settings): Entry {
    const usage = { hits: 0, savedMs: 0, evictions: 0, fillMs: 0, wasFilled: false };
    const entry: Entry = {
      id: ++this.#lastId,
      spec,
      origin: view.origin,
      usage,
      plan: view,
      definitionKey: '',
      isSnapshot: false,
      shapes: [],
      dependencies: new Set(),
    };
    this.#byOrigin.set(view.origin, entry);
    this.#visitNames(view, settings);
    return entry;
  }

  /** The entry's rows for the versions of the tables in `view`, whose plan it has. */
  rowsOf(entry: Entry, view: View, settings: Settings): Materialization {
    const resolved = this.#visitNames(view, settings);
    return entry.isSnapshot ? entry.current!.rows : this.#rowsFor(entry, resolved, settings);
  }

  drop(entry: Entry, keepOnDisk = false): void {
    if (this.#byOrigin.get(entry.origin) !== entry) return;
    this.#byOrigin.delete(entry.origin);
    this.#index(entry, []);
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
  substitute(analyzed: Plan, settings: Settings): Plan {
    return this.#match(normalize(this.#visitNames(analyzed, settings)), settings, Number.POSITIVE_INFINITY);
  }

  /** Brings the entries that a plan names up to date with their definitions, and puts snapshots in place of their names. */
  #visitNames(root: Plan, settings: Settings): Plan {
    if (this.#byOrigin.size === 0) return root;
    return transformUp(
      mapSubqueries(root, (plan) => this.#visitNames(plan, settings)),
      (plan) => {
        const entry = plan.kind === 'View' ? this.#byOrigin.get(plan.origin) : undefined;
        if (!entry) return plan;
        this.#define(entry, plan);
        // The View stays, so that entries built on a snapshot still know what they depend on.
        return entry.isSnapshot
          ? { ...plan, inputs: [scanOf(allColumns(this.#rowsFor(entry, plan, settings)), plan)] }
          : plan;
      },
    );
  }

  #define(entry: Entry, analyzed: Plan): void {
    const definitionKey = definitionKeyOf(analyzed);
    entry.dependencies = new Set(allPlansOf(analyzed).flatMap((plan) => (plan.kind === 'View' ? [plan.origin] : [])));
    if (definitionKey === entry.definitionKey) return;
    Object.assign(entry, {
      definitionKey,
      plan: normalize(analyzed),
      isSnapshot: entry.spec.isManual || !isRepeatable(analyzed),
    });
    this.#index(entry, entry.isSnapshot ? [] : shapesOf(entry.plan));
    if (!entry.spec.isManual || (entry.current && typesOf(entry.current.rows.schema) !== typesOf(outputOf(analyzed))))
      this.empty(entry);
  }

  #index(entry: Entry, shapes: Entry['shapes']): void {
    for (const { key } of entry.shapes) {
      const others = this.#byKey.get(key)?.filter((other) => other !== entry) ?? [];
      if (others.length > 0) this.#byKey.set(key, others);
      else this.#byKey.delete(key);
    }
    entry.shapes = shapes;
    for (const { key } of shapes) this.#byKey.set(key, [...(this.#byKey.get(key) ?? []), entry]);
  }

  /** `source` holds the current versions of the entry's tables. For a snapshot it is the entry's analyzed plan. */
  #rowsFor(entry: Entry, source: Plan, settings: Settings): Materialization {
    const { spec, current, isSnapshot, usage } = entry;
    const tables = tablesOf(source);
    const version = versionOf([...tablesOf(entry.plan).keys()].map((identity) => tables.get(identity)!));
    if (current && !current.rows.isBroken && (spec.isManual || current.version === version)) return current.rows;

    const plan = isSnapshot ? normalize(source) : withTables(entry.plan, tables);
    const optimized = optimize(this.#match(plan, settings, entry.id), settings.get('hearth.optimizer.enabled'));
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

  #match(normalized: Plan, settings: Settings, beforeId: number): Plan {
    const isUsable = (entry: Entry | undefined) => entry !== undefined && entry.id < beforeId && !entry.isSnapshot;
    const lookup: CacheLookup = {
      byKey: (key, subtree) => {
        const entry = this.#byKey.get(key)?.find(isUsable);
        return (
          entry && {
            relation: this.#rowsFor(entry, subtree, settings),
            ordinals: entry.shapes.find((shape) => shape.key === key)!.ordinals,
          }
        );
      },
      byName: (view) => {
        const entry = this.#byOrigin.get(view.origin);
        return isUsable(entry) && entry!.shapes[0].key === planKey(view)
          ? allColumns(this.#rowsFor(entry!, view, settings))
          : undefined;
      },
    };
    return useCachedPlans(
      normalized,
      this.#byOrigin.size > 0 && settings.get('hearth.cache.reuse') ? lookup : undefined,
    );
  }
}
