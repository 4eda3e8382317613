// Parsed statements.

import type { TableColumn } from '../core/declared-types.js';
import type { Span } from '../core/errors.js';
import type { DataType } from '../core/types.js';
import type { Options, QualifiedName, Query, TableQuery, Term, WithQuery } from './syntax.js';

export type ObjectName = Readonly<{ parts: QualifiedName; span?: Span }>;
/** Views and cache entries are stored as their text. */
export type QueryText = Readonly<{ query: Query; sql: string }>;
export type ExplainMode = 'simple' | 'extended' | 'formatted' | 'analyze';
/** A column without a value takes it from the rows. */
export type PartitionSpec = readonly Readonly<{ name: string; value?: Term }>[];

/** What people attach to a database, table or view. No answer depends on it. */
export type Notes = Readonly<{ comment?: string; properties?: Options }>;
export type NotesChange = Notes & Readonly<{ unset?: readonly string[] }>;
/** A `default` that is present but undefined is dropped. `newType` keeps its length limits. */
export type ColumnChange = Pick<TableColumn, 'name' | 'comment' | 'default'> &
  Readonly<{ newName?: string; newType?: DataType; nullable?: boolean }>;

/** The table that UPDATE, DELETE or MERGE changes, and the WITH clause before the statement. */
export type RowChange = Readonly<{
  name: ObjectName;
  alias?: string;
  common?: Pick<WithQuery, 'tables' | 'recursive'>;
}>;
/** `column` may have the table's qualifier before it, and the fields of a struct after it. */
export type Assignment = Readonly<{ column: ObjectName; value: Term }>;
/** An update or insert without `assignments` is written with `*`. */
export type MergeClause = Readonly<{
  when: 'matched' | 'notMatched' | 'notMatchedBySource';
  condition?: Term;
  action: 'update' | 'delete' | 'insert';
  assignments?: readonly Assignment[];
}>;
/** A function whose `body` is a SQL expression or a query. The names in it are looked up in `searchDatabase`. */
export type Routine = Readonly<{
  name: string;
  parameters: readonly TableColumn[];
  returns?: DataType;
  /** Set for a table function. It is empty if the columns are those of the query. */
  tableColumns?: readonly TableColumn[];
  body: string;
  comment?: string;
  searchDatabase: string;
}>;
type ObjectKind = 'table' | 'view';
type Listing = { database?: ObjectName; pattern?: string };

