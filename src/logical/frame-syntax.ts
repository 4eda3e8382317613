// The unresolved plan of a DataFrame: a chain of frames, each one step over the frames before it.
// A step is SQL's own node where there is one. The others depend on columns that only analysis knows.
import { randomUUID } from 'node:crypto';
import type { Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Literal } from './expression.js';
import type { Query, SortItem, Term } from './syntax.js';
import type { CachedRelation } from './table.js';

type Step<K extends string, Fields> = Readonly<{ kind: K } & Fields>;
type Names = readonly string[];

/** These take their input from the frame's `inputs`. Absent `names` mean all columns. */
export type FrameStep =
  | Step<'LocalRows', { schema: readonly Field[]; rows: readonly (readonly Value[])[]; isOrderedByKeys?: boolean }>
  /** A `schema` gives the relation's columns other names, and says more of their types. */
  | Step<'Checkpoint', { relation: CachedRelation; schema?: readonly Field[]; isOrderedByKeys?: boolean }>
  /** Its items are aliases. Each replaces the columns of its name, or comes last. */
  | Step<'WithColumns', { items: readonly Term[] }>
  | Step<'RenameColumns', { renames: readonly (readonly [from: string, to: string])[] }>
  | Step<'NameColumns', { names: Names }>
  /** A column that is not there is no error. */
  | Step<'DropColumns', { names: Names; columns: readonly Term[] }>
  | Step<'Deduplicate', { names?: Names }>
  | Step<'UnionByName', { allowsMissing: boolean }>
  /** Keeps the rows whose draw from [0, 1) is in [lower, upper). The parts of a split must agree on each row's draw. */
  | Step<'Sample', { lower: number; upper: number; seed: bigint; isSplit?: boolean; withReplacement?: boolean }>
  | Step<
      'SampleBy',
      { column: Term; fractions: readonly (readonly [stratum: Literal, fraction: number])[]; seed: bigint }
    >
  | Step<'Tail', { count: number }>
  | Step<'Conform', { schema: readonly Field[] }>
  | Step<'RepartitionByRange', { count?: number; keys: readonly SortItem[] }>
  | Step<'Repartition', { count?: number; keys: readonly Term[]; shuffles: boolean }>
  | Step<'Hint', { name: string }>
  /** Without `minPresent`, every value must be there. */
  | Step<'DropMissing', { names?: Names; minPresent?: number }>
  | Step<'FillMissing', { fills: readonly Readonly<{ names?: Names; value: Literal; casts: boolean }>[] }>
  | Step<'ReplaceValues', { names?: Names; pairs: readonly (readonly [from: Literal, to: Literal])[] }>
  | Step<'Describe', { names?: Names }>
  | Step<'Summary', { statistics?: Names }>
  | Step<'Correlation', { measure: 'cov' | 'corr'; names: readonly [string, string] }>
  | Step<'Quantiles', { names: Names; probabilities: readonly number[]; relativeError: number }>
  | Step<'FrequentItems', { names: Names; support: number }>
  | Step<'Crosstab', { names: readonly [rows: string, columns: string] }>
  /** Without an `index`, the first column names the new ones. */
  | Step<'Transpose', { index?: Term }>
  /** Without `values`, they are the columns that `ids` do not read. */
  | Step<'Melt', { ids: readonly Term[]; values?: readonly Term[]; nameColumn: string; valueColumn: string }>
  | PivotStep;

export type StepOf<K extends FrameStep['kind']> = Extract<FrameStep, { kind: K }>;

/** Without `values`, they are the distinct values of `column`. */
export type PivotStep = Step<
  'GroupedPivot',
  { keys: readonly Term[]; column: Term; values?: readonly Term[]; aggregates: readonly Term[] }
>;

/** What the table names of a step meant when it was made. As in Spark, a view that is made later changes nothing. */
export type NameBinding = Readonly<{
  database: string;
  /** The engine's temporary tables and views, by the lower-case name under which the step mentions them. */
  temporary: ReadonlyMap<string, object>;
}>;

