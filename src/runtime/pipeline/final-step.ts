// An aggregate and a top-N each take two steps, with an exchange between them. Where all rows were in one morsel and the
// exchange moved nothing, one step does the work of both.

import type { HashAggregate, SortExec } from '../../physical/plan.js';
import type { Pipeline } from './pipeline.js';
import type { StepSpec } from './steps.js';

/** The step that gives the final result from the input of the first step, if `last` is that first step. */
function inOneStep(final: HashAggregate | SortExec, last: StepSpec | undefined): StepSpec | undefined {
  const [exchange] = final.inputs;
  const first = exchange.kind === 'Exchange' ? exchange.inputs[0] : undefined;
  if (final.kind === 'Sort') {
    const isSameSort = last?.kind === 'Sort' && last.keys === final.keys && last.limit === final.limit;
    return isSameSort ? last : undefined;
  }
  const isOwnPartial =
    final.mergesPartials &&
    first?.kind === 'HashAggregate' &&
    last?.kind === 'HashAggregate' &&
    last.aggregates === first.aggregates;
  if (!isOwnPartial) return undefined;
  const aggregates = final.aggregates.map(({ column }, i) => ({ column, expr: first.aggregates[i].expr }));
  return { ...last, isPartial: false, aggregates, output: final.output };
}

/** Takes the pipelines of the node's input, and gives those of its output if that needs no further step. */
export function withoutFinalStep(
  final: HashAggregate | SortExec,
  pipelines: readonly Pipeline[],
): Pipeline[] | undefined {
  const [pipeline] = pipelines;
  if (pipelines.length !== 1 || pipeline.morsels.length !== 1) return undefined;
  const whole = inOneStep(final, pipeline.steps.at(-1));
  return whole && [{ ...pipeline, steps: pipeline.steps.with(-1, whole) }];
}
