// The rows of a plan that works row by row on rows which are computed in runs, such as a HAVING over merged groups.
// It has a block for each of theirs, and after a change computes only those for the blocks that are new.

import { digest } from '../../logical/canonical.js';
import type { InMemoryTableScan } from '../../physical/plan.js';
import type { BoundQuery } from '../../runtime/pipeline/scans.js';
import type { CachedRows } from './cached-rows.js';
import { EagerRows, type RunBlock } from './eager-rows.js';
import { type Filler, sourceThrough } from './filler.js';
import type { Lineage } from './lineage.js';
import type { RowServices, RowsSpec } from './rows-spec.js';

export class FollowingRows extends EagerRows {
  readonly kind = 'rowWise';
  readonly #scan: InMemoryTableScan;
  readonly #driver: CachedRows;

  constructor(
    spec: RowsSpec,
    plan: BoundQuery<CachedRows>,
    services: RowServices,
    private readonly lineage: Lineage,
    previous: CachedRows | undefined,
  ) {
    super(spec, plan, services);
    this.#scan = lineage.driver as InMemoryTableScan;
    this.#driver = plan.rows.get(this.#scan.relation)!;
    if (previous instanceof FollowingRows) this.inherit([...previous.inherited, ...(previous.names ?? [])], previous);
    // Which of the blocks on disk still serve shows only when the driver has caught up.
    else this.inherit(this.storedNames(lineage.prefix));
  }

  protected knownNames(): readonly string[] | undefined {
    return this.#driver.pieces()?.map(({ name }) => `${this.lineage.prefix}.${digest(name)}`);
  }

  protected async planRun(filler: Filler): Promise<RunBlock[]> {
    const { execution } = filler;
    const driver = this.#driver;
    await driver.startReading(execution);
    const names = this.knownNames()!;
    const steps = await this.lineage.stepsFor(filler);
    const morsels = names.map((name, partition) =>
      this.store.find(name, this)
        ? undefined
        : driver.morselsAt(partition, this.#scan.ordinals, execution, steps.isNeeded),
    );
    const pendingRows = morsels.flat().reduce((sum, morsel) => sum + (morsel?.rowCount ?? 0), 0);
    return names.map((name, i) => ({ name, source: morsels[i] && sourceThrough(steps, morsels[i], pendingRows) }));
  }
}
