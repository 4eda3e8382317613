// Chooses the few entries that would serve the recent queries best, beside those that there are.

import type { Settings } from '../../core/settings.js';
import { nodesOf } from '../../core/tree.js';
import { isNumberLike } from '../../core/types.js';
import type { Plan } from '../../logical/plan.js';
import { outputOf } from '../../logical/plan.js';
import { allPlansOf, withFreshColumns } from '../../logical/walk.js';
import { tryCachedPlan } from '../../optimizer/cache/match.js';
import { normalize } from '../../optimizer/optimize.js';
import { EntryRelation } from '../entry-relation.js';
import type { QueryRecord } from '../history.js';
import type { CacheManager } from '../manager.js';
import { refreshMethodOf } from '../refresh/method.js';
import type { Price } from './prices.js';
import { lastingMsOf, Prices, recordsOf } from './prices.js';
import type { Need } from './rollup-needs.js';
import { forItsPeriod, needsOf } from './rollup-needs.js';
import { proposeRollups } from './rollups.js';
import { runWorkOf } from './savings.js';
import { proposeResults, proposeRows } from './shared-rows.js';
import type { Proposal, Use, Uses } from './uses.js';
import { usesOf } from './uses.js';
import { workOf } from './work.js';

export type Choice = Proposal & Readonly<{ price: Price }>;

export type ChoiceOptions = Readonly<{
  cache: CacheManager;
  settings: Settings;
  /** Whether the proposal pays, and can be made. */
  accepts(choice: Choice): boolean;
  /** The same for a rollup that pays now or soon will. Its queries get no lesser entry, which it would only replace. */
  awaits?(choice: Choice): boolean;
  /** How many runs a query stands for, with those that the history has forgotten. Without it, each counts once. */
  runsOf?(record: QueryRecord): number;
}>;

/** Proposals are ranked as if the recent queries came this many times, so that a cheap fill does not decide alone. */
export const HORIZON = 16;
/** Rows must still be filtered and grouped by each query, which takes longer than guessed where values are skewed. */
const ROWS_DISCOUNT = 0.8;
/** A result serves only the very same query again, so a rollup that gains this share as much is better. */
const RESULT_DISCOUNT = 0.5;
/** A query of whose work less than this is left gains little from another entry. */
const MIN_SHARE_LEFT = 0.2;

/** The queries among `records` that an entry with this normalized plan would answer, in whole or in part. */
export function answeredBy(plan: Plan, records: readonly QueryRecord[]): Set<QueryRecord> {
  return new Set(records.filter((record) => tryCachedPlan(record.plan, plan).isUsed));
}

const rematched = new WeakMap<QueryRecord, Readonly<{ changeCount: number; plan: Plan }>>();

/** The work that the present entries spare each query. One that an entry is about to serve is left out. */
function sparedWorkOf(records: readonly QueryRecord[], { cache, settings }: ChoiceOptions): Map<QueryRecord, number> {
  const withReuse = settings.with('hearth.cache.reuse', 'true');
  const { changeCount } = cache;
  const isUnfilled = (plan: Plan) =>
    plan.kind === 'InMemoryRelation' && plan.relation instanceof EntryRelation && !plan.relation.entry.usage.wasFilled;
  const spared = new Map<QueryRecord, number>();
  for (const record of records) {
    if (isWellServed(record) && [...record.used].every((entry) => cache.byOrigin(entry.origin) === entry)) continue;
    if (rematched.get(record)?.changeCount !== changeCount)
      rematched.set(record, { changeCount, plan: cache.rematch(record.plan, withReuse) });
    const { plan } = rematched.get(record)!;
    const nodes = allPlansOf(plan);
    if (nodes.some(isUnfilled)) continue;
    const { uncached, readShare } = runWorkOf(record);
    const readsCache = nodes.some(({ kind }) => kind === 'InMemoryRelation');
    const work = readsCache ? workOf(plan, readShare) : uncached;
    if (work > uncached * MIN_SHARE_LEFT) spared.set(record, Math.max(0, uncached - work));
  }
  return spared;
}

/** Whether the query had little work left when it ran. */
export function isWellServed(record: QueryRecord): boolean {
  if (record.used.size === 0) return false;
  const { actual, uncached } = runWorkOf(record);
  return actual <= uncached * MIN_SHARE_LEFT;
}

const knownNeeds = new WeakMap<Use, readonly Need[]>();

class Chooser {
  readonly chosen: Choice[] = [];
  /** The tables, as queries mention them, that a choice has taken care of. */
  readonly #taken = new Map<QueryRecord, Set<Plan>>();

  constructor(
    private readonly records: readonly QueryRecord[],
    private readonly prices: Prices,
    private readonly options: ChoiceOptions,
  ) {}

