// Reads one column chunk from front to back. A page is fetched and decoded only if one of its rows is wanted.
import { arena, copyArrays } from '../../columnar/allocator.js';
import { concatFlat } from '../../columnar/concat.js';
import {
  type FlatVector,
  indexedVector,
  numberVector,
  type Rows,
  type Vector,
  wideVector,
} from '../../columnar/vector.js';
import { firstIndexWhere } from '../../core/row-set.js';
import type { FileVersion } from '../../logical/table.js';
import { ChunkBytes } from './chunk-bytes.js';
import { decodePlain } from './encodings.js';
import type { Chunk } from './footer.js';
import { vectorOfStored } from './lanes.js';
import { countBefore, PageCursor, type WantedRows } from './page-cursor.js';
import { type PageLocation, readOffsetIndex } from './page-index.js';
import {
  dataHeaderOf,
  decodeDictionary,
  decodePage,
  type Entries,
  type PageHead,
  readPageBytes,
  readPageHead,
  usesDictionary,
} from './pages.js';
import type { Leaf } from './schema.js';
import { gathered, joinArrays, joinValues, type StoredValues } from './stored-values.js';
import { Region, type Workspace } from './workspace.js';

export type LeafData = Entries<Vector>;

/** Numbers are quicker to work on when they are looked up. Text stays in its dictionary. */
function lookUp(entries: FlatVector, codes: Rows, region: Region): Vector {
  if (entries.form === 'number' && !entries.nulls) return numberVector(gathered(entries.values, codes, region));
  if (entries.form === 'wide') return wideVector(gathered(entries.words, codes, region, 2));
  return indexedVector(entries, codes);
}

export class LeafReader {
  readonly #bytes: ChunkBytes;
  /** Holds the dictionary. */
  readonly #region: Region;
  /** Where the next page starts in the file, and how many rows start before it. */
  #position: number;
  #nextRow = 0;
  /** The entries before the next page. After a jump in a list, only some of them are counted. */
  #entryCount = 0;
  /** The next page's, if it was read already. */
  #head: PageHead | undefined;

  #dictionary: FlatVector | undefined;
  #locations: readonly PageLocation[] | undefined;
  #page: PageCursor | undefined;
  /** Pages that were left behind, and in which the last result may lie. */
  readonly #passed: Region[] = [];

  constructor(
    private readonly file: FileVersion,
    private readonly chunk: Chunk,
    private readonly leaf: Leaf,
    private readonly rowCount: number,
    private readonly workspace: Workspace,
    remotePieceBytes: number,
  ) {
    this.#bytes = new ChunkBytes(file, chunk, workspace, remotePieceBytes);
    this.#region = new Region(workspace);
    this.#position = chunk.offset;
  }

