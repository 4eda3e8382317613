// The seam between a table's definition and its data. A provider serves one table for one statement.

import type { Snapshot } from '../../catalog/catalog.js';
import type { TableColumn } from '../../core/declared-types.js';
import type { Settings } from '../../core/settings.js';
import type { TableSnapshot } from '../../logical/table.js';
import type { ListedFile, ListRequest } from '../../sources/list-files.js';
import type { Engine } from '../engine.js';

/** Columns as they are declared, in the order that `*` gives them. */
export type Shape = Readonly<{ columns: readonly TableColumn[]; partitionedBy: readonly string[] }>;

export interface TableProvider {
  /** The version that the statement sees: its schema, its splits with their versions, and its statistics. */
  snapshot(): Promise<TableSnapshot>;
  /** For REFRESH TABLE: stops trusting what is known of the source. */
  refresh(): Promise<void>;
  /** For a source that declares its own columns. */
  shape?(): Promise<Shape>;
}

/** What a provider may use of its statement. */
export type ProviderScope = Readonly<{
  engine: Engine;
  settings: Settings;
  catalog: Snapshot;
  /** Gives the same files for a path each time. */
  list(request: ListRequest): Promise<ListedFile[]>;
  /** For any other look at what is stored. It gives the same result for a key each time. */
  look<T>(key: string, find: () => Promise<T>): Promise<T>;
}>;

/** It is a function because finding the machine's zone is slow, and few tables need it. */
export const zoneOf = (scope: ProviderScope) => () => scope.settings.get('spark.sql.session.timeZone');
