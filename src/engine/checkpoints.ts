// Making a checkpoint, whose rows go when it is garbage collected or when the store closes.

import { randomUUID } from 'node:crypto';
import { Checkpoint } from '../cache/checkpoint.js';
import type { CachedRows } from '../cache/rows/cached-rows.js';
import type { Batch } from '../columnar/vector.js';
import { constantly } from '../core/once.js';
import { StorageLevel } from '../core/storage-level.js';
import type { Field } from '../core/types.js';
import { newColumn } from '../logical/expression.js';
import type { Plan } from '../logical/plan.js';
import { cachedScan, outputOf } from '../logical/plan.js';
import { estimateOf } from '../optimizer/estimates.js';
import { planQuery } from '../physical/planner.js';
import { morselOf } from '../runtime/pipeline/scans.js';
import type { Engine } from './engine.js';
import type { StatementContext } from './statement-context.js';

const unreachable = new FinalizationRegistry<() => void>((release) => release());

/** Outside `createCheckpoint`, so that the closure cannot hold the checkpoint. */
const releaserOf = (rows: CachedRows) => () => rows.disown();

const releasers = new WeakMap<Checkpoint, () => void>();

function keptUntilUnreachable(checkpoint: Checkpoint, engine: Engine): Checkpoint {
  const release = engine.onClose(releaserOf(checkpoint.rows));
  unreachable.register(checkpoint, release);
  releasers.set(checkpoint, release);
  return checkpoint;
}

/** Frees its rows now, for whoever knows that nothing will read them. */
export const releaseCheckpoint = (checkpoint: Checkpoint) => releasers.get(checkpoint)?.();

export function createCheckpoint(
  analyzed: Plan,
  level: StorageLevel,
  folders: readonly string[],
  context: StatementContext,
): Checkpoint {
  const { engine, settings } = context;
  const planned = context.plan(analyzed);
  const estimatedRows = estimateOf(planned.optimized).rowCount;
  const spec = { level, settings, estimatedRows, schema: outputOf(analyzed), folders: constantly(folders) };
  return keptUntilUnreachable(new Checkpoint(spec, context.acquire(planned), engine), engine);
}

/** Makes a checkpoint of rows from outside, with a partition for each batch. */
export async function storeBatches(
  batches: readonly Batch[],
  schema: readonly Field[],
  { engine, settings, execution }: StatementContext,
): Promise<Checkpoint> {
  const level = StorageLevel.MEMORY_AND_DISK;
  const rowCount = batches.reduce((sum, batch) => sum + batch.rowCount, 0);
  const source = {
    name: undefined,
    level,
    identity: randomUUID(),
    schema,
    statistics: constantly({ rowCount, columns: [] }),
  };
  const morsels = async () => batches.map((batch, partition) => morselOf([batch], partition));
  const query = planQuery(cachedScan(source, schema.map(newColumn)));
  const spec = { level, settings, estimatedRows: rowCount, schema, folders: constantly(engine.blockFolders(settings)) };
  const checkpoint = new Checkpoint(spec, { query, rows: new Map([[source, { morsels }]]) }, engine);
  await keptUntilUnreachable(checkpoint, engine).rows.fill(execution);
  return checkpoint;
}
