// The plan that fills a cached relation, which EXPLAIN shows under its scan.

import type { CachedRelation } from '../logical/table.js';
import type { PhysicalQuery } from '../physical/plan.js';
import { EntryRelation } from './entry-relation.js';
import { overSources } from './sources.js';

/** What EXPLAIN shows under the scan of a cached relation. */
export function fillPlanOf(relation: CachedRelation): PhysicalQuery | undefined {
  return relation instanceof EntryRelation ? overSources(relation.fillPlan.query, relation.sources) : undefined;
}
