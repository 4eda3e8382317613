// The partition store: which blocks exist and where, within the memory budget. It answers "missing" and computes nothing.
import type { Extent, MemoryPool } from '../columnar/pool.js';
import { type Block, type BlockOwner, memoryBytesOf, worthOf } from './block.js';
import { removeFile, withBlockFile } from './block-files.js';
import { BlockFolders } from './block-folders.js';
import { readHeader } from './block-format.js';
import type { BlockCopyRequest, BlockDestination, WrittenBlock } from './block-writer.js';

export type BlockStoreOptions = Readonly<{
  pool: MemoryPool;
  /** Whether files outlive the process, and so are worth writing before memory runs short. */
  isDurable: boolean;
  copyToDisk(request: BlockCopyRequest): Promise<WrittenBlock>;
}>;

/** The rest of the budget is left to queries, which would otherwise evict a block with their first allocation. */
const CACHE_SHARE = 0.8;
/** How far memory may run over while evicted blocks are still being written. */
const MAX_LEAVING_SHARE = 0.1;

/** What the cache holds only to save time. Once dropped it must ask to be removed, which may wait for its readers. */
export type Spare = Readonly<{ byteCount: number; drop(): void }>;

/** Spares are made only while this share of the budget is not used up. */
const MAX_SPARE_SHARE = 0.6;
/** While rows keep arriving, most new blocks are replaced sooner than this. */
const WRITE_DELAY_MS = 1000;

const hasExpired = ({ summary: { expiresAt } }: Block) => Number.isFinite(expiresAt) && expiresAt <= Date.now();

export class BlockStore {
  readonly #spares = new Set<Spare>();
  readonly files = new BlockFolders();
  readonly #blocks = new Map<string, Block>();
  readonly #references = new Map<string, number>();
  readonly #offHeapExtents = new Set<Extent>();
  readonly #writes = new Set<Promise<void>>();
  readonly #delayed = new Set<Block>();
  #delay: NodeJS.Timeout | undefined;
  /** If not 0, OFF_HEAP blocks have this budget, and do not count against the pool's. */
  offHeapBudgetBytes = 0;

  constructor(private readonly options: BlockStoreOptions) {
    options.pool.reclaim = (byteCount) => this.#evict(byteCount - this.#leavingBytes(), () => true);
  }

  get isDurable(): boolean {
    return this.options.isDurable;
  }

