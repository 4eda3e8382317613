// Rows that stand in for their plan. Unlike a cache entry's, they never follow their sources and are never recomputed.

import { randomUUID } from 'node:crypto';
import { SqlError } from '../core/errors.js';
import type { StorageLevel } from '../core/storage-level.js';
import type { Field } from '../core/types.js';
import { digest } from '../logical/canonical.js';
import type { CachedRelation, TableStatistics } from '../logical/table.js';
import type { PhysicalPlan } from '../physical/plan.js';
import type { BoundQuery } from '../runtime/pipeline/scans.js';
import type { Execution } from '../runtime/scheduler/execution.js';
import type { CachedRows } from './rows/cached-rows.js';
import type { RowServices, RowsSpec } from './rows/rows-spec.js';
import { emptyUsage } from './rows/rows-spec.js';
import { WholeRows } from './rows/whole-rows.js';

export type CheckpointSpec = Pick<RowsSpec, 'level' | 'settings' | 'folders' | 'estimatedRows'> &
  Readonly<{ schema: readonly Field[] }>;

const lostCheckpoint = () =>
  new SqlError(
    'CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND',
    'Part of a checkpoint was lost, and it has no plan to compute it from.',
  );

class CheckpointRows extends WholeRows {
  #source: BoundQuery | undefined;

  constructor(
    spec: RowsSpec,
    source: BoundQuery,
    private readonly services: RowServices,
  ) {
    const root: PhysicalPlan = { kind: 'LocalTableScan', inputs: [], output: source.query.root.output, rows: [] };
    super(spec, { query: { root, subqueries: [] }, rows: new Map() }, services);
    this.#source = source;
    // A lazy one reads its tables as they were when it was made, however much later that is.
    services.retiredFiles.hold(this);
  }

  override disown(): void {
    this.services.retiredFiles.release(this);
    super.disown();
  }
  protected override async prepare(execution: Execution): Promise<void> {
    await super.prepare(execution);
    this.services.retiredFiles.release(this);
    // Letting go of the plan lets the checkpoints before this one be collected.
    this.#source = undefined;
  }

  protected override get source(): BoundQuery {
    return this.#source!;
  }
}

/** Whoever makes one must `disown` its rows in the end. */
export class Checkpoint implements CachedRelation {
  readonly name = 'checkpoint';
  readonly identity = digest(randomUUID());
  readonly level: StorageLevel;
  readonly schema: readonly Field[];
  readonly rows: CachedRows;

  constructor({ schema, ...given }: CheckpointSpec, plan: BoundQuery, services: RowServices) {
    this.level = given.level;
    this.schema = schema;
    const spec: RowsSpec = {
      ...given,
      name: this.name,
      identity: this.identity,
      version: '',
      isSnapshot: true,
      isAutomatic: false,
      role: 'result',
      isRefresh: false,
      usage: emptyUsage(),
      lossError: lostCheckpoint,
    };
    this.rows = new CheckpointRows(spec, plan, services);
    this.rows.own();
  }

  statistics(): TableStatistics {
    return this.rows.statistics();
  }
}
