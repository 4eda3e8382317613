// Computing an expression of one dictionary once for each entry, across the batches of a task.

import { arena, byteSize, isScratch, scratch, withScratch } from '../../columnar/allocator.js';
import { codesFor, concatFlat } from '../../columnar/concat.js';
import { GrowingVector } from '../../columnar/growing-vector.js';
import { BatchRoom, BatchTooLarge } from '../../columnar/room.js';
import { flatten, pick, rowsInBase, sequence, slice, subtractInto } from '../../columnar/select.js';
import { numberRange } from '../../columnar/statistics.js';
import { addTexts, createTextSet, textsOf } from '../../columnar/text-set.js';
import type { FlatVector, IndexedVector, NumberVector, Rows, TextVector, Vector } from '../../columnar/vector.js';
import { baseIdentityOf, baseOf, indexedVector, numberVector } from '../../columnar/vector.js';
import { fillWhere } from '../../columnar/words.js';
import { SqlError } from '../../core/errors.js';
import type { DataType } from '../../core/types.js';
import { isText } from '../../core/types.js';
import { MAX_INT } from '../../core/values.js';
import { EntryMemo } from '../hashing/entry-memo.js';
import type { TaskContext } from '../pipeline/task-context.js';

/** A shared dictionary gets a memo once a task has seen a row for this many of its entries. */
const ENTRIES_PER_SEEN_ROW = 32;
const MAX_RANGE = 1 << 16;
const MIN_RANGE_ROWS = 64;
/** Text results stop being made distinct at this many, if most of them are anyway. */
const TRIAL_TEXTS = 1 << 12;
/** The results of a dictionary this small keep its codes, though some may be equal. */
const MAX_UNMERGED_ENTRIES = 256;
/** A memo whose results take more starts over. */
const MAX_RESULT_BYTES = 64 << 20;

/** Watches the vectors of one source for values that repeat. */
export class Repeats {
  #identity: unknown;
  #earlierRows = 0;
  #batch: unknown;
  #batchRows = 0;
  /** Consecutive integers, and then a NULL. */
  #range: NumberVector | undefined;
  #rangeCodes: { of: Vector; coded: IndexedVector | undefined } | undefined;

  /** The vector itself, if it is worth keeping results for the entries of its base. `batch` tells batches apart. */
  dictionaryOf(vector: Vector, batch: unknown): IndexedVector | undefined {
    if (vector.form !== 'indexed') return undefined;
    const isSameBase = baseIdentityOf(vector) === this.#identity;
    if (!isSameBase || batch !== this.#batch) {
      this.#earlierRows = isSameBase ? this.#earlierRows + this.#batchRows : 0;
      this.#batchRows = 0;
      this.#identity = baseIdentityOf(vector);
      this.#batch = batch;
    }
    this.#batchRows = Math.max(this.#batchRows, vector.length);
    const { base } = vector;
    // The rows that a filter picked are an indexed vector too, but never more than its base has.
    const isSmall = base.length <= MAX_UNMERGED_ENTRIES;
    const neededRows = isSmall ? 0 : base.dictionary?.repeats ? base.length / ENTRIES_PER_SEEN_ROW : base.length * 2;
    return this.#earlierRows + this.#batchRows >= neededRows ? vector : undefined;
  }

