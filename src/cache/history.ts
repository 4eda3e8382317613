// The recent queries of a session, with what they cost.
import type { Plan, View } from '../logical/plan.js';
import { allPlansOf } from '../logical/walk.js';
import type { Miss } from '../optimizer/cache/miss.js';
import type { PhysicalQuery } from '../physical/plan.js';
import type { Entry } from './entry.js';
import { type Verdict, verdictsFor } from './explanation.js';

export type QueryRecord = Readonly<{
  /** Absent for a DataFrame. It may hold secrets. */
  sql: string | undefined;
  analyzed: Plan;
  /** Normalized, before matching. */
  plan: Plan;
  matched: Plan;
  physical: PhysicalQuery;
  /** The versions of the tables that it read, by their identities. Its plans may have been made for earlier ones. */
  versions: ReadonlyMap<string, string>;
  used: ReadonlySet<Entry>;
  misses: ReadonlyMap<Entry, Miss>;
  isReuseOn: boolean;
  rowCount: number;
  /** From files and from the cache. */
  rowsRead: number;
  elapsedMs: number;
  /** The part of `elapsedMs` after planning. */
  runMs: number;
  /** Whether it computed cached partitions, so that its time says little about reading them. */
  hasFilled: boolean;
  /** Whether it holds the clock or a fresh seed, which normalizing may have folded into constants. */
  isVolatile: boolean;
  endedAt: number;
}>;

const MAX_RECORDS = 200;

export function remember(history: QueryRecord[], record: QueryRecord): void {
  if (history.push(record) > MAX_RECORDS) history.shift();
}

/** The places at which the queries name a table or a view. */
export const viewsOf = (records: readonly QueryRecord[]) =>
  records.flatMap(({ plan }) => allPlansOf(plan)).filter((plan): plan is View => plan.kind === 'View');

/** The verdicts on the entries that the query read or tried. Wording them waits until somebody asks. */
export function pastVerdicts(record: QueryRecord): Verdict[] {
  const known = new Set([...record.used, ...record.misses.keys()]);
  return verdictsFor([...known], record.analyzed, { ...record, normalized: record.plan }, record.isReuseOn);
}
