// The memory and spill files that hold one intermediate result.
import type { Extent, MemoryPool } from '../../columnar/pool.js';
import { removeFile } from '../../storage/block-files.js';

/** How much of the pool all running queries hold together, and where they spill. */
export type Workspace = { readonly pool: MemoryPool; heldBytes: number };
/** One query's part of that. */
export type Account = { heldBytes: number; onGrowth(): void };

export class Holding {
  readonly #extents: Extent[] = [];
  readonly #paths: string[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly account: Account,
  ) {}

  allocate(byteCount: number): Extent {
    return this.#keep(this.workspace.pool.allocate(byteCount));
  }

  /** Lends `work` an extent, and keeps as much of its start as `work` says that it used. */
  async lend<T extends Readonly<{ usedBytes: number }>>(
    byteCount: number,
    work: (extent: Extent) => Promise<T>,
  ): Promise<T> {
    const { pool } = this.workspace;
    const extent = pool.allocate(byteCount);
    let usedBytes = 0;
    try {
      const result = await work(extent);
      usedBytes = result.usedBytes;
      return result;
    } finally {
      this.#keep(pool.shrink(extent, usedBytes));
    }
  }

  addFile(path: string): string {
    this.#paths.push(path);
    return path;
  }

  /** No task may still be using it. It may be called again. */
  free(): void {
    for (const extent of this.#extents.splice(0)) {
      this.workspace.pool.free(extent);
      this.#count(-extent.length);
    }
    this.#paths.splice(0).forEach(removeFile);
  }

  #keep(extent: Extent): Extent {
    if (extent.length > 0) this.#extents.push(extent);
    this.#count(extent.length);
    this.account.onGrowth();
    return extent;
  }

  #count(byteCount: number): void {
    this.workspace.heldBytes += byteCount;
    this.account.heldBytes += byteCount;
  }
}
