// Runs one task: some morsels through a pipeline's steps into a sink. The same code serves workers and the calling thread.

import { setImmediate } from 'node:timers/promises';
import { BumpAllocator, type JobArena, lasting, withScratch } from '../../columnar/allocator.js';
import { gatherBatch, sliceBatch } from '../../columnar/select.js';
import { vectorOf } from '../../columnar/values.js';
import { type Batch, numberVector } from '../../columnar/vector.js';
import { cancelled, SqlError } from '../../core/errors.js';
import { BIGINT } from '../../core/types.js';
import type { SplitRequest } from '../../sources/read-split.js';
import { type BlockRequest, readBlock } from '../../storage/block-reader.js';
import { type BucketRange, readBuckets, rowCountIn } from '../exchange/chunks.js';
import { listPicked, type PickedRows } from '../indexes/look-up.js';
import { emitInBatches } from '../operators/emit.js';
import { FileScanner } from '../pipeline/file-scan.js';
import { createSink, type Lease, type SinkSpec } from '../pipeline/sinks.js';
import { createChain, type StepSpec } from '../pipeline/steps.js';
import type { Step, TaskContext, TaskSettings } from '../pipeline/task-context.js';
import { type Portion, Portioner } from './portions.js';
import { Meters, type Readings } from './profile.js';

export type MorselInput =
  | Readonly<{ kind: 'batches'; batches: readonly Batch[] }>
  | Readonly<{ kind: 'picked'; batch: Batch; rows: PickedRows }>
  | Readonly<{ kind: 'range'; first: bigint; step: bigint; rowCount: number; hasColumn: boolean }>
  | Readonly<{ kind: 'buckets'; range: BucketRange }>
  | Readonly<{ kind: 'file'; request: SplitRequest }>
  | Readonly<{ kind: 'block'; request: BlockRequest }>
  | Readonly<{ kind: 'several'; inputs: readonly HeldInput[] }>;

/** Rows that can be read without waiting. */
export type HeldInput = Exclude<MorselInput, { kind: 'file' }>;

type TaskMorsel = Readonly<{ partition: number; input: MorselInput; rows?: readonly [number, number] }>;

export type Task = Readonly<{
  morsels: readonly TaskMorsel[];
  isPartitioned: boolean;
  /** When the rows that it reads run out: see core/expiry.ts. */
  expiresAt: number;
  steps: readonly StepSpec[];
  sink: SinkSpec;
  settings: TaskSettings;
  /** Of its only morsel. */
  portion?: Portion;
  /** Memory for its output, which spares it the wait for a lease. */
  prepaid?: Uint8Array;
  /** Set on the calling thread. It is called if the task is no small one after all, which then stops as if cancelled. */
  onOutgrown?(): void;
  /** One shared word, which is not 0 once the query is cancelled. */
  cancellation: Int32Array;
}>;

export type TaskResult<Output = unknown> = Readonly<{
  output: Output;
  nextPortion?: Portion;
  sourceRows: number;
  elapsedMs: number;
  readings: Readings;
  /** How much of its prepaid memory the output takes. */
  usedBytes: number;
  /** The most that one of its steps kept outside the pool. */
  stateBytes: number;
  expiresAt: number;
}>;

const MAX_BUSY_MS = 20;
/** Beyond either, a task leaves the calling thread. */
const MAX_STALL_MS = 35;
const MAX_ANNOUNCED_BYTES = 4 << 20;
const valuesTooLarge = () =>
  new SqlError('LIMIT_EXCEEDED.VALUE', 'The values that an expression computes do not fit in `memory`.');

const NO_BATCH: Batch = { rowCount: 0, columns: [] };

function* rangeBatches(
  { first, step, rowCount, hasColumn }: Extract<MorselInput, { kind: 'range' }>,
  batchRows: number,
): Iterable<Batch> {
  for (let done = 0; done < rowCount; done += batchRows) {
    const length = Math.min(batchRows, rowCount - done);
    const start = first + step * BigInt(done);
    const reach = Math.abs(Number(start)) + Math.abs(Number(step)) * length;
    if (!hasColumn) yield { rowCount: length, columns: [] };
    else if (reach > 2 ** 52)
      yield {
        rowCount: length,
        columns: [
          vectorOf(
            Array.from({ length }, (_, i) => start + step * BigInt(i)),
            BIGINT,
          ),
        ],
      };
    else {
      const values = new (reach < 2 ** 31 ? Int32Array : Float64Array)(length);
      const from = Number(start);
      const by = Number(step);
      for (let i = 0; i < length; i++) values[i] = from + by * i;
      yield { rowCount: length, columns: [numberVector(values)] };
    }
  }
}

const isAtHand = ({ kind }: MorselInput) => kind === 'batches' || kind === 'picked';

/** A function gives its batch in scratch space. */
function batchesOf(input: HeldInput, batchRows: number): Iterable<Batch | (() => Batch)> {
  switch (input.kind) {
    case 'batches':
      return input.batches;
    case 'picked':
      return [() => gatherBatch(input.batch, listPicked(input.rows, input.batch.rowCount))];
    case 'range':
      return rangeBatches(input, batchRows * 2);
    case 'buckets':
      return readBuckets(input.range);

    case 'block':
      return [() => readBlock(input.request)];
    case 'several':
      return input.inputs.flatMap((part) => [...batchesOf(part, batchRows)]);
  }
}

