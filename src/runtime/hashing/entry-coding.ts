// Keys of any length as one word each: the code of their entry in a set of byte strings.
// Text is its own bytes. A nested value is the ids of its parts, which an index of their own gives out.

import { arena, scratch } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import { bit } from '../../columnar/loops.js';
import { valueHashes } from '../../columnar/row-hashes.js';
import { asInt32, flatten, gather, rowsInBase, scatter, slice } from '../../columnar/select.js';
import { inSlices } from '../../columnar/slices.js';
import { addTexts, findTexts, NOT_FOUND, textsOf } from '../../columnar/text-set.js';
import { vectorOf } from '../../columnar/values.js';
import type {
  FlatVector,
  IndexedVector,
  ListVector,
  Nulls,
  SharedVector,
  TextSet,
  TextVector,
  Vector,
} from '../../columnar/vector.js';
import { baseOf, indexedVector, isShared, limbsOf, textVector } from '../../columnar/vector.js';
import { asWide } from '../../columnar/words.js';
import type { DataType } from '../../core/types.js';
import { isText } from '../../core/types.js';
import { EntryMemo, repeatsEntries } from './entry-memo.js';
import { firstRows, rowsWhere } from './ids.js';
import { MAX_SIEVED_SIZE, TextSieve } from './text-sieve.js';

/**
 * If the first keys came from a shared dictionary, its codes are taken over as they are, and so cost nothing. The codes
 * of `own`, which has all other values, then follow them.
 */
export type EntryCoding = Readonly<{ kind: 'entries'; shared: SharedVector | undefined; own: TextSet }>;

/** Gives the ids of the fields of structs or of the elements of lists, or NOT_FOUND for those that are in no key. */
export type PartIds = (parts: readonly Vector[], count: number) => Int32Array;

const MIN_SIEVED_ROWS = 1024;

const bytesOf = (words: Int32Array) => new Uint8Array(words.buffer, words.byteOffset, words.byteLength);

function fixedWidthTexts(words: Int32Array, wordsPerRow: number, nulls: Nulls): TextVector {
  const offsets = scratch.allocate(Int32Array, words.length / wordsPerRow + 1);
  for (let row = 0; row < offsets.length; row++) offsets[row] = row * wordsPerRow * 4;
  return textVector(offsets, bytesOf(words), nulls);
}

function listsAsTexts({ offsets, elements, nulls, length }: ListVector, isMap: boolean, partIds: PartIds): TextVector {
  const used = slice(elements, offsets[0], offsets[length]);
  const ids = partIds([used], used.length);
  const byteOffsets = scratch.allocate(Int32Array, length + 1);
  for (let row = 0; row <= length; row++) byteOffsets[row] = (offsets[row] - offsets[0]) * 4;
  // Two maps are one key whatever the order of their entries.
  if (isMap) for (let row = 0; row < length; row++) ids.subarray(byteOffsets[row] / 4, byteOffsets[row + 1] / 4).sort();
  return textVector(byteOffsets, bytesOf(ids), nulls);
}

/** Byte strings that are equal exactly when the values are. They may lie in scratch space. */
export function identityTexts(vector: Vector, type: DataType, partIds?: PartIds): Vector {
  if (isText(type)) return vector;
  const flat = flatten(vector) as Exclude<FlatVector, TextVector>;
  if (flat.form === 'list') return listsAsTexts(flat, type.kind === 'map', partIds!);
  if (flat.form === 'struct') return fixedWidthTexts(partIds!(flat.fields, flat.length), 1, flat.nulls);
  return fixedWidthTexts(limbsOf(asWide(flat)), 4, flat.nulls);
}

function listSharedCodes(
  start: number,
  end: number,
  listedBefore: number,
  codes: Int32Array,
  entryCount: number,
  listed: Int32Array,
): number {
  let count = listedBefore;
  for (let row = start; row < end; row++) {
    listed[count] = codes[row];
    count += bit(codes[row] < entryCount);
  }
  return count;
}

/** Writes each row's place among the `sharedCount` listed entries and, after them, the own ones. */
function placeCodes(
  start: number,
  end: number,
  placedBefore: number,
  codes: Int32Array,
  entryCount: number,
  sharedCount: number,
  places: Int32Array,
): number {
  let placed = placedBefore;
  for (let row = start; row < end; row++) {
    const ownPlace = codes[row] - entryCount + sharedCount;
    places[row] = codes[row] < entryCount ? placed : ownPlace;
    placed += bit(codes[row] < entryCount);
  }
  return placed;
}

