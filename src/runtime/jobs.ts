// All that a worker can be asked to do.
import { type BlockCopyRequest, copyBlockToDisk } from '../storage/block-writer.js';
import type { Lease } from './sinks.js';
import { runTask, type Task } from './task.js';

export type Job = Readonly<{ kind: 'task'; task: Task }> | Readonly<{ kind: 'copyBlock'; request: BlockCopyRequest }>;

export async function runJob(job: Job, lease: Lease): Promise<unknown> {
  switch (job.kind) {
    case 'task':
      return runTask(job.task, lease);
    case 'copyBlock':
      return copyBlockToDisk(job.request);
  }
}
