// The plan that fills a cached relation, which EXPLAIN shows under its scan.
import type { CachedRelation } from '../logical/table.js';
import type { PhysicalQuery } from '../physical/plan.js';
import { EntryRelation } from './entry-relation.js';

export function fillPlanOf(relation: CachedRelation): PhysicalQuery | undefined {
  if (relation instanceof EntryRelation) return relation.rows?.plan.query ?? relation.fillPlan.query;
  return undefined;
}
