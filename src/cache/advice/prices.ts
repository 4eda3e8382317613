// What a proposal would have gained and cost over the recent queries, in milliseconds.

import { isDatetime } from '../../core/types.js';
import { outputOf } from '../../logical/plan.js';
import { estimateOf } from '../../optimizer/estimates.js';
import type { QueryRecord } from '../history.js';
import { sourcesOf } from '../sources.js';
import { valueCountOf } from './group-counts.js';
import { runWorkOf } from './savings.js';
import type { Proposal, Use } from './uses.js';
import { fillWorkOf, USUAL_MS_PER_WORK, workOf } from './work.js';

export type Price = Readonly<{ gainMs: number; fillMs: number; refreshCount: number; refreshMs: number }>;

/** What following a small change takes, however small the entry is. */
const SMALL_REFRESH_MS = 2;
/** Merging one value of a cached group again, and storing it. */
const MERGED_VALUE_WORK = 10;
/** New rows mostly have the latest times, so of a rollup by time only about this many buckets are merged with them. */
const RECENT_BUCKETS = 2;

/** A smaller gain lies within the error of the guesses. */
const MAX_SHARE_LEFT = 0.75;

function mergingWorkOf({ kind, plan, rowCount }: Proposal): number {
  if (kind === 'rows') return 0;
  const times = plan.kind === 'Aggregate' ? plan.groups.filter(({ expr }) => isDatetime(expr.type)) : [];
  const bucketCount = Math.max(
    RECENT_BUCKETS,
    ...times.map(({ expr }) => valueCountOf(expr, estimateOf(plan.inputs[0]))),
  );
  return ((rowCount * RECENT_BUCKETS) / bucketCount) * outputOf(plan).length * MERGED_VALUE_WORK;
}

export const netMsOf = ({ gainMs, fillMs, refreshMs }: Price) => gainMs - fillMs - refreshMs;

/** What the entry would gain if the recent queries came that many times. It is filled only once. */
export const lastingMsOf = ({ gainMs, fillMs, refreshMs }: Price, times: number) =>
  (gainMs - refreshMs) * times - fillMs;

export const recordsOf = ({ served }: Proposal) => [...new Set(served.map(({ use }) => use.record))];

const useWorks = new WeakMap<Use, number>();

function workOfUse(use: Use): number {
  if (!useWorks.has(use)) useWorks.set(use, workOf(use.plan, runWorkOf(use.record).readShare, use.needs));
  return useWorks.get(use)!;
}

/** For each query that would have refreshed the entry, the tables that had changed. */
function changesOf(proposal: Proposal): string[][] {
  const tables = [...sourcesOf(proposal.plan).keys()];
  const seen = recordsOf(proposal).sort((a, b) => a.endedAt - b.endedAt);
  const changes = seen
    .slice(1)
    .map(({ versions }, i) => tables.filter((table) => versions.get(table) !== seen[i].versions.get(table)));
  return changes.filter((changed) => changed.length > 0);
}

export class Prices {
  /** The pace of the queries that ran without a cache. */
  readonly #usualMsPerWork: number;

  /** `sparedWork` has, for each query, the work that the present entries spare it. */
  constructor(
    private readonly sparedWork: ReadonlyMap<QueryRecord, number>,
    private readonly runsOf: (record: QueryRecord) => number = () => 1,
  ) {
    const uncached = [...sparedWork.keys()].filter(({ used }) => used.size === 0);
    const work = uncached.reduce((sum, record) => sum + runWorkOf(record).uncached, 0);
    this.#usualMsPerWork = work > 0 ? uncached.reduce((sum, { runMs }) => sum + runMs, 0) / work : USUAL_MS_PER_WORK;
  }

  /** Without `incrementalTables`, the entry is taken to follow every change at little cost. */
  of(proposal: Proposal, incrementalTables?: ReadonlySet<string>): Price {
    let gainMs = 0;
    let totalMs = 0;
    let totalWork = 0;
    let totalRuns = 0;
    for (const { use, workLeft } of proposal.served) {
      const { record } = use;
      const { uncached, readShare } = runWorkOf(record);
      const msPerWork = record.used.size === 0 ? record.runMs / uncached : this.#usualMsPerWork;
      const work = workOfUse(use);
      // Cached rows are skipped as those of the files are.
      const left = proposal.kind === 'rows' ? workLeft * readShare : workLeft;
      const runs = this.runsOf(record);
      const present = work - this.sparedWork.get(record)!;
      if (left <= present * MAX_SHARE_LEFT) gainMs += (present - left) * msPerWork * runs;
      totalRuns += runs;
      totalMs += work * msPerWork;
      totalWork += work;
    }
    const msPerWork = totalMs / Math.max(1, totalWork);
    const fillMs = fillWorkOf(proposal.plan, proposal.rowCount) * msPerWork;
    const mergingMs = mergingWorkOf(proposal) * msPerWork;
    const changes = changesOf(proposal);
    const isSmall = (changed: string[]) => changed.every((table) => incrementalTables?.has(table) ?? true);
    const followingMs = changes.reduce(
      (sum, changed) => sum + SMALL_REFRESH_MS + (isSmall(changed) ? mergingMs : fillMs),
      0,
    );
    const refreshMs = (followingMs * totalRuns) / Math.max(1, proposal.served.length);
    return { gainMs, fillMs, refreshCount: changes.length, refreshMs };
  }
}
