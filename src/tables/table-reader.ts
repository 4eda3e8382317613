// From the contents of a managed table to the snapshots that plans scan.
// A snapshot after a small commit costs the same however large the table is: splits are made only when they are asked
// for, and what is known of a segment or a file is kept for as long as that is.

import { randomUUID } from 'node:crypto';
import { selectRows } from '../columnar/row-selection.js';
import { statisticsOf } from '../columnar/statistics.js';
import type { Batch } from '../columnar/vector.js';
import { mapOverlapping } from '../core/map-overlapping.js';
import { once } from '../core/once.js';
import { intersection, numberAt, positionsIn, type RowSet, rowRange, sizeOf, spanOf, within } from '../core/row-set.js';
import { timeZone } from '../core/time-zone.js';
import { isNested, typeSql } from '../core/types.js';
import { digest } from '../logical/canonical.js';
import {
  type ColumnOrigin,
  constantStatistics,
  type NumberedRows,
  type NumberedSplit,
  type NumberRange,
  type Split,
  statisticsOfSplits,
  type TableSnapshot,
  type TableStatistics,
} from '../logical/table.js';
import type { FilePart } from '../sources/format.js';
import { partitionValuesOf } from '../sources/partitions.js';
import {
  type DataFile,
  liveCountIn,
  liveNumbersIn,
  type Segment,
  type Series,
  segmentsOf,
  segmentsOverlapping,
  type TableContents,
} from './contents.js';
import {
  foldersOf,
  initialValueOf,
  type ManagedTable,
  partitionFieldsOf,
  type StoredColumn,
  storageKeyOf,
  storedColumnsOf,
} from './stored-columns.js';
import { partsOf, STORED_FORMAT, storedFile } from './table-files.js';

/** What a reader needs of the store. */
export type StoreView = Readonly<{
  dataPath(name: string): string;
  /** Whether this store made the version, as opposed to a copy of it that went its own way. */
  hasVersion(version: string): boolean;
}>;

/** A row group, or a batch of the tail. `stored` are the numbers of all its rows, and `live` those that count. */
type Part = Readonly<{ split: Split; stored: RowSet; live: RowSet; bytesPerRow: number }>;

/** The statistics of the columns are merged again when the row count has changed by this share. */
const STALE_SHARE = 0.1;

/** The row groups of each file, by the storage key of the columns that they were read for. */
const footers = new WeakMap<DataFile, Map<string, readonly FilePart[]>>();

function cutTo(numbers: RowSet, { split, stored, bytesPerRow }: Part): NumberedSplit {
  const rowCount = sizeOf(numbers);
  const storedRowCount = sizeOf(stored);
  const selection = rowCount < storedRowCount ? { positions: positionsIn(stored, numbers), storedRowCount } : undefined;
  return { split: { ...split, rowCount, selection }, numbers, byteCount: rowCount * bytesPerRow };
}

/** Takes segments of the tail. */
function liveRowsOf(segments: readonly Segment[], { first, end }: NumberRange, ordinals: readonly number[]): Batch[] {
  const batches: Batch[] = [];
  for (const { batch, stored, live } of segments) {
    const wanted = { rowCount: batch!.rowCount, columns: ordinals.map((ordinal) => batch!.columns[ordinal]) };
    const numbers = within(live, first, end);
    if (sizeOf(numbers) > 0) batches.push(selectRows(wanted, positionsIn(stored, numbers)));
  }
  return batches;
}

/** Whether a snapshot of this identity reads the table, under any of the definitions that it has had. */
export const isIdentityOf = (identity: string, table: ManagedTable) => identity.startsWith(`${table.id} `);

