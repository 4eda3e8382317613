// Which entries to drop, or to keep at another level.

import { planKey } from '../../logical/canonical.js';
import { identifierSql } from '../../logical/expression-sql.js';
import { selectBlockOf } from '../../optimizer/cache/select-block.js';
import type { Entry } from '../entry.js';
import { contentsOf, displayNameOf } from '../entry.js';
import type { QueryRecord } from '../history.js';
import type { Advice, AdviceScope } from './scope.js';

/** Smaller differences between two timings are noise. */
const MIN_MEASURABLE_MS = 5;
/** Fewer refreshes say little, since the first ones run before their code is compiled. */
const MIN_REFRESHES = 8;

const BETTER_LEVELS = new Map([
  ['MEMORY_ONLY', 'MEMORY_AND_DISK_SER'],
  ['MEMORY_ONLY_SER', 'MEMORY_AND_DISK_SER'],
  ['MEMORY_AND_DISK', 'MEMORY_AND_DISK_SER'],
]);

const meanMs = (records: readonly QueryRecord[]) =>
  records.reduce((sum, { elapsedMs }) => sum + elapsedMs, 0) / records.length;

/** How much longer the queries that ran both with and without the entry took with it. */
function measuredLossMs(entry: Entry, history: readonly QueryRecord[]): number {
  const losses = history
    .filter(({ used, hasFilled }) => used.has(entry) && !hasFilled)
    .flatMap(({ plan, elapsedMs }) => {
      const without = history.filter((other) => other.used.size === 0 && planKey(other.plan) === planKey(plan));
      return without.length > 0 ? [elapsedMs - meanMs(without)] : [];
    });
  return losses.length > 1 && losses.every((loss) => loss > MIN_MEASURABLE_MS) ? losses.reduce((a, b) => a + b) : 0;
}

/** Its first fill is past, so only what came after counts. */
export const costsMoreThanItSaves = ({ usage }: Entry) =>
  usage.refreshes >= MIN_REFRESHES && usage.savedMs + usage.fillMs < -MIN_MEASURABLE_MS;

/** Undefined if no statement of the session reaches the entry, such as that of another session's view. */
function nameSqlOf(entry: Entry, scope: AdviceScope): string | undefined {
  if (entry.spec.name !== undefined) return scope.nameOf(entry.origin)?.map(identifierSql).join('.');
  return scope.takenNames().has(displayNameOf(entry)) ? undefined : displayNameOf(entry);
}

export function entryAdvice(entry: Entry, scope: AdviceScope): Advice[] {
  const { history, cache } = scope;
  const { usage, spec } = entry;
  const { blocks, memoryBytes, diskBytes } = contentsOf(entry);
  const name = nameSqlOf(entry, scope);
  // An automatic entry goes by itself.
  if (name === undefined || spec.isAutomatic) return [];

  const uncache = (reason: string, savedMs = 0): Advice => ({
    action: 'UNCACHE',
    statement: `UNCACHE TABLE ${name}`,
    origin: entry.origin,
    uses: usage.reads,
    savedMs,
    estimatedBytes: memoryBytes + diskBytes,
    reason,
  });
  const isBuiltOn = cache.entries.some((other) => other !== entry && other.definition.dependencies.has(entry.origin));
  if (usage.reads === 0)
    return history.some(({ endedAt }) => endedAt > entry.createdAt) && !isBuiltOn
      ? [uncache('No query has used it.')]
      : [];
  // Dropping a snapshot would change answers.
  if (entry.definition.isSnapshot || isBuiltOn) return [];
  if (costsMoreThanItSaves(entry))
    return [
      uncache(`Its ${usage.refreshes} refreshes took longer than its hits have saved.`, -usage.savedMs - usage.fillMs),
    ];
  const lossMs = measuredLossMs(entry, history);
  const { leaves, conditions, values } = selectBlockOf(entry.definition.plan);
  const isGenerated =
    leaves.length === 1 &&
    leaves[0].kind === 'Range' &&
    conditions.length === 0 &&
    [...values.values()].every(({ kind }) => kind === 'Column');
  if (lossMs > 0 || isGenerated)
    return [uncache('Its rows are cheaper to read again from their source than to keep.', lossMs)];
  const level = BETTER_LEVELS.get(spec.level.name);
  if (!level || spec.name === undefined || usage.evictions < Math.max(2, blocks.length / 2)) return [];
  const reason = `Its partitions lost or found no memory ${usage.evictions} times. At ${level} they are smaller, and none is computed twice.`;
  const savedMs = (usage.fillMs * usage.evictions) / Math.max(1, blocks.length);
  return [
    uncache(`${reason} Run this first.`, savedMs),
    {
      ...uncache(reason, savedMs),
      action: 'CACHE',
      statement: `CACHE TABLE ${name} OPTIONS ('storageLevel' '${level}')`,
    },
  ];
}
