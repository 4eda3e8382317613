// Queries and EXPLAIN.

import { creditSavings } from '../cache/advice/savings.js';
import { fillPlanOf } from '../cache/fill-plans.js';
import { remember } from '../cache/history.js';
import { unsupported } from '../core/errors.js';
import { type Field, field, STRING } from '../core/types.js';
import { adviceScopeOf } from '../engine/advice-scope.js';
import { prepareQuery } from '../engine/prepare-query.js';
import type { StatementContext } from '../engine/statement-context.js';
import { outputOf } from '../logical/plan.js';
import type { StatementOf } from '../logical/statement.js';
import { explain } from '../physical/explain.js';
import type { BoundQuery } from '../runtime/pipeline/scans.js';
import { collectBatches } from '../runtime/run-plan.js';
import { Profile } from '../runtime/scheduler/profile.js';
import { streamBatches } from '../runtime/streams.js';
import { type Command, type Output, outputOfRows } from './output.js';

type StartedQuery = Readonly<{
  schema: readonly Field[];
  bound: BoundQuery;
  /** Notes the finished query in the history. `idleMs` is how long it waited for its reader. */
  finish(rowCount: number, idleMs?: number): void;
}>;

async function start(statement: StatementOf<'Query'>, context: StatementContext): Promise<StartedQuery> {
  const { engine, execution, session, settings } = context;
  const startedAt = performance.now();
  const { planned, bound, isVolatile } = await prepareQuery(statement, context);
  context.record?.noteRows(0);
  const { analyzed, physical, match } = planned;
  const plannedAt = performance.now();
  const finish = (rowCount: number, idleMs = 0) => {
    const endedAt = performance.now();
    context.record?.noteRows(rowCount);
    const { metrics } = execution;
    const record = {
      sql: statement.sql,
      analyzed,
      plan: match.normalized,
      matched: match.matched,
      physical,
      versions: new Map([...context.loader.loadedTables.keys()].map(({ identity, version }) => [identity, version])),
      used: match.used,
      misses: match.misses,
      isReuseOn: settings.get('hearth.cache.reuse'),
      rowCount,
      rowsRead: metrics.sourceRows + metrics.cacheRows,
      elapsedMs: endedAt - startedAt - idleMs,
      runMs: endedAt - plannedAt - idleMs,
      hasFilled: execution.hasFilled,
      isVolatile,
      endedAt,
    };
    remember(session.history, record);
    engine.afterwork.add(() => {
      creditSavings(record, session.history, engine.runtime.workers.threads);
      if (settings.get('hearth.cache.auto')) session.automaticCache.follow(record, adviceScopeOf(context));
    });
  };
  return { schema: outputOf(analyzed), bound, finish };
}

export const runQuery: Command<'Query'> = async (statement, context) => {
  const { schema, bound, finish } = await start(statement, context);
  const batches = await collectBatches(bound, context.execution);
  finish(batches.reduce((sum, { rowCount }) => sum + rowCount, 0));
  return { schema, batches };
};

/** Gives the rows a batch at a time, and the schema even if there are none. */
export async function* streamQuery(statement: StatementOf<'Query'>, context: StatementContext): AsyncGenerator<Output> {
  const { schema, bound, finish } = await start(statement, context);
  let rowCount = 0;
  let idleMs = 0;
  for await (const batch of streamBatches(bound, context.execution)) {
    const pausedAt = performance.now();
    rowCount += batch.rowCount;
    context.record?.noteRows(rowCount);
    if (batch.rowCount > 0) yield { schema, batches: [batch] };
    idleMs += performance.now() - pausedAt;
  }
  finish(rowCount, idleMs);
  if (rowCount === 0) yield { schema, batches: [] };
}

export const explainQuery: Command<'Explain'> = async ({ statement, mode }, context) => {
  const parsed = 'query' in statement ? statement.query : 'body' in statement ? statement.body?.query : undefined;

  if (!parsed) throw unsupported('EXPLAIN of a statement without a query');
  const planned = context.plan(await context.analyze(parsed));
  const profile = mode === 'analyze' ? new Profile() : undefined;
  context.execution.profile = profile;
  // The rows are dropped as they come.
  if (profile) for await (const _ of streamBatches(context.acquire(planned), context.execution));
  const text = explain({ ...planned, parsed, fillPlanOf, statisticsOf: profile?.statisticsOf }, mode);
  return outputOfRows([field('plan', STRING, false)], [[text]]);
};