/** Frames are told apart by `id` and `identity`, never as objects, so a plan may be built anew for each use. */
export type FrameQuery = Readonly<{
  kind: 'Frame';
  span?: undefined;
  /** What `df.col()` refers to it by, and Spark Connect's `plan_id`. */
  id: number;
  /** Unique even among frames whose ids different clients chose. Its cache entry and its seeds go by this. */
  identity: string;
  step: Query | FrameStep;
  inputs: readonly FrameQuery[];
  /** The length of the longest chain below it. */
  depth: number;
  /** For `session.sql`: the text of the step, and the values of its parameters. */
  source?: Readonly<{ sql: string; parameters: ReadonlyMap<string | number, Literal> }>;
  /** Without one, its names are looked up anew for each action. */
  binding?: NameBinding;
  /** Holds the stack of the call that made the frame, for its errors. */
  site: Readonly<{ stack?: string }>;
}>;

/** `owner` stands for whoever chose the id, such as a client's session. Seeds are drawn from it, so it must be random. */
export type FrameName = Readonly<{ owner: string; id: number }>;

let localOwner: string | undefined;
let lastLocalId = 0;

function nextLocalName(): FrameName {
  localOwner ??= randomUUID();
  return { owner: localOwner, id: ++lastLocalId };
}

export function frameOf(
  step: FrameQuery['step'],
  inputs: readonly FrameQuery[],
  source?: FrameQuery['source'],
  { owner, id }: FrameName = nextLocalName(),
): FrameQuery {
  const site = {};
  Error.captureStackTrace(site, frameOf);
  const depth = inputs.reduce((deepest, input) => Math.max(deepest, input.depth + 1), 0);
  return { kind: 'Frame', id, identity: `frame ${owner} ${id}`, step, inputs, depth, source, site };
}

export const isSameFrame = (a: Query | undefined, b: Query) =>
  a?.kind === 'Frame' && b.kind === 'Frame' && a.identity === b.identity;

/** Whether its columns are known only once a query has listed some values of its input. */
export const needsListedValues = ({ step }: FrameQuery) =>
  step.kind === 'Crosstab' || step.kind === 'Transpose' || (step.kind === 'GroupedPivot' && !step.values);

const ORDERING_STEPS: readonly FrameQuery['step']['kind'][] = [
  'Conform',
  'Crosstab',
  'Describe',
  'FrequentItems',
  'GroupedPivot',
  'Melt',
  'NameColumns',
  'Transpose',
];

function choosesOrderOfColumns({ step }: FrameQuery): boolean {
  if (step.kind === 'Select') return !step.items.some(({ kind }) => kind === 'Star');
  return ORDERING_STEPS.includes(step.kind);
}

/** Whether its columns are in the order in which some object happened to have its keys, and which so means nothing. */
export function isOrderedByKeys(root: FrameQuery): boolean {
  let frame = root;
  while (frame.inputs.length > 0 && !choosesOrderOfColumns(frame)) frame = frame.inputs[0];
  return 'isOrderedByKeys' in frame.step && frame.step.isOrderedByKeys === true;
}

const FRAME_STEPS: Readonly<Record<FrameStep['kind'], true>> = {
  Checkpoint: true,
  Conform: true,
  Correlation: true,
  Crosstab: true,
  Deduplicate: true,
  Describe: true,
  DropColumns: true,
  DropMissing: true,
  FillMissing: true,
  FrequentItems: true,
  GroupedPivot: true,
  Hint: true,
  LocalRows: true,
  Melt: true,
  NameColumns: true,
  Quantiles: true,
  RenameColumns: true,
  Repartition: true,
  RepartitionByRange: true,
  ReplaceValues: true,
  Sample: true,
  SampleBy: true,
  Summary: true,
  Tail: true,
  Transpose: true,
  UnionByName: true,
  WithColumns: true,
};

export const isFrameStep = (step: FrameQuery['step']): step is FrameStep => step.kind in FRAME_STEPS;
