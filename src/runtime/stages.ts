// Cuts a physical plan into pipelines. Where an operator needs all of an input first, that input is run here and now,
// so later stages can use what it found: its size, its keys, its value.

import { sliceBatch } from '../columnar/select.js';
import { readerOf } from '../columnar/values.js';
import { type Batch, numberVector } from '../columnar/vector.js';
import { transformUp } from '../core/tree.js';
import { BOOLEAN, field } from '../core/types.js';
import type { Value } from '../core/values.js';
import { call } from '../logical/build.js';
import { constantValue } from '../logical/evaluate.js';
import { type Column, contains, type Expr, idsOf, literal, newColumn } from '../logical/expression.js';
import { isCostly } from '../logical/properties.js';
import { expressionsOfNode, mapNodeExpressions } from '../physical/expressions.js';
import {
  buildInputOf,
  type Exchange,
  type HashJoin,
  type LimitExec,
  type PhysicalPlan,
  type PhysicalQuery,
  probeInputOf,
  probeKeysOf,
  type RecursionExec,
  tracksBuildRows,
} from '../physical/plan.js';
import type { Execution, Morsel, Pipeline } from './execution.js';
import { distributeFilters, type JoinFilter, sourceColumn } from './join-filters.js';
import { positionsOf } from './kernels/expression.js';
import { tooManyRows } from './operators/join-probe.js';
import { type Round, runRecursion } from './recursion.js';
import { fileMorsels, localMorsel, morselOf, partitionTest, rangeMorsels, type ScannableRelation } from './scans.js';
import { BUCKET_COUNT, type BucketedChunk, CHUNK_ROWS } from './sinks.js';
import type { StepSpec } from './steps.js';

const pipelineOf = (morsels: readonly Morsel[]): Pipeline[] => [{ morsels, steps: [], workPerRow: 1 }];
const morselCount = (pipelines: readonly Pipeline[]) => pipelines.reduce((sum, { morsels }) => sum + morsels.length, 0);
const chunkMorsels = (batches: readonly Batch[]) => batches.map((batch, partition) => morselOf([batch], partition));

function append(pipelines: readonly Pipeline[], step: StepSpec, workFactor = 1): Pipeline[] {
  return pipelines.map((pipeline) => ({
    ...pipeline,
    steps: [...pipeline.steps, { ...step, partitionOffset: pipeline.partitionOffset }],
    workPerRow: pipeline.workPerRow * workFactor,
  }));
}

/** Joins neighbouring buckets into partitions of a useful size. */
function bucketMorsels(chunks: readonly BucketedChunk[]): Morsel[] {
  const morsels: Morsel[] = [];
  for (let first = 0, end = 1; end <= BUCKET_COUNT; end++) {
    const rowCount = chunks.reduce((sum, { starts }) => sum + starts[end] - starts[first], 0);
    if (rowCount < CHUNK_ROWS / 4 && end < BUCKET_COUNT) continue;
    morsels.push(
      morselOf(
        chunks.map(({ batch, starts }) => sliceBatch(batch, starts[first], starts[end])),
        morsels.length,
      ),
    );
    first = end;
  }
  return morsels;
}

class Stages {
  constructor(
    private readonly execution: Execution,
    /** The last round of each enclosing recursion, by depth. */
    private readonly rounds: ReadonlyMap<number, Round> = new Map(),
  ) {}

  async prepare(plan: PhysicalPlan, filters: readonly JoinFilter[]): Promise<Pipeline[]> {
    // Each level continues from the event loop's queue, so a deep plan does not deepen the call stack.
    await undefined;
    const { below, here } = distributeFilters(plan, filters);
    const pipelines = await this.#prepareNode(plan, below, here);
    const sparsestFirst = here.toSorted(
      ({ bitmap: a }, { bitmap: b }) => a.keyCount / a.bits.length - b.keyCount / b.bits.length,
    );
    return sparsestFirst.reduce(
      (result, { column, ...filter }) =>
        append(result, {
          kind: 'KeyFilter',
          input: plan.output,
          ...filter,
          position: positionsOf(plan.output).get(column.id)!,
        }),
      pipelines,
    );
  }

