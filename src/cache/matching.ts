// From an analyzed plan to one that reads the cache wherever it can.
// This is a pure function of the plan and a view of the entries. It changes no entry, and takes hold of no rows.

import type { Settings } from '../core/settings.js';
import { transformUp } from '../core/tree.js';
import type { Origin, Plan, View } from '../logical/plan.js';
import { cachedScan, outputOf } from '../logical/plan.js';
import { mapSubqueries } from '../logical/walk.js';
import type { Candidate } from '../optimizer/cache/match.js';
import { useCachedPlans } from '../optimizer/cache/match.js';
import type { Miss } from '../optimizer/cache/miss.js';
import { estimateOf } from '../optimizer/estimates.js';
import { normalize, optimize, simplify } from '../optimizer/optimize.js';
import { planQuery } from '../physical/planner.js';
import type { Definition } from './definition.js';
import { definitionOf } from './definition.js';
import type { Entry, EntryView } from './entry.js';
import type { PlannedFill } from './entry-relation.js';
import { EntryRelation } from './entry-relation.js';
import type { Sources } from './sources.js';
import { originsOf, sourcesOf, withSources } from './sources.js';

export type Match = Readonly<{
  /** The plan before matching, but with snapshots in place of their names. */
  normalized: Plan;
  matched: Plan;
  used: ReadonlySet<Entry>;
  misses: ReadonlyMap<Entry, Miss>;
  /** What the entries that the plan names mean now, which may differ from what they last meant. */
  definitions: ReadonlyMap<Entry, Definition>;
}>;

/** One look at the entries on behalf of one plan, and of the plans that would fill what it reads. */
export class CacheMatcher {
  readonly definitions = new Map<Entry, Definition>();
  readonly #relations = new Map<Entry, EntryRelation>();
  readonly #used = new Set<Entry>();

  /** The tables among `readsFilesOf` are read from their files even if they have a snapshot. */
  constructor(
    private readonly entries: EntryView,
    private readonly settings: Settings,
    private readonly readsFilesOf: ReadonlySet<Origin> = new Set(),
  ) {}

  match(analyzed: Plan): Match {
    // Aggregates are split for the sake of matching and of speed, so with no use for either they stay as written.
    const splitsAggregates = !this.entries.isEmpty || this.settings.get('hearth.optimizer.enabled');
    const normalized = (splitsAggregates ? normalize : simplify)(this.withSnapshots(analyzed));
    const misses = new Map<Entry, Miss>();
    const candidates = this.#candidatesFor(normalized, Number.POSITIVE_INFINITY);
    const matching = useCachedPlans(normalized, candidates);
    for (const { entry } of matching.used) this.#used.add(entry);
    for (const [{ entry }, miss] of matching.misses) misses.set(entry, miss);
    return { normalized, matched: matching.plan, used: this.#used, misses, definitions: this.definitions };
  }

  rematch(normalized: Plan): Plan {
    return useCachedPlans(normalized, this.#candidatesFor(normalized, Number.POSITIVE_INFINITY)).plan;
  }

  /** Notes what the entries that a plan names mean now, and puts snapshots in place of their names. */
  withSnapshots(root: Plan): Plan {
    if (this.entries.isEmpty) return root;
    return transformUp(
      mapSubqueries(root, (plan) => this.withSnapshots(plan)),
      (plan) => (plan.kind === 'View' ? this.#visitName(plan) : plan),
    );
  }

  /** The entry over the versions of the tables in `view`, which is its definition. */
  relationOf(entry: Entry, view: View): EntryRelation {
    const resolved = this.withSnapshots(view);
    return this.#relation(entry, sourcesOf(resolved));
  }

  /** The same for an entry that an earlier plan read. */
  relationOver(entry: Entry, sources: Sources): EntryRelation {
    return this.#relation(entry, sources);
  }

  #visitName(view: View): Plan {
    const entry = this.entries.byOrigin(view.origin);
    if (!entry) return view;
    const definition = definitionOf(view, entry.spec.isManual, this.#definitionOf(entry));
    this.definitions.set(entry, definition);
    if (!definition.isSnapshot || this.readsFilesOf.has(view.origin)) return view;
    this.#used.add(entry);
    const relation = this.#relation(entry, sourcesOf(view), view);
    // The View stays, so that entries built on a snapshot still know what they depend on.
    return { ...view, inputs: [cachedScan(relation, outputOf(view))] };
  }

  #definitionOf(entry: Entry): Definition {
    return this.definitions.get(entry) ?? entry.definition;
  }

  /** A new run of a snapshot takes its clock and its seeds from `analyzed`. */
  #relation(entry: Entry, sources: Sources, analyzed?: Plan): EntryRelation {
    const known = this.#relations.get(entry);
    if (known) return known;
    const definition = this.#definitionOf(entry);
    const relation = new EntryRelation(entry, definition, sources, () =>
      this.#planFill(entry, analyzed ? normalize(analyzed) : withSources(definition.plan, sources)),
    );
    this.#relations.set(entry, relation);
    return relation;
  }

  #planFill(entry: Entry, normalized: Plan): PlannedFill {
    const { plan } = useCachedPlans(normalized, this.#candidatesFor(normalized, entry.id));
    const optimized = optimize(plan, this.settings.get('hearth.optimizer.enabled'));
    return { query: planQuery(optimized), estimatedRows: estimateOf(optimized).rowCount };
  }

  #candidatesFor(normalized: Plan, beforeId: number): (Candidate & { entry: Entry })[] {
    if (this.entries.isEmpty || !this.settings.get('hearth.cache.reuse')) return [];
    const sources = sourcesOf(normalized);
    const named = originsOf(normalized);
    const isUsable = (entry: Entry) => {
      const definition = this.#definitionOf(entry);
      if (entry.id >= beforeId || definition.isSnapshot) return false;
      if (![...definition.sources.keys()].every((key) => sources.has(key))) return false;
      return entry.rows?.state !== 'failed' || named.has(entry.origin) || !this.#relation(entry, sources).rows;
    };
    // An entry that has just got another definition is still indexed under the sources of its old one.
    const related = new Set([...this.entries.within(sources), ...this.definitions.keys()]);
    // Of two that cost the same the first is read, and the newer one is likely to be built on the older.
    const usable = [...related].filter(isUsable).sort((a, b) => b.id - a.id);
    return usable.map((entry) => {
      let cost = entry.usage.wasFilled || Number.isFinite(beforeId) ? undefined : entry.spec.expectedRows;
      return {
        entry,
        plan: this.#definitionOf(entry).plan,
        cost: () => (cost ??= this.#relation(entry, sources).cost(named.has(entry.origin))),
        relation: () => this.#relation(entry, sources),
      };
    });
  }
}
