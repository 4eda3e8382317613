// Integer keys as words. A coding takes only as many words as the keys so far need, since fewer are quicker to hash.

import { type Allocator, arena, copyArray, scratch } from '../../columnar/allocator.js';
import { bit, unrolledLoop } from '../../columnar/loops.js';
import { eitherFlag, negatedFlags, unlessEmpty } from '../../columnar/null-flags.js';
import { asInt32, flatten } from '../../columnar/select.js';
import { inSlices, type SliceLoop } from '../../columnar/slices.js';
import { numberRange } from '../../columnar/statistics.js';
import type { Nulls, NumberLane, NumberVector, Rows, Vector, WideVector } from '../../columnar/vector.js';
import { baseOf, indexesOf, layoutOf, numberVector } from '../../columnar/vector.js';
import { fillWhere, integersOfWords, integerWords, signWords } from '../../columnar/words.js';
import { js } from '../../core/code.js';
import type { DataType } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';

export type IntegerCoding = Readonly<{
  kind: 'integers';
  wordCount: number;
  /** Set once there are NULLs among keys of one word. It is below all of them, and takes the place of a NULL. */
  standIn?: number;
  /**
   * Set where no value can stand in for NULLs, which a further word then marks. These are the other words of a NULL. They are those of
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

type StandInLoop = SliceLoop<
  [rows: Rows | undefined, values: NumberLane, nulls: Nulls, standIn: number, words: Int32Array]
>;

const standInLoops = new Map<string, StandInLoop>();

/** The loop stops with -1 after a value that is not above the stand-in. */
function standInLoopFor(vector: Vector): StandInLoop {
  const layout = layoutOf(vector);
  if (!standInLoops.has(layout)) {
    const body = js`const at = ${vector.form === 'indexed' ? js`rows[i]` : js`i`}, value = values[at];
      const nullMask = ${baseOf(vector).nulls ? js`0 - nulls[at]` : js`0`};
      words[i] = value ^ ((value ^ standIn) & nullMask);
      carried |= (0 - ((value <= standIn) | 0)) & ~nullMask;`;
    standInLoops.set(layout, unrolledLoop(js`placeStandIn`, js`rows, values, nulls, standIn, words`, body, layout));
  }
  return standInLoops.get(layout)!;
}

/** The words of 32-bit keys in one pass. Undefined for other keys, and unless the coding has a stand-in that suits them. */
export function wordsWithStandIn(vector: Vector, { standIn }: IntegerCoding): Int32Array | undefined {
  const base = baseOf(vector);
  if (standIn === undefined || base.form !== 'number' || !(base.values instanceof Int32Array)) return undefined;
  const words = scratch.allocate(Int32Array, vector.length);
  const outcome = inSlices(
    standInLoopFor(vector),
    words.length,
    indexesOf(vector),
    base.values,
    base.nulls,
    standIn,
    words,
  );
  return outcome < 0 ? undefined : words;
}

/** It leaves room for lower keys, but hardly widens the range that direct slots must cover. */
function standInBelow(ranges: readonly (readonly [min: number, max: number])[]): number | undefined {
  const min = Math.min(...ranges.map(([least]) => least));
  const max = Math.max(...ranges.map(([, greatest]) => greatest));
  if (min > max) return -1;
  const standIn = min - 1 - Math.ceil((max - min) / 8);
  return standIn >= -MAX_INT - 1 ? standIn : undefined;
}

const flagEqual = unrolledLoop<[words: Int32Array, value: number, flags: Uint8Array]>(
  js`flagEqual`,
  js`words, value, flags`,
  js`flags[i] = (words[i] === value) | 0;`,
);

function flagsOfEqual(words: Int32Array, value: number, allocator: Allocator): Uint8Array {
  const flags = allocator.allocate(Uint8Array, words.length);
  inSlices(flagEqual, words.length, words, value, flags);
  return flags;
}

/** One batch of a key column. */
export class IntegerKeys {
  readonly #words: readonly Int32Array[];
  readonly #nulls: Nulls;

  constructor(vector: Vector, type: DataType) {
    const flat = flatten(vector) as NumberVector | WideVector;
    this.#words = integerWords(flat, type);
    this.#nulls = unlessEmpty(flat.nulls);
  }

  /**
   * `coding` itself if it can hold these keys, and otherwise one that can hold both its own and these. It gets a stand-in
   * only if `storedWords` can give the first words of its own keys.
   */
  widened(coding: IntegerCoding | undefined, storedWords?: () => Int32Array): IntegerCoding {
    let wordCount = coding?.wordCount ?? 1;
    while (widerThan(wordCount, this.#words, this.#nulls)) wordCount *= 2;
    const hadNulls = coding?.nullWords !== undefined || coding?.standIn !== undefined;
    const hasNulls = this.#nulls !== null || hadNulls;
    if (hasNulls && wordCount === 1 && storedWords && !coding?.nullWords) {
      const range = numberRange(this.#words[0], this.#nulls);
      if (coding?.standIn !== undefined && coding.standIn < range[0]) return coding;
      const standIn = standInBelow([range, numberRange(storedWords(), null)]);
      if (standIn !== undefined) return { kind: 'integers', wordCount, standIn };
    } else if (wordCount === coding?.wordCount && hasNulls === hadNulls) return coding;
    const row = this.#nulls?.indexOf(0) ?? 0;
    const nullWords = hasNulls ? this.#fitted(wordCount).map((words) => words[row] ?? 0) : undefined;
    return { kind: 'integers', wordCount, nullWords };
  }

  /** Flags of the rows that `coding` cannot hold, and that therefore equal none of its keys. */
  misfits({ wordCount, nullWords, standIn }: IntegerCoding): Uint8Array[] {
    const flags = [widerThan(wordCount, this.#words, this.#nulls)];
    if (standIn !== undefined) {
      const equal = flagsOfEqual(this.#words[0], standIn, scratch);
      flags.push(this.#nulls ? negatedFlags(eitherFlag(negatedFlags(equal), this.#nulls)!) : equal);
    } else if (!nullWords && this.#nulls) flags.push(this.#nulls);
    return flags.filter((each) => each instanceof Uint8Array);
  }

  wordsIn({ wordCount, nullWords, standIn }: IntegerCoding): Int32Array[] {
    const fitted = this.#fitted(wordCount);
    const nulls = this.#nulls;
    if (nulls && standIn !== undefined) {
      const words = copyArray(fitted[0], scratch);
      fillWhere(nulls, standIn, words);
      return [words];
    }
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
  { wordCount, nullWords, standIn }: IntegerCoding,
  words: readonly Int32Array[],
  type: DataType,
): Vector {
  const asBytes = (values: Int32Array) => {
    const bytes = arena.allocate(Uint8Array, values.length);
    bytes.set(values);
    return bytes;
  };
  const marked = nullWords ? asBytes(words[wordCount]) : null;
  const nulls = standIn === undefined ? marked : flagsOfEqual(words[0], standIn, arena);
  if (type.kind === 'boolean') return numberVector(asBytes(words[0]), nulls);
  return integersOfWords(words.slice(0, wordCount), nulls, arena);
}
