// Gives the repeating text and 64-bit keys of a cache entry codes that hold across its partitions.
// Grouping, joins and functions of such a column then work on small integers, or once for each distinct value.
// The blocks keep their values, so codes are only ever a shortcut: they use spare memory, go first when memory is short,
// and a block that has none, such as one that was just appended, is read as it is.

import { byteSize } from '../columnar/allocator.js';
import type { Extent } from '../columnar/pool.js';
import type { Rows, SharedVector, Vector } from '../columnar/vector.js';
import { indexedVector } from '../columnar/vector.js';
import type { Settings } from '../core/settings.js';
import type { DataType, Field } from '../core/types.js';
import { isText } from '../core/types.js';
import type { BuiltDictionary, DictionaryRequest } from '../runtime/hashing/shared-dictionary.js';
import { entriesOf } from '../runtime/hashing/shared-dictionary.js';
import type { Lease } from '../runtime/pipeline/sinks.js';
import type { Execution, Runtime } from '../runtime/scheduler/execution.js';
import type { Job } from '../runtime/scheduler/jobs.js';
import type { Block } from '../storage/block.js';
import type { BlockStore, Spare } from '../storage/block-store.js';
import { isDueForTry } from './back-off.js';
import { rowCountOfBlocks } from './rows/blocks.js';
import { buildSpare } from './spares.js';

/** In a relation of this many batches, the columns whose values repeat get a dictionary. */
const MIN_BATCHES = 8;
/**
 * A smaller one is typically joined to a large one, which repeats its rows. So all of its text gets a dictionary,
 * though only once, since it may be a report that is replaced with each change.
 */
const MIN_BATCHES_OF_SMALL = 0.25;
/** Dictionaries are made again once this share of the rows has arrived since the last time. */
const MAX_UNSEEN_SHARE = 0.25;

let lastDictionaryId = 0;

class ColumnDictionary implements Spare {
  readonly vector: SharedVector;
  readonly #codes = new WeakMap<Block, Rows>();
  readonly #readers = new Set<Execution>();
  isDropped = false;

  constructor(
    { set, hashes, repeats, codes }: BuiltDictionary,
    type: DataType,
    blocks: readonly Block[],
    readonly byteCount: number,
    private readonly free: (dictionary: ColumnDictionary) => void,
  ) {
    this.vector = { ...entriesOf(set, type), dictionary: { id: ++lastDictionaryId, hashes, repeats, set } };
    for (const [i, block] of blocks.entries()) this.#codes.set(block, codes[i]);
  }

  /** The dictionary stays in memory until the execution ends, since its codes may travel through the whole query. */
  columnOf(block: Block, execution: Execution): Vector | undefined {
    const codes = this.isDropped ? undefined : this.#codes.get(block);
    if (!codes) return undefined;
    if (!this.#readers.has(execution)) {
      this.#readers.add(execution);
      execution.onEnd(() => {
        this.#readers.delete(execution);
        this.#freeIfUnused();
      });
    }
    return indexedVector(this.vector, codes);
  }

  drop(): void {
    if (this.isDropped) return;
    this.isDropped = true;
    this.#freeIfUnused();
  }

  #freeIfUnused(): void {
    if (this.isDropped && this.#readers.size === 0) this.free(this);
  }
}

/** A column whose partitions have small dictionaries of their own is quick enough. */
const needsCodes = (parts: readonly Vector[]) =>
  parts.filter(({ form }) => form === 'text' || form === 'wide').length * 2 > parts.length;

export class Dictionaries {
  readonly #byOrdinal = new Map<number, ColumnDictionary>();
  #seen = new WeakSet<Block>();
  #preparing: Promise<void> | undefined;
  /** The scans in a row that found many rows without codes. */
  #lackCount = 0;
  #hasBuilt = false;
  #isDropped = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly store: BlockStore,
  ) {}

  columnOf(block: Block, ordinal: number, execution: Execution): Vector | undefined {
    return this.#byOrdinal.get(ordinal)?.columnOf(block, execution);
  }

  /** Takes all blocks of the entry. It never fails, and does nothing unless many of their rows are new. */
  prepare(all: readonly (Block | undefined)[], schema: readonly Field[], settings: Settings): Promise<void> {
    const blocks = all.filter(
      (block): block is Block => block?.payload?.batch !== undefined && block.summary.rowCount > 0,
    );
    const rowCount = rowCountOfBlocks(blocks);
    const batchCount = rowCount / settings.get('hearth.execution.batchRows');
    const isSmall = batchCount < MIN_BATCHES;
    const isDue = isSmall
      ? batchCount >= MIN_BATCHES_OF_SMALL && !this.#hasBuilt
      : rowCountOfBlocks(blocks.filter((block) => !this.#seen.has(block))) > rowCount * MAX_UNSEEN_SHARE;
    const isLacking = isDue && !all.includes(undefined) && !this.#isDropped;
    this.#lackCount = isLacking ? this.#lackCount + 1 : 0;
    // Rows that are replaced before each scan outdate the codes before they help, so each try waits twice as long.
    if (isDueForTry(this.#lackCount))
      this.#preparing ??= this.#build(blocks, schema, isSmall).finally(() => {
        this.#preparing = undefined;
      });
    return this.#preparing ?? Promise.resolve();
  }

  drop(): void {
    this.#isDropped = true;
    this.runtime.workers.cancel(this);
    for (const dictionary of this.#byOrdinal.values()) dictionary.drop();
  }

  async #build(blocks: readonly Block[], schema: readonly Field[], isSmall: boolean): Promise<void> {
    this.#hasBuilt = true;
    this.#seen = new WeakSet(blocks);
    const columns = schema
      .map(({ type }, ordinal) => ({
        ordinal,
        type,
        parts: blocks.map(({ payload }) => payload!.batch!.columns[ordinal]),
      }))
      .filter(({ type, parts }) => (isSmall ? isText(type) : needsCodes(parts)))
      // The longest job starts first, so that the threads end at about the same time.
      .sort((a, b) => byteSize(b.parts[0]) - byteSize(a.parts[0]));
    await Promise.all(
      columns.map(({ ordinal, type, parts }) =>
        this.#buildColumn(ordinal, { type, parts, takesUnique: isSmall }, blocks),
      ),
    );
  }

  async #buildColumn(
    ordinal: number,
    column: Omit<DictionaryRequest, 'maxBytes'>,
    blocks: readonly Block[],
  ): Promise<void> {
    const { store, runtime } = this;
    const maxBytes =
      store.spareBytes / runtime.workers.threads - rowCountOfBlocks(blocks) * Int32Array.BYTES_PER_ELEMENT;
    if (maxBytes <= 0) return;
    const keep = (built: BuiltDictionary, extent: Extent) => {
      if (this.#isDropped) return false;
      const dictionary = new ColumnDictionary(built, column.type, blocks, extent.length, (spare) => {
        store.removeSpare(spare);
        runtime.pool.free(extent);
      });
      store.addSpare(dictionary);
      this.#byOrdinal.get(ordinal)?.drop();
      this.#byOrdinal.set(ordinal, dictionary);
      return true;
    };
    const job: Job = { kind: 'dictionary', request: { ...column, maxBytes } };
    const build = (lease: Lease) => runtime.workers.run(this, job, lease) as Promise<BuiltDictionary | undefined>;
    await buildSpare({ build, blocks, keep }, runtime, store);
  }
}
