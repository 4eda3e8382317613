// hearth.cache.auto: follows the advice as a session's queries come, and drops its own entries when they stop paying.

import { randomUUID } from 'node:crypto';
import { LruMap } from '../../core/lru.js';
import { StorageLevel } from '../../core/storage-level.js';
import { planKey } from '../../logical/canonical.js';
import type { View } from '../../logical/plan.js';
import { withFreshColumns } from '../../logical/walk.js';
import { normalize } from '../../optimizer/optimize.js';
import { isDueForTry } from '../back-off.js';
import type { Entry } from '../entry.js';
import type { QueryRecord } from '../history.js';
import { viewsOf } from '../history.js';
import type { Choice } from './choose.js';
import { chooseEntries, estimatedBytesOf, HORIZON, isWellServed } from './choose.js';
import { costsMoreThanItSaves } from './entry-advice.js';
import { groupedBy } from './grouped-by.js';
import { lastingMsOf, recordsOf } from './prices.js';
import { shapeKeyOf } from './savings.js';
import type { AdviceScope } from './scope.js';

/** An entry goes after this many queries without a hit, or more if the queries that led to it came further apart. */
const MIN_IDLE_QUERIES = 20;
const IDLE_GAPS = 3;
/** It may also rest for as many queries as it has been in use, up to this many. An entry at rest is not refreshed. */
const MAX_EARNED_IDLE_QUERIES = 1000;
/** A session's first queries are all followed by a look at its history. */
const FIRST_LOOKS = 12;
/** Later ones wait until queries have worked this many times as long as the last look, and longer if that found nothing. */
const WORK_PER_LOOK = 10;
const MAX_WORK_PER_LOOK = 40;
/** Once a shape of query has run twice as often as before, the wait is shorter. */
const WORK_PER_LOOK_AT_NEWS = 1;
/** Queries that have gone on for a while are likely to go on for this many times as long, and a fill may take that long to pay. */
const EXPECTED_REPEATS = 2;
const MAX_REJECTED = 100;
const MAX_COUNTED_SHAPES = 200;
const MIN_REPEATS = 3;
const MIN_VARIED_QUERIES = 16;

/** `cause` are the queries that led to the entry. */
type Trial = {
  readonly cause: readonly QueryRecord[];
  maxIdleQueries: number;
  /** The session's queries since the entry was made. */
  age: number;
  idleQueries: number;
  reads: number;
};

function longestGap(records: readonly QueryRecord[], history: readonly QueryRecord[]): number {
  const places = records.map((record) => history.indexOf(record)).sort((a, b) => a - b);
  return Math.max(...places.map((place, i) => (places[i + 1] ?? history.length) - place));
}

/**
 * Whether enough is known of the queries that lead to an entry. If there are others beside them, a dashboard may be in
 * its first round, and what it keeps and what it varies shows only later.
 */
function isRipe(cause: readonly QueryRecord[], history: readonly QueryRecord[]): boolean {
  if (cause.every(({ plan }) => planKey(plan) === planKey(cause[0].plan))) return true;
  const repeats = Math.max(...groupedBy(cause, shapeKeyOf).map((alike) => alike.length));
  const isAll = history.every((record) => record.rowsRead === 0 || cause.includes(record));
  return repeats >= MIN_REPEATS || cause.length >= (isAll ? MIN_REPEATS : MIN_VARIED_QUERIES);
}

/** One for each session. */
export class AutomaticCache {
  readonly #trials = new Map<Entry, Trial>();
  /** The queries that would bring a dropped entry straight back. */
  readonly #spent = new WeakSet<QueryRecord>();
  /** The plans that were tried and did not pay, or did not fit. */
  readonly #rejected = new LruMap<string, true>(MAX_REJECTED);
  /** By shape: the queries that no entry served well, with those that the history has forgotten. */
  readonly #unservedCounts = new LruMap<string, number>(MAX_COUNTED_SHAPES);
  #lookCount = 0;
  #workPerLook = WORK_PER_LOOK;
  #lastLookMs = 0;
  #workSinceLookMs = 0;
  #hasNews = false;

