// Keeps single values from exhausting the JavaScript heap, which would end the whole process.
import { getHeapStatistics } from 'node:v8';
import { SqlError } from './errors.js';
import type { Value } from './values.js';

/** About what an element of an array takes, with the number or the short string that it points to. */
export const BYTES_PER_ELEMENT = 48;
/** Asking V8 takes a microsecond, so it is asked once for this many bytes. */
const BYTES_PER_CHECK = 8 << 20;
const MAX_HEAP_SHARE = 0.7;
/** The limit that V8 reports includes this much for young objects, which large values cannot use. */
const YOUNG_BYTES = 48 << 20;

let uncheckedBytes = 0;

/** Throws if about this many more bytes of values would bring the heap near its limit. */
export function guardHeap(byteCount: number): void {
  uncheckedBytes += byteCount;
  if (uncheckedBytes < BYTES_PER_CHECK) return;
  uncheckedBytes = 0;
  const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
  if (used + byteCount > (limit - YOUNG_BYTES) * MAX_HEAP_SHARE)
    throw new SqlError(
      'LIMIT_EXCEEDED.VALUE',
      "A value is too large for Node's heap. Compute it in smaller parts, or raise --max-old-space-size.",
    );
}

/** About the bytes that a value takes in a vector. Counting stops soon after `limit`, since parts may be shared. */
export function sizeOfValue(value: Value, limit: number): number {
  if (value === null || (typeof value !== 'object' && typeof value !== 'string')) return 8;
  if (typeof value === 'string' || value instanceof Uint8Array) return 8 + value.length;
  let size = 8;
  for (let i = 0; i < value.length && size <= limit; i++) size += sizeOfValue(value[i], limit - size);
  return size;
}
