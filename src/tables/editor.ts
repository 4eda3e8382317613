// The changes that a commit can make to a table's contents. They speak of row numbers, never of files, so a writer and
// a compaction that overlap can commit in either order.

import { concatBatches } from '../columnar/concat.js';
import { sliceBatch } from '../columnar/select.js';
import {
  difference,
  intersection,
  joinedSets,
  type RowSet,
  rowRange,
  sizeOf,
  spanOf,
  within,
} from '../core/row-set.js';
import { isFullTail } from './compaction-plan.js';
import {
  type DataFile,
  liveNumbersIn,
  type Partition,
  partitionKey,
  placesOverlapping,
  type Segment,
  type Series,
  type TableContents,
  withSeries,
} from './contents.js';
import { type ManagedTable, reshaped, storedTypesOf } from './stored-columns.js';
import { decodeRows, encodeRows, type JsonRow } from './tail-rows.js';

export type FileSegment = Segment & Readonly<{ file: DataFile }>;
export type NewFile = Readonly<{ file: DataFile; byteCount: number; rowCount: number }>;

/** The editor tells the journal what to store, so that a commit writes only what it changes. */
export interface Journal {
  putSeries(series: Series): void;
  dropSeries(series: Series): void;
  putFile(series: Series, segment: FileSegment): void;
  retireFile(file: DataFile): void;
  /** `json` holds the rows that are numbered from `first` on. */
  putTail(series: Series, first: number, json: string): void;
  dropTail(series: Series, first: number, end: number): void;
  /** Stores which of the series' rows are marked as deleted. That has changed only for these numbers. */
  putMarks(series: Series, changed: RowSet): void;
}

/** A batch of the tail is joined to the next unless it is this many times as large, so that there are only a few. */
const BATCH_RATIO = 4;

/** The rows of a segment in the catalog that lie in a range, as a list of at most one segment. */
function partOfTail(segment: Segment | undefined, first: number, end: number): Segment[] {
  const live = segment?.batch && within(segment.live, first, end);
  if (!live || sizeOf(live) === 0) return [];
  const stored = within(segment.stored, first, end);
  const span = spanOf(stored);
  const batch = sliceBatch(segment.batch, span.first - segment.first, span.end - segment.first);
  const byteCount = Math.ceil((segment.byteCount * batch.rowCount) / segment.batch.rowCount);
  return [{ ...span, stored, live, byteCount, batch }];
}

export class ContentsEditor {
  /** The files that the table no longer needs. */
  readonly retired: DataFile[] = [];
  /** The ids of the series that may now need compaction. */
  readonly touched = new Set<number>();
  /** Whether the table now has other rows or columns, and not just other files. */
  hasNewVersion = false;

  /** `table` is the definition that holds after the commit. A temporary store has no journal. */
  constructor(
    public contents: TableContents,
    private readonly table: ManagedTable,
    private readonly journal?: Journal,
  ) {}