/** Reads the contents of one table under one definition. */
export class TableReader {
  readonly #columns: readonly StoredColumn[];
  readonly #storageKey: string;
  readonly #identity: string;
  readonly #schema: TableSnapshot['schema'];
  readonly #snapshots = new WeakMap<TableContents, TableSnapshot>();
  readonly #loadedFileSets = new WeakSet<object>();
  readonly #parts = new WeakMap<Segment, readonly Part[]>();
  readonly #seriesSplits = new WeakMap<Series, readonly Split[]>();
  readonly #liveSplits = new WeakMap<Part, NumberedSplit>();
  #statistics: TableStatistics | undefined;

  /** `zone` is for TIMESTAMP partition values that were stored without one. */
  constructor(
    private readonly table: ManagedTable,
    private readonly label: string,
    private readonly zone: string,
    private readonly store: StoreView,
  ) {
    this.#columns = storedColumnsOf(table);
    this.#storageKey = storageKeyOf(table);
    // Rows from before NOT NULL was enforced may hold NULLs.
    this.#schema = table.columns!.map((column) => ({ ...column, nullable: true }));
    // It has none of the names that users see, so a cache outlasts the renaming of a column.
    const partitionTypes = partitionFieldsOf(table).map(({ type }) => typeSql(type));
    this.#identity = `${table.id} ${digest(JSON.stringify([this.#storageKey, partitionTypes, zone]))}`;
  }

