// EXPLAIN CACHE and SHOW CACHE ADVICE.
import { BIGINT, BOOLEAN, field, STRING } from '../../core/types.js';
import { adviceFor } from '../cache/advisor.js';
import { verdictsFor } from '../cache/explanation.js';
import { type Command, outputOfRows } from './output.js';

const text = (name: string) => field(name, STRING, false);
const count = (name: string) => field(name, BIGINT, false);

export const explainCache: Command<'ExplainCache'> = async ({ query }, context) => {
  const {
    engine: { cache },
    settings,
  } = context;
  const analyzed = await context.analyze(query);
  const verdicts = verdictsFor(
    cache.entries,
    analyzed,
    cache.match(analyzed, settings),
    settings.get('hearth.cache.reuse'),
  );
  return outputOfRows(
    [text('name'), field('used', BOOLEAN, false), text('reason')],
    verdicts.map(({ name, used, reason }) => [name, used, reason]),
  );
};

export const showCacheAdvice: Command<'ShowCacheAdvice'> = async (_, context) => {
  const rows = (await adviceFor(context)).map(({ action, statement, uses, savedMs, estimatedBytes, reason }) => [
    action,
    statement,
    ...[uses, savedMs, estimatedBytes].map((value) => BigInt(Math.round(value))),
    reason,
  ]);
  return outputOfRows(
    [text('action'), text('statement'), count('uses'), count('saved_ms'), count('estimated_bytes'), text('reason')],
    rows,
  );
};
