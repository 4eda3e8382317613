// Where typed arrays come from. Only the arena's are zeroed.

export type TypedArray = Uint8Array | Uint16Array | Int32Array | Float64Array | BigInt64Array;
export interface ArrayClass<T extends TypedArray> {
  new (length: number): T;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): T;
  readonly BYTES_PER_ELEMENT: number;
}
export interface Allocator {
  allocate<T extends TypedArray>(kind: ArrayClass<T>, length: number): T;
}

export const classOf = <T extends TypedArray>(array: T) => array.constructor as ArrayClass<T>;
const alignedBytes = (byteCount: number) => Math.ceil(byteCount / 8) * 8;

/** Hands out consecutive parts of one extent. */
export class BumpAllocator implements Allocator {
  usedBytes = 0;

  constructor(readonly extent: Uint8Array) {}

  fits(byteCount: number): boolean {
    return this.usedBytes + byteCount <= this.extent.length;
  }

  allocate<T extends TypedArray>(kind: ArrayClass<T>, length: number): T {
    const byteCount = length * kind.BYTES_PER_ELEMENT;
    if (!this.fits(byteCount)) return new kind(length);
    const array = new kind(this.extent.buffer, this.extent.byteOffset + this.usedBytes, length);
    this.usedBytes += alignedBytes(byteCount);
    return array;
  }
}

const SCRATCH_BYTES = 32 << 20;
const MIN_ARENA_BYTES = 4 << 20;
const MAX_ARENA_BYTES = 64 << 20;

/** This thread's space for the vectors of the batch in flight, since a fresh array per vector costs as much as filling it. */
export const scratch = new BumpAllocator(new Uint8Array(SCRATCH_BYTES));

/** Runs synchronous `work`, then takes back the scratch space that it used. */
export function withScratch<T>(work: () => T): T {
  const mark = scratch.usedBytes;
  try {
    return work();
  } finally {
    scratch.usedBytes = mark;
  }
}

const scratchBuffers = new WeakSet([scratch.extent.buffer]);

/** For other memory whose arrays last only as long as the batch in flight, so that whoever keeps one copies it. */
export const countAsScratch = (buffer: ArrayBuffer) => scratchBuffers.add(buffer);

export const isScratch = (array: TypedArray) => scratchBuffers.has(array.buffer);

let jobMemory: BumpAllocator | undefined;
/** What the current job has asked of it. */
let wantedBytes = 0;

/** Zeroed arrays. Within a job they last only until it ends, so no cache may keep one. */
export const arena: Allocator = {
  allocate: <T extends TypedArray>(kind: ArrayClass<T>, length: number): T => {
    wantedBytes += length * kind.BYTES_PER_ELEMENT;
    if (!jobMemory?.fits(length * kind.BYTES_PER_ELEMENT)) return new kind(length);
    const start = jobMemory.usedBytes;
    const array = jobMemory.allocate(kind, length);
    jobMemory.extent.fill(0, start, jobMemory.usedBytes);
    return array;
  },
};

/**
 * For a thread that runs one job at a time: `arena` starts over in one buffer. With fresh arrays, V8 would collect all
 * garbage after every 64 MB of them, and each time drop the compiled code of all closures that had ended.
 */
export function recycleArena(): void {
  const byteCount = wantedBytes > MIN_ARENA_BYTES ? MAX_ARENA_BYTES : MIN_ARENA_BYTES;
  if (!jobMemory || jobMemory.extent.length < byteCount) jobMemory = new BumpAllocator(new Uint8Array(byteCount));
  jobMemory.usedBytes = wantedBytes = 0;
}

/** The memory of the jobs that have ended on a thread where several overlap. */
const spareMemories: BumpAllocator[] = [];
const MAX_SPARE_MEMORIES = 8;

/** The `arena` of one job on a thread that interleaves it with other work. It serves only within `run`. */
export class JobArena {
  readonly #memory = spareMemories.pop() ?? new BumpAllocator(new Uint8Array(MIN_ARENA_BYTES));

  /** Takes synchronous work. */
  run<T>(work: () => T): T {
    const outer = jobMemory;
    jobMemory = this.#memory;
    try {
      return work();
    } finally {
      jobMemory = outer;
    }
  }

  end(): void {
    this.#memory.usedBytes = 0;
    if (spareMemories.length < MAX_SPARE_MEMORIES) spareMemories.push(this.#memory);
  }
}

/** Plain data that outlives the job. */
export const lasting = <T>(data: T): T =>
  mapArrays(data, (array) => (isScratch(array) || array.buffer === jobMemory?.extent.buffer ? array.slice() : array));

export function copyArray<T extends TypedArray>(array: T, allocator: Allocator): T {
  const copy = allocator.allocate(classOf(array), array.length);
  copy.set(array as never);
  return copy;
}

/** A longer array that starts with the same values and ends with `fill`. */
export function grown<T extends Exclude<TypedArray, BigInt64Array>>(array: T, minLength: number, fill = 0): T {
  const result = arena.allocate(classOf(array), Math.max(minLength, array.length * 2));
  result.set(array);
  if (fill !== 0) result.fill(fill, array.length);
  return result;
}

/** A shared dictionary is in the pool already, and is neither counted nor copied with what refers to it. */
const isSharedDictionary = (data: object) => 'dictionary' in data;

/** Rebuilds plain data with each typed array in it mapped. */
export function mapArrays<T>(data: T, map: (array: TypedArray) => TypedArray): T {
  if (typeof data !== 'object' || data === null || isSharedDictionary(data)) return data;
  if (ArrayBuffer.isView(data)) return map(data as unknown as TypedArray) as T;
  if (Array.isArray(data)) return data.map((item) => mapArrays(item, map)) as T;
  const result = { ...data };
  for (const key in result) result[key] = mapArrays(result[key], map);
  return result;
}

/** Whether one of the typed arrays in `data` passes the test. */
export function hasArray(data: unknown, test: (array: TypedArray) => boolean): boolean {
  if (typeof data !== 'object' || data === null || isSharedDictionary(data)) return false;
  if (ArrayBuffer.isView(data)) return test(data as TypedArray);
  return Object.values(data).some((part) => hasArray(part, test));
}

/** The size of an extent that holds all typed arrays in `data`. */
export function byteSize(data: unknown): number {
  if (typeof data !== 'object' || data === null || isSharedDictionary(data)) return 0;
  if (ArrayBuffer.isView(data)) return alignedBytes(data.byteLength);
  let byteCount = 0;
  if (Array.isArray(data)) for (const item of data) byteCount += byteSize(item);
  else for (const key in data) byteCount += byteSize(data[key as keyof typeof data]);
  return byteCount;
}

/** An array that the data refers to twice is copied once. */
export function copyArrays<T>(data: T, allocator: Allocator): T {
  const copies = new Map<TypedArray, TypedArray>();
  return mapArrays(data, (array) => copies.get(array) ?? copies.set(array, copyArray(array, allocator)).get(array)!);
}

/** An array of computed numbers. V8's own `map` and `from` take five times as long on typed arrays. */
export function tabulate<T extends Exclude<TypedArray, BigInt64Array>>(
  kind: ArrayClass<T>,
  length: number,
  valueAt: (index: number) => number,
): T {
  const array = arena.allocate(kind, length);
  for (let i = 0; i < length; i++) array[i] = valueAt(i);
  return array;
}
