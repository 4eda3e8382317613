// Parsed statements.
import type { Span } from '../core/errors.js';
import type { Field } from '../core/types.js';
import type { Options, QualifiedName, Query, Term } from './syntax.js';

export type ObjectName = Readonly<{ parts: QualifiedName; span?: Span }>;
/** Views and cache entries are stored as their text. */
export type QueryText = Readonly<{ query: Query; sql: string }>;
export type ExplainMode = 'simple' | 'extended' | 'formatted' | 'analyze';
/** A column without a value takes it from the rows. */
export type PartitionSpec = readonly Readonly<{ name: string; value?: Term }>[];

type Statements = {
  /** `sql` is for showing, and a DataFrame has none. */
  Query: { query: Query; sql?: string };
  Explain: { mode: ExplainMode; statement: Statement };
  CreateView: {
    name: ObjectName;
    temporary: boolean;
    replace: boolean;
    ifNotExists: boolean;
    columns?: readonly string[];
    body: QueryText;
  };
  CreateTable: {
    name: ObjectName;
    /** `CREATE TEMPORARY VIEW ... USING`. */
    temporary: boolean;
    replace: boolean;
    ifNotExists: boolean;
    columns?: readonly Field[];
    format?: string;
    options: Options;
    partitionedBy: readonly (Field | Readonly<{ name: string }>)[];
    query?: Query;
  };
  Insert: { name: ObjectName; overwrite: boolean; partition: PartitionSpec; columns?: readonly string[]; query: Query };
  Copy: { query: Query; path: string; options: Options };
  /** The path is among the options. */
  OverwriteDirectory: { query: Query; format: string; options: Options };
  Drop: { name: ObjectName; objectKind: 'table' | 'view'; ifExists: boolean };
  Truncate: { name: ObjectName; partition: PartitionSpec };
  Rename: { name: ObjectName; newName: ObjectName };
  AlterView: { name: ObjectName; body: QueryText };
  AddColumns: { name: ObjectName; columns: readonly Field[] };
  DropPartition: { name: ObjectName; ifExists: boolean; partition: PartitionSpec };
  Cache: { name: ObjectName; lazy: boolean; options: Options; body?: QueryText };
  Uncache: { name: ObjectName; ifExists: boolean };
  ClearCache: unknown;
  ShowCache: unknown;
  ShowCacheAdvice: unknown;
  ExplainCache: { query: Query };
  /** Without a name it refreshes a path, which never needs it. */
  Refresh: { name?: ObjectName };
  Set: { key?: string; value?: string };
  Reset: { key?: string };
};

export type StatementKind = keyof Statements;
export type StatementOf<K extends StatementKind> = Readonly<{ kind: K } & Statements[K]>;
export type Statement = { [K in StatementKind]: StatementOf<K> }[StatementKind];
