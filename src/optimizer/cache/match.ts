// Puts InMemoryRelation in place of every largest subtree that equals a cached plan.
import { transformDown } from '../../core/tree.js';
import { planKey } from '../../logical/canonical.js';
import { outputOf, type Plan, type View } from '../../logical/plan.js';
import type { CachedRelation } from '../../logical/table.js';
import { mapSubqueries } from '../../logical/walk.js';

/** A subtree that an entry answers. `ordinals` gives the entry's column for each of the subtree's. */
export type Shape = Readonly<{ key: string; ordinals: readonly number[] }>;

export type Hit = Readonly<{ relation: CachedRelation; ordinals: readonly number[] }>;

export interface CacheLookup {
  /** `subtree` has the key of the shape, and the current versions of its tables. */
  byKey(key: string, subtree: Plan): Hit | undefined;
  byName(view: View): Hit | undefined;
}

/** A normalized plan, and what lies beneath its topmost projections as long as they only rename and reorder. */
export function shapesOf(root: Plan): Shape[] {
  const shapes: Shape[] = [];
  let ids = outputOf(root).map(({ id }) => id);
  for (let plan = root; ; [plan] = plan.inputs) {
    const ordinals = outputOf(plan).map(({ id }) => ids.indexOf(id));
    if (!ordinals.includes(-1)) shapes.push({ key: planKey(plan), ordinals });
    if (plan.kind === 'View') continue;
    if (plan.kind !== 'Project') return shapes;
    const sources = new Map(plan.items.map(({ column, expr }) => [column.id, expr.kind === 'Column' ? expr.id : -1]));
    ids = ids.map((id) => sources.get(id) ?? -1);
  }
}

export const scanOf = ({ relation, ordinals }: Hit, replaced: Plan): Plan => ({
  kind: 'InMemoryRelation',
  inputs: [],
  relation,
  ordinals,
  output: outputOf(replaced),
});

/** Takes a normalized plan, and also removes its View nodes. */
export function useCachedPlans(root: Plan, lookup: CacheLookup | undefined): Plan {
  const replace = (plan: Plan): Plan => {
    const hit = (plan.kind === 'View' ? lookup?.byName(plan) : undefined) ?? lookup?.byKey(planKey(plan), plan);
    return hit ? scanOf(hit, plan) : plan.kind === 'View' ? replace(plan.inputs[0]) : plan;
  };
  return mapSubqueries(transformDown(root, replace), (plan) => useCachedPlans(plan, lookup));
}
