// What a plan knows of the data that it scans. Both kinds are snapshots: they stay as they are while a query runs.
import { hash } from 'node:crypto';
import { type ColumnStatistics, mergeStatistics } from '../columnar/statistics.js';
import type { Batch } from '../columnar/vector.js';
import type { RowSet } from '../core/row-set.js';
import type { StorageLevel } from '../core/storage-level.js';
import type { Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Options } from './syntax.js';

export type FileVersion = Readonly<{
  path: string;
  byteCount: number;
  /** Differs whenever the contents may. */
  version: string;
  /** Differs after each REFRESH TABLE, which says that the contents may differ though `version` does not. */
  refreshId?: string;
  /** The endpoint and keys for a remote file. They belong in no label, message or cache key. */
  access?: Options;
}>;

/** Equal for two files that are sure to have the same contents. */
export const contentKeyOf = ({ path, version, refreshId = '' }: FileVersion) => `${path}\0${version}${refreshId}`;

/** Where a split gets the values of one of the table's columns. */
export type ColumnOrigin =
  /** From the column of this name in the file. */
  | Readonly<{ kind: 'stored'; name: string }>
  | Readonly<{ kind: 'constant'; value: Value }>
  /** One number for each selected row, in order. */
  | Readonly<{ kind: 'numbers'; numbers: RowSet }>;

/** The unit of reading: a part of a file, or some rows of one. It is plain data, so any thread can read it. */
export type Split = Readonly<{
  file: FileVersion;
  /** Its place among the parts of its file. */
  index: number;
  /** Counts the selected rows. It is exact for Parquet, and otherwise a guess. */
  rowCount: number;
  /** By column of the table's schema. They may also cover rows that are not selected. */
  statistics?: readonly (ColumnStatistics | undefined)[];
  /** The values of the table's partition columns. */
  partitionValues: readonly Value[];
  /** What the format's reader needs to find the rows. */
  location: unknown;
  /** Set if the stored rows are in memory. `file` then has no path, and only tells them from others. */
  batch?: Batch;
  /** The rows that count, by their positions among all rows of the part. Without it all do. */
  selection?: Readonly<{ positions: RowSet; storedRowCount: number }>;
  /** For each column before the partition columns. Without it the file has them under the table's names. */
  mapping?: readonly ColumnOrigin[];
}>;

/** Equal for two splits of one table that are sure to give the same rows. */
export function splitKeyOf({ file, index, selection }: Split): string {
  const selected = selection ? hash('sha256', Buffer.from(selection.positions.slice().buffer), 'base64url') : '';
  return `${contentKeyOf(file)} ${index} ${selected}`;
}

/** For estimates only: the bounds of the columns may be out of date. */
export type TableStatistics = Readonly<{ rowCount: number; columns: readonly (ColumnStatistics | undefined)[] }>;

/** The numbers from `first` up to `end` in one series. */
export type NumberRange = Readonly<{ seriesId: number; first: number; end: number }>;

/** A split with the numbers of its selected rows, and about how many bytes they are stored in. */
export type NumberedSplit = Readonly<{ split: Split; numbers: RowSet; byteCount: number }>;

/**
 * The rows of a table that numbers them in series. A numbered row never changes, and never comes back once it is
 * deleted. So if a range has as many live rows in two versions of the table, and both reach its end, they are the same.
 */
export interface NumberedRows {
  /** In the order of the table's rows. `end` is the number that the next row gets. */
  series(): readonly Readonly<{ id: number; end: number }>[];
  /** The live rows of a range. */
  countOf(range: NumberRange): number;
  numbersOf(range: NumberRange): RowSet;
  /** The splits that hold the live rows among these, in order, each cut to a selection. */
  splitsOf(seriesId: number, numbers: RowSet): NumberedSplit[];
  /** Whether a range lies in memory with all its columns, as the newest rows of a table without partitions do. */
  isInMemory(range: NumberRange): boolean;
  /** Some columns of the live rows of such a range. */
  batchesOf(range: NumberRange, ordinals: readonly number[]): Batch[];
  /** Whether that version gives its numbers to the same rows. One from before a backup was restored may not. */
  sharesHistoryWith(version: string): boolean;
  /** The same rows in the files where compaction has last put them. */
  compacted(): Promise<TableSnapshot>;
}

/** One version of a table, as its provider describes it. */
export type TableSnapshot = Readonly<{
  /** For EXPLAIN and messages. */
  label: string;
  /** Equal for two snapshots that read the same source in the same way, whatever its version. */
  identity: string;
  /** Differs whenever the rows may. */
  version: string;
  /** Nothing tells when its rows change, so a cache of it is a snapshot. */
  isUnversioned?: boolean;
  format: string;
  options: Options;
  /** For files: the options that were asked for, without what was then detected. */
  givenOptions?: Options;
  /** Partition columns come last. */
  schema: readonly Field[];
  partitionColumnCount: number;
  splits: readonly Split[];
  statistics(): TableStatistics;
  numbered?: NumberedRows;
}>;

export interface CachedRelation {
  readonly name: string | undefined;
  readonly level: StorageLevel;
  /** Equal for two relations exactly when they hold the result of the same plan. */
  readonly identity: string;
  readonly schema: readonly Field[];
  statistics(): TableStatistics;
}

/** The columns of a table, of which the last ones are its partition columns. */
export type TableLayout = Pick<TableSnapshot, 'schema' | 'partitionColumnCount'>;

export const partitionColumnsOf = ({ schema, partitionColumnCount }: TableLayout) =>
  schema.slice(schema.length - partitionColumnCount);

/** The statistics of a column that has this value in every row. */
export const constantStatistics = (value: Value): ColumnStatistics => ({
  bounds: [value, value],
  mayHaveNull: value === null,
  isConstant: true,
});

export function statisticsOfSplits(splits: readonly Split[], schema: readonly Field[]): TableStatistics {
  const inSplits = (ordinal: number) => splits.map((split) => split.statistics?.[ordinal] ?? { mayHaveNull: true });
  return {
    rowCount: splits.reduce((sum, { rowCount }) => sum + rowCount, 0),
    columns: schema.map(({ type }, ordinal) => mergeStatistics(inSplits(ordinal), type)),
  };
}
