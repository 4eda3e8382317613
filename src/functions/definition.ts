// What a SQL function declares. Analysis, constant folding, kernels, documentation and tests all read these entries.

import type { Room } from '../columnar/room.js';
import type { Vector } from '../columnar/vector.js';
import type { Code } from '../core/code.js';
import type { TimeZone } from '../core/time-zone.js';
import type { DataType } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Emitter, MaybeNull, Operand } from './code.js';

/** What is known of an argument before any row is read. `constant` is undefined unless the argument is foldable. */
export type Argument = Readonly<{ type: DataType; nullable: boolean; constant?: Value; isLiteral?: boolean }>;

/** A call whose arguments have been cast to its parameters. */
export type BoundCall = Readonly<{
  args: readonly Argument[];
  type: DataType;
  zone: TimeZone;
  /** Set for a function that builds a map, if a repeated key is no error. */
  lastKeyWins?: boolean;
}>;

/** A family of types. `convert` gives the member to which another type is implicitly cast, if there is one. */
export type TypeClass = Readonly<{
  name: string;
  accepts(type: DataType): boolean;
  convert?(type: DataType): DataType | undefined;
}>;

/** A list accepts any of its members, and otherwise casts to the first that it can. */
export type Parameter = DataType | TypeClass | readonly (DataType | TypeClass)[];

export interface Signature {
  params: readonly Parameter[];
  /** How many of `params` may be left out at the end. */
  optional?: number;
  /** The parameter of any further arguments. */
  rest?: Parameter;
  /** Runs after the parameters matched: the types to cast the arguments to, or undefined to reject them. */
  coerce?(args: readonly Argument[]): readonly DataType[] | undefined;
  /** Sees the arguments after their casts. It throws when it finds them wrong. */
  returns: DataType | ((args: readonly Argument[]) => DataType);
  /** By default the result may be NULL. 'withArguments' means only when an argument is. */
  nullable?: 'never' | 'withArguments' | ((args: readonly Argument[]) => boolean);
}

export type Implementation = (...values: never[]) => Value;
/** What an implementation on vectors can ask of the batch that it works on. */
export interface VectorContext extends Room {
  /** Leaves a row to the exact tier, whose answer or error then counts for it. Rows are left in rising order. */
  leave(row: number): void;
  /** Throws if the query was cancelled. Loops that can run long call it. */
  checkCancelled(): void;
}
/**
 * Takes a vector of any form for each argument, and handles their NULLs itself. Its result may lie in scratch space.
 * It gives undefined for a batch that it cannot do, which then runs on the exact tier.
 */
export type VectorImplementation<Operand = Vector> = (
  args: readonly Operand[],
  rowCount: number,
  context: VectorContext,
) => Vector | undefined;
/**
 * Evaluates an argument on some rows of the batch, or on all. For a lambda, a row comes once for each call, and
 * `parameters` have a value for each call.
 */
export type LazyOperand = (rows?: Int32Array, parameters?: readonly Vector[]) => Vector;
export type Evaluator = (row: number) => Value;
/** What the evaluator of a lambda argument gives. */
export type LambdaValue = (...values: Value[]) => Value;
/** Rows reach an evaluator in order, so a function may keep state as long as it starts afresh with each partition. */
export type RowContext = { readonly partition: number };

/** Has exactly one of `scalar`, `bind` and `bindLazy`. */
export interface ScalarOverload extends Signature {
  /** The exact implementation. Unless `seesNulls`, a NULL argument gives NULL without a call. */
  scalar?: Implementation;
  /** Makes the implementation, when that depends on types, constants or the time zone. */
  bind?(call: BoundCall): Implementation;
  /** For functions that decide which arguments to evaluate, take lambdas or depend on the row's place. */
  bindLazy?(call: BoundCall, args: readonly Evaluator[], context: RowContext): Evaluator;
  seesNulls?: true;
  /** Spark's column name, where it depends on the overload. */
  columnName?(args: readonly string[]): string;
  /** Inline code for arguments that are not NULL, or undefined for a call that has none. */
  emit?(operands: readonly Operand[], emitter: Emitter, call: BoundCall): Code | Operand | undefined;
  /** In place of `emit`, for a function that `seesNulls`. */
  emitWithNulls?(operands: readonly MaybeNull[], emitter: Emitter, call: BoundCall): MaybeNull | undefined;
  /** Makes an implementation on whole vectors. Beside inline code, it gets the wide values and what that code leaves. */
  bindVector?(call: BoundCall): VectorImplementation | undefined;
  /** In place of `bindVector`, for a function that has `bindLazy`. Only one that takes a lambda may decline a batch. */
  bindLazyVector?(call: BoundCall): VectorImplementation<LazyOperand> | undefined;
  /** For a function whose result can be far larger than its arguments: about how many bytes of the heap it will take. */
  resultBytes?(call: BoundCall, ...values: never[]): number;
  /**
   * For a function of a value and a constant: the name of one that takes the value and several such constants, and gives
   * the results as the fields of a struct. Calls on one value then do their common work once.
   */
  together?: string;
  /** Declares that no input makes it throw, which lets the optimizer move it ahead of a guard. */
  neverFails?: true | ((call: Omit<BoundCall, 'zone'>) => boolean);
}

