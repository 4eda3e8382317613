import { digest } from '../../logical/canonical.js';
import { splitKeyOf } from '../../logical/table.js';
import { allNodesOf, type PhysicalPlan, probeInputOf, tracksBuildRows } from '../../physical/plan.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import { rangePartitionCount } from '../../runtime/pipeline/scans.js';
import type { CachedRows } from './cached-rows.js';

function driverOf(root: PhysicalPlan): PhysicalPlan {
  let plan = root;
  while (
    ['Filter', 'Project', 'Generate', 'Expand'].includes(plan.kind) ||
    (plan.kind === 'HashJoin' && !tracksBuildRows(plan))
  ) {
    plan = plan.kind === 'HashJoin' ? probeInputOf(plan) : plan.inputs[0];
  }
  return plan;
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

/** A name per split of the driving input. It covers that split, and all of every other input. */
export function partitionNamesOf(bound: BoundQuery<CachedRows>, contentKey: string): string[] | undefined {
  const driver = driverOf(bound.query.root);
  const others = allNodesOf(bound.query).filter((plan) => plan !== driver);
  const shared = `${contentKey} ${digest(`${others.flatMap(versionOf).sort()}`)}`;
  return others.some(picksRows) ? undefined : splitKeysOf(driver, bound)?.map((split) => digest(`${shared} ${split}`));
}
