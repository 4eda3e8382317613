// Rules out most of the texts that a small set lacks, by their length and their ends alone. That spares hashing and
// looking up nearly all rows where a few keys are sought in a large table.
import { arena, scratch } from '../../columnar/allocator.js';
import { viewOf } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { TextSet, TextVector } from '../../columnar/vector.js';

const BITS = 19;
/** With more, too many bits are set. */
export const MAX_SIEVED_SIZE = 1 << 15;

function placeOf(bytes: DataView, start: number, end: number): number {
  if (end - start < 4) return end - start;
  const head = Math.imul(bytes.getInt32(start, true), 0x85ebca6b);
  const mixed = ((head ^ (head >>> 15)) + bytes.getInt32((end - 4) | 0, true) + end - start) | 0;
  return Math.imul(mixed, 0x9e3779b1) >>> (32 - BITS);
}

function listPassing(
  start: number,
  end: number,
  before: number,
  bytes: DataView,
  offsets: Int32Array,
  bits: Int32Array,
  rows: Int32Array,
): number {
  let count = before;
  for (let row = start; row < end; row++) {
    const place = placeOf(bytes, offsets[row], offsets[row + 1]);
    rows[count] = row;
    count += (bits[place >> 5] >> place) & 1;
  }
  return count;
}

export class TextSieve {
  readonly #bits = arena.allocate(Int32Array, 1 << (BITS - 5));

  constructor({ size, offsets, bytes }: TextSet) {
    const view = viewOf(bytes);
    for (let code = 0; code < size; code++) {
      const place = placeOf(view, offsets[code], offsets[code + 1]);
      this.#bits[place >> 5] |= 1 << place;
    }
  }

  /** The rows that the set may have, in scratch space. It may drop NULLs. */
  passing({ length, offsets, bytes }: TextVector): Int32Array {
    const rows = scratch.allocate(Int32Array, length);
    return rows.subarray(0, inSlices(listPassing, length, viewOf(bytes), offsets, this.#bits, rows));
  }
}
