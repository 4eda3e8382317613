// What one operation does in the engine, and what it measures on the way.

import type { ActionOptions } from '../../api/dataframe/backend.js';
import { operatorOf } from '../../api/remote/metrics.js';
import { rowsOf } from '../../columnar/values.js';
import type { Output } from '../../commands/output.js';
import { runStatement } from '../../commands/run.js';
import type { StatementContext } from '../../engine/statement-context.js';
import type { Subject } from '../../engine/subject.js';
import { subjectOf } from '../../engine/subject.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { outputOf } from '../../logical/plan.js';
import type { Statement } from '../../logical/statement.js';
import { wireLiteralOf } from '../../remote/literals.js';
import type { Message } from '../../remote/protocol.js';
import type { Metrics } from '../../runtime/scheduler/execution.js';
import type { ClientSession } from '../client-session.js';
import type { Relation } from '../plans/messages.js';
import { Translation } from '../plans/translation.js';

export class Action {
  readonly translation: Translation;
  readonly #startedAt = performance.now();
  #metrics: Metrics | undefined;
  #observed: Message[] = [];

  constructor(
    readonly session: ClientSession,
    private readonly options: Required<ActionOptions>,
  ) {
    this.translation = new Translation(session, options.signal);
  }

  frameOf(relation: Relation): Promise<FrameQuery> {
    return this.translation.frameOf(relation);
  }

  /** For a statement that reads no rows, so that nothing is observed. */
  async prepare<T>(work: (context: StatementContext) => Promise<T>, subject?: Subject): Promise<T> {
    return (await this.session.runner.run({ ...this.options, subject }, work)).value;
  }

  run<T>(subject: Subject, work: (context: StatementContext) => Promise<T>): Promise<T> {
    return this.prepare(async (context) => {
      await this.#begin(context);
      return work(context);
    }, subject);
  }

  runStatement(statement: Statement): Promise<Output> {
    return this.run(subjectOf(statement), (context) => runStatement(statement, context));
  }

  stream(subject: Subject, work: (context: StatementContext) => AsyncIterable<Output>): AsyncIterable<Output> {
    const begin = (context: StatementContext) => this.#begin(context);
    return this.session.runner.streamToProgram({ ...this.options, subject }, async function* (context) {
      await begin(context);
      yield* work(context);
    });
  }

  /** The fields of a response that tell the metrics and the observations. */
  report(): Message {
    if (!this.#metrics) return {};
    const metrics = { ...this.#metrics, elapsedMs: performance.now() - this.#startedAt };
    return { metrics: { operators: [operatorOf(metrics)] }, observations: this.#observed };
  }

  /** Each observation is a query of its own. It runs first and in the same statement, so it sees the same files and seeds. */
  async #begin(context: StatementContext): Promise<void> {
    this.#metrics = context.execution.metrics;
    this.#observed = [];
    for (const [name, { frame, planId }] of this.translation.observations) {
      const plan = await context.analyze(frame);
      const columns = outputOf(plan);
      const types = columns.map(({ type }) => type);
      const [row] = (await context.collect(plan)).flatMap((batch) => rowsOf(batch, types));
      const values = row.map((value, i) => wireLiteralOf({ value, type: types[i] }));
      this.#observed.push({ name, planId, keys: columns.map((column) => column.name), values });
    }
  }
}
