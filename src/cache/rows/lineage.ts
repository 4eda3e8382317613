// Which input a partition of a cached plan is computed from, and so what its block is named after.
// A plan that works row by row has one driving input. A partition depends on a part of that, and on all of the others.

import { digest } from '../../logical/canonical.js';
import { splitKeyOf } from '../../logical/table.js';
import { allNodesOf, type FileScan, type PhysicalPlan, probeInputOf, tracksBuildRows } from '../../physical/plan.js';
import { type BoundQuery, rangePartitionCount } from '../../runtime/pipeline/scans.js';
import type { CachedRows } from './cached-rows.js';

/** The driver's rows are numbered, and partitions cover ranges of them. All their names start with `prefix`. */
export type RangeLineage = Readonly<{
  kind: 'ranges';
  prefix: string;
  driver: FileScan;
  /** The plan gives exactly one row for each of the driver's. */
  keepsEveryRow: boolean;
}>;

/** There is a partition for each split of the driver. */
export type SplitLineage = Readonly<{ kind: 'splits'; names: readonly string[] }>;

const ROW_WISE_KINDS: readonly PhysicalPlan['kind'][] = ['Filter', 'Project', 'Generate', 'Expand'];

/** The nodes from the root down to the driver, which is the last. */
function pathToDriver(root: PhysicalPlan): PhysicalPlan[] {
  const path = [root];
  for (const plan of path) {
    if (ROW_WISE_KINDS.includes(plan.kind)) path.push(plan.inputs[0]);
    else if (plan.kind === 'HashJoin' && !tracksBuildRows(plan)) path.push(probeInputOf(plan));
  }
  return path;
}

function splitKeysOf(driver: PhysicalPlan, { rows }: BoundQuery<CachedRows>): readonly string[] | undefined {
  switch (driver.kind) {
    case 'FileScan':
      return driver.table.splits.map((split) => `${driver.table.identity} ${splitKeyOf(split)}`);
    case 'InMemoryTableScan':
      return rows.get(driver.relation)!.partitionNames;
    case 'Range':
      return Array.from(
        { length: rangePartitionCount(driver) },
        (_, i) => `${driver.start} ${driver.end} ${driver.step} ${driver.partitionCount} ${i}`,
      );
    default:
      return undefined;
  }
}

/** Which rows a limit keeps may differ between two runs, and partitions from different runs must agree. */
const picksRows = (plan: PhysicalPlan) =>
  plan.kind === 'Limit' || (plan.kind === 'Sort' && Number.isFinite(plan.limit));

function versionOf(plan: PhysicalPlan): string[] {
  if (plan.kind === 'FileScan') return [`${plan.table.identity} ${plan.table.version}`];
  return plan.kind === 'InMemoryTableScan' ? [plan.relation.identity] : [];
}

/** Undefined for a plan that must be computed in one run. */
export function lineageOf(
  bound: BoundQuery<CachedRows>,
  contentKey: string,
  isSnapshot: boolean,
): RangeLineage | SplitLineage | undefined {
  const path = pathToDriver(bound.query.root);
  const driver = path.at(-1)!;
  const others = allNodesOf(bound.query).filter((plan) => plan !== driver);
  if (others.some(picksRows)) return undefined;
  // In a join of a table with itself, only the sides tell which mention drives.
  const sides = path.flatMap((plan) => (plan.kind === 'HashJoin' ? plan.buildSide : []));
  const shared = `${contentKey} ${sides} ${digest(`${others.flatMap(versionOf).sort()}`)}`;
  if (driver.kind === 'FileScan' && driver.table.numbered) {
    // Random values follow the table's splits, which compaction may change between two fills.
    if (isSnapshot) return undefined;
    const keepsEveryRow = path.every((plan) => plan === driver || plan.kind === 'Project');
    return { kind: 'ranges', prefix: digest(`${shared} ${driver.table.identity}`), driver, keepsEveryRow };
  }
  const names = splitKeysOf(driver, bound)?.map((split) => digest(`${shared} ${split}`));
  return names && { kind: 'splits', names };
}
