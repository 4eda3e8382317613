// Queries and EXPLAIN.

import { unsupported } from '../../core/errors.js';
import { field, STRING } from '../../core/types.js';
import { outputOf } from '../../logical/plan.js';
import { explain } from '../../physical/explain.js';
import { planQuery } from '../../physical/planner.js';
import { Profile } from '../../runtime/profile.js';
import { collectBatches, streamBatches } from '../../runtime/stages.js';
import { followAdvice } from '../cache/advisor.js';
import { readsClockOrSeed } from '../cache/entry.js';
import { remember } from '../cache/history.js';
import { type Command, outputOfRows } from './output.js';

export const runQuery: Command<'Query'> = async ({ query }, context) => {
  const { execution, session, settings } = context;
  const startedAt = performance.now();
  const analyzed = await context.analyze(query);
  const batches = await collectBatches(context.plan(analyzed), execution);
  const [{ normalized: plan, used }, endedAt] = [context.lastQuery!.trace, performance.now()];
  remember(session.history, {
    plan,
    used,
    elapsedMs: endedAt - startedAt,
    hasFilled: execution.hasFilled,
    isVolatile: readsClockOrSeed(analyzed),
    endedAt,
  });
  if (settings.get('hearth.cache.auto')) followAdvice(context);
  return { schema: outputOf(analyzed), batches };
};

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
  return outputOfRows(
    [field('plan', STRING, false)],
    [[explain({ parsed, analyzed, optimized, physical, statisticsOf: profile?.statisticsOf }, mode)]],
  );
};
