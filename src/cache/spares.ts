// Has workers make a shortcut of an entry's blocks, in memory that the cache can spare.

import type { Extent } from '../columnar/pool.js';
import type { Runtime } from '../runtime/scheduler/execution.js';
import type { Block } from '../storage/block.js';
import type { BlockStore } from '../storage/block-store.js';

export type SpareWork<Built> = Readonly<{
  /** It allocates at most one extent, and gives nothing if it gets none. */
  build(allocate: (byteCount: number) => Extent | undefined): Promise<Built | undefined>;
  /** Those that it reads. */
  blocks: readonly Block[];
  /** Gives whether it has taken over the extent. */
  keep(built: Built, extent: Extent): boolean;
}>;

/** It never fails, since queries can do without what it makes. */
export async function buildSpare<Built>(
  { build, blocks, keep }: SpareWork<Built>,
  { pool }: Runtime,
  store: BlockStore,
): Promise<void> {
  const unpins = blocks.map((block) => store.pin(block));
  let extent: Extent | undefined;
  const allocate = (byteCount: number) => {
    extent = byteCount <= store.spareBytes ? pool.allocate(byteCount) : undefined;
    return extent;
  };
  const built = await build(allocate).catch(() => undefined);
  if (extent && !(built && keep(built, extent))) pool.free(extent);
  for (const unpin of unpins) unpin();
}
