// The unresolved plan of a DataFrame: a chain of frames, each one step over the frames before it.
// A step is SQL's own node where there is one. The others depend on columns that only analysis knows.
import type { Field } from '../core/types.js';
import type { Value } from '../core/values.js';
import type { Literal } from './expression.js';
import type { Query, Term } from './syntax.js';
import type { CachedRelation } from './table.js';

type Step<K extends string, Fields> = Readonly<{ kind: K } & Fields>;
type Names = readonly string[];

/** These take their input from the frame's `inputs`. Absent `names` mean all columns. */
export type FrameStep =
  | Step<'LocalRows', { schema: readonly Field[]; rows: readonly (readonly Value[])[] }>
  | Step<'Checkpoint', { relation: CachedRelation }>
  /** Its items are aliases. Each replaces the columns of its name, or comes last. */
  | Step<'WithColumns', { items: readonly Term[] }>
  | Step<'RenameColumns', { renames: readonly (readonly [from: string, to: string])[] }>
  | Step<'NameColumns', { names: Names }>
  /** A column that is not there is no error. */
  | Step<'DropColumns', { names: Names; columns: readonly Term[] }>
  | Step<'Deduplicate', { names?: Names }>
  | Step<'UnionByName', { allowsMissing: boolean }>
  /** Keeps the rows whose draw from [0, 1) is in [lower, upper). The parts of a split must agree on each row's draw. */
  | Step<'Sample', { lower: number; upper: number; seed: bigint; isSplit?: boolean }>
  | Step<'Repartition', { count?: number; keys: readonly Term[]; shuffles: boolean }>
  | Step<'Hint', { name: string }>
  /** Without `minPresent`, every value must be there. */
  | Step<'DropMissing', { names?: Names; minPresent?: number }>
  | Step<'FillMissing', { fills: readonly Readonly<{ names?: Names; value: Literal; casts: boolean }>[] }>
  | Step<'ReplaceValues', { names?: Names; pairs: readonly (readonly [from: Literal, to: Literal])[] }>
  | Step<'Describe', { names?: Names }>
  | PivotStep;

/** Without `values`, they are the distinct values of `column`. */
export type PivotStep = Step<
  'GroupedPivot',
  { keys: readonly Term[]; column: Term; values?: readonly Term[]; aggregates: readonly Term[] }
>;

export type FrameQuery = Readonly<{
  kind: 'Frame';
  span?: undefined;
  /** What `df.col()` refers to it by. */
  id: number;
  step: Query | FrameStep;
  inputs: readonly FrameQuery[];
  /** The length of the longest chain below it. */
  depth: number;
  /** For `session.sql`: the text of the step, and the values of its parameters. */
  source?: Readonly<{ sql: string; parameters: ReadonlyMap<string | number, Literal> }>;
  /** Has the stack of the call that made it. */
  site: Readonly<{ stack?: string }>;
}>;

let lastFrameId = 0;

export function frameOf(
  step: FrameQuery['step'],
  inputs: readonly FrameQuery[],
  source?: FrameQuery['source'],
): FrameQuery {
  const site = {};
  Error.captureStackTrace(site, frameOf);
  const depth = inputs.reduce((deepest, input) => Math.max(deepest, input.depth + 1), 0);
  return { kind: 'Frame', id: ++lastFrameId, step, inputs, depth, source, site };
}

const FRAME_STEPS: Readonly<Record<FrameStep['kind'], true>> = {
  Checkpoint: true,
  Deduplicate: true,
  Describe: true,
  DropColumns: true,
  DropMissing: true,
  FillMissing: true,
  GroupedPivot: true,
  Hint: true,
  LocalRows: true,
  NameColumns: true,
  RenameColumns: true,
  Repartition: true,
  ReplaceValues: true,
  Sample: true,
  UnionByName: true,
  WithColumns: true,
};

export const isFrameStep = (step: FrameQuery['step']): step is FrameStep => step.kind in FRAME_STEPS;
