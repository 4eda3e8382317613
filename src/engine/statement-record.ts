// The record of one statement's life, from which both the Storage page and the diagnostics channels speak.
// While the statement runs it only keeps references. Masking and wording wait until somebody asks.

import type { Entry } from '../cache/entry.js';
import { type EntryUses, entryUsesOf } from '../cache/entry-uses.js';
import { verdictsFor } from '../cache/explanation.js';
import type { SqlError } from '../core/errors.js';
import { withoutSecrets } from '../core/secrets.js';
import type { Plan } from '../logical/plan.js';
import { allPlansOf } from '../logical/walk.js';
import type { Execution, Metrics } from '../runtime/scheduler/execution.js';
import type { PlannedQuery } from './plans/planned-query.js';
import type { Subject } from './subject.js';

export type StatementStatus = 'running' | 'finished' | 'failed' | 'cancelled';
/** Not the execution itself, which refers to the program's listeners. */
type Attempt = Pick<Execution, 'metrics' | 'settings'>;
export type EntryMiss = Readonly<{ entry: Entry; reason: string; isNearMiss: boolean }>;

const MAX_KEPT_SQL_LENGTH = 10_000;
const MAX_KEPT_ROWS = 100;

/** Before matching, an InMemoryRelation is a checkpoint. */
const holdsRows = (plan: Plan) =>
  plan.kind === 'InMemoryRelation' || (plan.kind === 'Values' && plan.rows.length > MAX_KEPT_ROWS);

let lastId = 0;

export class StatementRecord {
  /** Unique in the process. */
  readonly id = ++lastId;
  /** Milliseconds since 1970. */
  readonly startedAt = Date.now();
  error: SqlError | undefined;
  /** The rows that a query has given so far. Other statements have none. */
  rowCount: number | undefined;
  /** The last plan that it ran. */
  plan: PlannedQuery | undefined;

  #subject: Subject;
  readonly #beganAt = performance.now();
  #endedAt: number | undefined;
  readonly #attempts: Attempt[] = [];

  constructor(
    subject: Subject,
    private readonly onEnded: (record: StatementRecord) => void,
  ) {
    this.#subject = subject;
  }

  /** With secrets masked. */
  get subject(): Subject {
    const { sql, description } = this.#subject;
    return { sql: sql && withoutSecrets(sql), description: description && withoutSecrets(description) };
  }

  get status(): StatementStatus {
    if (this.#endedAt === undefined) return 'running';
    if (!this.error) return 'finished';
    return this.error.condition === 'QUERY_CANCELLED' ? 'cancelled' : 'failed';
  }

  get elapsedMs(): number {
    return (this.#endedAt ?? performance.now()) - this.#beganAt;
  }

  /** Absent if it was refused before it began to work. */
  get metrics(): Metrics | undefined {
    const last = this.#attempts.at(-1);
    return last && { ...last.metrics, elapsedMs: this.elapsedMs };
  }

  /** A fill that failed is among them, even if the statement then started over without the cache. */
  get uses(): EntryUses {
    return new Map(this.#attempts.flatMap(({ metrics }) => [...entryUsesOf(metrics)]));
  }

  /** Why it did not use the others of these entries that share a source with it. */
  missesAmong(entries: readonly Entry[]): EntryMiss[] {
    if (!this.plan) return [];
    const { analyzed, match } = this.plan;
    const { uses } = this;
    const older = entries.filter(({ createdAt }) => createdAt < this.#beganAt);
    const unused = [...new Set([...older, ...match.misses.keys()])].filter((entry) => !uses.has(entry));
    const isReuseOn = this.#attempts[0].settings.get('hearth.cache.reuse');
    const hasAvoidedCache = [...uses.values()].some(({ error }) => error);

    return verdictsFor(unused, analyzed, match, isReuseOn)
      .filter(({ used }) => !used)
      .map(({ entry, reason, isNearMiss }) => {
        if (hasAvoidedCache)
          return { entry, reason: 'The statement ran without the cache, after a fill failed.', isNearMiss };
        return { entry, reason: reason, isNearMiss };
      });
  }

  noteAttempt({ metrics, settings }: Execution): void {
    this.#attempts.push({ metrics, settings });
    this.plan = undefined;
    this.rowCount = undefined;
  }

  notePlan(plan: PlannedQuery): void {
    // An entry analyzes its definition again with the context of the statement that made it.
    if (this.#endedAt === undefined) this.plan = plan;
  }

  noteRows(rowCount: number): void {
    this.rowCount = rowCount;
  }

  /** Only the first call counts. */
  end(error?: SqlError): void {
    if (this.#endedAt !== undefined) return;
    this.#endedAt = performance.now();
    this.error = error;
    this.onEnded(this);
  }

  /** The text and the plan of a write may hold all of its rows, which a log must not keep alive. */
  dropBulk(): void {
    if ((this.#subject.sql?.length ?? 0) > MAX_KEPT_SQL_LENGTH) {
      // It is masked first, since half of a URL hides that it has a password. A mere slice would keep the whole alive.
      const sql = structuredClone(`${this.subject.sql!.slice(0, MAX_KEPT_SQL_LENGTH - 1)}…`);
      this.#subject = { ...this.#subject, sql };
    }
    if (!this.plan || this.rowCount !== undefined) return;
    if (allPlansOf(this.plan.analyzed).some(holdsRows)) this.plan = undefined;
  }
}
