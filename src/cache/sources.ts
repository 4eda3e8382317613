// What a plan reads, and in which versions.
// An entry never checks its sources itself: a query that can use it has just listed them, and brings their versions.

import { transformUp } from '../core/tree.js';
import { planKey } from '../logical/canonical.js';
import type { Plan } from '../logical/plan.js';
import type { TableSnapshot } from '../logical/table.js';
import { allPlansOf, mapSubqueries } from '../logical/walk.js';
import type { PhysicalQuery } from '../physical/plan.js';
import type { Tables } from './refresh/part.js';
import { withTables } from './rows/fill-scans.js';

/** The leaves of a plan, by a key that says what they read but not in which version. */
export type Sources = ReadonlyMap<string, Plan>;

const sourceKeyOf = (leaf: Plan) => (leaf.kind === 'Scan' ? leaf.table.identity : planKey(leaf));

export function sourcesOf(plan: Plan): Sources {
  const leaves = allPlansOf(plan).filter(({ inputs }) => inputs.length === 0);
  return new Map(leaves.map((leaf) => [sourceKeyOf(leaf), leaf]));
}

/** The tables and views that a plan names. */
export const originsOf = (plan: Plan) =>
  new Set(allPlansOf(plan).flatMap((node) => (node.kind === 'View' ? [node.origin] : [])));

/** The versions that the tables among `own` have in `current`. */
export function versionOf(own: Sources, current: Sources): string {
  const leaves = [...own.keys()].sort().map((key) => current.get(key));
  return leaves.map((leaf) => (leaf?.kind === 'Scan' ? leaf.table.version : '')).join();
}

/** The plan over the versions of its tables that `current` has. */
export function withSources(root: Plan, current: Sources): Plan {
  return transformUp(
    mapSubqueries(root, (plan) => withSources(plan, current)),
    (plan) => {
      if (plan.kind !== 'Scan') return plan;
      const leaf = current.get(sourceKeyOf(plan));
      return leaf?.kind === 'Scan' ? { ...plan, table: leaf.table } : plan;
    },
  );
}

/** The version that `current` has of a table. */
export function tableIn(current: Sources, table: TableSnapshot): TableSnapshot {
  const leaf = current.get(table.identity);
  return leaf?.kind === 'Scan' ? leaf.table : table;
}

export const overSources = (query: PhysicalQuery, current: Sources) =>
  withTables(query, ({ table }) => tableIn(current, table));

/** Whether a plan that was made for a table of one size is still likely to be a good one for the other. */
export const isLikeInSize = (rowCount: number, other: number) =>
  Math.max(rowCount, other) <= Math.min(rowCount, other) * 2 + 100;
export function haveLikeSizes(planned: Tables, current: Sources): boolean {
  return [...planned].every(([identity, { rowCount }]) => {
    const leaf = current.get(identity);
    return leaf?.kind !== 'Scan' || isLikeInSize(rowCount, leaf.table.statistics().rowCount);
  });
}