  async #prepareNode(plan: PhysicalPlan, below: JoinFilter[][], here: readonly JoinFilter[]): Promise<Pipeline[]> {
    const input = () => this.prepare(plan.inputs[0], below[0]);
    switch (plan.kind) {
      case 'LocalTableScan':
        return pipelineOf([localMorsel(plan)]);
      case 'Range':
        return pipelineOf(rangeMorsels(plan));
      case 'FileScan':
        return pipelineOf(fileMorsels(plan, partitionTest(plan, [...plan.filters, ...here.flatMap(rangeConditions)])));
      case 'InMemoryTableScan': {
        const isNeeded = partitionTest(plan, [...plan.filters, ...here.flatMap(rangeConditions)]);
        return pipelineOf(await (plan.relation as ScannableRelation).morsels(this.execution, plan.ordinals, isNeeded));
      }
      case 'Filter':
      case 'Project':
      case 'HashAggregate':
      case 'Window':
      case 'Expand':
      case 'Generate':
      case 'Sort':
        return append(await input(), { ...plan, inputs: [], input: plan.inputs[0].output }, workFactorOf(plan));
      case 'Exchange':
        return this.#exchange(plan, await input());
      case 'Limit':
        return this.#limit(plan, await input());
      case 'HashJoin':
        return this.#join(plan, below);
      case 'Recursion':
        return pipelineOf(await this.#recursion(plan));
      case 'RecursiveReference': {
        const { batches, number } = this.rounds.get(plan.depth)!;
        // So that rand() gives other values in each round.
        return [{ ...pipelineOf([morselOf(batches)])[0], partitionOffset: number }];
      }
      case 'Union': {
        const parts: Pipeline[][] = [];
        for (const [i, part] of plan.inputs.entries()) parts.push(await this.prepare(part, below[i]));
        // Partition numbers seed rand(). Above the union they must differ between the parts, and below it they must not.
        let partitionOffset = 0;
        return parts.flatMap((part) => {
          const shifted = part.map((pipeline) => ({
            ...pipeline,
            partitionOffset: (pipeline.partitionOffset ?? 0) + partitionOffset,
          }));
          for (const pipeline of shifted)
            for (const { partition } of pipeline.morsels)
              partitionOffset = Math.max(partitionOffset, pipeline.partitionOffset + partition + 1);
          return shifted;
        });
      }
    }
  }

  async #chunks(pipelines: readonly Pipeline[], input: readonly Column[]): Promise<Batch[]> {
    return (await this.execution.collect(pipelines, { kind: 'chunks', input })).flat();
  }

  async #recursion(plan: RecursionExec): Promise<Morsel[]> {
    const [anchor, step] = plan.inputs;
    const batches = await runRecursion(plan, async (previous) => {
      const stages = previous ? new Stages(this.execution, new Map(this.rounds).set(plan.depth, previous)) : this;
      return this.#chunks(await stages.prepare(previous ? step : anchor, []), plan.output);
    });
    return [morselOf(batches)];
  }

  async #inOnePartition(pipelines: readonly Pipeline[], input: readonly Column[]): Promise<Pipeline[]> {
    if (morselCount(pipelines) === 1) return pipelines.filter(({ morsels }) => morsels.length === 1);
    return pipelineOf([morselOf(await this.#chunks(pipelines, input))]);
  }

  async #exchange({ keys, output: input }: Exchange, pipelines: readonly Pipeline[]): Promise<Pipeline[]> {
    if (keys.length === 0 || morselCount(pipelines) === 1) return this.#inOnePartition(pipelines, input);
    return pipelineOf(
      bucketMorsels((await this.execution.collect(pipelines, { kind: 'buckets', input, keys })).flat()),
    );
  }

  async #limit(plan: LimitExec, pipelines: readonly Pipeline[]): Promise<Pipeline[]> {
    const { limit, offset, output: input } = plan;
    if (limit === 0) return pipelineOf([]);
    if (morselCount(pipelines) === 1) return append(pipelines, { ...plan, inputs: [], input });
    const kept: Batch[] = [];
    let seen = 0;
    const locallyLimited = append(pipelines, { ...plan, inputs: [], input, limit: limit + offset, offset: 0 });
    for await (const chunks of this.execution.stream(locallyLimited, { kind: 'chunks', input })) {
      for (const chunk of chunks) {
        const [start, end] = [Math.max(offset - seen, 0), Math.min(offset + limit - seen, chunk.rowCount)];
        if (start < end) kept.push(sliceBatch(chunk, start, end));
        seen += chunk.rowCount;
      }
      if (seen >= offset + limit) break;
    }
    return pipelineOf(seen <= CHUNK_ROWS ? [morselOf(kept)] : chunkMorsels(kept));
  }

  async #join(plan: HashJoin, below: JoinFilter[][]): Promise<Pipeline[]> {
    const [buildInput, probeInput] = [buildInputOf(plan), probeInputOf(plan)];
    const [buildFilters, probeFilters] = plan.buildSide === 'left' ? below : below.toReversed();
    const join = { ...plan, inputs: [] };
    const buildRows = await this.#inOnePartition(await this.prepare(buildInput, buildFilters), buildInput.output);
    const building = buildRows.map((pipeline) => ({
      ...pipeline,
      workPerRow: pipeline.workPerRow * workFactorOf(plan),
    }));
    const [table] = await this.execution.collect(building, { kind: 'joinTable', input: buildInput.output, join });

    const ownFilters = probeKeysOf(plan).flatMap((key, i) => {
      const [column, bitmap] = [sourceColumn(key), table.bitmaps[i]];
      return column && bitmap ? [{ column, bitmap, isMandatory: false }] : [];
    });
    const probeRows = await this.prepare(probeInput, [...probeFilters, ...ownFilters]);
    const matched = tracksBuildRows(plan)
      ? this.execution.allocate(table.rowCount).subarray(0, table.rowCount).fill(0)
      : undefined;
    const build = { table: { ...table, bitmaps: [] }, input: buildInput.output, matched };
    const probing = append(
      probeRows,
      { ...join, input: probeInput.output, build },
      Math.max(1, table.maxMatches) * workFactorOf(plan),
    );
    if (!matched) return probing;

    const pairs = await this.#chunks(probing, plan.output);
    const buildBatch = sliceBatch({ rowCount: Number.POSITIVE_INFINITY, columns: table.columns }, 0, table.rowCount);
    return [
      ...pipelineOf(chunkMorsels(pairs)),
      ...remainingBuildRows(
        plan,
        { ...buildBatch, columns: [...buildBatch.columns, numberVector(matched)] },
        pairs.length,
      ),
    ];
  }
}

