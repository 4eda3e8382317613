// A session's running and latest statements, for the Storage page.

import { toSqlError } from '../core/errors.js';
import { publishEnd, publishStart } from './channels.js';
import type { Engine } from './engine.js';
import { StatementRecord } from './statement-record.js';
import type { Subject } from './subject.js';

const MAX_ENDED = 30;

export class StatementLog {
  /** How many statements have ended so far. */
  endedCount = 0;
  readonly #running = new Set<StatementRecord>();
  readonly #ended: StatementRecord[] = [];

  constructor(private readonly engine: Engine) {}

  /** The one that began last comes first. */
  get records(): StatementRecord[] {
    return [...this.#running, ...this.#ended].sort((a, b) => b.id - a.id);
  }

  begin(subject: Subject): StatementRecord {
    const record = new StatementRecord(subject, this.#onEnded);
    this.#running.add(record);
    publishStart(record);
    return record;
  }

  /** For SQL that was found to be wrong before anything tried to run it. */
  noteRefused(sql: string, error: unknown): void {
    this.begin({ sql }).end(toSqlError(error));
  }

  readonly #onEnded = (record: StatementRecord) => {
    this.#running.delete(record);
    this.endedCount++;
    if (this.#ended.push(record) > MAX_ENDED) this.#ended.shift();
    publishEnd(record, this.engine);
    record.dropBulk();
  };
}
