// Integer keys as words. A coding takes only as many words as the keys so far need, since fewer are quicker to hash.

import { arena, copyArray, scratch } from '../../columnar/allocator.js';
import { bit } from '../../columnar/loops.js';
import { asInt32, flatten } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import type { Nulls, NumberVector, Vector, WideVector } from '../../columnar/vector.js';
import { numberVector } from '../../columnar/vector.js';
import { fillWhere, integersOfWords, integerWords, signWords } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';

export type IntegerCoding = Readonly<{
  kind: 'integers';
  wordCount: number;
  /**
   * Set once there are NULLs, which a further word then marks. These are the other words of a NULL. They are those of
   * some real key, so that NULLs do not widen the range of the keys.
   */
  nullWords?: readonly number[];
}>;

const NO_NULLS = new Uint8Array(0);

/** Flags the rows whose word is more than the sign of the one below it, and gives 1 if there are any. */
function flagWide(
  start: number,
  end: number,
  found: number,
  below: Int32Array,
  words: Int32Array,
  nulls: Uint8Array,
  flags: Uint8Array,
): number {
  const hasNulls = nulls.length > 0;
  let any = found;
  for (let row = start; row < end; row++) {
    const isWide = bit(words[row] !== below[row] >> 31) & (hasNulls ? nulls[row] ^ 1 : 1);
    flags[row] |= isWide;
    any |= isWide;
  }
  return any;
}

/** The rows whose value needs more than `wordCount` words, if there are any. */
function widerThan(wordCount: number, words: readonly Int32Array[], nulls: Nulls): Uint8Array | undefined {
  if (words.length <= wordCount) return undefined;
  const flags = scratch.allocate(Uint8Array, words[0].length).fill(0);
  let any = 0;
  for (let j = wordCount; j < words.length; j++)
    any |= inSlices(flagWide, flags.length, words[j - 1], words[j], nulls ?? NO_NULLS, flags);
  return any ? flags : undefined;
}

/** One batch of a key column. */
export class IntegerKeys {
  readonly #words: readonly Int32Array[];
  readonly #nulls: Nulls;

  constructor(vector: Vector, type: DataType) {
    const flat = flatten(vector) as NumberVector | WideVector;
    this.#words = integerWords(flat, type);
    this.#nulls = flat.nulls?.includes(1) ? flat.nulls : null;
  }

  /** `coding` itself if it can hold these keys, and otherwise one that can hold both its own and these. */
  widened(coding: IntegerCoding | undefined): IntegerCoding {
    let wordCount = coding?.wordCount ?? 1;
    while (widerThan(wordCount, this.#words, this.#nulls)) wordCount *= 2;
    const hasNulls = this.#nulls !== null || coding?.nullWords !== undefined;
    if (wordCount === coding?.wordCount && hasNulls === (coding.nullWords !== undefined)) return coding;
    const row = this.#nulls?.indexOf(0) ?? 0;
    const nullWords = hasNulls ? this.#fitted(wordCount).map((words) => words[row] ?? 0) : undefined;
    return { kind: 'integers', wordCount, nullWords };
  }

  /** Flags of the rows that `coding` cannot hold, and that therefore equal none of its keys. */
  misfits({ wordCount, nullWords }: IntegerCoding): Uint8Array[] {
    const flags = [widerThan(wordCount, this.#words, this.#nulls), nullWords ? null : this.#nulls];
    return flags.filter((each) => each instanceof Uint8Array);
  }

  wordsIn({ wordCount, nullWords }: IntegerCoding): Int32Array[] {
    const fitted = this.#fitted(wordCount);
    const nulls = this.#nulls;
    if (!nullWords) return fitted;
    if (!nulls) return [...fitted, scratch.allocate(Int32Array, fitted[0].length).fill(0)];
    const filled = fitted.map((words) => copyArray(words, scratch));
    for (const [j, words] of filled.entries()) fillWhere(nulls, nullWords[j], words);
    return [...filled, asInt32(nulls)];
  }

  #fitted(wordCount: number): Int32Array[] {
    const words = this.#words.slice(0, wordCount);
    while (words.length < wordCount) words.push(signWords(words.at(-1)!));
    return words;
  }
}

export function decodeIntegers(
  { wordCount, nullWords }: IntegerCoding,
  words: readonly Int32Array[],
  type: DataType,
): Vector {
  const asBytes = (values: Int32Array) => {
    const bytes = arena.allocate(Uint8Array, values.length);
    bytes.set(values);
    return bytes;
  };
  const nulls = nullWords ? asBytes(words[wordCount]) : null;
  if (type.kind === 'boolean') return numberVector(asBytes(words[0]), nulls);
  return integersOfWords(words.slice(0, wordCount), nulls, arena);
}
