// Unresolved plans: what the parser and DataFrames build, and what views and cache entries keep.

import type { Span } from '../core/errors.js';
import { oncePer } from '../core/once.js';
import type { DataType, Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { FrameQuery, FrameStep } from './frame-syntax.js';

type Node<K extends string, Fields = unknown> = Readonly<
  {
    kind: K;
    span?: Span;
    /** The SQL that an expression of a DataFrame was parsed from. A cluster is sent this, and parses it itself. */
    writtenAs?: string;
  } & Fields
>;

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
    /** The term that names its column, where the parser has rewritten what was written. */
    shownAs?: Term;
    /** A term that was written once and that `args` hold several times, as the text of LIKE ANY. It has one value. */
    operand?: Term;
    withinGroup?: readonly SortItem[];
    /** For a cluster, which analyzes a plan anew for each action and would draw another seed each time. */
    remoteSeed?: number;
    /** By position: the name of an argument that is written `name => value`. */
    argumentNames?: readonly (string | undefined)[];
  }
>;
/** With a `pattern`, it stands for the columns whose names match that regular expression. */
export type StarTerm = Node<
  'Star',
  { qualifier: QualifiedName; except?: readonly QualifiedName[]; frameId?: number; pattern?: string }
>;
export type LiteralTerm = Node<'Literal', { value: Value; type: DataType }>;

export type FrameBound =
  Readonly<{ side: 'PRECEDING' | 'FOLLOWING' /** Absent when unbounded. */; offset?: Term }> | 'CURRENT ROW';
export type WindowSpecification = Readonly<{
  partitionBy: readonly Term[];
  orderBy: readonly SortItem[];
  frame?: Readonly<{ unit: 'rows' | 'range'; start: FrameBound; end: FrameBound }>;
}>;
/** A `window` that is a string names a definition in the WINDOW clause. */
export type WindowTerm = Node<'Window', { call: FunctionTerm; window: WindowSpecification | string }>;
export type NamedWindow = Readonly<{ name: string; window: WindowSpecification | string }>;

export type SubqueryTerm = Node<
  'Subquery',
  { mode: 'scalar' | 'exists' | 'in'; query: Query; tested: readonly Term[] }
>;

/** An unresolved expression. Operators are functions named by their symbol. */
export type Term =
  | LiteralTerm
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
  | Node<'Alias', { term: Term; name: string; metadata?: Field['metadata'] }>
  /** Names the columns of a generator. */
  | Node<'MultiAlias', { term: Term; names: readonly string[] }>
  | WindowTerm
  | SubqueryTerm;

export type JoinKind = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti';

/** `VERSION AS OF` or `TIMESTAMP AS OF`. */
export type AsOf = Readonly<{ kind: 'version' | 'timestamp'; term: Term }>;

export type TableQuery = Node<
  'Table',
  {
    name: QualifiedName /** The name is a path, as in `FROM 'sales.csv'`. */;
    isPath?: boolean;
    options?: Options;
    /** Further paths, whose files are read with those of the name as one table. */
    morePaths?: readonly string[];
    asOf?: AsOf;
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
    /** Each set lists some of the terms in `groupBy`. */
    groupingSets?: readonly (readonly Term[])[];
    having?: Term;
    /** A condition on the rows after their window functions are computed, and before DISTINCT. */
    qualify?: Term;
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
/**
 * A result is one partition, so `distributeBy` is only checked, and only a cluster heeds `isWithinPartitions`. A piped
 * one sees only the columns that it is given.
 */
export type SortQuery = Node<
  'Sort',
  {
    from: Query;
    keys: readonly SortItem[];
    distributeBy?: readonly Term[];
    isPiped?: boolean;
    isWithinPartitions?: boolean;
  }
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

export type SyntaxNode = Query | Term | FrameStep;

/** Nodes that hold values, not other nodes. */
const LEAVES: ReadonlySet<SyntaxNode['kind']> = new Set(['Literal', 'Name', 'Table', 'LocalRows', 'Checkpoint']);

/** The nodes in `roots`, and the lists and records between them. It does not look inside those of the kinds in `stops`. */
export function nodesIn(roots: readonly object[], stops: readonly SyntaxNode['kind'][] = []): SyntaxNode[] {
  const nodes = new Set(roots as SyntaxNode[]);
  for (const node of nodes) {
    if (LEAVES.has(node.kind) || stops.includes(node.kind)) continue;
    for (const child of Object.values(node))
      if (typeof child === 'object' && child !== null && child !== (node as Term).span) nodes.add(child);
  }
  return [...nodes];
}

/** Every table name in a query, those in its subqueries included. */
export const tablesIn = (query: Query) => nodesIn([query]).filter((node) => node.kind === 'Table');

/** Whether `root` names a table that no WITH around the name defines. It leaves out the frames that `root` is built on. */
export function readsTables(root: Query | FrameStep, commonNames: readonly string[] = []): boolean {
  return nodesIn([root], ['With', 'Frame']).some((node) => {
    if (node.kind === 'Table') return node.name.length > 1 || !commonNames.includes(node.name[0].toLowerCase());
    if (node.kind !== 'With') return false;
    const names = node.tables.map(({ name }) => name.toLowerCase());
    const seenBy = (position: number) => [...commonNames, ...names.slice(0, node.recursive ? position + 1 : position)];
    return (
      node.tables.some(({ query }, i) => readsTables(query, seenBy(i))) || readsTables(node.body, seenBy(names.length))
    );
  });
}

const allCallsIn = oncePer((term: Term) =>
  nodesIn([term], ['Subquery']).filter((node): node is FunctionTerm => node.kind === 'Function'),
);

/** The calls of one function, apart from those in subqueries. */
export const callsIn = (terms: readonly Term[], name: string) => [
  ...new Set(
    terms.flatMap((term) => (LEAVES.has(term.kind) ? [] : allCallsIn(term))).filter((call) => call.name === name),
  ),
];

/** The nodes that name rows from elsewhere, apart from those in frames. A text that is run again has the same tree. */
export const namingNodesIn = oncePer((root: Query | FrameStep) =>
  nodesIn([root], ['Frame']).filter(({ kind }) => kind === 'Table' || kind === 'TableFunction' || kind === 'Frame'),
);

/** The frames among `nodes`, all that they are built on, and those in their subqueries. Each comes after all that it reads. */
export function framesAmong(nodes: readonly SyntaxNode[]): FrameQuery[] {
  const framesIn = (among: readonly SyntaxNode[]) => among.filter((node) => node.kind === 'Frame');
  const entered = new Set<FrameQuery>();
  const finished = new Set<FrameQuery>();
  const stack = framesIn(nodes);
  for (let frame = stack.at(-1); frame; frame = stack.at(-1)) {
    if (entered.has(frame)) finished.add(stack.pop()!);
    else {
      entered.add(frame);
      const read = [...frame.inputs, ...framesIn(namingNodesIn(frame.step))];
      stack.push(...read.filter((other) => !entered.has(other)));
    }
  }
  return [...finished];
}
