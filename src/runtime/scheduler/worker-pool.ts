// Worker threads, started on demand and shared in turn among the queries that have work. Idle ones keep no process alive.
// While other queries' long jobs take all threads, one more runs quick jobs.
import { channel } from 'node:diagnostics_channel';
import { MessageChannel, type MessagePort, Worker } from 'node:worker_threads';
import {
  cancelled,
  deserializeError,
  missingFromInstall,
  type SerializedError,
  SqlError,
  serializeError,
} from '../../core/errors.js';
import { internStrings } from '../../core/interning.js';
import type { Lease } from '../pipeline/sinks.js';
import type { Job } from './jobs.js';

export type WorkerSetup = Readonly<{ replies: MessagePort; replySignal: Int32Array }>;
export type WorkerMessage =
  | Readonly<{ kind: 'lease'; byteCount: number; purpose: Parameters<Lease>[1] }>
  | Readonly<{ kind: 'done'; result: unknown }>
  | Readonly<{ kind: 'failed'; error: SerializedError }>;

/** A 'spare' job is as short as a 'quick' one, but nobody waits for it, so it runs only on a thread that no other wants. */
export type JobClass = 'long' | 'quick' | 'spare';

type Assignment = Readonly<{
  owner: object;
  job: Job;
  lease: Lease;
  jobClass: JobClass;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}>;
type Slot = { readonly worker: Worker; assignment?: Assignment; isStopping?: boolean; hasWorked?: boolean };

/** How long a cancelled task may take to notice before its worker is replaced. */
const CANCEL_GRACE_MS = 500;

const crashError = (crash: NodeJS.ErrnoException | undefined) =>
  crash?.code?.endsWith('MODULE_NOT_FOUND')
    ? missingFromInstall('its file hearth-worker.js', crash)
    : crash?.code === 'ERR_WORKER_OUT_OF_MEMORY'
      ? new SqlError('LIMIT_EXCEEDED.VALUE', 'The values of one batch do not fit in the JavaScript heap.')
      : new SqlError('INTERNAL_ERROR', `A worker thread ended: ${crash?.message ?? 'no reason given'}`);

/** Carries `{ taskCount }`, the jobs that are running or waiting, whenever that may have changed. Benchmarks listen. */
const activity = channel('hearth:workers');

export class WorkerPool {
  readonly #slots = new Set<Slot>();
  /** By owner. The map's order is the order of their turns. */
  readonly #waiting = new Map<object, Assignment[]>();
  #isClosed = false;

  constructor(readonly threads: number) {}

  run(owner: object, job: Job, lease: Lease, jobClass: JobClass = 'long'): Promise<unknown> {
    if (this.#isClosed) return Promise.reject(cancelled());
    return new Promise((resolve, reject) => {
      if (!this.#waiting.has(owner)) this.#waiting.set(owner, []);
      this.#waiting.get(owner)!.push({ owner, job, lease, jobClass, resolve, reject });
      this.#dispatch();
    });
  }

  /** Whether a job of this owner would get a worker that has run before, and wait for no other owner's jobs. */
  hasWarmWorkerFor(owner: object): boolean {
    const others = this.#running().filter((assignment) => assignment.owner !== owner);
    const isAvailable = ({ hasWorked, isStopping, assignment }: Slot) =>
      hasWorked && !isStopping && (!assignment || assignment.owner === owner);
    return others.length < this.threads && [...this.#slots].some(isAvailable);
  }

  /** Those who have a job running or waiting. */
  owners(): object[] {
    return [...this.#running().map(({ owner }) => owner), ...this.#waiting.keys()];
  }

  /** Starts workers ahead of their work, until there are this many. */
  startUpTo(count: number): void {
    while (!this.#isClosed && this.#slots.size < count) this.#start();
  }

  /** Fails the owner's waiting jobs, and stops the workers that are still on its running ones after a grace period. */
  cancel(owner: object): void {
    for (const { reject } of this.#waiting.get(owner) ?? []) reject(cancelled());
    this.#waiting.delete(owner);
    const busy = () => [...this.#slots].filter(({ assignment }) => assignment?.owner === owner);
    if (busy().length > 0) setTimeout(() => busy().map((slot) => this.#stop(slot)), CANCEL_GRACE_MS).unref();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const owner of [...this.#waiting.keys()]) this.cancel(owner);
    await Promise.all([...this.#slots].map((slot) => this.#stop(slot)));
  }

  #stop(slot: Slot): Promise<unknown> {
    slot.isStopping = true;
    slot.worker.ref();
    return slot.worker.terminate();
  }

  #running(): Assignment[] {
    return [...this.#slots].flatMap(({ assignment }) => assignment ?? []);
  }

  #mayStart({ jobClass, owner }: Assignment): boolean {
    const running = this.#running();
    if (running.length < this.threads)
      return jobClass !== 'spare' || [...this.#waiting.values()].every(([first]) => first.jobClass === 'spare');
    const isBehindLongJob = running.some((other) => other.jobClass === 'long' && other.owner !== owner);
    return jobClass === 'quick' && running.length === this.threads && isBehindLongJob;
  }

  #idleSlot(): Slot | undefined {
    return [...this.#slots].find(({ assignment, isStopping }) => !assignment && !isStopping);
  }

  #dispatch(): void {
    if (activity.hasSubscribers)
      activity.publish({ taskCount: this.#running().length + [...this.#waiting.values()].flat().length });
    for (const [owner, queue] of this.#waiting) {
      if (!this.#mayStart(queue[0])) continue;
      const slot = this.#idleSlot() ?? (this.#slots.size <= this.threads ? this.#start() : undefined);
      if (!slot) return;
      const assignment = queue.shift()!;
      this.#waiting.delete(owner);
      if (queue.length > 0) this.#waiting.set(owner, queue);
      try {
        slot.worker.postMessage(assignment.job);
        slot.assignment = assignment;
        slot.worker.ref();
      } catch (error) {
        assignment.reject(error);
      }
    }
  }

  #start(): Slot {
    const { port1, port2 } = new MessageChannel();
    const replySignal = new Int32Array(new SharedArrayBuffer(4));
    const workerData: WorkerSetup = { replies: port2, replySignal };
    const slot: Slot = {
      worker: new Worker(new URL('./hearth-worker.js', import.meta.url), {
        workerData,
        transferList: [port2],
        execArgv: [],
      }),
    };
    let crash: NodeJS.ErrnoException | undefined;
    slot.worker.on('message', (message: WorkerMessage) => {
      const assignment = slot.assignment!;
      if (slot.isStopping) return;
      if (message.kind === 'lease') {
        try {
          port1.postMessage({ extent: assignment.lease(message.byteCount, message.purpose) });
        } catch (error) {
          port1.postMessage({ error: serializeError(error) });
        }
        Atomics.store(replySignal, 0, 1);
        Atomics.notify(replySignal, 0);
        return;
      }
      slot.assignment = undefined;
      slot.hasWorked = true;
      slot.worker.unref();
      this.#dispatch();
      if (message.kind === 'done') assignment.resolve(internStrings(message.result));
      else assignment.reject(deserializeError(message.error));
    });
    slot.worker.on('error', (error) => {
      crash = error;
    });
    // A job fails only once its thread is gone, because the memory that it was writing is then reused.
    slot.worker.on('exit', () => {
      this.#slots.delete(slot);
      port1.close();
      slot.assignment?.reject(slot.isStopping ? cancelled() : crashError(crash));
      this.#dispatch();
    });
    slot.worker.unref();
    this.#slots.add(slot);
    return slot;
  }
}
