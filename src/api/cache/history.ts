// The recent queries of a session, with what they cost.
import type { Plan } from '../../logical/plan.js';
import type { Entry } from './entry.js';

export type QueryRecord = Readonly<{
  /** Normalized, before matching. */
  plan: Plan;
  used: ReadonlySet<Entry>;
  elapsedMs: number;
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
