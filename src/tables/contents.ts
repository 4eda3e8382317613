// Where the rows of a managed table are, at one moment. All of it is immutable, so a statement keeps what it began with.
//
// Each partition of the table has a series of numbered rows. An appended row gets the next number of its series. It
// never changes, and once deleted it never comes back. So a range of numbers and the count of its live rows identify
// a set of rows, in whichever files they lie.

import type { Batch } from '../columnar/vector.js';
import { firstIndexWhere, joinedSets, type RowSet, rankOf, sizeOf, within } from '../core/row-set.js';
import { SortedMap } from '../core/sorted-map.js';

/** A Parquet file in the store's folder `tables`. It has the table's columns as they were when it was written. */
export type DataFile = Readonly<{ name: string; lastColumnId: number; columnCount: number }>;

/** The rows of a series with numbers from `first` up to `end`, in a file or else in the catalog. */
export type Segment = Readonly<{
  first: number;
  end: number;
  /** The numbers of the rows that it holds, in their order. Compaction leaves deleted rows out. */
  stored: RowSet;
  /** Those of them that are not marked as deleted. It is never empty. */
  live: RowSet;
  byteCount: number;
}> &
  Readonly<{ file: DataFile; batch?: undefined } | { batch: Batch; file?: undefined }>;

/** The partition's values, each spelled as after the `=` in the name of a folder. */
export type Partition = readonly string[];

export type Series = Readonly<{
  id: number;
  partition: Partition;
  /** The number that the next row gets. */
  end: number;
  /** In the order of their numbers. There is at least one. */
  segments: readonly Segment[];
}>;

export type TableContents = Readonly<{
  /** Differs whenever the rows do. Compaction keeps it. */
  version: string;
  series: SortedMap<number, Series>;
  seriesIds: SortedMap<string, number>;
  /** No id is used twice, so a partition that is emptied and filled again gets a new series. */
  lastSeriesId: number;
  rowCount: number;
  /** The size of the rows that lie in the catalog. */
  tailBytes: number;
  /** It is the same object for as long as no file is added. */
  fileSet: object;
  /** All contents of one version share it. Compaction puts its result here, so that readers can leave retired files. */
  compacted: { latest?: TableContents };
}>;

export const emptyContents = (): TableContents => ({
  version: 'empty',
  series: new SortedMap(),
  seriesIds: new SortedMap(),
  lastSeriesId: 0,
  rowCount: 0,
  tailBytes: 0,
  fileSet: {},
  compacted: {},
});

export const partitionKey = (partition: Partition) => partition.join('/');

export const segmentsOf = ({ series }: TableContents) => series.values().flatMap(({ segments }) => segments);

export const markedCountOf = ({ stored, live }: Segment) => sizeOf(stored) - sizeOf(live);

/** The places in `segments` of those that overlap a range of numbers. */
export function placesOverlapping(segments: readonly Segment[], first: number, end: number) {
  return {
    from: firstIndexWhere(segments.length, (place) => segments[place].end > first),
    to: firstIndexWhere(segments.length, (place) => segments[place].first >= end),
  };
}

export function segmentsOverlapping(series: Series | undefined, first: number, end: number): Segment[] {
  if (!series) return [];
  const { from, to } = placesOverlapping(series.segments, first, end);
  return series.segments.slice(from, to);
}

export function liveCountIn(series: Series | undefined, first: number, end: number): number {
  let count = 0;
  for (const { live } of segmentsOverlapping(series, first, end)) count += rankOf(live, end) - rankOf(live, first);
  return count;
}

export const liveNumbersIn = (series: Series | undefined, first: number, end: number): RowSet =>
  joinedSets(segmentsOverlapping(series, first, end).map(({ live }) => within(live, first, end)));

/** The contents with one series replaced. One that has no segments is removed. */
export function withSeries(
  contents: TableContents,
  series: Series,
  old: readonly Segment[],
  added: readonly Segment[],
) {
  const change = (measure: (segment: Segment) => number) =>
    added.reduce((sum, segment) => sum + measure(segment), 0) - old.reduce((sum, segment) => sum + measure(segment), 0);
  const key = partitionKey(series.partition);
  const isEmpty = series.segments.length === 0;
  return {
    ...contents,
    series: isEmpty ? contents.series.without(series.id) : contents.series.with(series.id, series),
    seriesIds: isEmpty ? contents.seriesIds.without(key) : contents.seriesIds.with(key, series.id),
    lastSeriesId: Math.max(contents.lastSeriesId, series.id),
    rowCount: contents.rowCount + change(({ live }) => sizeOf(live)),
    tailBytes: contents.tailBytes + change(({ batch, byteCount }) => (batch ? byteCount : 0)),
  } satisfies TableContents;
}