  async snapshotOf(contents: TableContents): Promise<TableSnapshot> {
    if (!this.#loadedFileSets.has(contents.fileSet)) {
      await this.#loadFooters(segmentsOf(contents));
      this.#loadedFileSets.add(contents.fileSet);
    }
    if (!this.#snapshots.has(contents)) this.#snapshots.set(contents, this.#describe(contents));
    return this.#snapshots.get(contents)!;
  }

  /** The splits that hold the live rows of these segments. It reads no other footer. */
  async splitsOfSegments(series: Series, segments: readonly Segment[]): Promise<Split[]> {
    await this.#loadFooters(segments);
    return this.#splitsOf(series, rowRange(segments[0].first, segments.at(-1)!.end)).map(({ split }) => split);
  }

  async #loadFooters(segments: readonly Segment[]): Promise<void> {
    const unread = segments.filter(({ file }) => file && !footers.get(file)?.has(this.#storageKey));
    await mapOverlapping(unread, async ({ file, byteCount }) => {
      const parts = await partsOf(storedFile(this.store.dataPath(file!.name), byteCount), this.table);
      footers.set(file!, (footers.get(file!) ?? new Map()).set(this.#storageKey, parts));
    });
  }

  #describe(contents: TableContents): TableSnapshot {
    const allSeries = once(() => contents.series.values());
    const splits = once(() => allSeries().flatMap((series) => this.#allSplitsOf(series)));
    const partitionColumnCount = this.#schema.length - this.#columns.length;
    const segmentsIn = ({ seriesId, first, end }: NumberRange) =>
      segmentsOverlapping(contents.series.get(seriesId), first, end);
    const numbered: NumberedRows = {
      series: allSeries,
      countOf: ({ seriesId, first, end }) => liveCountIn(contents.series.get(seriesId), first, end),
      numbersOf: ({ seriesId, first, end }) => liveNumbersIn(contents.series.get(seriesId), first, end),
      splitsOf: (seriesId, numbers) => this.#splitsOf(contents.series.get(seriesId)!, numbers),
      // The values of partition columns are in no batch.
      isInMemory: (range) => partitionColumnCount === 0 && segmentsIn(range).every(({ batch }) => batch),
      batchesOf: (range, ordinals) => liveRowsOf(segmentsIn(range), range, ordinals),
      sharesHistoryWith: (version) => version === contents.version || this.store.hasVersion(version),
      compacted: () => this.snapshotOf(contents.compacted.latest ?? contents),
    };
    return {
      label: this.label,
      identity: this.#identity,
      version: contents.version,
      format: STORED_FORMAT,
      options: {},
      schema: this.#schema,
      partitionColumnCount,
      get splits() {
        return splits();
      },
      statistics: once(() => this.#statisticsFor(contents.rowCount, splits)),
      numbered,
    };
  }

  #statisticsFor(rowCount: number, splits: () => readonly Split[]): TableStatistics {
    if (!this.#statistics || Math.abs(rowCount - this.#statistics.rowCount) >= rowCount * STALE_SHARE)
      this.#statistics = statisticsOfSplits(splits(), this.#schema);
    return { rowCount, columns: this.#statistics.columns };
  }

  #allSplitsOf(series: Series): readonly Split[] {
    let splits = this.#seriesSplits.get(series);
    if (!splits) {
      splits = this.#splitsOf(series, rowRange(0, series.end)).map(({ split }) => split);
      this.#seriesSplits.set(series, splits);
    }
    return splits;
  }

  #splitsOf(series: Series, wanted: RowSet): NumberedSplit[] {
    if (sizeOf(wanted) === 0) return [];
    const { first, end } = spanOf(wanted);
    const parts = segmentsOverlapping(series, first, end).flatMap((segment) => this.#partsOf(series, segment));
    return parts.flatMap((part) => {
      const span = spanOf(part.live);
      const wantedHere = within(wanted, span.first, span.end);
      if (sizeOf(wantedHere) < span.end - span.first) {
        const numbers = intersection(part.live, wantedHere);
        return sizeOf(numbers) > 0 ? [cutTo(numbers, part)] : [];
      }
      if (!this.#liveSplits.has(part)) this.#liveSplits.set(part, cutTo(part.live, part));
      return [this.#liveSplits.get(part)!];
    });
  }

  #partsOf(series: Series, segment: Segment): readonly Part[] {
    const known = this.#parts.get(segment);
    if (known) return known;
    const folders = foldersOf(series.partition, this.table);
    const partitionValues = partitionValuesOf({ folders }, partitionFieldsOf(this.table), timeZone(this.zone));
    const constants = partitionValues.map(constantStatistics);
    const bytesPerRow = segment.byteCount / sizeOf(segment.stored);
    const parts: Part[] = [];
    let position = 0;
    for (const whole of segment.file ? this.#rowGroupsOf(segment, segment.file) : [this.#batchOf(segment)]) {
      const first = numberAt(segment.stored, position);
      position += whole.rowCount;
      const end = numberAt(segment.stored, position - 1) + 1;
      const live = within(segment.live, first, end);
      const split = { ...whole, partitionValues, statistics: [...whole.statistics!, ...constants] };
      if (sizeOf(live) > 0) parts.push({ split, stored: within(segment.stored, first, end), live, bytesPerRow });
    }
    this.#parts.set(segment, parts);
    return parts;
  }

  #rowGroupsOf({ byteCount }: Segment, dataFile: DataFile): Omit<Split, 'partitionValues'>[] {
    const file = storedFile(this.store.dataPath(dataFile.name), byteCount);
    const mapping = this.#columns.map(
      (column): ColumnOrigin =>
        column.id <= dataFile.lastColumnId
          ? { kind: 'stored', name: column.name }
          : { kind: 'constant', value: initialValueOf(column) },
    );
    const groups = footers.get(dataFile)!.get(this.#storageKey)!;
    return groups.map((group, index) => {
      const statistics = mapping.map((origin, i) => {
        if (origin.kind !== 'constant') return group.statistics?.[i];
        return isNested(this.#columns[i].type) ? undefined : constantStatistics(origin.value);
      });
      return { ...group, file, index, mapping, statistics };
    });
  }

  #batchOf({ batch, byteCount }: Segment): Omit<Split, 'partitionValues'> {
    const { rowCount, columns } = batch!;
    const statistics = columns.map((vector, i) => statisticsOf(vector, this.#columns[i].type));
    const file = { path: '', byteCount, version: randomUUID() };
    return { file, index: 0, rowCount, statistics, location: undefined, batch };
  }
}
