// The parts that an entry's plan is cut into. Each keeps rows of its own, and follows a change in its own way.

import type { CachedRelation } from '../../logical/table.js';
import {
  allNodesOf,
  type FileScan,
  type InMemoryTableScan,
  type PhysicalPlan,
  type PhysicalQuery,
  probeInputOf,
} from '../../physical/plan.js';

/** The tables that something reads, also through other parts and entries, by their identity. */
export type Tables = ReadonlyMap<string, Readonly<{ label: string; rowCount: number }>>;

/**
 * - 'rowWise' works row by row on one input, its driver, and has a block for each piece of that.
 * - 'union' is the parts that it scans, one after another.
 * - 'merged' merges the partial aggregates or the top rows that its one input has for each piece.
 * - 'whole' is computed again whenever anything that it reads has changed.
 */
export type Part = Readonly<{
  kind: 'rowWise' | 'union' | 'merged' | 'whole';
  /** Equal for two parts that compute the same from the same sources, also in different processes. */
  key: string;
  /** It reads other parts as it reads other entries, through an InMemoryTableScan. */
  query: PhysicalQuery;
  tables: Tables;
  /** The tables whose new rows leave most of its blocks as they are. */
  followed: ReadonlySet<string>;
}>;

/** A cached relation that follows its sources: a part, or an entry that is no snapshot. */
export type ChangingRelation = CachedRelation & Readonly<{ contentKey: string; part: Part }>;

export const isChanging = (relation: CachedRelation): relation is ChangingRelation =>
  'part' in relation && relation.part !== undefined;

export type Scan = FileScan | InMemoryTableScan;

export const isScan = (plan: PhysicalPlan): plan is Scan =>
  plan.kind === 'FileScan' || plan.kind === 'InMemoryTableScan';

export const scansOf = (query: PhysicalQuery) => allNodesOf(query).filter(isScan);

export function tablesOf(scans: readonly Scan[]): Tables {
  return new Map(
    scans.flatMap((scan) => {
      if (scan.kind === 'InMemoryTableScan') return isChanging(scan.relation) ? [...scan.relation.part.tables] : [];
      const { identity, label, statistics } = scan.table;
      return [[identity, { label, rowCount: statistics().rowCount }] as const];
    }),
  );
}

/** The nodes of a row-wise part from its root down to its driver, which is the last. */
export function pathToDriver(root: PhysicalPlan): PhysicalPlan[] {
  const path = [root];
  for (const plan of path)
    if (plan.inputs.length > 0) path.push(plan.kind === 'HashJoin' ? probeInputOf(plan) : plan.inputs[0]);
  return path;
}

/** The plan with another node in place of one on the path to its driver. */
export function withPathNode(root: PhysicalPlan, old: PhysicalPlan, replacement: PhysicalPlan): PhysicalPlan {
  const path = pathToDriver(root);
  let copy = replacement;
  for (const parent of path.slice(0, path.indexOf(old)).reverse()) {
    const probesRight = parent.kind === 'HashJoin' && parent.buildSide === 'left';
    copy = { ...parent, inputs: parent.inputs.with(probesRight ? 1 : 0, copy) };
  }
  return copy;
}

/** The driver of a row-wise part, and its other scans. A shared query may make the driver one of those as well. */
export function inputsOf(query: PhysicalQuery): Readonly<{ driver: PhysicalPlan; others: readonly Scan[] }> {
  const driver = pathToDriver(query.root).at(-1)!;
  const others = scansOf(query);
  if (isScan(driver)) others.splice(others.indexOf(driver), 1);
  return { driver, others };
}
