// The exchanges that a DataFrame asks for: repartition() and coalesce().

import { call } from '../../logical/build.js';
import { type Column, named, passed } from '../../logical/expression.js';
import { morselCount, type Pipeline, pipelineOf, projected } from '../pipeline/pipeline.js';
import type { Execution } from '../scheduler/execution.js';
import { collectStage } from '../scheduler/stage.js';
import { allIn } from './chunks.js';
import { bucketMorsel, shuffle } from './shuffle.js';

/** With many buckets to a partition, their sizes even out. */
const MIN_BUCKET_BITS = 9;
const SPARE_BUCKET_BITS = 3;

const evenRuns = (length: number, count: number) =>
  Array.from({ length: count }, (_, i) => [Math.floor((i * length) / count), Math.floor(((i + 1) * length) / count)]);

/** Without keys, rows are spread by their position. */
export async function repartition(
  pipelines: readonly Pipeline[],
  input: readonly Column[],
  keys: readonly Column[],
  count: number,
  execution: Execution,
): Promise<Pipeline[]> {
  if (keys.length === 0) {
    // A step sees each morsel apart, so the position does not depend on the number of threads.
    const position = named(call('monotonically_increasing_id'), 'position');
    const numbered = projected(pipelines, input, [...input.map(passed), position]);
    const columns = [...input, position.column];
    return projected(
      await repartition(numbered, columns, [position.column], count, execution),
      columns,
      input.map(passed),
    );
  }
  const bucketBits = Math.max(MIN_BUCKET_BITS, Math.ceil(Math.log2(count)) + SPARE_BUCKET_BITS);
  const { chunks, holding } = await shuffle(pipelines, input, { kind: 'hash', keys, bucketBits }, execution);
  return pipelineOf(
    evenRuns(2 ** bucketBits, count).map(([first, end], i) => bucketMorsel({ chunks, first, end }, i)),
    holding,
  );
}

/** Joins neighbouring partitions, so rows keep their order. */
export async function coalesce(
  pipelines: readonly Pipeline[],
  input: readonly Column[],
  count: number,
  execution: Execution,
): Promise<Pipeline[]> {
  if (morselCount(pipelines) <= count) return [...pipelines];
  // A task per morsel, so that the result does not depend on the number of threads.
  const holding = execution.newHolding();
  const separate = pipelines.flatMap((pipeline) =>
    pipeline.morsels.map((morsel) => ({ ...pipeline, morsels: [morsel] })),
  );
  const parts = await collectStage(separate, { kind: 'buckets', input, partitioning: { kind: 'none' } }, execution, {
    holding,
  });
  const runs = evenRuns(parts.length, count).map(([start, end]) => parts.slice(start, end).flat());
  return pipelineOf(
    runs.map((chunks, i) => bucketMorsel(allIn(chunks), i)),
    holding,
  );
}
