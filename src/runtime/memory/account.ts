// What running queries hold of the pool: each for itself, and all together.
import type { MemoryPool } from '../../columnar/pool.js';

/** The pool, and how much of it all running queries hold. */
export type Workspace = { readonly pool: MemoryPool; heldBytes: number };

export class Account {
  heldBytes = 0;
  /** Set aside for a join table that it is about to build. */
  reservedBytes = 0;

  constructor(
    readonly workspace: Workspace,
    private readonly onChange: (heldBytes: number) => void,
  ) {}

  /** Takes a negative count for what is given back. */
  charge(byteCount: number): void {
    this.workspace.heldBytes += byteCount;
    this.heldBytes += byteCount;
    this.onChange(this.heldBytes);
  }
}