export class EntryCoder {
  readonly #memo = new EntryMemo();
  /** A row for each code of `own`, unless the set itself has the values. */
  readonly #examples: Vector[] = [];
  #sieve: TextSieve | undefined;
  /** Unset once most rows have passed the sieve. */
  #maySieve = true;

  constructor(
    readonly coding: EntryCoding,
    private readonly type: DataType,
    private readonly mode: 'add' | 'find',
    private readonly partIds: PartIds | undefined,
  ) {}

  /** Whether the codes of these keys take no hashing. */
  isFreeFor(vector: Vector): vector is IndexedVector {
    return isShared(vector) && vector.base.dictionary.id === this.coding.shared?.dictionary.id;
  }

  codesOf(vector: Vector): Int32Array {
    if (this.isFreeFor(vector)) return asInt32(vector.rows);
    const codes = scratch.allocate(Int32Array, vector.length);
    if (repeatsEntries(vector)) this.#memo.fill(vector, codes, (fresh, results) => this.#lookUp(fresh, results));
    else this.#lookUp(vector, codes);
    return codes;
  }

  /** Without `codes` it gives the values of `own`, in the order of their codes. */
  decode(codes?: Int32Array): Vector {
    const { shared, own } = this.coding;
    if (shared && codes && own.size === 0) return indexedVector(shared, codes);
    const values = isText(this.type) ? textsOf(own) : concatFlat([vectorOf([], this.type), ...this.#examples]);
    if (!codes) return values;
    if (!shared) return indexedVector(values, codes);
    // The shared entries that are in use go before the others.
    const listed = arena.allocate(Int32Array, codes.length);
    const sharedCodes = listed.subarray(0, inSlices(listSharedCodes, codes.length, codes, shared.length, listed));
    const rows = arena.allocate(Int32Array, codes.length);
    inSlices(placeCodes, codes.length, codes, shared.length, sharedCodes.length, rows);
    return indexedVector(concatFlat([indexedVector(shared, sharedCodes), values]), rows);
  }

  #lookUp(vector: Vector, codes: Int32Array): void {
    const { shared } = this.coding;
    if (!shared) {
      this.#lookUpOwn(vector, codes);
      return;
    }
    const texts = identityTexts(vector, this.type);
    findTexts(shared.dictionary.set, baseOf(texts) as TextVector, rowsInBase(texts), codes);
    const others = rowsWhere(codes, false);
    const ownCodes = scratch.allocate(Int32Array, others.length);
    this.#lookUpOwn(gather([vector], others)[0], ownCodes);
    for (let i = 0; i < others.length; i++)
      if (ownCodes[i] !== NOT_FOUND) codes[others[i]] = shared.length + ownCodes[i];
  }

  #findThroughSieve(texts: TextVector, codes: Int32Array): void {
    const { own } = this.coding;
    this.#sieve ??= new TextSieve(own);
    const rows = this.#sieve.passing(texts);
    this.#maySieve = rows.length * 2 < texts.length;
    const found = scratch.allocate(Int32Array, rows.length);
    findTexts(own, texts, rows, found);
    scatter(found, rows, codes.fill(NOT_FOUND));
  }

  #lookUpOwn(vector: Vector, codes: Int32Array): void {
    const { own } = this.coding;
    const known = own.size;
    const texts = identityTexts(vector, this.type, this.partIds);
    const isFewInMany = own.size <= Math.min(MAX_SIEVED_SIZE, texts.length) && own.nullCode === NOT_FOUND;
    if (
      this.mode === 'find' &&
      this.#maySieve &&
      isFewInMany &&
      texts.form === 'text' &&
      texts.length >= MIN_SIEVED_ROWS
    ) {
      this.#findThroughSieve(texts, codes);
      return;
    }
    const hashes = isShared(texts) ? valueHashes(texts, this.type) : undefined;
    (this.mode === 'add' ? addTexts : findTexts)(own, baseOf(texts) as TextVector, rowsInBase(texts), codes, hashes);
    if (own.size > known && !isText(this.type))
      this.#examples.push(concatFlat(gather([vector], firstRows(codes, known))));
  }
}
