// Queries and EXPLAIN.
import { unsupported } from '../../core/errors.js';
import { field, STRING } from '../../core/types.js';
import { outputOf } from '../../logical/plan.js';
import { explain } from '../../physical/explain.js';
import { planQuery } from '../../physical/planner.js';
import { collectBatches } from '../../runtime/stages.js';
import { type Command, outputOfRows } from './output.js';

export const runQuery: Command<'Query'> = async ({ query }, context) => {
  const analyzed = await context.analyze(query);
  return { schema: outputOf(analyzed), batches: await collectBatches(context.plan(analyzed), context.execution) };
};

export const explainQuery: Command<'Explain'> = async ({ statement, mode }, context) => {
  const parsed = 'query' in statement ? statement.query : 'body' in statement ? statement.body?.query : undefined;
  if (mode === 'analyze') throw unsupported('EXPLAIN ANALYZE');
  if (!parsed) throw unsupported('EXPLAIN of a statement without a query');
  const analyzed = await context.analyze(parsed);
  const optimized = context.optimize(analyzed);
  return outputOfRows(
    [field('plan', STRING, false)],
    [[explain({ parsed, analyzed, optimized, physical: planQuery(optimized) }, mode)]],
  );
};