type Statements = {
  /** `sql` is the text that the spans in `query` point into. A DataFrame has none. */
  Query: { query: Query; sql?: string };
  Explain: { mode: ExplainMode; statement: Statement };
  CreateView: Notes & {
    isGlobal?: boolean;
    /** Its columns follow those of its query. */
    evolves?: boolean;
    columnComments?: readonly (string | null)[];
    name: ObjectName;
    temporary: boolean;
    replace: boolean;
    ifNotExists: boolean;
    columns?: readonly string[];
    body: QueryText;
  };
  CreateTable: Notes & {
    isGlobal?: boolean;
    like?: ObjectName;
    name: ObjectName;
    /** `CREATE TEMPORARY VIEW ... USING`. */
    temporary: boolean;
    replace: boolean;
    ifNotExists: boolean;
    columns?: readonly TableColumn[];
    format?: string;
    options: Options;
    partitionedBy: readonly (TableColumn | Readonly<{ name: string }>)[];
    query?: Query;
  };
  Insert: {
    name: ObjectName;
    overwrite: boolean;
    /** What an overwrite replaces, whatever the table and the session say. */
    partitionMode?: 'static' | 'dynamic';
    partition: PartitionSpec;
    ifNotExists?: boolean;
    byName?: boolean;
    columns?: readonly string[];
    query: Query;
  };
  /** `FROM ... INSERT ... INSERT ...`. */
  Inserts: { inserts: readonly (StatementOf<'Insert'> | StatementOf<'OverwriteDirectory'>)[] };
  LoadData: { name: ObjectName; path: string; overwrite: boolean; partition: PartitionSpec };
  Update: RowChange & { assignments: readonly Assignment[]; condition?: Term };
  Delete: RowChange & { condition?: Term };
  Merge: RowChange & { source: Query; on: Term; clauses: readonly MergeClause[] };
  Optimize: { name: ObjectName };
  Vacuum: { name: ObjectName };
  Copy: { query: Query; path: string; options: Options };
  /** The path is among the options. */
  OverwriteDirectory: { query: Query; format: string; options: Options };
  Drop: { name: ObjectName; objectKind: ObjectKind; ifExists: boolean };
  Truncate: { name: ObjectName; partition: PartitionSpec };
  Rename: { name: ObjectName; objectKind: ObjectKind; newName: ObjectName };
  AlterView: { name: ObjectName; body: QueryText };
  AddColumns: { name: ObjectName; columns: readonly TableColumn[]; ifNotExists: boolean };
  DropColumns: { name: ObjectName; columns: readonly string[]; ifExists: boolean };
  AlterColumns: { name: ObjectName; changes: readonly ColumnChange[] };
  Annotate: NotesChange & { name: ObjectName; objectKind: ObjectKind };
  SetLocation: { name: ObjectName; path: string };
  SetSerde: { name: ObjectName; options: Options };
  AddPartitions: {
    name: ObjectName;
    ifNotExists: boolean;
    partitions: readonly Readonly<{ spec: PartitionSpec; location?: string }>[];
  };
  DropPartitions: { name: ObjectName; ifExists: boolean; partitions: readonly PartitionSpec[] };
  RenamePartition: { name: ObjectName; from: PartitionSpec; to: PartitionSpec };
  /** ANALYZE TABLE and REPAIR TABLE, which only check their names. */
  Maintain: { name?: ObjectName; columns?: readonly string[] };
  CreateDatabase: Notes & { name: ObjectName; ifNotExists: boolean };
  AlterDatabase: NotesChange & { name: ObjectName };
  DropDatabase: { name: ObjectName; ifExists: boolean; cascades: boolean };
  CreateFunction: {
    name: ObjectName;
    temporary: boolean;
    replace: boolean;
    ifNotExists: boolean;
    routine: Omit<Routine, 'name' | 'searchDatabase'>;
  };
  DropFunction: { name: ObjectName; temporary: boolean; ifExists: boolean };
  Use: { name: ObjectName; isCatalog?: boolean };
  ShowCatalogs: Listing;
  ShowDatabases: Listing;
  ShowCurrentDatabase: unknown;
  ShowTables: Listing & { isExtended?: boolean };
  ShowViews: Listing;
  ShowFunctions: Listing & { isUserOnly: boolean };
  ShowColumns: { name: ObjectName; database?: ObjectName };
  ShowPartitions: { name: ObjectName; partition: PartitionSpec };
  ShowProperties: { name: ObjectName; key?: string };
  ShowCreate: { name: ObjectName };
  DescribeTable: { name: ObjectName; isExtended: boolean; partition: PartitionSpec; column?: ObjectName };
  DescribeDetail: { source: TableQuery };
  DescribeHistory: { source: TableQuery; limit?: number };
  DescribeQuery: { query: Query };
  DescribeDatabase: { name: ObjectName; isExtended: boolean };
  DescribeFunction: { name: string; isExtended: boolean };
  /** `initial` is SQL. */
  Declare: { names: readonly ObjectName[]; replace: boolean; type?: DataType; initial?: string };
  SetVariables: { names: readonly ObjectName[]; source: Query | readonly Term[] };
  DropVariable: { name: ObjectName; ifExists: boolean };
  Execute: { text: Term; into?: readonly ObjectName[]; using: readonly Term[] };
  /** Without a zone it takes the machine's. */
  SetTimeZone: { zone?: Term };
  Cache: { name: ObjectName; lazy: boolean; options: Options; body?: QueryText };
  Uncache: { name: ObjectName; ifExists: boolean };
  ClearCache: unknown;
  ShowCache: unknown;
  ShowCacheAdvice: unknown;
  ExplainCache: { query: Query };
  /** Without a name the statement refreshes a path, which has no effect. */
  Refresh: { name?: ObjectName };
  Set: { key?: string; value?: string };
  Reset: { key?: string };
};

export type StatementKind = keyof Statements;
export type StatementOf<K extends StatementKind> = Readonly<{ kind: K } & Statements[K]>;
export type Statement = { [K in StatementKind]: StatementOf<K> }[StatementKind];