  memoryBytes(): number {
    const spareBytes = [...this.#spares].reduce((sum, { byteCount }) => sum + byteCount, 0);
    return [...this.#blocks.values()].reduce((sum, block) => sum + memoryBytesOf(block), spareBytes);
  }

  /** The room that there is for spares. */
  get spareBytes(): number {
    const { budgetBytes, usedBytes } = this.options.pool;
    return budgetBytes * MAX_SPARE_SHARE - usedBytes;
  }

  addSpare(spare: Spare): void {
    this.#spares.add(spare);
  }

  removeSpare(spare: Spare): void {
    this.#spares.delete(spare);
  }

  /** A block is kept only while its name is referenced. */
  reference(names: readonly string[]): void {
    for (const name of names) this.#references.set(name, (this.#references.get(name) ?? 0) + 1);
  }

  release(names: readonly string[], keepOnDisk = false): void {
    for (const name of names) {
      const count = this.#references.get(name)! - 1;
      this.#references.set(name, count);
      if (count > 0) continue;
      this.#references.delete(name);
      this.remove(name, keepOnDisk);
    }
  }

  /** Also finds a referenced block that an earlier process left on disk. */
  find(name: string, owner: BlockOwner): Block | undefined {
    const block =
      this.#blocks.get(name) ??
      (owner.level.useDisk && this.#references.has(name) ? this.#adopt(name, owner) : undefined);
    if (block) block.owner = owner;
    if (!block || !hasExpired(block) || owner.isSnapshot()) return block;
    this.remove(name);
    return undefined;
  }

  destinationFor(name: string, owner: BlockOwner): BlockDestination {
    const { useMemory, useDisk, deserialized } = owner.level;
    return {
      name,
      inMemory: useMemory ? (deserialized ? 'vectors' : 'serialized') : undefined,
      paths: useDisk || owner.mustKeepBlocks() ? this.#pathsFor(name, owner) : [],
    };
  }

  /** Memory for a new block, if there is room or idle relations can make it. Pass it on to `add`, or to `giveBack`. */
  admit(byteCount: number, owner: BlockOwner): Extent | undefined {
    const { pool } = this.options;
    if (owner.level.useOffHeap && this.offHeapBudgetBytes > 0) {
      if (pool.exemptBytes + byteCount > this.offHeapBudgetBytes) return undefined;
      const extent = pool.allocateExempt(byteCount);
      this.#offHeapExtents.add(extent);
      return extent;
    }
    const limit = pool.budgetBytes * CACHE_SHARE;
    const excess = () => pool.usedBytes + byteCount - limit;
    if (excess() > 0 && byteCount <= limit && !owner.isAutomatic())
      this.#evict(
        excess() - this.#leavingBytes(),
        (block) => block.owner !== owner && (block.owner.isAutomatic() || !block.owner.isBeingRead()),
      );
    return excess() <= 0 || excess() <= Math.min(this.#leavingBytes(), pool.budgetBytes * MAX_LEAVING_SHARE)
      ? pool.allocate(byteCount)
      : undefined;
  }

  /** After a fill failed: its worker may have written the files before it was stopped. */
  abandon({ name, paths }: BlockDestination): void {
    this.#removeUnowned(name, paths);
  }

  giveBack(extent: Extent): void {
    this.options.pool.free(extent, this.#offHeapExtents.delete(extent));
  }

  /** The name must be referenced. A block that found no place is not kept, but serves the caller. */
  add(written: WrittenBlock, extent: Extent | undefined, owner: BlockOwner, costMs: number): Block {
    const { name } = written.summary;
    const block: Block = { ...written, extent, owner, costMs, lastUsedAt: performance.now(), pins: 0, diskReads: 0 };
    if (!extent && block.paths.length === 0 && !owner.mustKeepBlocks()) return block;
    const old = this.#blocks.get(name);
    // A block of the same name has the same rows, so the new one takes over its files.
    if (old && block.paths.length === 0) Object.assign(block, { paths: old.paths, fileBytes: old.fileBytes });
    this.#blocks.set(name, block);
    if (old) this.#retire(old);
    return block;
  }

  /** Starts writing a block that would be lost with the process, if its level includes disk. */
  persist(block: Block): void {
    const { useDisk, replication } = block.owner.level;
    if (useDisk && (this.options.isDurable || replication > 1)) this.#write(block);
  }

  /** The same a little later, for a block that is likely to be replaced. */
  persistSoon(block: Block): void {
    this.#delayed.add(block);
    this.#delay ??= setTimeout(() => this.#persistDelayed(), WRITE_DELAY_MS).unref();
  }

  /** Gives the function that unpins it. */
  pin(block: Block): () => void {
    block.pins++;
    block.lastUsedAt = performance.now();
    return () => {
      block.pins--;
      this.#settle(block);
    };
  }

  remove(name: string, keepOnDisk = false): void {
    const block = this.#blocks.get(name);
    this.#blocks.delete(name);
    if (!keepOnDisk) this.files.claim(name)?.paths.forEach(removeFile);
    if (block && keepOnDisk && block.paths.length > 0) this.files.leave(name, [...block.paths], block.fileBytes);
    if (block) this.#retire(block);
  }

  /** Deletes the blocks on disk that no cached rows have a use for. */
  removeUnreferenced(): void {
    for (const name of this.files.unclaimedNames()) if (!this.#references.has(name)) this.remove(name);
  }

  /** Resolves when no block is being written. */
  async flushed(): Promise<void> {
    this.#persistDelayed();
    while (this.#writes.size > 0) await Promise.all(this.#writes);
  }

  #persistDelayed(): void {
    clearTimeout(this.#delay);
    this.#delay = undefined;
    for (const block of this.#delayed) this.persist(block);
    this.#delayed.clear();
  }

  #pathsFor(name: string, owner: BlockOwner): string[] {
    return this.files.pathsFor(name, owner.folders(), owner.level.replication);
  }

  #adopt(name: string, owner: BlockOwner): Block | undefined {
    const files = this.files.claim(name);
    for (const path of files?.paths ?? []) {
      try {
        const { rowCount, statistics, expiresAt, rowNumbers, notes } = withBlockFile(path, (read) =>
          readHeader(read, name),
        );
        const summary = { name, rowCount, statistics, expiresAt, rowNumbers, notes };
        return this.add({ summary, ...files! }, undefined, owner, 0);
      } catch {
        removeFile(path);
      }
    }
    return undefined;
  }

  /** A later block of the same name has the same file names, but may be at a level with fewer of them, or none. */
  #removeUnowned(name: string, paths: readonly string[]): void {
    const successor = this.#blocks.get(name);
    if (this.files.has(name)) return;
    if (successor?.writing) void successor.writing.then(() => this.#removeUnowned(name, paths));
    else paths.filter((path) => !successor?.paths.includes(path)).forEach(removeFile);
  }

  #retire(block: Block): void {
    block.isRemoved = true;
    this.#delayed.delete(block);
    this.#settle(block);
  }

  /** Frees what a block no longer needs, once nothing reads it. */
  #settle(block: Block): void {
    if (block.pins > 0 || !(block.isRemoved || block.isEvicted)) return;
    const { name } = block.summary;
    if (block.isRemoved) this.#removeUnowned(name, block.paths);
    block.isEvicted = false;
    // If writing it to disk failed and its rows cannot be computed again, it stays in memory.
    if (!block.isRemoved && block.paths.length === 0 && block.owner.mustKeepBlocks()) return;
    if (block.extent) this.giveBack(block.extent);
    block.extent = block.payload = undefined;
    if (!block.isRemoved && block.paths.length === 0) this.remove(name);
  }

  #write(block: Block): void {
    if (block.writing || block.paths.length > 0 || !block.payload || block.isRemoved) return;
    const unpin = this.pin(block);
    const { summary, payload, owner } = block;
    const writing = this.options
      .copyToDisk({ summary, payload, paths: this.#pathsFor(summary.name, owner) })
      .then(
        ({ paths, fileBytes }) => void Object.assign(block, { paths, fileBytes }),
        () => {},
      )
      .finally(() => {
        this.#writes.delete(writing);
        block.writing = undefined;
        unpin();
      });
    block.writing = writing;
    this.#writes.add(writing);
  }

  #leavingBytes(): number {
    let total = 0;
    for (const block of this.#blocks.values()) if (block.isEvicted) total += memoryBytesOf(block);
    return total;
  }

  #evict(wantedBytes: number, isCandidate: (block: Block) => boolean): void {
    const { pool } = this.options;
    const targetBytes = pool.usedBytes - wantedBytes;
    for (const spare of this.#spares) if (pool.usedBytes > targetBytes) spare.drop();
    const byteCount = pool.usedBytes - targetBytes;
    if (byteCount <= 0) return;
    const now = performance.now();
    const isIdle = (block: Block) => block.pins === (block.writing ? 1 : 0);
    const candidates = [...this.#blocks.values()].filter(
      (block) =>
        block.extent &&
        !this.#offHeapExtents.has(block.extent) &&
        !block.isEvicted &&
        isIdle(block) &&
        isCandidate(block),
    );
    let remaining = byteCount;
    for (const block of candidates.sort((a, b) => worthOf(a, now) - worthOf(b, now))) {
      if (remaining <= 0) break;
      remaining -= memoryBytesOf(block);
      block.isEvicted = true;
      block.owner.onEvicted();
      if (block.owner.level.useDisk || block.owner.mustKeepBlocks()) this.#write(block);
      this.#settle(block);
    }
  }
}
