// Has a worker make a shortcut of an entry's blocks, in memory that the cache can spare.

import type { Extent } from '../columnar/pool.js';
import type { Lease } from '../runtime/pipeline/sinks.js';
import type { Runtime } from '../runtime/scheduler/execution.js';
import type { Job } from '../runtime/scheduler/jobs.js';
import type { Block } from '../storage/block.js';
import type { BlockStore } from '../storage/block-store.js';

export type SpareJob<Built> = Readonly<{
  /** By this the job can be cancelled. */
  owner: object;
  /** It leases at most one extent, and gives nothing if it gets none. */
  job: Job;
  /** Those that the job reads. */
  blocks: readonly Block[];
  /** Gives whether it has taken over the extent. */
  keep(built: Built, extent: Extent): boolean;
}>;

/** It never fails, since queries can do without what it makes. */
export async function buildSpare<Built>(
  { owner, job, blocks, keep }: SpareJob<Built>,
  { pool, workers }: Runtime,
  store: BlockStore,
): Promise<void> {
  const unpins = blocks.map((block) => store.pin(block));
  let extent: Extent | undefined;
  const lease: Lease = (byteCount) => {
    extent = byteCount <= store.spareBytes ? pool.allocate(byteCount) : undefined;
    return extent;
  };
  const built = (await workers.run(owner, job, lease).catch(() => undefined)) as Built | undefined;
  if (extent && !(built && keep(built, extent))) pool.free(extent);
  for (const unpin of unpins) unpin();
}
