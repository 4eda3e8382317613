// What the analyzer works in: the names that were loaded for a statement, and the scopes that it is inside.

import type { Expiry } from '../core/expiry.js';
import { hasExpiry, newExpiry } from '../core/expiry.js';
import type { Settings } from '../core/settings.js';
import type { DataType } from '../core/types.js';
import type { Texts } from '../logical/column-names.js';
import { evaluateConstant } from '../logical/evaluate.js';
import type { Column, Expr, Literal } from '../logical/expression.js';
import type { FrameQuery, NameBinding } from '../logical/frame-syntax.js';
import type { Origin, Plan } from '../logical/plan.js';
import type { Routine } from '../logical/statement.js';
import type { NamedWindow, QualifiedName, Query, TableQuery, Term } from '../logical/syntax.js';
import type { TableSnapshot } from '../logical/table.js';

/** What a table name stands for. */
export type Resolved = Readonly<{ qualifier: QualifiedName; origin: Origin }> &
  (
    | Readonly<{
        kind: 'table';
        table: TableSnapshot;
        /** The declared types of its CHAR columns, by name. */
        padded?: ReadonlyMap<string, DataType>;
        /** See `TableDefinition`. */
        partitionPlaces?: readonly number[];
      }>
    | Readonly<{
        kind: 'view';
        query: Query;
        columns?: readonly string[];
        queryColumns?: readonly string[];
        isStored?: boolean;
        names: Names;
        routines: Routines;
        parameters: Parameters;
      }>
  );

export type ResolvedView = Extract<Resolved, { kind: 'view' }>;

/** Answers from what was loaded before the analysis, and throws for a name that could not be loaded. */
export type Names = (table: TableQuery, binding?: NameBinding) => Resolved;

/** Finds a SQL function by its lower-case name. */
export type Routines = (name: string) => FoundRoutine | undefined;
/** A SQL function, with the lookup by which its body finds other SQL functions. */
export type FoundRoutine = Readonly<{
  routine: Routine;
  qualifiedName: string;
  isTemporary: boolean;
  routines: Routines;
}>;

export type Parameters = ReadonlyMap<string | number, Literal>;

/** A column as a query can name it. A hidden one needs its qualifier, as the keys of a USING join do. */
export type ScopeColumn = Readonly<{
  name: string;
  qualifier: QualifiedName;
  column: Column;
  hidden?: boolean;
  /** It was selected before under the same name, so the name is not ambiguous. */
  isRepeat?: boolean;
}>;

/** An analyzed query. Its plan may give more columns than it shows. */
export type Relation = Readonly<{ plan: Plan; columns: readonly ScopeColumn[] }>;

/** The query around a subquery, and the arguments that the subquery has taken from it so far. */
export type Correlation = Readonly<{
  resolve(parts: QualifiedName, frameId?: number): Expr | undefined;
  columns: readonly ScopeColumn[];
  args: Expr[];
  parent?: Correlation;
}>;

/** Analyzes a common table for a place that refers to it. */
export type CommonTableSource = (user: Context) => Relation;

export type AnalyzedFrame = Readonly<{
  frame: FrameQuery;
  relation: Relation;
  inputs: readonly AnalyzedFrame[];
  /** Maps the ids of its first input's columns to their new ids, where the step changes them. */
  renewed?: ReadonlyMap<number, number>;
  /** Set when it is no step, but the View over a cached frame. Its one input is that frame's step. */
  isCacheMark?: true;
  /** The hidden columns that such marks, here or below, have left out. */
  lostColumns: readonly ScopeColumn[];
}>;

/** For the steps whose columns depend on their data: the values that name those, in order, by the identity of the frame. */
export type PivotValues = ReadonlyMap<string, readonly Term[]>;

export type Context = Readonly<{
  names: Names;
  routines: Routines;
  settings: Settings;
  parameters: Parameters;
  database: string;
  /** The values of the session's variables, by lower-case name. */
  sessionVariables?: ReadonlyMap<string, Readonly<{ value: Literal }>>;
  /** Within the body of a table function whose arguments are all constant. */
  routineArguments?: Readonly<{ routineName: string; values: readonly Readonly<{ name: string; value: Expr }>[] }>;
  /** When the statement began, in microseconds. */
  startTime(): bigint;
  /** The seed for a call that names none. It is the same each time one call is analyzed, as in a CTE used twice. */
  seedFor(call: object): bigint;
  /** The common tables that are in reach, by lower-case name. */
  commonTables: ReadonlyMap<string, CommonTableSource>;
  /** How many recursive CTEs are being defined around here. */
  recursionDepth: number;
  /** Counts the clauses of the whole analysis, so that a query that grows too large is refused. */
  clauses: { count: number };
  outer?: Correlation;
  /** Whether a frame gets a View node, by which its cache entry finds it. */
  isCached?(frame: FrameQuery): boolean;
  pivotValues?: PivotValues;
  /** The inputs of the DataFrame step that is being analyzed. */
  frameInputs?: readonly AnalyzedFrame[];
  /** The session's JavaScript functions: from a lower-case name to that of the definition. */
  functions?: ReadonlyMap<string, string>;
  /** For a plan template: what a WHERE clause has in place of its term. */
  conditionFor?(term: Term, scope: Scope): Expr | undefined;
  /** Passed in, since expressions and queries contain each other. */
  analyzeQuery(query: Query, context: Context): Relation;
}>;

export const visibleColumns = ({ columns }: Pick<Relation, 'columns'>) => columns.filter(({ hidden }) => !hidden);
export const scopeOf = (columns: readonly Column[], qualifier: QualifiedName = []): ScopeColumn[] =>
  columns.map((column) => ({ name: column.name, qualifier, column }));
export const zoneOf = (context: Context) => () => context.settings.get('spark.sql.session.timeZone');

export type Scope = Readonly<{
  /** In a chain such as `a + b + c`: the part that has been resolved, for the operator above it. */
  resolvedLink?: Readonly<{ term: Term; expr: Expr }>;
  context: Context;
  columns: readonly ScopeColumn[];
  /** Replaces the search of `columns` outside aggregate functions, for clauses that also see aliases. */
  find?(parts: QualifiedName): Expr | undefined;
  /** Asked for names that no column has, before the query around a subquery is. */
  fallback?(parts: QualifiedName): Expr | undefined;
  /** Whether what `fallback` gave is a generator's column, which is named like any other. */
  isGenerated?(expr: Expr): boolean;
  windows?: readonly NamedWindow[];
  /** Collects how each term reads, from which the select list names its columns. */
  texts?: Texts;
  /** The `operand` of the term that is being resolved, and what all its copies resolve to. */
  operand?: Readonly<{ term: Term; expr: Expr }>;
  /** The parameters of the enclosing lambdas, outermost first. */
  variables?: readonly Readonly<{ name: string; expr: Expr }>[];
}>;

/** Passed to the parts of expression analysis that recurse into it. */
export type Resolver = Readonly<{
  resolveTerm(term: Term, scope: Scope): Expr;
  resolveCondition(term: Term, scope: Scope, clause: 'FILTER'): Expr;
}>;

/** Computes what a plan will hold. If that reads a time without a date, the statement has read the clock. */
export function notingToday<T>(context: Context, compute: (expiry: Expiry) => T): T {
  const expiry = newExpiry();
  const result = compute(expiry);
  if (hasExpiry(expiry)) context.startTime();
  return result;
}

export const constantIn = (context: Context, expr: Expr) =>
  notingToday(context, (expiry) => evaluateConstant(expr, expiry));
