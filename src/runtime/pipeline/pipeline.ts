// A pipeline is morsels from one source, and the steps that each goes through.

import type { ColumnStatistics } from '../../columnar/statistics.js';
import type { Column, Named } from '../../logical/expression.js';
import type { Holding } from '../memory/holding.js';
import type { MorselInput } from '../scheduler/task.js';
import type { StepSpec } from './steps.js';

export type OpenMorsel = Readonly<{
  input: MorselInput;
  /** Set when only these rows of the input's one batch are meant. */
  rows?: readonly [start: number, end: number];
  release?(): void;
  /** Called once its task has succeeded. */
  onDone?(): void;
  /** Told of its task's failure. Gives true if it was the cause, and opening the morsel again gives the same rows. */
  recover?(error: unknown): boolean;
}>;

/** A partition of a pipeline's source. */
export type Morsel = Readonly<{
  partition: number;
  /** An estimate. */
  rowCount: number;
  /** Its work in ordinary rows, where its own rows may be very large. */
  weight?: number;
  /** Whether opening it may compute it, so that a task should hold no other beside it. */
  isExpensive?: boolean;
  isCached?: boolean;
  /** Whether reading it costs nothing. */
  isInMemory?: boolean;
  /** What is known of the values of one of its scan's columns. */
  statisticsOf?(column: Column): ColumnStatistics | undefined;
  open(): OpenMorsel | Promise<OpenMorsel>;
  /** Called if its task fails for good. */
  onFailed?(error: unknown): void;
}>;

export type Pipeline = Readonly<{
  morsels: readonly Morsel[];
  steps: readonly StepSpec[];
  /** A bound on the work per source row; Infinity if none is known. */
  workPerRow: number;
  /** What further steps add to the partition numbers of its morsels. */
  partitionOffset?: number;
  /** Its steps finish and start afresh with each morsel, since each holds whole groups. */
  isPartitioned?: boolean;
  /** What its morsels and steps rest on, and what can be freed once it has run. */
  holdings: readonly Holding[];
}>;

export const pipelineOf = (morsels: readonly Morsel[], ...holdings: Holding[]): Pipeline[] => [
  { morsels, steps: [], workPerRow: 1, holdings },
];

export const rowCountOf = (morsels: readonly Morsel[]) => morsels.reduce((sum, morsel) => sum + morsel.rowCount, 0);
export const sourceRowsOf = (pipelines: readonly Pipeline[]) => rowCountOf(pipelines.flatMap(({ morsels }) => morsels));
export const morselCount = (pipelines: readonly Pipeline[]) =>
  pipelines.reduce((sum, { morsels }) => sum + morsels.length, 0);

export function append(
  pipelines: readonly Pipeline[],
  step: StepSpec,
  workFactor = 1,
  ...holdings: Holding[]
): Pipeline[] {
  return pipelines.map((pipeline) => ({
    ...pipeline,
    steps: [...pipeline.steps, { ...step, partitionOffset: pipeline.partitionOffset }],
    workPerRow: pipeline.workPerRow * workFactor,
    holdings: [...pipeline.holdings, ...holdings],
  }));
}

export const projected = (pipelines: readonly Pipeline[], input: readonly Column[], items: readonly Named[]) =>
  append(pipelines, { kind: 'Project', inputs: [], input, output: items.map(({ column }) => column), items });

/** Partition numbers seed rand(). For further steps they must differ between the parts, and for earlier ones stay as they are. */
export function concatenated(parts: readonly (readonly Pipeline[])[]): Pipeline[] {
  let nextOffset = 0;
  return parts.flatMap((part) => {
    const shifted = part.map((pipeline) => ({
      ...pipeline,
      partitionOffset: (pipeline.partitionOffset ?? 0) + nextOffset,
    }));
    for (const { morsels, partitionOffset } of shifted)
      for (const { partition } of morsels) nextOffset = Math.max(nextOffset, partitionOffset + partition + 1);
    return shifted;
  });
}

export const weightOf = (morsel: Morsel) => morsel.weight ?? morsel.rowCount;

/** A guess, in rows. */
export function workOf({ morsels, workPerRow }: Pipeline): number {
  const weight = morsels.reduce((sum, morsel) => sum + weightOf(morsel), 0);
  return Math.max(1, weight) * workPerRow;
}