/** A guess: a row's collection, or its frame, may have any size. */
const ROWS_PER_COLLECTION = 10;

function workFactorOf(plan: PhysicalPlan): number {
  if (expressionsOfNode(plan).some(isCostly)) return Number.POSITIVE_INFINITY;
  if (plan.kind === 'Expand') return plan.projections.length;
  return plan.kind === 'Generate' || plan.kind === 'Window' ? ROWS_PER_COLLECTION : 1;
}

function rangeConditions({ column, bitmap }: JoinFilter): Expr[] {
  const bound = (value: number) => literal(column.type.kind === 'bigint' ? BigInt(value) : value, column.type);
  const isPlainInteger = column.type.kind === 'bigint' || column.type.kind === 'int' || column.type.kind === 'date';
  return isPlainInteger ? [call('>=', column, bound(bitmap.min)), call('<=', column, bound(bitmap.max))] : [];
}

/** The build rows that a join gives once probing is over. The last column of `batch` says which of them matched. */
function remainingBuildRows(plan: HashJoin, batch: Batch, firstPartition: number): Pipeline[] {
  const matched = newColumn(field('matched', BOOLEAN, false));
  const input = [...buildInputOf(plan).output, matched];
  const buildIds = idsOf(input);
  const morsels = Array.from({ length: Math.ceil(batch.rowCount / CHUNK_ROWS) }, (_, i) =>
    morselOf([sliceBatch(batch, i * CHUNK_ROWS, (i + 1) * CHUNK_ROWS)], firstPartition + i),
  );
  const condition = plan.joinType === 'semi' ? matched : call('not', matched);
  const items = plan.output.map((column) => ({
    column,
    expr: buildIds.has(column.id) ? column : literal(null, column.type),
  }));
  const filtered = append(pipelineOf(morsels), { kind: 'Filter', inputs: [], input, output: input, condition });
  return append(filtered, { kind: 'Project', inputs: [], input, output: plan.output, items });
}

async function subqueryValue(subquery: PhysicalQuery, execution: Execution): Promise<Value> {
  const { root } = subquery;
  const batches = await collectBatches(
    { ...subquery, root: { kind: 'Limit', inputs: [root], output: root.output, limit: 2, offset: 0 } },
    execution,
  );
  if (batches.length > 1 || batches[0]?.rowCount > 1) throw tooManyRows();
  return batches.length === 0 ? null : readerOf(batches[0].columns[0], root.output[0].type)(0);
}

/** Runs all but the last stage of a query. */
export async function pipelinesOf({ root, subqueries }: PhysicalQuery, execution: Execution): Promise<Pipeline[]> {
  const values: Value[] = [];
  for (const subquery of subqueries) values.push(await subqueryValue(subquery, execution));
  const fill = (node: Expr) => {
    const value =
      node.kind === 'Outer'
        ? values[node.index]
        : node.kind === 'Call' && !isCostly(node)
          ? constantValue(node)
          : undefined;
    return value === undefined ? node : literal(value, node.type);
  };
  const filled =
    values.length === 0
      ? root
      : transformUp(root, (plan) =>
          mapNodeExpressions(plan, (expr) => (contains(expr, 'Outer') ? transformUp(expr, fill) : expr)),
        );
  return new Stages(execution).prepare(filled, []);
}

/** The batches are copies, which outlive the execution. */
export async function collectBatches(query: PhysicalQuery, execution: Execution): Promise<Batch[]> {
  return (
    await execution.collect(await pipelinesOf(query, execution), { kind: 'result', input: query.root.output })
  ).flat();
}

export async function* streamBatches(query: PhysicalQuery, execution: Execution): AsyncGenerator<Batch> {
  for await (const batches of execution.stream(await pipelinesOf(query, execution), {
    kind: 'result',
    input: query.root.output,
  }))
    yield* batches;
}
