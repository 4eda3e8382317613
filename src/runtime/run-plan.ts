// Cuts a physical plan into pipelines. Where an operator needs all of an input first, that input is run here and now,
// so later stages can use what it found: its size, its keys, its value.

import { sliceBatch } from '../columnar/select.js';
import { readerOf } from '../columnar/values.js';
import type { Batch } from '../columnar/vector.js';
import { foldUp, transformUp } from '../core/tree.js';
import type { Value } from '../core/values.js';
import { constantValue } from '../logical/evaluate.js';
import { type Column, contains, type Expr, literal } from '../logical/expression.js';
import { isCostly } from '../logical/properties.js';
import { simplifyConditions } from '../optimizer/rules/simplify-conditions.js';
import { expressionsOfNode, mapNodeExpressions } from '../physical/expressions.js';
import type { PhysicalQuery, SharedScanExec } from '../physical/plan.js';
import {
  buildInputOf,
  type Exchange,
  type HashJoin,
  type LimitExec,
  type PhysicalPlan,
  probeInputOf,
  type RecursionExec,
} from '../physical/plan.js';
import { exchangeByRange, sortPartitions } from './exchange/by-range.js';
import type { Chunk } from './exchange/chunks.js';
import { CHUNK_ROWS } from './exchange/chunks.js';
import { coalesce, repartition } from './exchange/repartition.js';
import { alreadyTogether, chunkMorselsOf, exchangeByHash, inOneTask, shuffle } from './exchange/shuffle.js';
import { distributeFilters, type JoinFilter, settledFilters } from './join/join-filters.js';
import { tooManyRows } from './join/join-probe.js';
import { JoinStage } from './join/join-stage.js';
import { positionsOf } from './kernels/expression.js';
import { wholeResultLimit } from './memory/result-limit.js';
import { withoutFinalStep } from './pipeline/final-step.js';
import {
  append,
  concatenated,
  type Morsel,
  morselCount,
  type Pipeline,
  pipelineOf,
  projected,
} from './pipeline/pipeline.js';
import { type Round, runRecursion } from './pipeline/recursion.js';
import type { BoundQuery } from './pipeline/scans.js';
import {
  fileMorsels,
  localMorsel,
  morselOf,
  partitionTest,
  rangeMorsels,
  scanPipelineOf,
  wantedValuesIn,
} from './pipeline/scans.js';
import type { StepSpec } from './pipeline/steps.js';
import type { Execution } from './scheduler/execution.js';
import type { Profile } from './scheduler/profile.js';
import { collectStage, overlapping, streamStage } from './scheduler/stage.js';
import { topRows } from './sorting/top-rows.js';

/** The rows of the subplans that a query has twice. They are held until it ends. */
type SharedRows = Map<PhysicalQuery, Promise<readonly Chunk[]>>;

const chunkMorsels = (batches: readonly Batch[]) => batches.map((batch, partition) => morselOf([batch], partition));

class PlanRunner {
  constructor(
    private readonly execution: Execution,
    private readonly bound: BoundQuery,
    private readonly sharedRows: SharedRows,
    /** The last round of each enclosing recursion, by depth. */
    private readonly rounds: ReadonlyMap<number, Round> = new Map(),
  ) {}

  async prepare(plan: PhysicalPlan, filters: readonly JoinFilter[], consumer = plan): Promise<Pipeline[]> {
    // Each level continues from the event loop's queue, so a deep plan does not deepen the call stack.
    await undefined;
    const { below, here } = distributeFilters(plan, filters);
    const prepareNode = () => this.#prepareNode(plan, below, here);
    const { profile } = this.execution;
    let pipelines = await (profile ? this.#measured(profile, plan, consumer, prepareNode) : prepareNode());
    if (here.length === 0) return pipelines;
    for (const { column, ...filter } of await settledFilters(here)) {
      const position = positionsOf(plan.output).get(column.id)!;
      pipelines = append(pipelines, { kind: 'KeyFilter', input: plan.output, ...filter, position });
    }
    return pipelines;
  }

  async #measured(
    profile: Profile,
    plan: PhysicalPlan,
    consumer: PhysicalPlan,
    prepare: () => Promise<Pipeline[]>,
  ): Promise<Pipeline[]> {
    const { metrics } = this.execution;
    const spilledBefore = metrics.spilledBytes;
    const pipelines = await prepare();
    profile.addSpill(plan, metrics.spilledBytes - spilledBefore);
    if (consumer !== plan) profile.addSpill(consumer, spilledBefore - metrics.spilledBytes);
    return append(pipelines, {
      kind: 'Meter',
      input: plan.output,
      producer: profile.numberOf(plan),
      consumer: profile.numberOf(consumer),
    });
  }

