import type { EntryRelation } from '../../cache/entry-relation.js';
import type { Match } from '../../cache/matching.js';
import type { Sources } from '../../cache/sources.js';
import type { Plan } from '../../logical/plan.js';
import type { PhysicalQuery } from '../../physical/plan.js';

/** The steps from an analyzed plan to a physical one, none of which changes anything. */
export type PlannedQuery = Readonly<{
  analyzed: Plan;
  match: Match;
  optimized: Plan;
  physical: PhysicalQuery;
  /** The entries that it does without, because it is quicker than bringing them up to date. */
  bypassed?: readonly EntryRelation[];
  /** Set if it was planned for other versions of its tables. `physical` scans these, and so must the entries that it reads. */
  sources?: Sources;
}>;
