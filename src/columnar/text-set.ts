// A set of byte strings that gives each a code, from 0 in order of arrival. NULL is one of them.
// Its state is typed arrays, so that threads can share it.
// Rows are hashed first, then the memory that each will need is read once, and only then are they compared. Those reads
// do not depend on one another, so the processor waits for many cache misses at once.

import { arena, grown } from './allocator.js';
import { equalWords } from './bytes.js';
import { copyWords, viewOf } from './select.js';
import { inSlices } from './slices.js';
import { hashTexts } from './text-hash.js';
import type { TextSet, TextVector } from './vector.js';
import { textVector } from './vector.js';

export const NOT_FOUND = -1;

const NO_NULLS = new Uint8Array(0);
/** The reads for this many rows are still in the processor's cache when the rows are compared. */
const ROWS_PER_ROUND = 256;
/** A smaller set stays in that cache anyway. */
const MIN_PREFETCHED_SIZE = 8192;

export const createTextSet = (): TextSet => ({
  size: 0,
  slots: new Int32Array(16),
  offsets: new Int32Array(8),
  bytes: new Uint8Array(64),
  nullCode: NOT_FOUND,
});

/** Keeps V8 from dropping reads whose values nothing needs. */
const prefetched = new Int32Array(1);

function prefetch(
  start: number,
  end: number,
  hashes: Int32Array,
  { slots, offsets, bytes }: TextSet,
  places: Int32Array,
) {
  const mask = slots.length - 2;
  const last = bytes.length - 1;
  let sum = 0;
  for (let i = start; i < end; i++) sum ^= slots[hashes[i] & mask];
  for (let i = start; i < end; i++) {
    let slot = hashes[i] & mask;
    while (slots[slot + 1] !== hashes[i] && slots[slot] !== 0) slot = (slot + 2) & mask;
    places[i] = slots[slot];
  }
  for (let i = start; i < end; i++) places[i] = offsets[Math.max(places[i] - 1, 0)];
  for (let i = start; i < end; i++) sum ^= bytes[Math.min(places[i], last)] ^ bytes[Math.min(places[i] + 48, last)];
  prefetched[0] = sum;
}

/** The slot that holds the string, or the empty one where it belongs. */
function slotOf(
  slots: Int32Array,
  starts: Int32Array,
  stored: DataView,
  hash: number,
  source: DataView,
  start: number,
  end: number,
): number {
  const mask = slots.length - 2;
  for (let slot = hash & mask; ; slot = (slot + 2) & mask) {
    const next = slots[slot];
    if (next === 0) return slot;
    if (slots[slot + 1] !== hash) continue;
    const at = starts[next - 1];
    if (starts[next] - at === end - start && equalWords(source, start, end, stored, (at - start) | 0)) return slot;
  }
}

/** The arrays of one call, which its loops get without looking into a vector. */
class Input {
  readonly source: DataView;
  readonly offsets: Int32Array;
  readonly nulls: Uint8Array;
  constructor(
    texts: TextVector,
    readonly rows: Int32Array,
    readonly hashes: Int32Array,
    readonly codes: Int32Array,
  ) {
    this.source = viewOf(texts.bytes);
    this.offsets = texts.offsets;
    this.nulls = texts.nulls ?? NO_NULLS;
  }
}

function findRound(start: number, end: number, input: Input, set: TextSet, stored: DataView): void {
  const { source, offsets, nulls, rows, hashes, codes } = input;
  const { slots, offsets: starts, nullCode } = set;
  const hasNulls = nulls.length > 0;
  for (let i = start; i < end; i++) {
    const row = rows[i];
    if (hasNulls && nulls[row] !== 0) codes[i] = nullCode;
    else codes[i] = slots[slotOf(slots, starts, stored, hashes[i], source, offsets[row], offsets[row + 1])] - 1;
  }
}

