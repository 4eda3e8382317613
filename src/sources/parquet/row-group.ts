// Reads a row group in batches of a bounded size, whose columns are decoded only when they are asked for.
import type { Allocator } from '../../columnar/allocator.js';
import { scatter } from '../../columnar/select.js';
import type { Vector } from '../../columnar/vector.js';
import { mapOverlapping } from '../../core/map-overlapping.js';
import { once } from '../../core/once.js';
import type { LazyBatch, ReadRequest } from '../format.js';
import { isRemote } from '../paths.js';
import { conform, nullVector } from '../schema-merge.js';
import { assemble, ofLength } from './assemble.js';
import type { Chunk } from './footer.js';
import { type LeafData, LeafReader } from './leaf-reader.js';
import { withNeededFields } from './needed-fields.js';
import type { WantedRows } from './page-cursor.js';
import type { Typed } from './schema.js';
import { type Leaf, leavesOf, type StoredColumn } from './schema.js';
import { largerThan, OutOfSpace, Region, workspaceOf } from './workspace.js';

/** `columns` follow the table's schema, with a gap for each that the file lacks. */
export type Location = Readonly<{ columns: readonly (StoredColumn | undefined)[]; chunks: readonly Chunk[] }>;

const BATCH_BYTES = 32 << 20;
/** A decoded value takes about this much, however few bits it is stored in. */
const MIN_VALUE_BYTES = 4;
/** A batch that is cut at the end of a page still gets this many rows. */
const MIN_CUT_ROWS = 1024;
/** What is fetched ahead from a remote store, for all columns together and for each. */
const REMOTE_BYTES = 64 << 20;
const MIN_REMOTE_PIECE_BYTES = 256 << 10;
const MAX_REMOTE_PIECE_BYTES = 16 << 20;
/** Pages, the vectors made of them and the compressed bytes take about this many times the chunks' size. */
const WORKSPACE_FACTOR = 4;

type Column = Typed & Readonly<{ leaves: readonly Leaf[]; byteCount: number }>;

const decodedBytesOf = ({ uncompressedBytes, valueCount }: Chunk) =>
  Math.max(uncompressedBytes || 0, valueCount * MIN_VALUE_BYTES);

export class RowGroupReader {
  /** By ordinal, for those that the file has. */
  readonly columns = new Map<number, Column>();
  readonly chunks: readonly Chunk[];
  readonly #byteCount: number;
  readonly #remotePieceBytes: number;
  /** The leaves whose rows may differ so much in size that their average says little. */
  readonly #unevenLeaves: readonly Leaf[];
  readonly #readers = new Map<Leaf, LeafReader>();
  /** Holds the present batch. */
  #region: Region;
  /** What the present batch still has in workspaces that became too small. */
  readonly #outgrown: { release(): void }[] = [];

