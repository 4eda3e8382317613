// Gives each distinct key an id, from 0 in order of arrival. A key is a row of columns of any types, and NULLs are equal.
// Grouping, DISTINCT and joins all rest on it. Each column becomes a few words, and a key table numbers those.

import { byteSize, scratch, withScratch } from '../../columnar/allocator.js';
import { flatten, pick, scatter } from '../../columnar/select.js';
import { createTextSet, NOT_FOUND, trimmedSet } from '../../columnar/text-set.js';
import { vectorOf } from '../../columnar/values.js';
import type { NumberVector, Vector } from '../../columnar/vector.js';
import { isShared, storedChildTypes } from '../../columnar/vector.js';
import { doublesOfWords, doubleWords, fillWhere } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { isFloating, isNumberLike, isText } from '../../core/types.js';
import type { EntryCoding } from './entry-coding.js';
import { EntryCoder } from './entry-coding.js';
import { repeatsEntries } from './entry-memo.js';
import type { IntegerCoding } from './integer-coding.js';
import { decodeIntegers, IntegerKeys, wordsWithStandIn } from './integer-coding.js';
import { rowsPassing, sieveOf } from './key-sieve.js';
import type { KeyTable } from './key-table.js';
import { addKeys, createKeyTable, findKeys, forLookup, storedKeysOf } from './key-table.js';

type Coding = IntegerCoding | EntryCoding | Readonly<{ kind: 'doubles' }>;

/** Plain data, from which any thread can make a KeyFinder. `parts` has the indexes of the nested columns' parts. */
export type KeyIndexState = Readonly<{
  size: number;
  codings: readonly Coding[];
  /** Absent if the codes of the only column are the ids. */
  table: KeyTable | undefined;
  /** Set for a hashed table. */
  sieve: Int32Array | undefined;
  parts: readonly (KeyIndexState | undefined)[];
}>;

const hasParts = (type: DataType) => !isText(type) && !isNumberLike(type);

function wordCountOf(coding: Coding): number {
  if (coding.kind === 'integers') return coding.wordCount + (coding.nullWords ? 1 : 0);
  return coding.kind === 'doubles' ? 2 : 1;
}

export class KeyIndex {
  #size = 0;
  /** Chosen by the first keys that arrive. */
  #codings: Coding[] = [];
  #table: KeyTable | undefined;
  readonly #coders: (EntryCoder | undefined)[] = [];
  readonly #parts: readonly (KeyIndex | undefined)[];
  #hashesEntries = false;

  /** An index that `isOnlyAddedTo` has no `state`, and may be quicker for it. */
  constructor(
    private readonly types: readonly DataType[],
    private readonly isOnlyAddedTo = true,
    private readonly expectedSize = 0,
  ) {
    this.#parts = types.map((type) =>
      hasParts(type) ? new KeyIndex(storedChildTypes(type), isOnlyAddedTo) : undefined,
    );
  }

  get size(): number {
    return this.#size;
  }

  /** Whether finding an id is cheap however many keys there are. */
  get isDirect(): boolean {
    return this.#table?.lookup !== 'hashed' && !this.#hashesEntries;
  }

  get byteSize(): number {
    const parts = this.#parts.reduce((sum, part) => sum + (part?.byteSize ?? 0), 0);
    return byteSize([this.#table, this.#codings]) + parts;
  }

  get state(): KeyIndexState {
    return {
      size: this.#size,
      codings: this.#codings.map((coding) =>
        coding.kind === 'entries' ? { ...coding, own: trimmedSet(coding.own) } : coding,
      ),
      table: this.#table && forLookup(this.#table),
      sieve: this.#table?.lookup === 'hashed' ? sieveOf(storedKeysOf(this.#table)) : undefined,
      parts: this.#parts.map((part) => part?.state),
    };
  }

  /** Gives each row's id in scratch space, and adds the keys that are new. */
  add(keys: readonly Vector[], rowCount: number): Int32Array {
    if (rowCount === 0 || keys.length === 0) {
      this.#size = Math.max(this.#size, Math.min(1, rowCount));
      return scratch.allocate(Int32Array, rowCount).fill(0);
    }
    if (this.#codings.length === 0) this.#start(keys);
    const words = this.#wordsOf(keys);
    if (!this.#table) {
      this.#size = this.#coders[0]!.coding.own.size;
      return words[0];
    }
    const ids = scratch.allocate(Int32Array, rowCount);
    addKeys(this.#table, words, ids);
    this.#size = this.#table.size;
    return ids;
  }

  /** The keys by id. */
  keys(): Vector[] {
    if (this.#codings.length === 0) return this.types.map((type) => vectorOf([], type));
    if (!this.#table) return [this.#coders[0]!.decode()];
    return this.#wordsByColumn().map((words, i) => {
      const coding = this.#codings[i];
      if (coding.kind === 'integers') return decodeIntegers(coding, words, this.types[i]);
      return coding.kind === 'doubles' ? doublesOfWords(words) : this.#coders[i]!.decode(words[0]);
    });
  }

  #start(keys: readonly Vector[]): void {
    this.#codings = this.types.map((type, i): Coding => {
      const key = keys[i];
      const shared = isShared(key) ? key.base : undefined;
      if (isFloating(type)) return { kind: 'doubles' };
      if (isNumberLike(type) && !shared) return { kind: 'integers', wordCount: 1 };
      const coding: EntryCoding = { kind: 'entries', shared, own: createTextSet() };
      const part = this.#parts[i];
      this.#coders[i] = new EntryCoder(coding, type, 'add', part && ((parts, count) => part.add(parts, count)));
      return coding;
    });
    const [first] = this.#codings;
    const codesAreIds = this.types.length === 1 && first.kind === 'entries' && !first.shared;
    if (!codesAreIds) this.#table = this.#newTable();
  }

  #newTable(): KeyTable {
    const wordCount = this.#codings.reduce((sum, coding) => sum + wordCountOf(coding), 0);
    return createKeyTable(wordCount, this.isOnlyAddedTo, this.expectedSize);
  }

  #wordsByColumn(): Int32Array[][] {
    const stored = storedKeysOf(this.#table!);
    return this.#codings.map((coding) => stored.splice(0, wordCountOf(coding)));
  }

  #wordsOf(keys: readonly Vector[]): Int32Array[] {
    return keys.flatMap((key, i) => {
      const coding = this.#codings[i];
      if (coding.kind === 'doubles') return doubleWords(flatten(key) as NumberVector);
      if (coding.kind === 'entries') {
        this.#hashesEntries ||= !repeatsEntries(key);
        return this.#coders[i]!.codesOf(key);
      }
      const words = wordsWithStandIn(key, coding);
      if (words) return words;
      const integers = new IntegerKeys(key, this.types[i]);
      const widened = integers.widened(coding, () => this.#wordsByColumn()[i][0]);
      if (widened !== coding) this.#recode(i, coding, widened);
      return integers.wordsIn(widened);
    });
  }

  /** Enters the keys so far into a table in which one column has more words. They keep their ids. */
  #recode(column: number, old: IntegerCoding, widened: IntegerCoding): void {
    const { size, rowCount } = this.#table!;
    const words = this.#wordsByColumn();
    const type = this.types[column];
    this.#codings[column] = widened;
    this.#table = this.#newTable();
    this.#table.rowCount = rowCount;
    if (size === 0) return;
    withScratch(() => {
      words[column] = new IntegerKeys(decodeIntegers(old, words[column], type), type).wordsIn(widened);
      addKeys(this.#table!, words.flat(), scratch.allocate(Int32Array, size));
    });
  }
}