interface Described {
  name: string;
  aliases?: readonly string[];
  /** One or two sentences. Absent for functions that only the engine calls. */
  doc?: string;
  /** Expression to its result as CAST(... AS STRING) gives it, or `NULL`. Tests run them. */
  examples?: Readonly<Record<string, string>>;
  /** Spark's name for a column that holds this call; by default `name(a, b)`. */
  display?(args: readonly string[], nameAsWritten: string): string;
  /** Lets arguments be written `name => value`. */
  parameterNames?: readonly string[];
  /** By parameter name: the text, or NULL, that stands in for an argument skipped before a named one. */
  parameterDefaults?: Readonly<Record<string, string | null>>;
}

export interface ScalarFunction extends Described {
  kind: 'scalar';
  /** The first that fits without a cast is taken, and otherwise the first that fits with casts. */
  overloads: readonly ScalarOverload[];
  /** Equal arguments may give different results. Those of a 'positional' one follow from its seed and the row's place. */
  nondeterministic?: 'positional' | 'seedless';
  /** Its cost is not bounded by the size of its arguments, so it runs on a worker and is not folded. */
  costly?: true;
  /** Depends on the session's time zone even when no argument or result is a TIMESTAMP. */
  usesZone?: true;
  /** The parameter types of the lambda at `position`, given the other arguments; undefined if that is no lambda's place. */
  lambdaParameters?(
    types: readonly (DataType | undefined)[],
    position: number,
    count: number,
  ): readonly DataType[] | undefined;
  /** An argument that cannot be cast to its parameter becomes NULL. */
  castsLeniently?: true;
  /** Set for a user's JavaScript function, which only the calling thread has. It stands for the name in keys. */
  javascriptIdentity?: string;
  /** Two arguments that may swap. */
  commutative?: true;
}

/** Builds expressions for a function that is defined by others. `E` is opaque here. */
export interface Builder<E> {
  call(name: string, ...args: E[]): E;
  /** `call` for lists that may be too long to spread. */
  apply(name: string, args: readonly E[]): E;
  cast(value: E, type: DataType): E;
  tryCast(value: E, type: DataType): E;
  literal(value: Value, type: DataType): E;
  describe(value: E): Argument;
}

/** What a macro may ask about the statement and the call that are being analyzed. */
export interface CallSite<E> {
  /** The statement's start, as a TIMESTAMP. A cache of a plan that holds it is a snapshot. */
  now(): E;
  /** The statement's date in the session's zone. */
  today(): E;
  /** A fresh BIGINT seed. */
  seed(): E;
  /** The name of the session's time zone. */
  zone(): string;
  /** The current database. */
  readonly database: string;
  /** The name of the column or field that is passed at `position`, if it is one. */
  argumentName(position: number): string | undefined;
  /** Reads a type, or a list of columns as a struct. */
  parseSchema(text: string): DataType;
}

/** How the elements of an array or map become rows. */
export type RowShape = Readonly<{
  /** A NULL or empty collection gives one row of NULLs. */
  isOuter: boolean;
  hasPosition: boolean;
  /** Each field of an element is a column. The entries of a map always unpack. */
  unpacks: boolean;
}>;

export interface Macro extends Described {
  /** Makes it a generator: it expands to an array or map, whose elements are its rows. */
  generates?: RowShape;
  kind: 'macro';
  arity: readonly [min: number, max: number];
  /** `site` is absent only in calls that the optimizer makes. */
  expand<E>(args: readonly E[], build: Builder<E>, site?: CallSite<E>): E;
}

/** Sees the rows of one group in their input order. */
export interface Accumulator {
  add(...values: never[]): void;
  /** Takes back a row that was added. A window with long frames needs it, or a `rollup`, to slide quickly. */
  remove?(...values: never[]): void;
  /** May be called between additions, and must not share state that later additions change. */
  result(): Value;
}

