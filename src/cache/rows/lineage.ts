// What the partitions of a row-wise part are computed from, and so what their blocks are named after.
// A partition depends on a piece of the driver, and on all of the other inputs.

import { digest } from '../../logical/canonical.js';
import type { PhysicalPlan } from '../../physical/plan.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import { inputsOf, type Part, type Scan } from '../refresh/part.js';
import type { CachedRows } from './cached-rows.js';
import type { Filler } from './filler.js';
import type { KeptSteps, Steps } from './kept-steps.js';

export type Lineage = Readonly<{
  /** Stands for the plan, whatever the versions of its inputs. */
  key: string;
  /** Stands for the plan and the versions of all its inputs but the driver. */
  prefix: string;
  driver: PhysicalPlan;
  others: readonly Scan[];
  stepsFor(filler: Filler): Promise<Steps>;
}>;

export const versionOfScan = (scan: Scan, { rows }: BoundQuery<CachedRows>) =>
  scan.kind === 'FileScan' ? scan.table.version : rows.get(scan.relation)!.identity;

export function lineageOf({ key }: Part, plan: BoundQuery<CachedRows>, kept: KeptSteps): Lineage {
  const { driver, others } = inputsOf(plan.query);
  const prefix = others.length === 0 ? key : digest(`${key} ${others.map((scan) => versionOfScan(scan, plan))}`);
  const stepsFor = (filler: Filler) => {
    filler.steps ??= kept.stepsFor(prefix, plan, filler.execution);
    return filler.steps;
  };
  return { key, prefix, driver, others, stepsFor };
}
