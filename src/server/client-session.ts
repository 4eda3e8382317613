// All that one client holds: a session of the engine, its operations, its checkpoints and the rows that it has sent.
import { randomUUID } from 'node:crypto';
import { LocalBackend } from '../api/dataframe/local/local-backend.js';
import type { Checkpoint } from '../cache/checkpoint.js';
import { SqlError } from '../core/errors.js';
import { LruMap } from '../core/lru.js';
import { releaseCheckpoint } from '../engine/checkpoints.js';
import type { StatementRunner } from '../engine/statement-runner.js';
import type { FrameQuery } from '../logical/frame-syntax.js';
import type { Message } from '../remote/protocol.js';
import { Operations } from './operations.js';
import { Uploads } from './uploads.js';

const REMEMBERED_ERRORS = 20;

export class ClientSession {
  /** By this the client notices that its session was ended and made anew. */
  readonly serverSessionId = randomUUID();
  /** The identities and seeds of its frames derive from it. */
  readonly secret = randomUUID();
  readonly backend: LocalBackend;
  readonly operations = new Operations();
  readonly uploads: Uploads;
  readonly checkpoints = new Map<string, Checkpoint>();
  /** By plan id: the frames that it has persisted, as they were then. */
  readonly persisted = new Map<number, FrameQuery>();
  /** By error id: the answers to FetchErrorDetails. */
  readonly errors = new LruMap<string, Message>(REMEMBERED_ERRORS);

  constructor(readonly runner: StatementRunner) {
    this.backend = new LocalBackend(runner);
    this.uploads = new Uploads(runner);
  }

  checkpointNamed(id: string): Checkpoint {
    const checkpoint = this.checkpoints.get(id);
    if (checkpoint) return checkpoint;
    throw new SqlError('CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND', 'This session has no such checkpoint.');
  }

  async close(): Promise<void> {
    const { globalViews } = this.runner.engine;
    await this.runner.close();
    this.operations.releaseAll();
    // A global view outlives the session and may read these, which then go when they are garbage collected.
    if (globalViews.size > 0) return;
    for (const checkpoint of [...this.checkpoints.values(), ...this.uploads.checkpoints]) releaseCheckpoint(checkpoint);
  }
}
