// Queries and EXPLAIN.

import { followAdvice } from '../cache/advice/advisor.js';
import { remember } from '../cache/history.js';
import { unsupported } from '../core/errors.js';
import { withoutSecrets } from '../core/secrets.js';
import { type Field, field, STRING } from '../core/types.js';
import type { StatementContext } from '../engine/statement-context.js';
import { outputOf } from '../logical/plan.js';
import type { StatementOf } from '../logical/statement.js';
import { explain } from '../physical/explain.js';
import type { PhysicalQuery } from '../physical/plan.js';
import { planQuery } from '../physical/planner.js';
import { collectBatches, streamBatches } from '../runtime/run-plan.js';
import { Profile } from '../runtime/scheduler/profile.js';
import { type Command, type Output, outputOfRows } from './output.js';

type StartedQuery = Readonly<{
  schema: readonly Field[];
  physical: PhysicalQuery;
  /** Notes the finished query in the history. `idleMs` is how long it waited for its reader. */
  finish(rowCount: number, idleMs?: number): void;
}>;

async function planned(statement: StatementOf<'Query'>, context: StatementContext): Promise<StartedQuery> {
  const { execution, session, settings } = context;
  const startedAt = performance.now();
  const { analyzed, trace, physical, isVolatile } = await context.engine.plans.plan(statement, context);
  const { normalized: plan, used, misses } = trace;
  const finish = (rowCount: number, idleMs = 0) => {
    const endedAt = performance.now();
    remember(session.history, {
      sql: statement.sql,
      analyzed,
      plan,
      physical,
      used,
      misses,
      isReuseOn: settings.get('hearth.cache.reuse'),
      rowCount,
      elapsedMs: endedAt - startedAt - idleMs,
      hasFilled: execution.hasFilled,
      isVolatile,
      endedAt,
    });
    if (settings.get('hearth.cache.auto')) followAdvice(context);
  };
  return { schema: outputOf(analyzed), physical, finish };
}

export const runQuery: Command<'Query'> = async (statement, context) => {
  const { schema, physical, finish } = await planned(statement, context);
  const batches = await collectBatches(physical, context.execution);
  finish(batches.reduce((sum, { rowCount }) => sum + rowCount, 0));
  return { schema, batches };
};

/** Gives the rows a batch at a time, and the schema even if there are none. */
export async function* streamQuery(statement: StatementOf<'Query'>, context: StatementContext): AsyncGenerator<Output> {
  const { schema, physical, finish } = await planned(statement, context);
  let [rowCount, idleMs] = [0, 0];
  for await (const batch of streamBatches(physical, context.execution)) {
    const pausedAt = performance.now();
    if (batch.rowCount > 0) yield { schema, batches: [batch] };
    idleMs += performance.now() - pausedAt;
    rowCount += batch.rowCount;
  }
  finish(rowCount, idleMs);
  if (rowCount === 0) yield { schema, batches: [] };
}

export const explainQuery: Command<'Explain'> = async ({ statement, mode }, context) => {
  const parsed = 'query' in statement ? statement.query : 'body' in statement ? statement.body?.query : undefined;

  if (!parsed) throw unsupported('EXPLAIN of a statement without a query');
  const analyzed = await context.analyze(parsed);
  const optimized = context.optimize(analyzed);
  const physical = planQuery(optimized);
  const profile = mode === 'analyze' ? new Profile() : undefined;
  context.execution.profile = profile;
  // The rows are dropped as they come.
  if (profile) for await (const _ of streamBatches(physical, context.execution));
  const text = explain({ parsed, analyzed, optimized, physical, statisticsOf: profile?.statisticsOf }, mode);
  return outputOfRows([field('plan', STRING, false)], [[withoutSecrets(text)]]);
};
