// SHOW CACHE, EXPLAIN CACHE and SHOW CACHE ADVICE.

import { adviceFor } from '../cache/advice/advisor.js';
import { contentsOf, displayNameOf, type Entry } from '../cache/entry.js';
import { verdictsFor } from '../cache/explanation.js';
import { BIGINT, BOOLEAN, field, STRING, TIMESTAMP } from '../core/types.js';
import type { Value } from '../core/values.js';
import { adviceScopeOf } from '../engine/advice-scope.js';
import type { Engine } from '../engine/engine.js';
import type { StatementContext } from '../engine/statement-context.js';
import { type Command, outputOfRows } from './output.js';

const text = (name: string) => field(name, STRING, false);
const count = (name: string) => field(name, BIGINT, false);

const COUNTS = ['partitions', 'cached_partitions', 'rows', 'memory_bytes', 'disk_bytes', 'hits', 'saved_ms'];

const whole = (value: number) => BigInt(Math.round(value));

/** An entry goes by its own name, and has its database in front only if another has that name too. */
function listedNameOf(entry: Entry, engine: Engine): string {
  return engine.cache.sharesName(entry) ? engine.nameOf(entry) : displayNameOf(entry);
}

function entryRow(entry: Entry, { engine, settings }: StatementContext): Value[] {
  const { cache } = engine;
  const { spec, usage, rows } = entry;
  const { blocks, rowCount, memoryBytes, diskBytes } = contentsOf(entry);
  const counts = [
    blocks.length,
    blocks.filter(Boolean).length,
    rowCount,
    memoryBytes,
    diskBytes,
    usage.hits,
    usage.savedMs,
  ];
  const asOf = rows ? BigInt(rows.createdAt) * 1000n : null;
  const refreshing = [cache.refreshDescriptionOf(entry, settings), whole(usage.refreshes), whole(usage.refreshMs)];
  return [listedNameOf(entry, engine), String(spec.level), ...counts.map(whole), asOf, ...refreshing];
}

export const showCache: Command<'ShowCache'> = async (_, context) =>
  outputOfRows(
    [
      text('name'),
      text('storage_level'),
      ...COUNTS.map(count),
      field('as_of', TIMESTAMP),
      text('refresh'),
      count('refreshes'),
      count('refresh_ms'),
    ],
    context.engine.cache.entries.map((entry) => entryRow(entry, context)),
  );

export const explainCache: Command<'ExplainCache'> = async ({ query }, context) => {
  const { engine, settings } = context;
  const { cache } = engine;
  const analyzed = await context.analyze(query);
  const { match } = context.plan(analyzed);
  const verdicts = verdictsFor(cache.entries, analyzed, match, settings.get('hearth.cache.reuse'));

  return outputOfRows(
    [text('name'), field('used', BOOLEAN, false), text('reason'), text('refresh')],
    verdicts.map(({ entry, used, reason }) => [
      listedNameOf(entry, engine),
      used,
      reason,
      cache.refreshDescriptionOf(entry, settings),
    ]),
  );
};

export const showCacheAdvice: Command<'ShowCacheAdvice'> = async (_, context) => {
  const rows = (await adviceFor(adviceScopeOf(context))).map(
    ({ action, statement, uses, savedMs, estimatedBytes, reason }) => [
      action,
      statement,
      ...[uses, savedMs, estimatedBytes].map(whole),
      reason,
    ],
  );
  return outputOfRows(
    [text('action'), text('statement'), count('uses'), count('saved_ms'), count('estimated_bytes'), text('reason')],
    rows,
  );
};