  constructor(readonly request: ReadRequest) {
    const { columns, chunks } = request.split.location as Location;
    this.chunks = chunks;
    for (const ordinal of request.ordinals) {
      const stored = columns[ordinal];
      if (!stored) continue;
      const needed = withNeededFields(stored, request.neededTypes?.get(ordinal) ?? request.schema[ordinal].type);
      const leaves = leavesOf(needed.shape);
      const byteCount = leaves.reduce((sum, leaf) => sum + decodedBytesOf(chunks[leaf.chunkIndex]), 0);
      this.columns.set(ordinal, { ...needed, leaves, byteCount });
    }
    const leaves = [...this.columns.values()].flatMap((column) => column.leaves);
    if (leaves.some(({ depth, chunkIndex }) => depth === 0 && chunks[chunkIndex].valueCount !== request.split.rowCount))
      throw new Error('its columns differ in length');
    this.#byteCount = [...this.columns.values()].reduce((sum, { byteCount }) => sum + byteCount, 0);
    this.#remotePieceBytes = Math.min(
      MAX_REMOTE_PIECE_BYTES,
      Math.max(MIN_REMOTE_PIECE_BYTES, Math.ceil(REMOTE_BYTES / leaves.length)),
    );
    this.#unevenLeaves = leaves.filter(
      ({ depth, element, chunkIndex }) =>
        (depth > 0 || element.physical === 'BYTE_ARRAY') && decodedBytesOf(chunks[chunkIndex]) > BATCH_BYTES,
    );
    this.#region = new Region(workspaceOf(Math.min(this.#byteCount, BATCH_BYTES) * WORKSPACE_FACTOR));
  }

  /** Runs `work`, and runs it again in a larger workspace if it runs out of room. */
  async withRoom<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof OutOfSpace)) throw error;
        const larger = largerThan(this.#region.workspace, error);
        this.#outgrown.push(this.#region, ...this.#readers.values());
        this.#readers.clear();
        this.#region = new Region(larger);
      }
    }
  }

  readerOf(leaf: Leaf): LeafReader {
    if (!this.#readers.has(leaf)) {
      const chunk = this.chunks[leaf.chunkIndex];
      const { file, rowCount } = this.request.split;
      this.#readers.set(
        leaf,
        new LeafReader(file, chunk, leaf, rowCount, this.#region.workspace, this.#remotePieceBytes),
      );
    }
    return this.#readers.get(leaf)!;
  }

  /** The next batch, which starts at `first` and ends at `limit` or before. The one before it is no longer valid. */
  async batchAt(first: number, limit: number): Promise<LazyBatch> {
    this.#releaseBatch();
    const { split, maxBatchRows = Number.POSITIVE_INFINITY } = this.request;
    const fittingRows = Math.ceil(Math.min(maxBatchRows, (split.rowCount * BATCH_BYTES) / (this.#byteCount + 1)));
    let end = first + Math.ceil((limit - first) / Math.ceil((limit - first) / fittingRows));
    for (const leaf of this.#unevenLeaves) {
      const pageEnd = await this.withRoom(() => this.readerOf(leaf).endOfPageWith(first));
      end = Math.min(end, Math.max(pageEnd, first + MIN_CUT_ROWS));
    }
    return {
      firstRow: first,
      rowCount: end - first,
      allocator: this.#allocator,
      bytesPerRow: (ordinal) => (this.columns.get(ordinal)?.byteCount ?? 0) / split.rowCount,
      columns: (ordinals, rows) => this.#read(ordinals, first, end, rows),
    };
  }

  release(): void {
    this.#releaseBatch();
    for (const reader of this.#readers.values()) reader.release();
  }

  #releaseBatch(): void {
    this.#region.release();
    for (const held of this.#outgrown.splice(0)) held.release();
  }

  readonly #allocator: Allocator = {
    allocate: (kind, length) => {
      try {
        return this.#region.allocate(kind, length);
      } catch {
        return new kind(length);
      }
    },
  };

  async #read(
    ordinals: readonly number[],
    first: number,
    end: number,
    rows: Int32Array | undefined,
  ): Promise<Vector[]> {
    if (isRemote(this.request.split.file.path)) {
      const leaves = ordinals.flatMap((ordinal) => this.columns.get(ordinal)?.leaves ?? []);
      await mapOverlapping(leaves, (leaf) => this.readerOf(leaf).prefetch());
    }
    const vectors: Vector[] = [];
    for (const ordinal of ordinals) {
      this.request.checkCancelled?.();
      const column = this.columns.get(ordinal);
      const { type } = this.request.schema[ordinal];
      const length = rows?.length ?? end - first;
      const stored = column && (await this.withRoom(() => this.#readColumn(column, first, end, rows)));
      vectors.push(stored ? conform(ofLength(length, stored), column.type, type) : nullVector(type, length));
    }
    return vectors;
  }

  async #readColumn(column: Column, first: number, end: number, rows: Int32Array | undefined): Promise<Vector> {
    const region = this.#region;
    const flags = once(() => {
      const isWanted = region.allocate(Uint8Array, end - first).fill(0);
      scatter(region.allocate(Uint8Array, rows!.length).fill(1), rows!, isWanted);
      return isWanted;
    });
    const wanted: WantedRows = { first, end, rows: region.adopt(rows), flags };
    const leaves = new Map<number, LeafData>();
    for (const leaf of column.leaves) leaves.set(leaf.chunkIndex, await this.readerOf(leaf).read(wanted, region));
    return assemble(column.shape, leaves, region);
  }
}
