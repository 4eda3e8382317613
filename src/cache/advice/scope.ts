// What advice needs to know of a session, and what it gives.

import type { MemoryPool } from '../../columnar/pool.js';
import type { Settings } from '../../core/settings.js';
import type { Origin, Plan } from '../../logical/plan.js';
import type { QueryRecord } from '../history.js';
import type { CacheManager } from '../manager.js';

export type Advice = Readonly<{
  action: 'CACHE' | 'UNCACHE';
  statement: string;
  uses: number;
  savedMs: number;
  estimatedBytes: number;
  reason: string;
  /** The table or view whose entry it is about, if that exists already. Advice with one origin goes together. */
  origin?: Origin;
}>;

export type AdviceScope = Readonly<{
  cache: CacheManager;
  pool: MemoryPool;
  settings: Settings;
  /** The session's recent queries, oldest first. */
  history: readonly QueryRecord[];
  /** The names of all tables and views. */
  takenNames(): Set<string>;
  /** How a statement of the session would now name this table or view. */
  nameOf(origin: Origin): readonly string[] | undefined;
  /** Rejects unless the query is valid in the session. */
  analyze(sql: string): Promise<Plan>;
}>;
