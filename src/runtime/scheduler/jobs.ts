// All that a worker can be asked to do.
import type { Survey } from '../../sources/format.js';
import { runSurvey } from '../../sources/formats.js';
import { type BlockCopyRequest, copyBlockToDisk } from '../../storage/block-writer.js';
import type { Lease } from '../pipeline/sinks.js';
import { runTask, type Task } from './task.js';

export type Job =
  | Readonly<{ kind: 'task'; task: Task }>
  | Readonly<{ kind: 'copyBlock'; request: BlockCopyRequest }>
  | Readonly<{ kind: 'survey'; survey: Survey }>;

export async function runJob(job: Job, lease: Lease): Promise<unknown> {
  switch (job.kind) {
    case 'task':
      return runTask(job.task, lease);
    case 'survey':
      return runSurvey(job.survey);
    case 'copyBlock':
      return copyBlockToDisk(job.request);
  }
}