  /** Integers such as dates often span far fewer values than they have rows, and that span serves as a dictionary. */
  rangeOf(vector: Vector): IndexedVector | undefined {
    if (this.#rangeCodes?.of !== vector) this.#rangeCodes = { of: vector, coded: this.#codeByRange(vector) };
    return this.#rangeCodes.coded;
  }

  #codeByRange(vector: Vector): IndexedVector | undefined {
    const base = baseOf(vector);
    if (base.form !== 'number' || !(base.values instanceof Int32Array) || vector.length < MIN_RANGE_ROWS)
      return undefined;
    const { values, nulls, length } = flatten(vector) as NumberVector;
    const [min, max] = numberRange(values, nulls);
    if (min > max) return undefined;
    let range = this.#range;
    if (!range || min < range.values[0] || max > range.values[range.length - 2]) {
      const span = max - min + 1;
      if (span * 2 > length || span > MAX_RANGE) return undefined;
      // A margin on both sides lets it serve later batches too.
      const first = Math.max(min - span, -MAX_INT - 1);
      const count = Math.min(max + span, MAX_INT) - first + 1;
      range = this.#range = numberVector(sequence(first, count + 1, arena), new Uint8Array(count + 1).fill(1, count));
    }
    const codes = subtractInto(scratch.allocate(Int32Array, length), values as Int32Array, range.values[0]);
    if (nulls) fillWhere(nulls, range.length - 1, codes);
    return indexedVector(range, codes);
  }
}

/** The results for the entries that have been met. */
interface Results {
  readonly vector: FlatVector;
  /** Keeps the values, and writes the place that each has in `vector`. */
  add(values: Vector, places: Int32Array): void;
}

const BOOLEANS = numberVector(Uint8Array.of(0, 1));
const BOOLEANS_AND_NULL = numberVector(Uint8Array.of(0, 1, 0), Uint8Array.of(0, 0, 1));

class BooleanResults implements Results {
  vector = BOOLEANS;

  add(booleans: Vector, places: Int32Array): void {
    const { values, nulls } = flatten(booleans) as NumberVector;
    places.set(values);
    if (!nulls) return;
    fillWhere(nulls, 2, places);
    this.vector = BOOLEANS_AND_NULL;
  }
}

class ListedResults implements Results {
  readonly #values = new GrowingVector();

  get vector(): FlatVector {
    return this.#values.vector;
  }

