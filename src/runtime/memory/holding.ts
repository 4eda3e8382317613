// The memory and spill files that hold one intermediate result.
import type { Extent, MemoryPool } from '../../columnar/pool.js';
import { removeFile } from '../../storage/block-files.js';
import type { Account } from './account.js';

export class Holding {
  readonly #extents: Extent[] = [];
  readonly #paths: string[] = [];

  constructor(private readonly account: Account) {}

  get #pool(): MemoryPool {
    return this.account.workspace.pool;
  }

  allocate(byteCount: number): Extent {
    return this.#keep(this.#pool.allocate(byteCount));
  }

  /** Gives `work` an extent, and keeps as much of its start as `work` says that it used. */
  async prepay<T extends Readonly<{ usedBytes: number }>>(
    byteCount: number,
    work: (extent: Extent) => Promise<T>,
  ): Promise<T> {
    const pool = this.#pool;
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
      this.#pool.free(extent);
      this.account.charge(-extent.length);
    }
    this.#paths.splice(0).forEach(removeFile);
  }

  #keep(extent: Extent): Extent {
    if (extent.length > 0) this.#extents.push(extent);
    this.account.charge(extent.length);
    return extent;
  }
}
