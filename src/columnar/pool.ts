// The shared memory that the cache and running queries draw on. Only the calling thread touches the pool; workers get
// extents from it. The garbage collector returns shared buffers too late, so slabs are few, large and reused.
import { SqlError } from '../core/errors.js';

/** A range of a slab. */
export type Extent = Uint8Array;
type Gap = { start: number; end: number };
type Slab = { buffer: SharedArrayBuffer; gaps: Gap[] };

/**
 * The system backs a page only once it is touched, but refuses to start a child process of one that has been promised more
 * than there is. So slabs start small, since those of closed stores may wait long for the garbage collector.
 */
const FIRST_SLAB_BYTES = 64 << 20;
const SLAB_GROWTH = 4;
const MAX_SLAB_BYTES = 1 << 30;
const MAX_EXTENT_BYTES = 2 ** 31 - 1024;
const GRAIN_BYTES = 64;

export class MemoryPool {
  usedBytes = 0;
  /** In use under another budget, and not part of `usedBytes`. */
  exemptBytes = 0;
  /** Asked to free this many bytes when an allocation would pass the budget. */
  reclaim: (byteCount: number) => void = () => {};
  #slabs: Slab[] = [];

  constructor(readonly budgetBytes: number) {}

  get freeBytes(): number {
    return this.budgetBytes - this.usedBytes;
  }

  /** Reclaims what it can, but passes the budget rather than fail: callers that can do without check `freeBytes`. */
  allocate(byteCount: number): Extent {
    if (byteCount > this.freeBytes) this.reclaim(byteCount - this.freeBytes);
    const extent = this.#carve(byteCount);
    this.usedBytes += extent.length;
    return extent;
  }

  allocateExempt(byteCount: number): Extent {
    const extent = this.#carve(byteCount);
    this.exemptBytes += extent.length;
    return extent;
  }

  #carve(byteCount: number): Extent {
    if (byteCount > MAX_EXTENT_BYTES)
      throw new SqlError('UNABLE_TO_ACQUIRE_MEMORY', `One piece of data needs ${byteCount} bytes; the limit is 2 GiB.`);
    const size = Math.max(1, Math.ceil(byteCount / GRAIN_BYTES)) * GRAIN_BYTES;
    const isLargeEnough = (gap: Gap) => gap.end - gap.start >= size;
    const slab = this.#slabs.find(({ gaps }) => gaps.some(isLargeEnough)) ?? this.#addSlab(size);
    const index = slab.gaps.findIndex(isLargeEnough);
    const gap = slab.gaps[index];
    const extent = new Uint8Array(slab.buffer, gap.start, size);
    gap.start += size;
    if (gap.start === gap.end) slab.gaps.splice(index, 1);
    return extent;
  }

  /** Frees all but the start of an extent, and gives what is left. */
  shrink(extent: Extent, byteCount: number): Extent {
    const size = Math.ceil(byteCount / GRAIN_BYTES) * GRAIN_BYTES;
    if (size < extent.length) this.free(extent.subarray(size));
    return extent.subarray(0, size);
  }

  free(extent: Extent, isExempt = false): void {
    const { gaps } = this.#slabs.find(({ buffer }) => buffer === extent.buffer)!;
    const freed = { start: extent.byteOffset, end: extent.byteOffset + extent.length };
    const next = gaps.findIndex((gap) => gap.start >= freed.end);
    let index = next < 0 ? gaps.length : next;
    if (gaps[index]?.start === freed.end) freed.end = gaps.splice(index, 1)[0].end;
    if (gaps[index - 1]?.end === freed.start) freed.start = gaps.splice(--index, 1)[0].start;
    gaps.splice(index, 0, freed);
    this[isExempt ? 'exemptBytes' : 'usedBytes'] -= extent.length;
  }

  /** Lets go of the slabs that nothing uses, so that the system gets their memory back although the pool lives on. */
  dropIdleSlabs(): void {
    const isIdle = ({ buffer, gaps }: Slab) => gaps[0]?.start === 0 && gaps[0].end === buffer.byteLength;
    this.#slabs = this.#slabs.filter((slab) => !isIdle(slab));
  }

  #addSlab(minBytes: number): Slab {
    const grownBytes = FIRST_SLAB_BYTES * SLAB_GROWTH ** this.#slabs.length;
    const twiceBudget = Math.ceil(this.budgetBytes / GRAIN_BYTES) * GRAIN_BYTES * 2;
    const end = Math.max(minBytes, Math.min(grownBytes, MAX_SLAB_BYTES, twiceBudget));
    const slab = { buffer: new SharedArrayBuffer(end), gaps: [{ start: 0, end }] };
    this.#slabs.push(slab);
    return slab;
  }
}