  add(values: Vector, places: Int32Array): void {
    places.set(sequence(this.#values.length, values.length, scratch));
    this.#values.append(values);
  }
}

/** Equal texts get one place, so that few distinct results make a small dictionary, which is cheap to group on. */
class TextResults implements Results {
  readonly #set = createTextSet();
  #addedCount = 0;
  #listed: ListedResults | undefined;
  vector: FlatVector = textsOf(this.#set);

  add(values: Vector, places: Int32Array): void {
    const set = this.#set;
    if (!this.#listed && set.size > TRIAL_TEXTS && set.size * 2 > this.#addedCount) {
      this.#listed = new ListedResults();
      this.#listed.add(this.vector, new Int32Array(set.size));
    }
    if (this.#listed) {
      this.#listed.add(values, places);
      this.vector = this.#listed.vector;
      return;
    }
    addTexts(set, baseOf(values) as TextVector, rowsInBase(values), places);
    this.#addedCount += values.length;
    if (set.size > this.vector.length) this.vector = textsOf(set);
  }
}

const resultsFor = (type: DataType): Results =>
  type.kind === 'boolean' ? new BooleanResults() : isText(type) ? new TextResults() : new ListedResults();

/** Evaluates the expression on some entries of the dictionary. */
type Compute = (entries: Vector, room: BatchRoom) => Vector;

/** The results for all entries: by entry, or at the places that `places` has by entry. */
type Complete = Readonly<{ results: FlatVector; places: Rows | undefined }>;

/** An entry that is picked from a large dictionary costs at least twice as much as one that is read in order. */
const ENTRIES_PER_PICKED_ENTRY = 2;
const ENTRIES_PER_ROUND = 1 << 14;

type Progress = Pick<TaskContext, 'workAhead' | 'checkCancelled'>;
/** What is assumed by a memo whose owner does not know the task. */
const EARLY_IN_A_TASK: Progress = { workAhead: () => 4, checkCancelled() {} };

export class Memo {
  #identity: unknown;
  #complete: Complete | undefined;
  #partial: { places: EntryMemo; results: Results } | undefined;
  #pickedCount = 0;
  #mayComplete = true;

  /** With `takesAnyEntry`, trying the expression on an entry that no row has can do no harm, though it may fail. */
  constructor(
    private readonly type: DataType,
    private readonly takesAnyEntry: boolean,
    private readonly task: Progress = EARLY_IN_A_TASK,
  ) {}

  /** With `isEager`, all entries are computed at once. Otherwise that happens once the task looks set to meet many of them. */
  resultsOf(dictionary: IndexedVector, isEager: boolean, room: BatchRoom, compute: Compute): Vector {
    const { base, rows } = dictionary;
    if (baseIdentityOf(dictionary) !== this.#identity) {
      this.#identity = baseIdentityOf(dictionary);
      this.#complete = undefined;
      this.#partial = undefined;
      this.#pickedCount = 0;
    }
    const picksAhead = base.dictionary ? this.#pickedCount * this.task.workAhead() : 0;
    const isDue = isEager || picksAhead * ENTRIES_PER_PICKED_ENTRY > base.length;
    if (isDue && this.takesAnyEntry && this.#mayComplete) this.#complete ??= this.#ofAllEntries(base, compute);
    if (!this.#complete) return this.#ofEntriesMet(dictionary, room, compute);
    const { results, places } = this.#complete;
    return indexedVector(results, places ? pick(places, rows, scratch) : rows);
  }

  /** Undefined if an entry fails, or the results are too large. */
  #ofAllEntries(base: FlatVector, compute: Compute): Complete | undefined {
    try {
      if (base.length > MAX_UNMERGED_ENTRIES) return this.#inRounds(base, compute);
      const results = compute(base.dictionary ? slice(base, 0, base.length) : base, new BatchRoom(true));
      const isLasting =
        results.form === 'number' && !isScratch(results.values) && !(results.nulls && isScratch(results.nulls));
      return { results: isLasting ? results : concatFlat([results]), places: undefined };
    } catch (error) {
      if (!(error instanceof SqlError || error instanceof BatchTooLarge)) throw error;
      this.#mayComplete = false;
      return undefined;
    }
  }

  #inRounds(base: FlatVector, compute: Compute): Complete {
    const results = isText(this.type) ? new TextResults() : new ListedResults();
    const places = arena.allocate(Int32Array, base.length);
    for (let start = 0; start < base.length; start += ENTRIES_PER_ROUND) {
      this.task.checkCancelled();
      const end = Math.min(start + ENTRIES_PER_ROUND, base.length);
      withScratch(() =>
        results.add(compute(slice(base, start, end), new BatchRoom(true)), places.subarray(start, end)),
      );
      if (byteSize(results.vector) > MAX_RESULT_BYTES) throw new BatchTooLarge();
    }
    if (results instanceof ListedResults) return { results: results.vector, places: undefined };
    const narrowPlaces = codesFor(results.vector.length, places.length);
    narrowPlaces.set(places);
    return { results: results.vector, places: narrowPlaces };
  }

  /** Computes only the entries that the rows have, and that no earlier batch had. */
  #ofEntriesMet(dictionary: IndexedVector, room: BatchRoom, compute: Compute): Vector {
    let partial = this.#partial;
    if (!partial || byteSize(partial.results.vector) > MAX_RESULT_BYTES)
      partial = { places: new EntryMemo(), results: resultsFor(this.type) };
    const { results } = partial;
    const places = scratch.allocate(Int32Array, dictionary.length);
    // A failure leaves entries half done, so the memo is kept only if there is none.
    this.#partial = undefined;
    partial.places.fill(dictionary, places, (fresh, freshPlaces) => {
      this.#pickedCount += fresh.length;
      // Copying scattered entries in one tight loop lets their cache misses overlap.
      results.add(compute(flatten(fresh), room), freshPlaces);
    });
    this.#partial = partial;
    return indexedVector(results.vector, places);
  }
}
