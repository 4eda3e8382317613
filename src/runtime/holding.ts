// The memory and spill files that hold one intermediate result.
import type { Extent, MemoryPool } from '../columnar/pool.js';
import { removeFile } from '../storage/block-files.js';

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
    const extent = this.workspace.pool.allocate(byteCount);
    this.#extents.push(extent);
    this.#count(extent.length);
    this.account.onGrowth();
    return extent;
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

  #count(byteCount: number): void {
    this.workspace.heldBytes += byteCount;
    this.account.heldBytes += byteCount;
  }
}