  /** Takes the query that has just ended. */
  follow(record: QueryRecord, scope: AdviceScope): void {
    for (const [entry, trial] of this.#trials) this.#judge(entry, trial, scope);
    if (isWellServed(record)) return;
    this.#count(record);
    const waitMs = this.#lastLookMs * (this.#hasNews ? WORK_PER_LOOK_AT_NEWS : this.#workPerLook);
    if (this.#workSinceLookMs < waitMs && this.#lookCount >= FIRST_LOOKS) return;
    const startedAt = performance.now();
    const hasFound = this.#addEntries(scope);
    const isEarly = ++this.#lookCount <= FIRST_LOOKS;
    this.#workPerLook = hasFound || isEarly ? WORK_PER_LOOK : Math.min(MAX_WORK_PER_LOOK, this.#workPerLook * 2);
    this.#lastLookMs = performance.now() - startedAt;
    this.#workSinceLookMs = 0;
    this.#hasNews = false;
  }

  #count(record: QueryRecord): void {
    const shape = shapeKeyOf(record);
    const count = this.#unservedCounts.set(shape, (this.#unservedCounts.get(shape) ?? 0) + 1);
    this.#hasNews ||= isDueForTry(count / MIN_REPEATS);
    this.#workSinceLookMs += record.runMs;
  }

  /** Other sessions' hits count too. */
  #judge(entry: Entry, trial: Trial, { cache, history }: AdviceScope): void {
    const { usage, definition, origin } = entry;
    // While it fills in the background, the queries that want it do without.
    const isWanted = usage.reads > trial.reads || entry.backgroundWork !== undefined;
    trial.idleQueries = isWanted ? 0 : trial.idleQueries + 1;
    trial.reads = usage.reads;
    trial.age++;
    if (isWanted) trial.maxIdleQueries = Math.max(trial.maxIdleQueries, Math.min(trial.age, MAX_EARNED_IDLE_QUERIES));
    const hasFailed = usage.evictions > 0 || entry.rows?.state === 'failed' || costsMoreThanItSaves(entry);
    if (!hasFailed && trial.idleQueries < trial.maxIdleQueries && cache.byOrigin(origin) === entry) return;
    cache.drop(entry);
    this.#trials.delete(entry);
    if (hasFailed) this.#rejected.set(planKey(definition.plan), true);
    for (const record of [...trial.cause, ...history.filter(({ used }) => used.has(entry))]) this.#spent.add(record);
  }

  /** A query that has gone on for longer than the history remembers can repay a dearer fill. */
  #runsAmong(records: readonly QueryRecord[]): (record: QueryRecord) => number {
    const runs = new Map<QueryRecord, number>();
    for (const alike of groupedBy(records, shapeKeyOf)) {
      const count = this.#unservedCounts.get(shapeKeyOf(alike[0])) ?? 0;
      for (const record of alike) runs.set(record, Math.max(1, count / alike.length));
    }
    return (record) => runs.get(record)!;
  }

  /** Gives whether anything pays, even if it is too early to add it. */
  #addEntries({ cache, pool, history, settings }: AdviceScope): boolean {
    let spareBytes = pool.freeBytes / 2;
    const paysIf = (repeats: number) => (choice: Choice) =>
      lastingMsOf(choice.price, repeats) > 0 &&
      estimatedBytesOf(choice) <= spareBytes &&
      !this.#rejected.get(planKey(normalize(choice.plan)));

    const accepts = paysIf(EXPECTED_REPEATS);
    const records = history.filter((record) => !this.#spent.has(record));
    const runsOf = this.#runsAmong(records);
    const choices = chooseEntries(records, { cache, settings, accepts, awaits: paysIf(HORIZON), runsOf });
    for (const choice of choices.filter((one) => isRipe(recordsOf(one), records))) {
      const view: View = {
        kind: 'View',
        inputs: [withFreshColumns(choice.plan)],
        name: 'automatic',
        origin: randomUUID(),
      };
      if (!accepts(choice) || cache.find(view, settings)) continue;
      spareBytes -= estimatedBytesOf(choice);
      const spec = {
        name: undefined,
        level: StorageLevel.MEMORY_ONLY,
        isManual: false,
        isAutomatic: true,
        expectedRows: choice.rowCount,
        analyze: () => Promise.reject(new Error('It has no definition')),
      };
      const cause = recordsOf(choice);
      const entry = cache.add(view, spec, settings, new Set(viewsOf(cause).map(({ origin }) => origin)));
      const maxIdleQueries = Math.max(MIN_IDLE_QUERIES, longestGap(cause, history) * IDLE_GAPS);
      this.#trials.set(entry, { cause, maxIdleQueries, age: 0, idleQueries: 0, reads: 0 });
      for (const record of cause) this.#unservedCounts.delete(shapeKeyOf(record));
    }
    return choices.length > 0;
  }
}
