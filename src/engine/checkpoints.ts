// Making a checkpoint, whose rows go when it is garbage collected or when the store closes.

import { Checkpoint } from '../cache/checkpoint.js';
import type { CachedRows } from '../cache/rows/cached-rows.js';
import { constantly } from '../core/once.js';
import type { StorageLevel } from '../core/storage-level.js';
import type { Plan } from '../logical/plan.js';
import { outputOf } from '../logical/plan.js';
import { estimateOf } from '../optimizer/estimates.js';
import type { StatementContext } from './statement-context.js';

const unreachable = new FinalizationRegistry<() => void>((release) => release());

/** Outside `createCheckpoint`, so that the closure cannot hold the checkpoint. */
const releaserOf = (rows: CachedRows) => () => rows.disown();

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
  const checkpoint = new Checkpoint(spec, context.acquire(planned), engine);
  unreachable.register(checkpoint, engine.onClose(releaserOf(checkpoint.rows)));
  return checkpoint;
}
