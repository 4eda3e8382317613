// All that a worker can be asked to do.

import { withScratch } from '../../columnar/allocator.js';
import type { Survey } from '../../sources/format.js';
import { runSurvey } from '../../sources/formats.js';
import type { EncodingRequest } from '../../sources/writing/encoding-jobs.js';
import { type BlockCopyRequest, copyBlockToDisk } from '../../storage/block-writer.js';
import type { RewriteRequest } from '../../tables/table-files.js';
import type { DictionaryRequest } from '../hashing/shared-dictionary.js';
import { buildDictionary } from '../hashing/shared-dictionary.js';
import { type IndexStep, runIndexStep } from '../indexes/row-index.js';
import type { Lease } from '../pipeline/sinks.js';
import { runTask, type Task } from './task.js';

export type Job =
  | Readonly<{ kind: 'task'; task: Task }>
  | Readonly<{ kind: 'copyBlock'; request: BlockCopyRequest }>
  | Readonly<{ kind: 'dictionary'; request: DictionaryRequest }>
  | Readonly<{ kind: 'rowIndex'; step: IndexStep }>
  | Readonly<{ kind: 'rewrite'; request: RewriteRequest }>
  | Readonly<{ kind: 'encode'; request: EncodingRequest }>
  | Readonly<{ kind: 'survey'; survey: Survey }>;

export async function runJob(job: Job, lease: Lease): Promise<unknown> {
  switch (job.kind) {
    case 'task':
      return runTask(job.task, lease);
    case 'dictionary':
      return withScratch(() => buildDictionary(job.request, lease));
    case 'rowIndex':
      return runIndexStep(job.step);
    case 'survey':
      return runSurvey(job.survey);
    case 'rewrite':
      return (await import('../../tables/table-files.js')).rewriteFile(job.request);
    case 'encode':
      return (await import('../../sources/writing/encoding-jobs.js')).runEncoding(job.request);
    case 'copyBlock':
      return copyBlockToDisk(job.request);
  }
}
