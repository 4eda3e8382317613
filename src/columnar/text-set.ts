// A set of byte strings that numbers them as they arrive. Its state is typed arrays, so that threads can share it.
import { grown, heap } from './allocator.js';
import { copyWords, viewOf } from './select.js';
import { type Rows, type TextVector, textVector } from './vector.js';

/** A slot is two words: a string's number, or ABSENT, and its hash. */
export type TextSet = { size: number; slots: Int32Array; offsets: Int32Array; bytes: Uint8Array };

const ABSENT = -1;
export const NULL_TEXT = -2;

export const createTextSet = (): TextSet => ({
  size: 0,
  slots: new Int32Array(32).fill(ABSENT),
  offsets: new Int32Array(9),
  bytes: new Uint8Array(64),
});

const mix = (hash: number, word: number) => Math.imul(hash ^ (hash >>> 15) ^ word, 0x9e3779b1);

function hashText(view: DataView, start: number, end: number): number {
  let hash = Math.imul(end - start, 0x85ebca6b);
  if (end - start < 4) for (let at = start; at < end; at++) hash = mix(hash, view.getUint8(at));
  else {
    for (let at = start; at < end - 4; at += 4) hash = mix(hash, view.getInt32(at, true));
    hash = mix(hash, view.getInt32(end - 4, true));
  }
  hash = mix(hash, 0);
  return hash ^ (hash >>> 15);
}

export function equalWords(a: DataView, start: number, end: number, b: DataView, shift: number): boolean {
  let at = start;
  for (; at + 4 <= end; at += 4) if (a.getInt32(at, true) !== b.getInt32(at + shift, true)) return false;
  for (; at < end; at++) if (a.getUint8(at) !== b.getUint8(at + shift)) return false;
  return true;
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

function grow(set: TextSet): void {
  const old = set.slots;
  const slots = heap.allocate(Int32Array, old.length * 2).fill(ABSENT);
  const mask = slots.length - 2;
  for (let from = 0; from < old.length; from += 2) {
    if (old[from] === ABSENT) continue;
    let slot = old[from + 1] & mask;
    while (slots[slot] !== ABSENT) slot = (slot + 2) & mask;
    slots[slot] = old[from];
    slots[slot + 1] = old[from + 1];
  }
  set.slots = slots;
  set.offsets = grown(set.offsets, 0);
}

/**
 * Writes the number of each of `rows`, or of the vector's first rows, to `codes`, and NULL_TEXT for a NULL.
 * A new string is added while the set has fewer than `capacity`, and is otherwise ABSENT.
 */
export function codeTexts(
  set: TextSet,
  { bytes, offsets, nulls }: TextVector,
  rows: Rows | undefined,
  codes: Int32Array,
  capacity = Number.POSITIVE_INFINITY,
): void {
  const source = viewOf(bytes);
  let stored = viewOf(set.bytes);
  for (let i = 0, previous = -1; i < codes.length; i++) {
    const row = rows ? rows[i] : i;
    if (row === previous || nulls?.[row]) {
      codes[i] = row === previous ? codes[i - 1] : NULL_TEXT;
      previous = row;
      continue;
    }
    previous = row;
    const start = offsets[row];
    const end = offsets[row + 1];
    const hash = hashText(source, start, end);
    const { slots, offsets: starts } = set;
    const mask = slots.length - 2;
    let slot = hash & mask;
    let id = slots[slot];
    while (
      id !== ABSENT &&
      !(
        slots[slot + 1] === hash &&
        starts[id + 1] - starts[id] === end - start &&
        equalWords(source, start, end, stored, starts[id] - start)
      )
    ) {
      slot = (slot + 2) & mask;
      id = slots[slot];
    }
    if (id === ABSENT && set.size < capacity) {
      id = slots[slot] = set.size++;
      slots[slot + 1] = hash;
      starts[id + 1] = starts[id] + end - start;
      if (starts[id + 1] > set.bytes.length) stored = viewOf((set.bytes = grown(set.bytes, starts[id + 1])));
      copyWords(source, start, end, stored, starts[id]);
      if (set.size * 4 === slots.length) grow(set);
    }
    codes[i] = id;
  }
}

/** Like `codeTexts`, with hashes for numbers. */
export function hashTexts({ bytes, offsets, nulls }: TextVector, rows: Rows | undefined, codes: Int32Array): void {
  const source = viewOf(bytes);
  for (let i = 0; i < codes.length; i++) {
    const row = rows ? rows[i] : i;
    codes[i] = nulls?.[row] ? NULL_TEXT : hashText(source, offsets[row], offsets[row + 1]);
  }
}

/** The strings by number, followed by one NULL if asked. */
export function textsOf({ size, offsets, bytes }: TextSet, withNull: boolean): TextVector {
  const used = bytes.subarray(0, offsets[size]);
  if (!withNull) return textVector(offsets.subarray(0, size + 1), used);
  const extended = offsets.slice(0, size + 2).fill(offsets[size], size);
  return textVector(extended, used, new Uint8Array(size + 1).fill(1, size));
}
