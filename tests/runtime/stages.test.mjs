// The scheduler and the two forms of cached rows, on the calling thread and without SQL.
import { expect, onTestFinished, test } from 'vitest';
import { PartitionedRows } from '../../src/cache/rows/partitioned-rows.ts';
import { emptyUsage } from '../../src/cache/rows/rows-spec.ts';
import { WholeRows } from '../../src/cache/rows/whole-rows.ts';
import { RetiredFiles } from '../../src/catalog/retired-files.ts';
import { MemoryPool } from '../../src/columnar/pool.ts';
import { batchOf, rowsOf } from '../../src/columnar/values.ts';
import { SqlError } from '../../src/core/errors.ts';
import { Settings } from '../../src/core/settings.ts';
import { StorageLevel } from '../../src/core/storage-level.ts';
import { BIGINT, field } from '../../src/core/types.ts';
import { newColumn } from '../../src/logical/expression.ts';
import { pipelineOf } from '../../src/runtime/pipeline/pipeline.ts';
import { morselOf } from '../../src/runtime/pipeline/scans.ts';
import { Execution, Runtime } from '../../src/runtime/scheduler/execution.ts';
import { collectStage, streamStage } from '../../src/runtime/scheduler/stage.ts';
import { tasksOf } from '../../src/runtime/scheduler/task-planning.ts';
import { WorkerPool } from '../../src/runtime/scheduler/worker-pool.ts';
import { BlockStore } from '../../src/storage/block-store.ts';

const input = [newColumn(field('id', BIGINT))];
const SINK = { kind: 'chunks', input };
const valuesIn = (batches) => batches.flatMap((batch) => rowsOf(batch, [BIGINT]).map(([value]) => Number(value)));
const morselWith = (value) => morselOf([batchOf([[BigInt(value)]], [BIGINT])], value);

function setUp() {
  const runtime = new Runtime(new MemoryPool(1 << 20), new WorkerPool(2), () => '');
  const store = new BlockStore({ pool: runtime.pool, isDurable: false });
  function newExecution() {
    const execution = new Execution(runtime, new Settings());
    onTestFinished(() => execution.end());
    return execution;
  }
  return { runtime, store, retiredFiles: new RetiredFiles(), newExecution };
}

test('a stage gives rows in the order of their morsels, opens a lost one again, and reports its progress', async () => {
  const execution = setUp().newExecution();
  const reports = [];
  execution.onProgress = (progress) => reports.push(progress);
  const lost = { input: { kind: 'block', request: { name: 'x', ordinals: [0], paths: [] } }, recover: () => true };
  const attempts = [lost, morselWith(1).open()];
  const morsels = [morselWith(0), { ...morselWith(1), open: () => attempts.shift() }, morselWith(2)];
  expect(valuesIn((await collectStage(pipelineOf(morsels), SINK, execution)).flat())).toEqual([0, 1, 2]);
  expect(reports.at(-1)).toEqual({ doneTasks: 1, totalTasks: 1 });
});

test('a stream opens no morsel that its reader does not come near, and a cancelled stage none at all', async () => {
  const execution = setUp().newExecution();
  const opened = [];
  const morsels = [0, 1, 2, 3].map((value) => ({
    ...morselWith(value),
    open: () => opened.push(value) && morselWith(value).open(),
  }));
  for await (const _ of streamStage(pipelineOf(morsels), SINK, execution)) break;
  execution.cancel();
  await expect(collectStage(pipelineOf(morsels), SINK, execution)).rejects.toMatchObject({
    condition: 'QUERY_CANCELLED',
  });
  expect(opened).toEqual([0]);
});

function cachedRange(makeRows, traits = {}) {
  const { newExecution, ...services } = setUp();
  const root = { kind: 'Range', inputs: [], output: input, start: 0n, end: 4n, step: 1n, partitionCount: 2 };
  const spec = {
    identity: 'range',
    level: StorageLevel.MEMORY_ONLY,
    usage: emptyUsage(),
    settings: new Settings(),
    estimatedRows: 4,
    folders: () => ['unused'],
    ...traits,
  };
  const rows = makeRows(spec, { query: { root, subqueries: [] }, rows: new Map() }, services);
  rows.own();
  async function read(take = 2) {
    const execution = newExecution();
    const morsels = (await rows.morsels(execution, [0], () => true)).slice(0, take);
    const values = valuesIn((await collectStage(pipelineOf(morsels), SINK, execution)).flat());
    await execution.end();
    return { values, recomputed: execution.metrics.recomputedPartitions };
  }
  const loseBlock = () => services.store.remove(rows.blocks()[0].summary.name);
  return { rows, read, loseBlock, pool: services.runtime.pool };
}

function partitioned(spec, plan, services) {
  const stepsFor = async () => ({ pipeline: pipelineOf([])[0], isNeeded: () => true });
  return new PartitionedRows(spec, plan, services, { prefix: 'range', driver: plan.query.root, stepsFor });
}
const whole = (...args) => new WholeRows(...args);

test('partitioned rows compute what is read, and again only what is lost', async () => {
  const { rows, read, loseBlock, pool } = cachedRange(partitioned);
  expect([(await read(1)).values, rows.missingShare()]).toEqual([[0, 1], 0.5]);
  await read();
  loseBlock();
  expect(await read()).toEqual({ values: [0, 1, 2, 3], recomputed: 1 });
  rows.disown();
  expect(pool.usedBytes).toBe(0);
});

test('whole rows are computed at once, and again as a whole', async () => {
  const { rows, read, loseBlock } = cachedRange(whole);
  expect([(await read(1)).values, rows.missingShare()]).toEqual([[0, 1], 0]);
  loseBlock();
  expect(await read()).toEqual({ values: [0, 1, 2, 3], recomputed: 2 });
});

test.each([partitioned, whole])('a snapshot that loses a block is lost for good', async (makeRows) => {
  const lossError = () => new SqlError('CACHE_SNAPSHOT_LOST', 'lost');
  const { rows, read, loseBlock } = cachedRange(makeRows, { isSnapshot: true, lossError });
  await read();
  loseBlock();
  await expect(read()).rejects.toMatchObject({ condition: 'CACHE_SNAPSHOT_LOST' });
  expect(rows.state).toBe('lost');
});

test('a morsel that must be computed gets a task of its own, and the others stay in runs', () => {
  const morsels = Array.from({ length: 8 }, (_, partition) => ({
    partition,
    rowCount: 1,
    isExpensive: partition === 5,
  }));
  const tasks = tasksOf(pipelineOf(morsels)[0], 2);
  expect(tasks.map((task) => task.morsels.map(({ partition }) => partition))).toEqual([[0, 1, 2, 3], [4], [5], [6, 7]]);
});
