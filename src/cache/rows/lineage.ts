// What the partitions of a row-wise part are computed from, and so what their blocks are named after.
// A partition depends on a piece of the driver, and on all of the other inputs.

import { digest } from '../../logical/canonical.js';
import type { PhysicalPlan } from '../../physical/plan.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import type { PartitionStatistics } from '../../runtime/pipeline/skipping.js';
import { inputsOf, type Part, type Scan } from '../refresh/part.js';
import type { Sources } from '../sources.js';
import type { CachedRows } from './cached-rows.js';
import type { Filler } from './filler.js';
import { narrowedTo } from './join-bounds.js';
import type { KeptSteps, Steps } from './kept-steps.js';

export type Lineage = Readonly<{
  /** Stands for the plan and the versions of all its inputs but the driver. */
  prefix: string;
  driver: PhysicalPlan;
  /** The versions of the tables that it reads, also through other entries. */
  sources: Sources;
  stepsFor(filler: Filler): Promise<Steps>;
  /**
   * Steps for only the pieces of the driver that have these statistics. While the other inputs change along with the
   * driver, that is quicker than building whole join tables, which the next change would outdate.
   */
  narrowStepsFor(filler: Filler, pieces: readonly (PartitionStatistics | undefined)[]): Promise<Steps>;
}>;

export const versionOfScan = (scan: Scan, { rows }: BoundQuery<CachedRows>) =>
  scan.kind === 'FileScan' ? scan.table.version : rows.get(scan.relation)!.identity;

export function lineageOf({ key }: Part, plan: BoundQuery<CachedRows>, sources: Sources, kept: KeptSteps): Lineage {
  const { driver, others } = inputsOf(plan.query);
  const prefix = others.length === 0 ? key : digest(`${key} ${others.map((scan) => versionOfScan(scan, plan))}`);
  const stepsFor = (filler: Filler) => {
    filler.steps ??= kept.stepsFor(prefix, plan, filler.execution);
    return filler.steps;
  };
  const narrowStepsFor: Lineage['narrowStepsFor'] = (filler, pieces) =>
    kept.stepsForOneUse({ ...plan, query: narrowedTo(pieces, plan.query) }, filler.execution);
  return { prefix, driver, sources, stepsFor, narrowStepsFor };
}
