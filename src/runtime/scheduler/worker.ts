// A worker thread: it runs one job at a time and keeps nothing between them but compiled kernels.

import { parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { recycleArena } from '../../columnar/allocator.js';
import { deserializeError, serializeError } from '../../core/errors.js';
import { internStrings } from '../../core/interning.js';
import type { Lease } from '../pipeline/sinks.js';
import { type Job, runJob } from './jobs.js';
import type { WorkerMessage, WorkerSetup } from './worker-pool.js';

const { replies, replySignal } = workerData as WorkerSetup;
const send = (message: WorkerMessage) => parentPort!.postMessage(message);

/** Blocks until the calling thread answers, so that operators need not be asynchronous. */
const lease: Lease = (byteCount, purpose) => {
  Atomics.store(replySignal, 0, 0);
  send({ kind: 'lease', byteCount, purpose });
  // The notice for the previous answer may come this late, if that answer was seen without waiting.
  while (Atomics.load(replySignal, 0) === 0) Atomics.wait(replySignal, 0, 0);
  const { extent, error } = receiveMessageOnPort(replies)!.message;
  if (error) throw deserializeError(error);
  return extent;
};

parentPort!.on('message', (job: Job) => {
  recycleArena();
  runJob(internStrings(job), lease)
    .then((result) => send({ kind: 'done', result }))
    .catch((error) => send({ kind: 'failed', error: serializeError(error) }));
});