  appendRows(partition: Partition, rows: readonly JsonRow[]): void {
    const series = this.#seriesFor(partition);
    const added = this.#tailSegment(series, series.end, rows);
    let from = series.segments.length;
    let last = added;
    while (from > 0 && this.#shouldJoin(series.segments[from - 1], last))
      last = this.#joined(series.segments[--from], last);
    const { segments } = this.#replace({ ...series, end: added.end }, from, series.segments.length, [last]);
    if (isFullTail(segments.slice(segments.findLastIndex(({ file }) => file) + 1))) this.touched.add(series.id);
    this.hasNewVersion = true;
  }

  appendFile(partition: Partition, { file, byteCount, rowCount }: NewFile): void {
    const series = this.#seriesFor(partition);
    const end = series.end + rowCount;
    const stored = rowRange(series.end, end);
    const segment = { first: series.end, end, stored, live: stored, byteCount, file };
    this.#addFile(series, segment);
    this.#replace({ ...series, end }, series.segments.length, series.segments.length, [segment]);
    this.hasNewVersion = true;
  }

  /** Takes the numbers of live rows. A segment that loses its last row goes at once. */
  delete(seriesId: number, numbers: RowSet): void {
    const series = this.contents.series.get(seriesId)!;
    const { first, end } = spanOf(numbers);
    const { from, to } = placesOverlapping(series.segments, first, end);
    const kept: Segment[] = [];
    const emptied: Segment[] = [];
    for (const segment of series.segments.slice(from, to)) {
      const deleted = within(numbers, segment.first, segment.end);
      if (sizeOf(deleted) === 0) kept.push(segment);
      else if (sizeOf(deleted) === sizeOf(segment.live)) emptied.push(segment);
      else kept.push({ ...segment, live: difference(segment.live, deleted) });
    }
    const changed = this.#replace(series, from, to, kept);
    this.touched.add(seriesId);
    this.journal?.putMarks(changed, numbers);
    for (const segment of emptied) this.#discard(changed, segment);
    this.hasNewVersion = true;
  }

  /** Removes all rows of the partitions that pass the test. Gives how many there were. */
  dropPartitions(isDropped: (partition: Partition) => boolean): number {
    const { rowCount } = this.contents;
    for (const series of this.contents.series.values().filter(({ partition }) => isDropped(partition))) {
      const emptied = this.#replace(series, 0, series.segments.length, []);
      for (const segment of series.segments) this.#discard(emptied, segment);
      this.hasNewVersion = true;
    }
    return rowCount - this.contents.rowCount;
  }

  /**
   * Puts a file in the place of the segments that it was made from. `stored` are the numbers of its rows, which are those
   * of the range that were live when it was begun. Some may have been deleted since.
   */
  replaceRange(seriesId: number, written: Omit<FileSegment, 'live' | 'batch'>): void {
    const { first, end, stored } = written;
    const series = this.contents.series.get(seriesId);
    const live = intersection(stored, liveNumbersIn(series, first, end));
    if (!series || sizeOf(live) === 0) {
      this.#retire(written.file);
      return;
    }
    const { from, to } = placesOverlapping(series.segments, first, end);
    const old = series.segments.slice(from, to);
    // A batch at either end may have been joined to its neighbour meanwhile.
    const before = partOfTail(old[0], 0, first);
    const after = partOfTail(old.at(-1), end, series.end);
    const segment = { ...written, live };
    const changed = this.#replace(series, from, to, [...before, segment, ...after]);
    for (const { file } of old) if (file) this.#retire(file);
    const droppedFirst = before.length > 0 ? first : Math.min(first, old[0].first);
    const droppedEnd = after.length > 0 ? end : Math.max(end, old.at(-1)!.end);
    this.journal?.dropTail(series, droppedFirst, droppedEnd);
    this.#addFile(series, segment);
    this.journal?.putMarks(changed, rowRange(first, end));
  }

  /** Follows a change of columns. The rows in the catalog are few, and always have the table's present columns. */
  reshapeTails(before: ManagedTable): void {
    for (const series of this.contents.series.values()) {
      const segments = series.segments.map((segment) => {
        if (!segment.batch) return segment;
        const rows = encodeRows(reshaped(segment.batch, before, this.table), storedTypesOf(this.table));
        this.journal?.dropTail(series, segment.first, segment.end);
        return { ...this.#tailSegment(series, segment.first, rows), live: segment.live };
      });
      if (segments.some(({ batch }) => batch)) this.#replace(series, 0, segments.length, segments);
    }
    this.hasNewVersion = true;
  }

  #seriesFor(partition: Partition): Series {
    const id = this.contents.seriesIds.get(partitionKey(partition));
    if (id !== undefined) return this.contents.series.get(id)!;
    const series = { id: this.contents.lastSeriesId + 1, partition, end: 0, segments: [] };
    this.journal?.putSeries(series);
    return series;
  }

  /** Its batch is made from what is stored, so it has the same values after a restart. */
  #tailSegment(series: Series, first: number, rows: readonly JsonRow[]): Segment {
    const json = JSON.stringify(rows);
    this.journal?.putTail(series, first, json);
    const end = first + rows.length;
    const stored = rowRange(first, end);
    const batch = decodeRows(rows, storedTypesOf(this.table));
    return { first, end, stored, live: stored, byteCount: json.length, batch };
  }

  #shouldJoin(earlier: Segment, later: Segment): boolean {
    if (!earlier.batch || earlier.end !== later.first) return false;
    return earlier.batch.rowCount < later.batch!.rowCount * BATCH_RATIO;
  }

  #joined(earlier: Segment, later: Segment): Segment {
    return {
      first: earlier.first,
      end: later.end,
      stored: rowRange(earlier.first, later.end),
      live: joinedSets([earlier.live, later.live]),
      byteCount: earlier.byteCount + later.byteCount,
      batch: concatBatches([earlier.batch!, later.batch!], storedTypesOf(this.table)),
    };
  }

  #addFile(series: Series, segment: FileSegment): void {
    this.journal?.putFile(series, segment);
    this.touched.add(series.id);
    this.contents = { ...this.contents, fileSet: {} };
  }

  #retire(file: DataFile): void {
    this.journal?.retireFile(file);
    this.retired.push(file);
  }

  /** Removes what was stored for a segment that is no longer in `series`. */
  #discard(series: Series, { first, end, file }: Segment): void {
    if (file) this.#retire(file);
    if (series.segments.length === 0) return;
    if (!file) this.journal?.dropTail(series, first, end);
    this.journal?.putMarks(series, rowRange(first, end));
  }

  /** Puts `added` in the place of the segments from the place `from` up to `to`. */
  #replace(series: Series, from: number, to: number, added: readonly Segment[]): Series {
    const { segments } = series;
    const changed = { ...series, segments: segments.slice(0, from).concat(added, segments.slice(to)) };
    this.contents = withSeries(this.contents, changed, segments.slice(from, to), added);
    if (changed.segments.length === 0) this.journal?.dropSeries(changed);
    // The next number follows from the last segment, unless rows after that are gone.
    else if (changed.segments.at(-1)!.end < changed.end) this.journal?.putSeries(changed);
    return changed;
  }
}