const MAX_SIEVED_SHARE = 0.65;
const MIN_TELLING_ROWS = 1024;

/** Looks keys up in an index that another thread may have made. */
export class KeyFinder {
  readonly #coders: readonly (EntryCoder | undefined)[];
  /** Unset once most rows have passed the sieve. */
  #maySieve = true;

  constructor(
    private readonly types: readonly DataType[],
    private readonly state: KeyIndexState,
  ) {
    this.#coders = state.codings.map((coding, i) => {
      if (coding.kind !== 'entries') return undefined;
      const partState = state.parts[i];
      const part = partState && new KeyFinder(storedChildTypes(types[i]), partState);
      return new EntryCoder(coding, types[i], 'find', part && ((parts, count) => part.find(parts, count)));
    });
  }

  /** Gives each row's id, or NOT_FOUND, in scratch space. */
  find(keys: readonly Vector[], rowCount: number): Int32Array {
    const { size, codings, table, sieve } = this.state;
    if (size === 0 || keys.length === 0) return scratch.allocate(Int32Array, rowCount).fill(size === 0 ? NOT_FOUND : 0);
    if (!table) return this.#coders[0]!.codesOf(keys[0]);
    const misfits: Uint8Array[] = [];
    const words = keys.flatMap((key, i) => {
      const coding = codings[i];
      if (coding.kind === 'doubles') return doubleWords(flatten(key) as NumberVector);
      // An entry that is not found has a code that no key has.
      if (coding.kind === 'entries') return this.#coders[i]!.codesOf(key);
      const integers = new IntegerKeys(key, this.types[i]);
      misfits.push(...integers.misfits(coding));
      return integers.wordsIn(coding);
    });
    const ids = scratch.allocate(Int32Array, rowCount);
    if (sieve && this.#maySieve) this.#findThroughSieve(sieve, words, ids);
    else findKeys(table, words, ids);
    for (const flags of misfits) fillWhere(flags, NOT_FOUND, ids);
    return ids;
  }

  #findThroughSieve(sieve: Int32Array, words: readonly Int32Array[], ids: Int32Array): void {
    const rows = rowsPassing(sieve, words);
    this.#maySieve = rows.length <= ids.length * MAX_SIEVED_SHARE || ids.length < MIN_TELLING_ROWS;
    const found = scratch.allocate(Int32Array, rows.length);
    findKeys(
      this.state.table!,
      words.map((all) => pick(all, rows, scratch)),
      found,
    );
    scatter(found, rows, ids.fill(NOT_FOUND));
  }
}
