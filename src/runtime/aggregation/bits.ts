// AND, OR and XOR of the bits of integers and of bitmaps, on 32-bit words.
import { arena, grown, scratch, tabulate } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { unlessEmpty } from '../../columnar/null-flags.js';
import { flatten, rowsInBase } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { NumberVector, TextVector, Vector, WideVector } from '../../columnar/vector.js';
import { baseOf, textVector } from '../../columnar/vector.js';
import { integersOfWords, integerWords, signWords } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { isBigValued } from '../../core/types.js';
import { BITMAP_BYTES } from '../../functions/aggregate/bitmaps.js';
import type { GroupedState } from './state.js';

export type BitOperator = 'and' | 'or' | 'xor';

/** The low and the high word, and whether the group has had a value. */
const STRIDE = 3;

/** `a OR b` is `a XOR b XOR (a AND b)`, so two masks choose among the operators without a branch. */
const combined = (a: number, b: number, xorMask: number, andMask: number) => ((a ^ b) & xorMask) ^ (a & b & andMask);

const masksOf = (operator: BitOperator) => [operator === 'and' ? 0 : -1, operator === 'xor' ? 0 : -1] as const;

function combineWords(
  start: number,
  end: number,
  _: number,
  low: Int32Array,
  high: Int32Array,
  groups: Int32Array,
  words: Int32Array,
  xorMask: number,
  andMask: number,
): number {
  for (let row = start; row < end; row++) {
    const at = groups[row] * STRIDE;
    words[at] = combined(words[at], low[row], xorMask, andMask);
    words[at + 1] = combined(words[at + 1], high[row], xorMask, andMask);
    words[at + 2] = 1;
  }
  return 0;
}

function readWords(
  start: number,
  end: number,
  _: number,
  words: Int32Array,
  low: Int32Array,
  high: Int32Array,
  nulls: Uint8Array,
) {
  for (let group = start; group < end; group++) {
    low[group] = words[group * STRIDE];
    high[group] = words[group * STRIDE + 1];
    nulls[group] = bit(words[group * STRIDE + 2] !== 1);
  }
  return 0;
}

abstract class Words {
  protected words = new Int32Array(0);

  constructor(protected readonly operator: BitOperator) {}

  get byteSize(): number {
    return this.words.byteLength;
  }

  protected reserve(length: number): void {
    if (length > this.words.length) this.words = grown(this.words, length, this.operator === 'and' ? -1 : 0);
  }
}

export class IntegerBits extends Words implements GroupedState {
  constructor(
    operator: BitOperator,
    private readonly type: DataType,
  ) {
    super(operator);
  }

  add([values]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    this.reserve(groupCount * STRIDE);
    const [low, high = signWords(low)] = integerWords(flatten(values) as NumberVector | WideVector, this.type);
    inSlices(combineWords, groups.length, low, high, groups, this.words, ...masksOf(this.operator));
  }

  result(groupCount: number): Vector {
    this.reserve(groupCount * STRIDE);
    const low = arena.allocate(Int32Array, groupCount);
    const high = arena.allocate(Int32Array, groupCount);
    const nulls = arena.allocate(Uint8Array, groupCount);
    inSlices(readWords, groupCount, this.words, low, high, nulls);
    return integersOfWords(isBigValued(this.type) ? [low, high] : [low], unlessEmpty(nulls), arena);
  }
}

const BITMAP_WORDS = BITMAP_BYTES / 4;

export class Bitmaps extends Words implements GroupedState {
  add([bitmaps]: readonly Vector[], groups: Int32Array, groupCount: number): void {
    this.reserve(groupCount * BITMAP_WORDS);
    const { words } = this;
    const { bytes, offsets } = baseOf(bitmaps) as TextVector;
    const rows = rowsInBase(bitmaps);
    const [xorMask, andMask] = masksOf(this.operator);
    // A bitmap is cut or padded to its full size, and lies on a word's boundary here.
    const own = scratch.allocate(Int32Array, BITMAP_WORDS);
    const ownBytes = new Uint8Array(own.buffer, own.byteOffset, BITMAP_BYTES);
    for (let i = 0; i < groups.length; i++) {
      const given = bytes.subarray(offsets[rows[i]], Math.min(offsets[rows[i] + 1], offsets[rows[i]] + BITMAP_BYTES));
      ownBytes.fill(0, given.length).set(given);
      const first = groups[i] * BITMAP_WORDS;
      for (let at = 0; at < BITMAP_WORDS; at++)
        words[first + at] = combined(words[first + at], own[at], xorMask, andMask);
    }
  }

  result(groupCount: number): Vector {
    this.reserve(groupCount * BITMAP_WORDS);
    return textVector(
      tabulate(Int32Array, groupCount + 1, (group) => group * BITMAP_BYTES),
      new Uint8Array(this.words.buffer, this.words.byteOffset, groupCount * BITMAP_BYTES),
    );
  }
}
