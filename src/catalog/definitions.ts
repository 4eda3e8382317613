// What the catalog stores. All of it is JSON, and part of the store's format: see docs/storage-format.md.
import type { Field } from '../core/types.js';
import type { Options } from '../logical/syntax.js';

export const DEFAULT_DATABASE = 'default';

/** `id` stays with an object through renames and writes. Names are in lower case. */
type Identified = Readonly<{ id: string; database: string; name: string }>;

/** A file of a managed table. `folders` are its partition values in `key=value` form; they are not part of its path. */
export type DataFile = Readonly<{ name: string; folders: readonly string[]; byteCount: number }>;

export type TableDefinition = Identified &
  Readonly<{
    kind: 'table';
    format: string;
    /** A table with a `path` is external, and the store never deletes its files with it. */
    options: Options;
    /** An external table may leave them to be inferred on each read. Partition columns come last. */
    columns?: readonly Field[];
    partitionedBy?: readonly string[];
  }>;

export type ViewDefinition = Identified & Readonly<{ kind: 'view'; sql: string; columns?: readonly string[] }>;

export type Definition = TableDefinition | ViewDefinition;

/** A CACHE TABLE statement to repeat when the store opens: of a stored object by its id, or of a query. */
export type CacheRecord = Readonly<{ name: string; level: string; isManual: boolean; objectId?: string; sql?: string }>;

export const isManaged = (table: TableDefinition) => table.options.path === undefined;