/** On a worker, the arena is that of its present job. */
export async function runTask(task: Task, lease: Lease, arena?: JobArena): Promise<TaskResult> {
  const inArena = <T>(work: () => T) => (arena ? arena.run(work) : work());
  const startedAt = performance.now();
  const expiry = { expiresAt: task.expiresAt };
  let morselsBegun = 0;
  let pausedAt = startedAt;
  let stateBytes = 0;

  function leaveIfOutgrown(byteCount: number): void {
    if (byteCount <= MAX_ANNOUNCED_BYTES && performance.now() - pausedAt <= MAX_STALL_MS) return;
    task.onOutgrown!();
    throw cancelled();
  }
  const context = {
    settings: task.settings,
    partition: 0,
    partitionRows: undefined as number | undefined,
    scan: undefined as TaskContext['scan'],
    expiry,
    workAhead: () => task.morsels.length / Math.max(morselsBegun, 1) - 1,
    announce(byteCount: number) {
      if (task.onOutgrown) leaveIfOutgrown(byteCount);
      if (byteCount > task.settings.maxValueBytes) throw valuesTooLarge();
      context.noteState(byteCount);
    },
    noteState(byteCount: number) {
      stateBytes = Math.max(stateBytes, byteCount);
    },
    checkCancelled() {
      if (Atomics.load(task.cancellation, 0) !== 0) throw cancelled();
      if (task.onOutgrown) leaveIfOutgrown(0);
    },
  };
  const prepaid = new BumpAllocator(task.prepaid ?? new Uint8Array(0));
  const leaseUnlessPrepaid: Lease = (byteCount, purpose) =>
    task.prepaid && prepaid.fits(byteCount) ? prepaid.allocate(Uint8Array, byteCount) : lease(byteCount, purpose);
  const sink = createSink(task.sink, context, leaseUnlessPrepaid);
  const meters = new Meters();
  const portioner = task.portion && new Portioner(task.portion);
  let sourceRows = 0;

  /** Gives whether more rows are wanted. */
  async function pushSplit(scanner: FileScanner, request: SplitRequest, head: Step): Promise<boolean> {
    const [meter] = scanner.steps;
    for await (const { batch, readRows } of scanner.read(request)) {
      sourceRows += readRows;
      // EXPLAIN ANALYZE shows the rows that a scan read, and under the filter those that passed.
      if (meter?.kind === 'Meter') meters.addRows(meter.producer, readRows - (batch?.rowCount ?? 0));
      // The time that a file took to read must not count as that of a task which has grown.
      if (isPauseDue()) await pause();
      if (!push(batch ?? NO_BATCH, undefined, head)) return false;
    }
    return true;
  }

  /** Gives whether more rows are wanted. */
  function push(part: Batch | (() => Batch), rows: TaskMorsel['rows'], head: Step): boolean {
    return withScratch(() =>
      inArena(() => {
        const whole = typeof part === 'function' ? part() : part;
        const batch = rows ? sliceBatch(whole, ...rows) : whole;
        return portioner ? portioner.emit(batch, head, context) : emitInBatches(batch, head, context);
      }),
    );
  }

  const isPauseDue = () => performance.now() - pausedAt >= MAX_BUSY_MS;

  /** Native codecs free their buffers only when the event loop turns. */
  async function pause(): Promise<void> {
    await setImmediate();
    pausedAt = performance.now();
    context.checkCancelled();
  }

  async function feed(morsels: Task['morsels'], end: Step): Promise<void> {
    const source = morsels[0]?.input;
    const scanner = source?.kind === 'file' ? new FileScanner(task.steps, source.request.ordinals, context) : undefined;
    context.scan = scanner;
    context.partitionRows = source?.kind === 'buckets' ? rowCountIn(source.range) : undefined;
    // A portion is known by its place in the input, and a file's scan has done the filtering.
    const mayHoldRows = !portioner && (source?.kind === 'several' || (morsels.length > 1 && isAtHand(source)));
    const head = createChain(scanner?.steps ?? task.steps, end, context, meters, mayHoldRows);
    reading: for (const { partition, input, rows } of morsels) {
      context.partition = partition;
      morselsBegun++;
      if (input.kind === 'file') {
        if (!(await pushSplit(scanner!, input.request, head))) break;
        continue;
      }
      for (const part of batchesOf(input, task.settings.batchRows)) {
        if (!push(part, rows, head)) break reading;
        if (isPauseDue()) await pause();
      }
    }
    inArena(() => head.finish());
  }

  if (task.isPartitioned) {
    for (const morsel of task.morsels) await feed([morsel], { ...sink, finish() {} });
    inArena(() => sink.finish());
  } else await feed(task.morsels, portioner?.counting(sink) ?? sink);
  return {
    output: inArena(() => lasting(sink.output())),
    nextPortion: portioner?.next,
    sourceRows: portioner?.next ? 0 : sourceRows,
    elapsedMs: performance.now() - startedAt,
    readings: meters.readings,
    usedBytes: prepaid.usedBytes,
    stateBytes,
    expiresAt: expiry.expiresAt,
  };
}
