// Unresolved plans: what the parser and DataFrames build, and what views and cache entries keep.

import type { Span } from '../core/errors.js';
import type { DataType, Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { FrameQuery, FrameStep } from './frame-syntax.js';

type Node<K extends string, Fields = unknown> = Readonly<{ kind: K; span?: Span } & Fields>;

export type QualifiedName = readonly string[];
export type Options = Readonly<Record<string, string>>;

export type SortItem = Readonly<{ term: Term; ascending: boolean; nullsFirst?: boolean }>;

export type FunctionTerm = Node<
  'Function',
  {
    name: string;
    args: readonly Term[];
    distinct?: boolean;
    filter?: Term;
    /** Set by IGNORE NULLS and RESPECT NULLS. */
    ignoreNulls?: boolean;
    /** What names its column, if the parser has spelled the written form out. */
    shownAs?: Term;
    /** A term that was written once and that `args` hold several times, as the text of LIKE ANY. It has one value. */
    operand?: Term;
    withinGroup?: readonly SortItem[];
    /** By position: the name of an argument that is written `name => value`. */
    argumentNames?: readonly (string | undefined)[];
  }
>;
export type StarTerm = Node<'Star', { qualifier: QualifiedName; except?: readonly QualifiedName[]; frameId?: number }>;

export type FrameBound =
  Readonly<{ side: 'PRECEDING' | 'FOLLOWING' /** Absent when unbounded. */; offset?: Term }> | 'CURRENT ROW';
export type WindowSpecification = Readonly<{
  partitionBy: readonly Term[];
  orderBy: readonly SortItem[];
  frame?: Readonly<{ unit: 'rows' | 'range'; start: FrameBound; end: FrameBound }>;
}>;
/** A string is the name of a window. */
export type WindowTerm = Node<'Window', { call: FunctionTerm; window: WindowSpecification | string }>;
export type NamedWindow = Readonly<{ name: string; window: WindowSpecification | string }>;

export type SubqueryTerm = Node<
  'Subquery',
  { mode: 'scalar' | 'exists' | 'in'; query: Query; tested: readonly Term[] }
>;

/** An unresolved expression. Operators are functions named by their symbol. */
export type Term =
  | Node<'Literal', { value: Value; type: DataType }>
  /** `DATE '2024-01-01'`: its value may depend on the session's time zone. */
  | Node<'TypedLiteral', { text: string; type: DataType }>
  /** Named by text, or by position from 0. */
  | Node<'Parameter', { name: string | number }>
  /** `frameId` ties it to one DataFrame. */
  | Node<'Name', { parts: QualifiedName; frameId?: number }>
  | StarTerm
  | FunctionTerm
  | Node<'Cast', { term: Term; type: DataType; orNull: boolean }>
  /** In `CASE x WHEN`, the `operand` is `x`, which each condition holds too. */
  | Node<'Case', { branches: readonly (readonly [condition: Term, result: Term])[]; otherwise?: Term; operand?: Term }>
  /** `(a, b)` or `struct(a, b)`. */
  | Node<'Struct', { fields: readonly Term[]; isTuple?: boolean }>
  | Node<'Field', { term: Term; name: string }>
  | Node<'Subscript', { term: Term; index: Term }>
  | Node<'Lambda', { parameters: readonly string[]; body: Term }>
  | Node<'Alias', { term: Term; name: string }>
  /** Names the columns of a generator. */
  | Node<'MultiAlias', { term: Term; names: readonly string[] }>
  | WindowTerm
  | SubqueryTerm;

export type JoinKind = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';

export type TableQuery = Node<
  'Table',
  {
    name: QualifiedName /** The name is a path, as in `FROM 'sales.csv'`. */;
    isPath?: boolean;
    options?: Options;
    /** Nobody named the `format` in the options. */
    hasDefaultFormat?: boolean;
    /** The schema to read a path with. */
    columns?: readonly Field[];
  }
>;
export type SelectQuery = Node<
  'Select',
  {
    from: Query;
    items: readonly Term[];
    distinct?: boolean;
    groupBy?: readonly Term[];
    /** Each lists some of `groupBy`. */
    groupingSets?: readonly (readonly Term[])[];
    having?: Term;
    windows?: readonly NamedWindow[];
    /** The pipe operator that it was written as. AGGREGATE also selects what it groups by. */
    pipe?: 'SELECT' | 'AGGREGATE';
  }
>;
export type JoinQuery = Node<
  'Join',
  {
    left: Query;
    right: Query;
    joinKind: JoinKind;
    on?: Term;
    using?: readonly string[];
    natural?: boolean;
    lateral?: boolean;
  }
>;
export type SetQuery = Node<
  'SetOperation',
  { operator: 'union' | 'intersect' | 'except'; all: boolean; operands: readonly Query[] }
>;
export type CommonTable = Readonly<{
  name: string;
  columns?: readonly string[];
  query: Query;
  maxLevels?: number;
  span?: Span;
}>;
export type PivotQuery = Node<
  'Pivot',
  { from: Query; aggregates: readonly Term[]; columns: readonly Term[]; values: readonly Term[] }
>;
export type UnpivotQuery = Node<
  'Unpivot',
  {
    from: Query;
    nameColumn: string;
    valueColumns: readonly string[];
    sets: readonly Readonly<{ columns: readonly Term[]; label?: string }>[];
    includesNulls: boolean;
  }
>;
export type LateralViewQuery = Node<
  'LateralView',
  { from: Query; call: FunctionTerm; isOuter: boolean; name: string; columns?: readonly string[] }
>;
export type TableFunctionQuery = Node<'TableFunction', Pick<FunctionTerm, 'name' | 'args' | 'argumentNames'>>;
/** A result is one partition, so `distributeBy` is only checked. A piped one sees only the columns that it is given. */
export type SortQuery = Node<
  'Sort',
  { from: Query; keys: readonly SortItem[]; distributeBy?: readonly Term[]; isPiped?: boolean }
>;
export type WithQuery = Node<'With', { tables: readonly CommonTable[]; body: Query; recursive?: boolean }>;

export type Query =
  | FrameQuery
  | TableQuery
  | SelectQuery
  | JoinQuery
  | SetQuery
  /** What a SELECT without FROM reads. */
  | Node<'OneRow'>
  | Node<'Values', { rows: readonly Term[] }>
  | TableFunctionQuery
  | PivotQuery
  | UnpivotQuery
  | LateralViewQuery
  /** The pipe operators EXTEND, SET and DROP. The items of a SET are aliases. */
  | Node<'Extend' | 'Assign', { from: Query; items: readonly Term[] }>
  | Node<'Drop', { from: Query; names: readonly string[] }>
  | Node<'Aliased', { from: Query; name: string; columns?: readonly string[] }>
  | Node<'Filter', { from: Query; condition: Term }>
  | SortQuery
  /** LIMIT ALL is a null `limit`. */
  | Node<'Limit', { from: Query; limit?: Term | null; offset?: Term }>
  | WithQuery;

export const callTerm = (name: string, args: readonly Term[], span?: Span): FunctionTerm => ({
  kind: 'Function',
  name,
  args,
  span,
});

type AnyNode = Query | Term | FrameStep;

/** Nodes that hold values, not other nodes. */
const LEAVES: ReadonlySet<AnyNode['kind']> = new Set(['Literal', 'Name', 'Table', 'LocalRows', 'Checkpoint']);

/** The nodes in `roots`, and the lists and records between them. It does not look inside those of the kind `stop`. */
function partsOf(roots: readonly object[], stop?: AnyNode['kind']): AnyNode[] {
  const parts = new Set(roots as AnyNode[]);
  for (const part of parts) {
    if (LEAVES.has(part.kind) || (stop && part.kind === stop)) continue;
    for (const child of Object.values(part))
      if (typeof child === 'object' && child !== null && child !== (part as Term).span) parts.add(child);
  }
  return [...parts];
}

/** Every table name in a query, those in its subqueries included. */
export const tablesIn = (query: Query) => partsOf([query]).filter((part) => part.kind === 'Table');

/** The calls of one function, apart from those in subqueries. */
export const callsIn = (terms: readonly Term[], name: string) =>
  partsOf(terms, 'Subquery').filter((part): part is FunctionTerm => part.kind === 'Function' && part.name === name);
