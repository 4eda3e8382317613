// The bytes of a column chunk, fetched piece by piece as its pages are wanted.
import type { FileVersion } from '../../logical/table.js';
import { readRange } from '../file-system.js';
import { isRemote } from '../paths.js';
import type { Chunk } from './footer.js';
import { Region, type Workspace } from './workspace.js';

/** A local chunk of up to this size is read at once. The limit is lower if a page index may show that less is needed. */
const SMALL_CHUNK_BYTES = 1 << 20;
const SMALL_INDEXED_CHUNK_BYTES = 128 << 10;
/** From a larger one, so much is read for a page's header. Small pages come with it. */
const LOCAL_PIECE_BYTES = 32 << 10;

export class ChunkBytes {
  readonly end: number;
  readonly #region: Region;
  #piece: Uint8Array = new Uint8Array(0);
  #pieceStart = 0;

  /** Each request to a remote store is slow, so it asks for `remotePieceBytes` or more. */
  constructor(
    private readonly file: FileVersion,
    private readonly chunk: Chunk,
    workspace: Workspace,
    private readonly remotePieceBytes: number,
  ) {
    this.end = Math.min(file.byteCount, chunk.offset + chunk.byteCount);
    this.#region = new Region(workspace);
  }

  /** Whether the rest of the chunk is at hand. */
  get hasRest(): boolean {
    return this.#pieceStart + this.#piece.length >= this.end;
  }

  /** Gives at least `byteCount` bytes from this position, unless the chunk ends before. They last until the next call. */
  async from(position: number, byteCount: number): Promise<Uint8Array> {
    const left = Math.max(0, this.end - position);
    const start = position - this.#pieceStart;
    const needed = Math.min(left, byteCount);
    if (start >= 0 && start + needed <= this.#piece.length) return this.#piece.subarray(start);
    this.release();
    const length = Math.min(left, Math.max(needed, this.#pieceBytes()));
    const spare = isRemote(this.file.path) ? undefined : this.#region.allocate(Uint8Array, length);
    this.#piece = await readRange(this.file, position, length, spare);
    this.#pieceStart = position;
    return this.#piece;
  }

  /** Frees a piece that has nothing beyond this position. */
  doneUpTo(position: number): void {
    if (position >= this.#pieceStart + this.#piece.length) this.release();
  }

  release(): void {
    this.#region.release();
    this.#piece = new Uint8Array(0);
  }

  #pieceBytes(): number {
    if (isRemote(this.file.path)) return this.remotePieceBytes;
    const { byteCount, offsetIndex } = this.chunk;
    return byteCount <= (offsetIndex ? SMALL_INDEXED_CHUNK_BYTES : SMALL_CHUNK_BYTES) ? byteCount : LOCAL_PIECE_BYTES;
  }
}