export interface AggregateOverload extends Signature {
  /** Unless `seesNulls`, rows with a NULL argument are skipped. */
  bind(call: BoundCall): () => Accumulator;
  seesNulls?: true;
  /** The same result from simpler aggregates, which run in parallel and roll up from a cache. */
  decompose?<E>(args: readonly E[], build: Builder<E>, type: DataType): E;
}

export type GroupOrder<E> = Readonly<{ value: E; ascending: boolean; nullsFirst: boolean }>;

export interface AggregateFunction extends Described {
  kind: 'aggregate';
  overloads: readonly AggregateOverload[];
  /**
   * The aggregate that turns results for parts of a group into the group's. If it has further parameters, they get
   * this call's constant arguments at the same positions.
   */
  rollup?: string;
  /** The order of the rows can change its result, so its `rollup` needs the parts in that order. */
  dependsOnOrder?: true;
  /** Repeating a row changes nothing. */
  ignoresDuplicates?: true;
  /** IGNORE NULLS and RESPECT NULLS set its second argument. */
  takesNullTreatment?: true;
  /** Turns the written arguments and the keys of WITHIN GROUP, which may be none, into the call's arguments. */
  withinGroup?<E>(
    args: readonly E[],
    keys: readonly GroupOrder<E>[],
    build: Builder<E>,
    distinct: boolean,
  ): readonly E[];
}

/** For each row, the rows from `starts[row]` up to `ends[row]`. Neither ever falls from one row to the next. */
export type RowRanges = Readonly<{ starts: Int32Array; ends: Int32Array }>;
/** Where sorted rows stand in their window. Peers are rows with equal sort keys. */
export type WindowLayout = Readonly<{
  rowCount: number;
  partitions: RowRanges;
  peers(): RowRanges;
  frames(): RowRanges;
}>;

export interface WindowOverload extends Signature {
  compute(layout: WindowLayout, args: readonly Vector[], call: BoundCall & { ignoreNulls: boolean }): Vector;
}

/** Offsets from the current row, in rows unless it says otherwise. */
export type FixedFrame = readonly [start: number, end: number, unit?: 'rows' | 'range'];

export interface WindowFunction extends Described {
  kind: 'window';
  overloads: readonly WindowOverload[];
  /** The only frame that it allows; absent if it takes any. */
  frame?(args: readonly Argument[]): FixedFrame;
  mayIgnoreNulls?: true;
}

/** What can be called without OVER. */
export type RowFunction = ScalarFunction | Macro | AggregateFunction;
export type FunctionDefinition = RowFunction | WindowFunction;

/** A function with one overload may spell it inline. */
type Spelled<F extends { overloads: readonly unknown[] }> =
  Omit<F, 'kind'> | (Omit<F, 'kind' | 'overloads'> & F['overloads'][number]);

export const defineScalar = (entry: Spelled<ScalarFunction>): ScalarFunction => ({
  ...entry,
  kind: 'scalar',
  overloads: 'overloads' in entry ? entry.overloads : [entry],
});

export const defineAggregate = (entry: Spelled<AggregateFunction>): AggregateFunction => ({
  ...entry,
  kind: 'aggregate',
  overloads: 'overloads' in entry ? entry.overloads : [entry],
});

export const defineWindow = (entry: Omit<WindowFunction, 'kind' | 'overloads'> & WindowOverload): WindowFunction => ({
  ...entry,
  kind: 'window',
  overloads: [entry],
});

export const defineMacro = (entry: Omit<Macro, 'kind'>): Macro => ({ ...entry, kind: 'macro' });

/** For overloads that give a value for all arguments that are not NULL. */
export const TOTAL = { nullable: 'withArguments', neverFails: true } as const;
export const firstType = (args: readonly Argument[]) => args[0].type;
/** A `display` that shows the defaults of arguments left out. `defaults` starts at argument `from`. */
export const withDefaults =
  (from: number, ...defaults: string[]) =>
  (args: readonly string[], name: string) =>
    `${name}(${[...args, ...defaults.slice(Math.max(0, args.length - from))].join(', ')})`;
export const infix = (symbol: string) => (args: readonly string[]) => `(${args.join(` ${symbol} `)})`;

/** How a lambda's parameter reads in the name of a column. */
export const LAMBDA_VARIABLE = 'namedlambdavariable()';