  get score(): number {
    return this.chosen.reduce((sum, { price }) => sum + lastingMsOf(price, HORIZON), 0);
  }

  /** Takes the best of what `propose` offers for the uses that are left, until nothing pays. */
  take(propose: (chooser: this) => Proposal[], accepts = this.options.accepts): this {
    const next = () => this.#bestOf(propose(this), accepts);
    for (let best = next(); best; best = next()) {
      this.chosen.push(best);
      for (const { use } of best.served)
        this.#taken.set(use.record, new Set([...(this.#taken.get(use.record) ?? []), ...selectedLeavesOf(use)]));
    }
    return this;
  }

  summaries(): Proposal[] {
    return [...this.#rollupsFor(this.#needs()), ...proposeResults(this.#open(({ results }) => results))];
  }

  /** Rollups of the rows since the earliest date that was asked for. They are quicker to fill, but serve no earlier one. */
  recentRollups(): Proposal[] {
    return this.#rollupsFor(this.#needs().flatMap((need) => forItsPeriod(need) ?? []));
  }

  rows(): Proposal[] {
    return proposeRows(this.#open(({ blocks }) => blocks));
  }

  get #zone(): string {
    return this.options.settings.get('spark.sql.session.timeZone');
  }

  #needs(): Need[] {
    return this.#open(({ aggregations }) => aggregations).flatMap((use) => {
      if (!knownNeeds.has(use)) knownNeeds.set(use, needsOf(use, this.#zone));
      return knownNeeds.get(use)!;
    });
  }

  #rollupsFor(needs: readonly Need[]): Proposal[] {
    return proposeRollups(needs, this.#zone, (proposal) => this.#scoreOf(proposal));
  }

  #open<U extends Use>(select: (uses: Uses) => readonly U[]): U[] {
    const isOpen = (use: Use) => !selectedLeavesOf(use).some((leaf) => this.#taken.get(use.record)?.has(leaf));
    return this.records.flatMap((record) => select(usesOf(record))).filter(isOpen);
  }

  #scoreOf(proposal: Proposal): number {
    return lastingMsOf(this.prices.of(proposal), HORIZON) * (proposal.kind === 'result' ? RESULT_DISCOUNT : 1);
  }

  #bestOf(proposals: readonly Proposal[], accepts: ChoiceOptions['accepts']): Choice | undefined {
    const ranked = proposals
      .map((proposal) => ({ proposal, score: this.#scoreOf(proposal) }))
      .sort((a, b) => b.score - a.score);
    for (const { proposal } of ranked) {
      if (!this.#accepted(proposal, accepts)) continue;
      // Only matching can say for sure what a plan answers, and only planning how it refreshes.
      const plan = normalize(withFreshColumns(proposal.plan));
      const answered = answeredBy(plan, recordsOf(proposal));
      const served = proposal.served.filter(({ use }) => answered.has(use.record));
      const choice = this.#accepted({ ...proposal, served }, accepts, refreshMethodOf(plan).incrementalTables);
      if (choice) return choice;
    }
    return undefined;
  }

  #accepted(
    proposal: Proposal,
    accepts: ChoiceOptions['accepts'],
    incrementalTables?: ReadonlySet<string>,
  ): Choice | undefined {
    if (recordsOf(proposal).length < 2) return undefined;
    const choice = { ...proposal, price: this.prices.of(proposal, incrementalTables) };
    return accepts(choice) ? choice : undefined;
  }
}

const selectedLeavesOf = ({ plan }: Use) => nodesOf(plan).filter(({ inputs }) => inputs.length === 0);

/** Rollups and then rows for what they leave, or else rows alone, which serve queries that have little in common. */
export function chooseEntries(history: readonly QueryRecord[], options: ChoiceOptions): Choice[] {
  const spared = sparedWorkOf(history, options);
  const newChooser = () => new Chooser([...spared.keys()], new Prices(spared, options.runsOf), options);
  const rowsAlone = newChooser().take((chooser) => chooser.rows());
  const summaries = newChooser()
    .take((chooser) => chooser.summaries())
    .take((chooser) => chooser.recentRollups(), options.awaits);
  if (summaries.chosen.length === 0) return rowsAlone.chosen;
  summaries.take((chooser) => chooser.rows());
  const best = summaries.score >= rowsAlone.score * ROWS_DISCOUNT ? summaries : rowsAlone;
  return best.chosen.filter(options.accepts);
}

const NUMBER_BYTES = 6;
const OTHER_BYTES = 20;

export const estimatedBytesOf = ({ plan, rowCount }: Proposal) =>
  rowCount * outputOf(plan).reduce((sum, { type }) => sum + (isNumberLike(type) ? NUMBER_BYTES : OTHER_BYTES), 0);
