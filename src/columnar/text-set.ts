// A set of byte strings that numbers them as they arrive. Its state is typed arrays, so that threads can share it.
import { grown } from './allocator.js';
import { copyBytes } from './select.js';
import { type TextVector, textVector } from './vector.js';

export type TextSet = { size: number; slots: Int32Array; hashes: Int32Array; offsets: Int32Array; bytes: Uint8Array };

export const ABSENT = -1;

export const createTextSet = (): TextSet => ({
  size: 0,
  slots: new Int32Array(16).fill(ABSENT),
  hashes: new Int32Array(8),
  offsets: new Int32Array(9),
  bytes: new Uint8Array(64),
});

export function hashBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = end - start;
  let at = start;
  for (; at + 4 <= end; at += 4) {
    hash = Math.imul(
      hash ^ (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)),
      0x9e3779b1,
    );
    hash ^= hash >>> 15;
  }
  for (; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x9e3779b1);
  return hash ^ (hash >>> 15);
}

export function equalBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): boolean {
  if (aEnd - aStart !== bEnd - bStart) return false;
  for (let i = aStart, j = bStart; i < aEnd; i++, j++) if (a[i] !== b[j]) return false;
  return true;
}

export function compareBytes(
  a: Uint8Array,
  aStart: number,
  aEnd: number,
  b: Uint8Array,
  bStart: number,
  bEnd: number,
): number {
  for (let i = aStart, j = bStart; i < aEnd && j < bEnd; i++, j++) if (a[i] !== b[j]) return a[i] - b[j];
  return aEnd - aStart - (bEnd - bStart);
}

/** The slot that holds the string, or the empty one where it belongs. */
function slotOf(set: TextSet, hash: number, bytes: Uint8Array, start: number, end: number): number {
  const { slots, hashes, offsets } = set;
  const mask = slots.length - 1;
  for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
    const id = slots[slot];
    if (
      id === ABSENT ||
      (hashes[id] === hash && equalBytes(set.bytes, offsets[id], offsets[id + 1], bytes, start, end))
    )
      return slot;
  }
}

export const findText = (set: TextSet, bytes: Uint8Array, start: number, end: number): number =>
  set.slots[slotOf(set, hashBytes(bytes, start, end), bytes, start, end)];

function grow(set: TextSet): void {
  set.hashes = grown(set.hashes, 0);
  set.offsets = grown(set.offsets, 0);
  set.slots = new Int32Array(set.slots.length * 2).fill(ABSENT);
  const mask = set.slots.length - 1;
  for (let id = 0; id < set.size; id++) {
    let slot = set.hashes[id] & mask;
    while (set.slots[slot] !== ABSENT) slot = (slot + 1) & mask;
    set.slots[slot] = id;
  }
}

export function addText(set: TextSet, bytes: Uint8Array, start: number, end: number): number {
  const hash = hashBytes(bytes, start, end);
  const slot = slotOf(set, hash, bytes, start, end);
  if (set.slots[slot] !== ABSENT) return set.slots[slot];
  const id = set.size++;
  const at = set.offsets[id];
  if (at + end - start > set.bytes.length) set.bytes = grown(set.bytes, at + end - start);
  copyBytes(bytes, start, end, set.bytes, at);
  set.offsets[id + 1] = at + end - start;
  set.hashes[id] = hash;
  set.slots[slot] = id;
  if (set.size === set.hashes.length) grow(set);
  return id;
}

/** The strings by number, followed by one NULL if asked. */
export function textsOf({ size, offsets, bytes }: TextSet, withNull: boolean): TextVector {
  const used = bytes.subarray(0, offsets[size]);
  if (!withNull) return textVector(offsets.subarray(0, size + 1), used);
  const extended = offsets.slice(0, size + 2).fill(offsets[size], size);
  return textVector(extended, used, new Uint8Array(size + 1).fill(1, size));
}
