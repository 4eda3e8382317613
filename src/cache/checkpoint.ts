// Rows that stand in for their plan. Unlike a cache entry's, they never follow their sources and are never recomputed.
import { randomUUID } from 'node:crypto';
import { SqlError } from '../core/errors.js';
import type { StorageLevel } from '../core/storage-level.js';
import type { Field } from '../core/types.js';
import type { StatementContext } from '../engine/statement-context.js';
import { outputOf, type Plan } from '../logical/plan.js';
import { estimateOf } from '../optimizer/estimates.js';
import type { PhysicalQuery } from '../physical/plan.js';
import { planQuery } from '../physical/planner.js';
import type { Morsel } from '../runtime/pipeline/pipeline.js';
import type { PartitionTest, ScannableRelation } from '../runtime/pipeline/scans.js';
import type { Execution } from '../runtime/scheduler/execution.js';
import { Materialization } from './rows/materialization.js';

const unreachable = new FinalizationRegistry<() => void>((release) => release());

/** Outside the class, so that the closure cannot hold the checkpoint. */
const releaser = (rows: Materialization) => () => rows.disown();

function materialize(
  query: PhysicalQuery,
  optimized: Plan,
  level: StorageLevel,
  folders: readonly string[],
  { engine, settings }: StatementContext,
) {
  const spec = {
    name: 'checkpoint',
    level,
    query,
    settings,
    definitionKey: randomUUID(),
    version: '',
    isSnapshot: true,
    isWhole: true,
    isAutomatic: false,
    estimate: { rowCount: estimateOf(optimized).rowCount, columns: [] },
    usage: { hits: 0, savedMs: 0, evictions: 0, fillMs: 0, wasFilled: false },
    folders: () => folders,
  };
  return new Materialization(spec, engine.store, engine.runtime);
}

export class Checkpoint implements ScannableRelation {
  readonly name = 'checkpoint';
  readonly identity: string;
  readonly schema: readonly Field[];
  /** What EXPLAIN shows under the scan: only the rows. */
  readonly query: PhysicalQuery;
  readonly #lineage: PhysicalQuery;
  readonly #rows: Materialization;
  #wasFilled = false;

  constructor(
    analyzed: Plan,
    readonly level: StorageLevel,
    folders: readonly string[],
    context: StatementContext,
  ) {
    const optimized = context.optimize(analyzed);
    this.#lineage = planQuery(optimized);
    this.#rows = materialize(this.#lineage, optimized, level, folders, context);
    this.#rows.own();
    this.identity = this.#rows.identity;
    this.schema = outputOf(analyzed);
    this.query = {
      root: { kind: 'LocalTableScan', inputs: [], output: this.#lineage.root.output, rows: [] },
      subqueries: [],
    };
    unreachable.register(this, context.engine.frames.onClose(releaser(this.#rows)));
  }

  statistics() {
    return this.#rows.statistics();
  }

  async fill(execution: Execution): Promise<void> {
    if (this.#wasFilled && !this.#rows.isFilled)
      throw new SqlError(
        'CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND',
        'Part of a checkpoint was lost, and it has no plan to compute it from.',
      );
    if (this.#wasFilled) return;
    await this.#rows.fill(execution);
    this.#wasFilled = true;
    // Letting go of the plan lets the checkpoints before this one be collected.
    Object.assign(this.#lineage, this.query);
  }

  async morsels(execution: Execution, ordinals: readonly number[], isNeeded: PartitionTest): Promise<Morsel[]> {
    await this.fill(execution);
    return this.#rows.morsels(execution, ordinals, isNeeded);
  }
}