  async #prepareNode(plan: PhysicalPlan, below: JoinFilter[][], here: readonly JoinFilter[]): Promise<Pipeline[]> {
    const input = () => this.prepare(plan.inputs[0], below[0], plan);
    const withStep = (rows: readonly Pipeline[]) =>
      append(rows, { ...plan, inputs: [], input: plan.inputs[0].output } as StepSpec, workFactorOf(plan));
    switch (plan.kind) {
      case 'LocalTableScan':
        return pipelineOf([localMorsel(plan)]);
      case 'Range':
        return pipelineOf(rangeMorsels(plan));
      case 'FileScan':
        return scanPipelineOf(plan, fileMorsels(plan, partitionTest(plan, await settledFilters(here))));
      case 'InMemoryTableScan': {
        const joinFilters = await settledFilters(here);
        const isNeeded = partitionTest(plan, joinFilters);
        const wanted = () => wantedValuesIn(plan, joinFilters);
        const rows = this.bound.rows.get(plan.relation)!;
        return scanPipelineOf(plan, await rows.morsels(this.execution, plan.ordinals, isNeeded, wanted));
      }
      case 'SharedScan':
        return this.#shared(plan);
      case 'HashAggregate': {
        const rows = await input();
        return withoutFinalStep(plan, rows) ?? withStep(rows);
      }
      case 'Filter':
      case 'Project':
      case 'Window':
      case 'WindowGroupLimit':
      case 'Expand':
      case 'Generate':
        return withStep(await input());
      case 'Sort': {
        const [source] = plan.inputs;
        const sortsPartitions = source.kind === 'Exchange' && source.keys.length > 0 && !source.requested;
        const sort = { ...plan, inputs: [], input: source.output };
        const rows = await input();
        if (sortsPartitions) return sortPartitions(rows, sort, this.execution);
        if (!Number.isFinite(plan.limit) || workFactorOf(plan) > 1) return withStep(rows);
        return withoutFinalStep(plan, rows) ?? topRows(rows, sort, this.execution);
      }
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
        const parts = plan.inputs.map((part, i) => () => this.prepare(part, below[i], plan));
        return concatenated(await overlapping(parts, this.execution));
      }
    }
  }

  async #shared({ query, ordinals, output }: SharedScanExec): Promise<Pipeline[]> {
    const { execution, sharedRows, bound } = this;
    const input = query.root.output;
    const compute = async () => {
      const rows = await pipelinesOf({ query, rows: bound.rows }, execution, sharedRows);
      return (await shuffle(rows, input, { kind: 'none' }, execution)).chunks;
    };
    if (!sharedRows.has(query)) sharedRows.set(query, compute());
    const items = output.map((column, i) => ({ column, expr: input[ordinals[i]] }));
    return projected(pipelineOf(chunkMorselsOf(await sharedRows.get(query)!)), input, items);
  }

  async #chunks(pipelines: readonly Pipeline[], input: readonly Column[]): Promise<Batch[]> {
    return (await collectStage(pipelines, { kind: 'chunks', input }, this.execution)).flat();
  }

  async #recursion(plan: RecursionExec): Promise<Morsel[]> {
    const [anchor, step] = plan.inputs;
    const batches = await runRecursion(plan, async (previous) => {
      const runner = previous
        ? new PlanRunner(this.execution, this.bound, this.sharedRows, new Map(this.rounds).set(plan.depth, previous))
        : this;
      return this.#chunks(await runner.prepare(previous ? step : anchor, []), plan.output);
    });
    return [morselOf(batches)];
  }

  async #exchange({ keys, order, output, requested }: Exchange, pipelines: readonly Pipeline[]): Promise<Pipeline[]> {
    if (requested?.shuffles) return repartition(pipelines, output, keys, requested.count, this.execution);
    if (requested) return coalesce(pipelines, output, requested.count, this.execution);
    return (
      alreadyTogether(pipelines) ??
      (this.bound.keepsPartitions ? undefined : inOneTask(pipelines, this.execution)) ??
      (order
        ? exchangeByRange(pipelines, output, order, this.execution)
        : exchangeByHash(pipelines, output, keys, this.execution))
    );
  }

  async #limit(plan: LimitExec, pipelines: readonly Pipeline[]): Promise<Pipeline[]> {
    const { limit, offset, output: input } = plan;
    if (limit === 0) return pipelineOf([]);
    if (morselCount(pipelines) === 1) return append(pipelines, { ...plan, inputs: [], input });
    const kept: Batch[] = [];
    let seen = 0;
    const locallyLimited = append(pipelines, { ...plan, inputs: [], input, limit: limit + offset, offset: 0 });
    for await (const { output: chunks } of streamStage(locallyLimited, { kind: 'chunks', input }, this.execution)) {
      for (const chunk of chunks) {
        const start = Math.max(offset - seen, 0);
        const end = Math.min(offset + limit - seen, chunk.rowCount);
        if (start < end) kept.push(sliceBatch(chunk, start, end));
        seen += chunk.rowCount;
      }
      if (seen >= offset + limit) break;
    }
    return pipelineOf(seen <= CHUNK_ROWS ? [morselOf(kept)] : chunkMorsels(kept));
  }

  async #join(plan: HashJoin, below: JoinFilter[][]): Promise<Pipeline[]> {
    const [buildFilters, probeFilters] = plan.buildSide === 'left' ? below : below.toReversed();
    const buildRows = this.prepare(buildInputOf(plan), buildFilters, plan);
    const stage = new JoinStage(plan, workFactorOf(plan), this.execution, this.bound.keepsPartitions === true);
    return stage.run(buildRows, (own) => this.prepare(probeInputOf(plan), [...probeFilters, ...own], plan));
  }
}

