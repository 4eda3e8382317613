// What the catalog stores. All of it is JSON, and part of the store's format: see docs/storage-format.md.
import type { TableColumn } from '../core/declared-types.js';
import type { Notes, Routine } from '../logical/statement.js';
import type { Options } from '../logical/syntax.js';
import { withReadingProperties } from '../sources/hive/storage.js';
import type { TableStorage } from '../tables/stored-columns.js';

export const DEFAULT_DATABASE = 'default';
/** Where global temporary views appear. */
export const GLOBAL_DATABASE = 'global_temp';
export const CATALOG_NAME = 'spark_catalog';

export type DatabaseDefinition = Notes & Readonly<{ kind: 'database'; name: string; routines?: readonly Routine[] }>;

/** `id` stays with an object through renames and writes. Names are in lower case. */
type Identified = Notes & Readonly<{ id: string; database: string; name: string }>;

export type TableDefinition = Identified &
  Readonly<{
    kind: 'table';
    format: string;
    /** A table with a `path` is external, and the store never deletes its files with it. */
    options: Options;
    /** Paths besides that of the options. Only what a DataFrame reads has them, and that is never stored or written. */
    morePaths?: readonly string[];
    /** An external table may leave them to be inferred on each read. Partition columns come last. */
    columns?: readonly TableColumn[];
    partitionedBy?: readonly string[];
    /** For a managed table that is `USING delta`: the place of each partition column in `*` and in INSERT. */
    partitionPlaces?: readonly number[];
    /** Partitions that exist even without files, each as its `key=value` folders joined by slashes. */
    partitions?: readonly string[];
    /** For an external table: the paths of those among `partitions` that lie elsewhere than in their own folders. */
    partitionLocations?: Readonly<Record<string, string>>;
    /** How the columns of a managed table lie in its files, once they have changed. */
    storage?: TableStorage;
  }>;

export type ViewShape = Readonly<{
  /** The database that was current when the view was made, in which its names are looked up. */
  searchDatabase?: string;
  columns?: readonly string[];
  columnComments?: readonly (string | null)[];
  /** The columns that its query then had. It keeps to them when a `*` comes to mean more. */
  queryColumns?: readonly string[];
}>;

export type ViewDefinition = Identified & ViewShape & Readonly<{ kind: 'view'; sql: string }>;

export type Definition = TableDefinition | ViewDefinition;

/** A CACHE TABLE statement to repeat when the store opens: of a stored object by its id, or of a query. */
export type CacheRecord = Readonly<{
  name: string;
  level: string;
  isManual: boolean;
  objectId?: string;
  sql?: string;
  searchDatabase?: string;
  /** The names in `sql` that mean the views of other records. */
  temporaryNames?: readonly string[];
  /** Each parameter's name or position, and its value as SQL. */
  parameters?: readonly (readonly [string | number, string])[];
}>;

export const isManaged = (table: TableDefinition) => table.options.path === undefined;

/** Takes something for each of a table's columns, with the partition columns last. */
export function inDeclaredOrder<T>(
  stored: readonly T[],
  { partitionPlaces = [] }: Pick<TableDefinition, 'partitionPlaces'>,
): T[] {
  const dataCount = stored.length - partitionPlaces.length;
  let nextData = 0;
  return stored.map((_, place) =>
    partitionPlaces.includes(place) ? stored[dataCount + partitionPlaces.indexOf(place)] : stored[nextData++],
  );
}

/** The options by which a table's files are read and written. */
export const fileOptionsOf = ({
  format,
  options,
  properties,
}: Pick<TableDefinition, 'format' | 'options' | 'properties'>) => withReadingProperties(format, options, properties);

/** A temporary object has no database, unless it is global. */
export function qualifierOf({ database, name }: Readonly<{ database?: string; name: string }>): string[] {
  if (!database) return [name];
  return database === GLOBAL_DATABASE ? [database, name] : [CATALOG_NAME, database, name];
}

/** Names a table in plans and messages. */
export const labelOf = (table: TableDefinition) => qualifierOf(table).join('.');
