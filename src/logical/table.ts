// What a plan knows of the data that it scans. Both kinds are snapshots: they stay as they are while a query runs.
import type { ColumnStatistics } from '../columnar/statistics.js';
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

/** The unit of reading and of caching. Its bounds depend on the file alone. */
export type Split = Readonly<{
  file: FileVersion;
  /** Its place among the splits of its file. */
  index: number;
  /** Exact for Parquet, and otherwise a guess. */
  rowCount: number;
  /** By column of the table's schema. */
  statistics?: readonly (ColumnStatistics | undefined)[];
  /** The values of the table's partition columns. */
  partitionValues: readonly Value[];
  /** What the format's reader needs to find the rows: plain data. */
  location: unknown;
}>;

export type FileTable = Readonly<{
  /** For EXPLAIN and messages. */
  label: string;
  /** Equal for two tables that read the same files in the same way. It does not include the files' versions. */
  identity: string;
  /** Differs whenever a file is added, removed or changed. */
  version: string;
  /** Nothing tells when its rows change, so a cache of it is a snapshot. */
  isUnversioned?: boolean;
  format: string;
  options: Options;
  /** Partition columns come last. */
  schema: readonly Field[];
  partitionColumnCount: number;
  splits: readonly Split[];
}>;

export type TableStatistics = Readonly<{ rowCount: number; columns: readonly (ColumnStatistics | undefined)[] }>;

export interface CachedRelation {
  readonly name: string | undefined;
  readonly level: StorageLevel;
  /** Equal for two relations exactly when they hold the result of the same plan. */
  readonly identity: string;
  readonly schema: readonly Field[];
  statistics(): TableStatistics;
}

export const partitionColumnsOf = ({
  schema,
  partitionColumnCount,
}: Pick<FileTable, 'schema' | 'partitionColumnCount'>) => schema.slice(schema.length - partitionColumnCount);
