// Hashes of byte strings. Every thread computes them alike.

import { scratch } from './allocator.js';
import { viewOf } from './select.js';
import { inSlices } from './slices.js';
import type { TextVector } from './vector.js';

/** What a NULL hashes to, whatever its type. */
export const NULL_HASH = 0x6d2b79f5;

const NO_NULLS = new Uint8Array(0);

/** Eight bytes a round, in two chains of multiplications that the processor runs side by side. */
function hashText(view: DataView, start: number, end: number): number {
  const length = (end - start) | 0;
  let first = Math.imul(length, 0x85ebca6b);
  let second = 0;
  if (length >= 8) {
    const last = (end - 8) | 0;
    for (let at = start; at < last; at = (at + 8) | 0) {
      first = Math.imul(first ^ (first >>> 15) ^ view.getInt32(at, true), 0x9e3779b1);
      second = Math.imul(second ^ (second >>> 15) ^ view.getInt32((at + 4) | 0, true), 0xc2b2ae35);
    }
    first ^= (first >>> 15) ^ view.getInt32(last, true);
    second ^= (second >>> 15) ^ view.getInt32((last + 4) | 0, true);
  } else if (length >= 4) {
    first ^= view.getInt32(start, true);
    second = view.getInt32((end - 4) | 0, true);
  } else if (length > 0) {
    second = view.getUint8(start) | (view.getUint8(start + (length >> 1)) << 8) | (view.getUint8(end - 1) << 16);
  }
  first = Math.imul(first, 0x9e3779b1);
  second = Math.imul(second, 0xc2b2ae35);
  const hash = Math.imul((first ^ (first >>> 15)) + (second ^ (second >>> 13)), 0x85ebca6b);
  return hash ^ (hash >>> 16);
}

function hashSlice(
  start: number,
  end: number,
  _: number,
  source: DataView,
  offsets: Int32Array,
  nulls: Uint8Array,
  rows: Int32Array,
  hashes: Int32Array,
): number {
  const hasNulls = nulls.length > 0;
  for (let i = start; i < end; i++) {
    const row = rows[i];
    hashes[i] = hasNulls && nulls[row] !== 0 ? NULL_HASH : hashText(source, offsets[row], offsets[row + 1]);
  }
  return 0;
}

/** A hash for each of `rows`, in scratch space. */
export function hashTexts({ bytes, offsets, nulls }: TextVector, rows: Int32Array): Int32Array {
  const hashes = scratch.allocate(Int32Array, rows.length);
  inSlices(hashSlice, rows.length, viewOf(bytes), offsets, nulls ?? NO_NULLS, rows, hashes);
  return hashes;
}