  /** Fetches the chunk's first piece. */
  async prefetch(): Promise<void> {
    if (this.#position === this.chunk.offset) await this.#bytes.from(this.#position, 1);
  }

  /** The result lasts until the next call, and as long as `region`. */
  async read(wanted: WantedRows, region: Region): Promise<LeafData> {
    for (const passed of this.#passed.splice(0)) passed.release();
    const { first, rows } = wanted;
    const lastRow = rows ? first + rows[rows.length - 1] : wanted.end - 1;
    let page = await this.#pageWith(first + (rows?.[0] ?? 0));
    const pieces = [page.take(wanted, region)];
    while (page.endRow <= lastRow || (page.endRow === lastRow + 1 && this.#mayContinueRow())) {
      this.#passed.push(page.region);
      this.#page = undefined;
      if (this.#mayContinueRow() || !rows) page = await this.#nextPage();
      else page = await this.#pageWith(first + rows[countBefore(page.endRow, first, rows)]);
      pieces.push(page.take(wanted, region));
    }
    return this.#join(pieces, region);
  }

  /** The row after the last that starts in the same page as this one. */
  async endOfPageWith(row: number): Promise<number> {
    if (this.leaf.depth > 0 || row < this.#nextRow) return (await this.#pageWith(row)).endRow;
    const head = await this.#skipTo(row);
    return this.#nextRow + dataHeaderOf(head)!.num_values;
  }

  /** Undefined if the chunk has none. Call it before any rows are read. */
  async dictionary(): Promise<FlatVector | undefined> {
    await this.#nextHead();
    return this.#dictionary;
  }

  /** For a leaf outside lists. Passes over the pages that use the dictionary, and gives the row at which they end. */
  async skipCodedPages(): Promise<number> {
    while (this.#entryCount < this.chunk.valueCount) {
      const head = await this.#nextHead();
      if (!usesDictionary(head)) break;
      await this.#leave(head, dataHeaderOf(head)!.num_values);
    }
    return this.#nextRow;
  }

  release(): void {
    for (const region of [...this.#passed, this.#region, this.#bytes]) region.release();
    this.#page?.region.release();
  }

  /** A list may go on in the next page, unless the chunk has an offset index. */
  #mayContinueRow(): boolean {
    return this.leaf.depth > 0 && !this.#locations && this.#entryCount < this.chunk.valueCount;
  }

  async #pageWith(row: number): Promise<PageCursor> {
    while (!this.#page || this.#page.endRow <= row) {
      this.#page?.region.release();
      this.#page = undefined;
      await this.#skipTo(row);
      await this.#nextPage();
    }
    return this.#page;
  }

  /** Passes over the pages before a row, as far as that can be done without decoding them. */
  async #skipTo(row: number): Promise<PageHead> {
    for (;;) {
      const head = await this.#nextHead();
      const count = dataHeaderOf(head)!.num_values;
      const isFlat = this.leaf.depth === 0;
      if (row === this.#nextRow || (isFlat && row < this.#nextRow + count)) return head;
      if (await this.#jumpTo(row)) continue;
      if (!isFlat) return head;
      await this.#leave(head, count);
    }
  }

  /** Gives false if there is no offset index worth fetching, or the row starts in the next page. */
  async #jumpTo(row: number): Promise<boolean> {
    if (!this.chunk.offsetIndex || (this.#bytes.hasRest && !this.#locations)) return false;
    const locations = (this.#locations ??= await readOffsetIndex(this.file, this.chunk));
    const location = locations[firstIndexWhere(locations.length, (i) => locations[i].firstRow > row) - 1];
    if (!(location?.firstRow > this.#nextRow && location.position > this.#position)) return false;
    this.#entryCount += location.firstRow - this.#nextRow;
    this.#nextRow = location.firstRow;
    this.#position = location.position;
    this.#head = undefined;
    return true;
  }

  /** The head of the next page that has rows. */
  async #nextHead(): Promise<PageHead> {
    while (!this.#head) {
      const head = await readPageHead(this.#bytes, this.#position, this.leaf);
      const count = dataHeaderOf(head)?.num_values ?? 0;
      if (!(count >= 0 && this.#entryCount + count <= this.chunk.valueCount))
        throw new Error('a column has more values than the footer gives');
      if (head.header.dictionary_page_header) {
        if (this.#dictionary) throw new Error('a column has two dictionaries');
        this.#dictionary = await this.#readDictionary(head);
      }
      if (count > 0) this.#head = head;
      else this.#position = head.end;
    }
    return this.#head;
  }

  /** No checksum covers a page's header, and a wrong count in one would put values into the wrong rows. */
  async #checkRowCount(head: PageHead, rowCount: number): Promise<void> {
    const { chunk } = this;
    const isLast = head.end >= this.#bytes.end;
    if (!isLast && chunk.isSealed && chunk.offsetIndex) this.#locations ??= await readOffsetIndex(this.file, chunk);
    const locations = this.#locations ?? [];
    const next = locations[firstIndexWhere(locations.length, (i) => locations[i].position >= head.end)];
    const expected = isLast ? this.rowCount : next?.firstRow;
    if (expected !== undefined && expected !== this.#nextRow + rowCount)
      throw new Error(`a page of the column \`${this.leaf.element.name}\` has the wrong number of rows`);
  }

  async #leave(head: PageHead, rowCount: number): Promise<void> {
    await this.#checkRowCount(head, rowCount);
    this.#head = undefined;
    this.#position = head.end;
    this.#nextRow += rowCount;
    this.#entryCount += dataHeaderOf(head)!.num_values;
  }

  async #nextPage(): Promise<PageCursor> {
    const head = await this.#nextHead();
    const stored = await readPageBytes(this.#bytes, head, this.leaf);
    const region = new Region(this.workspace);
    try {
      const entries = decodePage(head, stored, this.chunk, this.leaf, this.#dictionary?.length ?? 0, region);
      this.#page = new PageCursor(entries, this.#nextRow, this.leaf, region);
    } catch (error) {
      region.release();
      throw error;
    }
    this.#bytes.doneUpTo(head.end);
    await this.#leave(head, this.#page.endRow - this.#nextRow);
    return this.#page;
  }

  async #readDictionary(head: PageHead): Promise<FlatVector> {
    const stored = await readPageBytes(this.#bytes, head, this.leaf);
    const values = decodeDictionary(head, stored, this.chunk, this.leaf, this.#region);
    const entries = vectorOfStored(values, this.leaf.element, this.#region);
    // Operators keep a dictionary of text without copying it, so it must outlive the workspace's arrays.
    return entries.form === 'text' ? copyArrays(entries, arena) : entries;
  }

  #join(pieces: readonly Entries<StoredValues>[], region: Region): LeafData {
    const allPresent = (count: number) => region.allocate(Uint8Array, count).fill(this.leaf.definedAt);
    const needsDefinitions = this.leaf.depth > 0 || pieces.some(({ definitions }) => definitions);
    return {
      count: pieces.reduce((sum, { count }) => sum + count, 0),
      definitions: needsDefinitions
        ? joinArrays(
            pieces.map(({ definitions, count }) => definitions ?? allPresent(count)),
            region,
          )
        : undefined,
      repetitions:
        this.leaf.depth > 0
          ? joinArrays(
              pieces.map(({ repetitions }) => repetitions!),
              region,
            )
          : undefined,
      values: this.#vectorOf(
        pieces.map(({ values }) => values).filter(({ length }) => length > 0),
        region,
      ),
    };
  }

  #vectorOf(parts: readonly StoredValues[], region: Region): Vector {
    const { element } = this.leaf;
    if (parts.length === 0) {
      const none = decodePlain(region.allocate(Uint8Array, 0), 0, element, region);
      return vectorOfStored(none, element, region);
    }
    // A writer gives up its dictionary when that grows too large.
    if (parts.some(({ form }) => form !== parts[0].form))
      return region.adopt(
        concatFlat(
          parts.map((part) => this.#vectorOf([part], region)),
          region,
        ),
      );
    const values = joinValues(parts, region);
    return values.form === 'codes'
      ? lookUp(this.#dictionary!, values.codes, region)
      : vectorOfStored(values, element, region);
  }
}
