// Unresolved plans: what the parser and DataFrames build, and what views and cache entries keep.
import type { Span } from '../core/errors.js';
import type { DataType } from '../core/types.js';
import type { Value } from '../core/values.js';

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
    withinGroup?: readonly SortItem[];
    /** By position: the name of an argument that is written `name => value`. */
    argumentNames?: readonly (string | undefined)[];
  }
>;
export type StarTerm = Node<'Star', { qualifier: QualifiedName }>;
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
  | Node<'Name', { parts: QualifiedName }>
  | StarTerm
  | FunctionTerm
  | Node<'Cast', { term: Term; type: DataType; orNull: boolean }>
  | Node<'Case', { branches: readonly (readonly [condition: Term, result: Term])[]; otherwise?: Term }>
  /** `(a, b)` or `struct(a, b)`. */
  | Node<'Struct', { fields: readonly Term[] }>
  | Node<'Field', { term: Term; name: string }>
  | Node<'Subscript', { term: Term; index: Term }>
  | Node<'Lambda', { parameters: readonly string[]; body: Term }>
  | Node<'Alias', { term: Term; name: string }>
  | SubqueryTerm;

export type JoinKind = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';

export type TableQuery = Node<
  'Table',
  { name: QualifiedName /** The name is a path, as in `FROM 'sales.csv'`. */; isPath?: boolean; options?: Options }
>;
export type SelectQuery = Node<
  'Select',
  { from: Query; items: readonly Term[]; distinct?: boolean; groupBy?: readonly Term[]; having?: Term }
>;
export type JoinQuery = Node<
  'Join',
  { left: Query; right: Query; joinKind: JoinKind; on?: Term; using?: readonly string[]; natural?: boolean }
>;
export type SetQuery = Node<
  'SetOperation',
  { operator: 'union' | 'intersect' | 'except'; all: boolean; operands: readonly Query[] }
>;
export type CommonTable = Readonly<{ name: string; columns?: readonly string[]; query: Query; span?: Span }>;

export type Query =
  | TableQuery
  | SelectQuery
  | JoinQuery
  | SetQuery
  /** What a SELECT without FROM reads. */
  | Node<'OneRow'>
  | Node<'Values', { rows: readonly Term[] }>
  | Node<'TableFunction', { name: string; args: readonly Term[] }>
  | Node<'Aliased', { from: Query; name: string; columns?: readonly string[] }>
  | Node<'Filter', { from: Query; condition: Term }>
  | Node<'Sort', { from: Query; keys: readonly SortItem[] }>
  | Node<'Limit', { from: Query; limit?: Term; offset?: Term }>
  | Node<'With', { tables: readonly CommonTable[]; body: Query }>;

export const callTerm = (name: string, args: readonly Term[], span?: Span): FunctionTerm => ({
  kind: 'Function',
  name,
  args,
  span,
});

/** Every table name in a query, those in its subqueries included. */
export function tablesIn(query: Query): TableQuery[] {
  const tables: TableQuery[] = [];
  const seen = new Set<object>([query]);
  for (const node of seen) {
    const { kind } = node as Partial<Query | Term>;
    if (kind === 'Table') tables.push(node as TableQuery);
    else if (kind !== 'Literal')
      for (const child of Object.values(node)) if (typeof child === 'object' && child !== null) seen.add(child);
  }
  return tables;
}
