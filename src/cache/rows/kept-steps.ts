// The steps that a row-wise plan applies to the rows of its driver, with its join tables built.
// They serve every version in which only the driver has changed, so that a few new rows do not pay for building again.
// Between fills they use spare memory, and go first when memory is short.

import { StorageLevel } from '../../core/storage-level.js';
import type { CachedRelation } from '../../logical/table.js';
import type { PhysicalPlan } from '../../physical/plan.js';
import type { Pipeline } from '../../runtime/pipeline/pipeline.js';
import type { BoundQuery, PartitionTest, ScannableRows } from '../../runtime/pipeline/scans.js';
import { pipelinesOf } from '../../runtime/run-plan.js';
import { Execution } from '../../runtime/scheduler/execution.js';
import type { BlockStore, Spare } from '../../storage/block-store.js';
import { isScan, pathToDriver, withPathNode } from '../refresh/part.js';
import type { CachedRows } from './cached-rows.js';
import { overPresentFiles } from './fill-scans.js';

/** `pipeline` has no morsels. `isNeeded` knows the driver's filters and the keys of the join tables. */
export type Steps = Readonly<{ pipeline: Pipeline; isNeeded: PartitionTest }>;

const STAND_IN: CachedRelation = {
  name: undefined,
  level: StorageLevel.NONE,
  identity: 'driver',
  schema: [],
  statistics: () => ({ rowCount: 0, columns: [] }),
};

function withStandInDriver(root: PhysicalPlan): PhysicalPlan {
  const driver = pathToDriver(root).at(-1)!;
  const { output } = driver;
  const { ordinals, filters } = isScan(driver) ? driver : { ordinals: [...output.keys()], filters: [] };
  return withPathNode(root, driver, {
    kind: 'InMemoryTableScan',
    inputs: [],
    output,
    relation: STAND_IN,
    ordinals,
    filters,
  });
}

async function prepare({ query, rows }: BoundQuery<CachedRows>, execution: Execution): Promise<Steps> {
  let isNeeded: PartitionTest = () => true;
  const standIn: ScannableRows = {
    async morsels(_execution, _ordinals, test) {
      isNeeded = test;
      return [];
    },
  };
  const present = await overPresentFiles({ ...query, root: withStandInDriver(query.root) });
  const scanned = new Map<CachedRelation, ScannableRows>(rows).set(STAND_IN, standIn);
  const [pipeline] = await pipelinesOf({ query: present, rows: scanned, keepsPartitions: true }, execution);
  // The join tables are copies, so the rows that they were built from are free to go.
  for (const read of rows.values()) read.stopReading(execution);
  return { pipeline, isNeeded };
}

class PreparedSteps implements Spare {
  readonly ready: Promise<Steps>;
  readonly #execution: Execution;
  readonly #users = new Set<Execution>();
  #steps: Steps | undefined;
  byteCount = 0;
  isDropped = false;

  constructor(
    readonly key: string,
    plan: BoundQuery<CachedRows>,
    { runtime, settings, metrics }: Execution,
    private readonly store: BlockStore,
  ) {
    this.#execution = new Execution(runtime, settings, metrics);
    this.ready = prepare(plan, this.#execution).then((steps) => (this.#steps = steps));
    this.ready.catch(() => this.drop());
  }

  get expiresAt(): number {
    return this.#execution.expiresAt;
  }

  addUser(user: Execution): void {
    if (this.#users.has(user)) return;
    this.#users.add(user);
    user.onEnd(() => {
      this.#users.delete(user);
      if (this.#users.size === 0) this.#rest();
    });
  }

  drop(): void {
    this.isDropped = true;
    if (this.#users.size > 0) return;
    this.store.removeSpare(this);
    this.#execution.account.charge(this.byteCount);
    this.byteCount = 0;
    // Whoever is short of memory needs it back at once.
    for (const holding of this.#steps?.pipeline.holdings ?? []) holding.free();
    void this.#execution.end();
  }

  #rest(): void {
    const { account } = this.#execution;
    if (this.isDropped || !this.#steps || (account.heldBytes > 0 && this.store.spareBytes < 0)) this.drop();
    else if (account.heldBytes > 0) {
      // From here on its memory counts as the cache's, and makes no query spill.
      this.byteCount = account.heldBytes;
      account.charge(-this.byteCount);
      this.store.addSpare(this);
    }
  }
}

export class KeptSteps {
  #latest: PreparedSteps | undefined;
  #isClosed = false;

  constructor(private readonly store: BlockStore) {}

  /** `key` stands for the plan and the versions of all that it reads but the driver. They last until `user` ends. */
  async stepsFor(key: string, plan: BoundQuery<CachedRows>, user: Execution): Promise<Steps> {
    let prepared = this.#latest;
    if (prepared?.key !== key || prepared.isDropped || prepared.expiresAt <= Date.now()) {
      prepared?.drop();
      prepared = new PreparedSteps(key, plan, user, this.store);
      this.#latest = prepared;
    }
    prepared.addUser(user);
    if (this.#isClosed) prepared.drop();
    const steps = await user.waitFor(prepared.ready);
    user.expiresAt = Math.min(user.expiresAt, prepared.expiresAt);
    return steps;
  }

  stepsForOneUse(plan: BoundQuery<CachedRows>, user: Execution): Promise<Steps> {
    const unkept = new KeptSteps(this.store);
    unkept.close();
    return unkept.stepsFor('', plan, user);
  }

  drop(): void {
    this.#latest?.drop();
    this.#latest = undefined;
  }

  /** Fills that are under way go on, but nothing is kept after them. */
  close(): void {
    this.#isClosed = true;
    this.drop();
  }
}
