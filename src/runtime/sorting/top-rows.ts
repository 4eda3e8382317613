// The first rows in some order, from morsels whose statistics tell which of them can have any.
// The most promising morsels run first. Their last row that counts is a bound, which most of the others cannot reach.

import { rowsOf } from '../../columnar/values.js';
import type { Batch } from '../../columnar/vector.js';
import type { Value } from '../../core/values.js';
import { comparatorOf } from '../../core/values.js';
import type { Column, SortKey } from '../../logical/expression.js';
import type { SortExec } from '../../physical/plan.js';
import { positionsOf } from '../kernels/expression.js';
import type { Morsel, Pipeline } from '../pipeline/pipeline.js';
import { append, pipelineOf, workOf } from '../pipeline/pipeline.js';
import { morselOf } from '../pipeline/scans.js';
import type { StepSpec } from '../pipeline/steps.js';
import { beforeSteps, remembersNoRows } from '../pipeline/steps.js';
import type { Execution } from '../scheduler/execution.js';
import { collectStage } from '../scheduler/stage.js';
import { isSmall } from '../scheduler/task-planning.js';

type Candidate = Readonly<{ pipeline: Pipeline; morsel: Morsel; best: Value; worst: Value }>;

const MIN_MORSELS = 4;
const WAVE_GROWTH = 4;
/** With the default of `hearth.execution.inlineRows`, that is a few columns of a row group, and takes some milliseconds. */
const INLINE_VALUES_PER_ROW = 25;

/** Orders the values of the first key, NULL among them, with the best first. */
function rankingOf({ expr, ascending, nullsFirst }: SortKey): (a: Value, b: Value) => number {
  const compare = comparatorOf(expr.type);
  return (a, b) => {
    if (a !== null && b !== null) return ascending ? compare(a, b) : compare(b, a);
    return (Number(b === null) - Number(a === null)) * (nullsFirst ? 1 : -1);
  };
}

/** Undefined unless the key is a column of every scan, with known bounds, that nothing on the way depends on the order of. */
function candidatesOf(pipelines: readonly Pipeline[], key: SortKey): Candidate[] | undefined {
  const candidates: Candidate[] = [];
  for (const pipeline of pipelines) {
    const column = beforeSteps(key.expr, pipeline.steps);
    if (column.kind !== 'Column' || !pipeline.steps.every(remembersNoRows)) return undefined;
    for (const morsel of pipeline.morsels) {
      const statistics = morsel.statisticsOf?.(column);
      if (!statistics?.bounds) return undefined;
      const values = [...statistics.bounds, ...(statistics.mayHaveNull ? [null] : [])].sort(rankingOf(key));
      candidates.push({ pipeline, morsel, best: values[0], worst: values.at(-1)! });
    }
  }
  return candidates;
}

function lastValueOf(batches: readonly Batch[], { keys: [key], input, limit }: StepSpec & SortExec): Value | undefined {
  const position = positionsOf(input).get((key.expr as Column).id)!;
  const values = batches.flatMap(({ rowCount, columns }) =>
    rowsOf({ rowCount, columns: [columns[position]] }, [key.expr.type]),
  );
  return values.map(([value]) => value).sort(rankingOf(key))[limit - 1];
}

/** The query can only wait for a wave of one morsel, so a worker would add nothing to it but two messages. */
function isShortWait([pipeline, ...others]: readonly Pipeline[], { settings }: Execution): boolean {
  const valueCount = workOf(pipeline) * pipeline.steps[0].input.length;
  return others.length === 0 && valueCount <= settings.get('hearth.execution.inlineRows') * INLINE_VALUES_PER_ROW;
}

/** Gives pipelines whose rows include the first `limit`, in the order of their morsels. */
export async function topRows(
  pipelines: readonly Pipeline[],
  sort: StepSpec & SortExec,
  execution: Execution,
): Promise<Pipeline[]> {
  const rank = rankingOf(sort.keys[0]);
  const candidates = candidatesOf(pipelines, sort.keys[0]) ?? [];
  const waiting = candidates.toSorted((a, b) => rank(a.best, b.best));
  // Where the best morsel's values overlap those of most others, no bound could spare many.
  const canSkipHalf = waiting.length >= MIN_MORSELS && rank(waiting[0].worst, waiting[waiting.length >> 1].best) < 0;
  if (!canSkipHalf || sort.limit === 0) return append(pipelines, sort);

  const done = new Map<Morsel, Batch[]>();
  let bound: Value | undefined;
  let waveRows = 0;
  while (bound === undefined && waiting.length > 0) {
    // Waves grow by their rows, since the best morsel is often a table's few newest rows, and the next ones are large.
    const wantedRows = waveRows * WAVE_GROWTH;
    const wave: Candidate[] = [];
    for (waveRows = 0; waveRows <= wantedRows && waiting.length > 0; waveRows += wave.at(-1)!.morsel.rowCount)
      wave.push(waiting.shift()!);
    const separate = wave.map(({ pipeline, morsel }) => ({ ...pipeline, morsels: [morsel], holdings: [] }));
    const stage = append(separate, sort);
    const isInline = isSmall(stage, execution) || isShortWait(stage, execution);
    const outputs = await collectStage(stage, { kind: 'chunks', input: sort.input }, execution, { isInline });
    for (const [i, { morsel }] of wave.entries()) done.set(morsel, outputs[i]);
    bound = lastValueOf([...done.values()].flat(), sort);
  }

  const parts: Pipeline[] = [];
  let run: { pipeline: Pipeline; morsels: Morsel[] } | undefined;
  for (const { pipeline, morsel, best } of candidates) {
    const rows = done.get(morsel);
    if (rows) {
      parts.push(...pipelineOf([morselOf(rows)]));
      run = undefined;
    } else if (rank(best, bound!) <= 0) {
      if (run?.pipeline !== pipeline) {
        run = { pipeline, morsels: [] };
        parts.push(...append([{ ...pipeline, morsels: run.morsels }], { ...sort, bound }));
      }
      run.morsels.push(morsel);
    }
  }
  return parts;
}
