// When a query should do without an entry that is out of date, because it is much quicker than the refresh.

import { Miss } from '../../optimizer/cache/miss.js';
import { cachedRelationsOf, type PhysicalQuery } from '../../physical/plan.js';
import { EntryRelation } from '../entry-relation.js';
import { workOfQuery } from './pending-work.js';

/** A refresh that reads fewer values takes some tens of milliseconds at most. */
const MIN_DEAR_WORK = 1_000_000;
/** The guesses are rough, and a refresh that a query waits for also serves the queries after it. */
const MIN_GAIN = 1.4;

export const BYPASSED = new Miss(
  Number.POSITIVE_INFINITY,
  () =>
    'It is out of date, and refreshing it would take longer than the query does without it. It refreshes in the background after such a query.',
);

const entriesReadBy = (query: PhysicalQuery) =>
  [...new Set(cachedRelationsOf(query))].filter((relation) => relation instanceof EntryRelation);

const isDear = (work: number) => work >= MIN_DEAR_WORK;

export const dearRelationsOf = (query: PhysicalQuery) =>
  entriesReadBy(query).filter((relation) => isDear(relation.pendingWork()));

const workOf = (query: PhysicalQuery) =>
  entriesReadBy(query).reduce((sum, relation) => sum + relation.pendingWork(), workOfQuery(query, new Map()));

export const isMuchQuicker = (direct: PhysicalQuery, cached: PhysicalQuery) =>
  workOf(direct) * MIN_GAIN < workOf(cached);