/** A guess: a row's collection, or its frame, may have any size. */
const ROWS_PER_COLLECTION = 10;

function workFactorOf(plan: PhysicalPlan): number {
  if (expressionsOfNode(plan).some(isCostly)) return Number.POSITIVE_INFINITY;
  if (plan.kind === 'Expand') return plan.projections.length;
  return plan.kind === 'Generate' || plan.kind === 'Window' ? ROWS_PER_COLLECTION : 1;
}

async function subqueryValue(
  { query, rows }: BoundQuery,
  execution: Execution,
  sharedRows: SharedRows,
): Promise<Value> {
  const { root } = query;
  const limited: PhysicalPlan = { kind: 'Limit', inputs: [root], output: root.output, limit: 2, offset: 0 };
  const batches = await collectBatches({ query: { ...query, root: limited }, rows }, execution, sharedRows);
  if (batches.length > 1 || batches[0]?.rowCount > 1) throw tooManyRows();
  return batches.length === 0 ? null : readerOf(batches[0].columns[0], root.output[0].type)(0);
}

/** Runs all but the last stage of a query. */
export async function pipelinesOf(
  bound: BoundQuery,
  execution: Execution,
  sharedRows: SharedRows = new Map(),
): Promise<Pipeline[]> {
  const { root, subqueries } = bound.query;
  const values = await overlapping(
    subqueries.map((subquery) => () => subqueryValue({ query: subquery, rows: bound.rows }, execution, sharedRows)),
    execution,
  );
  const fill = (node: Expr) => {
    const value =
      node.kind === 'Outer'
        ? values[node.index]
        : node.kind === 'Call' && !isCostly(node)
          ? constantValue(node)
          : undefined;
    return value === undefined ? simplifyConditions(node) : literal(value, node.type);
  };
  const withValues = (plan: PhysicalPlan, inputs: PhysicalPlan[]) => {
    const copy = mapNodeExpressions({ ...plan, inputs }, (expr) =>
      contains(expr, 'Outer') ? transformUp(expr, fill) : expr,
    );
    execution.profile?.alias(copy, plan);
    return copy;
  };
  const filled = values.length === 0 ? root : foldUp(root, withValues);
  return new PlanRunner(execution, bound, sharedRows).prepare(filled, []);
}

/** The batches are copies, which outlive the execution. */
export async function collectBatches(
  bound: BoundQuery,
  execution: Execution,
  sharedRows?: SharedRows,
): Promise<Batch[]> {
  const sink = { kind: 'result', input: bound.query.root.output, limit: wholeResultLimit(execution) } as const;
  return (await collectStage(await pipelinesOf(bound, execution, sharedRows), sink, execution)).flat();
}
