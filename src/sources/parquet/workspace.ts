// The memory in which pages are decoded. A thread uses the same one again and again, so reading makes no garbage.
//
// It never grows, since that would invalidate the arrays in it. A reader that runs out moves to a larger one.
import {
  type Allocator,
  type ArrayClass,
  copyArray,
  countAsScratch,
  mapArrays,
  type TypedArray,
  withScratch,
} from '../../columnar/allocator.js';
import { firstIndexWhere } from '../../core/row-set.js';
import { type Kernels, kernelsIn } from './kernels.js';

const WASM_PAGE_BYTES = 64 << 10;
/** The kernels keep their tables below this address. */
const FIRST_ADDRESS = WASM_PAGE_BYTES;
/** Every array has this many bytes after it that kernels may read and overwrite. */
const SPARE_BYTES = 64;
/** Memory that is never touched costs nothing but addresses, so the sizes are generous. */
const MIN_BYTES = 16 << 20;
const MAX_BYTES = 2 ** 32 - WASM_PAGE_BYTES;
const GROWTH = 4;
/** A workspace of which more was touched is left to the garbage collector when it is idle. */
const MAX_KEPT_BYTES = 96 << 20;

type Block = { start: number; end: number };

export class OutOfSpace extends Error {
  constructor(readonly neededBytes: number) {
    super('the pages that are needed at once take more than 4 GB');
  }
}

export class Workspace {
  readonly buffer: ArrayBuffer;
  readonly kernels: Kernels;
  /** In the order of their addresses. Taking the first that fits keeps the touched part of the memory small. */
  readonly #free: Block[];
  #touchedBytes = 0;

  constructor(byteCount: number) {
    const pageCount = Math.ceil(byteCount / WASM_PAGE_BYTES);
    const memory = new WebAssembly.Memory({ initial: pageCount, maximum: pageCount });
    this.buffer = memory.buffer;
    this.kernels = kernelsIn(memory);
    this.#free = [{ start: FIRST_ADDRESS, end: this.buffer.byteLength }];
    countAsScratch(this.buffer);
  }

  take(byteCount: number): Block {
    const size = Math.ceil(byteCount / SPARE_BYTES) * SPARE_BYTES + SPARE_BYTES;
    const index = this.#free.findIndex(({ start, end }) => end - start >= size);
    if (index < 0) throw new OutOfSpace(this.#touchedBytes + size);
    const hole = this.#free[index];
    const block = { start: hole.start, end: hole.start + size };
    hole.start = block.end;
    if (hole.start === hole.end) this.#free.splice(index, 1);
    this.#touchedBytes = Math.max(this.#touchedBytes, block.end);
    if (this.#touchedBytes > MAX_KEPT_BYTES && kept === this) kept = undefined;
    return block;
  }

  giveBack(block: Block): void {
    const free = this.#free;
    const index = firstIndexWhere(free.length, (i) => free[i].start > block.start);
    const joinsBefore = index > 0 && free[index - 1].end === block.start;
    const joinsAfter = index < free.length && free[index].start === block.end;
    if (joinsBefore && joinsAfter) free[index - 1].end = free.splice(index, 1)[0].end;
    else if (joinsBefore) free[index - 1].end = block.end;
    else if (joinsAfter) free[index].start = block.start;
    else free.splice(index, 0, block);
  }
}

let kept: Workspace | undefined;
let latest: WeakRef<Workspace> | undefined;

/** This thread's workspace, which has at least this size. */
export function workspaceOf(byteCount: number): Workspace {
  const known = kept ?? latest?.deref();
  const size = Math.min(MAX_BYTES, Math.max(MIN_BYTES, byteCount));
  if (known && known.buffer.byteLength >= size) return known;
  kept = new Workspace(Math.min(MAX_BYTES, Math.max(size, (known?.buffer.byteLength ?? 0) * GROWTH)));
  latest = new WeakRef(kept);
  return kept;
}

export function largerThan({ buffer }: Workspace, error: OutOfSpace): Workspace {
  if (buffer.byteLength >= MAX_BYTES) throw error;
  return workspaceOf(Math.max(buffer.byteLength * 2, error.neededBytes * 2));
}

/** Arrays in a workspace that are freed together. They start with arbitrary contents. */
export class Region implements Allocator {
  readonly kernels: Kernels;
  readonly #blocks: Block[] = [];

  constructor(readonly workspace: Workspace) {
    this.kernels = workspace.kernels;
  }

  allocate<T extends TypedArray>(kind: ArrayClass<T>, length: number): T {
    if (!(length >= 0)) throw new Error('a page has an impossible size');
    const block = this.workspace.take(length * kind.BYTES_PER_ELEMENT);
    this.#blocks.push(block);
    return new kind(this.workspace.buffer, block.start, length);
  }

  /** Kernels see only the workspace, so the arrays in plain data that lie elsewhere are copied. */
  adopt<T>(data: T): T {
    return mapArrays(data, (array) => (array.buffer === this.workspace.buffer ? array : copyArray(array, this)));
  }

  /** The region can be used again afterwards. */
  release(): void {
    while (this.#blocks.length > 0) this.workspace.giveBack(this.#blocks.pop()!);
  }
}

/** Runs synchronous `work` with arrays that it needs only meanwhile. */
export function withRegion<T>(workspace: Workspace, work: (region: Region) => T): T {
  const region = new Region(workspace);
  try {
    return work(region);
  } finally {
    region.release();
  }
}

/** The same in this thread's workspace. If that is too small, `work` runs again in a larger one. */
export function inWorkspace<T>(work: (region: Region) => T): T {
  for (let workspace = workspaceOf(0); ; ) {
    try {
      return withScratch(() => withRegion(workspace, work));
    } catch (error) {
      if (!(error instanceof OutOfSpace)) throw error;
      workspace = largerThan(workspace, error);
    }
  }
}
