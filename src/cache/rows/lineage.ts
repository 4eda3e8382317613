// Whether a cached plan works row by row on one driving input, and if so, what each of its partitions depends on.
import { nodesOf } from '../../core/tree.js';
import { digest } from '../../logical/canonical.js';
import type { CachedRelation } from '../../logical/table.js';
import { type PhysicalPlan, type PhysicalQuery, probeInputOf, tracksBuildRows } from '../../physical/plan.js';
import { rangePartitionCount } from '../../runtime/pipeline/scans.js';

export interface PartitionedRelation extends CachedRelation {
  /** The names of its blocks, if each can be computed alone. */
  readonly partitionNames: readonly string[] | undefined;
}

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

function splitKeysOf(driver: PhysicalPlan): readonly string[] | undefined {
  switch (driver.kind) {
    case 'FileScan':
      return driver.table.splits.map(
        ({ file, index }) => `${driver.table.identity} ${file.path} ${file.version} ${index}`,
      );
    case 'InMemoryTableScan':
      return (driver.relation as PartitionedRelation).partitionNames;
    case 'Range':
      return Array.from(
        { length: rangePartitionCount(driver) },
        (_, i) => `${driver.start} ${driver.end} ${driver.step} ${driver.partitionCount} ${i}`,
      );
    default:
      return undefined;
  }
}

const allNodes = ({ root, subqueries }: PhysicalQuery): PhysicalPlan[] => [
  ...nodesOf(root),
  ...subqueries.flatMap(allNodes),
];

/** Which rows a limit keeps may differ between two runs, and partitions from different runs must agree. */
const picksRows = (plan: PhysicalPlan) =>
  plan.kind === 'Limit' || (plan.kind === 'Sort' && Number.isFinite(plan.limit));

function versionOf(plan: PhysicalPlan): string[] {
  if (plan.kind === 'FileScan') return [`${plan.table.identity} ${plan.table.version}`];
  return plan.kind === 'InMemoryTableScan' ? [plan.relation.identity] : [];
}

/** A name per split of the driving input. It covers that split, and all of every other input. */
export function partitionNamesOf(query: PhysicalQuery, definitionKey: string): string[] | undefined {
  const driver = driverOf(query.root);
  const others = allNodes(query).filter((plan) => plan !== driver);
  const shared = `${definitionKey} ${digest(`${others.flatMap(versionOf).sort()}`)}`;
  return others.some(picksRows) ? undefined : splitKeysOf(driver)?.map((split) => digest(`${shared} ${split}`));
}