/** The set must have room for all of the round's rows. */
function addRound(start: number, end: number, input: Input, set: TextSet, stored: DataView): void {
  const { source, offsets, nulls, rows, hashes, codes } = input;
  const { slots, offsets: starts } = set;
  const hasNulls = nulls.length > 0;
  let { size } = set;
  for (let i = start; i < end; i++) {
    const row = rows[i];
    if (hasNulls && nulls[row] !== 0) {
      if (set.nullCode === NOT_FOUND) {
        // It keeps its length, so that values of one width stay evenly spaced.
        starts[size + 1] = starts[size] + offsets[row + 1] - offsets[row];
        set.nullCode = size++;
      }
      codes[i] = set.nullCode;
      continue;
    }
    const from = offsets[row];
    const to = offsets[row + 1];
    const slot = slotOf(slots, starts, stored, hashes[i], source, from, to);
    if (slots[slot] === 0) {
      copyWords(source, from, to, stored, starts[size]);
      starts[size + 1] = starts[size] + to - from;
      slots[slot] = ++size;
      slots[slot + 1] = hashes[i];
    }
    codes[i] = slots[slot] - 1;
  }
  set.size = size;
}

function moveSlots(start: number, end: number, _: number, old: Int32Array, slots: Int32Array): number {
  const mask = slots.length - 2;
  for (let from = start * 2; from < end * 2; from += 2) {
    if (old[from] === 0) continue;
    let slot = old[from + 1] & mask;
    while (slots[slot] !== 0) slot = (slot + 2) & mask;
    slots[slot] = old[from];
    slots[slot + 1] = old[from + 1];
  }
  return 0;
}

/** Makes room for this many strings in all, with at most half of the slots in use. */
export function reserveTexts(set: TextSet, size: number): void {
  if (size >= set.offsets.length) set.offsets = grown(set.offsets, size + 1);
  if (size * 4 <= set.slots.length) return;
  const old = set.slots;
  set.slots = arena.allocate(Int32Array, 2 ** Math.ceil(Math.log2(size * 4)));
  inSlices(moveSlots, old.length / 2, old, set.slots);
}

function byteCountOf(start: number, end: number, { offsets, rows }: Input): number {
  let byteCount = 0;
  for (let i = start; i < end; i++) byteCount += offsets[rows[i] + 1] - offsets[rows[i]];
  return byteCount;
}

/** Writes the code of each of `rows` to `codes`, and adds the strings that are new. `hashes` are from `hashTexts`. */
export function addTexts(
  set: TextSet,
  texts: TextVector,
  rows: Int32Array,
  codes: Int32Array,
  hashes = hashTexts(texts, rows),
): void {
  const input = new Input(texts, rows, hashes, codes);
  let stored = viewOf(set.bytes);
  for (let start = 0; start < rows.length; start += ROWS_PER_ROUND) {
    const end = Math.min(rows.length, start + ROWS_PER_ROUND);
    reserveTexts(set, set.size + end - start);
    const byteCount = set.offsets[set.size] + byteCountOf(start, end, input);
    if (byteCount > set.bytes.length) {
      set.bytes = grown(set.bytes, byteCount);
      stored = viewOf(set.bytes);
    }
    if (set.size >= MIN_PREFETCHED_SIZE) prefetch(start, end, hashes, set, codes);
    addRound(start, end, input, set, stored);
  }
}

/** Writes the code of each of `rows`, or NOT_FOUND, to `codes`. */
export function findTexts(
  shared: TextSet,
  texts: TextVector,
  rows: Int32Array,
  codes: Int32Array,
  hashes = hashTexts(texts, rows),
): void {
  // A set that came in a message has another hidden class than one that was made here.
  const { size, slots, offsets, bytes, nullCode } = shared;
  const set: TextSet = { size, slots, offsets, bytes, nullCode };
  const input = new Input(texts, rows, hashes, codes);
  const stored = viewOf(bytes);
  for (let start = 0; start < rows.length; start += ROWS_PER_ROUND) {
    const end = Math.min(rows.length, start + ROWS_PER_ROUND);
    if (size >= MIN_PREFETCHED_SIZE) prefetch(start, end, hashes, set, codes);
    findRound(start, end, input, set, stored);
  }
}

/** The set without its spare room. Nothing more may be added to it. */
export const trimmedSet = (set: TextSet): TextSet => ({
  ...set,
  offsets: set.offsets.subarray(0, set.size + 1),
  bytes: set.bytes.subarray(0, set.offsets[set.size] + 1),
});

/** The strings by code. */
export function textsOf({ size, offsets, bytes, nullCode }: TextSet): TextVector {
  const nulls = nullCode === NOT_FOUND ? null : new Uint8Array(size).fill(1, nullCode, nullCode + 1);
  return textVector(offsets.subarray(0, size + 1), bytes.subarray(0, offsets[size]), nulls);
}
