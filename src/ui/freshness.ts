// Which entries are behind their sources. An entry learns that only from a query, so the page has to look for itself.

import type { Entry } from '../cache/entry.js';
import { EntryRelation } from '../cache/entry-relation.js';
import type { CachedRows } from '../cache/rows/cached-rows.js';
import type { Sources } from '../cache/sources.js';
import { versionOf } from '../cache/sources.js';
import { settledOrLate } from '../core/pauses.js';
import type { StatementContext } from '../engine/statement-context.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import type { Plan } from '../logical/plan.js';

/** A look may list a large folder or a bucket, so the next one waits this many times as long as it took. */
const REST_PER_LOOK = 50;
const MAX_REST_MS = 30_000;
/** After this long the page goes on with what the last look found. */
const MAX_WAIT_MS = 200;

type Look = { isOutOfDate: boolean; nextAt: number };

async function latestSourcesOf({ definition }: Entry, { loader, execution }: StatementContext): Promise<Sources> {
  const latest = new Map(definition.sources);
  for (const [key, leaf] of definition.sources)
    if (leaf.kind === 'Scan') latest.set(key, { ...leaf, table: await execution.waitFor(loader.latestOf(leaf.table)) });
  return latest;
}

export class Freshness {
  readonly #looks = new WeakMap<CachedRows, Look>();

  constructor(private readonly runner: StatementRunner) {}

  readonly isOutOfDate = ({ rows, definition }: Entry): boolean => {
    if (!rows) return false;
    const readsOldSnapshot = [...definition.sources.values()].some((leaf) => this.#isOldSnapshot(leaf));
    return readsOldSnapshot || this.#looks.get(rows)?.isOutOfDate === true;
  };

  async update(): Promise<void> {
    const looks = this.runner.engine.cache.entries.map((entry) => this.#lookAt(entry));
    await settledOrLate(Promise.all(looks), MAX_WAIT_MS);
  }

  /** A snapshot is itself the source of the entries that are built on it. It is old if it was or will be taken anew. */
  #isOldSnapshot(leaf: Plan): boolean {
    if (leaf.kind !== 'InMemoryRelation' || !(leaf.relation instanceof EntryRelation)) return false;
    const { rows, entry } = leaf.relation;
    return !rows || (!entry.spec.isManual && this.isOutOfDate(entry));
  }

  async #lookAt(entry: Entry): Promise<void> {
    const { rows, definition } = entry;
    if (!rows) return;
    const startedAt = performance.now();
    const look = this.#looks.get(rows) ?? { isOutOfDate: false, nextAt: 0 };
    this.#looks.set(rows, look);
    if (startedAt < look.nextAt) return;
    look.nextAt = Number.POSITIVE_INFINITY;
    look.isOutOfDate = await this.runner
      .run({}, (context) => latestSourcesOf(entry, context))
      .then(
        ({ value }) => versionOf(definition.sources, value) !== rows.version,
        // Sources that cannot be found are not the ones that it was made from.
        () => true,
      );
    const endedAt = performance.now();
    look.nextAt = endedAt + Math.min(MAX_REST_MS, (endedAt - startedAt) * REST_PER_LOOK);
  }
}
