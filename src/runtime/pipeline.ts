// A pipeline is morsels from one source, and the steps that each goes through.
import type { Holding } from './holding.js';
import type { StepSpec } from './steps.js';
import type { MorselInput } from './task.js';

export type OpenMorsel = Readonly<{
  input: MorselInput;
  release?(): void;
  /** Told of its task's failure. Gives true if it was the cause, and opening the morsel again gives the same rows. */
  recover?(error: unknown): boolean;
}>;

/** A partition of a pipeline's source. */
export type Morsel = Readonly<{
  partition: number;
  /** An estimate. */
  rowCount: number;
  /** Whether opening it may compute it, so that a task should hold no other beside it. */
  isExpensive?: boolean;
  /** Whether reading it costs nothing. */
  isInMemory?: boolean;
  open(): OpenMorsel | Promise<OpenMorsel>;
}>;

export type Pipeline = Readonly<{
  morsels: readonly Morsel[];
  steps: readonly StepSpec[];
  /** A bound on the work per source row; Infinity if none is known. */
  workPerRow: number;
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
    steps: [...pipeline.steps, step],
    workPerRow: pipeline.workPerRow * workFactor,
    holdings: [...pipeline.holdings, ...holdings],
  }));
}

/** Partition numbers seed rand(), so they must differ between the parts of one relation. */
export function concatenated(pipelines: readonly Pipeline[]): Pipeline[] {
  let partition = 0;
  return pipelines.map((pipeline) => ({
    ...pipeline,
    morsels: pipeline.morsels.map((morsel) => ({ ...morsel, partition: partition++ })),
  }));
}
